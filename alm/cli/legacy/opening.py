"""From the options that name a method's input to a `Model`, with the original's defaults."""

from pathlib import Path
from typing import Any

import alm
from alm.api.model import Model
from alm.api.opening import is_arpa
from alm.cli.legacy.request import Request
from alm.container.passwords import read_password

COUNTS_FIRST = ("corpus", "r-map", "r-ngram", "r-bin", "r-arpa", "r-vocab", "store")
MODEL_FIRST = ("r-bin", "r-arpa", "r-map", "r-ngram", "store", "corpus", "r-vocab")
_COUNTED = {
    "r-map": (("r-map", "map"), ("r-vocab", "vocab")),
    "r-ngram": (("r-ngram", "ngrams"),),
    "r-vocab": (("r-vocab", "vocab"),),
}
_INTERPOLATED = ("wittenbell", "kneserney", "mkneserney")
_CONSTANTS = {"cdiscount": ("discount", 0.3), "addsmooth": ("delta", 1.0)}
_CUT_OFFS = (1, 1, 2)
TEXT_DEFAULTS = {"raw": True, "mixed_scripts": "keep"}
"""For text that no store or container has settings for."""


def password(request: Request) -> str | None:
    file = request.get("password-file")
    return request.get("bin-password") or (read_password(file) if file else None)


def open_model(request: Request, path: str) -> Model:
    """A file, whose own settings the text options override."""
    options = request.text_options(**(TEXT_DEFAULTS if is_arpa(path) else {}))
    return alm.open(path, password=password(request), **options)


def open_input(request: Request, chosen: str) -> Model:
    """The model that the option `chosen` names. Counts go to -store, or to a temporary one."""
    if chosen != "corpus" and chosen not in _COUNTED:
        return open_model(request, request.get(chosen))
    store, order = request.get("store"), request.get("size")
    new = not (store and Path(store).exists())
    options = request.text_options(**(TEXT_DEFAULTS if new else {}))
    if chosen == "corpus":
        options |= {**request.reading(), "order": 1 if new and order is None else order}
        if store:
            return alm.train(store, request.get("corpus"), **options, **smoothing(request))
        return alm.gather(request.get("corpus"), **options)
    files = [file for name, kind in _COUNTED[chosen] for file in request.files(name, kind)]
    if store:
        return alm.merge(store, files, order=order, **options, **smoothing(request))
    return alm.gather(counted=files, order=order, **options)


def smoothing(request: Request) -> dict[str, Any]:
    if not (name := request.get("smoothing")):
        return {}
    constants = [_CONSTANTS[name]] if name in _CONSTANTS else []
    return {
        "smoothing": name,
        "backoff": not (name in _INTERPOLATED and request.get("interpolate")),
        **{constant: request.get(constant, default) for constant, default in constants},
    }


def estimated(request: Request, counts: Model, *, cut: bool = True) -> Model:
    cut = cut and (not request.get("all-grams") or request.get("smoothing") == "goodturing")
    open_ = request.get("allow-unk") and not request.get("reset-unk")
    return counts.estimate(
        min_count=_CUT_OFFS if cut else None,
        unknown="alone" if open_ else "closed",
        **smoothing(request),
    )


def is_estimated(request: Request, chosen: str, model: Model) -> bool:
    """A store or a container keeps its own probabilities, unless a -smoothing is named."""
    if chosen == "corpus" or chosen in _COUNTED:
        return True
    return bool(request.get("smoothing")) and model.has_counts
