"""Rejoining hard-wrapped lines."""

import re
from collections.abc import Iterable, Iterator

from alm.runtime.claims import Claim

_BLANK_LINES = re.compile(rb"\n((?:[ \t\0]*+\n)++)")


def unwrap(texts: Iterable[bytes]) -> Iterator[bytes]:
    """One document's blocks of whole lines, with each paragraph on one line.

    Blank lines part the paragraphs. An LF inside one becomes a space, so every offset holds.
    Only an unfinished paragraph is kept in memory.
    """
    held: list[bytes] = []
    claim = Claim("a paragraph with no blank line")
    for text in texts:
        # The added LF stands for the end of the line before, so a blank first line is seen.
        parts = _BLANK_LINES.split(b"\n" + text)
        if len(parts) == 1:
            held.append(text)
            if (size := 4 * sum(map(len, held))) > max(claim.size, 1 << 25):  # joining copies it
                claim.resize(size, f"{size // 4:,} bytes so far", growing=True)
            continue
        first = _joined([*held, (parts[0] + b"\n")[1:]])
        parts[2:-1:2] = [part.replace(b"\n", b" ") + b"\n" for part in parts[2:-1:2]]
        yield b"".join([first, *parts[1:-1]])
        held = [parts[-1]]
    if last := _joined(held):
        yield last


def _joined(blocks: list[bytes]) -> bytes:
    lines = b"".join(blocks)
    return lines[:-1].replace(b"\n", b" ") + lines[-1:]
