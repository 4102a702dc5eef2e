"""Choosing an export's words, and counting the others as `<unk>`."""

from itertools import compress

import numpy as np

from alm.model.limits import Limits
from alm.ngrams.assembly import unite
from alm.ngrams.casings import Casings
from alm.ngrams.counts import Counts, add_at, narrowed
from alm.ngrams.ratings import rated_words, ratings
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary, fold, permanent_words
from alm.runtime import memory
from alm.runtime.arrays import Bools, Ints
from alm.runtime.errors import DataError
from alm.runtime.threads import for_blocks
from alm.text.settings import TextSettings
from alm.text.tokens import MARKERS


def limit_words(counts: Counts, settings: TextSettings, limits: Limits) -> Counts:
    """In a closed vocabulary, n-grams with a dropped word or `<unk>` are not counted at all."""
    old = counts.vocabulary
    if limits.vocab is not None:
        vocabulary = Vocabulary.of(fold(limits.vocab, settings.keep_case))
    elif limits.thresholds or limits.least_count(1) > 1:
        vocabulary = Vocabulary(list(compress(old.words, _passing(counts, settings, limits))))
    elif limits.closed:
        vocabulary = old
    else:
        return counts
    if len(vocabulary) == len(MARKERS) < len(old):
        raise DataError("no word passes the limits on the vocabulary; lower them")
    numbers = vocabulary.find(old.words)
    dropped = numbers < 0
    numbers[dropped] = vocabulary.unk
    if limits.closed:
        dropped[old.unk] = True
        keep = lacking(counts.trie, dropped)
        keep[old.unk + 1] = True
        counts, numbers = counts.select(keep), numbers[keep[counts.trie.level(1)]]
        dropped = np.zeros(len(numbers), bool)
    elif vocabulary.words == old.words:
        return counts
    renamed = _renamed(counts, vocabulary, numbers, dropped)
    if limits.closed:
        renamed.counts[vocabulary.unk + 1] = renamed.documents[vocabulary.unk + 1] = 0
    return renamed


def lacking(trie: Trie, words: Bools) -> Bools:
    """Which nodes hold none of the marked words."""
    found: Bools = memory.full(len(trie), True, bool)

    def mark(start: int, stop: int) -> None:
        span = trie.followers(start, stop)
        found[span] = trie.spread(found[start:stop], start, stop) & ~words[trie.words[span]]

    for n in range(1, trie.order + 1):
        for_blocks(mark, trie.context_blocks(n))
    return found


def _passing(counts: Counts, settings: TextSettings, limits: Limits) -> list[bool]:
    vocabulary, seen = counts.vocabulary, counts.word_counts
    documents = counts.documents[counts.trie.level(1)]
    keep = seen >= max(limits.least_count(1), limits.min_word_count or 1)
    keep &= documents >= (limits.min_documents or 0)
    if limits.min_wltf is not None:
        rated = rated_words(vocabulary)
        keep[rated] &= ratings(seen[rated], documents[rated])[1] >= limits.min_wltf
    if limits.top_words is not None:
        keep[vocabulary.find(MARKERS)] = False
        passing = np.flatnonzero(keep)
        keep[passing[np.argsort(-seen[passing], kind="stable")[limits.top_words :]]] = False
    permanent = vocabulary.find(permanent_words(settings))
    keep[permanent[permanent >= 0]] = True
    return list(keep.tolist())


def _renamed(counts: Counts, vocabulary: Vocabulary, numbers: Ints, dropped: Bools) -> Counts:
    trie, [nodes] = unite(len(vocabulary), [counts.trie], [numbers])

    def summed(column: Ints) -> Ints:
        sums: Ints = memory.zeros(len(trie), column.dtype if counts.mass < 1 << 31 else np.int64)
        add_at(nodes, column, 1, sums)
        return narrowed(sums)

    # Which documents the merged n-grams shared is not known: this is an upper bound.
    documents = summed(counts.documents)
    np.minimum(documents, max(counts.counts[0], counts.documents.max()), out=documents)
    casings = counts.casings.select(
        memory.take(lacking(counts.trie, dropped), counts.casings.nodes)
    )
    casings = Casings.total([casings.moved(nodes)])
    return Counts(vocabulary, trie, summed(counts.counts), documents, casings)
