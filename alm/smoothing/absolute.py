"""Absolute discounting (Ney, Essen and Kneser 1994): f = (c - D) / T."""

from typing import ClassVar

import numpy as np

from alm.runtime.arrays import Floats, Ints
from alm.smoothing.method import Smoothing


class AbsoluteDiscounting(Smoothing):
    name = "cdiscount"
    can_interpolate = True
    constant: ClassVar[str | None] = "discount"
    fallback = (0, 0.5)

    def closed_form(self, n: Ints, order: int) -> Floats | None:
        if self.discount is not None:
            return np.array([0, self.discount])
        return np.array([0, leave_one_out(n)]) if n[1:3].all() else None


def leave_one_out(n: Ints) -> float:
    """Ney's estimate of the discount."""
    return float(n[1] / (n[1] + 2 * n[2]))
