"""Moving columns of integers between arrays and tables, with no Python object for each row."""

import json
import sqlite3
from collections.abc import Iterator, Sequence

import numpy as np

from alm.runtime.arrays import Array, Bools, Ints
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import blocks, parallel_map

_BATCH = 1 << 18
_VARIABLES = 2000
_LARGEST_KEY = (1 << 63) - 1
_COMMA, _MINUS, _DIGIT = b",-0"
_Texts = tuple[int, list[bytes]]
"""A number of rows, and each column as text."""


def fetch(
    connection: sqlite3.Connection, table: str, columns: Sequence[str], keys: Ints
) -> tuple[Ints, Bools]:
    """An array for each column, with 0 where a key has no row; and which keys have one."""
    order = np.argsort(keys, kind="stable")
    rows = matching(connection, table, columns, keys[order])
    places = order[np.searchsorted(keys[order], rows[0])]
    values, found = np.zeros((len(columns), len(keys)), np.int64), np.zeros(len(keys), bool)
    values[:, places], found[places] = rows[1:], True
    return values, found


def matching(
    connection: sqlite3.Connection, table: str, columns: Sequence[str], keys: Ints, span: int = 1
) -> Ints:
    """The keys and columns of all rows with a key in `range(key, key + span)`, for each key."""
    test = "= j.value" if span == 1 else f"BETWEEN j.value AND j.value + {span - 1}"
    source = f"json_each(?) AS j CROSS JOIN {table} AS t ON t.key {test}"
    found = [_parsed(_select(connection, columns, source, [part])) for part in _as_json(keys)]
    return np.hstack([np.zeros((len(columns) + 1, 0), np.int64), *found])


def scan(connection: sqlite3.Connection, table: str, columns: Sequence[str]) -> Iterator[Ints]:
    """The keys and columns of a whole table, a stretch of rows at a time."""

    def texts() -> Iterator[_Texts]:
        low = 0
        query = f"SELECT key FROM {table} WHERE key >= ? ORDER BY key LIMIT 1 OFFSET {_BATCH}"
        source = f"{table} AS t WHERE t.key >= ? AND t.key < ?"
        while low < _LARGEST_KEY:
            (high,) = connection.execute(query, [low]).fetchone() or (_LARGEST_KEY,)
            yield _select(connection, columns, source, [low, high])
            low = high

    return parallel_map(_parsed, texts())


def put(connection: sqlite3.Connection, table: str, columns: Sequence[Ints]) -> None:
    """Insert or replace rows, given every column of the table."""
    order = np.argsort(columns[0], kind="stable")
    row = f"({','.join('?' * len(columns))})"
    per_statement = _VARIABLES // len(columns)

    def statement(count: int) -> str:
        return f"INSERT OR REPLACE INTO {table} VALUES {','.join([row] * count)}"

    for start, stop in blocks(0, len(order), 64 * per_statement):
        values = np.column_stack([column[order[start:stop]] for column in columns])
        whole = len(values) - len(values) % per_statement
        batches = values[:whole].reshape(-1, per_statement * len(columns)).tolist()
        if batches:
            connection.executemany(statement(per_statement), batches)
        if whole < len(values):
            connection.execute(statement(len(values) - whole), values[whole:].ravel().tolist())


def delete(connection: sqlite3.Connection, table: str, keys: Ints, column: str = "key") -> None:
    statement = f"DELETE FROM {table} WHERE {column} IN (SELECT value FROM json_each(?))"
    connection.executemany(statement, ([part] for part in _as_json(keys)))


def _as_json(keys: Ints) -> Iterator[str]:
    for start, stop in blocks(0, len(keys), _BATCH):
        yield json.dumps(keys[start:stop].tolist(), separators=(",", ":"))


def _select(
    connection: sqlite3.Connection, columns: Sequence[str], source: str, parameters: list[object]
) -> _Texts:
    lists = [f"CAST(group_concat(t.{column}) AS BLOB)" for column in ("key", *columns)]
    query = f"SELECT count(*), {', '.join(lists)} FROM {source}"
    count, *texts = connection.execute(query, parameters).fetchone()
    return count, texts


def _parsed(selected: _Texts) -> Ints:
    count, texts = selected
    values = np.zeros((len(texts), count), np.int64)
    for text, column in zip(texts if count else [], values, strict=False):
        _parse_integers(column, np.frombuffer(text, np.uint8))
    return values


@kernel_over(0)
def _parse_integers(values: Array, text: Array) -> None:
    at = 0
    for i in range(len(values)):
        negative = at < len(text) and text[at] == _MINUS
        value = 0
        at += negative
        while at < len(text) and text[at] != _COMMA:
            value = 10 * value + text[at] - _DIGIT
            at += 1
        values[i] = -value if negative else value
        at += 1
