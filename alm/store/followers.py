"""All the followers of the contexts that a text touches, for the smoothings that need them."""

import json
import sqlite3
from collections.abc import Iterator, Sequence

import numpy as np

from alm.ngrams.assembly import assemble
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import MAX_WORDS, WORD_BITS
from alm.runtime.arrays import Ints, positions_in
from alm.runtime.errors import DataError
from alm.store import recent, schema
from alm.store.source import Part
from alm.store.words import find_words


def with_followers(
    connection: sqlite3.Connection, part: Part, wanted: Sequence[str]
) -> tuple[Trie, dict[str, Ints], Ints]:
    """The wider trie, the columns of its rows, and the node there of each of the part's nodes.

    It has every word, since all follow the empty context. Both must have the column `count`.
    """
    [(listed,)] = connection.execute("SELECT json_group_array(number) FROM words")
    numbers, narrow = np.sort(json.loads(listed)), part.trie
    tables: list[dict[str, Ints]] = []

    def levels() -> Iterator[tuple[Ints, Ints]]:
        contexts = part.stored.columns["node"][:1]
        for n in range(1, narrow.order + 1):
            level = narrow.level(n - 1)
            asked = np.sort(part.stored.columns["node"][level][part.stored.found[level]])
            names = [c for c in schema.columns("counts", n, narrow.order) if c in ("node", *wanted)]
            starts = asked.astype(np.int64) << WORD_BITS
            keys, *values = recent.matching(connection, f"counts_{n}", names, starts, MAX_WORDS)
            tables.append(dict(zip(names, values, strict=True)))
            order = np.argsort(contexts)
            parents = order[_checked(positions_in(contexts[order], keys >> WORD_BITS))]
            yield parents, _checked(positions_in(numbers, keys & MAX_WORDS - 1))
            contexts = tables[-1].get("node", contexts)

    trie, nodes = assemble(len(numbers), levels())
    _checked(trie.suffixes)
    columns: dict[str, Ints] = {name: np.zeros(len(trie), np.int64) for name in wanted}
    for table, places in zip(tables, nodes, strict=True):
        for name in columns.keys() & table.keys():
            columns[name][places] = table[name]
    columns["count"][0] = part.stored.columns["count"][0]
    words = positions_in(numbers, find_words(connection, part.vocabulary.words))
    places = np.zeros(len(narrow), np.int32)
    for n in range(1, narrow.order + 1):
        level = narrow.level(n)
        places[level] = trie.child(places[narrow.parents(n)], words[narrow.words[level]])
    return trie, columns, _checked(places)


def _checked(places: Ints) -> Ints:
    if places.min(initial=0) < 0:
        raise DataError("the store is damaged: an n-gram lacks its context, suffix or word")
    return places
