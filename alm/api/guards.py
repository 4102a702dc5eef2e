"""Checks on files that are written under whatever name the user gives."""

import os
from collections.abc import Iterable
from pathlib import Path

from alm.api.opening import form_of
from alm.runtime.errors import DataError
from alm.runtime.files import STANDARD_STREAM, PathLike, compression

_KINDS = {"db": "a store", "alm": "a container", "arpa": "an ARPA model"}


def check_replacing(out: PathLike, format: str, others: Iterable[PathLike]) -> None:
    """Refuse no folder, a model of another form, and the command's `others`."""
    if out == STANDARD_STREAM:
        return
    target = Path(out).resolve()
    if target.is_dir() or not target.parent.is_dir():
        raise DataError(f"cannot write {out}: it is a folder, or its folder does not exist")
    if target.exists() and not target.is_file():
        return
    for other in others:
        if os.path.realpath(other) == str(target) or (
            target.exists() and os.path.exists(other) and target.samefile(other)  # noqa: PTH110
        ):
            raise DataError(f"{out} is named for something else too; choose another output")
    if target.exists() and (form := form_of(out)) and form != format:
        raise DataError(f"{out} exists and is {_KINDS[form]}; choose another output")


def check_appending(out: PathLike, others: Iterable[PathLike]) -> None:
    """As `check_replacing`, for a plain text that lines are added to."""
    if compression(out):
        raise DataError(f"cannot append to {out}: name a file that is not compressed")
    check_replacing(out, "text", others)
