"""Counting the n-grams of a text that fits in memory.

The tokens' places are grouped by word once. Each share of the vocabulary is then refined on its
own, an order at a time, by sorting keys of the form (n-gram so far, next word, place).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from alm.ngrams.casings import LOWER, Casings, Shape
from alm.ngrams.coding import CodedText, casing_at, word_at
from alm.ngrams.counts import Counts
from alm.ngrams.trie import Trie
from alm.runtime.arrays import Array, Ints, offsets_of
from alm.runtime.errors import DataError
from alm.runtime.kernels import kernel_over
from alm.runtime.machine import prefetch
from alm.runtime.threads import balanced_blocks, blocks, for_blocks, parallel_map, thread_count

MAX_TOKENS = 1 << 30
_KEY_BITS = 63
_AHEAD = 24
_STRIDE_BITS = 6


@dataclass
class _Level:
    """The n-grams of one order that start with one share of the words."""

    words: Ints
    counts: Ints
    fans: Ints
    """The number of followers of each n-gram of the order below."""
    documents: Ints | None = None
    casings: Casings | None = None


def count(text: CodedText, order: int, documents: Ints | None = None) -> Counts:
    """`documents` holds the place at which each starts, from 0; by default there is one."""
    if len(text) > MAX_TOKENS:
        raise DataError(f"a line is over the limit of {MAX_TOKENS:,} tokens")
    if not len(text):
        return Counts.empty(order, text.vocabulary.words)
    counter = _Counter(text, order, np.zeros(1, np.int64) if documents is None else documents)
    shares = for_blocks(counter.refine, balanced_blocks(counter.offsets, 0, len(text.vocabulary)))
    levels = [share[n] for n in range(order) for share in shares]
    sizes = [sum(len(share[n].words) for share in shares) for n in range(order)]
    document_count = len(counter.bounds) - 1
    del shares, counter
    return _joined(text, levels, sizes, document_count)


class _Counter:
    def __init__(self, text: CodedText, order: int, documents: Ints) -> None:
        self.text, self.order = text, order
        self.place_bits = len(text).bit_length()
        self.word_bits = len(text.vocabulary).bit_length()
        self.bounds = np.unique(np.append(documents, len(text)))
        strides = np.arange(0, len(text) if len(self.bounds) > 2 else 0, 1 << _STRIDE_BITS)
        self.stride_documents = np.searchsorted(self.bounds, strides, "right") - 1
        self.offsets, self.places = self._places_by_word()

    def _places_by_word(self) -> tuple[Ints, Ints]:
        """A counting sort, in which each thread takes a stretch of the text."""
        text = self.text
        spans = blocks(0, len(text), max(-(-len(text) // thread_count()), 1 << 16))
        cursors = np.zeros((len(spans), len(text.vocabulary)), np.int32)
        places = np.empty(len(text), np.int32)

        def tally(i: int) -> None:
            _tally_words(text.codes[slice(*spans[i])], text.form_words, cursors[i])

        def place(i: int) -> None:
            codes = text.codes[slice(*spans[i])]
            _place_words(codes, spans[i][0], text.form_words, cursors[i], places)

        list(parallel_map(tally, range(len(spans))))
        offsets = offsets_of(cursors.sum(axis=0))
        cursors[:] = np.cumsum(cursors, axis=0) - cursors + offsets[:-1]
        list(parallel_map(place, range(len(spans))))
        return offsets, places

    def refine(self, start: int, stop: int) -> list[_Level]:
        """Every order's n-grams that start with the words `start:stop`."""
        offsets = self.offsets[start : stop + 1]
        words, counts = np.arange(start, stop, dtype=np.int32), np.diff(offsets).astype(np.int32)
        keys = np.repeat(words.astype(np.int64) << self.place_bits, counts)
        keys |= self.places[offsets[0] : offsets[-1]]
        levels = [_Level(words, counts, np.zeros(0, np.int32))]
        for n in range(1, self.order + 1):
            if len(self.bounds) > 2:
                levels[-1].documents = self._documents(keys, levels[-1].counts)
            if self.text.cased:
                levels[-1].casings = self._casings(keys, levels[-1].counts, n)
            if n < self.order:
                keys, level = self._extend(keys, levels[-1], n)
                levels.append(level)
        return levels

    def _extend(self, keys: Ints, below: _Level, n: int) -> tuple[Ints, _Level]:
        text, bits, eos = self.text, (self.place_bits, self.word_bits), self.text.vocabulary.eos
        group_bits = _KEY_BITS - sum(bits)
        keys = keys[: _next_keys(keys, n, text.codes, text.form_words, eos, *bits, group_bits)]
        continued = (below.words != eos) & (below.counts > 0)
        cuts = [0]
        # Group numbers wrap around when they outgrow their bits; each round is sorted apart.
        if len(continued) >> group_bits:
            cuts = offsets_of(below.counts[continued])[:: 1 << group_bits].tolist()
        for start, stop in pairwise([*cuts, len(keys)]):
            keys[start:stop].sort()
        words, ends, group_ends = (np.empty(len(keys) + 1, np.int32) for _ in range(3))
        size = _find_runs(keys, *bits, words, ends, group_ends)
        fans = np.empty(len(continued), np.int32)
        _fans(continued, group_ends, fans)
        return keys, _Level(words[1 : size + 1].copy(), np.diff(ends[: size + 1]), fans)

    def _documents(self, keys: Ints, counts: Ints) -> Ints:
        found = np.empty(len(counts), np.int32)
        _count_documents(keys, counts, self.place_bits, self.bounds, self.stride_documents, found)
        return found

    def _casings(self, keys: Ints, counts: Ints, n: int) -> Casings:
        text = self.text
        cased, codes = np.empty(len(keys) + 1, np.int32), np.empty(len(keys) + 1, np.int64)
        size = _find_cased(keys, n, self.place_bits, text.codes, text.form_hashes, cased, codes)
        nodes, totals = np.empty(size, np.int32), np.empty(size, np.int32)
        size = _tally_casings(cased[:size], codes, counts, nodes, totals)
        codes = codes[:size].copy()
        odd = np.flatnonzero(codes < 0)
        places = keys[cased[odd]] & (1 << self.place_bits) - 1
        examples = dict(zip(codes[odd].tolist(), places.tolist(), strict=True))
        mixed = {code: text.shapes(place, n) for code, place in examples.items()}
        return Casings(nodes[:size].copy(), codes, totals[:size].copy(), mixed)


def _joined(text: CodedText, levels: list[_Level], sizes: list[int], document_count: int) -> Counts:
    """Lay the levels end to end, freeing each as it goes."""
    nodes = 1 + offsets_of(np.array([len(level.words) for level in levels]))
    contexts = 1 + offsets_of(np.array([len(level.fans) for level in levels]))
    entries = offsets_of(np.array([len(v.casings.nodes) if v.casings else 0 for v in levels]))
    words, counts = np.empty(nodes[-1], np.int32), np.empty(nodes[-1], np.int32)
    documents, fans = np.empty(nodes[-1], np.int32), np.empty(contexts[-1], np.int32)
    words[0], counts[0], documents[0], fans[0] = 0, document_count, document_count, sizes[0]
    mixed: dict[int, Sequence[Shape]] = {}
    narrow, wide = np.empty((2, entries[-1]), np.int32), np.empty(entries[-1], np.int64)
    casings = Casings(narrow[0], wide, narrow[1], mixed)

    def drained() -> Iterator[tuple[int, _Level]]:
        while levels:
            yield len(levels) - 1, levels.pop()

    def place(item: tuple[int, _Level]) -> None:
        i, level = item
        span, cased = slice(nodes[i], nodes[i + 1]), slice(entries[i], entries[i + 1])
        words[span], counts[span] = level.words, level.counts
        documents[span] = level.counts > 0 if level.documents is None else level.documents
        fans[contexts[i] : contexts[i + 1]] = level.fans
        if level.casings:
            casings.nodes[cased] = level.casings.nodes + span.start
            casings.codes[cased], casings.counts[cased] = level.casings.codes, level.casings.counts
            mixed.update(level.casings.mixed)

    list(parallel_map(place, drained()))
    return Counts(text.vocabulary, Trie.of_levels(words, fans, sizes), counts, documents, casings)


@kernel_over(0)
def _tally_words(codes: Array, form_words: Array, counts: Array) -> None:
    for i in range(len(codes)):
        counts[word_at(codes, i, form_words)] += 1


@kernel_over(0)
def _place_words(codes: Array, base: int, form_words: Array, cursors: Array, places: Array) -> None:
    for i in range(len(codes)):
        word = word_at(codes, i, form_words)
        places[cursors[word]] = base + i
        cursors[word] += 1


@kernel_over(0)
def _next_keys(
    keys: Array,
    n: int,
    codes: Array,
    form_words: Array,
    eos: int,
    place_bits: int,
    word_bits: int,
    group_bits: int,
) -> int:
    """Turn the sorted keys of order n into unsorted ones of order n + 1, in place."""
    place_mask, word_mask = (1 << place_bits) - 1, (1 << word_bits) - 1
    size, group, previous = 0, -1, -1
    for i in range(len(keys)):
        prefetch(codes, (keys[min(i + _AHEAD, len(keys) - 1)] & place_mask) + n)
        run, place = keys[i] >> place_bits, keys[i] & place_mask
        continues = run & word_mask != eos
        group += continues & (run != previous)
        previous = run
        word = word_at(codes, place + n, form_words)
        keys[size] = ((group & (1 << group_bits) - 1) << word_bits | word) << place_bits | place
        size += continues
    return size


@kernel_over(0)
def _find_runs(
    keys: Array, place_bits: int, word_bits: int, words: Array, ends: Array, group_ends: Array
) -> int:
    """Note, from index 1, each n-gram's word and end in `keys`, and each group's end in those."""
    runs, groups, previous = 0, 0, -1
    ends[0] = group_ends[0] = 0
    for i in range(len(keys)):
        run = keys[i] >> place_bits
        runs += run != previous
        groups += run >> word_bits != previous >> word_bits
        previous = run
        words[runs], ends[runs], group_ends[groups] = run & (1 << word_bits) - 1, i + 1, runs
    return runs


@kernel_over(0)
def _fans(continued: Array, group_ends: Array, fans: Array) -> None:
    group = 0
    for i in range(len(continued)):
        fans[i] = group_ends[group + continued[i]] - group_ends[group]
        group += continued[i]


@kernel_over(0)
def _count_documents(
    keys: Array, counts: Array, place_bits: int, bounds: Array, strides: Array, found: Array
) -> None:
    """An n-gram's places ascend, so a document is new once a place passes the last one's end."""
    start = 0
    for node in range(len(counts)):
        documents, end = min(counts[node], 1), -1
        if counts[node] > 1:
            documents = 0
            for i in range(start, start + counts[node]):
                place = keys[i] & (1 << place_bits) - 1
                if place >= end:
                    document = strides[place >> _STRIDE_BITS]
                    while bounds[document + 1] <= place:
                        document += 1
                    documents, end = documents + 1, bounds[document + 1]
        found[node] = documents
        start += counts[node]


@kernel_over(0)
def _find_cased(
    keys: Array, n: int, place_bits: int, codes: Array, hashes: Array, cased: Array, casings: Array
) -> int:
    """Note the index and casing of each key whose n-gram is not in lower case."""
    place_mask, size = (1 << place_bits) - 1, 0
    for i in range(len(keys)):
        prefetch(codes, keys[min(i + _AHEAD, len(keys) - 1)] & place_mask)
        casing = casing_at(codes, keys[i] & place_mask, n, hashes)
        cased[size], casings[size] = i, casing
        size += casing != LOWER
    return size


@kernel_over(0)
def _tally_casings(cased: Array, casings: Array, counts: Array, nodes: Array, totals: Array) -> int:
    """Reduce `cased` and `casings`, in place, to one entry for each casing of each n-gram."""
    size, own, node, end = 0, 0, -1, 0
    for i in range(len(cased)):
        while end <= cased[i]:
            node, own = node + 1, size
            end += counts[node]
        entry = own
        while entry < size and casings[entry] != casings[i]:
            entry += 1
        if entry == size:
            nodes[size], totals[size], casings[size], cased[size] = node, 0, casings[i], cased[i]
            size += 1
        totals[entry] += 1
    return size
