"""Rejoining hard-wrapped lines."""

import re
from collections.abc import Iterable, Iterator

_WRAP = re.compile(rb"(?<=[^ \t\n])[ \t]*+\n(?=[ \t]*+[^ \t\n])")


def unwrap(texts: Iterable[bytes]) -> Iterator[bytes]:
    """One document's blocks of lines, with each paragraph on one line."""
    yield _WRAP.sub(b" ", b"".join(texts))
