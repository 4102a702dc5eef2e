from typing import Annotated, Any

from typer import Argument, Option

import alm
from alm.cli.app import command
from alm.cli.container_options import container_options
from alm.cli.options import ModelArgument

OutArgument = Annotated[
    str, Argument(metavar="OUT", help="Its extension picks the form; - is standard output.")
]
FormatOption = Annotated[str | None, Option(help="The form to write, whatever OUT's extension.")]


@command(container_options, example="alm export lm.db lm.arpa.gz")
def export(
    model: ModelArgument,
    out: OutArgument,
    format: FormatOption = None,
    case: Annotated[
        str, Option(help="Spell each word in its top-ranked casing (best), or in lower case.")
    ] = "best",
    **options: Any,
) -> None:
    """Write a model in another form."""
    alm.open(model).export(out, format=format, case=case, **options)
