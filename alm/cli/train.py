from typing import Annotated, Any

from typer import Argument, Option

import alm
from alm.cli.app import command
from alm.cli.options import JsonOption, TextOption, paths_or_input, reading_options
from alm.cli.smoothing_options import smoothing_options
from alm.cli.terminal import print_json
from alm.cli.text_options import text_options

StoreArgument = Annotated[str, Argument(metavar="STORE", help="The store, such as lm.db.")]
CorpusArguments = Annotated[
    list[str] | None,
    Argument(metavar="[CORPUS]...", help="Files or folders. Without any, standard input is read."),
]
OrderOption = Annotated[
    int | None, Option(help="The longest n-grams.", show_default="3, or the store's")
]
ArpaOption = Annotated[str | None, Option(metavar="OUT", help="Write this ARPA file as well.")]
WeightOption = Annotated[int, Option(help="Count each input this many times.")]
AgainOption = Annotated[
    bool, Option("--again", help="Count the inputs even if the store already holds them.")
]


def cluster_options(
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Count on the workers of this Dask scheduler.")
    ] = None,
) -> None:
    """For the commands that count text."""


@command(
    reading_options,
    text_options,
    smoothing_options,
    cluster_options,
    example="alm train lm.db books/ --order 3 --arpa lm.arpa",
)
def train(
    store: StoreArgument,
    corpora: CorpusArguments = None,
    text: TextOption = None,
    order: OrderOption = None,
    arpa: ArpaOption = None,
    weight: WeightOption = 1,
    again: AgainOption = False,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Create a store from text, or add text to it.

    With a new .arpa name for STORE, write only that file.
    """
    corpora = paths_or_input(corpora) if text is None else corpora or []
    model = alm.train(
        store, corpora, text=text, order=order, arpa=arpa, weight=weight, again=again, **options
    )
    if json:
        print_json(model.info())


@command(reading_options, text_options, cluster_options, example="alm forget lm.db books/draft.txt")
def forget(
    store: StoreArgument,
    corpora: CorpusArguments = None,
    text: TextOption = None,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Take text out of a store, given the content that it had when it was added."""
    corpora = paths_or_input(corpora) if text is None else corpora or []
    model = alm.forget(store, corpora, text=text, **options)
    if json:
        print_json(model.info())
