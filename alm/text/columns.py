"""Columns of short strings, for writing millions of result lines with no Python object each."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from alm.runtime.arrays import Array, Bytes, Floats, Ints, offsets_of
from alm.runtime.kernels import inline, kernel_over
from alm.runtime.machine import load8, store8
from alm.text.interning import PADDING, gather, padded, spans_of

_CONTROL = rb"[\x01-\x1f]"
_CONTROLS = bytes(range(1, 32))
_LARGEST = 1e12
_WIDTH = 22  # a sign, 13 digits, a point and 6 decimals, with a byte to spare
_POSITIVE = (1 << 63) - 1
_MINUS, _DIGIT, _POINT = b"-0."


@dataclass(frozen=True, eq=False)
class Column:
    """String i is `data[starts[i] : ends[i]]`, in UTF-8. `data` comes from `padded`."""

    data: Bytes
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, strings: Iterable[str]) -> Column:
        return cls(*spans_of(strings))

    @classmethod
    def cut(cls, text: bytes, offsets: Ints) -> Column:
        return cls(padded(text), offsets[:-1], offsets[1:])

    @classmethod
    def stacked(cls, *columns: Column) -> Column:
        """The strings of one column after those of another."""
        bases = offsets_of(np.array([len(column.data) for column in columns]))
        placed = list(zip(columns, bases, strict=False))
        return cls(
            np.concatenate([column.data for column in columns]),
            np.concatenate([column.starts + base for column, base in placed]),
            np.concatenate([column.ends + base for column, base in placed]),
        )

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Array | slice) -> Column:
        return Column(self.data, self.starts[rows], self.ends[rows])

    def tobytes(self) -> bytes:
        """The strings end to end."""
        if len(self) and np.array_equal(self.starts[1:], self.ends[:-1]):
            return self.data[self.starts[0] : self.ends[-1]].tobytes()
        return gather(self.data, self.starts, self.ends)

    def tolist(self) -> list[str]:
        """The strings, which must hold no NUL."""
        return row(self, "\0").tobytes().decode().split("\0")[:-1]

    def joined(self, offsets: Ints, separator: str = "") -> Column:
        """One string for each run `offsets[i] : offsets[i + 1]`."""
        packed = row(self, separator)
        edges = np.append(0, packed.ends)[offsets]
        ends = np.maximum(edges[1:] - len(separator), edges[:-1])
        return Column(packed.data, edges[:-1], ends)

    def replaced(self, change: Callable[[bytes], bytes]) -> Column:
        """With a change of characters made to all strings at once. None may hold a NUL."""
        data = padded(text := change(row(self, "\0").tobytes()))
        ends = np.flatnonzero(data[: len(text)] == 0)
        return Column(data, np.append(0, ends + 1)[:-1], ends)

    def escaped(self) -> Column:
        """As they stand between the quotes of a JSON string."""
        return self.replaced(_escaped)


def row(*cells: Column | str) -> Column:
    """The cells side by side, packed. A string stands in every row."""
    count = next(len(cell) for cell in cells if isinstance(cell, Column))
    parts = [cell.encode() if isinstance(cell, str) else cell for cell in cells]
    sizes = np.full(count, sum(len(part) for part in parts if isinstance(part, bytes)))
    for part in parts:
        if isinstance(part, Column):
            sizes += part.ends - part.starts
    offsets = offsets_of(sizes)
    out, places = np.zeros(offsets[-1] + PADDING, np.uint8), offsets[:-1].copy()
    for part in parts:
        if isinstance(part, Column):
            _place(places, part.data, _wide(part.starts), _wide(part.ends), out)
        elif part:
            _repeat(places, padded(part), len(part), out)
    return Column(out, offsets[:-1], offsets[1:])


def choice(which: Array, *strings: str) -> Column:
    return Column.of(strings)[which.astype(np.intp)]


def numbers(values: Ints | Floats, decimals: int = 0, *, as_json: bool = False) -> Column:
    """In fixed point, to six decimals at most. In JSON, NaN is null and infinity a huge number."""
    usual = np.abs(values) < _LARGEST
    scaled = np.rint(np.where(usual, values, 0) * 10.0**decimals).astype(np.int64)
    data, starts = (
        np.empty(_WIDTH * len(values) + PADDING, np.uint8),
        np.empty(len(values), np.int64),
    )
    _format(scaled, decimals, data, starts)
    column = Column(data, starts, np.arange(1, len(values) + 1) * _WIDTH)
    if usual.all():
        return column
    others, which = np.unique(values[~usual].astype(float), return_inverse=True)
    spelled = Column.of(_json_number(v) if as_json else f"{v:.7g}" for v in others.tolist())
    rows = np.arange(len(values))
    rows[~usual] = len(values) + which
    return Column.stacked(column, spelled)[rows]


def json_objects(**fields: Column | str) -> Column:
    """An object for each row, from values that are JSON already."""
    cells = [cell for key, value in fields.items() for cell in (f', "{key}": ', value)]
    return row("{" + str(cells[0])[2:], *cells[1:], "}")


def json_strings(column: Column) -> Column:
    return row('"', column.escaped(), '"')


def json_lists(items: Column, offsets: Ints) -> Column:
    return row("[", items.joined(offsets, ", "), "]")


def json_truths(values: Array) -> Column:
    return choice(values, "false", "true")


def _json_number(value: float) -> str:
    return "null" if np.isnan(value) else repr(float(np.nan_to_num(value)))


def _escaped(text: bytes) -> bytes:
    text = text.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    if len(text.translate(None, _CONTROLS)) == len(text):
        return text
    return re.sub(_CONTROL, lambda found: json.dumps(found[0].decode())[1:-1].encode(), text)


def _wide(offsets: Ints) -> Ints:
    """One layout for every caller, so that the kernel is compiled once."""
    return np.ascontiguousarray(offsets, np.int64)


@inline
def _copy(data: Array, start: int, size: int, out: Array, at: int) -> int:
    """Eight bytes at a time, and none past the end is changed, since it may be another row's."""
    whole = size & -8
    for done in range(0, whole, 8):
        store8(out, at + done, load8(data, start + done))
    mask = (1 << 8 * (size & 7)) - 1
    store8(out, at + whole, load8(data, start + whole) & mask | load8(out, at + whole) & ~mask)
    return at + size


@kernel_over(0)
def _place(places: Array, data: Array, starts: Array, ends: Array, out: Array) -> None:
    for i in range(len(places)):
        places[i] = _copy(data, starts[i], ends[i] - starts[i], out, places[i])


@kernel_over(0)
def _repeat(places: Array, text: Array, size: int, out: Array) -> None:
    for i in range(len(places)):
        places[i] = _copy(text, 0, size, out, places[i])


@kernel_over(0)
def _format(scaled: Array, decimals: int, out: Array, starts: Array) -> None:
    """Each number is written backwards from the end of its slot."""
    for i in range(len(scaled)):
        value, at, digits = abs(scaled[i]), (i + 1) * _WIDTH, 0
        while value > 0 or digits <= decimals:
            at -= 1
            tens = (value & _POSITIVE) // 10  # the mask spares the compiled code its care for signs
            out[at], value, digits = _DIGIT + value - 10 * tens, tens, digits + 1
            if digits == decimals:
                at -= 1
                out[at] = _POINT
        out[at - 1] = _MINUS
        starts[i] = at - (scaled[i] < 0)
