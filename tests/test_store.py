"""The store as SQL sees it: schema, views, migrations and the file itself."""

import io
import math
import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import plain
import pytest

import alm
from alm.ngrams.vocabulary import word_ids
from alm.store import pages, schema, words


@pytest.fixture
def store(cli):
    Path("a.txt").write_text("The cat saw the BBC.\nI saw The Cat in May. It may rain.\n")
    Path("b.txt").write_text("the cat sat\n")
    cli("train", "lm.db", "a.txt", "b.txt", "--order", 4)
    return "lm.db"


def test_word_ids_never_change():
    # XXH3-64 of no input is 0x2D06800538D394C2, by its specification.
    assert word_ids([""]) == 0x2D06800538D394C2
    assert word_ids(["<s>", "the"]).tolist() == [1, 5409530564136091005]


def test_vocabulary_view(store):
    rows = {row["word"]: row for row in alm.open(store).sql("SELECT * FROM vocabulary")}
    assert rows["saw"] == {
        "id": word_ids(["saw"])[0],
        "word": "saw",
        "count": 2,
        "documents": 1,
        "tf": pytest.approx(2 / 17),
        "idf": pytest.approx(math.log(2)),
        "wltf": pytest.approx(1 + math.log(2 / 17)),
    }
    assert (rows["<punct>"]["count"], rows["<punct>"]["tf"]) == (3, None)


def test_a_capital_that_opens_a_sentence_counts_only_without_other_evidence(store):
    query = "SELECT spelling, count, rank FROM casings WHERE word IN ('the', 'it', 'may')"
    assert set(plain.query(store, query)) == {
        ("the", 2, 1),
        ("The", 1, 2),
        ("It", 1, 1),
        ("may", 1, 1),
        ("May", 1, 2),
    }
    assert alm.open(store).spellings(["Bbc", "it", "THE", "dog"]) == ["BBC", "It", "the", "<unk>"]


@pytest.mark.parametrize("view", ["unigrams", "bigrams", "trigrams", "ngrams_4", "ngram_casings"])
def test_a_filter_on_the_first_word_uses_indexes(store, view):
    steps = plain.query(store, f"EXPLAIN QUERY PLAN SELECT * FROM {view} WHERE w1 = 'the'")
    assert any("SEARCH w1" in step[-1] for step in steps)
    assert not [step for step in steps if step[-1].startswith(("SCAN w", "SCAN c"))]


def test_a_copy_at_rest_is_complete_and_needs_no_writing(cli, store):
    cli("train", store, "--text", "more text")
    assert sorted(os.listdir()) == ["a.txt", "b.txt", "lm.db"]
    shutil.copy(store, "copy.db")
    assert Path("copy.db").read_bytes()[18:20] == b"\1\1"  # 2, 2 would need a -shm file
    with closing(sqlite3.connect("file:copy.db?mode=ro", uri=True)) as copy:
        assert copy.execute("SELECT count FROM bigrams WHERE w1 = 'more'").fetchall() == [(1,)]


def test_queries_leave_the_file_untouched(cli, store):
    before = Path(store).read_bytes()
    cli("ppl", store, "a.txt")
    cli("export", store, "lm.arpa")
    cli("info", store)
    assert Path(store).read_bytes() == before


def test_sql_prints_a_table_csv_and_json(cli, store):
    query = "SELECT w2, count FROM bigrams WHERE w1 = 'the' ORDER BY count DESC"
    assert cli("sql", store, query).out.split() == [
        *("w2", "count", "----", "-------"),
        *("cat", "3", "bbc", "1"),
    ]
    assert cli("sql", store, query, "--csv").out == "w2,count\ncat,3\nbbc,1\n"
    assert cli("sql", store, query, "--json").json[0] == {"w2": "cat", "count": 3}
    assert "\x1b" not in cli("sql", store, "SELECT char(27) || '[31m'").out
    assert "no such table" in cli("sql", store, "SELECT * FROM absent", status=1).err


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM words",
        "DROP VIEW bigrams",
        "PRAGMA query_only = OFF",
        "PRAGMA journal_mode = WAL",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "SELECT 1; DELETE FROM words",
    ],
)
def test_sql_cannot_write(cli, store, statement):
    before = Path(store).read_bytes()
    assert cli("sql", store, statement, status=1).err.count("\n") == 1
    assert Path(store).read_bytes() == before
    assert not Path("other.db").exists()


def test_info(cli, store):
    facts = cli("info", store, "--json").json
    assert (facts["order"], facts["documents"], facts["sentences"], facts["words"]) == (4, 2, 4, 20)
    assert facts["ngrams"][0] == 14


def shape_of(connection):
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE '%migrations'"
    indexes = """SELECT l.name, l."unique", i.name
        FROM pragma_index_list(?) AS l, pragma_index_info(l.name) AS i ORDER BY 1, seqno"""
    return {
        name: [
            connection.execute(q, [name]).fetchall()
            for q in ("SELECT * FROM pragma_table_info(?)", indexes)
        ]
        for (name,) in connection.execute(tables).fetchall()
    }


def test_the_migrations_lead_to_the_schema():
    migrated, declared = (sqlite3.connect(":memory:", isolation_level=None) for _ in range(2))
    schema.migrate(migrated)
    declared.executescript((schema.folder("schema") / "tables.sql").read_text("utf-8"))
    assert shape_of(migrated) == shape_of(declared) != {}


def test_a_store_from_a_newer_version_is_refused_by_name(cli, store):
    with closing(sqlite3.connect(store)) as connection, connection:
        insert = (
            "INSERT INTO _sqlite_migrations (migration_set, name, applied_at) VALUES (?, ?, '')"
        )
        connection.execute(insert, ["alm", "0099_future"])
    before = Path(store).read_bytes()
    for arguments in (("train", store, "--text", "more"), ("ppl", store, "a.txt")):
        assert "newer version of alm (migration 0099_future)" in cli(*arguments, status=1).err
    assert Path(store).read_bytes() == before


def test_pending_migrations_apply_all_together_or_not_at_all(cli, store, monkeypatch):
    good, bad = Path("0098_good.sql"), Path("0099_bad.sql")
    good.write_text("CREATE TABLE notes (note TEXT);")
    bad.write_text("CREATE TABLE half (x); INSERT INTO missing VALUES (1);")
    steps, before = schema.migration_steps(), plain.stored_counts(store, 4)
    added = "SELECT name FROM sqlite_master WHERE name IN ('notes', 'half')"
    monkeypatch.setattr(schema, "migration_steps", lambda: [*steps, good, bad])
    assert "missing" in cli("info", store, status=1).err
    assert plain.query(store, added) == []
    monkeypatch.setattr(schema, "migration_steps", lambda: [*steps, good])
    cli("info", store)
    assert plain.query(store, added) == [("notes",)]
    assert plain.stored_counts(store, 4) == before


@pytest.mark.parametrize("first", ["", "seven"])
def test_colliding_words_are_refused_and_never_merged(cli, monkeypatch, first):
    same = {"eight": "seven"}
    monkeypatch.setattr(words, "word_ids", lambda some: word_ids([same.get(w, w) for w in some]))
    if first:
        cli("train", "lm.db", "--text", first)
    error = cli("train", "lm.db", "--text", "seven eight", status=1).err
    assert "'seven'" in error
    assert "'eight'" in error
    assert Path("lm.db").exists() == bool(first)


def paged(columns, spans, filler=0):
    with closing(sqlite3.connect(":memory:")) as empty:
        empty.executescript("PRAGMA page_size = 4096; CREATE TABLE t (k INTEGER PRIMARY KEY, a, b)")
        empty.execute(f"CREATE TABLE other AS SELECT zeroblob({filler})")
        image = io.BytesIO(empty.serialize())
    writer = pages.PageWriter(stream := io.BytesIO())
    writer.fill("t", spans, lambda start, stop: [column[start:stop] for column in columns])
    writer.finish(image, {"t": 2})
    return stream.getvalue()


@pytest.mark.parametrize(("size", "step"), [(0, 1), (1, 1), (300, 300), (600, 2), (2000, 700)])
def test_sqlite_reads_the_pages_that_we_write(both_ways, size, step):
    rng = random.Random(size)
    edges = [sign * (1 << bits) + d for bits in range(63) for sign in (1, -1) for d in (-1, 0)]
    keys = sorted({rng.getrandbits(rng.randint(1, 63)) for _ in range(3 * size)})[::-2][:size][::-1]
    rows = [(key, rng.choice(edges), rng.choice([0, 1, 2, -1])) for key in keys]
    columns = np.array(rows, np.int64).reshape(-1, 3).T
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(paged(columns, [(at, at + step) for at in range(0, size, step)]))
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("SELECT * FROM t").fetchall() == rows
        for row in rows:
            assert connection.execute("SELECT * FROM t WHERE k = ?", row[:1]).fetchone() == row


@pytest.mark.parametrize("filler", [0, 10_000, 30_000, 100_000])
def test_leaves_make_way_for_small_tables_of_any_size(monkeypatch, filler):
    monkeypatch.setattr(pages, "_MOVED_PAGES", 2)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(paged(np.arange(4500).reshape(3, -1), [(0, 1500)], filler))
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("SELECT count(*), sum(a) FROM t").fetchone() == (1500, 3374250)


@pytest.mark.parametrize("lock_page", [4, 6, 7, 8, 9])
def test_the_lock_page_is_left_out(monkeypatch, lock_page):
    monkeypatch.setattr(pages, "LOCK_PAGE", lock_page)
    image = paged(np.arange(4500).reshape(3, -1), [(0, 800), (800, 1500)])
    assert image[(lock_page - 1) * 4096 : lock_page * 4096] == bytes(4096)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(image)
        assert connection.execute("SELECT count(*), sum(a) FROM t").fetchone() == (1500, 3374250)


@pytest.mark.parametrize("name", ["a b#c.db", "100%41.db", "мой&mode=ro.db"])
def test_a_name_is_not_read_as_a_uri(monkeypatch, tmp_path, name):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("alm.store.rewrite.is_quicker", lambda *_: True)
    alm.train(name, text="one two")
    assert alm.train(name, text="three").info()["ngrams"][0] == 6
    assert [path.name for path in Path().iterdir()] == [name]
