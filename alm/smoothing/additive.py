"""Additive smoothing: f = (c + delta) / (T + delta V). Unseen followers back off."""

import numpy as np

from alm.runtime.arrays import Floats, Ints
from alm.smoothing.method import Smoothing


class Additive(Smoothing):
    name = "addsmooth"
    constant = "delta"

    def closed_form(self, n: Ints, order: int) -> Floats:
        return np.array([-(self.delta or 1.0)])

    def denominators(self, totals: Floats, distinct: Floats, words: int) -> Floats:
        return totals + (self.delta or 1.0) * words
