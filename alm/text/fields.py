"""Cutting lines at spaces and tabs, or into characters, and numbering the pieces."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from alm.runtime.arrays import Bytes, Ints
from alm.runtime.kernels import inline, kernel
from alm.runtime.machine import load8, trailing_zeros, wrapping_multiply
from alm.runtime.threads import for_blocks
from alm.text.interning import PADDING, Interner

type Cutter = Callable[[Bytes, int, int], tuple[Ints, Ints]]

_SLICE_BYTES = 1 << 18  # with its spans, a slice stays in the processor's cache
_LF, _TAB, _SPACE = 10, 9, 32
_ONES = 0x0101010101010101
_NOWHERE = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Fields:
    """The pieces of a text in order. Each LF is a piece of its own."""

    ids: Ints
    starts: Ints
    """Byte offsets. Like `ends`, empty unless they were asked for."""
    ends: Ints
    known: int
    """How many strings the table had, with these."""


def split_fields(data: Bytes, start: int, stop: int) -> tuple[Ints, Ints]:
    """The spans between spaces and tabs, and that of each LF. One of the three ends the range."""
    starts, ends = np.empty(stop - start + 1, np.int64), np.empty(stop - start + 1, np.int64)
    count = _fields(data, start, stop, starts, ends)
    return starts[:count], ends[:count]


def split_characters(data: Bytes, start: int, stop: int) -> tuple[Ints, Ints]:
    """The span of each character with its accents, and of one space between any two words."""
    starts, ends = np.empty(stop - start, np.int64), np.empty(stop - start, np.int64)
    count = _characters(data, start, stop, starts, ends)
    return starts[:count], ends[:count]


def intern_fields(
    data: Bytes, table: Interner, cut: Cutter = split_fields, *, located: bool = False
) -> Fields:
    """Cut a buffer of whole lines on all cores, and add its pieces to the table."""

    def look_up(start: int, stop: int) -> tuple[Ints, Ints, Ints, Ints]:
        starts, ends = cut(data, start, stop)
        ids = table.find(data, starts, ends)
        new = np.flatnonzero(ids < 0)
        kept = np.arange(len(ids)) if located else new
        return ids, new, starts[kept], ends[kept]

    parts = for_blocks(look_up, _slices(data))
    for ids, new, starts, ends in parts:
        if len(new):
            own = new if located else slice(None)
            ids[new] = table.add(data, starts[own], ends[own])
    ids = np.concatenate([part[0] for part in parts])
    if not located:
        return Fields(ids, _NOWHERE, _NOWHERE, len(table))
    starts, ends = (np.concatenate([part[side] for part in parts]) for side in (2, 3))
    return Fields(ids, starts, ends, len(table))


def _slices(data: Bytes) -> list[tuple[int, int]]:
    size, start, slices = len(data) - PADDING, 0, []
    while size - start > _SLICE_BYTES:
        gap = re.compile(rb"[ \t\n]").search(data.data, start + _SLICE_BYTES - 1)
        slices.append((start, gap.end() if gap else size))
        start = slices[-1][1]
    return [*slices, (start, size)]


@inline
def _low_bytes(word: int) -> int:
    """A bit for each of eight bytes that is a space or a control character."""
    # Adding 31 to a byte's low six bits carries into bit 6 from 33 on.
    above = ((word & 0x3F * _ONES) + 0x1F * _ONES | word | word >> 1) >> 6
    return wrapping_multiply(~above & _ONES, 0x0102040810204080) >> 56 & 0xFF


@kernel
def _fields(data: Bytes, start: int, stop: int, starts: Ints, ends: Ints) -> int:
    count = 0
    for base in range(start, stop, 56):
        cuts = 0
        for step in range(0, min(56, stop - base), 8):
            cuts |= _low_bytes(load8(data, base + step)) << step
        cuts &= (1 << min(56, stop - base)) - 1
        while cuts:
            cut = base + trailing_zeros(cuts)
            cuts &= cuts - 1
            byte = data[cut]
            if byte not in (_SPACE, _LF, _TAB):
                continue
            starts[count], ends[count] = start, cut
            count += cut > start
            start = cut + 1
            if byte == _LF:
                starts[count], ends[count] = cut, start
                count += 1
    return count


@inline
def _follows_word(data: Bytes, at: int) -> bool:
    """Whether the nearest byte before `at` that is no space or tab belongs to a word."""
    at -= 1
    while at >= 0 and (data[at] == _SPACE or data[at] == _TAB):
        at -= 1
    return bool(at >= 0 and data[at] != _LF and data[at] != 0)


@kernel
def _characters(data: Bytes, start: int, stop: int, starts: Ints, ends: Ints) -> int:
    count = 0
    at = start
    while at < stop:
        byte, end = data[at], at + 1
        if byte in (_SPACE, _TAB):
            after = data[end]
            if after in (_SPACE, _TAB, _LF, 0) or not _follows_word(data, at):
                at = end
                continue
        elif byte == 0:  # a marker, hidden between two NULs
            end = at + 3 if data[at + 2] == 0 else at + 4
        elif byte != _LF:
            # Continuation bytes, and the combining marks U+0300 to U+036F.
            while (
                data[end] & 0xC0 == 0x80
                or data[end] == 0xCC
                or (data[end] == 0xCD and data[end + 1] < 0xB0)
            ):
                end += 1
        starts[count], ends[count] = at, end
        count += 1
        at = end
    return count
