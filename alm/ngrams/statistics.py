"""What Kneser-Ney smoothing needs to know of counts. A store keeps all of it current."""

from dataclasses import dataclass

import numpy as np

from alm.ngrams.counts import Counts, add_at
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime import memory
from alm.runtime.arrays import Array, Ints
from alm.runtime.kernels import kernel, kernel_over
from alm.runtime.threads import balanced_blocks, blocks, for_blocks, parallel_map

# Good-Turing discounts counts up to 7, and so needs to know how many n-grams have the count 8.
MAX_TALLIED = 8


@dataclass(frozen=True, eq=False)
class Statistics:
    """The adjusted counts of a whole model."""

    vocabulary: Vocabulary
    trie: Trie
    preceders: Ints
    adjusted: Ints
    counts_of_counts: Ints
    """`[n, r]`: how many n-grams of order n in the whole model have the adjusted count r."""
    word_count: int
    """Of the whole model."""

    @classmethod
    def of(cls, counts: Counts) -> Statistics:
        trie, vocabulary = counts.trie, counts.vocabulary
        preceders = count_preceders(trie)
        adjusted = adjust(trie, vocabulary.bos, counts.counts, preceders)
        tallies = count_counts(trie, vocabulary.bos, adjusted)
        return cls(vocabulary, trie, preceders, adjusted, tallies, len(vocabulary))

    def followers(self, start: int, stop: int) -> Ints:
        return sum_followers(self.trie, self.adjusted, start, stop)


def count_preceders(trie: Trie, weights: Ints | None = None) -> Ints:
    """For each node below the top order, how many n-grams (or their weights) have it as suffix."""
    preceders, suffixes = memory.zeros(trie.contexts, np.int32), trie.suffixes

    def tally(n: int) -> None:
        if weights is None:
            _tally(suffixes[trie.level(n)], preceders)
        else:
            add_at(suffixes[trie.level(n)], weights[trie.level(n)], 1, preceders)

    list(parallel_map(tally, range(trie.order, 1, -1)))
    return preceders


def adjust(trie: Trie, bos: int, counts: Ints, preceders: Ints) -> Ints:
    """Kneser-Ney's counts: the number of distinct words seen before an n-gram.

    The top order and n-grams that start with `<s>` keep their counts, and `<s>`, which is never
    predicted, has none. An n-gram whose longer forms were all cut off has one preceder.
    """
    adjusted = memory.empty(len(counts), counts.dtype)

    def fill(start: int, stop: int) -> None:
        middle = min(max(start, trie.contexts), stop)
        lower = slice(start, middle)
        np.maximum(preceders[lower], counts[lower] > 0, out=adjusted[lower])
        adjusted[middle:stop] = counts[middle:stop]

    for_blocks(fill, blocks(0, len(trie), 1 << 20))
    for span in trie.extensions(bos + 1):
        adjusted[span] = counts[span]
    adjusted[bos + 1] = 0
    return adjusted


def count_counts(trie: Trie, bos: int, counts: Ints) -> Ints:
    """`[n, r]`: how many n-grams of order n, `<s>` aside, have the count r, for r from 1."""

    def tally(start: int, stop: int) -> Ints:
        found = np.zeros(MAX_TALLIED + 1, np.int64)
        _tally_small(counts[start:stop], found)
        return found

    tallies = np.zeros((trie.order + 1, MAX_TALLIED + 1), np.int64)
    for n in range(1, trie.order + 1):
        tallies[n] = sum(for_blocks(tally, blocks(*trie.starts[n : n + 2])))
    tallies[1] -= tally(bos + 1, bos + 2)
    return tallies


def sum_followers(trie: Trie, counts: Ints, start: int, stop: int) -> Ints:
    """A row for each context: its followers' total, and how many have a count of 1, 2, and more."""
    sums = np.empty((stop - start, 4), np.int64)
    for low, high in balanced_blocks(trie.first, start, stop):
        first, own = trie.first[low : high + 1], sums[low - start : high - start].reshape(-1)
        running = np.empty(4 * (first[-1] - first[0] + 1), np.int64)
        _sum_followers(counts[first[0] : first[-1]], first, running, own)
    return sums


@kernel_over(0)
def _tally(values: Array, tallies: Array) -> None:
    for i in range(len(values)):
        tallies[values[i]] += 1


@kernel
def _tally_small(counts: Array, tallies: Array) -> None:
    for count in range(1, MAX_TALLIED + 1):  # a pass each, which compiles to vector instructions
        found = 0
        for i in range(len(counts)):
            found += counts[i] == count
        tallies[count] = found


@kernel
def _sum_followers(counts: Array, first: Array, running: Array, sums: Array) -> None:
    """Differences of running sums, which need no branch on a context's number of followers."""
    total, ones, twos, more = 0, 0, 0, 0
    running[0] = running[1] = running[2] = running[3] = 0
    for i in range(len(counts)):
        count, at = counts[i], 4 * i + 4
        total += count
        ones += count == 1
        twos += count == 2
        more += count > 2
        running[at], running[at + 1], running[at + 2], running[at + 3] = total, ones, twos, more
    for i in range(len(first) - 1):
        start, stop = 4 * (first[i] - first[0]), 4 * (first[i + 1] - first[0])
        for column in range(4):
            sums[4 * i + column] = running[stop + column] - running[start + column]
