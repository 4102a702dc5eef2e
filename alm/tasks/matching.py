"""Which n-grams of a text a model lists: `check`, `counts` and `find`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from alm.model.backoff import BREAK
from alm.model.source import ModelSource
from alm.runtime.arrays import Array, Bools, Ints, offsets_of, ranges
from alm.runtime.kernels import inline, kernel_over
from alm.runtime.machine import leading_zeros, load8, wrapping_multiply
from alm.text.batches import Records
from alm.text.classes import SPACE
from alm.text.columns import Column, row
from alm.text.encoders import Located
from alm.text.interning import padded
from alm.text.tokens import BOS, BOS_FORM, EOS, EOS_FORM, Tokens

_MIX = 0x2545F4914F6CDD1D


@dataclass(frozen=True)
class Check:
    """True if the text passed."""

    text: str
    ok: bool
    failed: str | None
    """The first window that the model lacks, as the text spells it."""
    line: int = 1

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True)
class WindowCount:
    text: str
    order: int
    found: int
    windows: int
    line: int = 1


@dataclass(frozen=True)
class Found:
    text: str
    ngrams: list[str]
    line: int = 1


@dataclass(frozen=True, eq=False)
class Matches:
    """Some records, and for each of their tokens the longest listed n-gram that it ends."""

    records: Records
    tokens: Tokens
    lengths: Ints
    """0 for an unknown word, which matches nothing, not even `<unk>`."""
    order: int
    located: Located | None

    @classmethod
    def of(cls, source: ModelSource, records: Records, encoded: Tokens | Located) -> Matches:
        tokens, located = (
            (encoded.tokens, encoded) if isinstance(encoded, Located) else (encoded, None)
        )
        lengths: Ints = np.zeros(0, np.int8)
        if len(tokens.ids):
            model = source.part(tokens)
            words = model.encode(tokens)
            lengths = model.score(np.where(words == model.vocabulary.unk, BREAK, words))[1]
            lengths[tokens.ids == BOS_FORM] = 1
        return cls(records, tokens, lengths, source.order, located)

    @cached_property
    def edges(self) -> Ints:
        """Record i has the tokens `edges[i] : edges[i + 1]`."""
        return self.tokens.lines[self.records.lines]

    def spelled(self, places: Ints | slice) -> Column:
        """Some tokens as the text spells them."""
        assert self.located
        ids, own = self.tokens.ids[places], self.located
        data = padded(self.records.text + f"{BOS}{EOS}{SPACE}".encode())
        bounds = offsets_of(np.array([len(BOS), len(EOS), len(SPACE)])) + len(self.records.text)
        firsts, lasts = own.starts[places].astype(np.int64), own.ends[places].astype(np.int64)
        space = self.tokens.forms.index(SPACE) if SPACE in self.tokens.forms else -1
        for i, form in enumerate((BOS_FORM, EOS_FORM, space)):
            named = np.flatnonzero(ids == form)
            firsts[named], lasts[named] = bounds[i], bounds[i + 1]
        return Column(data, firsts, lasts)


@dataclass(frozen=True, eq=False)
class Checks:
    matches: Matches
    ok: Bools
    failed: Ints
    """For each record, where the tokens of the first window that failed start and stop."""

    @classmethod
    def of(
        cls, matches: Matches, step: int, passed_over: Bools, min_tokens: int, last: bool = False
    ) -> Checks:
        """Every word must be known, and every window listed that holds no token `passed_over`."""
        count = len(matches.records)
        failed, sizes = np.zeros(2 * count, np.int64), np.zeros(count, np.int64)
        ids, lengths = matches.tokens.ids, matches.lengths
        if last:  # the tokens of the other sentences are taken for markers, which are not tested
            later = np.append(np.cumsum((ids == BOS_FORM)[::-1])[::-1], 0)
            within = later[1:] - np.repeat(later[matches.edges[1:]], np.diff(matches.edges))
            ids = np.where(within > 0, BOS_FORM, ids).astype(ids.dtype)
        _check(ids, lengths, passed_over, matches.edges, step, failed, sizes)
        ok = (failed[1::2] == 0) & (sizes >= max(min_tokens, 1))
        return cls(matches, ok, failed.reshape(-1, 2))

    def failures(self) -> Column:
        """Empty for a record that has none, and for all if the tokens were not located."""
        if not self.matches.located:
            return Column.of([""])[np.zeros(len(self.ok), np.intp)]
        starts, sizes = self.failed[:, 0], self.failed[:, 1] - self.failed[:, 0]
        return self.matches.spelled(ranges(starts, sizes)).joined(offsets_of(sizes), " ")

    def __iter__(self) -> Iterator[Check]:
        records = self.matches.records
        failures = [window or None for window in self.failures().tolist()]
        texts, lines = records.texts.tolist(), records.numbers.tolist()
        return map(Check, texts, self.ok.tolist(), failures, lines, strict=True)


@dataclass(frozen=True, eq=False)
class WindowCounts:
    records: Records
    order: int
    found: Ints
    windows: Ints

    @classmethod
    def of(cls, matches: Matches, order: int | None, markers: bool) -> WindowCounts:
        """With no order, that of the model; then a shorter sentence is one window."""
        found, windows = np.zeros((2, len(matches.records)), np.int64)
        ids, size = matches.tokens.ids, order or matches.order
        taken = (ids > EOS_FORM) | markers
        taken[_typed_markers(matches)] = True
        _count(ids, matches.lengths, taken, matches.edges, size, not order, found, windows)
        return cls(matches.records, size, found, windows)

    def __iter__(self) -> Iterator[WindowCount]:
        columns = self.records.texts, self.found, self.windows, self.records.numbers
        for text, found, windows, line in zip(*(c.tolist() for c in columns), strict=True):
            yield WindowCount(text, self.order, found, windows, line)


@dataclass(frozen=True, eq=False)
class Finds:
    records: Records
    ngrams: Column
    offsets: Ints
    """Record i has `ngrams[offsets[i] : offsets[i + 1]]`."""

    @classmethod
    def of(cls, matches: Matches) -> Finds:
        room = len(matches.lengths) * (matches.order - 1)
        starts, stops = np.empty(room, np.int32), np.empty(room, np.int32)
        seen = np.zeros(len(matches.lengths), np.int8)
        count = _find(matches.tokens.ids, matches.lengths, matches.order, seen, starts, stops)
        offsets = np.searchsorted(starts[:count], matches.edges.astype(np.int32))
        words = row(matches.spelled(slice(None)), " ")
        table = np.full(4 << int(np.diff(offsets).max()).bit_length(), -1, np.int32)
        firsts, lasts = np.empty((2, count), np.int64)
        spans = words.data, words.starts, words.ends
        count = _distinct(starts[:count], stops, offsets, *spans, table, firsts, lasts)
        return cls(matches.records, Column(words.data, firsts[:count], lasts[:count]), offsets)

    def __iter__(self) -> Iterator[Found]:
        ngrams = self.ngrams.tolist()
        lists = (ngrams[start:stop] for start, stop in pairwise(self.offsets.tolist()))
        return map(
            Found, self.records.texts.tolist(), lists, self.records.numbers.tolist(), strict=True
        )


@kernel_over(0)
def _check(
    ids: Array, lengths: Array, skip: Array, edges: Array, step: int, failed: Array, sizes: Array
) -> None:
    for record in range(len(sizes)):
        run = seen = 0  # tokens since the last one passed over, and since the sentence began
        for at in range(edges[record], edges[record + 1]):
            if ids[at] <= EOS_FORM:
                run = seen = 0
                continue
            sizes[record] += 1
            run, seen = 0 if skip[at] else run + 1, seen + 1
            whole = run == seen and ids[at + 1] == EOS_FORM
            size = min(run, step if run >= step or whole else 1)
            if lengths[at] < size and failed[2 * record + 1] == 0:
                failed[2 * record], failed[2 * record + 1] = at + 1 - size, at + 1


def _typed_markers(matches: Matches) -> Ints:
    """The places of each `<s>` and `</s>` that the text itself has at a line's ends."""
    text, lines = matches.records.text, matches.tokens.lines
    if b"s>" not in text and b"S>" not in text:
        return lines[:0]
    breaks = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    opened, closed = (
        np.searchsorted(breaks, [found.start() for found in re.finditer(pattern, text)])
        for pattern in (rb"(?im)^[ \t]*<s>", rb"(?im)</s>[ \t]*$")
    )
    filled = np.diff(lines) > 0
    return np.append(lines[opened[filled[opened]]], lines[closed[filled[closed]] + 1] - 1)


@kernel_over(0)
def _count(
    ids: Array,
    lengths: Array,
    taken: Array,
    edges: Array,
    order: int,
    short: bool,
    found: Array,
    windows: Array,
) -> None:
    for record in range(len(found)):
        seen = 0
        for at in range(edges[record], edges[record + 1]):
            seen = 0 if ids[at] == BOS_FORM else seen
            if taken[at]:
                seen += 1
                if seen >= order or (short and (ids[at] == EOS_FORM or not taken[at + 1])):
                    windows[record] += 1
                    found[record] += lengths[at] >= min(seen, order)


@kernel_over(0)
def _find(ids: Array, lengths: Array, order: int, seen: Array, starts: Array, stops: Array) -> int:
    """In each window the longest listed prefix, and so on in its tail until one reaches the end.

    `seen` holds the length of the last n-gram found at each token, which can only grow.
    """
    count = opening = 0
    for last in range(len(ids)):
        opening = last if ids[last] == BOS_FORM else opening
        if last - opening + 1 < order and ids[last] != EOS_FORM:
            continue
        for start in range(max(last + 1 - order, opening), last):
            size = 1
            while start + size <= last and lengths[start + size] > size:
                size += 1
            if size > max(seen[start], 1):
                starts[count], stops[count], seen[start] = start, start + size, size
                count += 1
            if start + size > last:
                break
    return count


@inline
def _eight(data: Array, at: int, end: int) -> int:
    """The bytes from `at`, as far as `end` and eight at most, as an integer."""
    return load8(data, at) & (-1 if end - at >= 8 else (1 << 8 * (end - at)) - 1)


@kernel_over(0)
def _distinct(
    starts: Array,
    stops: Array,
    offsets: Array,
    data: Array,
    word_starts: Array,
    word_ends: Array,
    table: Array,
    firsts: Array,
    lasts: Array,
) -> int:
    """Keeps the bytes' span of each run of words that is new in its record, and mends `offsets`.

    A record uses only as much of the hash table as it needs, which so stays in the cache. What
    earlier records left there counts as empty.
    """
    count = done = 0
    for record in range(1, len(offsets)):
        base, mask = count, (4 << 64 - leading_zeros(offsets[record] - done)) - 1
        for i in range(done, offsets[record]):
            first, last, hashed = word_starts[starts[i]], word_ends[stops[i] - 1] - 1, 0
            for at in range(first, last, 8):
                hashed = wrapping_multiply(hashed ^ hashed >> 32 ^ _eight(data, at, last), _MIX)
            slot, same = hashed >> 32 & mask, False
            while table[slot] >= base and not same:
                other, end = firsts[table[slot]], lasts[table[slot]]
                same, step = end - other == last - first, 0
                while same and step < last - first:
                    same = _eight(data, first + step, last) == _eight(data, other + step, end)
                    step += 8
                slot = slot + 1 & mask
            if not same:
                table[slot], firsts[count], lasts[count] = count, first, last
                count += 1
        done, offsets[record] = offsets[record], count
    return count
