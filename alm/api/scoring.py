"""The methods that score text."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from alm.api.base import Text
from alm.api.opening import form_of
from alm.api.records import RecordReading, Results
from alm.model.interface import LanguageModel
from alm.model.stretched import StretchReader, score_in_stretches
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import STANDARD_STREAM, PathLike, writing
from alm.runtime.report import notice
from alm.tasks.oovs import Oovs
from alm.tasks.perplexity import Perplexity, Scores, SentenceScore
from alm.text.classes import CLASSES
from alm.text.corpus import Source
from alm.text.encoders import TextEncoder
lazy from alm.formats.count_files import read_counts
lazy from alm.tasks.counted import perplexity_of_counts
lazy from alm.tasks.filtering import Filtered, RecordLimits, RecordScore, RecordScores, write_kept
lazy from alm.tasks.forms import FormTest


class Scoring(RecordReading):
    """Each method takes `oovs`, a file in which to list the unknown words with their counts."""

    def ppl(self, text: Text, **options: Any) -> Perplexity:
        """The text's log probability, perplexities and counts."""
        return sum((scores.total() for scores in self._scores(text, options)), Perplexity())

    def perplexity(self, text: Text, **options: Any) -> float:
        """Per token, with unknown words and sentence ends included."""
        return self.ppl(text, **options).ppl

    def score(self, text: Text, **options: Any) -> float:
        """The log10 probability of the text, sentence ends included."""
        total = self.ppl(text, **options)
        return -math.inf if total.zeroprobs else total.logprob

    def score_sentences(self, text: Text, **options: Any) -> Results[SentenceScore, Scores]:
        """Each sentence's perplexity, with the score of each of its words."""
        return Results(self._scores(text, options))

    def ppl_each(self, text: Text, **options: Any) -> Results[RecordScore, RecordScores]:
        """One result for each line, JSON record, or string out of several.

        `kept` says whether it is within the limits `min_ppl`, `max_ppl`, `max_oov_share` and
        `max_class_share`.
        """
        return Results(self._record_scores(text, options, originals=False))

    def filter(self, text: Text, out: PathLike | BinaryIO, **options: Any) -> Filtered:
        """Write the records that `ppl_each` keeps to a file or a stream, byte for byte."""
        batches = self._record_scores(text, options, originals=True)
        if not isinstance(out, str | os.PathLike):
            return write_kept(batches, out)
        _check_output(out, text)
        with writing(out) as stream:
            return write_kept(batches, stream)

    def ppl_from_counts(self, paths: PathLike | Iterable[PathLike]) -> Perplexity:
        """As `ppl`, from the count files of a text, in any format that `merge` takes."""
        with self.language_model() as model:
            if model.memory:
                raise UsageError("counts do not tell the order of the words, which a cache needs")
            counts, _ = read_counts(paths, self.settings.for_query())
            if counts.order < model.order:
                notice(f"the counts stop at order {counts.order}, so longer contexts go unused")
            return perplexity_of_counts(model, counts)

    def oovs(self, text: Text, **options: Any) -> dict[str, int]:
        """The text's unknown words with their counts, the commonest first."""
        with self.language_model() as model:
            tally, reader = Oovs(model, self._settings(options), every=True), StretchReader(model)
            for block, tokens in self._encoded(text, options):
                tally.add(tokens, reader.score(tokens, block.documents).unknown)
            return tally.ranked()

    def _ppl_again(self, text: Text) -> Perplexity:
        """As `ppl`, of a text about which the user has had any notice already."""
        with self.language_model() as model:
            reader, blocks = StretchReader(model), self._encoded(text, {})
            scores = (Scores(one, *reader.score(one, block.documents)) for block, one in blocks)
            return sum(map(Scores.total, scores), Perplexity())

    def _scores(self, text: Text, options: dict[str, Any]) -> Iterator[Scores]:
        with self._tallying(text, options) as (model, tally):
            reader = StretchReader(model)
            for block, tokens in self._encoded(text, options):
                scores = Scores(tokens, *reader.score(tokens, block.documents))
                tally.add(tokens, scores.unknown)
                yield scores

    def _record_scores(
        self, text: Text, options: dict[str, Any], *, originals: bool
    ) -> Iterator[RecordScores]:
        limits = RecordLimits.take(options)
        with self._tallying(text, options) as (model, tally):
            classes = FormTest({*CLASSES, *self._settings(options).user_classes}.__contains__)
            batches = self._records(text, options, TextEncoder.encode, originals=originals)
            for records, tokens in batches:
                # Each record is a document, so that its result owes nothing to its neighbours.
                starts = tokens.lines[records.lines[:-1]]
                scores = Scores(tokens, *score_in_stretches(model, tokens, starts))
                tally.add(tokens, scores.unknown)
                yield RecordScores.of(records, scores, classes(tokens), limits)

    @contextmanager
    def _tallying(
        self, text: Text, options: dict[str, Any]
    ) -> Iterator[tuple[LanguageModel, Oovs]]:
        """Takes `oovs` out of `options`, and writes that file at the end."""
        if (out := options.pop("oovs", None)) is not None:
            _check_output(out, text)
        with self.language_model() as model:
            tally = Oovs(model, self._settings(options), every=out is not None)
            yield model, tally
            tally.tell_of_mismatch()
        if out is not None:
            with writing(out) as stream:
                lines = (f"{word}\t{count}\n" for word, count in tally.ranked().items())
                stream.write("".join(lines).encode())


def _check_output(out: PathLike, text: Text) -> None:
    """Refuse, before the work starts, to write over a model or an input, or into no folder."""
    if out == STANDARD_STREAM:
        return
    target = Path(out).resolve()
    if target.is_dir() or not target.parent.is_dir():
        raise DataError(f"cannot write {out}: it is a folder, or its folder does not exist")
    if not target.is_file():
        return
    if form_of(out):
        raise DataError(f"{out} is a model; name another output")
    for item in text if isinstance(text, Sequence) and not isinstance(text, str) else [text]:
        given = Path(item.path) if isinstance(item, Source) and item.is_file else item
        if isinstance(given, os.PathLike) and (
            Path(given).resolve() in target.parents
            or (Path(given).exists() and target.samefile(given))
        ):
            raise DataError(f"{out} is an input too; name another output")
