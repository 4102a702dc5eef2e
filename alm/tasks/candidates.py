"""The known words that a written word may be a slip for, and how likely each slip is."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA, Hamming
from rapidfuzz.process import Matcher, cpdist

from alm.runtime.arrays import Array, Floats, Ints, offsets_of, ranges, run_starts
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import balanced_blocks, blocks, for_blocks

_FEW_PAIRS = 10**7
_QUERIES = 1 << 15
_HEAD = 24
"""Letters of a word that are looked at. The heads of near words share a remnant too."""
_LETTERS = 30
_FILTER_BITS = 23
# A remnant's hash is the sum of its letters, each times the factor of its place.
_FACTORS = np.array([pow(48271, place + 9, 2**31 - 1) for place in range(_HEAD)], np.int64)


class Pairs(NamedTuple):
    queries: Ints
    """Ascending."""
    words: Ints


class Neighbours:
    """Finds words by edit distance, with a swap of two adjacent letters as one edit.

    Words within n edits have a *remnant* in common: what is left when n letters at most are
    dropped from each. So only pairs that share the hash of one need to be measured.
    """

    def __init__(self, words: list[str]) -> None:
        self.words = words

    def find(self, queries: Sequence[str], edits: int) -> Pairs:
        """The words exactly so many edits, one or two, from each query."""
        search = self._by_remnants if len(queries) * len(self.words) > _FEW_PAIRS else self._by_all
        found = [Pairs(*np.zeros((2, 0), np.int64))]
        for start, stop in blocks(0, len(queries), _QUERIES):
            rows, words = search(queries[start:stop], edits)
            found.append(Pairs(rows + start, words))
        return Pairs(*map(np.concatenate, zip(*found, strict=True)))

    def _by_all(self, queries: Sequence[str], edits: int) -> Pairs:
        offsets, words, distances = self._matcher.within(queries, score_cutoff=edits)
        rows = np.repeat(np.arange(len(queries)), np.diff(offsets).astype(np.int64))
        return Pairs(rows[distances == edits], words[distances == edits].astype(np.int64))

    def _by_remnants(self, queries: Sequence[str], edits: int) -> Pairs:
        hashes, owners = _by_hash(*_Heads.of(queries).remnants(0, len(queries), edits))
        mask, asked, heads = (1 << _FILTER_BITS) - 1, np.array(queries, object), self._heads
        likely = np.zeros(mask + 1, bool)
        likely[hashes & mask] = True

        def near(start: int, stop: int) -> Ints:
            """Pairs, each as its query and then its word in one number."""
            theirs, words = heads.remnants(start, stop, edits)
            passed = np.flatnonzero(likely[theirs & mask])
            theirs, words = _by_hash(theirs[passed], words[passed])
            firsts = hashes.searchsorted(theirs)
            sizes = hashes.searchsorted(theirs, "right") - firsts
            keys = np.sort(owners[ranges(firsts, sizes)] << 32 | words.repeat(sizes))
            keys = keys[run_starts(keys)]
            meant = np.array(self.words[start:stop], object)[(keys & 0xFFFFFFFF) - start]
            written = asked[keys >> 32].tolist()
            distances = cpdist(written, meant.tolist(), scorer=OSA.distance, score_cutoff=edits)
            return np.asarray(keys[distances == edits])

        keys = np.concatenate(for_blocks(near, balanced_blocks(heads.offsets, 0, len(self.words))))
        keys.sort()
        return Pairs(keys >> 32, keys & 0xFFFFFFFF)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.words, OSA.distance)

    @cached_property
    def _heads(self) -> _Heads:
        return _Heads.of(self.words)


class _Heads(NamedTuple):
    letters: Ints
    offsets: Ints
    sizes: Ints

    @classmethod
    def of(cls, words: Sequence[str]) -> _Heads:
        sizes = np.fromiter(map(len, words), np.int64, len(words))
        letters = np.frombuffer("".join(words).encode("utf-32-le"), "<i4")
        return cls(letters, offsets_of(sizes), sizes.clip(max=_HEAD))

    def remnants(self, start: int, stop: int, edits: int) -> tuple[Ints, Ints]:
        """The hashes of those of the words `start:stop`, and the word of each."""
        sizes = self.sizes[start:stop]
        counts = 1 + sizes + (edits - 1) * sizes * (sizes - 1) // 2
        hashes = np.empty(counts.sum(), np.int64)
        _hash_remnants(hashes, self.letters, self.offsets[start:stop], sizes, edits, _FACTORS)
        return hashes, np.arange(start, stop, dtype=np.int64).repeat(counts)


def _by_hash(hashes: Ints, owners: Ints) -> tuple[Ints, Ints]:
    """Sorted, and without the repeats that a word such as `aaaah` is full of."""
    order = np.argsort(hashes, kind="stable")
    order = order[run_starts(hashes[order]) | run_starts(owners[order])]
    return hashes[order], owners[order]


@kernel_over(0)
def _hash_remnants(
    hashes: Array, letters: Array, starts: Array, sizes: Array, edits: int, factors: Array
) -> None:
    """Each remnant differs in one letter from the one before, as a gap moves towards the end."""
    count = 0
    for word in range(len(starts)):
        own = letters[starts[word] : starts[word] + sizes[word]]
        # The word, that without letter i, and that without letters i and i + 1.
        whole = once = twice = 0
        for i in range(len(own)):
            whole += own[i] * factors[i]
            once += own[i] * factors[i - 1] if i >= 1 else 0
            twice += own[i] * factors[i - 2] if i >= 2 else 0
        hashes[count] = whole
        count += 1
        for i in range(len(own)):
            hashes[count], hashed = once, twice
            count += 1
            for j in range(i + 1, len(own) if edits > 1 else 0):
                hashes[count] = hashed
                count += 1
                hashed += (own[j] - own[j + 1]) * factors[j - 1] if j + 1 < len(own) else 0
            once += (own[i] - own[i + 1]) * factors[i] if i + 1 < len(own) else 0
            twice += (own[i] - own[i + 2]) * factors[i] if i + 2 < len(own) else 0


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
