"""Counts on a trie, and their arithmetic."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, compress

import numpy as np

from alm.ngrams.assembly import assemble, unite
from alm.ngrams.casings import Casings
from alm.ngrams.trie import Trie, kept_before
from alm.ngrams.vocabulary import Vocabulary, fold, permanent_words
from alm.runtime import memory
from alm.runtime.arrays import Array, Bools, Ints
from alm.runtime.errors import DataError
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import blocks, for_blocks
from alm.text.settings import TextSettings
from alm.text.tokens import MARKERS

MAX_COUNT = 1 << 60
# The words of more parts are mostly repeats, which a dict drops sooner than a sort.
_FEW_PARTS = 4


def check_total(total: float) -> None:
    if total > MAX_COUNT:
        raise DataError(f"the counts would add up to more than the limit of {MAX_COUNT:,}")


def narrowed(values: Ints) -> Ints:
    """As int32 if they fit, which halves the memory of nearly every model."""
    fits = not len(values) or max(values.max(), -values.min()) < 1 << 31
    return memory.concatenate([values], np.int32) if fits and values.itemsize > 4 else values


@dataclass(frozen=True, eq=False)
class Counts:
    """N-grams with every prefix and suffix. Only a word may have the count 0.

    A difference of counts, on its way into a store, may also hold negative numbers and zeros.
    """

    vocabulary: Vocabulary
    trie: Trie
    counts: Ints
    """For each node; the root holds the number of documents."""
    documents: Ints
    """For each node, the number of documents that hold it.

    In a piece of a document this may be `counts` itself, until `one_document` sums the pieces.
    """
    casings: Casings = field(default_factory=Casings)

    @classmethod
    def empty(cls, order: int, words: Sequence[str] = ()) -> Counts:
        vocabulary, none = Vocabulary.of(words), np.zeros(0, np.int32)
        trie, _ = assemble(len(vocabulary), [(none, none)] * order)
        return cls(vocabulary, trie, np.zeros(len(trie), np.int32), np.zeros(len(trie), np.int32))

    @classmethod
    def total(cls, parts: Sequence[Counts], weights: Sequence[int] | None = None) -> Counts:
        """The weighted sum. A negative weight subtracts, and n-grams that reach 0 stay."""
        weights = weights or [1] * len(parts)
        # An empty part adds nothing, and a lone one needs no merging.
        filled = [i for i, p in enumerate(parts) if len(p.trie) > len(MARKERS) + 1 or p.mass] or [0]
        parts, weights = [parts[i] for i in filled], [weights[i] for i in filled]
        if weights == [1]:
            return parts[0]
        largest = [max(p.mass, int(p.counts.max()), -int(p.counts.min())) for p in parts]
        check_total(mass := float(np.dot(largest, np.abs(weights, dtype=float))))
        words = chain.from_iterable(part.vocabulary.words for part in parts)
        vocabulary = Vocabulary.of(dict.fromkeys(words) if len(parts) > _FEW_PARTS else words)
        numbers = [vocabulary.find(part.vocabulary.words) for part in parts]
        trie, nodes = unite(len(vocabulary), [part.trie for part in parts], numbers)
        terms = list(zip(parts, nodes, weights, strict=True))

        def summed(column: str) -> Ints:
            sums = memory.zeros(len(trie), np.int32 if mass < 1 << 31 else np.int64)

            def add(start: int, stop: int) -> None:
                # Vocabularies are sorted alike, so a part's nodes keep their order.
                for part, places, weight in terms:
                    own = slice(*places.searchsorted(np.array([start, stop], np.int32)))
                    add_at(places[own], getattr(part, column)[own], weight, sums)

            for_blocks(add, blocks(0, len(trie), 1 << 21))
            return narrowed(sums)

        counts = summed("counts")
        documents = (
            summed("documents") if any(p.documents is not p.counts for p in parts) else counts
        )
        casings = Casings.total([part.casings.moved(places, w) for part, places, w in terms])
        return cls(vocabulary, trie, counts, documents, casings)

    @property
    def order(self) -> int:
        return self.trie.order

    @property
    def word_counts(self) -> Ints:
        return self.counts[self.trie.level(1)]

    @property
    def sentences(self) -> int:
        return int(self.word_counts[self.vocabulary.bos])

    @property
    def mass(self) -> float:
        """The sum of the words' counts, which bounds any sum within one order."""
        return float(np.abs(self.word_counts).sum(dtype=np.float64))

    def spellings(self, settings: TextSettings | None = None) -> list[str]:
        """Each word's top-ranked spelling. A good word that was never seen is spelled as listed."""
        counts = self.word_counts
        spellings = self.casings.best_spellings(self.vocabulary.words, counts)
        if settings and settings.good_words and not settings.keep_case:
            numbers = self.vocabulary.find(fold(settings.good_words, keep_case=False))
            # The list is in code point order, so lower case comes last, and wins as in any tie.
            for place in np.flatnonzero((numbers >= 0) & (counts[numbers] == 0)).tolist():
                spellings[numbers[place]] = settings.good_words[place]
        return spellings

    def truncated(self, order: int) -> Counts:
        if order == self.order:
            return self
        trie = self.trie.truncated(order)
        kept = slice(0, len(trie))
        columns = self.counts[kept], self.documents[kept], self.casings.within(kept)
        return Counts(self.vocabulary, trie, *columns)

    def select(self, keep: Bools) -> Counts:
        """The marked nodes, as for `Trie.select`; the markers must be among them."""
        if keep.all():
            return self
        words = list(compress(self.vocabulary.words, keep[self.trie.level(1)].tolist()))
        casings = self.casings.select(memory.take(keep, self.casings.nodes)).moved(
            kept_before(keep)
        )
        columns = memory.compress(self.counts, keep), memory.compress(self.documents, keep), casings
        return Counts(Vocabulary(words), self.trie.select(keep), *columns)

    def without_empty(self, settings: TextSettings) -> Counts:
        """Without the n-grams of count 0, but for the words that every such model holds."""
        keep = memory.computed(len(self.trie), bool, lambda at: self.counts[at] != 0)
        keep[0] = keep[self.vocabulary.find(permanent_words(settings)) + 1] = True
        return self.select(keep)

    def spilled(self) -> Counts:
        """The same counts, moved out of memory."""
        trie, casings = self.trie, self.casings
        words, first, counts, *entries = map(
            memory.spilled, (trie.words, trie.first, self.counts, *casings.columns)
        )
        documents = counts if self.documents is self.counts else memory.spilled(self.documents)
        casings = Casings(entries[0], entries[1], entries[2], casings.mixed)
        # Batches of one corpus hold mostly the same words, and so can share the strings.
        vocabulary = Vocabulary(list(map(sys.intern, self.vocabulary.words)))
        return Counts(vocabulary, Trie(words, first, trie.starts), counts, documents, casings)


@kernel_over(0)
def add_at(places: Array, values: Array, weight: int, sums: Array) -> None:
    for i in range(len(places)):
        sums[places[i]] += weight * values[i]
