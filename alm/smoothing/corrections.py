"""The form of a tuned smoothing: corrections to an interpolating method.

Such a method splits each follower's weight in two: it keeps a = c - D, and gives b to the shorter
context. Tuning multiplies both by factors, and gives each order a strength s:

    p(w|h) = (a(hw) + (s + sum b) p(w|h')) / (s + sum a + sum b)

The log of a factor is linear in features of the n-gram's counts. Any weights give a distribution,
whatever the counts, and a and b still follow the counts of counts as text is added.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from alm.runtime.arrays import Floats, Ints

# An n-gram falls in a cell by five logs, each in so many steps an octave, up to a last step: of
# its count c, of its occurrences over c, of its burstiness, of its last word's, and of its lift.
_STEPS = (2, 2, 2.5, 1, 0.6)
SHAPE = (25, 6, 9, 5, 11)
_BELOW = 2 / _STEPS[-1]  # the lift starts two steps below 1
CELLS = math.prod(SHAPE)
FEATURES = 23
WEIGHTS = 2 * FEATURES + 1
"""For each order: those of a, those of b, and that of s."""
MAX_LOG = 12
_STRENGTH = 0.1
_FEW_DOCUMENTS = 4


def burstiness(occurrences: Ints, documents: Ints, total: int) -> Floats:
    """The documents that so many occurrences would reach by chance, over those that they did.

    It fades to 1 for what is in many documents. That is a matter of style, such as a kind of
    quotation mark, and the few books of a held-out text would teach only their own.
    """
    missed = np.float32(math.log1p(-1 / total) if total > 1 else -np.inf)
    expected = np.expm1(_positive(occurrences) * missed) * np.float32(-max(total, 1))
    found = _positive(documents)
    ratios: Floats = (expected / found) ** (_FEW_DOCUMENTS / (_FEW_DOCUMENTS + found))
    return ratios


def cells_of(
    counts: Ints, occurrences: Ints, bursts: Floats, word_bursts: Floats, lifts: Floats
) -> Ints:
    c, cells = _positive(counts), np.zeros(len(counts), np.float32)
    ratios = c, _positive(occurrences) / c, bursts, word_bursts, lifts * 2**_BELOW
    for ratio, steps, size in zip(ratios, _STEPS, SHAPE, strict=True):
        cells = cells * size + np.rint(steps * np.log2(ratio)).clip(0, size - 1)
    return cells.astype(np.int32)


def _positive(values: Ints) -> Floats:
    return np.maximum(values, 1).astype(np.float32)


@cache
def features() -> Floats:
    """A row for each cell."""
    octaves = np.indices(SHAPE).reshape(len(SHAPE), -1) / np.array(_STEPS)[:, None]
    c = np.rint(2 ** octaves[0])
    size, repeats, bursts, word, lift = octaves / np.array([[4], [4], [2], [2], [6]])
    lift -= _BELOW / 6
    of_counts = [np.ones(CELLS), c == 1, c == 2, c == 3, c == 4, size, size**2 / 4]
    of_repeats = [repeats, repeats / c, np.minimum(repeats, 0.25)]
    # 1 for an n-gram that recurs within one document only; 0 for one that never does within any.
    confined = np.minimum(bursts / np.maximum(2 * (size + repeats), 0.5), 1)
    of_bursts = [bursts, bursts**2, bursts / c, bursts * size, confined, confined**2]
    return np.column_stack(
        [
            *of_counts,
            *of_repeats,
            *of_bursts,
            word,
            word**2,
            word / c,
            lift,
            lift**2,
            lift / c,
            lift**2 / c,
        ]
    )


def factors(weights: Sequence[float] | Floats, rows: Floats) -> tuple[Floats, Floats, float]:
    """One order's factors of a and of b, for each of these rows of features, and its strength."""
    logs = np.reshape(weights[:-1], (2, FEATURES)) @ rows.T
    kept, given = np.exp(logs.clip(-MAX_LOG, MAX_LOG))
    return kept, given, _STRENGTH * float(np.exp(np.clip(weights[-1], -MAX_LOG, MAX_LOG)))


def are_valid(tuned: Sequence[Sequence[float]]) -> bool:
    return all(len(row) == WEIGHTS and np.isfinite(row).all() for row in tuned)


def for_order(tuned: Sequence[Sequence[float]], n: int, order: int) -> Sequence[float]:
    """The top order's counts are never adjusted, so a model cut lower takes the top's weights."""
    return tuned[-1 if n == order else min(n, len(tuned)) - 1]
