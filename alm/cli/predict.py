"""The commands `predict` and `generate`."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from typer import Option

import alm
from alm.api.predicting import PredictedBatch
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
from alm.cli.results import print_rows
from alm.cli.terminal import print_blocks, print_json, print_line
from alm.cli.text_options import text_options
from alm.runtime.arrays import Floats
from alm.text.columns import Column, json_lists, json_objects, json_strings, numbers, row


@command(
    model_options, reading_options, text_options, example='alm predict lm.db --text "once upon"'
)
def predict(
    model: ModelArgument,
    paths: TextArguments = None,
    text: TextOption = None,
    top_k: Annotated[
        int, Option("--top-k", "-k", metavar="K", help="Take the K likeliest tokens.")
    ] = 10,
    prefix: Annotated[
        str, Option(metavar="LETTERS", help="Offer only words that start with these.")
    ] = "",
    words_only: Annotated[
        bool, Option("--words-only", help="Offer no </s>, classes or punctuation.")
    ] = False,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """List the likeliest words to follow each line."""
    sources = text_sources(paths, text, options)
    opened = alm.open(model, **options)
    results = opened.predict_each(sources, top_k, prefix=prefix, words_only=words_only)
    if json:
        print_rows(map(_as_json, results.batches))
    else:
        blocks = map(_as_lines, results.batches)
        print_blocks(block if number else block[1:] for number, block in enumerate(blocks))


def _as_lines(batch: PredictedBatch) -> bytes:
    """With a blank line ahead of each text's predictions."""
    found = batch.predictions
    figures = _each_once(found.logprobs, lambda logprob: f"\t{10**logprob:.6g}\t{logprob:.6f}\n")
    lines = row(Column.of(found.spellings)[found.words], figures)
    return row("\n", lines.joined(found.offsets)).tobytes()


def _as_json(batch: PredictedBatch) -> Column:
    found = batch.predictions
    objects = json_objects(
        word=json_strings(Column.of(found.spellings))[found.words],
        logprob=_each_once(found.logprobs, repr),
        order=numbers(found.orders),
    )
    return json_objects(
        source=json_strings(batch.sources),
        line=numbers(batch.lines),
        predictions=json_lists(objects, found.offsets),
        text=json_strings(Column.of(batch.texts)),
    )


def _each_once(values: Floats, write: Callable[[float], str]) -> Column:
    distinct, which = np.unique(values, return_inverse=True)
    return Column.of(map(write, distinct.tolist()))[which]


@command(model_options, text_options, example='alm generate lm.db --prompt "Once upon" --seed 1')
def generate(
    model: ModelArgument,
    sentences: Annotated[
        int, Option("--sentences", "-n", metavar="N", help="How many to write, one a line.")
    ] = 1,
    prompt: Annotated[str, Option(metavar="TEXT", help="Go on from this text each time.")] = "",
    seed: Annotated[
        int | None, Option(metavar="N", help="The same seed gives the same result.")
    ] = None,
    temperature: Annotated[
        float, Option(metavar="T", help="Below 1 favours likely tokens; 0 takes the likeliest.")
    ] = 1.0,
    top_k: Annotated[
        int | None, Option("--top-k", "-k", metavar="K", help="Take the K likeliest tokens.")
    ] = None,
    max_tokens: Annotated[int, Option(metavar="N", help="Cut a sentence off after these.")] = 200,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Write random sentences from a model."""
    for sample in alm.open(model, **options).samples(
        sentences, prompt, seed=seed, temperature=temperature, top_k=top_k, max_tokens=max_tokens
    ):
        if json:
            print_json(sample._asdict())
        else:
            print_line(sample.text)
