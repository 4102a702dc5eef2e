"""Arguments and options that many commands take."""

from typing import Annotated

from typer import Argument, Option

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
