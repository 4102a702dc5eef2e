"""Restoring case: that of each word in its context, then the capitals that open sentences."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from alm.model.interface import SourceModel
from alm.model.source import ModelSource
from alm.ngrams.case_hints import OTHER
from alm.ngrams.casings import TITLE, spell
from alm.ngrams.vocabulary import fold
from alm.runtime.arrays import Ints, offsets_of, ranges
from alm.tasks.decoder import Decoder
from alm.tasks.lattice import Lattice
from alm.tasks.names import NameGuesser
from alm.tasks.openings import openings
from alm.text.passages import Edits
from alm.text.tokens import UNK, UNK_FORM
from alm.text.written import WrittenText, recased

_UNKNOWN = 0
"""The index of the casing of a word that the model lacks, which is empty."""


class CaseFixer:
    def __init__(self, source: ModelSource, *, raw: bool, keep_unknown: bool) -> None:
        self._source, self._raw, self._keep_unknown = source, raw, keep_unknown
        self._model = SourceModel(source)

    def __call__(self, text: WrittenText) -> Edits:
        choose = self._decoded if self._source.settings.keep_case else self._hinted
        casings, chosen = choose(text)
        chosen[~text.plain | (text.tokens.ids == UNK_FORM)] = _UNKNOWN
        capital = openings(text, self._model) if self._raw else text.first_words
        unknown = text.plain & text.wordlike & (chosen == _UNKNOWN)
        if unknown.any() and not self._keep_unknown:
            named = np.array([casing[1:].islower() and casing[0].isupper() for casing in casings])
            capital = capital | self._guesser.guess(text, unknown, named[chosen] & ~capital)
        places = np.flatnonzero(text.wordlike)
        pairs, which = text.pairs(places, (4 * chosen + 2 * text.plain + capital)[places])
        strings = [
            _respelled(written, casings[value >> 2], bool(value & 1))
            if value & 2
            else _respelled_class(written, self._raw)
            for written, value in pairs
        ]
        return text.replacing(places, strings, which)

    def _hinted(self, text: WrittenText) -> tuple[list[str], Ints]:
        """Casings, and each token's index among them."""
        ids, words = text.tokens.ids, fold(text.tokens.forms, False)
        casings = ["", *("" if word == UNK else word for word in self._source.spell(words))]
        chosen = np.where(np.array(list(map(bool, casings[1:])))[ids], ids + 1, _UNKNOWN)
        if hints := self._source.case_hints(text.tokens):
            places, odds = hints.odds_in(hints.vocabulary.find(words)[ids])
            ways = np.where(odds.max(axis=1) > 0, odds.argmax(axis=1) + 1, 0)
            keys, which = np.unique(4 * ids[places] + ways, return_inverse=True)
            chosen[places] = len(casings) + which
            for word, way in ((words[key >> 2], key & 3) for key in keys.tolist()):
                casings.append(hints.others.get(word, word) if way == OTHER else spell(word, way))
        return casings, chosen

    def _decoded(self, text: WrittenText) -> tuple[list[str], Ints]:
        """The same for a model whose words differ in case, and so compete."""
        offered = [self._casings.get(word, []) for word in fold(text.tokens.forms, False)]
        casings = ["", *(casing for listed in offered for casing in listed)]
        offsets = offsets_of(np.array(list(map(len, offered)))) + 1
        ids = text.tokens.ids
        sizes = np.diff(offsets)[ids] * text.plain
        which, places = ranges(offsets[ids], sizes), np.repeat(np.arange(len(ids)), sizes)
        lattice = Lattice.of_words(text.tokens, places, casings[1:], which - 1, 0.0 * which)
        taken = Decoder(self._model).decode(lattice).path - lattice.slots[:-1]
        return casings, np.where(sizes > 0, offsets[ids] + taken, _UNKNOWN)

    @cached_property
    def _casings(self) -> dict[str, list[str]]:
        """The casings that a case-sensitive model has of each word, lower case first."""
        casings = defaultdict(list)
        for word in reversed(self._source.word_list().words):
            casings[word.lower()].append(word)
        return casings

    @cached_property
    def _guesser(self) -> NameGuesser:
        if self._source.settings.keep_case:
            return NameGuesser(sorted(self._casings), lambda ws: [self._casings[w][0] for w in ws])
        return NameGuesser(self._source.word_list().words, self._source.spell)


def _respelled(written: str, casing: str, capital: bool) -> str:
    if casing:
        written = recased(written, casing)
    if capital and written.islower() and not written[0].isdigit():
        return recased(written, spell(written, TITLE))
    return written


def _respelled_class(written: str, raw: bool) -> str:
    """Of the tokens that have a class, only Roman numerals are known to want capitals."""
    return written.upper() if raw and not written.strip("ivx") else written
