"""The trie: a set of n-grams as two sorted arrays, which counts and probabilities run beside."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from alm.ngrams.vocabulary import MAX_WORDS, WORD_BITS
from alm.runtime.arrays import Array, Bools, Ints, offsets_of, run_starts
from alm.runtime.errors import DataError, UsageError
from alm.runtime.kernels import kernel, kernel_over
from alm.runtime.threads import balanced_blocks, blocks, for_blocks

# A view of the store joins two tables a word, and SQLite joins at most 64.
MAX_ORDER = 30
MAX_NODES = (1 << 31) - 2
ROOT = 0
_LANES = 1024


def check_order(order: int) -> None:
    if not 1 <= order <= MAX_ORDER:
        raise UsageError(f"the order must be from 1 to {MAX_ORDER}, not {order}")


@dataclass(frozen=True, eq=False)
class Trie:
    """Nodes are numbered order by order and, within an order, sorted word by word.

    Node 0 is the empty context, and node `w + 1` the unigram of word `w`, for every word.
    """

    words: Ints
    """int32: each node's last word."""
    first: Ints
    """int32: the followers of a node below the top order are `first[node] : first[node + 1]`."""
    starts: tuple[int, ...]
    """The nodes of order n are `starts[n] : starts[n + 1]`."""

    @classmethod
    def of_levels(cls, words: Ints, fans: Ints, sizes: Sequence[int]) -> "Trie":
        """From each node's word, each context's number of followers, and each order's size."""
        if len(words) > MAX_NODES:
            raise DataError(f"the model is over the limit of {MAX_NODES:,} n-grams")
        first = np.empty(len(fans) + 1, np.int32)
        first[0], first[1:] = 1, fans
        np.cumsum(first, out=first)
        return cls(words, first, tuple(offsets_of(np.array([1, *sizes])).tolist()))

    def __len__(self) -> int:
        return len(self.words)

    @property
    def order(self) -> int:
        return len(self.starts) - 2

    @property
    def contexts(self) -> int:
        """The number of nodes below the top order."""
        return self.starts[-2]

    @property
    def sizes(self) -> list[int]:
        """The number of n-grams of each order from 1."""
        return [self.starts[n + 1] - self.starts[n] for n in range(1, self.order + 1)]

    def level(self, n: int) -> slice:
        return slice(self.starts[n], self.starts[n + 1])

    def context_blocks(self, n: int) -> list[tuple[int, int]]:
        """The contexts of the n-grams of order n, in ranges with about as many followers each."""
        return balanced_blocks(self.first, self.starts[n - 1], self.starts[n])

    def spread(self, values: Array, start: int, stop: int) -> Array:
        """A value of each context in `start:stop`, repeated for each of its followers."""
        spread = np.empty(self.first[stop] - self.first[start] + 4, values.dtype)
        _spread(values, self.first[start : stop + 1], spread)
        return spread[:-4]

    def parents(self, n: int) -> Ints:
        """The context of each n-gram of order n."""
        start, stop = self.starts[n - 1 : n + 1]
        return self.spread(np.arange(start, stop, dtype=np.int32), start, stop)

    def parents_of(self, nodes: Ints) -> Ints:
        return np.searchsorted(self.first, nodes.astype(np.int32), "right") - 1

    def ngrams(self, n: int, nodes: Ints | None = None) -> Ints:
        """A row of word numbers for each n-gram of order n, or for each of `nodes` there."""
        nodes = np.arange(*self.starts[n : n + 2]) if nodes is None else nodes
        rows = np.empty((len(nodes), n), np.int32)
        for column in reversed(range(n)):
            rows[:, column] = self.words[nodes]
            nodes = self.parents_of(nodes)
        return rows

    def child(self, parents: Ints, words: Ints) -> Ints:
        """The node that extends each parent by each word; -1 if none does, or if either is -1."""
        parents, words = (np.ascontiguousarray(a, np.int32) for a in (parents, words))
        found = np.empty(len(parents), np.int32)
        lanes = np.empty(min(_LANES, len(found) + 1), np.int32)
        _search(parents, words, self.words, self.first, found, lanes, lanes.copy())
        return found

    def find(self, ngrams: Ints) -> Ints:
        """The node of each row of word numbers, or -1."""
        nodes: Ints = np.zeros(len(ngrams), np.int32)
        for column in ngrams.T:
            nodes = self.child(nodes, column)
        return nodes

    def extensions(self, node: int) -> list[slice]:
        """The node and all that start with it, as one range for each order from its own up."""
        spans = [slice(node, node + 1)]
        for _ in range(self.order + 1 - int(np.searchsorted(self.starts, node, "right"))):
            spans.append(slice(int(self.first[spans[-1].start]), int(self.first[spans[-1].stop])))
        return spans

    @cached_property
    def suffixes(self) -> Ints:
        """Each n-gram's node without its first word, or -1 if the trie lacks it."""
        suffixes = np.zeros(len(self), np.int32)

        def link(start: int, stop: int) -> None:
            followers = slice(self.first[start], self.first[stop])
            shorter = self.spread(suffixes[start:stop], start, stop)
            suffixes[followers] = self.child(shorter, self.words[followers])

        def link_bigrams(start: int, stop: int) -> None:
            np.add(self.words[start:stop], 1, out=suffixes[start:stop])

        if self.order > 1:
            for_blocks(link_bigrams, blocks(*self.starts[2:4]))
        for n in range(3, self.order + 1):
            for_blocks(link, self.context_blocks(n))
        return suffixes

    def truncated(self, order: int) -> "Trie":
        starts = self.starts[: order + 2]
        return Trie(self.words[: starts[-1]], self.first[: starts[-2] + 1], starts)

    def select(self, keep: Bools) -> "Trie":
        """The nodes marked in `keep`, which must mark the root and each marked node's context.

        Words are numbered anew among the unigrams kept, so no marked node may hold another.
        """
        before = offsets_of(keep)
        numbers = (before[self.level(1)] - 1).astype(np.int32)
        first = before[self.first[np.append(keep[: self.contexts], True)]].astype(np.int32)
        words = numbers[self.words[keep]]
        words[ROOT] = 0
        return Trie(words, first, tuple(before[list(self.starts)].tolist()))


def assemble(word_count: int, levels: Iterable[tuple[Ints, Ints]]) -> tuple[Trie, list[Ints]]:
    """Build a trie from n-grams in any order, with or without repeats.

    Each level, from order 1, is `(parents, words)`, where a parent is an index into the level
    before. Returns the trie and, for each level, the node that each of its n-grams became.
    """
    words: list[Ints] = [np.zeros(1, np.int32), np.arange(word_count, dtype=np.int32)]
    fans: list[Ints] = [np.array([word_count])]
    nodes: list[Ints] = []
    start = 1
    for parents, last_words in levels:
        if not nodes:
            nodes.append((last_words + 1).astype(np.int32))
            continue
        keys: Ints = (nodes[-1][parents] - start).astype(np.int64) << WORD_BITS | last_words
        keys, places = _distinct(keys)
        fans.append(np.bincount(keys >> WORD_BITS, minlength=len(words[-1])))
        start += len(words[-1])
        words.append((keys & MAX_WORDS - 1).astype(np.int32))
        nodes.append(places + start)
    sizes = [len(level) for level in words[1:]]
    return Trie.of_levels(np.concatenate(words), np.concatenate(fans), sizes), nodes


def unite(
    word_count: int, tries: Sequence[Trie], numbers: Sequence[Ints]
) -> tuple[Trie, list[Ints]]:
    """The union of tries, with word w of `tries[i]` renamed `numbers[i][w]`.

    Returns it with, for each trie, the node that each of its nodes became.
    """
    order = max(trie.order for trie in tries)
    sizes = np.array([[1, *trie.sizes, *[0] * (order - trie.order)] for trie in tries])
    offsets = np.cumsum(sizes, axis=0) - sizes

    def level(n: int) -> tuple[Ints, Ints]:
        present = [(i, trie) for i, trie in enumerate(tries) if trie.order >= n]
        parents = [t.parents(n) + int(offsets[i, n - 1] - t.starts[n - 1]) for i, t in present]
        words = [numbers[i][trie.words[trie.level(n)]] for i, trie in present]
        return np.concatenate(parents), np.concatenate(words)

    union, nodes = assemble(word_count, map(level, range(1, order + 1)))
    nodes.insert(0, np.zeros(len(tries), np.int32))
    return union, [
        np.concatenate([found[at : at + size] for found, at, size in zip(nodes, *row, strict=True)])
        for row in zip(offsets, sizes, strict=True)
    ]


def _distinct(keys: Ints) -> tuple[Ints, Ints]:
    """The sorted distinct keys, and each key's place among them."""
    descents = np.count_nonzero(keys[1:] < keys[:-1])
    # The stable sort merges runs, which is all that the union of a few tries needs.
    kind: Literal["stable"] | None = "stable" if 8 * descents < len(keys) else None
    order = np.argsort(keys, kind=kind) if descents else slice(None)
    keys = keys[order]
    starts = run_starts(keys)
    places = np.empty(len(keys), np.int32)
    places[order] = np.cumsum(starts, dtype=np.int32) - 1
    return keys[starts], places


@kernel
def _spread(values: Array, first: Array, spread: Array) -> None:
    # Most contexts have few followers: writing four regardless spares a mispredicted branch.
    for i in range(len(values)):
        at, value = first[i] - first[0], values[i]
        spread[at] = spread[at + 1] = spread[at + 2] = spread[at + 3] = value
        for place in range(at + 4, first[i + 1] - first[0]):
            spread[place] = value


@kernel_over(0)
def _search(
    parents: Array,
    wanted: Array,
    words: Array,
    first: Array,
    found: Array,
    sizes: Array,
    active: Array,
) -> None:
    """Binary searches run in step, a lane each, so that their cache misses overlap."""
    for base in range(0, len(parents), len(sizes)):
        lanes = min(len(sizes), len(parents) - base)
        live = 0
        for lane in range(lanes):
            parent = parents[base + lane]
            usable = (parent >= 0) & (parent < len(first) - 1)
            low = first[parent * usable]
            size = (first[parent * usable + 1] - low) * usable
            found[base + lane], sizes[lane], active[live] = low * (size > 0), size, lane
            live += size > 1
        while live:
            kept = 0
            for k in range(live):
                lane = active[k]
                low, size = found[base + lane], sizes[lane]
                half = size >> 1
                found[base + lane] = low + half * (words[low + half] <= wanted[base + lane])
                sizes[lane], active[kept] = size - half, lane
                kept += size - half > 1
            live = kept
        for lane in range(lanes):
            low = found[base + lane]
            hit = (sizes[lane] > 0) & (words[low] == wanted[base + lane])
            found[base + lane] = low if hit else -1
