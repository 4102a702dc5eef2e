"""Choosing among each token's listed alternatives."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
from rapidfuzz.distance import OSA

from alm.model.interface import LanguageModel, indexed
from alm.runtime.arrays import offsets_of, ranges
from alm.runtime.errors import UsageError
from alm.tasks.decoder import ZERO, Decoder
from alm.tasks.lattice import Lattice, best_of
from alm.text.encoders import TextEncoder
from alm.text.passages import Edits
from alm.text.tokens import BOS, EOS, EOS_FORM, UNK
from alm.text.written import WrittenText, in_style_of

type Alternatives = Mapping[str, Mapping[str, float]]
"""For each word, its alternatives with log10 p(word | alternative)."""

_RESPELLING = 0.6
"""An alternative this like its word is another spelling of it, and not a tag."""


class Disambiguator:
    def __init__(
        self,
        model: LanguageModel,
        encoder: TextEncoder,
        alternatives: Alternatives,
        *,
        lm_weight: float,
        scale: bool,
        posteriors: bool,
    ) -> None:
        self._decoder, self._encoder = Decoder(model, lm_weight), encoder
        self._alternatives, self._scale, self._posteriors = alternatives, scale, posteriors

    def __call__(self, text: WrittenText) -> Edits:
        offered = list(map(self._offered, text.spellings))
        shown = [string for rows in offered for string, _, _ in rows]
        weights = np.fmax([weight for rows in offered for _, _, weight in rows], ZERO)
        listed, numbers = indexed([word for rows in offered for _, word, _ in rows])
        forms = [UNK if f in ("", BOS, EOS) else f for f in self._encoder.forms_of(listed)]
        if self._scale:
            distinct, ids = indexed(forms)
            unigrams = self._decoder.model.score_ngrams(distinct, ids[:, None])
            weights -= np.fmax(unigrams, ZERO)[numbers]

        offsets = offsets_of(np.array(list(map(len, offered))))
        sizes = np.diff(offsets)[text.spelled] * (text.tokens.ids > EOS_FORM)
        rows = ranges(offsets[text.spelled], sizes)
        places = np.repeat(np.arange(len(sizes)), sizes)
        lattice = Lattice.of_words(text.tokens, places, forms, numbers[rows], weights[rows])
        path, posteriors = self._decoder.decode(lattice, text.documents)
        if self._posteriors:
            path = best_of(posteriors, lattice.slots)
        own = np.flatnonzero(sizes)
        which = offsets[text.spelled[own]] + path[own] - lattice.slots[own]
        return text.replacing(own, shown, which, posteriors[path[own]])

    def _offered(self, written: str) -> list[tuple[str, str, float]]:
        """Each alternative as it would be written, as it is listed, and its weight."""
        if listed := self._alternatives.get(written):
            return [(word, word, weight) for word, weight in listed.items()]
        normal = unicodedata.normalize("NFC", written).replace("’", "'")
        for key in (normal, normal.capitalize(), normal.lower(), UNK):
            if listed := self._alternatives.get(key):
                return [(_styled(word, written), word, weight) for word, weight in listed.items()]
        return []


def restoring(letters: str, words: Iterable[str]) -> Alternatives:
    """For each word without the accents of these letters, the known words that it may be."""
    letters = "".join(unicodedata.normalize("NFC", letters).replace(",", " ").split())
    if not letters or any(_bare(letter) in (letter, "") for letter in letters):
        raise UsageError("--restore takes letters with accents, such as ё or éèê")
    both = [letter for letter in letters.lower() + letters.upper() if _bare(letter)]
    table = {ord(letter): _bare(letter) for letter in both}
    known = dict.fromkeys(words)
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for word in known:
        if (bare := word.translate(table)) != word:
            found[bare].update(dict.fromkeys([bare, word] if bare in known else [word], 0.0))
    return found


def _bare(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def _styled(word: str, written: str) -> str:
    alike = OSA.normalized_similarity(_bare(word), _bare(written), processor=str.lower)
    return in_style_of(word, written) if alike >= _RESPELLING else word
