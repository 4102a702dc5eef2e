"""Good-Turing discounts of the counts up to k, as Katz (1987) scales them: f = d(c) c / T."""

import numpy as np

from alm.ngrams.statistics import MAX_TALLIED
from alm.runtime.arrays import Floats, Ints
from alm.smoothing.method import Smoothing
from alm.smoothing.normalise import EPSILON


class GoodTuring(Smoothing):
    name = "goodturing"

    def closed_form(self, n: Ints, order: int) -> Floats | None:
        if order == 1:  # SRILM's k is 1 for unigrams, which discounts nothing
            return np.zeros(1)
        k = next((k for k in range(MAX_TALLIED - 1, 0, -1) if n[k + 1]), 0)
        c = np.arange(1, k + 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            turing = (c + 1) * n[c + 1] / (c * n[c])
            common = (k + 1) * n[k + 1] / n[1]
            d = (turing - common) / (1 - common)
        usable = (turing <= 1) & (d > EPSILON) & (d < 1)
        return np.array([0, *np.where(usable, c * (1 - d), 0), 0]) if usable.any() else None
