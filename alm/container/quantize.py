"""Logs as indexes into a short table, and making distributions sum to 1 again afterwards."""

from functools import partial

import numpy as np

from alm.ngrams.trie import Trie
from alm.runtime.arrays import Array, Floats
from alm.runtime.threads import blocks, for_blocks
from alm.smoothing.normalise import leftovers, probabilities_of

_CELLS = 1 << 8
_FINE_CELLS = 1 << 20


def quantize(logs: Floats, bits: int) -> tuple[Floats, Array]:
    """A table of at most 2 ** bits values, and each log's index in it. 0 and -inf stay exact.

    Squared error is least when the density of the table's values follows the cube root of the
    data's (Panter and Dite). Each value is then the mean of the logs that it stands for.
    """
    exact = [value for value in (0, -np.inf) if (logs == value).any()]
    ordinary = np.isfinite(logs) & (logs != 0)
    values, levels = logs[ordinary], (1 << bits) - len(exact)
    codes = np.zeros(len(logs), np.uint8 if bits <= 8 else np.uint16)
    codes[np.isneginf(logs)] = max(len(exact) - 1, 0)
    table = np.unique(values[: 4 * levels])
    if len(table) <= levels and len(table := np.unique(values)) <= levels:
        codes[ordinary] = np.searchsorted(table, values) + len(exact)
        return np.append(exact, table).astype(np.float32), codes
    low, high = float(values.min()), float(values.max())
    cells = ((values - low) * np.float32((_FINE_CELLS - 1) / (high - low))).astype(np.int32)
    step = _FINE_CELLS // _CELLS
    density = np.repeat(np.cbrt(np.bincount(cells // step, minlength=_CELLS)), step)
    density += density.mean() / 16  # or a rare value could share its bin with a distant one
    shares = (np.cumsum(density) - density) / density.sum()
    bins = np.minimum(shares * levels, levels - 1).astype(codes.dtype)[cells]
    table = np.bincount(bins, values, levels) / np.maximum(np.bincount(bins, None, levels), 1)
    codes[ordinary] = bins + len(exact)
    return np.append(exact, table).astype(np.float32), codes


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
