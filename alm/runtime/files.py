"""Opening files: compressed or not, and for output whole or not at all."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal

lazy from xopen import xopen

from alm.runtime.errors import DataError
from alm.runtime.limits import whole_budget
from alm.runtime.report import make_way_for_results
lazy from alm.runtime.spills import has_mappings

type PathLike = str | os.PathLike[str]
STANDARD_STREAM = "-"
type Compression = Literal["gz", "xz", "bz2", "zst"]
_COMPRESSIONS: dict[str, Compression] = {".gz": "gz", ".xz": "xz", ".bz2": "bz2", ".zst": "zst"}
_SMALL_FILE, _CACHED_BYTES = 1 << 15, 1 << 26
_NAMELESS = getattr(os, "O_TMPFILE", 0) | os.O_RDWR


def extension(path: PathLike) -> str:
    """The lower-cased extension under any compression: `arpa` for `lm.ARPA.gz`."""
    stem, suffix = os.path.splitext(os.fspath(path).lower().rstrip(os.sep))  # noqa: PTH122
    return (os.path.splitext(stem)[1] if suffix in _COMPRESSIONS else suffix)[1:]  # noqa: PTH122


def compression(path: PathLike) -> Compression | None:
    return _COMPRESSIONS.get(Path(path).suffix.lower())


def display_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def read_chunks(
    path: PathLike, size: int, advance: Callable[[int], None] | None = None
) -> Iterator[bytes]:
    """The decompressed bytes of a file or, for `-`, of standard input.

    `advance` is told how many bytes of the file itself each chunk took.
    """
    piped = path == STANDARD_STREAM
    try:
        with nullcontext(sys.stdin.buffer) if piped else open(path, "rb") as raw:  # noqa: PTH123
            stream, done = xopen(raw, "rb", threads=0), 0
            for chunk in _chunks(stream, size):
                if advance:
                    step = raw.tell() - done if raw.seekable() else len(chunk)
                    advance(step)
                    done += step
                yield chunk
    except Exception as error:  # each decompressor has error classes of its own
        reason = getattr(error, "strerror", None) or f"damaged compressed data ({error})"
        raise DataError(f"{display_name(path)}: {reason}") from error


def _chunks(stream: BinaryIO, size: int) -> Iterator[bytes]:
    """Making room for a large chunk costs more than reading a small file, so start with less."""
    chunk = stream.read(small := min(size, _SMALL_FILE))
    if len(chunk) == small:
        yield chunk + stream.read(size - small)
        yield from iter(partial(stream.read, size), b"")
    elif chunk:
        yield chunk


class _Output(io.BufferedRandom):
    """A large output leaves the system's file cache to the spill files, while there are any."""

    _cached = 0

    def write(self, data: Any) -> int:
        size = super().write(data)
        self._cached += size
        if self._cached > _CACHED_BYTES and hasattr(os, "posix_fadvise"):
            self._cached = 0
            if has_mappings() and self.tell() > whole_budget() // 2:
                with suppress(OSError):  # only a hint
                    os.posix_fadvise(self.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return size


class Draft:
    """A file that gets its name only once it is complete."""

    def __init__(self, path: PathLike) -> None:
        self._target = Path(path).resolve()
        self._scratch = self._target.with_name(f".alm-{os.urandom(6).hex()}.tmp")
        self._proc: int | None = None
        try:
            # Linux can keep a file nameless, so that not even a killed process leaves it behind.
            self._proc = os.open("/proc/self/fd", os.O_RDONLY)
            raw = io.FileIO(os.open(self._target.parent, _NAMELESS, 0o666), "r+")
        except OSError:
            self._close_proc()
            raw = io.FileIO(self._scratch, "x+")
        self.stream = _Output(raw)

    def replace(self) -> None:
        self._finish()
        if self._target.exists():
            self._scratch.chmod(self._target.stat().st_mode)
        self._scratch.replace(self._target)

    def sync(self) -> None:
        self.stream.flush()
        os.fsync(self.stream.fileno())

    def claim(self) -> bool:
        """Take the name, durably, unless another file has it by now."""
        self.sync()
        self._finish()
        try:
            os.link(self._scratch, self._target)
        except OSError:  # the name is taken, or the file system has no hard links
            if self._target.exists() and self._target.stat().st_size:
                return False
            self._scratch.replace(self._target)
        return True

    def discard(self) -> None:
        with suppress(OSError):
            self.stream.close()
        self._close_proc()
        self._scratch.unlink(missing_ok=True)

    def _finish(self) -> None:
        self.stream.flush()
        if self._proc is not None:
            os.link(str(self.stream.fileno()), self._scratch, src_dir_fd=self._proc)
        self.stream.close()

    def _close_proc(self) -> None:
        if self._proc is not None:
            os.close(self._proc)
        self._proc = None


@contextmanager
def drafting(path: PathLike) -> Iterator[Draft]:
    """A draft of `path`. A failure of the system meanwhile is reported as one to write it."""
    try:
        draft = Draft(path)
        try:
            yield draft
        finally:
            draft.discard()
    except OSError as error:
        raise DataError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream, compressed as the name says, that replaces `path` only once it is complete."""
    if path == STANDARD_STREAM:
        make_way_for_results()
        sys.stdout.flush()
        out = sys.stdout.buffer
        # Under PYTHONUNBUFFERED, a write that a full disk cuts short would raise nothing.
        raw = isinstance(out, io.RawIOBase)
        with open(out.fileno(), "wb", closefd=False) if raw else nullcontext(out) as stream:
            yield stream
            stream.flush()
    elif Path(path).is_fifo() or Path(path).is_char_device():
        with Path(path).open("wb") as stream:
            yield stream
    else:
        with drafting(path) as draft:
            if compression(path):
                with xopen(draft.stream, "wb", threads=0, format=compression(path)) as packed:
                    yield packed
            else:
                yield draft.stream
            draft.replace()
