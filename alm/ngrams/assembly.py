"""Building a trie from n-grams in any order, and so from other tries."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from alm.ngrams.merging import merge
from alm.ngrams.trie import Trie, check_node_count
from alm.runtime import memory
from alm.runtime.arrays import Array, Ints
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import BLOCK, balanced_blocks, parallel_map

_INDEX_BITS = 32
_INDEX_MASK = (1 << _INDEX_BITS) - 1


def assemble(word_count: int, levels: Iterable[tuple[Ints, Ints]]) -> tuple[Trie, list[Ints]]:
    """Build a trie from n-grams in any order, with or without repeats.

    Each level, from order 1, is `(parents, words)`, where a parent is an index into the level
    before. Returns the trie and, for each level, the node that each of its n-grams became.
    """
    words: list[Ints] = [np.zeros(1, np.int32), np.arange(word_count, dtype=np.int32)]
    fans: list[Ints] = [np.array([1, word_count])]
    nodes: list[Ints] = []
    for parents, last_words in levels:
        check_node_count(len(last_words))
        if not nodes:
            nodes.append(memory.take(words[1] + 1, last_words))
            continue
        contexts = slice(sum(map(len, words[:-1])), sum(map(len, words)))
        found = _level(_int32(parents), _int32(last_words), nodes[-1], contexts, word_count)
        for collected, array in zip((words, fans, nodes), found, strict=True):
            collected.append(array)
    sizes = [len(level) for level in words[1:]]
    joined = memory.concatenate(words, np.int32), memory.concatenate(fans, np.int32)
    return Trie.of_levels(*joined, sizes), nodes


def unite(
    word_count: int, tries: Sequence[Trie], numbers: Sequence[Ints]
) -> tuple[Trie, list[Ints]]:
    """The union of tries, with word w of `tries[i]` renamed `numbers[i][w]`.

    Returns it with, for each trie, the node that each of its nodes became.
    """
    if all((own[1:] > own[:-1]).all() for own in numbers):
        return merge(word_count, tries, numbers)
    order = max(trie.order for trie in tries)
    sizes = np.array([[1, *trie.sizes, *[0] * (order - trie.order)] for trie in tries])
    offsets = np.cumsum(sizes, axis=0) - sizes

    def level(n: int) -> tuple[Ints, Ints]:
        parents, words = (memory.empty(sizes[:, n].sum(), np.int32) for _ in range(2))

        def fill(span: tuple[int, int]) -> None:
            i, at = span
            trie, size = tries[i], min(BLOCK, sizes[i, n] - at)
            start, to = trie.starts[n] + at, slice(offsets[i, n] + at, offsets[i, n] + at + size)
            parents[to] = trie.parents_between(start, start + size)
            parents[to] += int(offsets[i, n - 1]) - trie.starts[n - 1]
            words[to] = numbers[i].take(trie.words[start : start + size])

        spans = [(i, at) for i in range(len(tries)) for at in range(0, sizes[i, n], BLOCK)]
        list(parallel_map(fill, spans))
        return parents, words

    union, nodes = assemble(word_count, map(level, range(1, order + 1)))
    nodes.insert(0, np.zeros(len(tries), np.int32))
    return union, [
        memory.concatenate([v[at : at + n] for v, at, n in zip(nodes, *row, strict=True)], np.int32)
        for row in zip(offsets, sizes, strict=True)
    ]


def _int32(values: Ints) -> Ints:
    ready = values.dtype == np.int32 and values.flags.c_contiguous
    return values if ready else memory.concatenate([values], np.int32)


def _level(
    parents: Ints, words: Ints, parent_nodes: Ints, contexts: slice, word_count: int
) -> tuple[Ints, Ints, Ints]:
    """The distinct n-grams' words, the contexts' fans, and each given n-gram's node.

    The n-grams are grouped by context with a counting sort, and then sorted a block at a time.
    """
    size = contexts.stop - contexts.start
    offsets = memory.zeros(size + 2, np.int32)
    _tally(parents, parent_nodes, contexts.start - 2, offsets)
    np.cumsum(offsets, out=offsets)
    grouped = memory.empty(len(words), np.int64)
    _group(parents, words, parent_nodes, contexts.start - 1, offsets, grouped)
    distinct, fans = memory.Column(np.int32, len(words)), memory.zeros(size, np.int32)
    nodes, word_bits = memory.empty(len(words), np.int32), word_count.bit_length()

    def sort(span: tuple[int, int]) -> tuple[Ints, Ints, Ints]:
        start, stop = span
        own = grouped[offsets[start] : offsets[stop]]
        bits = len(own).bit_length()
        keys, ranks = np.empty(len(own), np.int64), np.empty(len(own), np.int32)
        _make_keys(own, offsets[start : stop + 1], word_bits, bits, keys)
        keys.sort()
        found, indexes = np.empty(len(own) + 1, np.int32), np.empty(len(own), np.int32)
        count = _rank(keys, own, word_bits, bits, found, fans[start:stop], ranks, indexes)
        return found[1 : count + 1], ranks, indexes

    for found, ranks, indexes in parallel_map(sort, _spans(offsets, size, word_bits)):
        _place(ranks, indexes, contexts.stop + len(distinct), nodes)
        distinct.append(found)
    return distinct.finish(), fans, nodes


def _spans(offsets: Ints, size: int, word_bits: int) -> Iterable[tuple[int, int]]:
    """Ranges of contexts whose keys, of (context, word, place in the range), fit in 63 bits."""
    for start, stop in balanced_blocks(offsets, 0, size):
        step = 1 << 63 - word_bits - int(offsets[stop] - offsets[start]).bit_length()
        yield from pairwise([*range(start, stop, step), stop])


@kernel_over(0)
def _tally(parents: Array, parent_nodes: Array, base: int, tallies: Array) -> None:
    for i in range(len(parents)):
        tallies[parent_nodes[parents[i]] - base] += 1


@kernel_over(0)
def _group(
    parents: Array, words: Array, parent_nodes: Array, base: int, cursors: Array, grouped: Array
) -> None:
    for i in range(len(parents)):
        context = parent_nodes[parents[i]] - base
        grouped[cursors[context]] = words[i] << _INDEX_BITS | i
        cursors[context] += 1


@kernel_over(0)
def _make_keys(grouped: Array, offsets: Array, word_bits: int, bits: int, keys: Array) -> None:
    for context in range(len(offsets) - 1):
        for i in range(offsets[context] - offsets[0], offsets[context + 1] - offsets[0]):
            keys[i] = (context << word_bits | grouped[i] >> _INDEX_BITS) << bits | i


@kernel_over(0)
def _rank(
    keys: Array,
    grouped: Array,
    word_bits: int,
    bits: int,
    words: Array,
    fans: Array,
    ranks: Array,
    indexes: Array,
) -> int:
    """Note the distinct words, from index 1, and each given n-gram's rank among them."""
    count, previous = 0, -1
    for i in range(len(keys)):
        ngram = keys[i] >> bits
        fans[ngram >> word_bits] += ngram != previous
        count += ngram != previous
        previous, words[count] = ngram, ngram & (1 << word_bits) - 1
        ranks[i], indexes[i] = count - 1, grouped[keys[i] & (1 << bits) - 1] & _INDEX_MASK
    return count


@kernel_over(0)
def _place(ranks: Array, indexes: Array, base: int, nodes: Array) -> None:
    for i in range(len(ranks)):
        nodes[indexes[i]] = base + ranks[i]
