"""A smoothing's parameters, as `alm smooth` reports them."""

from typing import Any

from alm.runtime.arrays import Ints
from alm.smoothing import corrections
from alm.smoothing.method import Smoothing


def parameters(smoothing: Smoothing, counts_of_counts: Ints) -> dict[str, Any]:
    """Each order's `discounts` are those of the counts from 1; the last holds for larger ones."""
    top = len(counts_of_counts) - 1

    def of_order(n: int) -> dict[str, Any]:
        tallies = counts_of_counts[n]
        facts = {
            "order": n,
            "counts_of_counts": tallies[1:].tolist(),
            "discounts": smoothing.discounts(tallies, n)[1:].tolist(),
            "fallback": smoothing.closed_form(tallies, n) is None,
        }
        if smoothing.tuned:
            weights = corrections.for_order(smoothing.tuned, n, top)
            facts |= {
                "strength": corrections.factors(weights, corrections.features()[:0])[2],
                "weights": list(weights),
            }
        return facts

    return {
        "smoothing": smoothing.name,
        "summary": str(smoothing),
        "interpolated": smoothing.interpolates,
        "discount": smoothing.discount,
        "delta": smoothing.delta or (1.0 if smoothing.constant == "delta" else None),
        "srilm_unk": smoothing.srilm_unk,
        "tuned": bool(smoothing.tuned),
        "orders": [of_order(n) for n in range(1, top + 1)],
    }
