"""Sorting many words with numpy, several times as fast as `sorted` compares them."""

from collections.abc import Sequence

import numpy as np

from alm.runtime.arrays import Ints, run_starts, singles

_LENGTH_BITS = 3


def ranks_of(words: Sequence[str]) -> Ints:
    """Each word's place among the distinct ones in code point order. No word holds an LF.

    That is the order of their UTF-8 too. Each round sorts the words that are still tied by a key
    of their group, their next few bytes, and how many of those there are.
    """
    text = np.frombuffer("\n".join([*words, "\0" * 8]).encode(), np.uint8)
    eights = np.ndarray(len(text) - 7, ">u8", text, strides=1)
    ends = np.flatnonzero(text == ord("\n"))
    assert len(ends) == len(words)
    starts = np.append(0, ends + 1)[:-1]
    order, is_first = np.arange(len(words)), np.zeros(len(words), bool)
    tied, groups = order.copy(), np.zeros(len(words), np.uint64)
    while len(tied):
        width, own = (64 - _LENGTH_BITS - int(groups[-1]).bit_length()) // 8, order[tied]
        at = starts[own]
        sizes = np.minimum(ends[own] - at, width).astype(np.uint64)
        starts[own] = at + width
        heads = eights[at] >> 8 >> 56 - 8 * sizes << 8 * (width - sizes)
        keys = (groups << 8 * width | heads) << _LENGTH_BITS | sizes
        moves = keys.argsort()
        order[tied], keys = own[moves], keys[moves]
        is_first[tied] = firsts = run_starts(keys)
        undecided = ~singles(keys) & (sizes[moves] == width)
        tied, groups = tied[undecided], np.cumsum(firsts[undecided], dtype=np.uint64)
    ranks = np.empty(len(words), np.int32)
    ranks[order] = np.cumsum(is_first) - 1
    return ranks
