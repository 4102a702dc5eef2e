"""The methods that choose a model's smoothing, and write the model out."""

import os
from typing import Any

from alm.api.base import ModelBase
from alm.runtime.errors import DataError, UsageError, refuse_unknown
from alm.runtime.files import PathLike
from alm.store.file import StoreFile
from alm.text.corpus import Reading
lazy from alm.api.outputs import output_format, write_model
lazy from alm.api.smoothing_options import SmoothingOptions
lazy from alm.container.options import Packing
lazy from alm.model.estimated import reestimate
lazy from alm.model.limits import Limits
lazy from alm.model.respelled import Respelled, check_spelling
lazy from alm.smoothing.evidence import Evidence
lazy from alm.smoothing.parameters import parameters
lazy from alm.store.counts import CountStore


class Exporting(ModelBase):
    def smooth(self, smoothing: str | None = None, **options: Any) -> dict[str, Any]:
        """Set the smoothing of a store's queries and exports, and return its parameters.

        `options` are `backoff`, `discount`, `delta`, `srilm_unk`, and `tune` with the reading
        options of its text. Without any, and without a method, nothing changes.
        """
        options["smoothing"] = smoothing
        asked = SmoothingOptions.take(options, Reading.take(options))
        refuse_unknown(options)
        with self.snapshot() as source:
            if not isinstance(source, CountStore):
                if (counts := source.counts()) is None:
                    raise DataError("the model holds fixed probabilities, and no counts to smooth")
                if asked:
                    raise DataError("only a store can change; give these options to `alm export`")
                tallies = Evidence.of(counts, source.smoothing).counts_of_counts
                return parameters(source.smoothing, tallies)
            if not asked:
                return parameters(source.smoothing, source.counts_of_counts())
            # Tuning is slow, and its result holds for any counts: it need not block writers.
            chosen = asked.tuned(asked.chosen(source.smoothing), source.counts, self.settings)
        assert isinstance(self._holder, StoreFile)
        with self._holder.transaction() as store:
            store.set_smoothing(chosen)
            return parameters(chosen, store.counts_of_counts())

    def export(
        self,
        out: PathLike,
        *,
        format: str | None = None,
        case: str = "best",
        unk_spelling: str | None = None,
        **options: Any,
    ) -> None:
        """Write the model in the form that `out`'s extension, or `format`, names.

        `options` are those of `smooth`, for this export alone; the limits `order`, `min_count`,
        `vocab`, `top_words`, `min_word_count`, `min_documents`, `min_wltf` and `closed`; and
        those of a container, such as `compress`, `quantize` and `password`.
        """
        asked = SmoothingOptions.take(options, Reading.take(options))
        read = [self.path, options.get("vocab"), *(text.path for text in asked.held_out or ())]
        limits, packing = Limits.take(options), Packing.take(options)
        refuse_unknown(options)
        check_spelling(case, unk_spelling)
        format = output_format(out, format, [p for p in read if isinstance(p, str | os.PathLike)])
        packing.check_format(format)
        if unk_spelling is not None and format != "arpa":
            raise UsageError("--unk-spelling is for ARPA files")
        with self.snapshot() as source:
            limits = limits.spelled_for(source.settings)
            if asked or limits != Limits():
                smoothing = asked.chosen(source.smoothing) if asked else None
                held_out = None if asked.held_out is None else asked.tokens(self.settings)
                source = reestimate(source, limits, smoothing, held_out)
            if case != "best" or limits.vocab or unk_spelling or limits.closed:
                omits = limits.closed and not unk_spelling
                source = Respelled(source, case, limits.vocab or (), unk_spelling, omits_unk=omits)
            write_model(source, out, format, packing=packing)
