"""Arguments and options that many commands take."""

import sys
from typing import Annotated, Any

from typer import Argument, Option

from alm.runtime.errors import UsageError
from alm.runtime.files import STANDARD_STREAM
from alm.text.corpus import Reading, Source, find_sources

ModelArgument = Annotated[
    str, Argument(metavar="MODEL", help="A store (.db), an ARPA file or a container (.alm).")
]
TextArguments = Annotated[
    list[str] | None,
    Argument(metavar="[TEXT]...", help="Files or folders. Without any, standard input is read."),
]
TextOption = Annotated[str | None, Option("--text", help="Use this string in place of files.")]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]


def reading_options(
    encoding: Annotated[
        str | None, Option(help="The encoding of text files.", show_default="utf-8")
    ] = None,
    field: Annotated[
        str | None, Option(help="Read JSON Lines, taking each record's text from this key.")
    ] = None,
    ext: Annotated[
        list[str] | None,
        Option(help="Extensions to take from folders; * takes all.", show_default="txt,text,log"),
    ] = None,
) -> None:
    """The fields of `Reading`."""


def paths_or_input(paths: list[str] | None) -> list[str]:
    if not paths and sys.stdin.isatty():
        raise UsageError("no text was given; name a file, or - to type it")
    return paths or [STANDARD_STREAM]


def text_sources(
    paths: list[str] | None, text: str | None, options: dict[str, Any]
) -> list[Source]:
    """What TEXT and --text name. The reading options are taken out of `options`."""
    reading = Reading.take(options)
    if text is None:
        return find_sources(paths_or_input(paths), reading)
    if paths:
        raise UsageError("give files or --text, not both")
    return [Source.of_text(text)]
