"""Between a trie and the keyed rows of a store, for counts and probabilities alike."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from alm.ngrams.assembly import assemble
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import MAX_WORDS, WORD_BITS
from alm.runtime.arrays import Bools, Ints
from alm.runtime.errors import DataError
from alm.store import rows, schema


def keys_of(context_nodes: Ints, numbers: Ints) -> Ints:
    return context_nodes.astype(np.int64) << WORD_BITS | numbers


@dataclass(frozen=True, eq=False)
class Stored:
    """What a store holds for each node of a trie: 0, and the key -1, where it has no row."""

    keys: Ints
    found: Bools
    columns: dict[str, Ints]


def look_up(
    connection: sqlite3.Connection,
    kind: schema.Kind,
    trie: Trie,
    numbers: Ints,
    wanted: Sequence[str],
) -> Stored:
    """Fetch the rows of a trie's n-grams, where word w has the number `numbers[w]`, or -1."""
    keys, found = np.full(len(trie), -1), np.zeros(len(trie), bool)
    columns: dict[str, Ints] = {name: np.zeros(len(trie), np.int64) for name in ("node", *wanted)}
    nodes, candidates = np.zeros(1, int), np.zeros(1, int)
    for n in range(trie.order + 1):
        if n:
            level, parents = trie.level(n), trie.parents(n)
            # An n-gram can be there only if its prefix and its suffix are.
            known = (numbers >= 0) if n == 1 else found[parents] & found[trie.suffixes[level]]
            nodes = np.flatnonzero(known) + level.start
            candidates = keys_of(columns["node"][parents[known]], numbers[trie.words[nodes]])
        names = [name for name in schema.columns(kind, n, trie.order) if name in columns]
        values, found[nodes] = rows.fetch(connection, f"{kind}_{n}", names, candidates)
        keys[nodes] = np.where(found[nodes], candidates, -1)
        for name, column in zip(names, values, strict=True):
            columns[name][nodes] = column
    return Stored(keys, found, columns)


def load(
    connection: sqlite3.Connection,
    kind: schema.Kind,
    order: int,
    numbers: Ints,
    wanted: Sequence[str],
) -> tuple[Trie, Stored]:
    """Read every row, where the trie's word w is to be the store's word `numbers[w]`."""
    word_of = np.full(numbers.max() + 1, -1, np.int32)
    word_of[numbers] = np.arange(len(numbers))
    tables: list[dict[str, Ints]] = []

    def read(n: int) -> dict[str, Ints]:
        names = [name for name in schema.columns(kind, n, order) if name in ("node", *wanted)]
        values = rows.scan(connection, f"{kind}_{n}", names)
        tables.append(dict(zip(["key", *names], values, strict=True)))
        return tables[-1]

    def levels() -> Iterator[tuple[Ints, Ints]]:
        contexts = read(0)["node"]
        for n in range(1, order + 1):
            row_of = np.full(contexts.max(initial=0) + 1, -1, np.int32)
            row_of[contexts] = np.arange(len(contexts))
            table = read(n)
            parents = _checked(row_of, table["key"] >> WORD_BITS, n)
            yield parents, _checked(word_of, table["key"] & MAX_WORDS - 1, n)
            contexts = table.get("node", contexts)

    trie, nodes = assemble(len(numbers), levels())
    nodes.insert(0, np.zeros(len(tables[0]["key"]), int))
    keys = np.full(len(trie), -1)
    columns = {"key": keys, **{name: np.zeros(len(trie), np.int64) for name in wanted}}
    while tables:
        table, places = tables.pop(), nodes.pop()
        for name in columns.keys() & table.keys():
            columns[name][places] = table[name]
    return trie, Stored(keys, keys >= 0, columns)


def _checked(table: Ints, indexes: Ints, n: int) -> Ints:
    """Compiled kernels check no bounds, so a row that points nowhere must not reach them."""
    if indexes.max(initial=0) < len(table) and (found := table[indexes]).min(initial=0) >= 0:
        return found
    raise DataError(f"the store is damaged: a row of order {n} has no context or no word")
