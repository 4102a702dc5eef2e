"""The password option that every command has."""

from contextlib import AbstractContextManager
from typing import Annotated

from typer import Option

from alm.cli.terminal import prompting
from alm.container.passwords import read_password


def password_options(
    password_file: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="Its first line is the password of containers.",
            show_default="ALM_PASSWORD, or a prompt",
        ),
    ] = None,
) -> None:
    """Every command has this."""


def passwords_from(password_file: str | None) -> AbstractContextManager[None]:
    return prompting(None if password_file is None else read_password(password_file))
