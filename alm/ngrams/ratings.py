"""How words rate by their counts, as in the store's `vocabulary` view."""

import numpy as np

from alm.ngrams.vocabulary import RESERVED_IDS, Vocabulary
from alm.runtime.arrays import Bools, Floats, Ints


def rated_words(vocabulary: Vocabulary) -> Bools:
    """All but the markers and the built-in classes."""
    rated = np.ones(len(vocabulary), bool)
    reserved = vocabulary.find(list(RESERVED_IDS))
    rated[reserved[reserved >= 0]] = False
    return rated


def ratings(seen: Ints, documents: Ints) -> tuple[Floats, Floats]:
    """Of all rated words: tf, a word's share of them in the text; and 1 + ln(tf * documents)."""
    tf = seen / max(seen.sum(dtype=np.float64), 1)
    with np.errstate(divide="ignore"):
        return tf, 1 + np.log(tf * documents)
