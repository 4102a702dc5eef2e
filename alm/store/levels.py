"""Between a trie and the keyed rows of a store, for counts and probabilities alike."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alm.ngrams.assembly import assemble
from alm.ngrams.counts import narrowed
from alm.ngrams.trie import MAX_NODES, Trie
from alm.ngrams.vocabulary import MAX_WORDS, WORD_BITS
from alm.runtime import memory
from alm.runtime.arrays import Bools, Ints
from alm.runtime.errors import DataError
from alm.runtime.threads import blocks
from alm.store import header, recent, schema

ROWS = 1 << 18
"""Handled at a time."""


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
    helpers: Sequence[sqlite3.Connection] = (),
) -> Stored:
    """Fetch the rows of a trie's n-grams, where word w has the number `numbers[w]`, or -1.

    `helpers` see the same state, and share the work.
    """
    keys, found = memory.full(len(trie), -1, np.int64), memory.zeros(len(trie), bool)
    columns = {name: memory.zeros(len(trie), np.int64) for name in ("node", *wanted)}
    readers = [connection, *helpers]

    def fetch(n: int, nodes: Ints, candidates: Ints) -> None:
        names = [name for name in schema.columns(kind, n, trie.order) if name in columns]
        values, found[nodes] = recent.fetch(readers, f"{kind}_{n}", names, candidates)
        keys[nodes] = np.where(found[nodes], candidates, -1)
        for name, column in zip(names, values, strict=True):
            columns[name][nodes] = column

    fetch(0, np.zeros(1, int), np.zeros(1, int))
    for n in range(1, trie.order + 1):
        for start, stop in blocks(trie.starts[n], trie.starts[n + 1], ROWS):
            parents = trie.parents_between(start, stop)
            words = numbers[trie.words[start:stop]]
            # An n-gram can be there only if its prefix and its suffix are.
            known = found[parents] & found[trie.suffixes[start:stop]] if n > 1 else words >= 0
            candidates = keys_of(columns["node"][parents[known]], words[known])
            fetch(n, np.flatnonzero(known) + start, candidates)
    return Stored(keys, found, columns)


def load(
    connection: sqlite3.Connection,
    kind: schema.Kind,
    order: int,
    numbers: Ints,
    wanted: Sequence[str],
) -> tuple[Trie, Stored]:
    """Read every row, where the trie's word w is to be the store's word `numbers[w]`."""
    from alm.store.page_reader import page_reader

    word_of = np.full(numbers.max() + 1, -1, np.int32)
    word_of[numbers] = np.arange(len(numbers))
    sizes = [1, *header.read_sizes(connection)]
    tables: list[dict[str, Ints]] = []
    settled: list[int] = []

    def read(n: int) -> dict[str, Ints]:
        names = [name for name in schema.columns(kind, n, order) if name in ("node", *wanted)]
        columns = {name: memory.Column(np.int64, sizes[n] * 3 // 2) for name in ("key", *names)}
        settled.append(0)
        for stretch in pages.scan(f"{kind}_{n}", names):
            settled[n] += int(stretch[0].searchsorted(recent.RECENT))
            stretch[0][:] &= recent.RECENT - 1
            for column, values in zip(columns.values(), stretch, strict=True):
                column.append(values)
        tables.append({name: narrowed(column.finish()) for name, column in columns.items()})
        return tables[-1]

    def level(n: int) -> tuple[Ints, Ints]:
        contexts, keys = tables[-1].pop("node"), read(n)["key"]
        _check(n, contexts.min(initial=0) >= 0 and contexts.max(initial=0) < MAX_NODES)
        row_of = memory.full(contexts.max(initial=0) + 1, -1, np.int32)
        for start, stop in blocks(0, len(contexts)):
            row_of[contexts[start:stop]] = np.arange(start, stop)
        return (
            memory.computed(len(keys), np.int32, lambda at: _at(row_of, keys[at] >> WORD_BITS, n)),
            memory.computed(
                len(keys), np.int32, lambda at: _at(word_of, keys[at] & MAX_WORDS - 1, n)
            ),
        )

    with page_reader(connection) as pages:
        read(0)
        trie, nodes = assemble(len(numbers), map(level, range(1, order + 1)))
    nodes.insert(0, np.zeros(len(tables[0]["key"]), np.int32))

    def gathered(name: str, missing: int) -> Ints:
        levels = {n: table.pop(name) for n, table in enumerate(tables) if name in table}
        column = memory.full(len(trie), missing, np.result_type(np.int32, *levels.values()))
        for n, values in levels.items():
            for layer in (slice(settled[n]), slice(settled[n], None)):  # the recent rows win
                memory.put(column, nodes[n][layer], values[layer])
        return column

    keys = gathered("key", -1)
    found = memory.computed(len(trie), bool, lambda at: keys[at] >= 0)
    return trie, Stored(keys, found, {name: gathered(name, 0) for name in wanted})


def _at(table: Ints, indexes: Ints, n: int) -> Ints:
    _check(n, indexes.max() < len(table))
    _check(n, (found := table.take(indexes)).min() >= 0)
    return found


def _check(n: int, sound: object) -> None:
    """Compiled kernels check no bounds, so a row that points nowhere must not reach them."""
    if not sound:
        raise DataError(f"the store is damaged: a row of order {n} has no context or no word")
