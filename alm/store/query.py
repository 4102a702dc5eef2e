"""The user's own SQL, which may only read."""

import math
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from alm.runtime.errors import DataError
from alm.runtime.files import PathLike
from alm.store.connection import reading

_READS = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
_PRAGMAS = ("table_info", "table_xinfo", "table_list", "index_list", "index_info", "page_count")
_STEPS_BETWEEN_INTERRUPTS = 1 << 16


@contextmanager
def run_query(
    path: PathLike, query: str, parameters: Sequence[Any] | Mapping[str, Any] = ()
) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    """The names of the result's columns, and its rows."""
    with reading(path) as connection:
        # Not every build of SQLite has the logarithm that the `vocabulary` view uses.
        connection.create_function("ln", 1, _ln, deterministic=True)
        # SQLite sets up table-valued functions on first use, with steps that look like writes.
        connection.execute("SELECT 1 FROM json_each('[]'), json_tree('[]'), pragma_table_info('')")
        connection.set_authorizer(_authorize)
        # Python notices Ctrl-C only while it runs code of its own.
        connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_INTERRUPTS)
        cursor = connection.cursor()
        try:
            cursor.execute(query, parameters)
            yield [column[0] for column in cursor.description or ()], cursor
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            if code in (sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY):
                raise DataError("sql is read-only: this statement could change the store") from None
            raise DataError(f"SQL error: {error}") from None
        finally:
            cursor.close()
            connection.set_authorizer(None)


def _ln(value: float | None) -> float | None:
    return math.log(value) if value and value > 0 else None


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    reads = action in _READS or (action == sqlite3.SQLITE_PRAGMA and subject in _PRAGMAS)
    return sqlite3.SQLITE_OK if reads else sqlite3.SQLITE_DENY
