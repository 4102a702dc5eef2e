"""Tokens back to text with conventional spacing."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from enum import IntFlag, auto
from itertools import groupby

import numpy as np

from alm.runtime.arrays import Array, Bools, Ints
from alm.text.classing import PAUSES, STOPS, is_smiley
from alm.text.encoders import TextEncoder
from alm.text.interning import extended
from alm.text.rendering import Fragments
from alm.text.settings import TextSettings
from alm.text.tokens import BOS_FORM, EOS_FORM, MARKERS

_CLITICS = frozenset(("'s", "'re", "'ve", "'ll", "'d", "'m", "n't"))
_STRAIGHT = ('"', "'", "`", "_")


class _Is(IntFlag):
    LEFT = auto()  # touches the token before
    RIGHT = auto()  # touches the token after
    PREFIX = auto()  # touches a number after it, unless one stands before
    NUMBER = auto()
    QUOTE = auto()  # opens or closes, as the rest of its line suggests
    PUNCTUATION = auto()
    GOES_ON = auto()  # a word in lower case or a dash, as after reported speech
    TAKES_APOSTROPHE = auto()


class Detokenizer:
    def __init__(self) -> None:
        self._encoder = TextEncoder(TextSettings(mode="pretokenized"), verbatim=True)
        self._fragments = Fragments(("", "\n", ""))
        self._traits: Array = np.array([_Is.RIGHT, 0, 0], np.uint8)

    def __len__(self) -> int:
        """How many distinct tokens it has met."""
        return self._fragments.count

    def detokenize(self, text: bytes) -> bytes:
        """Whole lines of tokens parted by spaces, to as many lines of text."""
        tokens = self._encoder.encode(text)
        new = tokens.forms[len(self) :]
        self._traits = extended(self._traits, len(self), np.array(list(map(_traits_of, new))))
        self._fragments.add(new)
        blank = tokens.lines[:-1][np.diff(tokens.lines) == 0]
        ids = np.insert(tokens.ids, blank, EOS_FORM)
        traits = self._traits[ids]
        for at, opens in self._quotes(ids, traits):
            traits[at] = _Is.RIGHT if opens else _Is.LEFT
        before, after = np.roll(traits, 1), np.roll(traits, -1)
        prefix = _has(traits, _Is.PREFIX) & _has(after, _Is.NUMBER) & ~_has(before, _Is.NUMBER)
        bare = _has(traits, _Is.LEFT) | _has(before, _Is.RIGHT) | np.roll(prefix, 1)
        return self._fragments.join(ids, bare & (ids >= len(MARKERS)))

    def _quotes(self, ids: Ints, traits: Array) -> list[tuple[int, bool]]:
        """Where each quote stands, and whether it opens."""
        places = np.flatnonzero(_has(traits, _Is.QUOTE))
        lines = np.searchsorted(np.flatnonzero(ids == EOS_FORM), places)
        edges = (ids[places + 1] == EOS_FORM).astype(int) - (ids[places - 1] == BOS_FORM)
        marks = [self._encoder.forms[form] for form in ids[places].tolist()]
        columns = (lines, places, edges, traits[places - 1], traits[places + 1])
        rows = zip(*(column.tolist() for column in columns), marks, strict=True)
        return [
            verdict
            for _, line in groupby(rows, lambda row: row[0])
            for verdict in _pair_up([row[1:] for row in line])
        ]


def _pair_up(quotes: list[tuple[int, int, int, int, str]]) -> Iterator[tuple[int, bool]]:
    """Judge one line's quotes. A quotation may have begun on an earlier line, or end on a later.

    Each comes with its place, its edge (-1 first, 1 last), its neighbours' traits and its mark.
    """
    left = Counter(quote[-1] for quote in quotes)
    unclosed: set[str] = set()
    for at, edge, before, after, mark in quotes:
        if mark in _STRAIGHT:
            unpaired = left[mark] % 2 and (
                (before & _Is.PUNCTUATION.value and after & _Is.GOES_ON.value)
                or (mark == "'" and before & _Is.TAKES_APOSTROPHE.value)
            )
            stopped = after & _Is.PUNCTUATION.value and left[mark] % 2
            opens = edge < 0 or not (edge or mark in unclosed or unpaired or stopped)
            left[mark] -= 1
        else:  # „ and ‚ open, and are closed by the marks that open a quotation in English
            low = {"“": "„", "‘": "‚"}.get(mark)
            opens = low not in unclosed
            mark = mark if opens else low or mark
        (unclosed.add if opens else unclosed.discard)(mark)
        yield at, opens


def _has(traits: Array, trait: _Is) -> Bools:
    found: Bools = traits & trait.value != 0
    return found


def _traits_of(token: str) -> int:
    first = token[0]
    if first.isalpha() and token != "n't":
        possessive = token.endswith(("s", "in"))
        return _Is.GOES_ON.value * first.islower() | _Is.TAKES_APOSTROPHE.value * possessive
    category = unicodedata.category(first)
    if first.isdigit() or (first in "-+−." and token[1:2].isdigit()):
        return _Is.NUMBER
    if token in _STRAIGHT or token in ("„", "“", "‚", "‘"):
        return _Is.QUOTE
    if token.lower().replace("’", "'") in _CLITICS or token in ("%", "‰", "°", "''", "™", "®"):
        return _Is.LEFT
    if is_smiley(token) or any(map(str.isalnum, token)):
        return 0
    if token == "``" or first in "¡¿" or category in ("Ps", "Pi"):
        return _Is.RIGHT
    if first in STOPS or first in PAUSES:
        return _Is.LEFT | _Is.PUNCTUATION
    if category in ("Pe", "Pf"):
        return _Is.LEFT
    if token == "/":
        return _Is.LEFT | _Is.RIGHT
    if category == "Sc" or token == "#":
        return _Is.PREFIX
    return _Is.GOES_ON if category == "Pd" else 0
