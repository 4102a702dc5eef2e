"""Which n-grams of a text a model lists: `check`, `counts` and `find`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from alm.model.backoff import BREAK
from alm.model.source import ModelSource
from alm.runtime.arrays import Array, Bools, Ints, offsets_of
from alm.runtime.kernels import kernel_over
from alm.text.batches import Records
from alm.text.classes import SPACE
from alm.text.columns import Column, row
from alm.text.encoders import Located
from alm.text.interning import Interner, padded
from alm.text.tokens import BOS, BOS_FORM, EOS, EOS_FORM, Tokens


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
    def of(cls, source: ModelSource, records: Records, encoded: Tokens | Located) -> "Matches":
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

    def spelled(self, starts: Ints, stops: Ints) -> Column:
        """Runs of tokens as the text spells them, with a space between two."""
        assert self.located
        ids, own = self.tokens.ids, self.located
        data = padded(f"{BOS}{EOS}{SPACE}".encode() + self.records.text)
        bounds = offsets_of(np.array([len(BOS), len(EOS), len(SPACE)]))
        firsts, lasts = own.starts + bounds[-1], own.ends + bounds[-1]
        gaps = ids == self.tokens.forms.index(SPACE) if SPACE in self.tokens.forms else ids < 0
        for i, named in enumerate((ids == BOS_FORM, ids == EOS_FORM, gaps)):
            firsts[named], lasts[named] = bounds[i], bounds[i + 1]
        words = row(Column(data, firsts, lasts), " ")
        offsets = np.append(0, words.ends)
        return Column(words.data, offsets[starts], np.maximum(offsets[stops] - 1, offsets[starts]))


@dataclass(frozen=True, eq=False)
class Checks:
    matches: Matches
    ok: Bools
    failed: Ints
    """For each record, where the tokens of the first window that failed start and stop."""

    @classmethod
    def of(
        cls, matches: Matches, step: int, passed_over: Bools, min_tokens: int, last: bool = False
    ) -> "Checks":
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
        return self.matches.spelled(*self.failed.T)

    def __iter__(self) -> Iterator[Check]:
        records = self.matches.records
        failures = [window or None for window in self.failures().tolist()]
        texts, lines = records.texts.tolist(), records.numbers.tolist()
        return map(Check, texts, self.ok.tolist(), failures, lines)


@dataclass(frozen=True, eq=False)
class WindowCounts:
    records: Records
    order: int
    found: Ints
    windows: Ints

    @classmethod
    def of(cls, matches: Matches, order: int | None, markers: bool) -> "WindowCounts":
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
    def of(cls, matches: Matches) -> "Finds":
        room = len(matches.lengths) * (matches.order - 1)
        starts, stops = np.empty(room, np.int32), np.empty(room, np.int32)
        seen = np.zeros(len(matches.lengths), np.int8)
        count = _find(matches.tokens.ids, matches.lengths, matches.order, seen, starts, stops)
        ngrams = matches.spelled(starts[:count], stops[:count])
        owners = np.repeat(np.arange(len(matches.records)), np.diff(matches.edges))[starts[:count]]
        names = Interner().add(ngrams.data, ngrams.starts, ngrams.ends)
        fresh = np.empty(count, bool)
        _first_in_record(names, owners, np.full(count, -1), fresh)
        sizes = np.bincount(owners[fresh], minlength=len(matches.records))
        return cls(matches.records, ngrams[fresh], offsets_of(sizes))

    def __iter__(self) -> Iterator[Found]:
        ngrams = self.ngrams.tolist()
        lists = (ngrams[start:stop] for start, stop in pairwise(self.offsets.tolist()))
        return map(Found, self.records.texts.tolist(), lists, self.records.numbers.tolist())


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


@kernel_over(0)
def _first_in_record(names: Array, owners: Array, last_owner: Array, fresh: Array) -> None:
    for i in range(len(names)):
        fresh[i] = last_owner[names[i]] != owners[i]
        last_owner[names[i]] = owners[i]
