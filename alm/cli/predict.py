"""The commands `predict` and `generate`."""

from typing import Annotated, Any

from typer import Option

import alm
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
from alm.runtime.report import make_way_for_results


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
    make_way_for_results()
    for number, result in enumerate(results):
        if json:
            found = [one._asdict() for one in result.predictions]
            place = {"source": result.source, "line": result.line}
            print_json({**place, "predictions": found, "text": result.text})
            continue
        if number:
            print()
        for one in result.predictions:
            print_line(f"{one.word}\t{one.probability:.6g}\t{one.logprob:.6f}")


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
