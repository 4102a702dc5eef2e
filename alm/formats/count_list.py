"""Counts as a file lists them, and how they become the counts of a store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, repeat

import numpy as np

from alm.formats.listing import Placement, build_trie, joined
from alm.formats.scanning import LineIndex
from alm.ngrams.agreement import Extensions
from alm.ngrams.casings import OPENING, TITLE, Casings, Shape
from alm.ngrams.coding import SHAPE_BITS, CodedText, casing_at
from alm.ngrams.counts import MAX_COUNT, Counts, narrowed
from alm.runtime import memory
from alm.runtime.arrays import Array, Bools, Ints, singles
from alm.runtime.errors import DataError
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import BLOCK, blocks, parallel_map
from alm.text.encoders import TextEncoder
from alm.text.settings import TextSettings
from alm.text.tokens import MARKERS

_SHAPE_MASK = (1 << SHAPE_BITS) - 1


@dataclass
class Rows:
    """Blocks of the rows of one order."""

    ngrams: list[Ints] = field(default_factory=list)
    counts: list[Ints] = field(default_factory=list)
    documents: list[Ints] = field(default_factory=list)
    """Empty if the format has no document counts."""
    lines: LineIndex = field(default_factory=LineIndex)
    """Kept only where `identities` are."""
    shelf: memory.Shelf = field(default_factory=memory.Shelf)

    def add(self, ngrams: Ints, counts: Ints, documents: Ints | None = None) -> None:
        self.ngrams.append(self.shelf.keep(ngrams))
        self.counts.append(self.shelf.keep(counts))
        if documents is not None:
            self.documents.append(self.shelf.keep(documents))

    def __len__(self) -> int:
        return sum(map(len, self.counts))


@dataclass
class CountList:
    name: str
    forms: list[str]
    """The spellings that the rows number."""
    levels: list[Rows] = field(default_factory=list)
    documents: int = 1
    identities: Ints | None = None
    """For a format that repeats its rows: each form's word. A row of the same words counts once."""
    shelf: memory.Shelf = field(default_factory=memory.Shelf)

    def level(self, n: int) -> Rows:
        self.levels += [Rows(shelf=self.shelf) for _ in range(len(self.levels), n)]
        return self.levels[n - 1]


@dataclass(frozen=True, eq=False)
class Imported:
    counts: Counts
    cut_off: bool
    """Whether some n-grams of the text that was counted are missing."""
    raised: int
    """How many listed n-grams were rarer than their extensions, and were given their sum."""


def as_counts(listed: CountList, settings: TextSettings) -> Imported:
    """Each word as these settings count it. N-grams that thereby become one are added up."""
    forms, form_of = _counted(listed.forms, settings)
    # Backwards, no form comes after <s>, so none is coded as the opening of a sentence.
    backwards = np.arange(len(forms), dtype=np.int32)[::-1].copy()
    coded = CodedText.of(forms, [backwards], settings.keep_case, settings.good_words)
    numbers = np.append(coded.form_words, -1).astype(np.int32)[form_of]
    codes = coded.codes[-2::-1][form_of]

    vocabulary = coded.vocabulary
    levels = [_Level(listed, n, numbers, coded) for n in range(1, len(listed.levels) + 1)]
    if not any(len(level.counts) for level in levels):
        raise DataError(f"{listed.name} holds no counts")
    listing = build_trie(len(vocabulary), [level.words for level in levels])
    totals, documents = (memory.zeros(len(listing.trie), np.int64) for _ in range(2))
    casings = []
    for placement in listing.placements:
        level = levels.pop(0)
        rows, nodes = level.taken_once(placement)
        level.add_up(rows, nodes, totals, documents)
        if coded.cased:
            casings.append(level.casings(rows, nodes, codes, coded))
    counts = Counts(
        vocabulary, listing.trie, totals, documents, Casings.total(casings or [Casings()])
    )
    cut_off, raised = _reconcile(listed.name, counts)
    totals[0] = documents[0] = max(listed.documents, documents.max())
    _check_total(listed.name, totals[:1])
    counts = replace(counts, counts=narrowed(totals), documents=narrowed(documents))
    return Imported(counts.without_empty(settings), cut_off, raised)


def _counted(written: Sequence[str], settings: TextSettings) -> tuple[list[str], Ints]:
    """The distinct forms, and the place of each written one among them; -1 if it is left out."""
    counted = TextEncoder(settings).forms_of(written)
    forms = list(dict.fromkeys([*MARKERS, *filter(None, counted)]))
    places = dict(zip(forms, range(len(forms)), strict=True))
    return forms, np.fromiter(map(places.get, counted, repeat(-1)), np.int32, len(counted))


class _Level:
    """The rows of one order that a sentence can hold, as words of the vocabulary."""

    def __init__(self, listed: CountList, n: int, numbers: Ints, coded: CodedText) -> None:
        own, bos, eos = listed.levels[n - 1], coded.vocabulary.bos, coded.vocabulary.eos
        self.listed, self.n, self.lines = listed, n, own.lines

        def renumber(block: tuple[Ints, Ints]) -> tuple[Ints, Bools]:
            words, usable = numbers.take(block[0]), block[1] > 0
            _mark_usable(words.reshape(-1), n, bos, eos, usable)
            return words if usable.all() else words[usable], usable

        self.words: list[Ints] = []
        marks = memory.Column(bool, len(own))
        for words, usable in parallel_map(renumber, zip(own.ngrams, own.counts, strict=True)):
            self.words.append(listed.shelf.keep(words))
            marks.append(usable)
        self.usable = marks.finish()
        self.counts = self._kept(_flat(own.counts))
        self.documents = self._kept(_flat(own.documents)) if own.documents else None
        self.forms: Callable[[], Ints] = lambda: self._kept(joined(own.ngrams, n))

    def _kept(self, column: Ints) -> Ints:
        return column if self.usable.all() else memory.compress(column, self.usable)

    def taken_once(self, placement: Placement) -> tuple[Ints, Ints]:
        """The rows and their nodes, without the repeats of a format that has them."""
        rows, nodes, identities = placement.rows, placement.nodes, self.listed.identities
        if identities is None or memory.ascends(nodes, strictly=True):
            return rows, nodes
        forms, keep = self.forms(), memory.full(len(nodes), True, bool)
        cuts = np.searchsorted(nodes, nodes[::BLOCK]).tolist()
        for start, stop in pairwise([*dict.fromkeys(cuts), len(nodes)]):
            shared = np.flatnonzero(~singles(nodes[start:stop])) + start
            words = identities[forms[rows[shared]]]
            order = np.lexsort(words.T)
            repeats = np.flatnonzero(~np.diff(words[order], axis=0, prepend=-1).any(axis=1))
            self._refuse_clashes(*(rows[shared[order[at]]] for at in (repeats, repeats - 1)))
            keep[shared[order[repeats]]] = False
        return memory.compress(rows, keep), memory.compress(nodes, keep)

    def _refuse_clashes(self, again: Ints, before: Ints) -> None:
        if len(clashes := np.flatnonzero(self.counts[again] != self.counts[before])):
            listed = memory.where(len(self.usable), lambda at: self.usable[at])
            line, other = (self.lines[listed[some[clashes[0]]]] for some in (again, before))
            reason = f"the {self.n}-gram has another count on line {other}"
            raise DataError(f"{self.listed.name}, line {line}: {reason}")

    def add_up(self, rows: Ints, nodes: Ints, totals: Ints, documents: Ints) -> None:
        taken = memory.take(self.counts, rows)
        _check_total(self.listed.name, taken)
        for at in memory.slices(len(rows)):
            np.add.at(totals, nodes[at], taken[at])
            if self.documents is None:
                documents[nodes[at]] = 1
            else:  # which documents two spellings share is unknown, so the larger number stands
                found_in = np.clip(self.documents.take(rows[at]), 1, taken[at])
                np.maximum.at(documents, nodes[at], found_in)

    def casings(self, rows: Ints, nodes: Ints, form_codes: Ints, coded: CodedText) -> Casings:
        forms, n, shapes = self.forms(), self.n, dict[int, Sequence[Shape]]()

        def casings_of(span: tuple[int, int]) -> Casings:
            own = slice(*span)
            codes, found = (
                form_codes.take(forms.take(rows[own], axis=0)),
                np.empty(span[1] - span[0], np.int64),
            )
            if n > 1:
                opens = codes[:, 0] == coded.vocabulary.bos << SHAPE_BITS
                codes[opens & (codes[:, 1] & _SHAPE_MASK == TITLE), 1] += OPENING - TITLE
            text = replace(coded, codes=codes.reshape(-1))
            _casings(found, text.codes, n, coded.form_hashes)
            cased = np.flatnonzero(found)
            odd = np.flatnonzero(found < 0).tolist()
            shapes.update({int(found[row]): text.shapes(row * n, n) for row in odd})
            return Casings(nodes[own][cased], found[cased], self.counts[rows[own][cased]])

        pieces = parallel_map(casings_of, blocks(0, len(rows)))
        return Casings.joined(pieces, len(rows), shapes)


def _flat(columns: list[Ints]) -> Ints:
    return memory.concatenate(columns, np.int64)


def _check_total(name: str, counts: Ints) -> None:
    if counts.sum(dtype=np.float64) > MAX_COUNT:
        raise DataError(f"{name}: the counts add up to more than the limit of {MAX_COUNT:,}")


def _reconcile(name: str, counts: Counts) -> tuple[bool, int]:
    """Raise each count, in place, to the least that its extensions imply. See `Imported`."""
    trie, unk = counts.trie, counts.vocabulary.unk
    missing = raised = lone = 0
    unlisted = False
    for n in range(trie.order - 1, 0, -1):
        longer, level = Extensions.of(counts, n), trie.level(n)
        own, least = counts.counts[level], longer.least()
        for at in memory.slices(len(own)):
            raised += int(np.count_nonzero((own[at] < least[at]) & (own[at] > 0)))
            unlisted |= bool(((own[at] == 0) & (least[at] > 0)).any())
        np.maximum(own, least, out=own)
        np.maximum(counts.documents[level], longer.documents, out=counts.documents[level])
        _check_total(name, own)
        missing = max(missing, *(int(gaps.sum()) for gaps in longer.shortfalls(counts, n)))
        if n == 1 and not least[unk]:
            lone = int(own[unk])
    # ANYKS ALM counts <unk> as a unigram only, so its neighbours come short with no cut-off.
    return unlisted or missing > 2 * lone, raised


@kernel_over(0)
def _mark_usable(words: Array, n: int, bos: int, eos: int, usable: Array) -> None:
    """Unmark the rows with a word that is left out, or with a marker inside."""
    for row in range(len(usable)):
        for k in range(n):
            word = words[row * n + k]
            if word < 0 or (word == bos and k > 0) or (word == eos and k < n - 1):
                usable[row] = False


@kernel_over(0)
def _casings(found: Array, codes: Array, n: int, form_hashes: Array) -> None:
    for row in range(len(found)):
        found[row] = casing_at(codes, row * n, n, form_hashes)
