"""Counting a stream of text of any length, a batch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np

from alm.ngrams.coding import CodedText
from alm.ngrams.counting import MAX_TOKENS, count
from alm.ngrams.counts import Counts
from alm.ngrams.vocabulary import check_forms
from alm.runtime.arrays import Ints
from alm.runtime.limits import memory_budget
from alm.runtime.threads import ahead
from alm.text.corpus import Block, packed
from alm.text.encoders import TextEncoder
from alm.text.settings import TextSettings
from alm.text.tokens import BOS_FORM, Encoder, compact

# A token takes 16 bytes while it is counted; the rest of the budget is for the counts.
BYTES_PER_TOKEN = 48
# The tokenizer keeps each spelling that it has met, which leaves less room for a batch.
_TOKENS_PER_FORM = 4
_FEW_TOKENS = 1 << 22
_FAN_IN = 32


class TextCounter(Protocol):
    """Counts blocks of text, and notes the size of each document on the way."""

    def count(self, blocks: Iterable[Block]) -> Counts: ...

    def document_sizes(self) -> Ints:
        """A row of (sentences, words) for each document of the last `count`."""


class BatchCounter:
    """The `TextCounter` of one machine."""

    def __init__(self, settings: TextSettings, order: int, encoder: Encoder | None = None) -> None:
        self.settings, self.order = settings, order
        self._encoder = encoder or TextEncoder(settings)
        self._has_counted = False
        self._marks: list[Ints] = []
        self._totals = np.zeros(2, np.int64)

    def count(self, blocks: Iterable[Block]) -> Counts:
        self._marks, self._totals = [], np.zeros(2, np.int64)
        parts: list[Counts] = []
        pieces: list[Counts] = []  # of a document that is spread over several batches
        for counts, continues in self._batches(blocks):
            if pieces and not continues:
                _push(parts, one_document(pieces))
                pieces = []
            _push(pieces if counts.documents[0] <= 1 else parts, counts)
        if pieces:
            parts.append(one_document(pieces))
        self._has_counted = True
        return Counts.total(parts)

    def document_sizes(self) -> Ints:
        sizes = np.diff(np.vstack([*self._marks, self._totals]), axis=0)
        sizes[:, 1] -= 2 * sizes[:, 0]
        return sizes

    def _batches(self, blocks: Iterable[Block]) -> Iterator[tuple[Counts, bool]]:
        """Whole documents, or a piece of one; and whether it continues the batch before."""
        held: list[Ints] = []
        starts: list[Ints] = []
        size, fresh = 0, True
        for block in ahead(packed(blocks)):
            tokens = self._encoder.encode(block.text)
            opened = tokens.lines[np.asarray(block.documents, np.int64)]
            self._note_sizes(tokens.ids, opened)
            held.append(tokens.ids)
            starts.append(opened + size)
            size += len(tokens.ids)
            if _is_full(size + min(_TOKENS_PER_FORM * len(self._encoder.forms), size)):
                check_forms(self._encoder.forms, self.settings.keep_case)
                yield from self._cut(held, np.concatenate(starts), fresh, more=True)
                held, starts, size, fresh = [], [], 0, False
        yield from self._cut(held, np.concatenate([[], *starts]).astype(int), fresh, more=False)

    def _cut(
        self, held: list[Ints], starts: Ints, fresh: bool, more: bool
    ) -> Iterator[tuple[Counts, bool]]:
        """Count apart the end of an earlier document, whole ones, and one that may go on."""
        if fresh and not more:
            forms = self._encoder.forms
            forms = compact(forms, held) if self._has_counted else forms
            yield self._count(held, starts, forms), False
            return
        size = sum(map(len, held))
        first = int(starts[0]) if len(starts) else size
        last = int(starts[-1]) if len(starts) and more else size
        ending, whole, going_on = (_between(held, *at) for at in pairwise([0, first, last, size]))
        held.clear()
        yield self._count_used(ending, starts[:0]), True
        if len(starts):
            yield self._count_used(whole, starts - first), False
            yield self._count_used(going_on, starts[:0]), False

    def _count_used(self, pieces: list[Ints], starts: Ints) -> Counts:
        forms = compact(self._encoder.forms, pieces)
        return self._count(pieces, starts, forms).spilled()

    def _count(self, pieces: list[Ints], starts: Ints, forms: list[str]) -> Counts:
        text = CodedText.of(forms, pieces, self.settings.keep_case, self.settings.good_words)
        pieces.clear()
        counts = count(text, self.order, np.append(0, starts))
        return counts.without_empty(self.settings)

    def _note_sizes(self, ids: Ints, opened: Ints) -> None:
        openings = ids == BOS_FORM
        if len(opened):
            before = np.searchsorted(np.flatnonzero(openings), opened)
            self._marks.append(np.column_stack([before, opened]) + self._totals)
        self._totals += np.array([np.count_nonzero(openings), len(ids)])


def _between(pieces: list[Ints], start: int, stop: int) -> list[Ints]:
    """The pieces of `concatenate(pieces)[start:stop]`."""
    offsets = accumulate(map(len, pieces), initial=0)
    cut = (
        p[max(start - at, 0) : max(stop - at, 0)] for p, at in zip(pieces, offsets, strict=False)
    )
    return [piece for piece in cut if len(piece)]


def _is_full(tokens: int) -> bool:
    return tokens >= _FEW_TOKENS and tokens >= min(
        memory_budget() // BYTES_PER_TOKEN, MAX_TOKENS // 2
    )


def _push(parts: list[Counts], counts: Counts) -> None:
    """Add to a stack, merging parts of like size so that few are kept and few merged twice."""
    parts.append(counts)
    while len(parts) >= _FAN_IN:
        sizes = [len(part.trie) for part in parts[-_FAN_IN:]]
        if 2 * sizes[0] > sum(sizes):
            break
        parts[-_FAN_IN:] = [Counts.total(parts[-_FAN_IN:]).spilled()]


def one_document(pieces: list[Counts]) -> Counts:
    """The sum of counts that all come from one document."""
    if len(pieces) == 1 and pieces[0].documents[0] <= 1:
        return pieces[0]
    whole = Counts.total(pieces)
    whole.counts[0] = min(whole.counts[0], 1)
    return replace(whole, documents=np.minimum(whole.documents, 1, out=whole.documents))
