"""Opening files: compressed or not, and for output whole or not at all."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, Literal

from alm.runtime.errors import DataError

PathLike = str | os.PathLike[str]
STANDARD_STREAM = "-"
Compression = Literal["gz", "xz", "bz2", "zst"]
_COMPRESSIONS: dict[str, Compression] = {".gz": "gz", ".xz": "xz", ".bz2": "bz2", ".zst": "zst"}


def extension(path: PathLike) -> str:
    """The lower-cased extension under any compression: `arpa` for `lm.ARPA.gz`."""
    path = Path(path)
    if path.suffix.lower() in _COMPRESSIONS:
        path = Path(path.stem)
    return path.suffix.lower().removeprefix(".")


def is_compressed(path: PathLike) -> bool:
    return Path(path).suffix.lower() in _COMPRESSIONS


def display_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def read_chunks(
    path: PathLike, size: int, advance: Callable[[int], None] | None = None
) -> Iterator[bytes]:
    """The decompressed bytes of a file or, for `-`, of standard input.

    `advance` is told how many bytes of the file itself each chunk took.
    """
    from xopen import xopen

    piped = path == STANDARD_STREAM
    try:
        with nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as raw:
            stream, done = xopen(raw, "rb", threads=0), 0
            while chunk := stream.read(size):
                if advance:
                    step = raw.tell() - done if raw.seekable() else len(chunk)
                    advance(step)
                    done += step
                yield chunk
    except Exception as error:  # each decompressor has error classes of its own
        reason = getattr(error, "strerror", None) or f"damaged compressed data ({error})"
        raise DataError(f"{display_name(path)}: {reason}") from error


@contextmanager
def scratch_beside(path: PathLike) -> Iterator[Path]:
    """A new, empty file in the folder of `path`, deleted afterwards unless it was renamed.

    A failure of the system in the meantime is reported as a failure to write `path`.
    """
    target = Path(path).resolve()
    scratch = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        scratch.touch(exist_ok=False)
        try:
            yield scratch
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise DataError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """A stream, compressed as the name says, that replaces `path` only once it is complete."""
    if path == STANDARD_STREAM:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif Path(path).is_fifo() or Path(path).is_char_device():
        with Path(path).open("wb") as stream:
            yield stream
    else:
        from xopen import xopen

        compression = _COMPRESSIONS.get(Path(path).suffix.lower())
        with scratch_beside(path) as scratch:
            with xopen(scratch, "wb", threads=0, format=compression) as packed:
                yield packed
            if Path(path).exists():
                scratch.chmod(Path(path).stat().st_mode)
            scratch.replace(Path(path).resolve())
