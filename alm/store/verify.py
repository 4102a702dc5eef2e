"""Checking a store's file, and that all it keeps beside its rows follows from them."""

import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

import numpy as np

from alm.ngrams.casings import OPENING, TITLE, UPPER
from alm.ngrams.counts import Counts
from alm.ngrams.naming import located
from alm.ngrams.spelled import capitals_anywhere
from alm.ngrams.statistics import Statistics, count_counts
from alm.ngrams.trie import MAX_ORDER
from alm.ngrams.vocabulary import WORD_BITS, fold, word_ids
from alm.runtime import memory
from alm.runtime.arrays import Ints, positions_in
from alm.runtime.errors import DataError
from alm.runtime.files import PathLike
from alm.runtime.threads import blocks, parallel_map
from alm.smoothing.choice import from_json
from alm.store import casing_rows, header, rows, schema
from alm.store.connection import reading
from alm.store.counts import CountStore
from alm.store.levels import load
from alm.store.page_reader import PageReader, page_reader
from alm.store.recent import RECENT
from alm.store.words import read_words
from alm.text.settings import TextSettings
from alm.text.tokens import MARKERS

_SHOWN = 5
_DERIVED = ("preceders", *schema.FOLLOWER_COLUMNS)


def file_problems(path: PathLike) -> list[str]:
    """What must be sound before the rows can be read at all.

    Both checks read the whole file, and so run side by side. The second counts only if the first
    finds nothing.
    """

    def run(check: Callable[[sqlite3.Connection], list[str]]) -> list[str]:
        with reading(path) as connection:
            return check(connection)

    return next(filter(None, parallel_map(run, [_page_problems, _table_problems])), [])


def _page_problems(connection: sqlite3.Connection) -> list[str]:
    found = [text for (text,) in connection.execute(f"PRAGMA integrity_check({_SHOWN})")]
    return [f"SQLite finds damage: {' '.join(text.split())}" for text in found if text != "ok"]


def _table_problems(connection: sqlite3.Connection) -> list[str]:
    """Each check relies on those before."""
    try:
        stored = header.read_settings(connection)
        kind, order, settings = stored["kind"], stored["order"], TextSettings.from_json(stored)
        from_json(stored.get("smoothing"))
        sound = kind in ("counts", "probabilities") and order in range(1, MAX_ORDER + 1)
    except ValueError, KeyError, TypeError:
        sound = False
    if not sound or not isinstance(order, int):
        return ["the table `settings` cannot be understood"]
    return (
        list(_schema_problems(connection, kind, order))
        or list(_word_problems(connection, settings))
        or list(_row_problems(connection, kind, order))
    )


def _definitions(connection: sqlite3.Connection) -> dict[str, str]:
    query = r"SELECT name, sql FROM sqlite_master WHERE sql NOTNULL AND name NOT LIKE '%sqlite\_%'"
    found = connection.execute(rf"{query} ESCAPE '\' AND tbl_name != '_sqlite_migrations'")
    return {name: re.sub(r"--.*|\s", "", sql) for name, sql in found}


def _schema_problems(
    connection: sqlite3.Connection, kind: schema.Kind, order: int
) -> Iterator[str]:
    """Tables and views that the user has added are no fault."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as fresh:
        schema.create(fresh, kind, order)
        expected, found = _definitions(fresh), _definitions(connection)
    for name in expected:
        if found.get(name) != expected[name]:
            yield f"`{name}` {'differs from the schema' if name in found else 'is missing'}"


def _word_problems(connection: sqlite3.Connection, settings: TextSettings) -> Iterator[str]:
    ids = dict(connection.execute("SELECT CAST(word AS TEXT), id FROM words"))
    [(odd,)] = connection.execute(
        f"SELECT count(*) FROM words WHERE number >> {WORD_BITS} OR typeof(word) != 'text'"
    )
    if odd:
        yield f"{odd} row(s) of `words` have an impossible number or word"
    if len(set(ids.values())) < len(ids):
        yield "two words have one id"
    yield from (f"{marker} is missing from the words" for marker in MARKERS if marker not in ids)
    words = list(ids)
    rights = zip(fold(words, settings.keep_case), word_ids(words).tolist(), strict=True)
    for word, right in zip(words, rights, strict=True):
        if (word, ids[word]) != right:
            yield f"the word {word!r} has a wrong id or letter case"
            return


def _row_problems(connection: sqlite3.Connection, kind: schema.Kind, order: int) -> Iterator[str]:
    recorded = {n: rest for n, *rest in connection.execute("SELECT n, ngrams, nodes FROM orders")}
    if sorted(recorded) != list(range(1, order + 1)):
        yield "the table `orders` does not list each order once"
        return
    with page_reader(connection) as pages:
        for n in range(order + 1):
            table, (size, handed_out) = f"{kind}_{n}", recorded.get(n, (1, 1))
            try:
                held, nodes = _current(connection, pages, table, schema.columns(kind, n, order))
            except DataError:
                yield f"`{table}` has a negative key, or a value that is no integer"
                continue
            nodes.sort()
            if not memory.ascends(nodes, strictly=True) or (nodes[-1:] >= handed_out).any():
                yield f"`{table}` has a node number that is taken or not handed out"
            if n == 1 and kind == "counts":  # a word that is only listed has no row
                [(held,)] = connection.execute("SELECT count(*) FROM words")
            if held != size:
                yield f"`orders` says {size} n-grams of order {n}, and there are {held}"


def _current(
    connection: sqlite3.Connection, pages: PageReader, table: str, columns: Sequence[str]
) -> tuple[int, Ints]:
    """How many rows of a table are not superseded, and their nodes if it has that column."""
    superseded = rows.matching(connection, table, [], np.array([RECENT]), RECENT)[0] - RECENT
    [(most,)] = connection.execute(f"SELECT count(*) FROM {table}")
    count, nodes = 0, memory.Column(np.int64, most * ("node" in columns))
    for keys, *values in pages.scan(table, columns):
        current = positions_in(superseded, keys) < 0
        count += int(np.count_nonzero(current))
        if "node" in columns:
            nodes.append(values[columns.index("node")][current])
    return count, nodes.finish()


def is_complete(store: CountStore) -> bool:
    """Whether all its counts come from text, so that each order must add up to the one below."""
    query = "SELECT count(*) FROM ledger WHERE kind != 'text' OR cut_off"
    return store.connection.execute(query).fetchall() == [(0,)]


def read_all(store: CountStore) -> tuple[Counts, dict[str, Ints]]:
    """The counts, and the columns that are derived from them, in one pass over the rows."""
    vocabulary, numbers = read_words(store.connection)
    wanted = (*schema.COUNT_COLUMNS, *_DERIVED)
    trie, stored = load(store.connection, store.kind, store.order, numbers, wanted)
    derived = {name: stored.columns[name][: trie.contexts] for name in _DERIVED}
    return store.as_counts(vocabulary, trie, stored), derived


def derived_problems(store: CountStore, counts: Counts, derived: dict[str, Ints]) -> Iterator[str]:
    """The statistics, rank tables and ledger beside counts that have every suffix."""
    connection, trie = store.connection, counts.trie
    where, statistics = located(counts.vocabulary, trie), Statistics.of(counts)
    wrong = derived["preceders"] != statistics.preceders
    yield from where(wrong, "has a wrong number of preceders")
    for start, stop in blocks(0, trie.contexts):
        sums = np.column_stack([derived[name][start:stop] for name in schema.FOLLOWER_COLUMNS])
        wrong[start:stop] = (sums != statistics.followers(start, stop)).any(axis=1)
    yield from where(wrong, "has wrong sums of its followers")
    raw = count_counts(trie, counts.vocabulary.bos, counts.counts)
    for column, tallies in (("raw", raw), ("adjusted", statistics.counts_of_counts)):
        query = f"SELECT n, count, {column} FROM counts_of_counts WHERE {column} != 0"
        expected = {(n, r, tallies[n, r]) for n, r in zip(*np.nonzero(tallies), strict=True)}
        if set(connection.execute(query)) != expected:
            yield f"the {column} counts of counts are not those of the n-grams"
    yield from _casing_problems(connection, counts)
    yield from _ledger_problems(connection, counts)


def _casing_problems(connection: sqlite3.Connection, counts: Counts) -> Iterator[str]:
    trie, casings = counts.trie, counts.casings
    for n in range(1, trie.order + 1):
        own = casings.within(trie.level(n))
        mixed = np.unique(own.codes[own.codes < 0]).tolist()
        if own.codes.max(initial=0) >> 2 * n or any(len(own.mixed.get(c, ())) != n for c in mixed):
            yield f"a casing of order {n} stands for no spelling"
            return
        [(ranked,)] = connection.execute(f"SELECT count(*) FROM casings_{n}")
        if ranked != len(casing_rows.ranked_entries(casings, counts.counts, trie.level(n)).nodes):
            yield f"`casings_{n}` ranks casings that no n-gram has"
    capitals = capitals_anywhere(counts)
    for column, shapes in (("title", (TITLE, OPENING)), ("upper", (UPPER,))):
        spelled = {
            w for (w,) in connection.execute(f"SELECT word FROM words WHERE {column} NOTNULL")
        }
        needed = counts.vocabulary.take(capitals.nodes[np.isin(capitals.codes, shapes)] - 1)
        if unspelled := set(needed) - spelled:
            yield f"the word {min(unspelled)!r} lacks its `{column}` spelling"


def _ledger_problems(connection: sqlite3.Connection, counts: Counts) -> Iterator[str]:
    bos, eos = counts.word_counts[[counts.vocabulary.bos, counts.vocabulary.eos]].tolist()
    words = int(counts.word_counts.sum(dtype=np.int64)) - bos - eos
    for name, held in (("documents", int(counts.counts[0])), ("sentences", bos), ("words", words)):
        [(listed,)] = connection.execute(f"SELECT coalesce(sum(weight * {name}), 0) FROM ledger")
        if listed != held:
            yield f"the ledger adds up to {listed} {name}, and the counts to {held}"
