"""How the n-grams that are stored in lower case were written.

A word's shape is LOWER, TITLE, UPPER or OPENING, or else its spelling itself (`iPhone`). The
casing of an n-gram is one integer that means the same in every store: two bits of shape a word,
the first word lowest; or, if some shape is a spelling, a negative hash of the shapes.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from alm.runtime import memory
from alm.runtime.arrays import Bools, Ints, distinct, run_starts, singles
from alm.runtime.claims import Claim
from alm.runtime.threads import BLOCK, blocks, parallel_map

LOWER, TITLE, UPPER, OPENING = range(4)
"""OPENING is TITLE on a sentence's first word, where it says little about the word."""
type Shape = int | str
MIXED_CASINGS, MIXED_BYTES = "the list of casings such as iPhone", 450


def spell(word: str, shape: Shape) -> str:
    if isinstance(shape, str):
        return shape
    if shape == LOWER:
        return word
    if shape == UPPER:
        return word.upper()
    if word[0].isalpha():
        return word.capitalize()
    lead = next((i for i, c in enumerate(word) if c.isalpha()), 0)
    return word[:lead] + word[lead:].capitalize()


def shape_of(form: str, word: str) -> Shape:
    if form == word:
        return LOWER
    for shape in (TITLE, UPPER):
        if spell(word, shape) == form:
            return shape
    return form


def claim_mixed(count: int) -> Claim:
    """For so many entries of `Casings.mixed`. A reader calls it first, to be refused in time."""
    claim = Claim(MIXED_CASINGS, shared=True)
    claim.resize(count * MIXED_BYTES, f"{count:,} n-grams")
    return claim


def _none() -> Ints:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Casings:
    """The count of each casing but lower case, which has the rest of its n-gram's count."""

    nodes: Ints = field(default_factory=_none)
    """Ascending."""
    codes: Ints = field(default_factory=_none)
    counts: Ints = field(default_factory=_none)
    mixed: Mapping[int, Sequence[Shape]] = field(default_factory=dict)
    """The shapes behind each negative code."""

    def __post_init__(self) -> None:
        if len(self.mixed) > 1 << 15:
            vars(self)["_claim"] = claim_mixed(len(self.mixed))

    @classmethod
    def total(cls, parts: Sequence[Casings]) -> Casings:
        """The sum of casings on one trie, whose nodes may come in any order."""
        parts = [part._ascending() for part in parts]
        marks = np.sort(np.concatenate([part.nodes[::BLOCK] for part in parts]))
        end = max(int(part.nodes[-1:].max(initial=0)) for part in parts) + 1
        spans = [slice(*span) for span in pairwise([0, *marks[1:].tolist(), end])]
        pieces = parallel_map(lambda at: _summed([part.within(at) for part in parts]), spans)
        mixed = {code: shapes for part in parts for code, shapes in part.mixed.items()}
        return cls.joined(pieces, sum(len(part.nodes) for part in parts), mixed)

    @classmethod
    def joined(
        cls, pieces: Iterable[Casings], most: int, mixed: Mapping[int, Sequence[Shape]]
    ) -> Casings:
        """From pieces in the order of their nodes, which hold about `most` entries at most."""
        columns = [memory.Column(dtype, most) for dtype in (np.int32, np.int64, np.int64)]
        for piece in pieces:
            for column, values in zip(columns, piece.columns, strict=True):
                column.append(values)
        return cls(columns[0].finish(), columns[1].finish(), columns[2].finish(), mixed)

    @property
    def columns(self) -> tuple[Ints, Ints, Ints]:
        return self.nodes, self.codes, self.counts

    def select(self, entries: Bools | slice) -> Casings:
        nodes, codes, counts = (
            column[entries] if isinstance(entries, slice) else memory.compress(column, entries)
            for column in self.columns
        )
        return Casings(nodes, codes, counts, self.mixed)

    def _ascending(self) -> Casings:
        if memory.ascends(self.nodes):
            return self
        order = memory.computed(
            len(self.nodes),
            np.int64,
            lambda at: self.nodes[at].astype(np.int64) << 32 | np.arange(at.start, at.stop),
        )
        order.sort()
        order &= (1 << 32) - 1
        nodes, codes, counts = (memory.take(column, order) for column in self.columns)
        return Casings(nodes, codes, counts, self.mixed)

    def within(self, nodes: slice) -> Casings:
        bounds = np.array([nodes.start, nodes.stop], self.nodes.dtype)
        return self.select(slice(*np.searchsorted(self.nodes, bounds)))

    def moved(self, nodes: Ints, weight: int = 1) -> Casings:
        """With node i renamed `nodes[i]`, and the counts multiplied."""
        counts = self.counts
        if weight != 1:
            counts = memory.computed(
                len(counts), np.int64, lambda at: self.counts[at].astype(np.int64) * weight
            )
        return Casings(memory.take(nodes, self.nodes), self.codes, counts, self.mixed)

    def distinct_codes(self) -> Ints:
        """Ascending."""
        pieces = (distinct(self.codes[slice(*span)]) for span in blocks(0, len(self.codes)))
        return distinct(np.concatenate([_none(), *pieces]))

    def mixed_codes(self) -> list[int]:
        """The negative codes that are in use, ascending."""
        pieces = (self.codes[slice(*span)] for span in blocks(0, len(self.codes)))
        return sorted({code for piece in pieces for code in piece[piece < 0].tolist()})

    def shapes(self, code: int, n: int) -> Sequence[Shape]:
        return self.mixed[code] if code < 0 else [code >> 2 * i & 3 for i in range(n)]

    def best_spellings(self, words: Sequence[str], counts: Ints) -> list[str]:
        """Each word's top-ranked spelling, given each word's count.

        Ranks follow the counts outside sentence openings; then lower case; then code point order.
        """
        own = self.within(slice(1, len(words) + 1))
        numbers = own.nodes - 1
        lower = counts.astype(np.int64)
        np.subtract.at(lower, numbers, own.counts)
        evidence = np.where(own.codes == OPENING, 0, own.counts)
        most = lower.copy()
        np.maximum.at(most, numbers, evidence)
        best = (evidence == most[numbers]) & ((evidence > lower[numbers]) | (most[numbers] == 0))
        spellings = list(words)
        for number, code in zip(numbers[best].tolist(), own.codes[best].tolist(), strict=True):
            word, rival = words[number], spellings[number]
            spelling = spell(word, self.mixed[code][0] if code < 0 else code)
            spellings[number] = spelling if rival == word else min(spelling, rival)
        return spellings


def _summed(parts: Sequence[Casings]) -> Casings:
    nodes, codes, counts = map(np.concatenate, zip(*(part.columns for part in parts), strict=True))
    order = np.argsort(nodes, kind="stable")
    nodes = nodes[order]
    # Few n-grams come more than once, and only those need sorting by code.
    alone = singles(nodes)
    shared = order[~alone]
    order[~alone] = shared[np.lexsort((codes[shared], nodes[~alone]))]
    codes = codes[order]
    starts = np.flatnonzero(run_starts(nodes) | run_starts(codes))
    sums = np.add.reduceat(counts[order], starts, dtype=np.int64)
    return Casings(nodes[starts], codes[starts], sums).select(sums != 0)
