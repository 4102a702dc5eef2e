"""Logs as indexes into a short table, and making distributions sum to 1 again afterwards."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from alm.ngrams.trie import Trie
from alm.runtime import memory
from alm.runtime.arrays import Array, Bools, Floats
from alm.runtime.threads import blocks, for_blocks
from alm.smoothing.normalise import leftovers, probabilities_of

_CELLS = 1 << 8
_FINE_CELLS = 1 << 20
_STRETCH = 1 << 18


def quantize(logs: Floats, bits: int) -> tuple[Floats, Array]:
    """A table of at most 2 ** bits values, and each log's index in it. 0 and -inf stay exact.

    Squared error is least when the density of the table's values follows the cube root of the
    data's (Panter and Dite). Each value is then the mean of the logs that it stands for.
    """
    stretches = [slice(*span) for span in blocks(0, len(logs), _STRETCH)]
    exact = [value for value in (0, -np.inf) if any((logs[at] == value).any() for at in stretches)]
    levels = (1 << bits) - len(exact)
    codes = memory.zeros(len(logs), np.uint8 if bits <= 8 else np.uint16)

    def ordinary() -> Iterator[Floats]:
        return (logs[at][_is_ordinary(logs[at])] for at in stretches)

    table, bins_of = _few_values(ordinary(), levels), None
    if len(table) > levels:
        bins_of = _binning(ordinary, levels)
    sums, sizes = np.zeros((2, levels))
    for at in stretches:
        values = logs[at][own := _is_ordinary(logs[at])]
        bins = bins_of(values) if bins_of else np.searchsorted(table, values)
        sums += np.bincount(bins, values, levels)
        sizes += np.bincount(bins, None, levels)
        codes[at][np.isneginf(logs[at])] = max(len(exact) - 1, 0)
        codes[at][own] = bins + len(exact)
    table = sums / np.maximum(sizes, 1) if bins_of else table
    return np.append(exact, table).astype(np.float32), codes


def _is_ordinary(logs: Floats) -> Bools:
    ordinary: Bools = np.isfinite(logs) & (logs != 0)
    return ordinary


def _few_values(pieces: Iterator[Floats], most: int) -> Floats:
    """The distinct values, or at least more than `most` of them."""
    found: Floats = np.zeros(0, np.float32)
    for values in pieces:
        if len(found := np.union1d(found, values)) > most:
            break
    return found


def _binning(pieces: Callable[[], Iterator[Floats]], levels: int) -> Callable[[Floats], Array]:
    """A function that gives each value's bin."""
    ends = np.array([(values.min(), values.max()) for values in pieces() if len(values)])
    low, high, step = float(ends.min()), float(ends.max()), _FINE_CELLS // _CELLS

    def cells(values: Floats) -> Array:
        return ((values - low) * np.float32((_FINE_CELLS - 1) / (high - low))).astype(np.int32)

    sizes = np.zeros(_CELLS, np.int64)
    for values in pieces():
        sizes += np.bincount(cells(values) // step, minlength=_CELLS)
    density = np.repeat(np.cbrt(sizes), step)
    density += density.mean() / 16  # or a rare value could share its bin with a distant one
    shares = (np.cumsum(density) - density) / density.sum()
    bins = np.minimum(shares * levels, levels - 1).astype(np.uint16)
    return lambda values: bins[cells(values)]


def expand(table: Floats, codes: Array, out: Floats) -> None:
    if codes.max(initial=0) >= max(len(table), 1):
        raise ValueError("a quantised value is not in its table")

    def look_up(start: int, stop: int) -> None:
        table.take(codes[start:stop], out=out[start:stop], mode="clip")

    for_blocks(look_up, blocks(0, len(codes)))


def rescale(trie: Trie, logprobs: Floats, backoffs: Floats) -> None:
    """Divide each distribution above the unigrams by its sum, in place, shortest history first.

    Unlike a new back-off weight, this spreads the error of rounding evenly over all words, and it
    works when the rounded followers alone add up to more than 1.
    """
    for n in range(2, trie.order + 1):
        for_blocks(partial(_rescale, trie, logprobs, backoffs), trie.context_blocks(n))


def _rescale(trie: Trie, logprobs: Floats, backoffs: Floats, start: int, stop: int) -> None:
    left, lower = leftovers(trie, logprobs, start, stop)
    sums = 1 - left + probabilities_of(backoffs[start:stop]) * np.maximum(lower, 0)
    shifts = np.log10(np.where(sums > 1e-9, sums, 1)).astype(np.float32)
    backoffs[start:stop] -= shifts
    followers = logprobs[trie.followers(start, stop)]
    np.minimum(followers - trie.spread(shifts, start, stop), 0, out=followers)
