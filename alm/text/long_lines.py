"""Blocks that a very long line has made too large to work on at once."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from alm.runtime import memory
from alm.runtime.arrays import Ints
from alm.runtime.claims import Claim
from alm.text.tokens import BOS_FORM, EOS_FORM, Tokens

LONG_BYTES, WINDOW_BYTES, MARGIN_BYTES = 1 << 24, 1 << 20, 1 << 14
LONG_TOKENS, LEAD_TOKENS = 1 << 22, 1 << 10
_TOKENIZING_BYTES = 60  # for each byte of a window, which cannot end before a space does
_GAP = re.compile(rb"[ \t\n]")


def encode_in_windows(text: bytes, locate: Callable[[bytes], tuple[Tokens, Ints]]) -> Tokens:
    """Each window is tokenized with a margin on both sides, since rules look at neighbours.

    `locate` gives the tokens of a text, and the byte at which each starts.
    """
    ids, lines = memory.Column(np.int32, 2 * len(text)), [np.zeros(1, np.int64)]
    held: Ints = np.zeros(0, np.int32)  # the last token so far, which the next window may revise
    claim, start = Claim("a stretch of text with no space"), 0
    while start < len(text):
        stop = _after_gap(text, start + WINDOW_BYTES)
        left = min(_after_gap(text, start - MARGIN_BYTES), start) if start > MARGIN_BYTES else 0
        right = _after_gap(text, stop + MARGIN_BYTES)
        if right - left > LONG_BYTES:
            claim.resize((right - left) * _TOKENIZING_BYTES, f"{right - left:,} bytes")
        tokens, starts = locate(text[left:right] + b"\n")
        first, last = np.searchsorted(starts, [start - left, stop - left]).tolist()
        own = tokens.ids[first:last]
        # A margin that keeps no token makes a sentence seem to start or end at the window's edge.
        if len(own) and len(held) and (held[0] == EOS_FORM) != (own[0] == BOS_FORM):
            if own[0] == BOS_FORM:
                own, first = own[1:], first + 1
            else:
                held = held[:0]
        ends = tokens.lines[1 + text.count(b"\n", left, start) :][: text.count(b"\n", start, stop)]
        if len(held) and held[0] != EOS_FORM and len(ends) and ends[0] <= first:
            held = np.append(held, np.int32(EOS_FORM))
        lines.append(ends - first + len(ids) + len(held))
        own = np.append(held, own)
        ids.append(own[:-1])
        held, start = own[-1:], stop
    ids.append(held)
    return Tokens(tokens.forms, ids.finish(), np.concatenate(lines))


class Stretch(NamedTuple):
    """The tokens `start:stop` of a block, which follow `lead:start` within a sentence."""

    lead: int
    start: int
    stop: int
    cut: bool
    """Whether the sentence goes on. A stretch with a lead or a cut holds no other sentence."""

    def sentences(self, ids: Ints) -> Ints:
        """From the lead on, with markers at any end that lacks them."""
        opening, closing = [BOS_FORM] * (self.lead < self.start), [EOS_FORM] * self.cut
        own = ids[self.lead : self.stop]
        return np.concatenate([opening, own, closing], dtype=np.int32, casting="unsafe")

    @property
    def skipped(self) -> int:
        """How many of `sentences` come before the stretch's own tokens."""
        return self.start - self.lead + (self.lead < self.start)


def stretches(ids: Ints, size: int) -> Iterator[Stretch]:
    """Of about `size` tokens: whole sentences, or else a piece of one that is longer."""
    lead = start = 0
    while start < len(ids):
        # One more token is looked at, so that a cut never leaves only `</s>` to follow.
        ends = np.flatnonzero(ids[start : start + size + 1] == EOS_FORM) + start + 1
        stop = int(ends[0 if lead < start else -1]) if len(ends) else start + size
        yield Stretch(lead, start, stop, not len(ends))
        lead, start = stop if len(ends) else stop - min(LEAD_TOKENS, size - 1), stop


def _after_gap(text: bytes, at: int) -> int:
    return gap.end() if (gap := _GAP.search(text, at)) else len(text)
