"""Array types, and the few array idioms that several layers share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Ints = NDArray[np.integer[Any]]
type Floats = NDArray[np.floating[Any]]
type Bools = NDArray[np.bool_]
type Bytes = NDArray[np.uint8]


def offsets_of(sizes: Array) -> Ints:
    """Where each of consecutive runs starts, followed by where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """The concatenation of `range(start, start + size)` over both arrays."""
    offsets = offsets_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])


def run_starts(values: Array) -> Bools:
    """Which elements differ from the one before."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def distinct(values: Array) -> Array:
    """As `np.unique`, which is slower, and imports `numpy.ma` on its first call."""
    values = np.sort(values)
    return values[run_starts(values)]


def singles(values: Array) -> Bools:
    """Which elements differ from both of their neighbours."""
    alone = run_starts(values)
    alone[:-1] &= alone[1:]
    return alone


def positions_in(ordered: Ints, wanted: Ints) -> Ints:
    """The index of each wanted value in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return np.where(ordered[places] == wanted, places, -1)
