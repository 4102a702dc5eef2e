"""Arrays as large as a model, within the memory budget.

Such an array is made here, and worked on a block at a time. It lies in memory while there is
room, and otherwise in a mapped spill file.
"""

import math
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from alm.runtime.arrays import Array, Bools, Ints
from alm.runtime.claims import Claim
from alm.runtime.limits import memory_budget, temp_folder, whole_budget
from alm.runtime.spills import (
    has_mappings,
    in_file,
    mapped,
    own_bytes,
    relieve,
    spilling,
    trim_heap,
)
from alm.runtime.threads import balanced_blocks, blocks, for_blocks, parallel_map

# Smaller arrays are not worth accounting for.
LARGE = 1 << 22
UNKNOWN = 1 << 24
"""For a `Column` of no known length: past so many values it goes on in a spill file."""
_STRETCH, _SWEPT = 1 << 19, 1 << 22
# Shares of the budget for arrays in memory: at first, and once spilling has begun, which leaves
# room for mapped pages.
_ARRAYS, _ARRAYS_BESIDE_SPILLS = 0.76, 0.2
# Once spilling has begun, no array is made in memory if all that no file backs would pass this.
_OWN_BESIDE_SPILLS = 0.6
_READ_AT_RANDOM = 0.5

_held: dict[int, int] = {}
_held_bytes = 0
_secret = False
_unspilled = Claim("an encrypted model, which is never spilled,")


def keep_off_disk(expected: int = 0) -> None:
    """Spill nothing from now on, but claim every array: the process holds an encrypted model.

    Raises BudgetError at once if arrays of the `expected` size would be refused later.
    """
    global _secret
    _secret = True
    _unspilled.resize(_held_bytes + expected, growing=True)
    _unspilled.resize(_held_bytes)


def zeros(size: int, dtype: DTypeLike, *, resident: bool = False) -> Array:
    """`resident` is for an array that is sized by the budget and is used at random."""
    return _allocate(np.zeros, int(size), np.dtype(dtype), resident)


def empty(size: int, dtype: DTypeLike, *, resident: bool = False) -> Array:
    return _allocate(np.empty, int(size), np.dtype(dtype), resident)


def computed(size: int, dtype: DTypeLike, function: Callable[[slice], Array | float]) -> Array:
    """An array filled on threads, each stretch of it with `function(stretch)`."""
    result = empty(size, dtype)

    def fill(at: slice) -> None:
        result[at] = function(at)

    list(parallel_map(fill, slices(size)))
    return result


def full(size: int, value: float, dtype: DTypeLike) -> Array:
    return computed(size, dtype, lambda _: value)


def take(values: Array, indexes: Ints) -> Array:
    """`values[indexes]`."""
    return computed(len(indexes), values.dtype, lambda at: values[indexes[at]])


def put(out: Array, indexes: Ints, values: Array) -> None:
    """`out[indexes] = values`. Indexes past the last value are not used."""

    def fill(start: int, stop: int) -> None:
        out[indexes[start:stop]] = values[start:stop]

    for_blocks(fill, blocks(0, len(values)))


def compress(values: Array, keep: Bools) -> Array:
    """`values[keep]`, of elements or of rows."""
    kept = parallel_map(lambda at: values[at][keep[at]].reshape(-1), slices(len(keep)))
    shape = int(np.count_nonzero(keep)), *values.shape[1:]
    return concatenate(kept, values.dtype, math.prod(shape)).reshape(shape)


def concatenate(pieces: Iterable[Array], dtype: DTypeLike, size: int | None = None) -> Array:
    """Give the `size` of the whole unless the pieces are a sequence."""
    if size is None:
        assert isinstance(pieces, Sequence)
        size = sum(map(len, pieces))
    result, at = empty(size, dtype), 0
    for piece in pieces:
        result[at : at + len(piece)] = piece
        at += len(piece)
    return result


def where(size: int, test: Callable[[slice], Bools]) -> Ints:
    """The indexes below `size` that `test(stretch)` marks."""
    found = Column(np.int64, size)
    for at in slices(size):
        found.append(np.flatnonzero(test(at)) + at.start)
    return found.finish()


def ascends(values: Array, *, strictly: bool = False) -> bool:
    pieces = (values[at.start : at.stop + 1] for at in slices(len(values)))
    falls = np.less_equal if strictly else np.less
    return not any(falls(piece[1:], piece[:-1]).any() for piece in pieces)


def slices(size: int) -> list[slice]:
    """Stretches of an array, so short that temporaries of their size do not count."""
    return [slice(*span) for span in blocks(0, size, _STRETCH)]


def windows(values: Array) -> list[tuple[int, int]]:
    """Ranges whose pages can all stay in memory, for filling an array at random in passes."""
    if not _is_mapped(values):
        return [(0, len(values))]
    size = int(_ARRAYS_BESIDE_SPILLS * memory_budget()) // values.itemsize
    return blocks(0, len(values), max(size, LARGE))


def is_paged(size: int) -> bool:
    """Whether arrays of so many bytes, read at random, would have their pages handed back."""
    return has_mappings() and size > _READ_AT_RANDOM * memory_budget()


def sweep(places: Ints) -> Iterator[slice]:
    """Stretches of ascending places in a mapped array, with room made for the pages of each.

    A read maps far more than it asks for, so a few can fill the budget between two checks.
    """
    if not len(places):
        return
    for start, stop in balanced_blocks(np.append(places, places[-1]), 0, len(places), _SWEPT):
        relieve()
        yield slice(start, stop)


def take_ascending(values: Array, places: Ints) -> Array:
    """`values[places]`, in a `sweep`."""
    pieces = parallel_map(lambda at: values.take(places[at]), sweep(places))
    return np.concatenate([values[:0], *pieces])


def spilled(values: Array) -> Array:
    """The same values in a spill file, for an array that will not be needed for a while."""
    if _secret or values.nbytes < LARGE or _is_mapped(values):
        return values
    result = in_file(len(values), values.dtype)
    result[:] = values
    return result


class Column:
    """An array that is appended to, whose length is known only to be at most `most`."""

    def __init__(self, dtype: DTypeLike, most: int) -> None:
        self._dtype = np.dtype(dtype)
        if most * self._dtype.itemsize >= LARGE and not _secret:
            most = min(most, memory_budget() // self._dtype.itemsize)
        self._values: Array = np.empty(most, dtype)  # pages that stay untouched take no memory
        self._file: IO[bytes] | None = None
        self._size = self._paid = 0

    def __len__(self) -> int:
        return self._size

    def append(self, piece: Array) -> None:
        size = self._size + len(piece)
        owed = size * self._dtype.itemsize - self._paid
        if not self._file and (owed >= LARGE or size > len(self._values)):
            if _secret and size > len(self._values):
                self._values = np.resize(self._values, 2 * size)
            if size <= len(self._values) and _fits(owed):
                self._paid += owed
                _hold(self._values, self._paid)
            else:
                self._move_to_file()
        if self._file:
            with spilling():
                self._file.write(np.ascontiguousarray(piece, self._dtype).data)
        else:
            self._values[self._size : size] = piece
        self._size = size

    def finish(self) -> Array:
        if not self._file:
            return self._values[: self._size]
        with spilling(), self._file as file:
            file.flush()
            return mapped(file, self._size, self._dtype)

    def _move_to_file(self) -> None:
        with spilling():
            self._file = tempfile.TemporaryFile(dir=temp_folder())  # noqa: SIM115 - see finish
            self._file.write(self._values[: self._size].data)
        self._values = self._values[:0].copy()


class Shelf:
    """Keeps blocks that are small, but as large as a model together. It is for one thread."""

    def __init__(self) -> None:
        self._size = 0
        self._free: Array = np.zeros(0, np.uint8)

    def keep(self, block: Array) -> Array:
        """The block itself, or a copy in a spill file."""
        self._size += block.nbytes
        if self._size < LARGE or not block.size:
            return block
        # What is made of the blocks needs the rest of the room.
        few = _secret or self._size <= _ARRAYS_BESIDE_SPILLS * memory_budget()
        if few and _fits(block.nbytes):
            _hold(block, block.nbytes)
            return block
        if block.nbytes > len(self._free):
            self._free = in_file(max(block.nbytes, self._size // 4), np.dtype(np.uint8))
        copy = self._free[: block.nbytes].view(block.dtype).reshape(block.shape)
        self._free = self._free[block.nbytes + -block.nbytes % 8 :]
        copy[:] = block
        return copy


def _allocate(
    make: Callable[..., Array], size: int, dtype: np.dtype[np.generic], resident: bool
) -> Array:
    if size * dtype.itemsize < LARGE:
        return make(size, dtype)
    if not resident and not _fits(size * dtype.itemsize):
        return in_file(size, dtype)
    if size * dtype.itemsize >= min(16 * LARGE, memory_budget() // 30):
        trim_heap()
    values = make(size, dtype)
    _hold(values, values.nbytes)
    return values


def _fits(size: int) -> bool:
    if _secret:
        _unspilled.resize(_held_bytes + size, growing=True)
        return True
    # Python, numba and a usual vocabulary need their share of even the smallest budget.
    spills, budget = has_mappings(), memory_budget()
    share = _ARRAYS_BESIDE_SPILLS if spills else _ARRAYS
    if _held_bytes + size > min(share * budget, budget - 350_000_000):
        return False
    # A large vocabulary can take the room that arrays would have beside mapped pages.
    return not spills or own_bytes() + size <= _OWN_BESIDE_SPILLS * whole_budget()


def _hold(values: Array, size: int) -> None:
    global _held_bytes
    if id(values) not in _held:
        weakref.finalize(values, _let_go, id(values))
    more, _held[id(values)] = size - _held.get(id(values), 0), size
    _held_bytes += more


def _let_go(key: int) -> None:
    global _held_bytes
    size = _held.pop(key)
    _held_bytes -= size
    _unspilled.resize(min(_unspilled.size, _held_bytes))


def _is_mapped(values: Array) -> bool:
    while isinstance(values.base, np.ndarray):
        values = values.base
    return values.base is not None


@contextmanager
def trimming(size: int) -> Iterator[None]:
    """Around a stage of work on so many bytes, so that the next can have what the last freed."""
    if size >= LARGE:
        trim_heap()
    yield
    if size >= LARGE:
        trim_heap()
