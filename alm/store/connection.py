"""Connections and transactions.

A store is in WAL mode only while it is written, so that readers go on meanwhile. Whichever
connection closes last puts it back in rollback mode: one file, which opens in a read-only folder.
The file is never opened but through SQLite, as closing it would drop the process's locks on it.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from alm.runtime.errors import DataError
from alm.runtime.files import PathLike
from alm.runtime.limits import memory_budget
from alm.runtime.report import notice
from alm.store import schema

_POLL_SECONDS = 0.02
_PATIENCE_SECONDS = 1
_LONGEST_HOLD_MILLISECONDS = 2000
_CACHE_KIB = 1 << 14


def is_database(path: PathLike) -> bool:
    """Whether the file is an SQLite database, a store or not."""
    if not Path(path).is_file() or Path(path).stat().st_size < 512:
        return False
    try:
        with closing(_connect(path)) as connection:
            connection.execute("PRAGMA application_id")
    except sqlite3.Error as error:
        return error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CANTOPEN)
    return True


def remove_stale_journals(path: PathLike) -> None:
    """SQLite would replay the journal of a deleted store into a new one of the same name."""
    for suffix in ("-wal", "-shm", "-journal"):
        journal = Path(f"{Path(path).resolve()}{suffix}")
        if journal.exists() and not is_database(path):
            journal.unlink(missing_ok=True)


@contextmanager
def reporting(path: PathLike) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) & 255 == sqlite3.SQLITE_READONLY:
            raise DataError(f"cannot write {path}: it or its folder is read-only") from error
        raise DataError(f"{path}: {error}") from error


@contextmanager
def reading(path: PathLike) -> Iterator[sqlite3.Connection]:
    """A connection that sees one state of the store, and cannot change it."""
    with _opened(path) as connection:
        connection.execute("PRAGMA query_only = ON")
        connection.execute("BEGIN")
        _execute_waiting(connection, "SELECT 1 FROM settings", path)
        yield connection


@contextmanager
def writing(path: PathLike) -> Iterator[sqlite3.Connection]:
    """The store's one write transaction, committed if the block ends without an error."""
    with _opened(path) as connection:
        # Rows are written in key order, so a larger cache would only be more memory to fill.
        mapped = f"mmap_size = {memory_budget() // 8}"
        for pragma in ("secure_delete = ON", "temp_store = MEMORY", "cache_size = -4000", mapped):
            _execute_waiting(connection, f"PRAGMA {pragma}", path)
        _execute_waiting(connection, "PRAGMA journal_mode = WAL", path, insistent=True)
        _execute_waiting(connection, "BEGIN IMMEDIATE", path)
        yield connection
        _execute_waiting(connection, "COMMIT", path)


@contextmanager
def committed(connection: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
    """A reader that sees what this connection does.

    That is the connection itself, unless it holds the write lock. It must not have written yet.
    """
    if connection.execute("PRAGMA query_only").fetchone() == (1,):
        yield connection
        return
    assert not connection.total_changes
    [(path,)] = connection.execute("SELECT CAST(file AS BLOB) FROM pragma_database_list LIMIT 1")
    with closing(_connect(path := os.fsdecode(path))) as reader:
        reader.execute("BEGIN")
        _execute_waiting(reader, "SELECT 1 FROM settings", path)
        reader.execute(f"PRAGMA mmap_size = {memory_budget() // 8}")
        yield reader


def file_uri(path: PathLike, mode: str) -> str:
    """Not by `Path.as_uri`, which loads the whole HTTP client."""
    return f"file:{quote(bytes(Path(path).resolve()), safe='')}?mode={mode}"


def _connect(path: PathLike) -> sqlite3.Connection:
    # `rw` never creates the file, and falls back to reading if the file is write-protected.
    uri = file_uri(path, "rw")
    return sqlite3.connect(uri, timeout=0, isolation_level=None, check_same_thread=False, uri=True)


@contextmanager
def _opened(path: PathLike) -> Iterator[sqlite3.Connection]:
    with reporting(path):
        connection = _connect(path)
        try:
            [(owner,)] = _execute_waiting(connection, "PRAGMA application_id", path)
            if owner != schema.APPLICATION_ID:
                raise DataError(f"{path} is an SQLite database, but not a store of alm's")
        except BaseException:
            connection.close()
            raise
        try:
            _execute_waiting(connection, f"PRAGMA cache_size = -{_CACHE_KIB}", path)
            if not _is_current(connection, path):
                _execute_waiting(connection, "BEGIN IMMEDIATE", path)
                schema.migrate(connection)
                _execute_waiting(connection, "COMMIT", path)
            yield connection
        finally:
            _close(connection, path)


def _is_current(connection: sqlite3.Connection, path: PathLike) -> bool:
    connection.execute("BEGIN")
    _execute_waiting(connection, "SELECT 1 FROM _sqlite_migrations", path)
    current = schema.is_current(connection, str(path))
    connection.rollback()
    return current


def _close(connection: sqlite3.Connection, path: PathLike) -> None:
    with closing(connection):
        at_rest = _leave_wal(connection)
    # Two that close at once each see the other. The log is gone if none is left by now.
    if not at_rest and not Path(f"{Path(path).resolve()}-wal").exists():
        with suppress(sqlite3.Error), closing(_connect(path)) as again:
            _leave_wal(again)


def _leave_wal(connection: sqlite3.Connection) -> bool:
    try:
        connection.rollback()
        if connection.execute("PRAGMA journal_mode").fetchall() == [("wal",)]:
            connection.executescript("PRAGMA query_only = OFF; PRAGMA journal_mode = DELETE")
    except sqlite3.Error:  # another connection is open, or this one may not write
        return False
    return True


def _execute_waiting(
    connection: sqlite3.Connection, statement: str, path: PathLike, insistent: bool = False
) -> list[tuple[object, ...]]:
    """Waits here and not in SQLite, where Ctrl-C would go unheard.

    Entering WAL mode needs a moment without readers, which a busy store never has. So an
    `insistent` try waits in SQLite too, longer each time, which holds new readers back.
    """
    tell_at: float | None = time.monotonic() + _PATIENCE_SECONDS
    milliseconds = 0
    while True:
        try:
            connection.execute(f"PRAGMA busy_timeout = {milliseconds}")
            return connection.execute(statement).fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 255 != sqlite3.SQLITE_BUSY:
                raise
        finally:
            connection.execute("PRAGMA busy_timeout = 0")
        if tell_at and time.monotonic() > tell_at:
            notice(
                f"waiting for another program that is {'using' if insistent else 'writing'} {path}"
            )
            tell_at = None
        milliseconds = insistent * min(2 * milliseconds + 10, _LONGEST_HOLD_MILLISECONDS)
        time.sleep(_POLL_SECONDS + milliseconds / 4000)
