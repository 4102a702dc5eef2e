"""Many binary searches at once, among the followers of contexts.

One search is a chain of cache misses and unpredictable branches. Here a few hundred are sorted by
the number of steps that they need and then take each step together, so that the misses overlap
and no branch depends on the data.
"""

import numpy as np

from alm.runtime.arrays import Array, Ints
from alm.runtime.kernels import inline, kernel_over
from alm.runtime.machine import leading_zeros, prefetch

_LANES, _MOST_STEPS = 512, 31
# Masking an index shows numba that it is not negative, which halves the instructions.
_INDEX = (1 << 31) - 1


def search_children(parents: Ints, wanted: Ints, words: Ints, first: Ints) -> Ints:
    """The place of each wanted word in `words[first[parent] : first[parent + 1]]`, or -1."""
    parents, wanted = (
        np.ascontiguousarray(parents, np.int32),
        np.ascontiguousarray(wanted, np.int32),
    )
    found = np.empty(len(parents), np.int32)
    scratch = np.empty((6, max(min(_LANES, len(found)), _MOST_STEPS + 2)), np.int32)
    _search(parents, wanted, words, first, found, *scratch)
    return found


@inline
def _rank(size: int) -> int:
    """0 for a range that needs the most steps."""
    return leading_zeros(max(size, 1) - 1) - (64 - _MOST_STEPS) & 63


@kernel_over(0)
def _search(
    all_parents: Array,
    all_wanted: Array,
    words: Array,
    first: Array,
    all_found: Array,
    spans: Array,
    ends: Array,
    lows: Array,
    sizes: Array,
    targets: Array,
    origins: Array,
) -> None:
    for base in range(0, len(all_parents), len(lows)):
        stop = base + len(lows)
        parents, wanted, found = all_parents[base:stop], all_wanted[base:stop], all_found[base:stop]
        for i in range(len(parents)):
            usable = (parents[i] >= 0) & (parents[i] < len(first) - 1)
            parent = parents[i] * usable & _INDEX
            spans[i] = (first[parent + 1] - first[parent]) * usable
            found[i] = first[parent] * (spans[i] > 0)
        for rank in range(_MOST_STEPS + 2):
            ends[rank] = 0
        for i in range(len(parents)):
            prefetch(words, found[i] + (spans[i] >> 1))
            ends[_rank(spans[i]) + 1] += 1
        for rank in range(_MOST_STEPS):
            ends[rank + 1] += ends[rank]
        for i in range(len(parents)):
            rank = _rank(spans[i])
            lane = ends[rank] & _INDEX
            ends[rank] = lane + 1
            lows[lane], sizes[lane], targets[lane], origins[lane] = found[i], spans[i], wanted[i], i
        for rank in range(_MOST_STEPS):
            for lane in range(ends[rank]):
                half = sizes[lane] >> 1
                at_most = words[lows[lane] + half & _INDEX] - targets[lane] - 1 >> 63
                lows[lane] += half & at_most
                sizes[lane] -= half
        for lane in range(len(parents)):
            hit = (sizes[lane] > 0) & (words[lows[lane] & _INDEX] == targets[lane])
            found[origins[lane] & _INDEX] = lows[lane] if hit else -1
