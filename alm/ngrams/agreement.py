"""How counts agree across orders: no n-gram is rarer than those that extend it."""

from dataclasses import dataclass

import numpy as np

from alm.ngrams.counts import Counts, add_at
from alm.runtime import memory
from alm.runtime.arrays import Ints
from alm.runtime.threads import together


@dataclass(frozen=True, eq=False)
class Extensions:
    """For each n-gram of one order, what those a word longer add up to."""

    after: Ints
    before: Ints
    documents: Ints
    """The most documents that any one of them is in."""

    @classmethod
    def of(cls, counts: Counts, n: int) -> Extensions:
        trie = counts.trie
        longer, level = trie.level(n + 1), trie.level(n)
        after, before = (memory.zeros(level.stop, np.int64) for _ in range(2))
        documents = [memory.zeros(level.stop, counts.documents.dtype) for _ in range(2)]

        def gather(places: Ints, sums: Ints, most: Ints) -> None:
            add_at(places, counts.counts[longer], 1, sums)
            np.maximum.at(most, places, counts.documents[longer])

        together(
            lambda: gather(trie.parents(n + 1), after, documents[0]),
            lambda: gather(trie.suffixes[longer], before, documents[1]),
        )
        most = np.maximum(documents[0], documents[1], out=documents[0])
        return cls(after[level], before[level], most[level])

    def least(self) -> Ints:
        """The least count that each n-gram can have."""
        return memory.computed(
            len(self.after), np.int64, lambda at: np.maximum(self.after[at], self.before[at])
        )

    def shortfalls(self, counts: Counts, n: int) -> tuple[Ints, Ints]:
        """Each n-gram's occurrences with no word listed after them, and with none before.

        In the counts of whole sentences there are none.
        """
        trie, level, vocabulary = counts.trie, counts.trie.level(n), counts.vocabulary
        own, words, eos = counts.counts[level], trie.words[level], vocabulary.eos
        after = memory.computed(
            len(own), np.int64, lambda at: (own[at] - self.after[at]) * (words[at] != eos)
        )
        before = memory.computed(len(own), np.int64, lambda at: own[at] - self.before[at])
        opening = trie.extensions(vocabulary.bos + 1)[n - 1]
        before[opening.start - level.start : opening.stop - level.start] = 0
        return after, before
