"""Modified Kneser-Ney discounts (Chen and Goodman 1998, equation 26)."""

import numpy as np

from alm.runtime.arrays import Floats, Ints

FALLBACK = np.array([0, 0.5, 1, 1.5])


def modified_discounts(n: Ints) -> Floats | None:
    """The discounts of the counts 0, 1, 2 and more, where `n[r]` n-grams have the count r.

    None if the closed form fails, as it does on tiny, repetitive and character corpora.
    """
    if not n[1:4].all():
        return None
    y = n[1] / (n[1] + 2 * n[2])
    discounts = np.array([0, *(r - (r + 1) * y * n[r + 1] / n[r] for r in (1, 2, 3))])
    return discounts if (discounts[1:] > 0).all() else None
