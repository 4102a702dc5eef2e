"""`<s>` and `</s>` written at a line's two ends, where they are markers and not text.

A marker is hidden by turning its brackets into NULs, which no text holds. It keeps its length,
so offsets hold, and from then on it can be told from the same letters elsewhere in the line.
"""

import numpy as np

from alm.runtime.arrays import Bytes, Ints
from alm.runtime.kernels import inline, kernel

HIDDEN = "\0"
_LF, _TAB, _SPACE, _SLASH, _LESS, _GREATER, _S = b"\n\t /<>s"


def hide_markers(data: Bytes, *, touching: bool) -> None:
    """Hide the markers in a buffer. With `touching`, no space need part them from the text."""
    _hide(data, np.flatnonzero(data == _GREATER), touching)


def revealed(marker: str) -> str:
    return f"<{marker.strip(HIDDEN)}>"


@inline
def _at_edge(data: Bytes, at: int, step: int) -> bool:
    while at >= 0 and (data[at] == _SPACE or data[at] == _TAB):
        at += step
    return bool(at < 0 or data[at] == _LF)


@inline
def _is_gap(data: Bytes, at: int) -> bool:
    return at < 0 or data[at] in (_SPACE, _TAB, _LF)


@kernel
def _hide(data: Bytes, closers: Ints, touching: bool) -> None:
    for end in closers:
        if end < 2 or data[end - 1] | 32 != _S:
            continue
        if data[end - 2] == _LESS:
            if _at_edge(data, end - 3, -1) and (touching or _is_gap(data, end + 1)):
                data[end - 2] = data[end] = 0
        elif (
            end > 2
            and data[end - 3] == _LESS
            and data[end - 2] == _SLASH
            and _at_edge(data, end + 1, 1)
            and (touching or _is_gap(data, end - 4))
        ):
            data[end - 3] = data[end] = 0
