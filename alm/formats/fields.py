"""Lines of text as spans of blank-separated fields, and the numbers that those spell."""

import math
from dataclasses import dataclass

import numpy as np

from alm.runtime.arrays import Array, Bools, Bytes, Floats, Ints
from alm.runtime.kernels import inline, kernel_over
from alm.runtime.machine import load8, trailing_zeros, wrapping_multiply
from alm.text.interning import PADDING, padded

_LF, _SPACE, _PLUS, _MINUS, _POINT, _E = b"\n +-.e"
_BLANKS = b" \t\r\n"
_INF = int.from_bytes(b"inf", "little")
_INFINITY = int.from_bytes(b"infinity", "little")
_EACH_BYTE = 0x0101010101010101
_LARGEST = (1 << 63) - 1
_TENS = 10 ** np.arange(9, dtype=np.int64)
_TENTHS = 1 / _TENS


class LineError(Exception):
    """What is wrong with a line, which is counted from 0 within its block."""

    def __init__(self, line: int, reason: str) -> None:
        self.line, self.reason = int(line), reason


@dataclass(frozen=True, eq=False)
class Fields:
    """The lines of a block that hold anything, called rows, and the fields of each."""

    data: Bytes
    starts: Ints
    ends: Ints
    first: Ints
    """Each row's first field."""
    sizes: Ints
    """Each row's number of fields."""
    lines: Ints
    """Each row's line."""
    line_count: int

    @classmethod
    def of(cls, text: bytes | memoryview, separators: bytes = b"") -> Fields:
        """`text` ends with LF. Spaces, tabs and any other `separators` part the fields."""
        data = padded(text)
        low, blanks = data <= _SPACE, np.zeros(256, np.uint8)
        blanks[list(_BLANKS + separators)] = 1
        if separators:
            _mark_too(data, blanks, low.view(np.uint8))
        low[-PADDING:] = False
        marks = np.append(np.packbits(low, bitorder="little"), np.zeros(8, np.uint8))
        starts, ends, bounds = np.empty((3, np.count_nonzero(low) + 2), np.int32)
        line_count = _split(data, marks, blanks, starts, ends, bounds)
        first, sizes = bounds[:line_count], np.diff(bounds[: line_count + 1])
        fields = cls(data, starts, ends, first, sizes, np.arange(line_count), line_count)
        return fields if sizes.all() else fields.select(sizes > 0)

    def __len__(self) -> int:
        return len(self.first)

    def select(self, rows: Array) -> Fields:
        chosen = self.first[rows], self.sizes[rows], self.lines[rows]
        return Fields(self.data, self.starts, self.ends, *chosen, self.line_count)

    def require(self, good: Array, expected: str) -> None:
        """Raise LineError for the first row that is not marked as good."""
        if not good.all():
            row = int(np.argmin(good))
            raise LineError(self.lines[row], f"expected {expected}, found {self.text(row)[:80]!r}")

    def text(self, row: int) -> str:
        first = self.first[row]
        span = self.data[self.starts[first] : self.ends[first + self.sizes[row] - 1]]
        return span.tobytes().decode(errors="replace")

    def is_byte(self, fields: Ints, byte: bytes) -> Bools:
        """Whether each of these fields is this one character."""
        starts = self.starts[fields]
        same: Bools = (self.data[starts] == ord(byte)) & (self.ends[fields] == starts + 1)
        return same

    def spans(self, column: int, width: int) -> tuple[Bytes, Ints, Ints]:
        """Row after row, `width` fields from `column` on. Every row must have them."""
        starts, ends = np.empty((2, len(self) * width), np.int32)
        _pick(self.first, column, width, self.starts, self.ends, starts, ends)
        return self.data, starts, ends

    def floats(self, fields: Ints) -> Floats:
        """The value of each of these fields, or NaN."""
        values = np.empty(len(fields))
        _parse_floats(fields, self.data, self.starts, self.ends, _TENS, _TENTHS, values)
        return values

    def integers(self, fields: Ints) -> Ints:
        """The value of each of these fields, or -1 if it is no whole number from 0 to 2**63 - 1."""
        values = np.empty(len(fields), np.int64)
        _parse_integers(fields, self.data, self.starts, self.ends, _TENS, values)
        if len(others := np.flatnonzero(values < 0)):  # such as 3.0 and 1e+06
            near = self.floats(fields[others])
            whole = np.rint(np.where((near >= 0) & (near < 1 << 50), near, -1))
            values[others] = np.where(np.abs(near - whole) <= 1e-15 * whole, whole, -1)
        return values


@kernel_over(0)
def _mark_too(data: Bytes, chosen: Bytes, marks: Bytes) -> None:
    for i in range(len(data)):
        marks[i] |= chosen[data[i]]


@kernel_over(3)
def _split(
    data: Array, marks: Array, blanks: Array, starts: Array, ends: Array, bounds: Array
) -> int:
    """`marks` has a bit set for each byte that may be a blank. Returns the number of lines."""
    field = line = start = 0
    bounds[0] = 0
    for at in range(0, len(marks) - 8, 7):
        mask = load8(marks, at) & (1 << 56) - 1
        while mask:
            end = 8 * at + trailing_zeros(mask)
            mask &= mask - 1
            byte = data[end]
            if blanks[byte]:
                starts[field], ends[field] = start, end
                field += end > start
                start = end + 1
                bounds[line + 1] = field
                line += byte == _LF
    return line


@kernel_over(0)
def _pick(
    first: Array, column: int, width: int, starts: Array, ends: Array, left: Array, right: Array
) -> None:
    for row in range(len(first)):
        for k in range(width):
            field = first[row] + column + k
            left[row * width + k], right[row * width + k] = starts[field], ends[field]


@inline
def _digits(data: Array, at: int) -> tuple[int, int]:
    """The value and the number of the digits at `at`, eight at most, with no branch."""
    chunk = load8(data, at) ^ 0x30 * _EACH_BYTE
    low = chunk & 0x0F * _EACH_BYTE
    count = trailing_zeros((low + 6 * _EACH_BYTE | chunk) & ~(0x0F * _EACH_BYTE)) >> 3
    half = 1 << 4 * (8 - count)
    value = wrapping_multiply(low, wrapping_multiply(half, half))
    value = value * 10 + (value >> 8) & 0x00FF00FF00FF00FF
    value = value * 100 + (value >> 16) & 0x0000FFFF0000FFFF
    return value * 10000 + (value >> 32) & 0xFFFFFFFF, count


@inline
def _unsigned(data: Array, at: int, end: int, tens: Array, tenths: Array) -> float:
    value, scale, digits, count = 0.0, 1.0, 0, 8
    while count == 8:
        part, count = _digits(data, at)
        value, at, digits = value * tens[count] + part, at + count, digits + count
    if data[at] == _POINT:
        at += 1
        while True:
            part, count = _digits(data, at)
            scale *= tenths[count]
            value, at, digits = value + part * scale, at + count, digits + count
            if at == end or count < 8:
                break
    if at == end and digits:
        return value
    if not digits:
        name = load8(data, at) | 0x20 * _EACH_BYTE
        short, long = end - at == 3 and name & 0xFFFFFF == _INF, end - at == 8 and name == _INFINITY
        return math.inf if (short or long) and data[at - 1] != _POINT else math.nan
    if data[at] | 0x20 != _E:
        return math.nan
    sign = -1 if data[at + 1] == _MINUS else 1
    at += 1 + (data[at + 1] == _MINUS or data[at + 1] == _PLUS)
    power, count = _digits(data, at)
    return value * math.pow(10, sign * min(power, 300)) if count and at + count == end else math.nan


@kernel_over(0)
def _parse_floats(
    fields: Array, data: Array, starts: Array, ends: Array, tens: Array, tenths: Array, out: Array
) -> None:
    for i in range(len(fields)):
        at, end = int(starts[fields[i]]), int(ends[fields[i]])
        negative = data[at] == _MINUS
        value = _unsigned(data, at + (negative | (data[at] == _PLUS)), end, tens, tenths)
        out[i] = -value if negative else value


@kernel_over(0)
def _parse_integers(
    fields: Array, data: Array, starts: Array, ends: Array, tens: Array, out: Array
) -> None:
    for i in range(len(fields)):
        value, count = _digits(data, starts[fields[i]])
        at = starts[fields[i]] + count
        while count == 8:
            part, count = _digits(data, at)
            if value > (_LARGEST - part) // tens[count]:
                break
            value, at = value * tens[count] + part, at + count
        out[i] = value if at == ends[fields[i]] else -1
