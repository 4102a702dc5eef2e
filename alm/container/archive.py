"""The file itself: a readable header, named arrays, their directory, and checksums."""

import json
import mmap
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from xxhash import xxh3_64, xxh3_64_intdigest

from alm.container import MAGIC, planes
from alm.runtime import memory
from alm.runtime.arrays import Array, Bytes
from alm.runtime.errors import DataError
from alm.runtime.files import PathLike
from alm.runtime.limits import is_memory_given, whole_budget
from alm.runtime.spills import watch
from alm.runtime.threads import blocks, parallel_map
lazy from alm.container.cipher import Cipher, Sealing, new_encryption

VERSION = 1
MAX_EXPANSION, FREE_BYTES = 100, 1 << 24
"""A container's arrays may take this many times its size, and so many bytes besides."""
MAX_HEADER = 1 << 24

_ALIGNMENT = 64
_PREAMBLE = struct.Struct("<8sIIQ")  # magic, version, the header's length and checksum
_TRAILER = struct.Struct("<QQQ")  # the directory's length and checksum; the body's checksum
_TYPES = ("uint8", "uint16", "int32", "int64", "float32")
_NOT_AUTHENTIC = "wrong password, or the container is damaged"


def as_json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


class ArchiveWriter:
    """Writes from start to end without seeking, and encrypts before anything leaves memory."""

    def __init__(
        self,
        stream: BinaryIO,
        header: Mapping[str, Any],
        *,
        packed: bool,
        compress: bool,
        password: str | None,
        key_bits: int,
    ) -> None:
        self.packed = packed
        self._compress = compress
        self._arrays: dict[str, dict[str, Any]] = {}
        self._size = self._unpacked = 0
        self._checksum = xxh3_64()
        self._stream, self._sealing = stream, None
        if password is None:
            stream.write(_head({**header, "encryption": None}))
        else:
            encryption = new_encryption(key_bits)
            stream.write(head := _head({**header, "encryption": encryption}))
            self._sealing = Sealing(Cipher(password, encryption, head), stream)

    def put(self, arrays: Mapping[str, Array]) -> None:
        def parts_of(array: Array) -> list[tuple[int, Any]]:
            array = np.ascontiguousarray(array)
            return list(planes.split(array, self._compress)) if self.packed else [(0, array)]

        for (name, array), parts in zip(
            arrays.items(), parallel_map(parts_of, arrays.values()), strict=True
        ):
            entry: dict[str, Any] = {"type": array.dtype.name, "count": len(array), "parts": []}
            for bits, part in parts:
                self._write(bytes(0 if self.packed else -self._size % _ALIGNMENT))
                start = self._size
                self._write(part)
                entry["parts"].append([bits, start, self._size, _checksum(part)])
            self._arrays[name] = entry
            self._unpacked += array.nbytes

    def finish(self, facts: Mapping[str, Any]) -> None:
        # Arrays that pack better than a reader allows for are made up with zeros.
        self._write(bytes(max(0, (self._unpacked - FREE_BYTES) // MAX_EXPANSION - self._size)))
        layout = {"packed": self.packed, "compressed": self._compress, "arrays": self._arrays}
        self._write(directory := as_json({**facts, **layout}))
        checksums = xxh3_64_intdigest(directory), self._checksum.intdigest()
        self._write(_TRAILER.pack(len(directory), *checksums))
        if self._sealing:
            self._sealing.finish()

    def _write(self, data: Any) -> None:
        for piece in _pieces(data):
            (self._sealing or self._stream).write(piece)
            self._checksum.update(piece)
            self._size += len(piece)


def _head(header: Mapping[str, Any]) -> bytes:
    text = as_json(header)
    text += b" " * (-(_PREAMBLE.size + len(text)) % _ALIGNMENT)
    if len(text) > MAX_HEADER:
        raise DataError(f"the metadata is over the limit of {MAX_HEADER:,} bytes")
    return _PREAMBLE.pack(MAGIC, VERSION, len(text), xxh3_64_intdigest(text)) + text


class Archive:
    """A mapped file whose header has been read. `unlock` makes the arrays available."""

    directory: dict[str, Any]
    _body: Bytes

    def __init__(self, path: PathLike) -> None:
        self.name = str(path)
        with Path(path).open("rb") as file, self.checking():
            # Copy-on-write shares pages as a read-only map does, and gives ordinary arrays.
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            self._file = np.frombuffer(mapped, np.uint8)
            magic, version, size, checksum = _PREAMBLE.unpack_from(mapped)
            if magic != MAGIC:
                raise ValueError("its first bytes were changed, as by a transfer in text mode")
            if version != VERSION:
                raise DataError(
                    f"{self.name} is damaged, or needs a later alm: "
                    f"its format is version {version}, and this one reads {VERSION}"
                )
            self._head = self._file[: _PREAMBLE.size + min(size, MAX_HEADER)]
            header = _checked(self._head[_PREAMBLE.size :], checksum, "the header")
            self.header: dict[str, Any] = json.loads(header.tobytes())
            self.encrypted = self.header["encryption"] is not None
        # Unless a budget was given, pages that processes share and the system can reclaim may stay.
        if self.encrypted or (is_memory_given() and 8 * len(mapped) > whole_budget()):
            watch(mapped)

    def unlock(self, password: str | None) -> None:
        self._body = self._file[len(self._head) :]
        if self.encrypted:
            memory.keep_off_disk(len(self._body))
            try:
                cipher = Cipher(password or "", self.header["encryption"], self._head.tobytes())
                self._body = cipher.open(self._body.data)
            except ValueError, TypeError, KeyError:
                spaced = password and password != password.strip()
                hint = "; the spaces at the password's start or end count" if spaced else ""
                raise DataError(f"{self.name}: {_NOT_AUTHENTIC}{hint}") from None
        with self.checking():
            size, checksum, _ = _TRAILER.unpack(self._body[-_TRAILER.size :].tobytes())
            end = len(self._body) - _TRAILER.size
            directory = _checked(self._body[max(end - size, 0) : end], checksum, "the file's end")
            self.directory = json.loads(directory.tobytes())
            unpacked = self._check_expansion()
        if self.encrypted and self.directory.get("packed"):
            memory.keep_off_disk(2 * unpacked)  # the arrays, and the trie that is built from them

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Whatever in the file's content the block trips over is reported as damage."""
        try:
            yield
        except ValueError as error:
            raise DataError(f"{self.name} is damaged: {error}") from error
        except (
            struct.error,
            LookupError,
            TypeError,
            AttributeError,
            OverflowError,
            RecursionError,
        ) as error:
            raise DataError(f"{self.name} is damaged: a part is missing or malformed") from error

    def __contains__(self, name: str) -> bool:
        return name in self.directory["arrays"]

    def array(self, name: str, types: Sequence[str], count: int | None = None) -> Array:
        """An array whose checksum holds. Unless it is packed, it is a view of the file."""
        entry = self.directory["arrays"][name]
        if entry["type"] not in types or count not in (None, entry["count"]):
            raise ValueError(f"{name} is of the wrong type or length")
        parts = [
            (bits, _checked(self._body[start:stop], checksum, name))
            for bits, start, stop, checksum in entry["parts"][:64]
        ]
        if self.directory["packed"]:
            array: Array = memory.zeros(entry["count"], entry["type"])
            planes.join(parts, self.directory["compressed"], array)
            return array
        view: Array = parts[0][1].view(entry["type"])
        if len(view) != entry["count"] or not view.flags.aligned:
            raise ValueError(f"{name} is misplaced")
        return view

    def verify(self) -> None:
        """Check every byte of the file."""
        with self.checking():
            *_, checksum = _TRAILER.unpack(self._body[-_TRAILER.size :].tobytes())
            _checked(self._body[: -_TRAILER.size], checksum, "the content")

    def _check_expansion(self) -> int:
        """Returns the size of the arrays."""
        entries = self.directory["arrays"].values()
        if any(e["type"] not in _TYPES or e["count"] < 0 for e in entries):
            raise ValueError("an array is of an unknown type")
        size = sum(np.dtype(entry["type"]).itemsize * entry["count"] for entry in entries)
        if size > MAX_EXPANSION * len(self._file) + FREE_BYTES:
            raise DataError(
                f"{self.name} would unpack to {size:,} bytes, "
                f"over the limit of {MAX_EXPANSION} times its size"
            )
        return int(size)


def _pieces(data: Any) -> Iterator[memoryview]:
    """No mapped page is handed back during a call that holds the GIL, so each is kept short."""
    view = np.frombuffer(data, np.uint8).data
    return (view[start:stop] for start, stop in blocks(0, len(view), 1 << 22))


def _checksum(data: Any) -> int:
    checksum = xxh3_64()
    for piece in _pieces(data):
        checksum.update(piece)
    return checksum.intdigest()


def _checked(data: Bytes, checksum: int, name: str) -> Bytes:
    if _checksum(data) != checksum:
        raise ValueError(f"{name} does not match its checksum")
    return data
