"""Finding n-grams for scoring: a hash index beside the trie, and a search without one.

The index is a table of buckets of eight slots. A slot holds a node in its low bits and a tag, a few
bits of the hash, in the rest; 0 is free. What the index proposes is checked against the trie, so
no content can give a wrong n-gram or reach outside an array.
"""

import numpy as np

from alm.ngrams.trie import Trie
from alm.runtime import memory
from alm.runtime.arrays import Array, Ints
from alm.runtime.kernels import inline, kernel_over
from alm.runtime.machine import leading_zeros, prefetch, wrapping_multiply

LANES = 256
"""Look-ups made in step, so that their cache misses overlap."""
NO_INDEX: Ints = np.zeros(0, np.int32)

_SLOTS = 8
_MIX = 0x2545F4914F6CDD1D


def build_index(trie: Trie) -> Ints:
    """Two slots for each n-gram above the unigrams."""
    index = memory.zeros(((len(trie) - trie.starts[2]) // 4 + 1) * _SLOTS, np.int32)
    for low, high in memory.windows(index):
        for n in range(2, trie.order + 1):
            for start, stop in trie.context_blocks(n):
                contexts = trie.spread(np.arange(start, stop, dtype=np.int32), start, stop)
                _insert(contexts, int(trie.first[start]), trie.words, index, low, high)
    return index


@inline
def unsigned(place: int) -> int:
    """A place that is not negative. Compiled code then skips its test for an index from the end."""
    return place & (1 << 48) - 1


@inline
def _hash(context: int, word: int) -> int:
    mixed = wrapping_multiply(context << 32 | word & 0xFFFFFFFF, _MIX)
    return wrapping_multiply(mixed ^ mixed >> 32 & 0xFFFFFFFF, _MIX)


@inline
def _home(hashed: int, index: Array) -> int:
    return ((hashed >> 32 & 0xFFFFFFFF) * (len(index) // _SLOTS) >> 32) * _SLOTS


@inline
def _node_mask(words: Array) -> int:
    return (1 << 64 - leading_zeros(len(words))) - 1


@inline
def _tag(hashed: int, mask: int) -> int:
    """Negative, so that it never matches a free slot."""
    return (hashed | -1 << 31) & ~mask


@kernel_over(0)
def _insert(contexts: Array, base: int, words: Array, index: Array, low: int, high: int) -> None:
    """Fills the buckets that start in `low:high`. What a full one leaves out is found by search."""
    mask = _node_mask(words)
    for i in range(len(contexts)):
        ahead = min(i + 24, len(contexts) - 1)
        prefetch(index, _home(_hash(contexts[ahead], words[base + ahead]), index))
        hashed = _hash(contexts[i], words[base + i])
        at = _home(hashed, index)
        if at < low or at >= high:
            continue
        taken = 0
        for k in range(_SLOTS - 1):
            taken += index[at + k] != 0
        if index[at + taken] == 0:
            index[at + taken] = _tag(hashed, mask) | base + i


@inline
def search(context: int, word: int, words: Array, first: Array) -> int:
    """The node that extends a context by a word, or -1."""
    low: int = first[context]
    size = first[context + 1] - low
    while size > 1:
        half = size >> 1
        low += half * (words[low + half] <= word)
        size -= half
    return low if size > 0 and words[low] == word else -1


@inline
def _extends(node: int, context: int, word: int, words: Array, first: Array) -> bool:
    return bool((words[node] == word) & (first[context] <= node) & (node < first[context + 1]))


@inline
def _look_closely(context: int, word: int, words: Array, first: Array, index: Array) -> int:
    hashed, mask = _hash(context, word), _node_mask(words)
    at, tag = _home(hashed, index), _tag(hashed, mask)
    for k in range(_SLOTS):
        node: int = min(index[at + k] & mask, len(words) - 1)
        if index[at + k] & ~mask == tag and _extends(node, context, word, words, first):
            return node
    return search(context, word, words, first) if index[at + _SLOTS - 1] else -1


@inline
def extend(
    contexts: Array,
    wanted: Array,
    nodes: Array,
    scratch: Array,
    words: Array,
    first: Array,
    logprobs: Array,
    index: Array,
) -> None:
    """Set `nodes` to what extends each context by each word, or -1. `scratch` is twice as long."""
    count, mask, doubts = len(nodes), _node_mask(words), 0
    if len(index) < _SLOTS:
        for i in range(count):
            nodes[i] = search(contexts[i], wanted[i], words, first)
        return
    homes, tags = scratch[:count], scratch[count:]
    for i in range(count):
        hashed = _hash(contexts[i], wanted[i])
        homes[i], tags[i] = _home(hashed, index), _tag(hashed, mask)
    for i in range(count):
        prefetch(index, homes[i])
    for i in range(count):
        at, tag, slot = unsigned(homes[i]), tags[i], 0xFFFFFFFF
        for k in range(_SLOTS):
            slot = min(slot, (index[at + k] ^ tag) & 0xFFFFFFFF)
        node = slot * (slot < len(words))
        nodes[i], tags[i] = node, (slot <= mask) | (index[at + _SLOTS - 1] != 0)
        prefetch(words, node)
        prefetch(logprobs, node)
        prefetch(first, contexts[i])
    doubtful = homes
    for i in range(count):
        node = unsigned(nodes[i])
        hit = _extends(node, unsigned(contexts[i]), wanted[i], words, first)
        nodes[i] = node | hit - 1
        doubtful[unsigned(doubts)] = i
        doubts += tags[i] & (not hit)
    for k in range(doubts):
        i = doubtful[k]
        nodes[i] = _look_closely(contexts[i], wanted[i], words, first, index)
