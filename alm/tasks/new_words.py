"""How likely a string is as a word that a model has yet to see."""

from collections.abc import Sequence

import numpy as np

from alm.model.backoff import BackoffModel
from alm.ngrams.coding import CodedText
from alm.ngrams.counting import count
from alm.runtime.arrays import Floats
from alm.smoothing.witten_bell import WittenBell
from alm.text.settings import TextSettings
from alm.text.tokens import BOS_FORM, EOS_FORM, MARKERS, Tokens

_ORDER = 5


class LetterModel:
    """Letter n-grams of a vocabulary, with each word counted once, as a rare word is."""

    def __init__(self, words: Sequence[str]) -> None:
        tokens = _letters(words)
        counts = count(CodedText.of(tokens.forms, [tokens.ids], keep_case=True), _ORDER)
        settings = TextSettings(keep_case=True)
        self._model = BackoffModel.estimate(counts, settings, smoothing=WittenBell())

    def logprobs(self, words: Sequence[str]) -> Floats:
        tokens = _letters(words)
        logprobs, _ = self._model.score(self._model.encode(tokens))
        return np.add.reduceat(logprobs, tokens.lines[:-1])


def _letters(words: Sequence[str]) -> Tokens:
    """Each word as a sentence of its letters."""
    points = np.frombuffer(("\0" + "\n\0".join(words) + "\n").lower().encode("utf-32-le"), "<u4")
    used = np.bincount(points) > 0
    used[[0, ord("\n")]] = False
    ids = np.cumsum(used, dtype=np.int32) + (len(MARKERS) - 1)
    ids[0], ids[ord("\n")] = BOS_FORM, EOS_FORM
    forms = [*MARKERS, *map(chr, np.flatnonzero(used))]
    return Tokens(forms, ids[points], np.append(np.flatnonzero(points == 0), len(points)))
