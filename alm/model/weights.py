"""The weights of a mixture: as the user gives them, or fitted to held-out text."""

import math
from collections.abc import Sequence

import numpy as np

from alm.runtime import memory
from alm.runtime.arrays import Floats
from alm.runtime.errors import DataError, UsageError
from alm.runtime.report import notice

type Weights = str | float | Sequence[float]
"""Numbers, or a string of them such as `0.7,0.3`."""

_MAX_ROUNDS = 2000
# In nats a token: the fit stops once no weights could do better by this much.
_TOLERANCE = 1e-7


def parse_weights(given: Weights | None, count: int, *, exponents: bool = False) -> Floats:
    """A weight for each of `count` models; equal ones if none is given.

    The last may be left out, and is then what the others leave of 1. Weights are scaled to sum
    to 1, unless they are the `exponents` of a log-linear mixture, which may have any sum and sign.
    """
    if given is None:
        return np.full(count, 1 / count)
    weights = _numbers(given)
    if weights and len(weights) == count - 1:
        if math.fsum(weights) > 1 + 1e-9 and not exponents:
            raise UsageError("--weights add up to over 1, which leaves the last model nothing")
        rest = 1 - math.fsum(weights)
        weights.append(rest if abs(rest) > 1e-9 else 0.0)
    if len(weights) != count:
        raise UsageError(f"--weights needs one number for each of {count} models, not {given!r}")
    if not any(weights):
        raise UsageError("--weights cannot all be 0")
    if exponents:
        return np.array(weights)
    if min(weights) < 0:
        raise UsageError(f"--weights cannot be negative, as {min(weights):g} is")
    shares: Floats = np.array(weights) / max(weights)
    shares /= shares.sum()
    if abs(sum(weights) - 1) > 1e-3:
        notice(f"--weights were scaled to add up to 1: {', '.join(f'{w:.4g}' for w in shares)}")
    return shares


def _numbers(given: Weights) -> list[float]:
    parts = given.replace(",", " ").split() if isinstance(given, str) else np.ravel(given).tolist()
    try:
        numbers = [float(part) for part in parts]
    except TypeError, ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise UsageError(f"--weights must be numbers such as 0.7,0.3, not {given!r}")
    return numbers


def fit_weights(logprobs: Floats) -> Floats:
    """The weights of the linear mixture under which some tokens are likeliest, by EM.

    `logprobs[i, t]` is model i's log10 probability of token t. A token to which every model
    gives zero is left out.
    """
    shelf, pieces = memory.Shelf(), list[Floats]()
    for own in (logprobs[:, at] for at in memory.slices(logprobs.shape[1])):
        best = own.max(axis=0)
        scored = np.isfinite(best)
        pieces.append(shelf.keep(10.0 ** (own[:, scored].astype(np.float64) - best[scored])))
    if not (tokens := sum(piece.shape[1] for piece in pieces)):
        raise DataError("the text to tune on holds nothing that the models can score")
    weights = np.full(len(logprobs), 1 / len(logprobs))
    for _ in range(_MAX_ROUNDS):
        gradient = np.sum([piece @ (1 / (weights @ piece)) for piece in pieces], axis=0) / tokens
        # The likelihood is concave, so the log of the largest slope bounds what is left to gain.
        if gradient.max() < 1 + _TOLERANCE:
            break
        weights *= gradient
    return weights
