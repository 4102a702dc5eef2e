"""The `words` table."""

import json
import sqlite3
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from alm.ngrams.casings import OPENING, TITLE, UPPER, Casings, spell
from alm.ngrams.vocabulary import Vocabulary, WordClaim, check_word_count, word_ids
from alm.runtime.arrays import Ints, run_starts
from alm.runtime.errors import DataError
from alm.runtime.threads import blocks
from alm.store import rows
from alm.store.header import read_sizes
from alm.text.word_length import check_lengths


def as_json(values: Sequence[Any]) -> str:
    return json.dumps(values, ensure_ascii=False, separators=(",", ":"))


def find_words(connection: sqlite3.Connection, words: Sequence[str]) -> Ints:
    """Each word's number in the store, or -1."""
    query = """SELECT json_group_array(j.key), json_group_array(w.number)
        FROM json_each(?) AS j CROSS JOIN words AS w ON w.word = j.value"""
    numbers = np.full(len(words), -1)
    for start, stop in blocks(0, len(words)):
        places, found = connection.execute(query, [as_json(words[start:stop])]).fetchone()
        numbers[start:stop][json.loads(places)] = json.loads(found)
    return numbers


def read_words(connection: sqlite3.Connection) -> tuple[Vocabulary, Ints]:
    """The vocabulary, and the store's number of each of its words."""
    claim = WordClaim(read_sizes(connection)[0])
    query = """SELECT json_group_array(word), json_group_array(number)
        FROM (SELECT word, number FROM words WHERE number > ? ORDER BY number LIMIT 16384)"""
    words: list[str] = []
    numbers, size = [np.array([-1])], 0
    while (row := connection.execute(query, [int(numbers[-1].max())]).fetchone())[0] != "[]":
        words += json.loads(row[0])
        numbers.append(np.array(json.loads(row[1])))
        claim.cover(len(words), size := size + len(row[0].encode()), growing=True)
    check_lengths(words, connection.execute("PRAGMA database_list").fetchone()[2])
    order = np.fromiter(sorted(range(len(words)), key=words.__getitem__), np.int32, len(words))
    return Vocabulary(np.array(words, object)[order].tolist(), claim), np.hstack(numbers[1:])[order]


def add_words(connection: sqlite3.Connection, words: Sequence[str]) -> Ints:
    """Insert words that the store lacks. Returns their numbers."""
    [(base,)] = connection.execute("SELECT coalesce(max(number) + 1, 0) FROM words")
    check_word_count(base + len(words))
    ids, numbers = word_ids(words), np.arange(base, base + len(words))
    _refuse_collision(connection, words, ids)
    rows.put(connection, "words (number, id, word)", [numbers, ids, np.array(words, object)])
    return numbers


def set_spellings(
    connection: sqlite3.Connection, column: str, numbers: Ints, spellings: Sequence[str]
) -> None:
    # One statement for many rows: each step of `executemany` would wait for the GIL anew.
    statement = f"""UPDATE words SET {column} = j.value FROM json_each(?) AS j
        WHERE number = CAST(j.key AS INTEGER) AND {column} IS NOT j.value"""
    for start, stop in blocks(0, len(spellings)):
        spelled = dict(zip(numbers[start:stop].tolist(), spellings[start:stop], strict=True))
        connection.execute(statement, [json.dumps(spelled, ensure_ascii=False)])


def note_capitals(
    connection: sqlite3.Connection, words: Sequence[str], numbers: Ints, casings: Casings
) -> None:
    """Spell out, for the views, the words that were seen with capitals."""
    own = casings.within(slice(1, len(words) + 1))
    for column, shapes in (("title", (TITLE, OPENING)), ("upper", (UPPER,))):
        seen = np.zeros(len(words), bool)
        seen[own.nodes[np.isin(own.codes, shapes)] - 1] = True
        spellings = [spell(word, shapes[0]) for word in compress(words, seen.tolist())]
        set_spellings(connection, column, numbers[seen], spellings)


def _refuse_collision(connection: sqlite3.Connection, words: Sequence[str], ids: Ints) -> None:
    """By one pass over the table: an index of the ids would take longer to build than the table."""
    ordered = np.sort(ids)
    repeated = ordered[~run_starts(ordered)][:1]
    rivals = [words[i] for twice in repeated for i in np.flatnonzero(ids == twice).tolist()]
    query = "SELECT word, id FROM words WHERE id IN (SELECT value FROM json_each(?))"
    if len(ids) and connection.execute("SELECT 1 FROM words").fetchone():
        for word, taken in connection.execute(query, [as_json(ordered.tolist())]):
            rivals = [word, words[int(np.argmax(ids == taken))]]
    if rivals:
        raise DataError(f"the words {rivals[0]!r} and {rivals[1]!r} have the same id; respell one")
