"""The commands `tokenize` and `detokenize`."""

from typing import Annotated, Any

from typer import Option

from alm.api.tokenize import detokenize_files, tokenize_files
from alm.cli.app import command
from alm.cli.options import TextArguments, TextOption, reading_options, text_sources
from alm.cli.terminal import print_blocks
from alm.cli.text_options import text_options


@command(text_options, reading_options, example="echo 'Hello World?' | alm tokenize --json")
def tokenize(
    paths: TextArguments = None,
    text: TextOption = None,
    json: Annotated[
        bool, Option("--json", help="Print JSON. Each line gives a list of sentences.")
    ] = False,
    classes: Annotated[
        bool, Option("--classes", help="Show exactly what training would count.")
    ] = False,
    model: Annotated[
        str | None,
        Option("--model", metavar="MODEL", help="Use this model's settings and ARPA spellings."),
    ] = None,
    **options: Any,
) -> None:
    """Split text into tokens, and print one sentence a line."""
    sources = text_sources(paths, text, options)
    print_blocks(tokenize_files(sources, json=json, classes=classes, model=model, **options))


@command(reading_options, example="alm tokenize --json book.txt | alm detokenize")
def detokenize(
    paths: TextArguments = None,
    text: TextOption = None,
    json_only: Annotated[
        bool, Option("--json-only", help="Refuse a line that is not a JSON list of sentences.")
    ] = False,
    **options: Any,
) -> None:
    """Join tokens into text with conventional spacing. Takes either output of tokenize."""
    print_blocks(detokenize_files(text_sources(paths, text, options), json_only=json_only))
