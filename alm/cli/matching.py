"""The commands `check`, `counts` and `find`."""

from collections.abc import Iterable
from typing import Annotated, Any

from typer import Option

import alm
from alm.cli.app import command
from alm.cli.options import (
    JsonOption,
    ModelArgument,
    TextArguments,
    TextOption,
    reading_options,
    text_sources,
)
from alm.cli.results import one_line, print_rows, record_objects
from alm.cli.text_options import text_options
from alm.tasks.matching import Checks, Finds, WindowCounts
from alm.text.columns import Column, choice, json_lists, json_strings, json_truths, numbers, row


@command(reading_options, text_options, example='alm check lm.db --text "the train goes north"')
def check(
    model: ModelArgument,
    paths: TextArguments = None,
    text: TextOption = None,
    step: Annotated[
        int | None, Option(metavar="N", help="Tokens in a window.", show_default="2")
    ] = None,
    accurate: Annotated[
        bool, Option("--accurate", help="Use the model's order, and test punctuation too.")
    ] = False,
    min_tokens: Annotated[int, Option(metavar="N", help="Fail a line with fewer tokens.")] = 1,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Say of each line whether the model lists all its n-grams."""
    sources = text_sources(paths, text, options)
    results = alm.open(model, **options).check_each(
        sources, step=step, accurate=accurate, min_tokens=min_tokens, explain=json
    )

    def rows(checks: Checks) -> Column:
        records = checks.matches.records
        if not json:
            return row(choice(checks.ok, "NO", "YES"), " | ", one_line(records.texts))
        failures = checks.failures()
        named = failures.ends > failures.starts
        failed = row(choice(named, "null", '"'), failures.escaped(), choice(named, "", '"'))
        return record_objects(records, ok=json_truths(checks.ok), failed=failed)

    print_rows(map(rows, results.batches))


@command(reading_options, text_options, example="alm counts lm.db test.txt --ngrams bigram")
def counts(
    model: ModelArgument,
    paths: TextArguments = None,
    text: TextOption = None,
    ngrams: Annotated[
        str | None,
        Option(
            metavar="bigram|trigram|N", help="Tokens in a window.", show_default="the model's order"
        ),
    ] = None,
    markers: Annotated[bool, Option("--markers", help="Take <s> and </s> as tokens.")] = False,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Count the n-grams of each line that the model lists."""
    sources = text_sources(paths, text, options)
    results = alm.open(model, **options).counts_each(sources, ngrams=ngrams, markers=markers)

    def rows(batch: WindowCounts) -> Column:
        order, found = str(batch.order), numbers(batch.found)
        if json:
            windows = numbers(batch.windows)
            return record_objects(batch.records, order=order, found=found, windows=windows)
        return row(found, f" [{order}gram] | ", one_line(batch.records.texts))

    print_rows(map(rows, results.batches))


@command(reading_options, text_options, example='alm find lm.db --text "the train goes north"')
def find(
    model: ModelArgument,
    paths: TextArguments = None,
    text: TextOption = None,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """List the n-grams of each line that the model holds."""
    sources = text_sources(paths, text, options)
    batches: Iterable[Finds] = alm.open(model, **options).find_each(sources).batches

    def rows(batch: Finds) -> Column:
        if not json:
            return batch.ngrams
        ngrams = json_lists(json_strings(batch.ngrams), batch.offsets)
        return record_objects(batch.records, ngrams=ngrams)

    print_rows(map(rows, batches))
