"""The part of a trie that a text touches, for a trie that is too large to be read at random."""

import numpy as np

from alm.ngrams.trie import Trie
from alm.runtime import memory
from alm.runtime.arrays import Ints, distinct, offsets_of
from alm.runtime.threads import parallel_map

_PLACE_BITS = 32


def touched(trie: Trie, text: Ints, order: int) -> tuple[Trie, Ints]:
    """Every unigram, and the text's n-grams up to `order`; and the node that each has in `trie`.

    `text` holds word numbers, or -1. The trie is read once, from start to end.
    """
    levels = [np.zeros(1, np.int32), np.arange(*trie.starts[1:3], dtype=np.int32)]
    nodes = np.where(text < 0, -1, text + 1)
    for _ in range(1, order):
        places = np.flatnonzero((nodes[:-1] >= 0) & (text[1:] >= 0))
        keys = np.sort(nodes[places].astype(np.int64) << _PLACE_BITS | places + 1)
        contexts, places = keys >> _PLACE_BITS, keys & (1 << _PLACE_BITS) - 1
        found = _children(trie, contexts, text[places])
        nodes = np.full(len(text), -1, np.int32)
        nodes[places] = found
        levels.append(distinct(found[found >= 0]))
    kept, starts = np.concatenate(levels), offsets_of(np.array(list(map(len, levels))))
    first = kept.searchsorted(memory.take_ascending(trie.first, kept[: starts[-2]]))
    words = memory.take_ascending(trie.words, kept)
    return Trie(words, np.append(first, len(kept)).astype(np.int32), tuple(starts.tolist())), kept


def _children(trie: Trie, contexts: Ints, words: Ints) -> Ints:
    stretches = memory.sweep(memory.take_ascending(trie.first, contexts))
    found = parallel_map(lambda at: trie.child(contexts[at], words[at]), stretches)
    return np.concatenate([words[:0], *found])
