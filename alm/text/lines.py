"""A file as blocks of whole lines in one canonical form: UTF-8, no BOM, LF."""

import codecs
from collections.abc import Iterable, Iterator

import numpy as np

from alm.runtime.errors import DataError
from alm.runtime.files import PathLike, display_name, read_chunks
from alm.runtime.report import Advance

BLOCK_BYTES = 1 << 22
MAX_LINE_BYTES = 1 << 29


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
        for block in _whole_lines(chunks):
            original = block
            if b"\r" in block:
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            # Files joined with `cat` keep a BOM at the start of each part.
            if not block.isascii() and "\ufeff" in block.decode():
                block = block.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")
            lines_before += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            yield original if verbatim else block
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


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    held: list[bytes | memoryview] = []
    size = 0
    for chunk in chunks:
        # A CR that ends the chunk may be half of a CRLF.
        cut = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if (size := len(chunk) - cut + (0 if cut else size)) > MAX_LINE_BYTES:
            raise OverflowError
        if cut:
            yield b"".join([*held, memoryview(chunk)[:cut]])
            held.clear()
        held.append(chunk[cut:])
    if rest := b"".join(held):
        yield rest
