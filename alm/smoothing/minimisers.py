"""Two minimisers. SciPy has both, but takes longer to import than a small tuning takes."""

from collections.abc import Callable

import numpy as np

from alm.runtime.arrays import Floats

_STEPS = 400
_PATIENCE, _ENOUGH = 10, 2e-5
_GOLDEN = (5**0.5 - 1) / 2


def minimise(function: Callable[[Floats], tuple[float, Floats]], start: Floats) -> Floats:
    """BFGS with backtracking. `function` gives a value and its gradient."""
    x, inverse = start, 10 * np.eye(len(start))
    value, gradient = function(x)
    values = [value]
    while len(values) < _STEPS:
        step = -inverse @ gradient
        step /= max(1, np.abs(step).max())
        while (found := function(x + step))[0] > value + 1e-4 * (gradient @ step):
            step /= 3
            if np.abs(step).max() < 1e-9:
                return x
        change = found[1] - gradient
        x, (value, gradient) = x + step, found
        if (curvature := step @ change) > 1e-18:
            turn = np.eye(len(x)) - np.outer(step, change) / curvature
            inverse = turn @ inverse @ turn.T + np.outer(step, step) / curvature
        values.append(value)
        if len(values) > _PATIENCE and values[-_PATIENCE] - value < _ENOUGH:
            break
    return x


def golden_section(function: Callable[[float], float], low: float, high: float) -> float:
    """Where a function with one minimum has it, to within half a percent of the range."""
    inner = low + _GOLDEN * (high - low)
    least = function(inner)
    for _ in range(11):
        other = low + high - inner
        if (value := function(other)) < least:
            inner, other, least = other, inner, value
        low, high = (other, high) if other < inner else (low, other)
    return inner
