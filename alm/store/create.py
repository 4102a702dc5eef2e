"""Writing a new store from arrays: the small tables through SQLite, the n-gram rows as pages."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from alm.model.backoff import BackoffModel
from alm.ngrams.counts import Counts
from alm.ngrams.spelled import capitals_anywhere
from alm.ngrams.statistics import Statistics, count_counts
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime.arrays import Ints
from alm.runtime.limits import memory_budget
from alm.runtime.spills import spilling
from alm.runtime.threads import blocks, together
from alm.store import casing_rows, header, ledger, rows, schema, words
from alm.store.levels import ROWS, keys_of
from alm.store.pages import PageWriter
from alm.store.probabilities import to_fixed
from alm.store.spill import spill_database, unname

_ROWS = 1 << 15
type Columns = Callable[[int, int, int], list[Ints]]
"""Gives the columns after the key for the nodes `start:stop` of order n."""


def write_counts(
    stream: BinaryIO,
    counts: Counts,
    statistics: Statistics,
    settings: Mapping[str, Any],
    entries: Sequence[ledger.Entry],
    after_rows: Callable[[], None] | None = None,
) -> None:
    """`after_rows` is called once most of the file is written, while the rest is worked out."""
    trie, vocabulary = counts.trie, counts.vocabulary

    def columns(n: int, start: int, stop: int) -> list[Ints]:
        span = slice(start, stop)
        casing = casing_rows.casing_column(counts.casings, counts.counts, span)
        own = [counts.counts[span], counts.documents[span], casing]
        if n == trie.order:
            return own
        node = np.arange(start, stop) - trie.starts[n]
        return [*own, node, statistics.preceders[span], *statistics.followers(start, stop).T]

    def add_details(connection: sqlite3.Connection) -> None:
        numbers = np.arange(len(vocabulary))
        imported = any(entry.kind != "text" for entry in entries)
        capitals = capitals_anywhere(counts) if imported else counts.casings
        words.note_capitals(connection, vocabulary.words, numbers, capitals)
        casing_rows.add_mixed(connection, counts.casings.mixed)
        for n in range(1, trie.order + 1):
            for span in blocks(trie.starts[n], trie.starts[n + 1], ROWS):
                ranked = casing_rows.ranked_entries(counts.casings, counts.counts, slice(*span))
                contexts = trie.parents_of(ranked.nodes) - trie.starts[n - 1]
                keys = keys_of(contexts, trie.words[ranked.nodes])
                rows.put(connection, f"casings_{n}", [keys, ranked.codes, ranked.counts])
        raw = count_counts(trie, vocabulary.bos, counts.counts)
        header.add_counts_of_counts(connection, raw, statistics.counts_of_counts)
        ledger.add_entries(connection, entries)

    _write(stream, "counts", vocabulary, trie, settings, columns, add_details, after_rows)


def write_probabilities(stream: BinaryIO, model: BackoffModel) -> None:
    trie, vocabulary, settings = model.trie, model.vocabulary, model.settings.to_json()

    def columns(n: int, start: int, stop: int) -> list[Ints]:
        logprobs = to_fixed(model.logprobs[start:stop])
        if n == trie.order:
            return [logprobs]
        node = np.arange(start, stop) - trie.starts[n]
        return [logprobs, node, to_fixed(model.backoffs[start:stop])]

    def add_details(connection: sqlite3.Connection) -> None:
        differing = [i for i, word in enumerate(vocabulary.words) if word != model.spellings[i]]
        spellings = [model.spellings[i] for i in differing]
        words.set_spellings(connection, "title", np.array(differing), spellings)

    _write(stream, "probabilities", vocabulary, trie, settings, columns, add_details)


def _write(
    stream: BinaryIO,
    kind: schema.Kind,
    vocabulary: Vocabulary,
    trie: Trie,
    settings: Mapping[str, Any],
    columns: Columns,
    add_details: Callable[[sqlite3.Connection], None],
    after_rows: Callable[[], None] | None = None,
) -> None:
    def write_small_tables() -> None:
        schema.create(connection, kind, trie.order)
        connection.executescript("PRAGMA secure_delete = ON; BEGIN")
        header.write_settings(connection, {**settings, "kind": kind, "order": trie.order})
        words.add_words(connection, vocabulary.words)
        for n, size in enumerate(trie.sizes, 1):
            header.grow_order(connection, n, size, size)
        add_details(connection)
        connection.execute("COMMIT")

    def level_rows(n: int, start: int, stop: int) -> Sequence[Ints]:
        keyed = [_keys(trie, n, start, stop), *columns(n, start, stop)]
        # A word that is only listed has no count, and so no row.
        return [c[keyed[1] > 0] for c in keyed] if kind == "counts" and n == 1 else keyed

    def write_rows() -> None:
        for n in range(trie.order + 1):
            spans = blocks(trie.starts[n], trie.starts[n + 1], _ROWS)
            pages.fill(f"{kind}_{n}", spans, partial(level_rows, n))
        if after_rows:
            after_rows()

    pages = PageWriter(stream)
    with _scratch() as (connection, image):
        together(write_small_tables, write_rows)
        pages.finish(image, dict(connection.execute("SELECT name, rootpage FROM sqlite_master")))


@contextmanager
def _scratch() -> Iterator[tuple[sqlite3.Connection, BinaryIO]]:
    """An empty database in a spill file, and that file. Only the cache takes memory."""
    with ExitStack() as stack:
        with spilling():
            path, image = spill_database(stack)
            stack.enter_context(image)
        connection = stack.enter_context(
            closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False))
        )
        connection.executescript(
            "PRAGMA journal_mode = MEMORY; PRAGMA temp_store = MEMORY; PRAGMA synchronous = OFF;"
            f"PRAGMA cache_size = -{memory_budget() // 48 // 1024}"
        )
        unname(path)
        yield connection, image


def _keys(trie: Trie, n: int, start: int, stop: int) -> Ints:
    """In a new store, an n-gram's node is its place within its order."""
    if not n:
        return np.zeros(1, np.int64)
    return keys_of(trie.parents_between(start, stop) - trie.starts[n - 1], trie.words[start:stop])
