"""Telling a model's form from its content, and opening it."""

import os
import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from alm.model.source import ModelSource
from alm.runtime.errors import DataError
from alm.runtime.files import PathLike, read_chunks
from alm.store.connection import is_database
from alm.store.file import StoreFile

_ARPA_HEAD = re.compile(rb"^(\xef\xbb\xbf)?\s*\\data\\\s+ngram\s", re.MULTILINE)


class Holder(Protocol):
    """Where a model is kept. A store may change from one snapshot to the next."""

    def snapshot(self) -> AbstractContextManager[ModelSource]: ...


def form_of(path: PathLike) -> str | None:
    """`db` or `arpa`, or None for a file that is no model."""
    if not Path(path).exists():
        raise DataError(f"{os.fspath(path)}: no such file")
    if is_database(path):
        return "db"
    head = next(read_chunks(path, 1 << 16), b"") if Path(path).is_file() else b""
    return "arpa" if _ARPA_HEAD.search(head) else None


def open_holder(path: PathLike) -> Holder:
    if form_of(path) == "db":
        return StoreFile(Path(path).resolve())
    raise DataError(f"{path} is not a model; the model comes first, then the text")
