"""What a file's first bytes tell: its encoding, and whether it is in another tool's own format."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from alm.runtime.errors import DataError
from alm.runtime.files import PathLike, read_chunks

_IRSTLM = "convert it with `compile-lm --text=yes IN OUT.arpa`"
_SPHINX = "convert it with `sphinx_lm_convert -i IN -o OUT.arpa -ofmt arpa`"
_SOURCE = "use the ARPA file that it was built from"
_KINDS = (
    (rb"\x89ALM", "a container, which must be given as a plain file, not piped or compressed"),
    (
        rb"SQLite format 3\0",
        "a store, which must be given as a plain file, not piped or compressed",
    ),
    (rb"mmap lm ", f"a KenLM binary, which KenLM cannot turn back into text; {_SOURCE}"),
    (rb"Q?blmt", f"an IRSTLM binary; {_IRSTLM}"),
    (rb"\s*iARPA\s", f"in IRSTLM's iARPA format, whose numbers are not ARPA's; {_IRSTLM}"),
    (rb"\s*qARPA\s", f"in IRSTLM's quantised qARPA format; {_SOURCE}"),
    (rb"Trie Language Model|....Darpa Trigram LM", f"a Sphinx binary; {_SPHINX}"),
    (
        rb"SRILM_BINARY_NGRAM",
        "an SRILM binary; convert it with `ngram -order N -lm IN -write-lm OUT.arpa`",
    ),
    (
        rb"SRILM_BINARY_COUNTS",
        "binary SRILM counts; convert it with `ngram-count -order N -read IN -write OUT.counts`",
    ),
    (rb"\xd6\xfd\xb2\x7e", f"an OpenFst graph; {_SOURCE}"),
)


def decoded(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The chunks as UTF-8 with no BOM, and with LF if the first one shows lines that end in CR."""
    head = next(chunks, b"")
    chunks = chain([head.removeprefix(codecs.BOM_UTF8)], chunks)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        # What is no UTF-16 becomes a NUL, which is refused later, with its line.
        texts = codecs.iterdecode(chunks, "utf-16", "replace")
        chunks = (text.replace("\ufffd", "\0").encode() for text in texts)
    if b"\n" not in head and b"\r" in head:
        chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks)
    return chunks


def head_of(path: PathLike) -> bytes:
    """The start of a file, decompressed and as UTF-8."""
    return next(decoded(read_chunks(path, 1 << 16)), b"")


def refuse_foreign(name: str, head: bytes) -> None:
    """Raise DataError if these first bytes of a file are those of a format that alm cannot read."""
    for pattern, kind in _KINDS:
        if re.match(pattern, head, re.DOTALL):
            raise DataError(f"{name} is {kind}")
