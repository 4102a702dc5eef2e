"""Moving columns of integers between arrays and tables, with no Python object for each row."""

import json
import sqlite3
from collections.abc import Iterator, Sequence

import numpy as np

from alm.runtime.arrays import Array, Ints
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import blocks

_BATCH = 1 << 18
_VARIABLES = 2000
_COMMA, _MINUS, _DIGIT = b",-0"


def matching(
    connection: sqlite3.Connection, table: str, columns: Sequence[str], keys: Ints, span: int = 1
) -> Ints:
    """The keys and columns of all rows with a key in `range(key, key + span)`, for each key."""
    test = "= j.value" if span == 1 else f"BETWEEN j.value AND j.value + {span - 1}"
    source = f"json_each(?) AS j CROSS JOIN {table} AS t ON t.key {test}"
    found = [_select(connection, columns, source, part) for part in _as_json(keys)]
    return np.hstack([np.zeros((len(columns) + 1, 0), np.int64), *found])


def put(connection: sqlite3.Connection, table: str, columns: Sequence[Array]) -> None:
    """Insert or replace rows. `table` names the columns, as INSERT does, unless all are given."""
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


def _select(connection: sqlite3.Connection, columns: Sequence[str], source: str, keys: str) -> Ints:
    lists = [f"CAST(group_concat(t.{column}) AS BLOB)" for column in ("key", *columns)]
    query = f"SELECT count(*), {', '.join(lists)} FROM {source}"
    count, *texts = connection.execute(query, [keys]).fetchone()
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
