"""Adding a difference of counts to a store, in time that follows the difference.

The difference holds every prefix and suffix of its n-grams, so each row whose statistics change is
among its own. They are read once, worked out as arrays, and written back.
"""

import sqlite3
from contextlib import ExitStack
from functools import partial
from itertools import compress

import numpy as np

from alm.ngrams.casings import Casings
from alm.ngrams.counts import Counts, check_total
from alm.ngrams.spelled import capitals_anywhere
from alm.ngrams.statistics import adjust, count_counts, count_preceders, sum_followers
from alm.ngrams.vocabulary import permanent_words
from alm.runtime import memory
from alm.runtime.arrays import Bools, Ints
from alm.runtime.errors import DataError
from alm.runtime.limits import thread_count
from alm.runtime.threads import blocks
from alm.store import casing_rows, header, recent, rows, schema, words
from alm.store.connection import committed
from alm.store.levels import ROWS, Stored, keys_of, look_up
from alm.text.settings import TextSettings

# The n-grams that are worth a connection of their own to look up.
_SHARE, _MOST_SHARES = 1 << 14, 4


def add_counts(connection: sqlite3.Connection, change: Counts, settings: TextSettings) -> None:
    trie, vocabulary = change.trie, change.vocabulary
    [(mass,)] = connection.execute(
        "SELECT total(1.0 * weight * (words + 2 * sentences)) FROM ledger"
    )
    check_total(mass + change.mass)
    numbers = words.find_words(connection, vocabulary.words)
    with ExitStack() as stack:
        shares = min(thread_count(), len(trie) // _SHARE, _MOST_SHARES)
        helpers = [stack.enter_context(committed(connection)) for _ in range(shares - 1)]
        old = look_up(connection, "counts", trie, numbers, schema.columns("counts", 0, 1), helpers)
    unknown = (numbers < 0) & (change.word_counts > 0)
    numbers[unknown] = words.add_words(connection, list(compress(vocabulary.words, unknown)))
    words.note_capitals(connection, vocabulary.words, numbers, capitals_anywhere(change))
    casing_rows.add_mixed(connection, change.casings.mixed)

    update = _Update(connection, change, old, numbers)
    for n in range(trie.order + 1):
        spans = blocks(trie.starts[n], trie.starts[n + 1], ROWS)
        if spans:
            columns = schema.columns("counts", n, trie.order)
            table = recent.Writer(connection, n, columns, int(trie.starts[n + 1] - trie.starts[n]))
            for span in spans:
                update.write(table, n, slice(*span))

    gone = old.found[trie.level(1)] & (update.counts[trie.level(1)] == 0)
    gone[vocabulary.find(permanent_words(settings))] = False
    rows.delete(connection, "words", numbers[gone], "number")
    header.grow_order(connection, 1, int(unknown.sum() - gone.sum()), 0)
    _drop_unused_spellings(connection, change, update.casings, gone)


def check_held(counts: Ints, casings: Casings) -> None:
    if min(counts.min(), casings.counts.min(initial=0)) < 0:
        raise DataError("the store does not hold all that was to be taken out of it")


class _Update:
    """The counts and statistics after a change. The counts of counts are updated on the way."""

    def __init__(
        self, connection: sqlite3.Connection, change: Counts, old: Stored, numbers: Ints
    ) -> None:
        self.connection, self.change, self.old, self.numbers = connection, change, old, numbers
        trie, bos, before = change.trie, change.vocabulary.bos, old.columns
        self.counts = _sum(before["count"], change.counts)
        stored = casing_rows.read_casings(connection, trie, old)
        self.casings = Casings.total([stored, change.casings])
        check_held(self.counts, self.casings)
        arrivals = memory.computed(
            len(trie), np.int32, lambda at: np.sign(self.counts[at]) - old.found[at]
        )
        self.preceders = _sum(before["preceders"], count_preceders(trie, arrivals))
        self.adjusted = adjust(trie, bos, self.counts, self.preceders)
        self.adjusted_before = adjust(trie, bos, before["count"], before["preceders"])
        tally = partial(count_counts, trie, bos)
        raw = tally(self.counts) - tally(before["count"])
        adjusted = tally(self.adjusted) - tally(self.adjusted_before)
        header.add_counts_of_counts(connection, raw, adjusted)

    def write(self, table: recent.Writer, n: int, at: slice) -> None:
        """Write some n-grams of order n, whose contexts have been written."""
        connection, trie, nodes = self.connection, self.change.trie, self.old.columns["node"]
        found, alive = self.old.found[at], (self.counts[at] > 0) | (n == 0)
        keys: Ints = np.zeros(1, np.int64)
        if n:
            born = alive & ~found
            grown = int(alive.sum() - found.sum()) if n > 1 else 0  # order 1 counts the words
            first = header.grow_order(connection, n, grown, int(born.sum()))
            if n < trie.order:
                nodes[at][born] = first + np.arange(born.sum())
            parents = trie.parents_between(at.start, at.stop)
            keys = keys_of(nodes[parents], self.numbers[trie.words[at]])
            self._write_ranks(n, at, keys)
        new = self._columns(n, at)
        changed = np.any([new[name] != self.old.columns[name][at] for name in new], axis=0)
        written = changed & alive
        table.delete(keys[found & ~alive])
        table.put(keys[written], {name: column[written] for name, column in new.items()})

    def _columns(self, n: int, at: slice) -> dict[str, Ints]:
        trie, before = self.change.trie, self.old.columns
        new = {
            "count": self.counts[at],
            "documents": before["documents"][at] + self.change.documents[at],
            "casing": casing_rows.casing_column(self.casings, self.counts, at),
        }
        if n < trie.order:
            gains = sum_followers(trie, self.adjusted, at.start, at.stop)
            gains -= sum_followers(trie, self.adjusted_before, at.start, at.stop)
            for name, gain in zip(schema.FOLLOWER_COLUMNS, gains.T, strict=True):
                new[name] = before[name][at] + gain
            new.update(node=before["node"][at], preceders=self.preceders[at])
        return new

    def _write_ranks(self, n: int, at: slice, keys: Ints) -> None:
        listed = self.old.columns["casing"][at] == schema.SEVERAL
        rows.delete(self.connection, f"casings_{n}", keys[listed])
        ranked = casing_rows.ranked_entries(self.casings, self.counts, at)
        columns = [keys[ranked.nodes - at.start], ranked.codes, ranked.counts]
        rows.put(self.connection, f"casings_{n}", columns)


def _sum(before: Ints, change: Ints) -> Ints:
    return memory.computed(len(change), np.int64, lambda at: before[at] + change[at])


def _drop_unused_spellings(
    connection: sqlite3.Connection, change: Counts, left: Casings, gone: Bools
) -> None:
    """A mixed spelling is text, so it must leave the file with its last occurrence."""
    level = change.trie.level(1)
    codes = set(change.casings.within(level).mixed_codes()) - set(left.within(level).mixed_codes())
    spellings = [change.casings.mixed[code][0] for code in codes]
    if connection.execute("SELECT 1 FROM ledger WHERE kind != 'text'").fetchone():
        # An n-gram from a count file may have a spelling that its word lacks.
        dead = set(compress(change.vocabulary.words, gone.tolist()))
        shapes = {shape for shapes in change.casings.mixed.values() for shape in shapes}
        spellings = [shape for shape in shapes if isinstance(shape, str) and shape.lower() in dead]
    if spellings:
        statement = """DELETE FROM mixed_casings WHERE EXISTS (SELECT 1 FROM json_each(shapes)
            WHERE value IN (SELECT value FROM json_each(?)))"""
        connection.execute(statement, [words.as_json(spellings)])


def scrub(connection: sqlite3.Connection) -> None:
    """Rewrite the tables that hold text, so that no deleted text stays in the file's bytes.

    `secure_delete` clears deleted rows and freed pages, but not the stale copies that splitting
    a page leaves in its unused space. Emptying a table frees all its pages.
    """
    for table in ("words", "mixed_casings", "ledger"):
        connection.execute(f"CREATE TEMP TABLE kept AS SELECT * FROM {table}")
        connection.execute(f"DELETE FROM {table}")
        connection.execute(f"INSERT INTO {table} SELECT * FROM kept")
        connection.execute("DROP TABLE kept")
