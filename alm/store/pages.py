"""Filling the empty tables of a new database by writing their b-tree pages directly.

Rows that come in key order need no searching or balancing, which makes this many times faster
than INSERT. The layout is that of https://www.sqlite.org/fileformat2.html, sections 1.6 and 2.1.
Only a file that SQLite has not yet opened is ever written this way.
"""

import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import BinaryIO

import numpy as np

from alm.runtime.arrays import Array, Bytes, Ints
from alm.runtime.kernels import inline, kernel_over
from alm.runtime.machine import leading_zeros, store8, swap_bytes
from alm.runtime.threads import blocks, parallel_map
from alm.store.schema import PAGE_SIZE

# SQLite keeps its file locks at this offset, and leaves the page there unused.
LOCK_PAGE = (1 << 30) // PAGE_SIZE + 1

# Left free on each leaf, so that adding a little text does not split every page.
_SPARE = PAGE_SIZE // 12
_FAN_OUT, _MOVED_PAGES = 256, 256
_LEAF, _INTERIOR = 13, 5
_PAGE_COUNT_OFFSET = 28

# By the number of bits in a value's magnitude: the record's serial type, and its size in bytes.
_SIZES = np.array([1, 2, 3, 4, 6, 6, 8, 8]).repeat(8)
_TYPES = np.array([1, 2, 3, 4, 5, 5, 6, 6]).repeat(8)


class PageWriter:
    """The leaves are written first, so that SQLite can make the rest of the database meanwhile."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._count = stream, 0
        self._roots: dict[str, Bytes] = {}
        self._leaves: dict[str, tuple[Ints, Ints]] = {}  # their numbers, and last keys

    def fill(
        self,
        table: str,
        spans: Iterable[tuple[int, int]],
        rows: Callable[[int, int], Sequence[Ints]],
    ) -> None:
        """`rows(*span)` gives integer columns, of which the first is the ascending key."""
        batches = parallel_map(lambda span: _leaves(rows(*span)), spans)
        batches = (batch for batch in batches if len(batch[0]))
        head = list(islice(batches, 2))
        if sum(len(pages) for pages, _ in head) > 1:
            written = [(self._append(pages), keys) for pages, keys in chain(head, batches)]
            numbers, keys = map(np.concatenate, zip(*written, strict=True))
            self._leaves[table] = numbers, keys
        elif head:
            self._roots[table] = head[0][0]

    def finish(self, image: BinaryIO, roots: Mapping[str, int]) -> None:
        """`image` is a whole database, in which the tables are empty and have these root pages."""
        size = image.seek(0, os.SEEK_END) // PAGE_SIZE
        self._count = max(self._count, size)
        for table, (numbers, keys) in self._leaves.items():
            for span in blocks(0, int(numbers.searchsorted(size, "right")), _MOVED_PAGES):
                numbers[slice(*span)] = self._append(self._read(numbers[slice(*span)]))
            pages, keys = _interiors(numbers, keys)
            while len(pages) > 1:
                pages, keys = _interiors(self._append(pages), keys)
            self._roots[table] = pages
        self._stream.seek(image.seek(0))
        shutil.copyfileobj(image, self._stream, 1 << 20)
        for table, page in self._roots.items():
            self._write((roots[table] - 1) * PAGE_SIZE, page.data)
        self._write(_PAGE_COUNT_OFFSET, self._count.to_bytes(4))

    def _read(self, numbers: Ints) -> Bytes:
        """Pages that follow one another, but for the lock page."""
        self._stream.seek(int(numbers[0] - 1) * PAGE_SIZE)
        data = self._stream.read(int(numbers[-1] - numbers[0] + 1) * PAGE_SIZE)
        pages: Bytes = np.frombuffer(data, np.uint8).reshape(-1, PAGE_SIZE)[numbers - numbers[0]]
        return pages

    def _append(self, pages: Bytes) -> Ints:
        numbers = np.arange(len(pages)) + self._count + 1
        if numbers[0] <= LOCK_PAGE <= numbers[-1]:
            pages = np.insert(pages, LOCK_PAGE - numbers[0], 0, axis=0)
            numbers += numbers >= LOCK_PAGE
        self._write(self._count * PAGE_SIZE, pages.data)
        self._count += len(pages)
        return numbers

    def _write(self, offset: int, data: bytes | memoryview) -> None:
        self._stream.seek(offset)
        self._stream.write(data)


def _leaves(columns: Sequence[Ints]) -> tuple[Bytes, Ints]:
    """Leaf pages, and the last key on each."""
    rows = np.array(columns, np.int64)
    largest_cell = 12 + 9 * len(rows)
    most = 1 + rows.shape[1] // ((PAGE_SIZE - _SPARE - 8) // largest_cell - 1)
    pages, keys = np.empty((most, PAGE_SIZE), np.uint8), np.empty(most, np.int64)
    count = _fill_leaves(rows.reshape(-1), len(rows), _TYPES, _SIZES, pages.reshape(-1), keys)
    return pages[:count], keys[:count]


def _interiors(children: Ints, keys: Ints) -> tuple[Bytes, Ints]:
    """The level above some pages. Shared evenly, each of its pages gets at least two."""
    count = -(-len(children) // _FAN_OUT)
    bounds = np.arange(count + 1) * len(children) // count
    pages = np.zeros((count, PAGE_SIZE), np.uint8)
    _fill_interiors(children, keys, bounds, pages.reshape(-1))
    return pages, keys[bounds[1:] - 1]


# Cells grow from a page's end towards its start, so these write backwards and return the start.


@inline
def _put_integer(out: Array, end: int, value: int, size: int) -> int:
    """Big-endian. Up to eight bytes before `end` are overwritten."""
    store8(out, end - 8, swap_bytes(value))
    return end - size


@inline
def _put_varint(out: Array, end: int, value: int) -> int:
    if value >> 56:  # the ninth byte holds eight bits
        end = _put_integer(out, end, value, 1)
        value, size, flags = value >> 8, 8, -0x7F7F7F7F7F7F7F80
    else:
        size, flags = (70 - leading_zeros(value | 1)) // 7, -0x7F7F7F7F7F7F8000
    value = value & 0xFFFFFFF | (value & 0xFFFFFFF0000000) << 4
    value = value & 0x00003FFF00003FFF | (value & 0x0FFFC0000FFFC000) << 2
    value = value & 0x007F007F007F007F | (value & 0x3F803F803F803F80) << 1
    return _put_integer(out, end, value | flags, size)


@inline
def _put_short(out: Array, at: int, value: int) -> None:
    out[at], out[at + 1] = value >> 8, value & 255


@inline
def _put_header(out: Array, page: int, kind: int, cells: int, content: int) -> None:
    store8(out, page, kind)
    _put_short(out, page + 3, cells)
    _put_short(out, page + 5, content - page)


@kernel_over(0)
def _fill_leaves(
    rows: Array, width: int, types: Array, sizes: Array, out: Array, last_keys: Array
) -> int:
    height, row, pages = len(rows) // width, 0, 0
    while row < height:
        page = pages * PAGE_SIZE
        at, pointer = page + PAGE_SIZE, page + 8
        while row < height and at - pointer > _SPARE:
            end, header = at, 0
            for column in range(width - 1, 0, -1):
                value = rows[column * height + row]
                bits = 64 - leading_zeros(value ^ value >> 63)
                stored = value >> 1 != 0  # 0 and 1 are serial types of their own
                at = _put_integer(out, at, value, sizes[bits] * stored)
                header = header << 4 | (types[bits] if stored else 8 + value)
            for column in range(1, width):
                out[at - width + column] = header & 15
                header >>= 4
            at -= width + 1
            out[at], out[at + 1] = width + 1, 0  # the header's size, and NULL for the key
            size = end - at
            at = _put_varint(out, at, rows[row]) - 1
            out[at] = size
            _put_short(out, pointer, at - page)
            pointer, row = pointer + 2, row + 1
        for free in range(pointer, at):
            out[free] = 0
        _put_header(out, page, _LEAF, (pointer - page - 8) // 2, at)
        last_keys[pages] = rows[row - 1]
        pages += 1
    return pages


@kernel_over(0)
def _fill_interiors(children: Array, keys: Array, bounds: Array, out: Array) -> None:
    for i in range(len(bounds) - 1):
        page, cells = i * PAGE_SIZE, bounds[i + 1] - bounds[i] - 1
        at = page + PAGE_SIZE
        for cell in range(cells):
            at = _put_varint(out, at, keys[bounds[i] + cell])
            at = _put_integer(out, at, children[bounds[i] + cell], 4)
            _put_short(out, page + 12 + 2 * cell, at - page)
        _put_integer(out, page + 12, children[bounds[i] + cells], 4)
        _put_header(out, page, _INTERIOR, cells, at)
