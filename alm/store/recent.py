"""Reading and writing n-gram rows, of which the recently changed stand apart.

A little more text changes a row on nearly every page of a table, and SQLite writes whole pages.
So a changed row goes to the table's end, under its key plus RECENT, and supersedes any row under
the plain key. Each change also sweeps the next stretch of the table, in proportion to its own
size, and moves the recent rows of that stretch into place. No change pays for the whole table.
"""

import sqlite3
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from alm.runtime.arrays import Bools, Ints, positions_in
from alm.runtime.threads import together
from alm.store import rows

RECENT = 1 << 62
# Rows swept for each row that changes. On average, half of 1 / _PACE of the rows are then recent.
_PACE = 6
# SQLite keeps a copy of each page that a statement changes, until the statement ends.
_MOVED = 1 << 13


def current(table: str, row: str, low: str, span: int = 1) -> str:
    """SQL for: `row` is not superseded, and its plain key is in `range(low, low + span)`."""
    starts = f"({low})", f"({low}) + (1 << 62)"
    tests = [f"= {s}" if span == 1 else f"BETWEEN {s} AND {s} + {span - 1}" for s in starts]
    newest = f"{row}.key >> 62 OR {row}.key + (1 << 62) NOT IN (SELECT key FROM {table})"
    return f"({row}.key {tests[0]} OR {row}.key {tests[1]}) AND ({newest})"


def fetch(
    connections: Sequence[sqlite3.Connection], table: str, columns: Sequence[str], keys: Ints
) -> tuple[Ints, Bools]:
    """An array for each column, with 0 where a key has no row; and which keys have one.

    The connections all see one state, and each takes a share of the keys.
    """
    values, found = np.zeros((len(columns), len(keys)), np.int64), np.zeros(len(keys), bool)
    offsets = (RECENT, 0) if _has_recent(connections[0], table) else (0,)

    def fill(connection: sqlite3.Connection, order: Ints) -> None:
        for offset in offsets:
            order = order[~found[order]]
            asked = keys[order] + offset
            held = rows.matching(connection, table, columns, asked)
            places = order[np.searchsorted(asked, held[0])]
            values[:, places], found[places] = held[1:], True

    shares = np.array_split(np.argsort(keys, kind="stable"), len(connections))
    together(*(partial(fill, *pair) for pair in zip(connections, shares, strict=True)))
    return values, found


def matching(
    connection: sqlite3.Connection, table: str, columns: Sequence[str], keys: Ints, span: int
) -> Ints:
    """The keys and columns of the rows in `range(key, key + span)`, for each of the sorted keys."""
    settled = rows.matching(connection, table, columns, keys, span)
    if not _has_recent(connection, table):
        return settled
    recent = rows.matching(connection, table, columns, keys + RECENT, span)
    recent[0] -= RECENT
    return np.hstack([settled[:, positions_in(recent[0], settled[0]) < 0], recent])


class Writer:
    """Changes about `changing` rows of the counts of order n, which have these columns."""

    def __init__(
        self, connection: sqlite3.Connection, n: int, columns: Sequence[str], changing: int
    ) -> None:
        self._connection, self._table, self._columns = connection, f"counts_{n}", columns
        self._low, self._high = 0, RECENT
        if n < 2:  # these tables are small, and their rows always in place
            return
        [(size, swept)] = connection.execute("SELECT ngrams, swept FROM orders WHERE n = ?", [n])
        if _PACE * changing < size:
            self._low, self._high = swept, self._last_of(_PACE * changing, swept, RECENT - 1) + 1
        connection.execute("UPDATE orders SET swept = ? WHERE n = ?", [self._high % RECENT, n])
        self._sweep(self._low + RECENT, self._high - 1 + RECENT)

    def put(self, keys: Ints, columns: Mapping[str, Ints]) -> None:
        swept = (keys >= self._low) & (keys < self._high)
        values = [np.where(swept, keys, keys + RECENT), *map(columns.__getitem__, self._columns)]
        rows.put(self._connection, self._table, values)

    def delete(self, keys: Ints) -> None:
        rows.delete(self._connection, self._table, keys)
        if _has_recent(self._connection, self._table):
            rows.delete(self._connection, self._table, keys + RECENT)

    def _sweep(self, first: int, last: int) -> None:
        """Twice as fast as an UPDATE of the keys."""
        source = f"FROM {self._table} WHERE key BETWEEN ? AND ?"
        moved = f"SELECT key - {RECENT}, {', '.join(self._columns)} {source}"
        while first <= last:
            span = first, self._last_of(_MOVED, first, last)
            self._connection.execute(f"INSERT OR REPLACE INTO {self._table} {moved}", span)
            self._connection.execute(f"DELETE {source}", span)
            first = span[1] + 1

    def _last_of(self, count: int, first: int, last: int) -> int:
        """The key that ends a stretch of `count` rows from `first`; `last`, if that is sooner."""
        query = f"SELECT key FROM {self._table} WHERE key BETWEEN ? AND ? ORDER BY key LIMIT ?, 1"
        [key] = self._connection.execute(query, [first, last, count - 1]).fetchone() or [last]
        return int(key)


def _has_recent(connection: sqlite3.Connection, table: str) -> bool:
    return bool(connection.execute(f"SELECT 1 FROM {table} WHERE key >= {RECENT}").fetchone())
