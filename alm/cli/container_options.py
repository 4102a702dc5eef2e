"""The options of a container that is written."""

from typing import Annotated

from typer import Option


def container_options(
    counts: Annotated[
        bool | None,
        Option("--counts", help="Keep the counts in the container, to merge or re-smooth it."),
    ] = None,
    compress: Annotated[
        bool | None, Option("--compress", help="Compress the container, which loses nothing.")
    ] = None,
    quantize: Annotated[
        int | None, Option(metavar="BITS", help="Round each log to 2 to 16 bits; 8 is usual.")
    ] = None,
    encrypt: Annotated[
        bool | None,
        Option(
            "--encrypt/--no-encrypt",
            help="Encrypt the container, asking for a password if none is given.",
            show_default="if there is a password",
        ),
    ] = None,
    aes: Annotated[
        int | None,
        Option(metavar="BITS", help="Encrypt with a key of 128, 192 or 256.", show_default="256"),
    ] = None,
    new_password_file: Annotated[
        str | None,
        Option(metavar="FILE", help="Encrypt with this password, whatever opens MODEL."),
    ] = None,
    metadata: Annotated[
        str | None,
        Option(metavar="FILE", help="A JSON object with any of the six options that follow."),
    ] = None,
    name: Annotated[str | None, Option(help="The model's name.")] = None,
    author: Annotated[str | None, Option(help="Who made the model.")] = None,
    contacts: Annotated[str | None, Option(help="How to reach its author.")] = None,
    copyright: Annotated[str | None, Option(help="Its copyright notice.")] = None,
    license: Annotated[str | None, Option(help="The type of its licence, such as MIT.")] = None,
    license_text: Annotated[str | None, Option(help="The text of its licence.")] = None,
) -> None:
    """What `Packing.take` takes."""
