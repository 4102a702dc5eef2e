"""The trie: a set of n-grams as two sorted arrays, which counts and probabilities run beside."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alm.ngrams.search import search_children
from alm.runtime import memory
from alm.runtime.arrays import Array, Bools, Ints, offsets_of
from alm.runtime.errors import DataError, UsageError
from alm.runtime.kernels import kernel
from alm.runtime.threads import balanced_blocks, blocks, for_blocks

# A view of the store joins two tables a word, and SQLite joins at most 64.
MAX_ORDER = 30
MAX_NODES = (1 << 31) - 2
ROOT = 0


def check_order(order: int) -> None:
    if not 1 <= order <= MAX_ORDER:
        raise UsageError(f"the order must be from 1 to {MAX_ORDER}, not {order}")


def check_node_count(count: int) -> None:
    if count > MAX_NODES:
        raise DataError(f"the model is over the limit of {MAX_NODES:,} n-grams")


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
    def of_levels(cls, words: Ints, fans: Ints, sizes: Sequence[int]) -> Trie:
        """From each node's word, and each order's size.

        `fans` holds 1 and then each context's number of followers, and becomes `first`.
        """
        check_node_count(len(words))
        first = np.cumsum(fans, out=fans)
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

    def followers(self, start: int, stop: int) -> slice:
        """The nodes that extend the contexts `start:stop`."""
        return slice(int(self.first[start]), int(self.first[stop]))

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
        start = self.starts[n]

        def stretch(at: slice) -> Ints:
            return self.parents_between(start + at.start, start + at.stop)

        return memory.computed(self.starts[n + 1] - start, np.int32, stretch)

    def parents_between(self, start: int, stop: int) -> Ints:
        """The contexts of the nodes `start:stop`, of which there is at least one."""
        low, high = self.parents_of(np.array([start, stop - 1])).tolist()
        first = self.first[low : high + 2].clip(start, stop)
        parents = np.empty(stop - start + 4, np.int32)
        _spread(np.arange(low, high + 1, dtype=np.int32), first, parents)
        return parents[:-4]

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
        return search_children(parents, words, self.words, self.first)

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
            spans.append(self.followers(spans[-1].start, spans[-1].stop))
        return spans

    @cached_property
    def suffixes(self) -> Ints:
        """Each n-gram's node without its first word, or -1 if the trie lacks it."""
        suffixes = memory.zeros(len(self), np.int32)

        def link(start: int, stop: int) -> None:
            followers = self.followers(start, stop)
            shorter = self.spread(suffixes[start:stop], start, stop)
            suffixes[followers] = self.child(shorter, self.words[followers])

        def link_bigrams(start: int, stop: int) -> None:
            np.add(self.words[start:stop], 1, out=suffixes[start:stop])

        if self.order > 1:
            for_blocks(link_bigrams, blocks(*self.starts[2:4]))
        for n in range(3, self.order + 1):
            for_blocks(link, self.context_blocks(n))
        return suffixes

    def truncated(self, order: int) -> Trie:
        starts = self.starts[: order + 2]
        return Trie(self.words[: starts[-1]], self.first[: starts[-2] + 1], starts)

    def select(self, keep: Bools) -> Trie:
        """The nodes marked in `keep`, which must mark the root and each marked node's context.

        Words are numbered anew among the unigrams kept, so no marked node may hold another.
        """
        before = kept_before(keep)
        numbers = before[self.level(1)] - 1
        first = memory.take(before, memory.compress(self.first[:-1], keep[: self.contexts]))
        first = memory.concatenate([first, before[-1:]], np.int32)
        words = memory.take(numbers, memory.compress(self.words, keep))
        words[ROOT] = 0
        return Trie(words, first, tuple(before[list(self.starts)].tolist()))


def kept_before(keep: Bools) -> Ints:
    """For each node, and for the end, how many before it are kept: a kept node's new number."""
    before = memory.concatenate([np.zeros(1, bool), keep], np.int32)
    return np.cumsum(before, out=before)


@kernel
def _spread(values: Array, first: Array, spread: Array) -> None:
    # Most contexts have few followers: writing four regardless spares a mispredicted branch.
    for i in range(len(values)):
        at, value = first[i] - first[0], values[i]
        spread[at] = spread[at + 1] = spread[at + 2] = spread[at + 3] = value
        for place in range(at + 4, first[i + 1] - first[0]):
            spread[place] = value
