"""Adding a difference of counts to a store, in time that follows the difference.

The difference holds every prefix and suffix of its n-grams, so each row whose statistics change is
among its own. They are read once, worked out as arrays, and written back.
"""

import sqlite3
from itertools import compress

import numpy as np

from alm.ngrams.casings import Casings
from alm.ngrams.counts import Counts, check_total
from alm.ngrams.statistics import adjust, count_counts, count_preceders, sum_followers
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import permanent_words
from alm.runtime.arrays import Bools, Ints
from alm.runtime.errors import DataError
from alm.store import casing_rows, header, rows, schema, words
from alm.store.levels import Stored, keys_of, look_up
from alm.text.settings import TextSettings


def add_counts(connection: sqlite3.Connection, change: Counts, settings: TextSettings) -> None:
    trie, vocabulary = change.trie, change.vocabulary
    subtracts = bool((change.counts < 0).any() or (change.casings.counts < 0).any())
    numbers = words.find_words(connection, vocabulary.words)
    old = look_up(connection, "counts", trie, numbers, schema.columns("counts", 0, 1))
    unknown = (numbers < 0) & (change.word_counts > 0)
    numbers[unknown] = words.add_words(connection, list(compress(vocabulary.words, unknown)))

    new = _new_columns(connection, change, old)
    alive = new["count"] > 0
    alive[0] = True
    casings = Casings.total([casing_rows.read_casings(connection, trie, old), change.casings])
    if min(new["count"].min(), new["documents"].min(), casings.counts.min(initial=0)) < 0:
        raise DataError("the store does not hold all that was to be taken out of it")
    new["casing"] = casing_rows.casing_column(casings, new["count"], slice(0, len(trie)))

    keys = np.zeros(len(trie), np.int64)
    for n in range(trie.order + 1):
        level = trie.level(n)
        if n:
            born = np.flatnonzero(alive[level] & ~old.found[level]) + level.start
            died = int(np.count_nonzero(old.found[level] & ~alive[level]))
            grown = len(born) - died if n > 1 else int(np.count_nonzero(unknown))
            new["node"][born] = header.grow_order(connection, n, grown, len(born))
            new["node"][born] += np.arange(len(born))
            keys[level] = keys_of(new["node"][trie.parents(n)], numbers[trie.words[level]])
            _write_ranks(connection, n, level, keys, casings, new["count"], old)
        _write_rows(connection, trie, n, keys, new, old, alive)

    words.note_capitals(connection, vocabulary.words, numbers, change.casings)
    casing_rows.add_mixed(connection, change.casings.mixed)
    if subtracts:
        gone = (old.found & ~alive)[trie.level(1)]
        gone[vocabulary.find(permanent_words(settings))] = False
        rows.delete(connection, "words", numbers[gone], "number")
        header.grow_order(connection, 1, -int(np.count_nonzero(gone)), 0)
        _drop_unused_spellings(connection, change, casings)


def _new_columns(connection: sqlite3.Connection, change: Counts, old: Stored) -> dict[str, Ints]:
    """The counts and statistics after the change. The counts of counts are updated on the way."""
    trie, bos, before = change.trie, change.vocabulary.bos, old.columns
    [(mass,)] = connection.execute(
        "SELECT total(1.0 * weight * (words + 2 * sentences)) FROM ledger"
    )
    check_total(mass + change.mass)
    new = {name: column.copy() for name, column in before.items()}
    new["count"] += change.counts
    new["documents"] += change.documents
    arrivals = (new["count"] > 0).astype(np.int32) - old.found
    new["preceders"][: trie.contexts] += count_preceders(trie, arrivals)

    raw = adjusted = np.zeros(1, np.int64)
    for sign, columns in ((1, new), (-1, before)):
        counts = adjust(trie, bos, columns["count"], columns["preceders"])
        followers = sum_followers(trie, counts, 0, trie.contexts)
        for name, sums in zip(schema.FOLLOWER_COLUMNS, followers.T, strict=True):
            new[name][: trie.contexts] += sign * sums
        raw = raw + sign * count_counts(trie, bos, columns["count"])
        adjusted = adjusted + sign * count_counts(trie, bos, counts)
    header.add_counts_of_counts(connection, raw, adjusted)
    return new


def _write_rows(
    connection: sqlite3.Connection,
    trie: Trie,
    n: int,
    keys: Ints,
    new: dict[str, Ints],
    old: Stored,
    alive: Bools,
) -> None:
    level, names = trie.level(n), schema.columns("counts", n, trie.order)
    changed = np.any([new[name][level] != old.columns[name][level] for name in names], axis=0)
    columns = [keys, *(new[name] for name in names)]
    rows.delete(connection, f"counts_{n}", keys[level][old.found[level] & ~alive[level]])
    rows.put(connection, f"counts_{n}", [c[level][changed & alive[level]] for c in columns])


def _write_ranks(
    connection: sqlite3.Connection,
    n: int,
    level: slice,
    keys: Ints,
    casings: Casings,
    counts: Ints,
    old: Stored,
) -> None:
    listed = old.columns["casing"][level] == schema.SEVERAL
    rows.delete(connection, f"casings_{n}", keys[level][listed])
    ranked = casing_rows.ranked_entries(casings, counts, level)
    rows.put(connection, f"casings_{n}", [keys[ranked.nodes], ranked.codes, ranked.counts])


def _drop_unused_spellings(connection: sqlite3.Connection, change: Counts, left: Casings) -> None:
    """A mixed spelling is text, so it must leave the file with its last occurrence."""
    level = change.trie.level(1)
    codes = np.setdiff1d(change.casings.within(level).codes, left.within(level).codes)
    if spellings := [change.casings.mixed[code][0] for code in codes.tolist() if code < 0]:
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
