"""Counting a stream of text of any length, a batch at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np

from alm.ngrams.casings import MIXED_BYTES, MIXED_CASINGS, shape_of
from alm.ngrams.coding import CodedText
from alm.ngrams.counting import MAX_TOKENS, count
from alm.ngrams.counts import Counts
from alm.ngrams.vocabulary import MAX_WORDS, WordClaim, check_word_count, fold
from alm.runtime import memory
from alm.runtime.arrays import Ints
from alm.runtime.claims import Claim
from alm.runtime.limits import memory_budget
from alm.runtime.threads import ahead
from alm.text.corpus import Block, packed
from alm.text.encoders import TextEncoder
from alm.text.long_lines import LONG_TOKENS, Stretch, stretches
from alm.text.settings import TextSettings
from alm.text.tokens import BOS_FORM, Encoder, Tokens, compact

# A token takes 16 bytes while it is counted; the rest of the budget is for the counts.
BYTES_PER_TOKEN = 48
# The tokenizer keeps each spelling that it has met, which leaves less room for a batch.
_TOKENS_PER_FORM = 8
_FEW_TOKENS = 1 << 22
_FAN_IN = 32
_SAMPLED = 64


class TextCounter(Protocol):
    """Counts blocks of text, and notes the size of each document on the way."""

    def count(self, blocks: Iterable[Block]) -> Counts: ...

    def document_sizes(self) -> Ints:
        """A row of (sentences, words) for each document of the last `count`."""


class BatchCounter:
    """The `TextCounter` of one machine."""

    def __init__(
        self, settings: TextSettings, order: int, encoder: Encoder | None = None, warm: bool = False
    ) -> None:
        """`warm` keeps the tokenizer's cache from one `count` to the next."""
        self.settings, self.order, self._warm = settings, order, warm
        self._encoder = encoder or TextEncoder(settings)
        self._has_counted = False
        self._claim, self._forms_seen, self._form_size = WordClaim(), 0, 0
        self._mixed_claim = Claim(MIXED_CASINGS)

    def count(self, blocks: Iterable[Block]) -> Counts:
        self._marks, self._totals = memory.Column(np.int64, memory.UNKNOWN), np.zeros(2, np.int64)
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
        self._marks.append(self._totals)
        marks = self._marks.finish()
        sizes = memory.computed(len(marks) - 2, np.int64, lambda at: marks[2:][at] - marks[at])
        for at in memory.slices(len(sizes) // 2):
            sizes[1::2][at] -= 2 * sizes[::2][at]
        return sizes.reshape(-1, 2)

    def _batches(self, blocks: Iterable[Block]) -> Iterator[tuple[Counts, bool]]:
        """Whole documents, or a piece of one; and whether it continues the batch before."""
        held: list[Ints] = []
        starts: list[Ints] = []
        size, fresh = 0, True
        for ids, opened, pieces in self._runs(blocks):
            starts.append(opened + size)
            if not pieces:
                held.append(ids)
                size += len(ids)
            forms = len(self._encoder.forms)
            if pieces or _is_full(size + min(_TOKENS_PER_FORM * forms, size)):
                if forms > MAX_WORDS:
                    check_word_count(len(set(fold(self._encoder.forms, self.settings.keep_case))))
                yield from self._cut(held, np.concatenate(starts), fresh, more=True)
                held, starts, size, fresh = [], [], 0, False
            if pieces:
                yield self._count_long(ids, pieces), True
        if not self._warm:
            self._encoder.drop_cache()
        yield from self._cut(held, np.concatenate([[], *starts]).astype(int), fresh, more=False)

    def _runs(self, blocks: Iterable[Block]) -> Iterator[tuple[Ints, Ints, list[Stretch]]]:
        """Sentences, and where documents start in them; or a block, and one sentence's pieces."""
        begun = ((block.documents, self._encoder.begin(block.text)) for block in packed(blocks))
        for documents, finish in ahead(begun):
            tokens = finish()
            opened, ids = tokens.lines[np.asarray(documents, np.int64)], tokens.ids
            del finish
            self._claim_forms(tokens)
            self._note_sizes(ids, opened)
            if len(ids) <= LONG_TOKENS:
                yield ids, opened, []
                continue
            pieces = []
            for stretch in stretches(ids, LONG_TOKENS):
                pieces.append(stretch)
                if not stretch.cut:
                    start, stop = pieces[0].start, stretch.stop
                    own = opened[(opened >= start) & (opened < stop + (stop == len(ids)))] - start
                    if len(pieces) == 1:
                        yield ids[start:stop], own, []
                    else:
                        yield ids, own[own == 0], pieces
                        yield ids[:0], own[own > 0] * 0, []
                    pieces = []

    def _claim_forms(self, tokens: Tokens) -> None:
        new, self._forms_seen = tokens.forms[self._forms_seen :], len(tokens.forms)
        self._form_size += len("".join(new).encode())
        self._claim.cover(self._forms_seen, self._form_size, growing=True)
        if not self.settings.keep_case:
            mixed = sum(isinstance(shape_of(f, f.lower()), str) for f in new[_SAMPLED::_SAMPLED])
            # Each is in n-grams of every order, at more places the longer they are.
            ngrams = _SAMPLED * mixed * self.order * (self.order + 1) // 3
            self._mixed_claim.resize(self._mixed_claim.size + ngrams * MIXED_BYTES, growing=True)

    def _count_long(self, ids: Ints, pieces: list[Stretch]) -> Counts:
        """A sentence is the sum of overlapping pieces, each with markers, less the overlaps."""
        parts: list[Counts] = []
        for piece in pieces:
            _push(parts, self._count_used([piece.sentences(ids)], ids[:0]))
        overlaps = [piece._replace(stop=piece.start, cut=True) for piece in pieces[1:]]
        parts.append(self._count_used([piece.sentences(ids) for piece in overlaps], ids[:0]))
        whole = Counts.total(parts, [1] * (len(parts) - 1) + [-1]).without_empty(self.settings)
        whole.counts[0] = 1
        return replace(whole, documents=whole.counts).spilled()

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
        counts = self._count(pieces, starts, forms)
        return (
            counts if counts.counts[0] > 1 else replace(counts, documents=counts.counts)
        ).spilled()

    def _count(self, pieces: list[Ints], starts: Ints, forms: list[str]) -> Counts:
        with memory.trimming(sum(piece.nbytes for piece in pieces)):
            text = CodedText.of(forms, pieces, self.settings.keep_case, self.settings.good_words)
            pieces.clear()
            counts = count(text, self.order, np.append(0, starts))
            del text
        return counts.without_empty(self.settings)

    def _note_sizes(self, ids: Ints, opened: Ints) -> None:
        openings = memory.where(len(ids), lambda at: ids[at] == BOS_FORM)
        marks = np.column_stack([np.searchsorted(openings, opened), opened]) + self._totals
        self._marks.append(marks.reshape(-1))
        self._totals += np.array([len(openings), len(ids)])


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
    whole = Counts.total(pieces)
    if len(pieces) == 1 and whole.documents is not whole.counts and whole.documents[0] <= 1:
        return whole
    whole.counts[0] = min(whole.counts[0], 1)
    held = memory.computed(len(whole.counts), np.int32, lambda at: whole.counts[at] > 0)
    return replace(whole, documents=held)
