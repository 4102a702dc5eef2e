"""Reading whole tables of integers from their b-tree pages, ten times as fast as SELECT.

The layout is that which `pages.py` writes. Only SQLite may open the store's own file, so the
pages come from a backup of it in a spill file.
"""

import errno
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from io import BufferedRandom
from itertools import pairwise

import numpy as np

from alm.runtime.arrays import Array, Bytes, Ints, ranges
from alm.runtime.errors import DataError
from alm.runtime.kernels import inline, kernel_over
from alm.runtime.machine import load8, swap_bytes
from alm.runtime.spills import spilling
from alm.runtime.threads import blocks, parallel_map
from alm.store.connection import committed
from alm.store.spill import spill_database, unname

_LEAF, _INTERIOR = 13, 5
_BYTES_AT_ONCE = 1 << 20
# Spare bytes after the pages: whatever a damaged page says, no cell is sought beyond them.
_SLACK = 1 << 17
# The bytes of an integer by its serial type; -1 for every other type.
_SIZES = np.array([-1, 1, 2, 3, 4, 6, 8, -1, 0, 0] + [-1] * 246)


@contextmanager
def page_reader(connection: sqlite3.Connection) -> Iterator[PageReader]:
    """Of the state that the connection sees, which must not have changed anything yet."""
    with ExitStack() as stack:
        with spilling():
            path, image = spill_database(stack)
            stack.enter_context(image)
            with closing(sqlite3.connect(path)) as copy, committed(connection) as source:
                copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
                unname(path)
                _back_up(source, copy)
        yield PageReader(connection, image)


def _back_up(source: sqlite3.Connection, copy: sqlite3.Connection) -> None:
    try:
        source.backup(copy, pages=1 << 14, progress=lambda *_: None)  # which lets Ctrl-C in
    except sqlite3.Error as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
        raise


class PageReader:
    def __init__(self, connection: sqlite3.Connection, image: BufferedRandom) -> None:
        self._connection, self._image = connection, image
        [(self._size,)] = connection.execute("PRAGMA page_size")
        self._count = image.seek(0, os.SEEK_END) // self._size

    def scan(self, table: str, columns: Sequence[str]) -> Iterator[Sequence[Ints]]:
        """The keys and columns of a table, a stretch of rows at a time."""
        names = [name for _, name, *_ in self._connection.execute(f"PRAGMA table_info({table})")]
        _check(table, names[:1] == ["key"] and set(columns) <= set(names))
        places = [0, *map(names.index, columns)]

        def decoded(pages: Bytes) -> Sequence[Ints]:
            height = int(self._cell_counts(table, pages, _LEAF).sum())
            values = np.empty((max(places) + 1, height), np.int64)
            _check(table, _read_leaves(values.reshape(-1), len(values), pages, self._size, _SIZES))
            return [values[place] for place in places]

        last = -1
        for stretch in parallel_map(decoded, self._read(table, self._leaves(table))):
            if len(keys := stretch[0]):
                _check(table, keys[0] > last and (keys[1:] > keys[:-1]).all())
                last = keys[-1]
                yield stretch

    def _leaves(self, table: str) -> Ints:
        query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        numbers: Ints = np.array(self._connection.execute(query, [table]).fetchone())
        while next(self._read(table, numbers[:1]))[0] != _LEAF:
            below = np.concatenate([self._children(table, p) for p in self._read(table, numbers)])
            _check(table, len(numbers) < len(below) <= self._count)  # which a cycle soon fails
            numbers = below
        return numbers

    def _children(self, table: str, pages: Bytes) -> Ints:
        cells = self._cell_counts(table, pages, _INTERIOR)
        starts = np.arange(len(cells)) * self._size
        pointers = _integers(pages, 2 * ranges(starts // 2, cells + 1) + 12, 2)
        pointers[np.cumsum(cells + 1) - 1] = 8  # the last child is in the page's header
        return _integers(pages, starts.repeat(cells + 1) + pointers, 4)

    def _cell_counts(self, table: str, pages: Bytes, kind: int) -> Ints:
        starts = np.arange(0, len(pages) - _SLACK, self._size)
        cells = _integers(pages, starts + 3, 2)
        _check(table, (pages[starts] == kind).all() and cells.max() < self._size // 4)
        return cells

    def _read(self, table: str, numbers: Ints) -> Iterator[Bytes]:
        """Some of the pages at a time, one after another."""
        _check(table, numbers.min() > 1 and numbers.max() <= self._count)
        for span in blocks(0, len(numbers), _BYTES_AT_ONCE // self._size):
            some = numbers[slice(*span)]
            pages = np.zeros(len(some) * self._size + _SLACK, np.uint8)
            gaps = np.flatnonzero(np.diff(some) != 1) + 1
            for start, stop in pairwise([0, *gaps.tolist(), len(some)]):
                self._image.seek((int(some[start]) - 1) * self._size)
                self._image.readinto(pages[start * self._size : stop * self._size].data)
            yield pages


def _check(table: str, sound: object) -> None:
    if not sound:
        raise DataError(f"the store is damaged: `{table}` is no sound table of integers")


def _integers(data: Bytes, places: Ints, size: int) -> Ints:
    """Unsigned and big-endian."""
    digits: Bytes = data[places[:, None] + np.arange(size)]
    return digits.view(f">u{size}").reshape(-1).astype(np.int64)


@inline
def _varint(data: Array, at: int) -> tuple[int, int]:
    """Its value, less any sign bit, and where it ends."""
    value = 0
    for i in range(8):
        value = value << 7 | data[at + i] & 127
        if data[at + i] < 128:
            return value, at + i + 1
    return -1 if value >> 55 else value << 8 | data[at + 8], at + 9


@kernel_over(0)
def _read_leaves(out: Array, width: int, pages: Array, page_size: int, sizes: Array) -> bool:
    """Fill a row of `out` with the keys, and one with each column after. False if any is amiss."""
    height, row, amiss = len(out) // width, 0, 0
    for page in range(0, len(pages) - _SLACK, page_size):
        for pointer in range(page + 8, page + 8 + 2 * (pages[page + 3] << 8 | pages[page + 4]), 2):
            length, at = _varint(pages, page + (pages[pointer] << 8 | pages[pointer + 1]))
            out[row], header = _varint(pages, at)
            at = header + pages[header]
            for column in range(1, width):
                kind = pages[header + 1 + column]
                size = sizes[kind]
                value = swap_bytes(load8(pages, at)) >> (-8 * size & 63)
                out[column * height + row] = value if size else kind & 1
                at += max(size, 0)
                amiss |= size
            amiss |= pages[header] - width - 1 | length - (at - header) | page + page_size - at
            row += 1
    return amiss >= 0
