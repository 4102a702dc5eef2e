"""Numbering byte strings in bulk: spans of a buffer in, small integers out.

A buffer is an array from `padded`. Span i of it is `data[starts[i] : ends[i]]`.
"""

from collections.abc import Iterable

import numpy as np

from alm.runtime.arrays import Array, Bytes, Ints, offsets_of
from alm.runtime.kernels import inline, kernel, kernel_over
from alm.runtime.machine import load8, prefetch, store8, wrapping_multiply
from alm.runtime.threads import blocks

PADDING = 16
"""Spare bytes at a buffer's end, so that kernels can read and write eight at a time."""

_EXACT = 15  # the longest string that its key spells out
_SEPARATOR = 13  # CR, which follows each stored string
_MIX_A, _MIX_B = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


def padded(text: bytes | memoryview) -> Bytes:
    """A writable copy of the text, followed by `PADDING` zeros."""
    data = np.empty(len(text) + PADDING, np.uint8)
    data[: len(text)] = np.frombuffer(text, np.uint8)
    data[len(text) :] = 0
    return data


def spans_of(strings: Iterable[str]) -> tuple[Bytes, Ints, Ints]:
    """A buffer that holds the strings, with their starts and ends."""
    encoded = list(map(str.encode, strings))
    offsets = offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    return padded(b"".join(encoded)), offsets[:-1], offsets[1:]


def gather(data: Bytes, starts: Ints, ends: Ints) -> bytes:
    """The spans, laid end to end."""
    out = np.empty(int((ends - starts).sum()) + PADDING, np.uint8)
    _gather(data, starts, ends, out)
    return out[:-PADDING].tobytes()


def grown(array: Array, size: int) -> Array:
    """The array or, if it is shorter than `size`, a copy with at least twice the room."""
    if len(array) >= size:
        return array
    larger = np.zeros(max(size, 2 * len(array)), array.dtype)
    larger[: len(array)] = array
    return larger


def extended(array: Array, at: int, values: Array) -> Array:
    """The array, grown if need be, with the values written from `at` on."""
    array = grown(array, at + len(values))
    array[at : at + len(values)] = values
    return array


class Interner:
    """Gives each distinct string the next id, from 0.

    The table is open-addressed and holds ids alone. Keys are kept by id, so those of frequent
    strings, which come first, lie together in the processor's cache.
    """

    def __init__(self, strings: Iterable[str] = ()) -> None:
        self._count = 0
        self._slots = np.full(64, -1, np.int32)
        self._keys = np.zeros(2, np.int64)
        self._offsets = np.zeros(1, np.int64)
        self._text = np.zeros(PADDING, np.uint8)
        if strings:
            self.add(*spans_of(strings))

    def __len__(self) -> int:
        return self._count

    @property
    def size(self) -> int:
        """The bytes of text held."""
        count = self._count  # first, as another thread may be adding
        return int(self._offsets[count])

    def find(self, data: Bytes, starts: Ints, ends: Ints) -> Ints:
        """Each span's id as int32, or -1. Threads may call this at once while none adds."""
        ids = np.empty(len(starts), np.int32)
        scratch = np.empty(5 * min(len(starts) + 1, 256), np.int64)
        _find(data, starts, ends, self._slots, self._keys, self._offsets, self._text, ids, scratch)
        return ids

    def add(self, data: Bytes, starts: Ints, ends: Ints) -> Ints:
        """Each span's id as int32. New strings are numbered in the order of their spans."""
        ids = self.find(data, starts, ends)
        missing = np.flatnonzero(ids < 0)
        for first, last in blocks(0, len(missing), 1 << 15):
            some = missing[first:last]
            self._reserve(len(some), int((ends[some] - starts[some]).sum()))
            table = self._slots, self._keys, self._offsets, self._text
            self._count = _insert(data, starts, ends, some, *table, self._count, ids)
        return ids

    def spans(self, first: int = 0, stop: int | None = None) -> tuple[Bytes, Ints, Ints]:
        """A buffer that holds the strings with ids `first:stop`, with their starts and ends.

        With a `stop`, another thread may be adding meanwhile.
        """
        offsets = self._offsets[first : (self._count if stop is None else stop) + 1]
        return self._text, offsets[:-1], offsets[1:] - 1

    def strings(self, first: int = 0) -> list[str]:
        """The strings from id `first` on, which must be UTF-8 with no CR."""
        text = self._text[self._offsets[first] : self.size]
        return str(text.data, "utf-8").split(chr(_SEPARATOR))[:-1]

    def strings_of(self, ids: Ints) -> list[str]:
        """Like `strings`, for chosen ids."""
        text = gather(self._text, self._offsets[ids], self._offsets[ids + 1])
        return text.decode().split(chr(_SEPARATOR))[:-1]

    def _reserve(self, strings: int, size: int) -> None:
        count = self._count + strings
        self._keys = grown(self._keys, 2 * count)
        self._offsets = grown(self._offsets, count + 1)
        self._text = grown(self._text, self.size + size + strings + PADDING)
        if 2 * count > len(self._slots):
            self._slots = np.full(4 << count.bit_length(), -1, np.int32)
            _rehash(self._keys, self._count, self._slots)


@inline
def _head(data: Bytes, at: int, size: int) -> int:
    """The first `size` bytes at `at`, eight at most, as an integer."""
    half = 1 << 4 * max(min(size, 8), 0)
    return load8(data, at) & (wrapping_multiply(half, half) - 1)


@inline
def _short_key(data: Bytes, start: int, size: int) -> tuple[int, int]:
    return _head(data, start, size), _head(data, start + 8, size - 8) | (size & _EXACT) << 56


@inline
def _digest(data: Bytes, start: int, end: int) -> int:
    """A negative hash of a long string, all but its first eight bytes."""
    digest = end - start
    for at in range(start + 8, end - 8, 8):
        digest = wrapping_multiply(digest ^ load8(data, at), _MIX_A)
        digest ^= digest >> 29
    return wrapping_multiply(digest ^ load8(data, end - 8), _MIX_A) | -1 << 63


@inline
def _key(data: Bytes, start: int, end: int) -> tuple[int, int]:
    """Two words: a short string with its length, or a long one's head and digest."""
    low, high = _short_key(data, start, end - start)
    return low, high if end - start <= _EXACT else _digest(data, start, end)


@inline
def _home(low: int, high: int, slots: Ints) -> int:
    mixed = wrapping_multiply(low, _MIX_A) ^ high
    return wrapping_multiply(mixed ^ mixed >> 32, _MIX_B) >> 32 & len(slots) - 1


@inline
def _same(data: Bytes, start: int, end: int, text: Bytes, at: int, stop: int) -> bool:
    """Whether two spans of eight bytes or more are equal."""
    if end - start != stop - at:
        return False
    difference = load8(data, end - 8) ^ load8(text, stop - 8)
    for step in range(0, end - start - 8, 8):
        difference |= load8(data, start + step) ^ load8(text, at + step)
    return difference == 0


@inline
def _probe(
    data: Bytes, start: int, end: int, slots: Ints, keys: Ints, offsets: Ints, text: Bytes
) -> int:
    """The slot that holds the span's id, or the free one where it belongs."""
    low, high = _key(data, start, end)
    slot = _home(low, high, slots)
    while slots[slot] >= 0:
        held = slots[slot]
        if (
            keys[2 * held] == low
            and keys[2 * held + 1] == high
            and (high >= 0 or _same(data, start, end, text, offsets[held], offsets[held + 1] - 1))
        ):
            break
        slot = slot + 1 & len(slots) - 1
    return slot


@inline
def _copy(data: Bytes, start: int, end: int, out: Bytes, at: int) -> int:
    """Copy a span to `at` and return its end there. Up to eight bytes after it are spoilt."""
    store8(out, at, load8(data, start))
    for step in range(8, end - start, 8):
        store8(out, at + step, load8(data, start + step))
    return at + end - start


@kernel_over(1)
def _find(
    data: Bytes,
    starts: Ints,
    ends: Ints,
    slots: Ints,
    keys: Ints,
    offsets: Ints,
    text: Bytes,
    ids: Ints,
    scratch: Ints,
) -> None:
    """Each pass over a batch asks for the memory that the next will read, and hardly branches."""
    size = len(scratch) // 5
    lows, highs, homes = scratch[:size], scratch[size : 2 * size], scratch[2 * size : 3 * size]
    long, doubtful = scratch[3 * size : 4 * size], scratch[4 * size :]
    for first in range(0, len(starts), size):
        at, to = starts[first : first + size], ends[first : first + size]
        found = ids[first : first + size]
        longs = doubts = 0
        for i in range(len(at)):
            lows[i], highs[i] = _short_key(data, at[i], to[i] - at[i])
            long[longs] = i
            longs += to[i] - at[i] > _EXACT
        for i in long[:longs]:
            highs[i] = _digest(data, at[i], to[i])
        for i in range(len(at)):
            homes[i] = _home(lows[i], highs[i], slots)
            prefetch(slots, homes[i])
        for i in range(len(at)):
            found[i] = slots[homes[i]]
            prefetch(keys, 2 * found[i])
        for i in long[:longs]:
            prefetch(offsets, found[i])
        for i in range(len(at)):
            key = 2 * max(found[i], 0)
            doubtful[doubts] = i
            doubts += (found[i] >= 0) & ((keys[key] != lows[i]) | (keys[key + 1] != highs[i]))
        for i in long[:longs]:
            prefetch(text, offsets[max(found[i], 0)])
        for i in doubtful[:doubts]:
            found[i] = slots[_probe(data, at[i], to[i], slots, keys, offsets, text)]
        for i in long[:longs]:
            held = found[i]
            if held >= 0 and not _same(
                data, at[i], to[i], text, offsets[held], offsets[held + 1] - 1
            ):
                found[i] = slots[_probe(data, at[i], to[i], slots, keys, offsets, text)]


@kernel_over(3)
def _insert(
    data: Bytes,
    starts: Ints,
    ends: Ints,
    chosen: Ints,
    slots: Ints,
    keys: Ints,
    offsets: Ints,
    text: Bytes,
    count: int,
    ids: Ints,
) -> int:
    for i in chosen:
        slot = _probe(data, starts[i], ends[i], slots, keys, offsets, text)
        if slots[slot] < 0:
            slots[slot] = count
            keys[2 * count], keys[2 * count + 1] = _key(data, starts[i], ends[i])
            end = _copy(data, starts[i], ends[i], text, offsets[count])
            text[end] = _SEPARATOR
            count += 1
            offsets[count] = end + 1
        ids[i] = slots[slot]
    return count


@kernel
def _rehash(keys: Ints, count: int, slots: Ints) -> None:
    for held in range(count):
        slot = _home(keys[2 * held], keys[2 * held + 1], slots)
        while slots[slot] >= 0:
            slot = slot + 1 & len(slots) - 1
        slots[slot] = held


@kernel_over(3)
def _gather(data: Bytes, starts: Ints, ends: Ints, out: Bytes) -> None:
    at = 0
    for i in range(len(starts)):
        at = _copy(data, starts[i], ends[i], out, at)
