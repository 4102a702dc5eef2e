"""Casings as a store keeps them: an n-gram's only one in its row, several in the rank table."""

import json
import sqlite3
from collections.abc import Mapping, Sequence

import numpy as np

from alm.ngrams.casings import LOWER, Casings, Shape
from alm.ngrams.trie import Trie
from alm.runtime.arrays import Ints
from alm.store import rows
from alm.store.levels import Stored
from alm.store.schema import SEVERAL
from alm.store.words import as_json


def casing_column(casings: Casings, counts: Ints, nodes: slice) -> Ints:
    own = casings.within(nodes)
    column = np.zeros(nodes.stop - nodes.start, np.int64)
    column[own.nodes - nodes.start] = np.where(own.counts == counts[own.nodes], own.codes, SEVERAL)
    return column


def ranked_entries(casings: Casings, counts: Ints, nodes: slice) -> Casings:
    """Those that belong in the rank table."""
    own = casings.within(nodes)
    return own.select(own.counts != counts[own.nodes])


def read_casings(connection: sqlite3.Connection, trie: Trie, stored: Stored) -> Casings:
    """The casings of the stored rows, without the shapes behind mixed ones."""
    column = stored.columns["casing"]
    only = np.flatnonzero((column != LOWER) & (column != SEVERAL))
    parts = [Casings(only, column[only], stored.columns["count"][only])]
    for n in range(1, trie.order + 1):
        nodes = np.flatnonzero(column[trie.level(n)] == SEVERAL) + trie.starts[n]
        nodes = nodes[np.argsort(stored.keys[nodes])]
        keys = stored.keys[nodes]
        found, codes, counts = rows.matching(connection, f"casings_{n}", ("casing", "count"), keys)
        parts.append(Casings(nodes[np.searchsorted(keys, found)], codes, counts))
    return Casings.total(parts)


def with_mixed(connection: sqlite3.Connection, casings: Casings) -> Casings:
    query = """SELECT json_group_object(casing, json(shapes))
        FROM json_each(?) CROSS JOIN mixed_casings ON casing = value"""
    codes = np.unique(casings.codes[casings.codes < 0]).tolist()
    [(found,)] = connection.execute(query, [as_json(codes)])
    mixed = {int(code): shapes for code, shapes in json.loads(found).items()}
    return Casings(casings.nodes, casings.codes, casings.counts, mixed)


def add_mixed(connection: sqlite3.Connection, mixed: Mapping[int, Sequence[Shape]]) -> None:
    statement = "INSERT OR IGNORE INTO mixed_casings SELECT key, value FROM json_each(?)"
    connection.execute(statement, [json.dumps(mixed, ensure_ascii=False, sort_keys=True)])
