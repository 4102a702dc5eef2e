"""A model made anew from another's counts, under limits and a smoothing of its own."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from alm.model.backoff import BackoffModel
from alm.model.limits import Limits
from alm.model.reshaping.selection import inverse
from alm.model.source import ModelSource
from alm.model.word_limits import lacking, limit_words
from alm.ngrams.counts import Counts
from alm.runtime import memory
from alm.runtime.errors import DataError, UsageError
from alm.smoothing.method import Smoothing
from alm.smoothing.normalise import renormalise
from alm.text.tokens import Tokens
lazy from alm.model.tuning import tune


class Estimated(ModelSource):
    """Counts, and the probabilities that they give. Those are worked out when first asked for."""

    def __init__(
        self, origin: ModelSource, counts: Counts, smoothing: Smoothing, limits: Limits
    ) -> None:
        """The counts are within the limits, but for the cut-offs."""
        self.settings, self.order, self.smoothing = origin.settings, counts.order, smoothing
        self.origin = origin
        self.limits, self._counts, self._listed = limits, counts, limits.listed(counts)

    def counts(self) -> Counts:
        return self._counts if self._listed is None else self._counts.select(self._listed)

    def whole(self) -> BackoffModel:
        return self._model

    @cached_property
    def _model(self) -> BackoffModel:
        return BackoffModel.estimate(
            self._counts,
            self.settings,
            smoothing=self.smoothing,
            closed=self.limits.closed,
            listed=self._listed,
        )


class Reduced(ModelSource):
    """Fixed probabilities that were made from another model, by limits or by an operation."""

    def __init__(self, origin: ModelSource, model: BackoffModel) -> None:
        self.origin, self._model = origin, model
        self.settings, self.order = model.settings, model.order

    def whole(self) -> BackoffModel:
        return self._model


def reestimate(
    source: ModelSource,
    limits: Limits,
    smoothing: Smoothing | None = None,
    held_out: Iterable[Tokens] | None = None,
) -> ModelSource:
    """The source within the limits, smoothed so (by default as it is), and tuned to `held_out`.

    A model of fixed probabilities can only lose its higher orders and its `<unk>`.
    """
    order = limits.order or source.order
    if order > source.order:
        raise UsageError(f"the model has order {source.order}; --order cannot raise it to {order}")
    if len(limits.min_count) > source.order:
        raise UsageError(
            f"--min-count has {len(limits.min_count)} counts, and the model {source.order} orders"
        )
    if (counts := source.counts_up_to(order)) is None:
        if smoothing or held_out or replace(limits, closed=False).drops_counts:
            raise DataError(
                "smoothing, cut-offs and limits on words need counts, and the model holds fixed "
                "probabilities; start from its store, or use `alm prune`"
            )
        model = _truncated(source.whole(), order)
        return Reduced(source, _closed(model) if limits.closed else model)
    counts = limit_words(counts, source.settings, limits)
    smoothing = smoothing or source.smoothing
    if held_out is not None:
        smoothing = tune(counts, source.settings, smoothing, held_out, closed=limits.closed)
    return Estimated(source, counts, smoothing, limits)


def _truncated(model: BackoffModel, order: int) -> BackoffModel:
    trie = model.trie.truncated(order)
    logprobs, backoffs = model.logprobs[: len(trie)], model.backoffs[: trie.contexts]
    return BackoffModel(model.vocabulary, trie, logprobs, backoffs, model.spellings, model.settings)


def _closed(model: BackoffModel) -> BackoffModel:
    unk = model.vocabulary.unk
    keep = lacking(model.trie, np.arange(len(model.vocabulary)) == unk)
    if np.isneginf(memory.compress(model.logprobs, inverse(keep)).max()):
        return model
    keep[unk + 1] = True
    trie, logprobs = model.trie.select(keep), memory.compress(model.logprobs, keep)
    logprobs[unk + 1] = -np.inf
    if np.isneginf(logprobs[trie.level(1)]).all():
        raise DataError("the model gives all of its probability to <unk>")
    backoffs = renormalise(trie, logprobs)
    return BackoffModel(model.vocabulary, trie, logprobs, backoffs, model.spellings, model.settings)
