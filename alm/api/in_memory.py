"""The methods that pass a model from step to step in memory, and write it in several forms."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from alm.api.base import ModelBase
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import PathLike
lazy from alm.api.containers import container_of, provenance
lazy from alm.api.guards import check_replacing
lazy from alm.api.held import Held
lazy from alm.api.model import Model
lazy from alm.api.outputs import EXTENSIONS, write_model
lazy from alm.container.options import Packing
lazy from alm.model.estimated import Estimated
lazy from alm.model.limits import Limits
lazy from alm.model.rare_words import without_rare_words, without_unknown
lazy from alm.model.respelled import Respelled
lazy from alm.model.sums import totals_after
lazy from alm.ngrams.counts import Counts
lazy from alm.smoothing.choice import choose

_UNKNOWN = ("word", "alone", "closed")


class InMemory(ModelBase):
    @property
    def has_counts(self) -> bool:
        with self.snapshot() as source:
            return provenance(source) is not None

    def estimate(
        self,
        *,
        order: int | None = None,
        min_count: Any = None,
        unknown: str = "word",
        **smoothing: Any,
    ) -> Model:
        """A model from these counts, in memory. The options are as for `export`, without `tune`.

        `unknown` makes `<unk>` a `word` like any other, a unigram `alone`, or impossible in a
        `closed` vocabulary.
        """
        if unknown not in _UNKNOWN:
            raise UsageError(f"unknown must be one of {', '.join(_UNKNOWN)}, not {unknown!r}")
        closed, held = unknown == "closed", self._held(order)
        limits = Limits.take({"min_count": min_count, "closed": closed})
        if unknown != "word":
            held = _cut_to(held, without_unknown(held.all_counts, alone=not closed))
        held = replace(held, smoothing=choose(held.smoothing, **smoothing), closed=closed)
        if not limits.min_count:
            return Model(held, self.settings)
        return Model(Estimated(held, held.all_counts, held.smoothing, limits), self.settings)

    def without_rare_words(
        self, *, count: int | None = None, documents: int | None = None, wltf: float | None = None
    ) -> Model:
        """These counts, less the words at or below every limit given and their n-grams."""
        if count is None and documents is None and wltf is None:
            raise UsageError("give a limit on the count, the documents or the wltf of a word")
        held = self._held(None)
        counts = without_rare_words(held.all_counts, held.settings, count, documents, wltf)
        return Model(_cut_to(held, counts), self.settings)

    def export_all(
        self,
        outputs: Mapping[str, PathLike],
        *,
        case: str = "best",
        omit_unk: bool = False,
        **container: Any,
    ) -> None:
        """Write a file in each of some formats, under any name and over the model's own file.

        `omit_unk` leaves an impossible `<unk>` out of an ARPA file.
        """
        packing = Packing.take(container)
        if strange := container.keys() | (outputs.keys() - {*EXTENSIONS} - {"db"}):
            raise UsageError(f"unknown option or format {min(strange)!r}")
        for format, out in outputs.items():
            check_replacing(out, format, [outputs[other] for other in outputs if other != format])
            if format == "db":
                raise UsageError("a store is written by `export`")
        with self.snapshot() as source:
            for format, out in outputs.items():
                omits = False
                if omit_unk and format == "arpa":
                    trie, unk = (model := source.whole()).trie, model.vocabulary.unk
                    longer = trie.words[trie.starts[2] :]
                    omits = bool(np.isneginf(model.logprobs[unk + 1])) and unk not in longer
                spelled = source
                if omits or case != "best":
                    spelled = Respelled(source, case, omits_unk=omits)
                own = packing if format == "alm" else None
                write_model(spelled, out, format, packing=own, hints=False)

    def totals_after(self, words: list[str]) -> list[float]:
        """The sum of the whole vocabulary's probabilities after each word, which should be 1."""
        with self.snapshot() as source:
            model = source.whole()
            return list(totals_after(model)[model.numbers(words)].tolist())

    def _held(self, order: int | None) -> Held:
        with self.snapshot() as source:
            if order is not None and not 1 <= order <= source.order:
                raise UsageError(f"--order must be from 1 to the model's, {source.order}")
            if (counts := source.counts_up_to(order or source.order)) is None:
                raise DataError("this needs counts, and the model holds fixed probabilities")
            stored = provenance(source)
            entries, origin = stored[1] if stored else [], container_of(source)
            return Held(counts, source.settings, entries, source.smoothing, origin=origin)


def _cut_to(held: Held, counts: Counts) -> Held:
    if len(counts.trie) == len(held.all_counts.trie):
        return replace(held, all_counts=counts)
    entries = [replace(entry, cut_off=True) for entry in held.entries]
    return replace(held, all_counts=counts, entries=entries)
