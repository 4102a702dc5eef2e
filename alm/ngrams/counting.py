"""Counting the n-grams of a text that fits in memory.

The tokens' places are grouped by word once. Each share of the vocabulary is then refined on its
own, an order at a time, by sorting keys of the form (n-gram so far, next word, place).
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from alm.ngrams.casings import Casings, Shape
from alm.ngrams.coding import CodedText, casing_at, word_at
from alm.ngrams.counts import Counts
from alm.ngrams.trie import Trie
from alm.runtime import memory
from alm.runtime.arrays import Array, Bools, Ints, distinct, offsets_of
from alm.runtime.errors import DataError
from alm.runtime.kernels import kernel_over
from alm.runtime.limits import thread_count
from alm.runtime.machine import load8, prefetch
from alm.runtime.memory import Column
from alm.runtime.threads import balanced_blocks, blocks, parallel_map

MAX_TOKENS = 1 << 30
_KEY_BITS = 63
_AHEAD = 24
_STRIDE_BITS = 6
_NONE = np.zeros(0, np.int32)


class _Share(NamedTuple):
    """The n-grams of the order at hand that start with one range of words."""

    keys: Ints
    continued: Bools
    """Which of them have followers."""
    words: Ints
    counts: Ints
    fans: Ints
    """The number of followers of each n-gram of the order below."""


def count(text: CodedText, order: int, documents: Ints | None = None) -> Counts:
    """`documents` holds the place at which each starts, from 0; by default there is one."""
    if len(text) > MAX_TOKENS:
        raise DataError(f"a line is over the limit of {MAX_TOKENS:,} tokens")
    if not len(text):
        return Counts.empty(order, text.vocabulary.words)
    counter = _Counter(text, np.zeros(1, np.int64) if documents is None else documents)
    most = 2 + len(text.vocabulary) + order * len(text)
    words, counts, found_in, fans, cased, casing_counts = (Column(np.int32, most) for _ in range(6))
    casings, mixed, sizes = Column(np.int64, most), dict[int, Sequence[Shape]](), []
    words.append(np.zeros(1))
    fans.append(np.array([1, len(text.vocabulary)]))
    for column in (counts, found_in):
        column.append(np.array([len(counter.bounds) - 1]))

    shares = counter.unigrams()
    for n in range(1, order + 1):
        sizes.append(0)
        for i, (share, seen_in, own) in enumerate(parallel_map(partial(counter.step, n), shares)):
            cased.append(own.nodes + len(words))
            casings.append(own.codes)
            casing_counts.append(own.counts)
            mixed.update(own.mixed)
            words.append(share.words)
            counts.append(share.counts)
            found_in.append(seen_in)
            fans.append(share.fans)
            sizes[-1] += len(share.words)
            shares[i] = share._replace(words=_NONE, counts=_NONE, fans=_NONE)
    return Counts(
        text.vocabulary,
        Trie.of_levels(words.finish(), fans.finish(), sizes),
        counts.finish(),
        found_in.finish(),
        Casings(cased.finish(), casings.finish(), casing_counts.finish(), mixed),
    )


class _Counter:
    def __init__(self, text: CodedText, documents: Ints) -> None:
        self.text = text
        self.place_bits = len(text).bit_length()
        self.word_bits = len(text.vocabulary).bit_length()
        self.bounds = distinct(np.append(documents, len(text)))
        strides = np.arange(0, len(text) if len(self.bounds) > 2 else 0, 1 << _STRIDE_BITS)
        self.stride_documents = np.searchsorted(self.bounds, strides, "right") - 1

    def unigrams(self) -> list[_Share]:
        """A counting sort, in which each thread takes a stretch of the text."""
        text = self.text
        spans = blocks(0, len(text), max(-(-len(text) // min(thread_count(), 8)), 1 << 16))
        cursors = np.zeros((len(spans), len(text.vocabulary)), np.int32)
        keys = memory.empty(len(text), np.int64, resident=True)

        def tally(i: int) -> None:
            _tally_words(text.codes[slice(*spans[i])], text.form_words, cursors[i])

        def place(i: int) -> None:
            codes = text.codes[slice(*spans[i])]
            _place_words(codes, spans[i][0], text.form_words, self.place_bits, cursors[i], keys)

        list(parallel_map(tally, range(len(spans))))
        counts = cursors.sum(axis=0, dtype=np.int32)
        offsets = offsets_of(counts)
        cursors[:] = np.cumsum(cursors, axis=0) - cursors + offsets[:-1]
        list(parallel_map(place, range(len(spans))))
        words = np.arange(len(counts), dtype=np.int32)
        continued = (counts > 0) & (words != text.vocabulary.eos)
        return [
            _Share(keys[offsets[a] : offsets[b]], continued[a:b], words[a:b], counts[a:b], _NONE)
            for a, b in balanced_blocks(offsets, 0, len(counts))
        ]

    def step(self, n: int, share: _Share) -> tuple[_Share, Array, Casings]:
        """A share's n-grams of order n, with their document counts and casings."""
        share = self._extend(share, n - 1) if n > 1 else share
        several = len(self.bounds) > 2
        documents = self._documents(share.keys, share.counts) if several else share.counts > 0
        casings = self._casings(share.keys, share.counts, n) if self.text.cased else Casings()
        return share, documents, casings

    def _extend(self, below: _Share, n: int) -> _Share:
        text, bits, eos = self.text, (self.place_bits, self.word_bits), self.text.vocabulary.eos
        group_bits, keys = _KEY_BITS - sum(bits), below.keys
        keys = keys[: _next_keys(keys, n, text.codes, text.form_words, eos, *bits, group_bits)]
        cuts = []
        # Group numbers wrap around when they outgrow their bits; each round is sorted apart.
        if len(below.continued) >> group_bits:
            cuts = (np.flatnonzero(np.diff(keys >> sum(bits)) < 0) + 1).tolist()
        for start, stop in pairwise([0, *cuts, len(keys)]):
            keys[start:stop].sort()
        words, ends, group_ends = (np.empty(len(keys) + 1, np.int32) for _ in range(3))
        size = _find_runs(keys, *bits, words, ends, group_ends)
        words, fans = words[1 : size + 1], np.empty(len(below.continued), np.int32)
        _fans(below.continued, group_ends, fans)
        return _Share(keys, words != eos, words, np.diff(ends[: size + 1]), fans)

    def _documents(self, keys: Ints, counts: Ints) -> Ints:
        found = np.empty(len(counts), np.int32)
        _count_documents(keys, counts, self.place_bits, self.bounds, self.stride_documents, found)
        return found

    def _casings(self, keys: Ints, counts: Ints, n: int) -> Casings:
        text = self.text
        cased = np.empty(len(keys) + 1, np.int32)
        size = _find_cased(keys, n, self.place_bits, text.capitals, cased)
        codes = np.empty(size, np.int64)
        _read_casings(cased[:size], keys, n, self.place_bits, text.codes, text.form_hashes, codes)
        nodes, totals = np.empty(size, np.int32), np.empty(size, np.int32)
        size = _tally_casings(cased[:size], codes, counts, nodes, totals)
        codes = codes[:size]
        odd = np.flatnonzero(codes < 0)
        places = keys[cased[odd]] & (1 << self.place_bits) - 1
        examples = dict(zip(codes[odd].tolist(), places.tolist(), strict=True))
        mixed = {code: text.shapes(place, n) for code, place in examples.items()}
        return Casings(nodes[:size], codes, totals[:size], mixed)


@kernel_over(0)
def _tally_words(codes: Array, form_words: Array, counts: Array) -> None:
    for i in range(len(codes)):
        counts[word_at(codes, i, form_words)] += 1


@kernel_over(0)
def _place_words(
    codes: Array, base: int, form_words: Array, place_bits: int, cursors: Array, keys: Array
) -> None:
    for i in range(len(codes)):
        word = word_at(codes, i, form_words)
        keys[cursors[word]] = word << place_bits | base + i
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
def _find_cased(keys: Array, n: int, place_bits: int, capitals: Array, cased: Array) -> int:
    """Note the index of each key whose n-gram is not in lower case."""
    size = 0
    for i in range(len(keys)):
        place = keys[i] & (1 << place_bits) - 1
        cased[size] = i
        size += load8(capitals, place >> 3) >> (place & 7) & (1 << n) - 1 != 0
    return size


@kernel_over(0)
def _read_casings(
    cased: Array, keys: Array, n: int, place_bits: int, codes: Array, hashes: Array, casings: Array
) -> None:
    place_mask = (1 << place_bits) - 1
    for i in range(len(cased)):
        prefetch(codes, keys[cased[min(i + _AHEAD, len(cased) - 1)]] & place_mask)
        casings[i] = casing_at(codes, keys[cased[i]] & place_mask, n, hashes)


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
