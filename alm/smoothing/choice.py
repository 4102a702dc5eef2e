"""From options, and from a model's stored settings, to a smoothing."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from alm.runtime.errors import DataError, UsageError
from alm.smoothing.absolute import AbsoluteDiscounting
from alm.smoothing.additive import Additive
from alm.smoothing.corrections import are_valid
from alm.smoothing.good_turing import GoodTuring
from alm.smoothing.kneser_ney import KneserNey, ModifiedKneserNey
from alm.smoothing.maximum_likelihood import MaximumLikelihood
from alm.smoothing.method import Smoothing
from alm.smoothing.natural import NaturalDiscounting
from alm.smoothing.witten_bell import WittenBell

METHODS: dict[str, type[Smoothing]] = {
    method.name: method
    for method in (
        ModifiedKneserNey,
        KneserNey,
        WittenBell,
        GoodTuring,
        AbsoluteDiscounting,
        NaturalDiscounting,
        Additive,
        MaximumLikelihood,
    )
}
DEFAULT: Smoothing = ModifiedKneserNey()
OPTIONS = ("smoothing", "backoff", "discount", "delta", "srilm_unk")
DELTAS = (1e-12, 1e6)


def choose(
    current: Smoothing = DEFAULT,
    *,
    smoothing: str | None = None,
    backoff: bool | None = None,
    discount: float | None = None,
    delta: float | None = None,
    srilm_unk: bool | None = None,
) -> Smoothing:
    """Naming a method starts afresh; the other options change `current`. None changes nothing."""
    if smoothing is not None:
        if smoothing.lower() not in METHODS:
            raise UsageError(f"unknown smoothing {smoothing!r}; choose from {', '.join(METHODS)}")
        current = METHODS[smoothing.lower()]()
    for name, value, owner in (("discount", discount, "cdiscount"), ("delta", delta, "addsmooth")):
        if value is not None and current.constant != name:
            raise UsageError(f"--{name} is for --smoothing {owner}, not {current.name}")
    if discount is not None and not 0 < discount < 1:
        raise UsageError(f"--discount must be above 0 and below 1, not {discount:g}")
    if delta is not None and not DELTAS[0] <= delta <= DELTAS[1]:
        raise UsageError(f"--delta must be from {DELTAS[0]:g} to {DELTAS[1]:g}, not {delta:g}")
    chosen = replace(
        current,
        backoff=current.backoff if backoff is None else bool(backoff and current.can_interpolate),
        srilm_unk=current.srilm_unk if srilm_unk is None else bool(srilm_unk),
        discount=float(discount) if discount else current.discount,
        delta=float(delta) if delta else current.delta,
    )
    # Tuned weights correct one particular estimate, and are no fit to another.
    return chosen if chosen == current else replace(chosen, tuned=())


def from_json(stored: Mapping[str, Any] | None) -> Smoothing:
    """The inverse of `Smoothing.to_json`; the default for None."""
    if stored is None:
        return DEFAULT
    try:
        options = dict(stored)
        tuned = tuple(tuple(map(float, row)) for row in options.pop("tuned", ()))
        chosen = choose(**options)
        if tuned and not (chosen.interpolates and are_valid(tuned)):
            raise ValueError("its tuned weights are out of shape")
    except (AttributeError, TypeError, ValueError) as error:
        raise DataError(f"the model's smoothing setting is damaged: {error}") from None
    return replace(chosen, tuned=tuned)
