"""Recognising a source by its content, with as little reading as will do."""

import hashlib
import os
import weakref
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from tempfile import SpooledTemporaryFile

from alm.runtime.errors import DataError
from alm.runtime.limits import temp_folder
from alm.runtime.report import Advance
from alm.runtime.spills import spilling
from alm.text.corpus import Source

HEAD_BYTES = 4096
_SPOOL_BYTES = 1 << 26
_SMALL_FILE, _HELD_BYTES = 1 << 15, 1 << 24


@dataclass(frozen=True)
class Fingerprint:
    """Of a source's canonical content, so that compression and line endings do not matter."""

    digest: str
    size: int


class Content:
    """A source that can be read again and again, even if it is a pipe."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.fingerprint: Fingerprint | None = None
        """Known once the source has been read to its end."""
        self.is_file = source.is_file
        self._held: list[bytes] | None = None
        if not self.is_file:
            self._spool = SpooledTemporaryFile(_SPOOL_BYTES, dir=temp_folder())  # noqa: SIM115
            weakref.finalize(self, self._spool.close)
            self._spooled: list[int] = []
            self._unread = source.content()

    @cached_property
    def name(self) -> str:
        """The name in the ledger. Bytes of a path that are not UTF-8 are spelled out."""
        if not self.is_file:
            return self.source.name
        return os.path.realpath(self.source.path).encode(errors="backslashreplace").decode()

    @cached_property
    def head(self) -> str:
        """Equal for equal content, and unchanged as a file grows beyond HEAD_BYTES."""
        return hashlib.sha256(b"".join(_cut(self._raw(None), HEAD_BYTES))).hexdigest()

    def hold(self) -> int:
        """Keep a small file in memory, so that it is opened once. Returns the bytes kept."""
        if self.source.size is not None and self.source.size < _SMALL_FILE:
            blocks = list(_cut(self._raw(None), _SMALL_FILE))
            if (size := sum(map(len, blocks))) < _SMALL_FILE:  # it may have been compressed
                self._held = blocks
                return size
        return 0

    def read(self, advance: Advance | None = None) -> Iterator[bytes]:
        """All the content; or, if it was read before, the same again though the file has grown."""
        if self.fingerprint:
            yield from self.read_start(self.fingerprint, advance)
            return
        digest, size = hashlib.sha256(), 0
        for block in self._raw(advance):
            digest.update(block)
            size += len(block)
            yield block
        self.fingerprint = Fingerprint(digest.hexdigest(), size)

    def read_start(self, start: Fingerprint, advance: Advance | None = None) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for block in _cut(self._raw(advance), start.size):
            digest.update(block)
            yield block
        if digest.hexdigest() != start.digest:
            raise DataError(f"{self.source.name} changed while it was being read")

    def starts(self, sizes: Collection[int]) -> set[Fingerprint]:
        """The fingerprints of the whole, and of its first bytes at each of these sizes."""
        found, digest, done = set(), hashlib.sha256(), 0
        pending = sorted(set(sizes), reverse=True)
        for block in self.read():
            view = memoryview(block)
            while pending and pending[-1] <= done + len(view):
                step = pending.pop() - done
                digest.update(view[:step])
                view, done = view[step:], done + step
                found.add(Fingerprint(digest.hexdigest(), done))
            if pending:
                digest.update(view)
                done += len(view)
        assert self.fingerprint
        return {*found, self.fingerprint}

    def _raw(self, advance: Advance | None) -> Iterator[bytes]:
        if self._held is not None:
            if advance:
                advance(self.source.size or 0)
            yield from self._held
            return
        if self.is_file:
            yield from self.source.content(advance)
            return
        self._spool.seek(0)
        yield from map(self._spool.read, list(self._spooled))
        for block in self._unread:
            with spilling():
                self._spooled.append(self._spool.write(block))
            yield block


def hold_small(contents: Iterable[Content]) -> None:
    """Opening a small file costs more than counting it, so keep as many as there is room for."""
    room = _HELD_BYTES
    for content in contents:
        if (room := room - content.hold()) < 0:
            break


def _cut(blocks: Iterator[bytes], size: int) -> Iterator[bytes]:
    while size > 0 and (block := next(blocks, None)) is not None:
        yield block[:size]
        size -= len(block)
