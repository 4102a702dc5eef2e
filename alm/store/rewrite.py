"""Applying a change about as large as the store, for which writing every row anew is quicker.

The sum is written as a new store in a spill file. SQLite then copies its tables, which it does
without decoding a row, within the caller's transaction.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import BinaryIO

from alm.ngrams.counts import Counts
from alm.ngrams.statistics import Statistics
from alm.ngrams.vocabulary import has_room_for_words
from alm.runtime.spills import spilling
from alm.store import header
from alm.store.connection import file_uri
from alm.store.counts import CountStore
from alm.store.create import write_counts
from alm.store.spill import spill_database, unname
from alm.store.update import check_held

# Updating a row in place costs about as much as reading and writing this many.
_UPDATE_COST = 3.5
_FEW_NGRAMS = 1 << 17


def is_quicker(store: CountStore, change: Counts) -> bool:
    changed, held = len(change.trie), sum(sizes := header.read_sizes(store.connection))
    quicker = changed > _FEW_NGRAMS and _UPDATE_COST * changed > held + changed
    return quicker and has_room_for_words(sizes[0])


def summed(store: CountStore, change: Counts) -> Counts:
    """What the store will hold after the change."""
    counts = Counts.total([store.counts(), change])
    check_held(counts.counts, counts.casings)
    counts = counts.without_empty(store.settings)
    casings = counts.casings
    used = casings.mixed_codes()
    return replace(counts, casings=replace(casings, mixed={c: casings.mixed[c] for c in used}))


def rewrite(store: CountStore, counts: Counts, after: ExitStack) -> None:
    """`after` must close only once the store's connection has."""
    with _attached(store, after) as stream:
        write_counts(stream, counts, Statistics.of(counts), store.stored_settings, [])
    tables = ["words", "orders", "counts_of_counts", "mixed_casings", "counts_0"]
    tables += [f"{name}_{n}" for n in range(1, store.order + 1) for name in ("counts", "casings")]
    for table in tables:
        store.connection.execute(f"DELETE FROM main.{table}")
        # OR ROLLBACK spares a journal of the statement, which would hold every page in memory.
        store.connection.execute(
            f"INSERT OR ROLLBACK INTO main.{table} SELECT * FROM fresh.{table}"
        )


@contextmanager
def _attached(store: CountStore, after: ExitStack) -> Iterator[BinaryIO]:
    """An empty file to write a database to, which the connection then has as `fresh`."""
    with spilling():
        path, stream = spill_database(after)
        with stream:
            store.connection.execute("ATTACH ? AS fresh", [file_uri(path, "ro")])
            unname(path)
            yield stream
