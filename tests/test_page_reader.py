"""Tables read from their pages, against SELECT."""

import random
import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest

import alm
from alm.store.page_reader import PageReader, page_reader


def scattered_table(path, page_size, rows):
    """Integers of every size, inserted out of order, so that the leaves are too."""
    rng = random.Random(page_size)
    connection = sqlite3.connect(path, isolation_level=None)
    connection.executescript(
        f"PRAGMA page_size = {page_size}; CREATE TABLE t (key INTEGER PRIMARY KEY, a, b, c); BEGIN"
    )
    for _ in range(rows):
        key, *values = (rng.getrandbits(rng.randint(0, 63)) for _ in range(4))
        signed = [value ^ -rng.getrandbits(1) for value in values]
        connection.execute("INSERT OR REPLACE INTO t VALUES (?, ?, ?, ?)", [key, *signed])
    connection.executescript("DELETE FROM t WHERE key % 7 = 0")
    connection.close()
    return closing(sqlite3.connect(path))


def rows_of(reader):
    return [tuple(row) for part in reader.scan("t", "ca") for row in np.transpose(part).tolist()]


@pytest.mark.parametrize(("page_size", "rows"), [(512, 3000), (4096, 0), (65536, 4000)])
def test_pages_hold_what_select_gives(tmp_path, both_ways, page_size, rows):
    with scattered_table(tmp_path / "t.db", page_size, rows) as table:
        table.execute("PRAGMA query_only = ON")
        with page_reader(table) as reader:
            assert rows_of(reader) == table.execute("SELECT key, c, a FROM t").fetchall()


@pytest.mark.parametrize("value", ["NULL", "1.5", "'text'", "zeroblob(9000)"])
def test_a_value_that_is_no_integer_is_damage(tmp_path, value):
    with scattered_table(tmp_path / "t.db", 512, 50) as table:
        table.executescript(f"INSERT INTO t VALUES (7, 1, {value}, 1)")
        with (tmp_path / "t.db").open("rb") as image, pytest.raises(alm.DataError, match="damaged"):
            rows_of(PageReader(table, image))


def test_damaged_pages_are_never_read_out_of_bounds(tmp_path):
    """Interpreted, the kernel would raise IndexError."""
    rng, refused = random.Random(0), 0
    with scattered_table(tmp_path / "t.db", 512, 120) as table:
        sound = (tmp_path / "t.db").read_bytes()
        for _ in range(300):
            data = bytearray(sound)
            for _ in range(3):
                page, within = rng.randrange(512, len(data), 512), rng.choice([16, 512])
                data[page + rng.randrange(within)] = rng.choice([0, 2, 5, 255, rng.getrandbits(8)])
            (tmp_path / "bad.db").write_bytes(data)
            with (tmp_path / "bad.db").open("rb") as image, suppress(alm.DataError):
                refused += 1
                keys = [row[0] for row in rows_of(PageReader(table, image))]
                assert keys == sorted(set(keys))
                refused -= 1
    assert refused > 150
