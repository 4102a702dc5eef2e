"""The union of tries whose words come in the same order, in one sweep over each.

A range of the union's contexts has its followers in one range of every trie. These are sorted
together, a block at a time, so nothing as large as a model is made but the result.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from alm.ngrams.trie import Trie, check_node_count
from alm.runtime import memory
from alm.runtime.arrays import Array, Ints, offsets_of
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import parallel_map

_KEY_BITS = 63


class _Part(NamedTuple):
    trie: Trie
    numbers: Ints
    nodes: Ints
    """What its nodes become, which ascends."""


def merge(
    word_count: int, tries: Sequence[Trie], numbers: Sequence[Ints]
) -> tuple[Trie, list[Ints]]:
    """As `unite`, where every array of `numbers` ascends."""
    parts = [
        _Part(trie, np.ascontiguousarray(own, np.int32), memory.empty(len(trie), np.int32))
        for trie, own in zip(tries, numbers, strict=True)
    ]
    for trie, own, nodes in parts:
        nodes[0], nodes[trie.level(1)] = 0, own + 1
    most = 2 + word_count + sum(map(len, tries))
    words, fans = memory.Column(np.int32, most), memory.Column(np.int32, most)
    words.append(np.arange(-1, word_count).clip(0))
    fans.append(np.array([1, word_count]))
    sizes = [word_count]
    for n in range(2, max(trie.order for trie in tries) + 1):
        contexts = slice(len(words) - sizes[-1], len(words))
        level = _Level([part for part in parts if part.trie.order >= n], n, contexts, word_count)
        for found, own_fans, placed in parallel_map(level.merge, level.ranges()):
            check_node_count(len(words) + len(found))
            for nodes, ranks in placed:
                np.add(ranks, len(words), out=nodes)
            words.append(found)
            fans.append(own_fans)
        sizes.append(len(words) - contexts.stop)
    return Trie.of_levels(words.finish(), fans.finish(), sizes), [part.nodes for part in parts]


class _Level:
    def __init__(self, parts: Sequence[_Part], n: int, contexts: slice, word_count: int) -> None:
        self.parts, self.n, self.contexts = parts, n, contexts
        self.word_bits = word_count.bit_length()

    def ranges(self) -> Iterator[tuple[int, int]]:
        """Of the union's contexts, such that keys of (context, word, place) fit in an integer."""
        marks = {self.contexts.start, self.contexts.stop}
        for trie, _, nodes in self.parts:
            marks.update(int(nodes[start]) for start, _ in trie.context_blocks(self.n))
        for start, stop in pairwise(sorted(marks)):
            size = int(self._locate(start, stop)[1][-1])
            step = 1 << max(_KEY_BITS - self.word_bits - size.bit_length(), 0)
            yield from pairwise([*range(start, stop, step), stop])

    def merge(self, contexts: tuple[int, int]) -> tuple[Ints, Ints, list[tuple[Ints, Ints]]]:
        """The followers' words and the contexts' fans; each part's nodes, and ranks for them."""
        start, stop = contexts
        spans, offsets = self._locate(start, stop)
        size = int(offsets[-1])
        keys, ranks = np.empty(size, np.int64), np.empty(size, np.int32)
        bits = self.word_bits, size.bit_length()
        placed: list[tuple[Ints, Ints]] = []
        for (trie, numbers, nodes), (low, high), (at, end) in zip(
            self.parts, spans, pairwise(offsets.tolist()), strict=True
        ):
            followers = trie.followers(low, high)
            parents = trie.spread(nodes[low:high], low, high)
            _make_keys(keys[at:end], parents, trie.words[followers], numbers, start, at, *bits)
            placed.append((nodes[followers], ranks[at:end]))
        keys.sort()
        words, fans = np.empty(size + 1, np.int32), np.zeros(stop - start, np.int32)
        count = _rank(keys, *bits, words, fans, ranks)
        return words[1 : count + 1], fans, placed

    def _locate(self, start: int, stop: int) -> tuple[list[tuple[int, int]], Ints]:
        """Each part's contexts that are among `start:stop`, and where its followers' keys go."""
        bounds, spans, sizes = np.array([start, stop], np.int32), [], []
        for trie, _, nodes in self.parts:
            level = trie.level(self.n - 1)
            low, high = (nodes[level].searchsorted(bounds) + level.start).tolist()
            spans.append((low, high))
            sizes.append(trie.first[high] - trie.first[low])
        return spans, offsets_of(np.array(sizes))


@kernel_over(0)
def _make_keys(
    keys: Array,
    parents: Array,
    words: Array,
    numbers: Array,
    start: int,
    place: int,
    word_bits: int,
    place_bits: int,
) -> None:
    for i in range(len(keys)):
        keys[i] = (parents[i] - start << word_bits | numbers[words[i]]) << place_bits | place + i


@kernel_over(0)
def _rank(
    keys: Array, word_bits: int, place_bits: int, words: Array, fans: Array, ranks: Array
) -> int:
    """Note the distinct n-grams' words, from index 1, and the rank of the one at each place."""
    count, previous = 0, -1
    for i in range(len(keys)):
        ngram = keys[i] >> place_bits
        fans[ngram >> word_bits] += ngram != previous
        count += ngram != previous
        previous, words[count] = ngram, ngram & (1 << word_bits) - 1
        ranks[keys[i] & (1 << place_bits) - 1] = count - 1
    return count
