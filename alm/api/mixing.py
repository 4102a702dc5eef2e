"""`mix`: one model out of several."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, compress, islice
from typing import Any

import numpy as np

from alm.api.base import Text, sources_of
from alm.api.containers import container_of
from alm.api.model import Model, open
from alm.api.outcome import Destination, Outcome
from alm.model.backoff import BackoffModel
from alm.model.interface import SourceModel
from alm.model.reshaping.log_linear import check_exponents, fit_exponents, mix_log_linear
from alm.model.reshaping.mix import mix_linear
from alm.model.reshaping.union import Union
from alm.model.weights import Weights, fit_weights, parse_weights
from alm.runtime import memory
from alm.runtime.arrays import Floats, Ints
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import PathLike
from alm.runtime.report import notice
from alm.tasks.oovs import tell_of_misreading
from alm.text.corpus import Reading
from alm.text.settings import TextSettings
from alm.text.tokens import Tokens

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
    _tell_of_conflict(wholes)
    settings = members[0].settings.for_query(**options) if options else members[0].settings
    held_out: list[Tokens] = []
    if tune is not None:
        text = (tokens for _, tokens in members[0]._encoded(texts, options))
        held_out = list(islice(text, 1))
        shares = _fit(union, _words(union, chain(held_out, text)), log_linear)
    if log_linear:
        model = mix_log_linear(union, shares[shares != 0])
    else:
        scale = 1 if bayes_scale is None else bayes_scale
        model = mix_linear(union, shares[shares != 0], bayes, scale)
    tell_of_misreading(SourceModel(model), settings, held_out)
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


def _tell_of_conflict(models: Sequence[BackoffModel]) -> None:
    if len(modes := {model.settings.mode for model in models}) > 1:
        kinds = " and ".join(sorted(modes))
        notice(f"the models are of {kinds} text; the mixture tokenizes as the first does")
        return
    # The settings of an ARPA file are only implied by its words, and so prove no conflict.
    own = [replace(model.settings, keep_case=False) for model in models]
    implied = [TextSettings.for_words(model.vocabulary.words) for model in models]
    for settings, default in zip(own[1:], implied[1:], strict=True):
        if own[0] != implied[0] and settings != default and (conflict := own[0].conflict(settings)):
            notice(f"the text settings differ; the mixture has the first model's, and {conflict}")
            return


def _words(union: Union, held_out: Iterable[Tokens]) -> Ints:
    words = memory.Column(np.int32, memory.UNKNOWN)
    for tokens in held_out:
        words.append(union.encode(tokens))
    if not len(words):
        raise DataError("the text to tune on is empty")
    return words.finish()


def _fit(union: Union, words: Ints, log_linear: bool) -> Floats:
    if log_linear:
        return fit_exponents(union, words)
    weights = np.maximum(fit_weights(union.scores(words)), _LEAST_WEIGHT)
    weights /= weights.sum()
    return weights
