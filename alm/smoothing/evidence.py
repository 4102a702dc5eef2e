"""What an estimate is made from: a whole model's counts, or the part of them that a text needs."""

from dataclasses import dataclass

from alm.ngrams.counts import Counts
from alm.ngrams.statistics import Statistics, count_counts, sum_followers
from alm.ngrams.trie import Trie
from alm.runtime import memory
from alm.runtime.arrays import Ints
from alm.runtime.errors import DataError
from alm.smoothing.method import Smoothing


@dataclass(frozen=True, eq=False)
class Evidence:
    """A part holds all of a context's followers or none, unless it has `follower_sums`."""

    trie: Trie
    barred: list[int]
    """The words never predicted: `<s>`, and `<unk>` if the vocabulary is closed."""
    counts: Ints
    """Raw or adjusted, as the method takes them; 0 for barred words."""
    counts_of_counts: Ints
    """`[n, r]`: how many n-grams of order n in the whole model have the count r."""
    word_count: int
    """Of the whole model."""
    occurrences: Ints
    """The raw counts; the root holds the number of documents."""
    documents: Ints
    follower_sums: Ints | None = None
    """What `followers` would give in the whole model, for each context."""

    @classmethod
    def of(
        cls,
        counts: Counts,
        smoothing: Smoothing,
        statistics: Statistics | None = None,
        *,
        closed: bool = False,
    ) -> Evidence:
        """For a closed vocabulary, no n-gram with `<unk>` may have a count."""
        trie, vocabulary = counts.trie, counts.vocabulary
        check_suffixes(trie)
        if smoothing.adjusts_counts:
            statistics = statistics or Statistics.of(counts)
            taken, tallies = statistics.adjusted, statistics.counts_of_counts
        else:
            taken = unadjusted(counts.counts, vocabulary.bos)
            tallies = count_counts(trie, vocabulary.bos, taken)
        barred = [vocabulary.bos, vocabulary.unk][: 1 + closed]
        return cls(trie, barred, taken, tallies, len(vocabulary), counts.counts, counts.documents)

    @property
    def predicted(self) -> int:
        """V: the number of words that can be predicted."""
        return self.word_count - len(self.barred)

    def followers(self, start: int, stop: int) -> Ints:
        """A row for each context: its followers' total, and how many count 1, 2, and more."""
        if self.follower_sums is not None:
            return self.follower_sums[start:stop]
        return sum_followers(self.trie, self.counts, start, stop)


def check_suffixes(trie: Trie) -> None:
    """Compiled kernels check no bounds, so a link to nowhere must not reach them."""
    if trie.suffixes.min() < 0:
        raise DataError("the store is damaged: an n-gram's suffix is missing")


def unadjusted(counts: Ints, bos: int) -> Ints:
    """The raw counts, but none for `<s>`."""
    taken: Ints = memory.concatenate([counts], counts.dtype)
    taken[bos + 1] = 0
    return taken
