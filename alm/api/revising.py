"""The methods that change a text in places, and keep the rest of it as it is.

Each returns the whole result as a string. Its `iter_` twin takes the same arguments and yields
`Revision`s as it reads, for a text of any size and for the list of changes.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from alm.api.base import ModelBase, Text, sources_of
from alm.runtime.errors import UsageError
from alm.runtime.files import PathLike
from alm.runtime.report import notice, progress
from alm.text.corpus import Reading, total_size
from alm.text.encoders import TextEncoder
lazy from alm.formats.word_map import WordMap, as_word_map, read_word_map
lazy from alm.tasks.correct import Corrector
lazy from alm.tasks.disambig import Disambiguator, restoring
lazy from alm.tasks.fixcase import CaseFixer
lazy from alm.tasks.segment import Segmenter
lazy from alm.text.passages import Edits, Revision, read_passages
lazy from alm.text.written import WrittenText

ERROR_RATE = 0.02
THRESHOLD = 0.25
type GivenMap = PathLike | Mapping[str, Iterable[str] | Mapping[str, float]]


class Revising(ModelBase):
    def fixcase(self, text: Text, **options: Any) -> str:
        """The text with its case restored. See `iter_fixcase`."""
        return _joined(self.iter_fixcase(text, **options))

    def correct(self, text: Text, **options: Any) -> str:
        """The text with its spelling corrected. See `iter_correct`."""
        return _joined(self.iter_correct(text, **options))

    def disambig(self, text: Text, map: GivenMap | None = None, **options: Any) -> str:
        """The text with each token replaced by its best alternative. See `iter_disambig`."""
        return _joined(self.iter_disambig(text, map, **options))

    def segment(self, text: Text, **options: Any) -> str:
        """The text punctuated, a sentence a line. See `iter_segment`."""
        return _joined(self.iter_segment(text, **options))

    def iter_fixcase(
        self, text: Text, *, keep_unknown: bool = False, **options: Any
    ) -> Iterator[Revision]:
        """With `keep_unknown`, a word that the model lacks is never taken for a name."""
        job = _Job(self, text, options)
        with self._holder.snapshot() as source:
            raw = job.settings.mode == "raw"
            yield from job.run(CaseFixer(source, raw=raw, keep_unknown=keep_unknown))

    def iter_correct(
        self, text: Text, *, error_rate: float = ERROR_RATE, **options: Any
    ) -> Iterator[Revision]:
        """`error_rate` is the share of words that are expected to be wrong."""
        job = _Job(self, text, options)
        job.require_words("correct")
        with self.language_model() as model:
            yield from job.run(Corrector(model, error_rate))

    def iter_disambig(
        self,
        text: Text,
        map: GivenMap | None = None,
        *,
        restore: str | None = None,
        logmap: bool = False,
        scale: bool = False,
        lm_weight: float = 1.0,
        posteriors: bool = False,
        **options: Any,
    ) -> Iterator[Revision]:
        """`map` is a file, or gives each word a list of alternatives or a dict with their
        probabilities. In its place, `restore` names accented letters to put back.

        The numbers are p(word | alternative); with `scale`, p(alternative | word); with `logmap`,
        in log10. `posteriors` takes each token's likeliest alternative, not the best path's.
        """
        if (map is None) == (restore is None):
            raise UsageError("give either --map FILE or --restore LETTERS")
        job = _Job(self, text, options)
        with self.language_model() as model:
            if map is not None:
                listed: Any = _word_map(map, logmap)
            elif not (listed := restoring(restore or "", model.vocabulary().words)):
                notice(f"the model has no word with {restore}, so nothing will change")
            yield from job.run(
                Disambiguator(
                    model,
                    job.encoder,
                    listed,
                    lm_weight=lm_weight,
                    scale=scale,
                    posteriors=posteriors,
                )
            )

    def iter_segment(
        self,
        text: Text,
        *,
        marks: Sequence[str] | None = None,
        ends: Sequence[str] | None = None,
        end_threshold: float = THRESHOLD,
        punctuate: bool = True,
        **options: Any,
    ) -> Iterator[Revision]:
        """`marks` may be hidden inside a sentence, and `ends` at its end.

        A sentence ends wherever the probability of that is over `end_threshold`.
        """
        job = _Job(self, text, options)
        job.require_words("segment")
        with self.language_model() as model:
            yield from job.run(
                Segmenter(
                    model,
                    job.encoder,
                    marks=marks,
                    ends=ends,
                    threshold=end_threshold,
                    punctuate=punctuate,
                )
            )


class _Job:
    """A text to revise. `options` are reading options, and text options over the model's."""

    def __init__(self, model: ModelBase, text: Text, options: dict[str, Any]) -> None:
        self.sources = sources_of(text, Reading.take(options))
        self.settings = model.settings.for_query(**options)
        self.encoder = TextEncoder(self.settings)

    def require_words(self, command: str) -> None:
        if self.settings.mode == "chars":
            raise UsageError(f"{command} needs a model of words, not one of --chars")

    def run(self, revise: Callable[[WrittenText], Edits]) -> Iterator[Revision]:
        with progress("reading", total_size(self.sources)) as advance:
            for passage in read_passages(
                self.sources, advance, paragraphs=self.settings.paragraphs
            ):
                text = WrittenText.of(passage, self.encoder)
                yield Revision(passage, revise(text) if len(text.starts) else Edits.none())


def _joined(revisions: Iterable[Revision]) -> str:
    return "".join(revision.text for revision in revisions)


def _word_map(given: GivenMap, logs: bool) -> WordMap:
    if isinstance(given, str | os.PathLike):
        return read_word_map(given, logs=logs)
    return as_word_map(given, logs=logs)
