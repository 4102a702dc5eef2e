"""A file as blocks of whole lines in one canonical form: UTF-8, no BOM, LF."""

import codecs
import re
from collections.abc import Iterable, Iterator

import numpy as np

from alm.runtime.claims import BudgetError, Claim
from alm.runtime.errors import DataError
from alm.runtime.files import PathLike, display_name, read_chunks
from alm.runtime.report import Advance
from alm.runtime.threads import blocks

BLOCK_BYTES = 1 << 22
MAX_LINE_BYTES = 1 << 29
# A long line is held whole, and again once its ends are mended; its tokens take the rest.
_LINE_COPIES = 3
# Decoding holds the GIL, and is quickest while its result stays in the cache.
_DECODED_BYTES = 1 << 16


def read_lines(
    path: PathLike, encoding: str = "utf-8", advance: Advance | None = None
) -> Iterator[bytes]:
    """Blocks that each end with LF, but for the last one if the file does not."""
    return canonical_lines(read_chunks(path, BLOCK_BYTES, advance), display_name(path), encoding)


def canonical_lines(
    chunks: Iterable[bytes], name: str, encoding: str, *, verbatim: bool = False
) -> Iterator[bytes]:
    """With `verbatim`, line ends and BOMs stay as they are."""
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding))
    lines_before = 0
    try:
        for block in _whole_lines(iter(chunks)):
            original = block
            if b"\r" in block:
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            # Files joined with `cat` keep a BOM at the start of each part.
            if not block.isascii() and _has_bom(block):
                block = block.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
            lines_before += _count_lines(block)
            block = original = original if verbatim else block
            yield block
    except BudgetError as error:
        error.subject = f"{name}, line {lines_before + 1}: {error.subject}"
        raise
    except OverflowError:
        raise DataError(
            f"{name}, line {lines_before + 1}: over the limit of {MAX_LINE_BYTES:,} bytes; "
            "break the text into lines"
        ) from None
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            lines_before += error.object[: error.start].decode(encoding, "ignore").count("\n")
        raise DataError(
            f"{name}, line {lines_before + 1}: not valid {encoding.upper()}; if this is text, "
            "name its encoding with --encoding, such as cp1251 or utf-16"
        ) from None


def _whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    held: list[bytes | memoryview] = []
    size, claim = 0, Claim("the line")
    for chunk in chunks:
        # A CR that ends the chunk may be half of a CRLF.
        cut = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        size = _within_limit(len(chunk) - cut + (0 if cut else size))
        if size > 2 * BLOCK_BYTES and size * _LINE_COPIES > claim.size:
            try:
                claim.resize(size * _LINE_COPIES)
            except BudgetError as error:
                held.clear()
                raise _for_whole_line(error, size, chunks) from None
        if cut:
            held.append(memoryview(chunk)[:cut])
            yield _taken(held)
        held.append(chunk[cut:])
    if any(held):
        yield _taken(held)


def _within_limit(size: int) -> int:
    if size > MAX_LINE_BYTES:
        raise OverflowError
    return size


def _for_whole_line(error: BudgetError, read: int, chunks: Iterator[bytes]) -> BudgetError:
    """The line is read to its end, and not kept, so as to say what all of it needs."""
    size = read
    for chunk in chunks:
        end = re.search(rb"[\r\n]", chunk) if b"\n" in chunk or b"\r" in chunk else None
        size = _within_limit(size + (end.start() if end else len(chunk)))
        if end:
            break
    error.subject += f" ({size:,} bytes)"
    error.need += (size - read) * _LINE_COPIES
    return error


def _taken(pieces: list[bytes | memoryview]) -> bytes:
    whole = b"".join(pieces)
    pieces.clear()
    return whole


def _has_bom(block: bytes) -> bool:
    """Raises UnicodeDecodeError, as for the whole block, unless that is UTF-8."""
    view, start, found = memoryview(block), 0, False
    while start < len(block):
        stop = start + _DECODED_BYTES
        try:
            text, size = codecs.utf_8_decode(view[start:stop], "strict", stop >= len(block))
        except UnicodeDecodeError as error:
            at = start + error.start
            raise UnicodeDecodeError("utf-8", block, at, at + 1, error.reason) from None
        start, found = start + size, found or "\ufeff" in text
    return found


def _count_lines(block: bytes) -> int:
    data = np.frombuffer(block, np.uint8)
    return sum(int(np.count_nonzero(data[slice(*at)] == ord("\n"))) for at in blocks(0, len(data)))
