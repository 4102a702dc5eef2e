"""The password option that every command has, and the prompt."""

import sys
from contextlib import AbstractContextManager
from typing import Annotated

from typer import Option

from alm.cli.terminal import printable
from alm.container.passwords import read_password, using_password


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
    password = None if password_file is None else read_password(password_file)
    return using_password(password, _prompt if _at_terminal() else None)


def _at_terminal() -> bool:
    # Standard input may be the text, so the terminal is recognised by either stream.
    return any(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def _prompt(question: str) -> str:
    from getpass import getpass

    try:
        return getpass(printable(question))
    except EOFError:
        return ""
