"""The command `ppl`."""

import io
import sys
from collections.abc import Iterator
from typing import Annotated, Any

from typer import Option

import alm
from alm.api.opening import COUNT_FILES
from alm.cli.app import command
from alm.cli.model_options import model_options
from alm.cli.options import (
    JsonOption,
    ModelArgument,
    TextArguments,
    TextOption,
    reading_options,
    text_sources,
)
from alm.cli.terminal import print_json, print_line
from alm.cli.text_options import text_options
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import STANDARD_STREAM, extension
from alm.runtime.report import notice
from alm.tasks.perplexity import Perplexity, Scores
from alm.text.corpus import Reading
lazy from alm.cli.results import print_rows
lazy from alm.cli.score_rows import record_rows, sentence_rows

_LIMITS = ("min_ppl", "max_ppl", "max_oov_share", "max_class_share")


def filter_options(
    min_ppl: Annotated[
        float | None, Option(metavar="PPL", help="Keep the records of at least this perplexity.")
    ] = None,
    max_ppl: Annotated[
        float | None, Option(metavar="PPL", help="Keep the records of at most this perplexity.")
    ] = None,
    max_oov_share: Annotated[
        float | None, Option(metavar="SHARE", help="Keep those with at most this share of OOVs.")
    ] = None,
    max_class_share: Annotated[
        float | None,
        Option(metavar="SHARE", help="Keep those with at most this share of class tokens."),
    ] = None,
) -> None:
    """The fields of `RecordLimits`."""


@command(
    filter_options, model_options, reading_options, text_options, example="alm ppl lm.db test.txt"
)
def ppl(
    model: ModelArgument,
    paths: TextArguments = None,
    text: TextOption = None,
    per_sentence: Annotated[
        bool, Option("--per-sentence", help="Score each sentence too.")
    ] = False,
    per_word: Annotated[
        bool, Option("--per-word", help="Show each word, the order that matched, and its log10.")
    ] = False,
    per_line: Annotated[
        bool, Option("--per-line", help="Give one result for each line or JSON record, no total.")
    ] = False,
    oovs: Annotated[
        str | None, Option(metavar="FILE", help="List the unknown words there, with their counts.")
    ] = None,
    from_counts: Annotated[
        bool, Option("--from-counts", help="The files hold n-gram counts, whatever their names.")
    ] = False,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Measure the perplexity of a text, or with limits print the records that are within them."""
    limits = {name: options.pop(name) for name in _LIMITS if name in options}
    if (per_sentence or per_word) and (per_line or limits):
        raise UsageError("--per-sentence and --per-word go with neither --per-line nor limits")
    if from_counts or (paths and all(extension(path) in COUNT_FILES for path in paths)):
        if not paths or text or per_sentence or per_word or per_line or limits or oovs:
            raise UsageError("name the count files, and ask for nothing but their total")
        if Reading.take(options) != Reading():
            raise UsageError("--encoding, --field and --ext are for text, not for count files")
        _print_total(alm.open(model, **options).ppl_from_counts(paths), json)
        return
    sources = text_sources(paths, text, options)
    opened = alm.open(model, **options)
    if per_line or (limits and json):
        batches = opened.ppl_each(sources, oovs=oovs, **limits).batches
        print_rows(record_rows(batch, bool(limits), json) for batch in batches)
    elif limits:
        shown = io.BytesIO()  # a terminal gets text that it will not obey, in place of the bytes
        out = shown if sys.stdout.isatty() else STANDARD_STREAM
        kept, records = opened.filter(sources, out, oovs=oovs, **limits)
        for line in shown.getvalue().decode(sources[0].reading.encoding, "replace").splitlines():
            print_line(line)
        notice(f"kept {kept:,} of {records:,} records")
    else:
        if per_sentence or per_word:
            total = _print_details(
                opened.score_sentences(sources, oovs=oovs).batches, per_word, json
            )
        else:
            total = opened.ppl(sources, oovs=oovs)
        if not total.sentences:
            raise DataError(f"{sources[0].name} holds no text")
        _print_total(total, json)


def _print_details(batches: Iterator[Scores], per_word: bool, json: bool) -> Perplexity:
    total = Perplexity()

    def summed(scores: Scores) -> Scores:
        nonlocal total
        total += scores.total()
        return scores

    print_rows(sentence_rows(map(summed, batches), per_word, json))
    return total


def _print_total(total: Perplexity, json: bool) -> None:
    if json:
        print_json(total.as_dict())
    else:
        print(
            f"{total.sentences} sentences, {total.words} words, {total.oovs} OOVs, "
            f"{total.zeroprobs} zeroprobs\n"
            f"logprob {total.logprob:.4f}  ppl {total.ppl:.4f}  ppl1 {total.ppl1:.4f}\n"
            f"without OOVs: logprob {total.logprob_known:.4f}  ppl {total.ppl_known:.4f}"
        )
