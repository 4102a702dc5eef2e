"""No smoothing: f = c / T, and a word never seen after a known context is impossible."""

from alm.smoothing.method import Smoothing


class MaximumLikelihood(Smoothing):
    name = "mle"
    reserves_mass = False
