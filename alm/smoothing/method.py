"""What a smoothing method supplies: a table of discounts per order, and a denominator per context.

An n-gram of count c gets the share f = (c - D(c)) / Z. Its context's followers have the total
count T, there are q of them, and the vocabulary has V words that can be predicted.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from alm.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class Smoothing:
    """A method and its settings. Nothing in it is derived from counts, so it cannot go stale."""

    name: ClassVar[str]
    can_interpolate: ClassVar[bool] = False
    adjusts_counts: ClassVar[bool] = False
    """Whether lower orders count distinct preceding words, as Kneser-Ney has it."""
    reserves_mass: ClassVar[bool] = True
    """Whether every context must leave something for the words never seen after it."""
    constant: ClassVar[str | None] = None
    """The field that holds the method's one constant, if it has one."""
    fallback: ClassVar[tuple[float, ...]] = (0,)

    backoff: bool = False
    srilm_unk: bool = False
    discount: float | None = None
    delta: float | None = None
    tuned: tuple[tuple[float, ...], ...] = ()
    """For each order, the weights that `alm.smoothing.corrections` takes."""

    @property
    def interpolates(self) -> bool:
        return self.can_interpolate and not self.backoff

    def closed_form(self, n: Ints, order: int) -> Floats | None:
        """D(0), D(1)…, where `n[r]` n-grams have the count r. The last holds for all larger counts.

        None if the counts do not allow an estimate, as on tiny, repetitive and character corpora.
        """
        return np.zeros(1)

    def discounts(self, n: Ints, order: int) -> Floats:
        found = self.closed_form(n, order)
        return np.array(self.fallback, float) if found is None else found

    def denominators(self, totals: Floats, distinct: Floats, words: int) -> Floats:
        """Z, from T, q and V."""
        return totals

    def to_json(self) -> dict[str, Any]:
        return {"smoothing": self.name, **{k: v for k, v in vars(self).items() if v}}

    def __str__(self) -> str:
        value = getattr(self, self.constant) if self.constant else None
        parts = {
            self.name: True,
            "interpolated" if self.interpolates else "backed off": self.reserves_mass,
            f"{self.constant} {value or 0:g}": value,
            "tuned": self.tuned,
            "SRILM's <unk>": self.srilm_unk,
        }
        return ", ".join(part for part, applies in parts.items() if applies)
