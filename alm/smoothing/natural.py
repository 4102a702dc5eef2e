"""Ristad's natural law of succession (1995)."""

import numpy as np

from alm.runtime.arrays import Floats
from alm.smoothing.method import Smoothing


class NaturalDiscounting(Smoothing):
    name = "ndiscount"

    def denominators(self, totals: Floats, distinct: Floats, words: int) -> Floats:
        pairs = totals * (totals + 1)
        ratio = (pairs + 2 * distinct) / np.maximum(pairs + distinct * (1 - distinct), 1)
        return np.where(distinct == words, totals, totals * ratio)
