"""Rejoining hard-wrapped lines."""

import re
from collections.abc import Iterable, Iterator

_BLANK = re.compile(rb"\n[ \t\0]++(?=\n)")
# A word cut at a soft hyphen is whole again without the line break.
_SOFT_WRAP = re.compile(rb"\xc2\xad[ \t]*+\n[ \t]*+(?=[^\n])")


def unwrap(texts: Iterable[bytes]) -> Iterator[bytes]:
    """One document's blocks of whole lines, with each paragraph on one line.

    Blank lines part the paragraphs and are left out. Only an unfinished paragraph is held.
    """
    held: list[bytes] = []
    for text in texts:
        text = _BLANK.sub(b"\n", b"\n" + text)
        cut = text.rfind(b"\n\n")
        if cut >= 0:
            if done := _joined(b"".join([*held, text[1 : cut + 2]])):
                yield done
            held.clear()
        held.append(text[cut + 2 if cut >= 0 else 1 :])
    if done := _joined(b"".join(held)):
        yield done


def _joined(text: bytes) -> bytes:
    paragraphs = (part.strip(b"\n") for part in text.split(b"\n\n"))
    return b"".join(
        _SOFT_WRAP.sub(b"\xc2\xad", part).replace(b"\n", b" ") + b"\n"
        for part in paragraphs
        if part
    )
