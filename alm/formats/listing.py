"""From n-grams as a file lists them, in any order, to a trie with every prefix and suffix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from alm.model.lookup import LANES, NO_INDEX, build_index, extend
from alm.ngrams.assembly import assemble
from alm.ngrams.trie import Trie
from alm.runtime import memory
from alm.runtime.arrays import Array, Ints, offsets_of
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import balanced_blocks, blocks, for_blocks, parallel_map

type Level = list[Ints]
"""The n-grams of one order, as blocks of rows of word numbers. Rows count on across blocks."""

_BUCKET_BITS = 10
_FEW = 1 << 16


@dataclass(frozen=True, eq=False)
class Placement:
    """Where the rows of one level went: `rows[i]` became `nodes[i]`."""

    rows: Ints
    nodes: Ints
    """Ascending; and the rows of one node ascend too."""

    def before(self, row: int) -> Placement:
        """Of the rows before this one."""
        keep = memory.computed(len(self.rows), bool, lambda at: self.rows[at] < row)
        return Placement(memory.compress(self.rows, keep), memory.compress(self.nodes, keep))


@dataclass(frozen=True, eq=False)
class Listing:
    trie: Trie
    placements: list[Placement]
    """For each order from 1."""
    orphans: list[Ints]
    """For each order from 1, the rows that lacked a prefix."""


@dataclass(frozen=True, eq=False)
class _IndexedTrie(Trie):
    """Finds n-grams by a hash index, which is several times as fast for rows in no order."""

    searched: Trie
    """This trie, or as many of its lower orders as are asked about."""
    index: Ints

    def child(self, parents: Ints, words: Ints) -> Ints:
        parents, words = (np.ascontiguousarray(a, np.int32) for a in (parents, words))
        found, scratch = np.empty(len(parents), np.int32), np.empty(6 * LANES, np.int64)
        trie = self.searched
        _children(parents, words, found, scratch, trie.words, trie.first, self.index)
        return found


def build_trie(word_count: int, levels: Sequence[Level]) -> Listing:
    """Every word is a unigram, listed or not. The trie's `suffixes` are at hand afterwards."""
    listing = _place(word_count, levels)
    if not any(map(len, listing.orphans)) and listing.trie.suffixes.min() >= 0:
        return listing
    closed = _place(word_count, _with_missing(listing, levels))
    placements = []
    for level, placement in zip(levels, closed.placements, strict=True):
        placements.append(placement.before(sum(map(len, level))))
    return Listing(closed.trie, placements, listing.orphans)


def joined(level: Level, n: int) -> Ints:
    flat = [rows.reshape(-1) for rows in level]
    return memory.concatenate(flat, np.int32).reshape(-1, n)


def _without_suffix(trie: Trie, n: int) -> Ints:
    suffixes = trie.suffixes[trie.level(n)]
    return memory.where(len(suffixes), lambda at: suffixes[at] < 0)


def _with_missing(listing: Listing, levels: Sequence[Level]) -> list[Level]:
    trie, closed = listing.trie, list(levels)
    missing: Level = []

    def lacking(rows: Ints) -> Ints:
        rows = np.concatenate([rows[:, 1:], rows[:, :-1]])
        return rows[trie.find(rows) < 0].reshape(-1)

    for n in range(trie.order, 2, -1):
        needy = chain(missing, _incomplete(listing, levels[n - 1], n))
        most = sum(map(len, missing)) + sum(map(len, levels[n - 1]))
        found = memory.Column(np.int32, 2 * n * most)
        for words in parallel_map(lacking, needy):
            found.append(words)
        missing = _distinct(found.finish().reshape(-1, n - 1), trie.sizes[0])
        closed[n - 2] = [*levels[n - 2], *missing]
    return closed


def _incomplete(listing: Listing, level: Level, n: int) -> Iterator[Ints]:
    """Blocks of the rows that lack a suffix or a prefix."""
    nodes, orphans = _without_suffix(listing.trie, n), listing.orphans[n - 1]
    for start, stop in blocks(0, len(nodes)):
        yield listing.trie.ngrams(n, nodes[start:stop] + listing.trie.starts[n])
    if len(orphans):
        rows = joined(level, n)
        yield from (rows[orphans[start:stop]] for start, stop in blocks(0, len(orphans)))


def _distinct(rows: Ints, word_count: int) -> Level:
    if not len(rows):
        return []
    places, n = memory.computed(len(rows), np.int32, lambda at: _numbers(at, 0)), rows.shape[1]
    trie, shelf = assemble(word_count, ((places, words) for words in rows.T))[0], memory.Shelf()
    return [shelf.keep(trie.ngrams(n, np.arange(*at))) for at in blocks(*trie.starts[n : n + 2])]


def _place(word_count: int, levels: Sequence[Level]) -> Listing:
    """The trie of those rows that have all their prefixes."""
    unigrams = joined(levels[0], 1)[:, 0]
    order = np.argsort(unigrams, kind="stable")
    placements = [Placement(order, unigrams[order] + 1)]
    orphans: list[Ints] = [order[:0]]
    words = np.maximum(np.arange(-1, word_count, dtype=np.int32), 0)
    trie = Trie.of_levels(words, np.array([1, word_count], np.int32), [word_count])
    lower = trie, NO_INDEX
    for level in levels[1:]:
        lower = trie, build_index(trie) if len(trie) - trie.starts[2] > _FEW else NO_INDEX
        indexed = _IndexedTrie(trie.words, trie.first, trie.starts, *lower)
        trie, placement, left = _extended(indexed, level)
        placements.append(placement)
        orphans.append(left)
    # No suffix is of the top order, so the last index has them all.
    vars(trie)["suffixes"] = _IndexedTrie(trie.words, trie.first, trie.starts, *lower).suffixes
    return Listing(trie, placements, orphans)


def _extended(trie: Trie, level: Level) -> tuple[Trie, Placement, Ints]:
    """The trie with one more order, where the rows went, and those that have no context in it.

    Sorting integers is several times as fast as sorting indices, so each row becomes one integer
    of context, word and row. What does not fit of the context chooses a bucket, sorted by itself.
    """
    bases = offsets_of(np.array([len(rows) for rows in level], np.int64))
    contexts, start = trie.sizes[-1], trie.contexts
    row_bits, word_bits = int(bases[-1]).bit_length(), trie.sizes[0].bit_length()
    low_bits = min(63 - row_bits - word_bits, max(contexts.bit_length() - _BUCKET_BITS, 8))
    buckets = (contexts >> low_bits) + 1

    found = memory.empty(bases[-1], np.int32)

    def find_contexts(i: int) -> Ints:
        rows = level[i]
        parents: Ints = rows[:, 0] + 1
        for column in rows.T[1:-1]:
            parents = trie.child(parents, column)
        sizes = np.zeros(buckets + 1, np.int64)
        _count_buckets(parents, start, low_bits, sizes)
        found[bases[i] : bases[i + 1]] = parents
        return sizes

    sizes = np.array(list(parallel_map(find_contexts, range(len(level)))), np.int64)
    sizes = sizes.reshape(len(level), buckets + 1)
    bounds = offsets_of(sizes.sum(axis=0))
    places = np.cumsum(sizes, axis=0) - sizes + bounds[:-1]
    keys = memory.empty(bounds[-1], np.int64)
    bits = low_bits, word_bits, row_bits

    def scatter(i: int) -> None:
        flat = np.ascontiguousarray(level[i], np.int32).reshape(-1)
        parents = found[bases[i] : bases[i + 1]]
        _scatter(parents, flat, trie.order + 1, bases[i], start, *bits, places[i], keys)

    list(parallel_map(scatter, range(len(level))))
    found = found[:0].copy()
    size = int(bounds[buckets])
    words = memory.empty(len(trie) + size, np.int32)
    words[: len(trie)] = trie.words
    rows, fans = memory.empty(size, np.int32), memory.zeros(len(trie) + 1, np.int32)
    fans[0] = trie.first[0]
    np.subtract(trie.first[1:], trie.first[:-1], out=fans[1 : start + 1])
    new = memory.empty(size, bool)

    def sort(first: int, last: int) -> None:
        for bucket in range(first, last):
            span = slice(bounds[bucket], bounds[bucket + 1])
            keys[span].sort()
            own, below = words[len(trie) :][span], fans[start + 1 + (bucket << low_bits) :]
            _unpack(keys[span], word_bits, row_bits, own, rows[span], new[span], below)

    for_blocks(sort, balanced_blocks(bounds, 0, buckets))
    if new.all():
        nodes = memory.computed(size, np.int32, lambda at: _numbers(at, len(trie)))
    else:
        nodes = memory.concatenate([new], np.int32)
        np.cumsum(nodes, out=nodes)
        nodes += len(trie) - 1
        words = memory.concatenate([trie.words, memory.compress(words[len(trie) :], new)], np.int32)
    extended = Trie.of_levels(words, fans, [*trie.sizes, len(words) - len(trie)])
    left, mask = keys[size:], (1 << row_bits) - 1
    orphans = memory.computed(len(left), np.int32, lambda at: left[at] & mask)
    return extended, Placement(rows, nodes), orphans


def _numbers(at: slice, base: int) -> Ints:
    return np.arange(base + at.start, base + at.stop, dtype=np.int32)


@kernel_over(0)
def _children(
    parents: Array,
    wanted: Array,
    found: Array,
    scratch: Array,
    words: Array,
    first: Array,
    index: Array,
) -> None:
    places, contexts, asked = scratch[:LANES], scratch[LANES:], scratch[2 * LANES :]
    nodes, spare = scratch[3 * LANES :], scratch[4 * LANES :]
    for done in range(0, len(parents), LANES):
        live = 0
        for i in range(done, min(done + LANES, len(parents))):
            places[live], contexts[live], asked[live], found[i] = i, parents[i], wanted[i], -1
            live += parents[i] >= 0
        extend(contexts, asked, nodes[:live], spare, words, first, words, index)
        for k in range(live):
            found[places[k]] = nodes[k]


@kernel_over(0)
def _count_buckets(parents: Array, start: int, low_bits: int, sizes: Array) -> None:
    """The last bucket is for rows with no context."""
    for parent in parents:
        sizes[parent - start >> low_bits if parent >= 0 else len(sizes) - 1] += 1


@kernel_over(0)
def _scatter(
    parents: Array,
    rows: Array,
    n: int,
    base: int,
    start: int,
    low_bits: int,
    word_bits: int,
    row_bits: int,
    places: Array,
    keys: Array,
) -> None:
    for i in range(len(parents)):
        context = parents[i] - start
        bucket = context >> low_bits if context >= 0 else len(places) - 1
        ngram = (context & (1 << low_bits) - 1) << word_bits | rows[n * i + n - 1]
        keys[places[bucket]] = ngram << row_bits | base + i
        places[bucket] += 1


@kernel_over(0)
def _unpack(
    keys: Array, word_bits: int, row_bits: int, words: Array, rows: Array, new: Array, fans: Array
) -> None:
    before = -1
    for i in range(len(keys)):
        ngram = keys[i] >> row_bits
        words[i], rows[i] = ngram & (1 << word_bits) - 1, keys[i] & (1 << row_bits) - 1
        new[i] = ngram != before
        fans[ngram >> word_bits] += ngram != before
        before = ngram
