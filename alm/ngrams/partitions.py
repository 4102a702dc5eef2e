"""Counts split by the hash of each n-gram's first word, so that the parts add up apart."""

import numpy as np

from alm.ngrams.casings import Casings
from alm.ngrams.counts import Counts
from alm.ngrams.trie import ROOT, Trie
from alm.ngrams.vocabulary import Vocabulary, word_id
from alm.runtime.arrays import Ints, ranges


def partitioned(counts: Counts, parts: int) -> list[Counts]:
    """Parts that `Counts.total` puts together again. Unlike whole counts, they lack suffixes.

    A word that a part holds only as a follower has the count 0 there. The first part has the
    root's counts.
    """
    words = counts.vocabulary.words
    owners = np.fromiter(map(word_id, words), np.int64, len(words)) % parts
    return [_starting_with(counts, np.flatnonzero(owners == i), i == 0) for i in range(parts)]


def _starting_with(counts: Counts, own: Ints, with_root: bool) -> Counts:
    """In time that follows the part: a word's n-grams of one order are one range of nodes."""
    trie, vocabulary, casings = counts.trie, counts.vocabulary, counts.casings
    spans = [np.stack([own + 1, own + 2])]
    for _ in range(1, trie.order):
        spans.append(trie.first[spans[-1]])
    starts, stops = np.hstack(spans)
    longer = ranges(starts[len(own) :], (stops - starts)[len(own) :])
    followers = trie.words[longer]

    used = np.zeros(len(vocabulary), bool)
    used[own] = used[followers] = used[[vocabulary.bos, vocabulary.eos, vocabulary.unk]] = True
    kept, numbers = np.flatnonzero(used), np.cumsum(used, dtype=np.int32) - 1
    nodes = np.concatenate([[ROOT], kept + 1, longer])
    foreign = np.flatnonzero(~np.isin(kept, own)) + 1

    sizes = [len(kept), *(int((stop - start).sum()) for start, stop in spans[1:])]
    contexts = nodes[: len(nodes) - sizes[-1]]
    fans = np.concatenate([[1], trie.first[contexts + 1] - trie.first[contexts]], dtype=np.int32)
    fans[1:][foreign[foreign < len(contexts)]] = 0
    fans[1:][ROOT] = len(kept)
    words = np.concatenate([[0], numbers[kept], numbers[followers]], dtype=np.int32)
    columns = counts.counts[nodes], counts.documents[nodes]
    for column in columns:
        column[foreign] = 0
        column[ROOT] *= with_root

    low, high = (casings.nodes.searchsorted(a.astype(casings.nodes.dtype)) for a in (starts, stops))
    places, codes, tallies = (column[ranges(low, high - low)] for column in casings.columns)
    mixed = {code: casings.mixed[code] for code in codes[codes < 0].tolist()}
    return Counts(
        Vocabulary(vocabulary.take(kept)),
        Trie.of_levels(words, fans, sizes),
        *columns,
        Casings(np.searchsorted(nodes, places).astype(np.int32), codes, tallies, mixed),
    )
