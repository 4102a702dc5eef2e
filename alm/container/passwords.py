"""Where a password comes from: the caller, a file, the environment or a prompt, in that order."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import PathLike, display_name
lazy from alm.text.lines import read_lines

VARIABLE = "ALM_PASSWORD"
HOW_TO_GIVE = f"give the password with --password-file or {VARIABLE} (in Python, password=)"


class PasswordNeededError(DataError):
    """An encrypted container was opened without a password."""

    facts: dict[str, Any]
    """What its header says, which nothing vouches for yet."""


@dataclass(frozen=True)
class _Sources:
    password: str | None = field(default=None, repr=False)
    prompt: Callable[[str], str] | None = None
    typed: list[str] = field(default_factory=list, repr=False)
    opened: list[str] = field(default_factory=list)
    """The containers that wanted a password."""


_sources: ContextVar[_Sources] = ContextVar("passwords")


@contextmanager
def using_password(
    password: str | None, prompt: Callable[[str], str] | None = None
) -> Iterator[None]:
    """Within the block, containers are opened and written with this password, if it is one."""
    outer = _current()
    chosen = outer.password if password is None else password
    token = _sources.set(_Sources(chosen, prompt or outer.prompt, outer.typed, outer.opened))
    try:
        yield
    finally:
        _sources.reset(token)


def read_password(path: PathLike) -> str:
    """A file's first line."""
    if password := next(read_lines(path), b"").partition(b"\n")[0].decode():
        return password
    raise DataError(f"{display_name(path)}: the first line should be a password, and is empty")


def take_password(options: dict[str, Any]) -> str | None:
    """From the keyword options `password` and `password_file`, which it removes."""
    password, path = options.pop("password", None), options.pop("password_file", None)
    if password is None:
        return None if path is None else read_password(path)
    if path is not None:
        raise UsageError("give a password or a password file, not both")
    if not password or not isinstance(password, str):
        raise UsageError("the password must be a string, and not an empty one")
    return password


def password_at_hand() -> str | None:
    """The password that was given, or typed earlier in this command."""
    sources = _current()
    if sources.password is not None:
        return sources.password
    return os.environ.get(VARIABLE) or next(iter(sources.typed), None)


def password_to_open(name: str) -> str | None:
    sources = _current()
    sources.opened.append(name)
    if sources.password is not None or os.environ.get(VARIABLE) or not sources.prompt:
        return password_at_hand()
    if typed := sources.prompt(f"Password for {name}: "):
        sources.typed.append(typed)
    return typed


def password_unused() -> bool:
    """Whether a password was given that opened nothing, and so must be meant for the output."""
    return _current().password is not None and not _current().opened


def ask_new_password() -> str:
    prompt = _current().prompt
    if not prompt or not (password := prompt("New password: ")):
        raise DataError(f"cannot encrypt: {HOW_TO_GIVE}")
    if prompt("The same again: ") != password:
        raise DataError("the two passwords differ")
    return password


def _current() -> _Sources:
    return _sources.get(None) or _Sources()
