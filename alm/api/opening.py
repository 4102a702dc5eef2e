"""Telling a model's form from its content, and opening it."""

import os
import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from alm.container import MAGIC
from alm.formats.heads import head_of, refuse_foreign
from alm.model.source import ModelSource
from alm.runtime.errors import DataError
from alm.runtime.files import STANDARD_STREAM, PathLike, extension
from alm.store.connection import is_database
from alm.store.file import StoreFile
lazy from alm.container.reader import Container
lazy from alm.formats.arpa_reader import read_arpa

COUNT_FILES = ("counts", "ngrams", "map", "vocab")
"""The extensions that say that a file holds counts."""

_ARPA_HEAD = re.compile(rb"^[ \t]*\\data\\\s+ngram\s", re.MULTILINE | re.IGNORECASE)


class Holder(Protocol):
    """Where a model is kept. A store may change from one snapshot to the next."""

    def snapshot(self) -> AbstractContextManager[ModelSource]: ...


def form_of(path: PathLike) -> str | None:
    """`db`, `alm` or `arpa`, or None for a file that is no model."""
    if not Path(path).exists():
        raise DataError(f"{os.fspath(path)}: no such file")
    if is_database(path):
        return "db"
    if Path(path).is_file():
        with Path(path).open("rb") as file:
            if file.read(4) == MAGIC[:4]:
                return "alm"
    return "arpa" if Path(path).is_file() and _ARPA_HEAD.search(head_of(path)) else None


def is_arpa(path: PathLike) -> bool:
    """Whether to read this as an ARPA file: it looks like one, is named like one, or is a pipe."""
    if path == STANDARD_STREAM:
        return True
    if form := form_of(path):
        return form == "arpa"
    return not Path(path).is_dir() and (extension(path) == "arpa" or not Path(path).is_file())


def open_holder(path: PathLike) -> Holder:
    if is_arpa(path):
        return read_arpa(path)
    if form_of(path) == "db":
        return StoreFile(Path(path).resolve())
    if form_of(path) == "alm":
        return Container(path)
    raise _no_model(path)


def _no_model(path: PathLike) -> DataError:
    if Path(path).is_file():
        refuse_foreign(os.fspath(path), head_of(path))
    if extension(path) == "alm":
        return DataError(
            f"{path} is not one of alm's containers; if ANYKS ALM wrote it, have that tool "
            "unpack it, with -r-bin and either -w-arpa, or -w-map and -w-vocab"
        )
    if extension(path) in COUNT_FILES:
        return DataError(f"{path} is not a model; put its counts in a store with `alm merge`")
    return DataError(f"{path} is not a model; the model comes first, then the text")
