"""Between probabilities and their base-10 logs, by way of numpy's fastest functions."""

from collections.abc import Callable

import numpy as np

from alm.runtime.arrays import Floats
from alm.runtime.threads import blocks, for_blocks
from alm.smoothing.normalise import probabilities_of


def logs_of(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        logs: Floats = np.log(probabilities)
    logs *= 1 / np.log(10)
    return logs


def add_share(logprobs: Floats, shares: Floats, weight: float) -> Floats:
    """The log of (1 - weight) p + weight share; where the share is negative, of p alone."""

    def mixed(at: slice) -> Floats:
        sums = probabilities_of(logprobs[at])
        sums *= 1 - weight
        sums += weight * np.maximum(shares[at], 0)
        logs = logs_of(sums)
        np.copyto(logs, logprobs[at], where=shares[at] < 0)
        return logs

    return by_blocks(len(logprobs), mixed)


def by_blocks(size: int, compute: Callable[[slice], Floats]) -> Floats:
    """An array, worked out on all cores in pieces that stay in the processor's cache."""
    values = np.empty(size)

    def fill(start: int, stop: int) -> None:
        values[start:stop] = compute(slice(start, stop))

    for_blocks(fill, blocks(0, size, 1 << 15))
    return values
