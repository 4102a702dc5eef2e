"""Witten-Bell: f = c / (T + q), since each distinct follower was once a new one."""

from alm.runtime.arrays import Floats
from alm.smoothing.method import Smoothing


class WittenBell(Smoothing):
    name = "wittenbell"
    can_interpolate = True

    def denominators(self, totals: Floats, distinct: Floats, words: int) -> Floats:
        return totals + distinct
