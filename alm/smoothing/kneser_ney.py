"""Kneser-Ney: absolute discounting of adjusted counts, with one discount an order or three."""

import numpy as np

from alm.runtime.arrays import Floats, Ints
from alm.smoothing.absolute import AbsoluteDiscounting, leave_one_out
from alm.smoothing.method import Smoothing


class KneserNey(AbsoluteDiscounting):
    name = "kneserney"
    adjusts_counts = True
    constant = None


class ModifiedKneserNey(Smoothing):
    """Chen and Goodman 1998, equation 26."""

    name = "mkneserney"
    can_interpolate = True
    adjusts_counts = True
    fallback = (0, 0.5, 1, 1.5)

    def closed_form(self, n: Ints, order: int) -> Floats | None:
        # With no count of 4, D(3) is 3: only interpolation then leaves a count of 3 any mass.
        if not n[1 : 4 + self.backoff].all():
            return None
        y = leave_one_out(n)
        discounts = np.array([0, *(r - (r + 1) * y * n[r + 1] / n[r] for r in (1, 2, 3))])
        return discounts if (discounts[1:] > 0).all() else None
