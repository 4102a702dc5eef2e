"""Between probabilities and their base-10 logs, by way of numpy's fastest functions."""

import numpy as np

from alm.runtime.arrays import Floats
from alm.smoothing.normalise import probabilities_of


def logs_of(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        logs: Floats = np.log(probabilities)
    logs *= 1 / np.log(10)
    return logs


def add_share(logprobs: Floats, shares: Floats, weight: float) -> Floats:
    """The log of (1 - weight) p + weight share; where the share is negative, of p alone."""
    mixed = probabilities_of(logprobs)
    mixed *= 1 - weight
    mixed += weight * np.maximum(shares, 0)
    return np.where(shares < 0, logprobs, logs_of(mixed))
