"""Between a trie and the keyed rows of a store, for counts and probabilities alike."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from alm.ngrams.assembly import assemble
from alm.ngrams.trie import MAX_NODES, Trie
from alm.ngrams.vocabulary import MAX_WORDS, WORD_BITS
from alm.runtime import memory
from alm.runtime.arrays import Bools, Ints
from alm.runtime.errors import DataError
from alm.runtime.threads import blocks, parallel_map
from alm.store import header, recent, schema
lazy from alm.store.page_reader import page_reader

ROWS = 1 << 18
"""Handled at a time."""


def keys_of(context_nodes: Ints, numbers: Ints) -> Ints:
    return context_nodes.astype(np.int64) << WORD_BITS | numbers


@dataclass(frozen=True, eq=False)
class Stored:
    """What a store holds for each node of a trie: 0 where it has no row."""

    numbers: Ints
    """The store's number of each word."""
    found: Bools
    columns: dict[str, Ints]
    """With `node` among them, which may end with the last context."""

    def keys(self, trie: Trie, nodes: Ints) -> Ints:
        """Of some of the n-grams that were found."""
        return keys_of(
            self.columns["node"][trie.parents_of(nodes)], self.numbers[trie.words[nodes]]
        )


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
    found = memory.zeros(len(trie), bool)
    columns = {name: memory.zeros(len(trie), np.int64) for name in ("node", *wanted)}
    readers = [connection, *helpers]

    def fetch(n: int, nodes: Ints, candidates: Ints) -> None:
        names = [name for name in schema.columns(kind, n, trie.order) if name in columns]
        values, found[nodes] = recent.fetch(readers, f"{kind}_{n}", names, candidates)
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
    return Stored(numbers, found, columns)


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
    sizes = [1, *header.read_sizes(connection)]
    shelf = memory.Shelf()
    # By column and order, the values in the table's own sequence, in which the recent come last.
    pieces = {name: [list[Ints]() for _ in range(order + 1)] for name in ("node", *wanted)}

    def level(n: int) -> tuple[Ints, Ints]:
        names = [name for name in schema.columns(kind, n, order) if name in pieces]
        row_of = _rows_by_node(pieces["node"][n - 1], n) if n else np.zeros(1, np.int32)

        def split(stretch: Sequence[Ints]) -> list[Ints]:
            keys, *values = stretch
            contexts = _at(row_of, (keys & recent.RECENT - 1) >> WORD_BITS, n)
            words = _at(word_of, keys & MAX_WORDS - 1, n) if n else keys
            return [contexts, words, *map(_smallest, values)]

        parents, words = (memory.Column(np.int32, sizes[n] * 3 // 2) for _ in range(2))
        for contexts, last_words, *values in parallel_map(split, pages.scan(f"{kind}_{n}", names)):
            parents.append(contexts)
            words.append(last_words)
            for name, piece in zip(names, values, strict=True):
                pieces[name][n].append(shelf.keep(piece))
        return parents.finish(), words.finish()

    with page_reader(connection) as pages:
        root, _ = level(0)
        trie, nodes = assemble(len(numbers), map(level, range(1, order + 1)))
    nodes.insert(0, root)

    def gathered(name: str) -> Ints:
        levels = pieces.pop(name)
        dtype = np.result_type(np.int32, *{piece.dtype for own in levels for piece in own})
        column = memory.zeros(trie.contexts if name == "node" else len(trie), dtype)
        for own, places in zip(levels, nodes, strict=True):
            for piece in own:
                column[places[: len(piece)]] = piece
                places = places[len(piece) :]
        return column

    found = memory.full(len(trie), True, bool)
    found[: trie.starts[2]] = False
    found[root] = found[nodes[1]] = True
    names = list(pieces)
    columns = dict(zip(names, parallel_map(gathered, names), strict=True))
    return trie, Stored(numbers, found, columns)


def _smallest(values: Ints) -> Ints:
    """A copy in the narrowest signed type that holds them."""
    return values.astype(np.min_scalar_type(min(int(values.min()), ~int(values.max()), -1)))


def _rows_by_node(pieces: Sequence[Ints], n: int) -> Ints:
    """For each node number, the place of a row that has it, or -1."""
    _check(n, all(piece.min() >= 0 and piece.max() < MAX_NODES for piece in pieces))
    row_of = memory.full(max((int(piece.max()) for piece in pieces), default=0) + 1, -1, np.int32)
    for piece, start in zip(pieces, accumulate(map(len, pieces), initial=0), strict=False):
        row_of[piece] = np.arange(start, start + len(piece))
    return row_of


def _at(table: Ints, indexes: Ints, n: int) -> Ints:
    _check(n, indexes.max() < len(table))
    _check(n, (found := table.take(indexes)).min() >= 0)
    return found


def _check(n: int, sound: object) -> None:
    """Compiled kernels check no bounds, so a row that points nowhere must not reach them."""
    if not sound:
        raise DataError(f"the store is damaged: a row of order {n} has no context or no word")
