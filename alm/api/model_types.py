"""The methods that make and fit the other types of model."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np

from alm.api.base import Text
from alm.api.records import RecordReading
from alm.model.interface import LanguageModel
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import PathLike, writing
from alm.text.corpus import Block
from alm.text.tokens import Tokens
lazy from alm.api.outputs import check_output, output_format, write_model
lazy from alm.formats.skips import write_skips
lazy from alm.formats.word_classes import write_classes
lazy from alm.model.estimated import Reduced
lazy from alm.model.interface import SourceModel
lazy from alm.model.types.classes import ClassModel
lazy from alm.model.types.exchange import check_class_count, induce_classes
lazy from alm.model.types.expansion import expand
lazy from alm.model.types.fitting import fit_mixture
lazy from alm.model.types.mixture import Mixture
lazy from alm.model.types.skip import fit_skips
lazy from alm.ngrams.trie import check_order
lazy from alm.tasks.oovs import tell_of_misreading

DEFAULT_CLASS_COUNT = 200
DEFAULT_MAX_NGRAMS = 20_000_000


class ModelTypes(RecordReading):
    def classes(self, out: PathLike, *, class_count: int = DEFAULT_CLASS_COUNT) -> None:
        """Cluster the words by the counts of their bigrams, and write a classes file."""
        check_class_count(class_count)
        check_output(out, "classes", self._paths())
        with writing(out) as stream:
            with self.snapshot() as source:
                counts = source.counts_up_to(2) if source.order > 1 else None
            if counts is None:
                raise DataError("classes are made from counts of bigrams; give a trained store")
            write_classes(induce_classes(counts, class_count), stream)

    def expand(
        self,
        out: PathLike,
        *,
        order: int | None = None,
        max_ngrams: int = DEFAULT_MAX_NGRAMS,
        format: str | None = None,
    ) -> None:
        """Write a model that was opened with `word_classes` as a back-off model of words."""
        format = output_format(out, format, self._paths())
        with self.language_model() as model:
            if not isinstance(model, ClassModel) or not isinstance(model.base, SourceModel):
                raise UsageError(
                    "only a model with --word-classes and nothing else can be expanded"
                )
            order = model.base.order if order is None else order
            check_order(order)
            expanded = expand(model, model.base.source.whole(), order, max_ngrams)
        # Through its origin, a container hands on its password and metadata.
        write_model(Reduced(model.base.source, expanded), out, format)

    def skips(self, out: PathLike, text: Text, **options: Any) -> None:
        """Fit each word's skip probability to held-out text, and write a file of them."""
        check_output(out, "skips", self._paths())
        with writing(out) as stream, self.language_model() as model:
            blocks = (tokens for _, tokens in self._held_out(model, text, options))
            write_skips(fit_skips(model, blocks), stream)

    def weights(self, text: Text, **options: Any) -> dict[str, Any]:
        """The `weights` and `cache_weight` under which held-out text is likeliest, as options."""
        recipe = self._recipe
        if not recipe or not (recipe.others or recipe.cache):
            raise UsageError("there is no weight to fit without a --cache or a model to --mix-with")
        with ExitStack() as stack:
            models = recipe.components(self._plain_model(stack), stack)
            mixture = Mixture(models, np.ones(len(models)))
            blocks = self._held_out(mixture, text, options)
            weights, cache_weight = fit_mixture(mixture, recipe.cache, blocks)
        fitted = {"weights": weights.tolist()} if recipe.others else {}
        return {**fitted, "cache_weight": cache_weight} if recipe.cache else fitted

    def _held_out(
        self, model: LanguageModel, text: Text, options: dict[str, Any]
    ) -> Iterator[tuple[Block, Tokens]]:
        """A text to fit to, with the notice that `ppl` would give if it seems misread."""
        for number, (block, tokens) in enumerate(self._encoded(text, options)):
            if not number:
                tell_of_misreading(model, self._settings(options), [tokens])
            yield block, tokens

    def _paths(self) -> list[PathLike]:
        return [self.path] if self.path else []
