"""Word error rates of n-best lists, and the search for the weights that give the lowest."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from rapidfuzz.distance import Levenshtein

from alm.runtime.arrays import Floats, Ints, offsets_of
from alm.runtime.errors import DataError
from alm.runtime.report import notice
from alm.tasks.lattice import best_of
from alm.tasks.rescore import ScoredLists, totals_of

_ZOOMS = 2


@dataclass(frozen=True)
class Tuning:
    lm_weight: float
    word_penalty: float
    utterances: int
    words: int
    """Of the references."""
    errors: int
    wer: float
    wer_acoustic: float
    """With the acoustic scores alone."""
    wer_oracle: float
    """With the hypotheses that are closest to the references."""


def tune(
    batches: Iterable[ScoredLists],
    references: Mapping[str, str],
    lm_weight: float | None,
    word_penalty: float | None,
    keep_case: bool,
) -> Tuning:
    """A weight that is given stays. The others are searched on a grid, then on finer ones."""
    features, offsets, errors, words = _gathered(batches, references, keep_case)

    def errors_at(weights: tuple[float, float]) -> int:
        return int(errors[best_of(totals_of(features, *weights), offsets)].sum())

    # Recognisers' scores come in any scale, so the grid follows their spread within a list.
    means = np.add.reduceat(features, offsets[:-1], axis=1) / np.diff(offsets)
    spread = np.abs(features - np.repeat(means, np.diff(offsets), axis=1)).mean(axis=1)
    acoustic, logprob, _ = np.where(spread > 1e-9, spread, 1)
    steps = 2.0 ** np.arange(-6, 5)
    weights = np.append(0, np.geomspace(1 / 64, 32, 23)) * acoustic / logprob / math.log(10)
    penalties = np.concatenate([-steps[::-1], [0], steps]) * acoustic
    axes = [_rounded(weights) if lm_weight is None else [lm_weight]]
    axes.append(_rounded(penalties) if word_penalty is None else [word_penalty])
    for _ in range(1 + _ZOOMS):
        grid = np.reshape([errors_at(p) for p in product(axes[0], axes[1])], (len(axes[0]), -1))
        # Of equally good points the most central is the least fitted to these utterances.
        ties = np.argwhere(grid == grid.min())
        row, column = ties[np.abs(ties - ties.mean(axis=0)).sum(axis=1).argmin()]
        best = axes[0][row], axes[1][column]
        axes = [_around(axes[0], row), _around(axes[1], column)]
    counts = (
        errors_at(best),
        errors_at((0, 0)),
        int(np.minimum.reduceat(errors, offsets[:-1]).sum()),
    )
    return Tuning(*best, len(offsets) - 1, words, counts[0], *(count / words for count in counts))


def _rounded(values: Iterable[float]) -> list[float]:
    """Short enough to be typed again."""
    return sorted({float(f"{value:.3g}") for value in values})


def _around(axis: list[float], at: int) -> list[float]:
    if len(axis) == 1:
        return axis
    return _rounded([axis[at], *np.linspace(axis[max(at - 1, 0)], axis[at : at + 2][-1], 9)])


def _gathered(
    batches: Iterable[ScoredLists], references: Mapping[str, str], keep_case: bool
) -> tuple[Floats, Ints, Ints, int]:
    """All features and offsets, each hypothesis's errors, and the number of reference words."""
    features, sizes, words = [], [], 0
    errors: list[int] = []
    fold = str if keep_case else str.lower
    for batch in batches:
        features.append(batch.features)
        sizes.append(np.diff(batch.offsets))
        for name, (start, stop) in zip(batch.ids, pairwise(batch.offsets.tolist()), strict=True):
            if name not in references:
                raise DataError(f"the utterance {name!r} has no reference")
            said = fold(references[name]).split()
            words += len(said)
            errors += (Levenshtein.distance(said, fold(t).split()) for t in batch.texts[start:stop])
    offsets = offsets_of(np.concatenate(sizes))
    if not words:
        raise DataError("the references hold no words")
    if unused := len(references) - (len(offsets) - 1):
        notice(f"{unused} reference(s) have no hypotheses, and are left out of the error rates")
    return np.hstack(features), offsets, np.array(errors), words
