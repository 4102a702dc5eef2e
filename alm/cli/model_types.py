from typing import Annotated, Any

from typer import Argument, Option

import alm
from alm.api.model_types import DEFAULT_CLASS_COUNT, DEFAULT_MAX_NGRAMS
from alm.cli.app import command
from alm.cli.export import FormatOption, OutArgument
from alm.cli.model_options import WORD_CLASSES, model_options
from alm.cli.options import (
    JsonOption,
    ModelArgument,
    TextArguments,
    TextOption,
    paths_or_input,
    reading_options,
    text_sources,
)
from alm.cli.terminal import print_json
from alm.cli.text_options import text_options

FileArgument = Annotated[
    str, Argument(metavar="OUT", help="The file to write; - is standard output.")
]


@command(example="alm classes lm.db lm.classes --class-count 200")
def classes(
    store: Annotated[str, Argument(metavar="STORE", help="A store of order 2 or more.")],
    out: FileArgument,
    class_count: Annotated[
        int, Option(metavar="N", help="How many classes to make.")
    ] = DEFAULT_CLASS_COUNT,
) -> None:
    """Cluster a store's words into classes, by the counts of their bigrams."""
    alm.open(store).classes(out, class_count=class_count)


@command(
    reading_options, text_options, example="alm classlm classes.alm lm.db --word-classes lm.classes"
)
def classlm(
    out: OutArgument,
    word_classes: Annotated[str, WORD_CLASSES],
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="[STORE | CORPUS...]", help="Without any, standard input is read."),
    ] = None,
    text: TextOption = None,
    order: Annotated[
        int | None, Option(help="The longest n-grams.", show_default="3, or the store's")
    ] = None,
    smoothing: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The smoothing method. Any of those of `alm smooth`.",
            show_default="mkneserney, or the store's",
        ),
    ] = None,
    format: FormatOption = None,
    **options: Any,
) -> None:
    """Train a model of class n-grams, from a store's counts or from text."""
    inputs = paths_or_input(inputs) if text is None else inputs or []
    alm.classlm(
        out,
        inputs,
        word_classes=word_classes,
        text=text,
        order=order,
        smoothing=smoothing,
        format=format,
        **options,
    )


@command(example="alm expand classes.arpa words.arpa --word-classes trips.classes")
def expand(
    model: ModelArgument,
    out: OutArgument,
    word_classes: Annotated[str, WORD_CLASSES],
    order: Annotated[
        int | None, Option(help="The longest n-grams.", show_default="the model's")
    ] = None,
    max_ngrams: Annotated[
        int, Option(metavar="N", help="Refuse to write out more n-grams than this.")
    ] = DEFAULT_MAX_NGRAMS,
    format: FormatOption = None,
) -> None:
    """Write a class model as an ordinary model of words."""
    opened = alm.open(model, word_classes=word_classes)
    opened.expand(out, order=order, max_ngrams=max_ngrams, format=format)


@command(reading_options, text_options, example="alm skips lm.db lm.skips held-out.txt")
def skips(
    model: ModelArgument,
    out: FileArgument,
    paths: TextArguments = None,
    text: TextOption = None,
    **options: Any,
) -> None:
    """Fit each word's skip probability, to text that the model was not trained on."""
    sources = text_sources(paths, text, options)
    alm.open(model, **options).skips(out, sources)


@command(
    model_options,
    reading_options,
    text_options,
    example="alm weights lm.db held-out.txt --mix-with news.db --cache 1000",
)
def weights(
    model: ModelArgument,
    paths: TextArguments = None,
    text: TextOption = None,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Fit --weights and --cache-weight to held-out text, and print those options."""
    sources = text_sources(paths, text, options)
    fitted = alm.open(model, **options).weights(sources)
    if json:
        print_json(fitted)
        return
    flags = []
    if "weights" in fitted:
        flags.append(f"--weights {','.join(f'{weight:.4g}' for weight in fitted['weights'])}")
    if "cache_weight" in fitted:
        flags.append(f"--cache-weight {fitted['cache_weight']:.4g}")
    print(*flags)
