from typing import Annotated, Any

from typer import Argument, Option

import alm
from alm.cli.app import command
from alm.cli.options import JsonOption
from alm.cli.smoothing_options import smoothing_options
from alm.cli.terminal import print_json
from alm.cli.text_options import text_options
from alm.cli.train import AgainOption, ArpaOption, StoreArgument, WeightOption


@command(text_options, smoothing_options, example="alm merge lm.db laptop.db old/words.map")
def merge(
    store: StoreArgument,
    inputs: Annotated[
        list[str],
        Argument(
            metavar="INPUT...",
            help="Stores, .map, .ngrams, SRILM or Web 1T count files, or folders of these.",
        ),
    ],
    order: Annotated[
        int | None,
        Option(help="The longest n-grams.", show_default="the store's, or the first input's"),
    ] = None,
    arpa: ArpaOption = None,
    weight: WeightOption = 1,
    again: AgainOption = False,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Add other stores and count files to a store, which is created if need be."""
    model = alm.merge(store, inputs, order=order, arpa=arpa, weight=weight, again=again, **options)
    if json:
        print_json(model.info())
