"""Casings as a store keeps them: an n-gram's only one in its row, several in the rank table."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from alm.ngrams.casings import LOWER, Casings, Shape, claim_mixed
from alm.ngrams.trie import Trie
from alm.runtime import memory
from alm.runtime.arrays import Ints
from alm.runtime.threads import blocks
from alm.store import rows
from alm.store.levels import ROWS, Stored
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
    several = memory.computed(
        len(own.nodes), bool, lambda at: own.counts[at] != counts[own.nodes[at]]
    )
    return own.select(several)


def read_casings(connection: sqlite3.Connection, trie: Trie, stored: Stored) -> Casings:
    """The casings of the stored rows, without the shapes behind mixed ones."""
    column, counts = stored.columns["casing"], stored.columns["count"]

    def pieces() -> Iterator[Casings]:
        for n in range(1, trie.order + 1):
            for start, stop in blocks(trie.starts[n], trie.starts[n + 1], ROWS):
                cased = np.flatnonzero(column[start:stop] != LOWER) + start
                several, only = cased[column[cased] == SEVERAL], cased[column[cased] != SEVERAL]
                order = np.argsort(keys := stored.keys(trie, several))
                keys, several, table = keys[order], several[order], f"casings_{n}"
                found, codes, seen = rows.matching(connection, table, ("casing", "count"), keys)
                ranked = Casings(several[np.searchsorted(keys, found)], codes, seen)
                yield Casings.total([Casings(only, column[only], counts[only]), ranked])

    return Casings.joined(pieces(), 2 * len(trie), {})


def with_mixed(connection: sqlite3.Connection, casings: Casings) -> Casings:
    query = """SELECT json_group_object(casing, json(shapes))
        FROM json_each(?) CROSS JOIN mixed_casings ON casing = value"""
    claim_mixed(len(codes := casings.mixed_codes()))
    [(found,)] = connection.execute(query, [as_json(codes)])
    mixed = {int(code): shapes for code, shapes in json.loads(found).items()}
    return Casings(casings.nodes, casings.codes, casings.counts, mixed)


def add_mixed(connection: sqlite3.Connection, mixed: Mapping[int, Sequence[Shape]]) -> None:
    statement = "INSERT OR IGNORE INTO mixed_casings SELECT key, value FROM json_each(?)"
    connection.execute(statement, [json.dumps(mixed, ensure_ascii=False, sort_keys=True)])
