"""`mix`: one model out of several."""

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from alm.api.base import Text, sources_of
from alm.api.containers import container_of
from alm.api.model import Model, open
from alm.api.outcome import Destination, Outcome
from alm.model.log_linear import check_exponents, fit_exponents, mix_log_linear
from alm.model.mix import mix_linear
from alm.model.union import Union
from alm.model.weights import Weights, fit_weights, parse_weights
from alm.runtime.arrays import Floats, Ints
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import PathLike
from alm.runtime.report import notice
from alm.text.corpus import Reading, Source

# A fitted weight stays above this, so that the words of a model that does not help stay possible.
_LEAST_WEIGHT = 1e-6


def mix(
    out: PathLike | None,
    models: Iterable[PathLike | Model],
    *,
    weights: Weights | None = None,
    tune: Text | None = None,
    bayes: int = 0,
    bayes_scale: float | None = None,
    log_linear: bool = False,
    **options: Any,
) -> Outcome:
    """Mix models of any form, order and vocabulary. With `out` None, nothing is written.

    The weights are given, fitted to the text `tune`, or else equal. `options` say how to read and
    tokenize that text, and how to write the result, which has the first model's text settings.
    """
    given = [models] if isinstance(models, str | os.PathLike | Model) else list(models)
    _check(len(given), weights, tune, bayes, bayes_scale, log_linear)
    shares = parse_weights(weights, len(given), exponents=log_linear)
    check_exponents(shares)
    reading = Reading.take(options)
    texts = [] if tune is None else sources_of(tune, reading)
    paths = [model.path if isinstance(model, Model) else model for model in given]
    destination = Destination(out, options, [*paths, *(text.path for text in texts)])

    members = [model if isinstance(model, Model) else open(model) for model in given]
    # A model of weight 0 would bring words that have no probability.
    members = list(compress(members, shares != 0))
    sources, wholes = zip(*(member._whole() for member in members), strict=True)
    union = Union(wholes)
    if len(modes := {member.settings.mode for member in members}) > 1:
        kinds = " and ".join(sorted(modes))
        notice(f"the models are of {kinds} text; the mixture tokenizes as the first does")
    settings = members[0].settings.for_query(**options) if options else members[0].settings
    if tune is not None:
        shares = _fit(union, _words(union, members[0], texts, options), log_linear)
    if log_linear:
        model = mix_log_linear(union, shares[shares != 0])
    else:
        scale = 1 if bayes_scale is None else bayes_scale
        model = mix_linear(union, shares[shares != 0], bayes, scale)
    locked = (old for old in map(container_of, sources) if old and old.password)
    settings = replace(settings, keep_case=model.settings.keep_case)
    return Outcome(
        destination.receive(model, next(locked, None), settings),
        model.trie.sizes,
        weights=shares.tolist(),
    )


def _check(
    count: int,
    weights: Weights | None,
    tune: Text | None,
    bayes: int,
    bayes_scale: float | None,
    log_linear: bool,
) -> None:
    if count < 2:
        raise UsageError("mix needs the output, then two or more models")
    if weights is not None and tune is not None:
        raise UsageError("give --weights or --tune, not both")
    if bayes and log_linear:
        raise UsageError("give --bayes or --log-linear, not both")
    if bayes < 0:
        raise UsageError(f"--bayes is a number of words, and cannot be {bayes}")
    if bayes_scale is not None and not bayes:
        raise UsageError("--bayes-scale needs --bayes")
    if bayes_scale is not None and not 0 <= bayes_scale < math.inf:
        raise UsageError(f"--bayes-scale must be 0 or more, not {bayes_scale}")


def _words(union: Union, first: Model, texts: list[Source], options: dict[str, Any]) -> Ints:
    pieces = [union.encode(tokens) for _, tokens in first._encoded(texts, options)]
    if not any(map(len, pieces)):
        raise DataError("the text to tune on is empty")
    return np.concatenate(pieces)


def _fit(union: Union, words: Ints, log_linear: bool) -> Floats:
    if log_linear:
        return fit_exponents(union, words)
    weights = np.maximum(fit_weights(union.scores(words)), _LEAST_WEIGHT)
    weights /= weights.sum()
    return weights
