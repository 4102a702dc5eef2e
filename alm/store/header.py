"""The small tables that describe a store as a whole."""

import json
import sqlite3
from collections.abc import Mapping
from typing import Any

import numpy as np

from alm.ngrams.statistics import MAX_TALLIED
from alm.runtime.arrays import Ints


def read_settings(connection: sqlite3.Connection) -> dict[str, Any]:
    return {key: json.loads(value) for key, value in connection.execute("SELECT * FROM settings")}


def write_settings(connection: sqlite3.Connection, settings: Mapping[str, Any]) -> None:
    pairs = [(key, json.dumps(value, ensure_ascii=False)) for key, value in settings.items()]
    connection.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", pairs)


def read_sizes(connection: sqlite3.Connection) -> list[int]:
    """The number of n-grams of each order from 1."""
    return [size for (size,) in connection.execute("SELECT ngrams FROM orders ORDER BY n")]


def grow_order(connection: sqlite3.Connection, n: int, ngrams: int, nodes: int) -> int:
    """Count new n-grams, and hand out node numbers. Returns the first of those."""
    connection.execute("INSERT OR IGNORE INTO orders VALUES (?, 0, 0, 0)", [n])
    (first,) = connection.execute("SELECT nodes FROM orders WHERE n = ?", [n]).fetchone()
    statement = "UPDATE orders SET ngrams = ngrams + ?, nodes = nodes + ? WHERE n = ?"
    connection.execute(statement, [int(ngrams), int(nodes), n])
    return int(first)


def read_counts_of_counts(connection: sqlite3.Connection, column: str) -> Ints:
    """`column` is raw or adjusted."""
    rows = np.array(
        connection.execute(f"SELECT n, count, {column} FROM counts_of_counts").fetchall()
    )
    tallies = np.zeros((rows[:, 0].max() + 1, MAX_TALLIED + 1), np.int64)
    tallies[rows[:, 0], rows[:, 1]] = rows[:, 2]
    return tallies


def add_counts_of_counts(connection: sqlite3.Connection, raw: Ints, adjusted: Ints) -> None:
    statement = """INSERT INTO counts_of_counts VALUES (?, ?, ?, ?) ON CONFLICT (n, count)
        DO UPDATE SET raw = raw + excluded.raw, adjusted = adjusted + excluded.adjusted"""
    cells = [(n, r) for n in range(1, len(raw)) for r in range(1, MAX_TALLIED + 1)]
    connection.executemany(statement, [(*at, int(raw[at]), int(adjusted[at])) for at in cells])
