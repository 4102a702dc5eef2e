"""The known words that a written word may be a slip for, and how likely each slip is."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Hamming
from rapidfuzz.process import Matcher, cpdist

from alm.runtime.arrays import Floats, Ints
from alm.runtime.limits import thread_count
from alm.runtime.threads import blocks

_FEW_PAIRS = 10**8
_LONGEST_KEY = 3
_LETTERS = 30
_LAST_CHARACTER = chr(0x10FFFF)


class Pairs(NamedTuple):
    queries: Ints
    """Ascending."""
    words: Ints


class Neighbours:
    """Finds words by edit distance, with a swap of two adjacent letters as one edit."""

    def __init__(self, words: list[str]) -> None:
        """`words` are in order."""
        self.words = words

    def find(self, queries: Sequence[str], edits: int) -> Pairs:
        """The words exactly so many edits from each query."""
        if edits > 1 or len(queries) * len(self.words) < _FEW_PAIRS:
            return self._within(queries, edits)
        # One edit spares a word's first few letters or its last few.
        backwards, numbers = self._backwards
        keys = [q << 32 | w for q, w in _sharing_a_start(queries, self.words)]
        found = _sharing_a_start([query[::-1] for query in queries], backwards)
        keys += [q << 32 | numbers[w] for q, w in found]
        distinct = np.unique(np.concatenate(keys))
        return Pairs(distinct >> 32, distinct & 0xFFFFFFFF)

    def _within(self, queries: Sequence[str], edits: int) -> Pairs:
        found = [Pairs(*np.zeros((2, 0), np.int64))]
        for start, stop in blocks(0, len(queries), 1 << 10):
            rows, words = _matches(self._matcher, queries[start:stop], edits, thread_count())
            found.append(Pairs(rows + start, words))
        return Pairs(*map(np.concatenate, zip(*found, strict=True)))

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.words, OSA.distance)

    @cached_property
    def _backwards(self) -> tuple[list[str], Ints]:
        backwards = [word[::-1] for word in self.words]
        order = sorted(range(len(backwards)), key=backwards.__getitem__)
        return [backwards[i] for i in order], np.array(order, np.int64)


def _matches(matcher: Matcher, queries: Sequence[str], edits: int, workers: int = 1) -> Pairs:
    offsets, words, distances = matcher.within(queries, score_cutoff=edits, workers=workers)
    rows = np.repeat(np.arange(len(queries)), np.diff(offsets).astype(np.int64))
    return Pairs(rows[distances == edits], words[distances == edits].astype(np.int64))


def _sharing_a_start(queries: Sequence[str], words: list[str]) -> Iterator[Pairs]:
    groups = defaultdict(list)
    for number, query in enumerate(queries):
        groups[query[: min((len(query) - 1) // 2, _LONGEST_KEY)]].append(number)
    for key, numbers in groups.items():
        first, last = bisect_left(words, key), bisect_left(words, key + _LAST_CHARACTER)
        matcher = Matcher(words[first:last], OSA.distance)
        rows, found = _matches(matcher, [queries[number] for number in numbers], 1)
        yield Pairs(np.array(numbers)[rows], found + first)


def slip_logprobs(written: Sequence[str], meant: Sequence[str], edits: Ints) -> Floats:
    """log10 p(written | meant, a slip was made).

    An edit drops, adds, changes or swaps letters, each kind as often as the others and at any
    place. An added or changed letter is any one of the alphabet.
    """
    lengths = np.fromiter(map(len, meant), int, len(meant))
    growth = np.fromiter(map(len, written), int, len(written)) - lengths
    swapped = (growth == 0) & (cpdist(written, meant, scorer=Hamming.distance) > edits)
    letters = (edits - np.maximum(-growth, 0) - swapped).clip(0)
    return np.asarray(-edits * np.log10(4 * lengths) - letters * np.log10(_LETTERS))
