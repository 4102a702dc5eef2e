from typing import Annotated, Any

from typer import Argument, Option

import alm
from alm.cli.app import command
from alm.cli.container_options import container_options
from alm.cli.options import JsonOption, ModelArgument, reading_options
from alm.cli.smoothing_options import smoothing_options
from alm.cli.terminal import print_json

OutArgument = Annotated[
    str, Argument(metavar="OUT", help="Its extension picks the form; - is standard output.")
]
FormatOption = Annotated[str | None, Option(help="The form to write, whatever OUT's extension.")]


def limit_options(
    order: Annotated[
        int | None, Option(help="The longest n-grams.", show_default="the model's")
    ] = None,
    min_count: Annotated[
        str | None,
        Option(
            metavar="N,N,…",
            help="The least count of an n-gram, for each order from 1; the last holds for the "
            "rest. 1,1,2 drops trigrams seen once.",
        ),
    ] = None,
    vocab: Annotated[
        str | None, Option(metavar="FILE", help="Keep exactly these words, one a line.")
    ] = None,
    top_words: Annotated[
        int | None, Option(metavar="K", help="Keep the K most frequent words.")
    ] = None,
    min_word_count: Annotated[
        int | None, Option(metavar="N", help="Keep the words seen at least N times.")
    ] = None,
    min_documents: Annotated[
        int | None, Option(metavar="N", help="Keep the words seen in at least N documents.")
    ] = None,
    min_wltf: Annotated[
        float | None,
        Option(metavar="X", help="Keep the words whose 1 + ln(tf * documents) is at least X."),
    ] = None,
    closed: Annotated[
        bool | None,
        Option("--closed", help="Have no <unk>: unknown words are impossible.", show_default=False),
    ] = None,
) -> None:
    """The fields of `Limits`."""


@command(
    smoothing_options,
    limit_options,
    reading_options,
    container_options,
    example="alm export lm.db lm.arpa.gz --top-words 50000 --min-count 1,1,2",
)
def export(
    model: ModelArgument,
    out: OutArgument,
    format: FormatOption = None,
    case: Annotated[
        str, Option(help="Spell each word in its top-ranked casing (best), or in lower case.")
    ] = "best",
    unk_spelling: Annotated[
        str | None,
        Option(metavar="WORD", help="Write <unk> so in an ARPA file; pocketsphinx needs <UNK>."),
    ] = None,
    **options: Any,
) -> None:
    """Write a model in another form, with another smoothing, or smaller.

    Words that are dropped count as <unk>. The model itself does not change.
    """
    alm.open(model).export(out, format=format, case=case, unk_spelling=unk_spelling, **options)


@command(smoothing_options, reading_options, example="alm smooth lm.db --tune held-out.txt")
def smooth(
    store: Annotated[str, Argument(metavar="STORE", help="The store, such as lm.db.")],
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Set the smoothing that a store's queries and exports use, and show its parameters."""
    facts = alm.open(store).smooth(**options)
    if json:
        print_json(facts)
        return
    print(facts["summary"])
    for order in facts["orders"]:
        if discounts := order["discounts"]:
            names = [*map(str, range(1, len(discounts))), f"{len(discounts)}+"]
            shown = [f"D{name}={value:.4f}" for name, value in zip(names, discounts, strict=True)]
        else:
            shown = []
        shown += [f"strength={order['strength']:.4f}"] if facts["tuned"] else []
        if shown:
            print(f"order {order['order']}:", *shown, *["(fallback)"] * order["fallback"])
