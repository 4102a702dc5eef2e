"""A class model as an ordinary back-off model of words.

Each class n-gram is spelled out with every choice of members. The word n-grams that come of it
get the class model's probabilities, and the back-off weights are set to make contexts sum to 1.
That is exact if every word has one reading; otherwise backing off comes close.
"""

from collections.abc import Iterator

import numpy as np

from alm.model.backoff import BackoffModel
from alm.model.interface import indexed
from alm.model.types.classes import ClassModel
from alm.ngrams.assembly import assemble
from alm.ngrams.trie import Trie
from alm.runtime.arrays import Ints, offsets_of, ranges
from alm.runtime.errors import DataError
from alm.runtime.threads import blocks
from alm.smoothing.normalise import renormalise


def expand(model: ClassModel, ngrams: BackoffModel, order: int, limit: int) -> BackoffModel:
    """`ngrams` is the model's base. `limit` bounds the ways to spell out its n-grams."""
    vocabulary, spelled = model.vocabulary(), _Spellings(model, ngrams)
    trie = ngrams.trie.truncated(min(order, ngrams.order))
    ways = np.ones(len(trie))
    for n in range(1, trie.order + 1):
        ways[trie.level(n)] = ways[trie.parents(n)] * spelled.choices[trie.words[trie.level(n)]]
    if (total := ways.sum() - 1) > limit:
        raise DataError(
            f"the classes expand to {total:,.0f} n-grams, over the limit of {limit:,}; "
            "prune the class model, lower --order, or raise --max-ngrams"
        )
    words, _ = assemble(len(vocabulary), _levels(spelled, trie, order))
    forms, ids = indexed(vocabulary.words)
    logprobs = np.zeros(len(words), np.float32)
    for n in range(1, words.order + 1):
        first = words.starts[n]
        for start, stop in blocks(first, words.starts[n + 1], 1 << 20):
            nodes = np.arange(start, stop)
            nodes = nodes[words.words[nodes] != vocabulary.bos]
            logprobs[nodes] = model.score_ngrams(forms, ids[words.ngrams(n, nodes)])
    logprobs[1:][words.words[1:] == vocabulary.bos] = -np.inf
    backoffs = renormalise(words, logprobs)
    return BackoffModel(vocabulary, words, logprobs, backoffs, model.spellings(), model.settings)


class _Spellings:
    """Label i can be the strings `first[i] : first[i + 1]`: its members, or the word that it is."""

    def __init__(self, model: ClassModel, ngrams: BackoffModel) -> None:
        labels, classes, vocabulary = ngrams.vocabulary, model.classes, model.vocabulary()
        named = labels.find(model.names)
        plain = np.setdiff1d(np.arange(len(labels)), named)
        owners = np.append(named[classes.classes], plain)
        order = np.argsort(owners, kind="stable")
        members = vocabulary.find(model.arcs.vocabulary.words)[model.arcs.numbers]
        lengths = np.append(classes.lengths, np.ones(len(plain), np.int64))
        self.words = np.append(members, vocabulary.find(labels.take(plain)))
        self.starts, self.lengths = offsets_of(lengths)[order], lengths[order]
        self.choices = np.bincount(owners, minlength=len(labels))
        self.first = offsets_of(self.choices)

    def of(self, ngrams: Ints) -> Ints:
        """A row of strings for each way to spell out each row of labels."""
        rows = ngrams
        for column in range(ngrams.shape[1]):
            choices = self.choices[rows[:, column]]
            strings = ranges(self.first[rows[:, column]], choices)
            rows = np.repeat(rows, choices, axis=0)
            rows[:, column] = strings
        return rows


def _levels(spelled: _Spellings, trie: Trie, order: int) -> Iterator[tuple[Ints, Ints]]:
    """For `assemble`: the runs of words that start in the first string of each spelled-out n-gram.

    Runs that start later are those of the n-gram's suffixes.
    """
    parts = [spelled.of(trie.ngrams(n)) for n in range(1, trie.order + 1)]
    strings = np.concatenate([rows.reshape(-1) for rows in parts])
    text = spelled.words[ranges(spelled.starts[strings], spelled.lengths[strings])]
    leads = np.concatenate([spelled.lengths[rows[:, 0]] for rows in parts])
    bounds = offsets_of(np.concatenate([spelled.lengths[rows].sum(axis=1) for rows in parts]))
    del parts, strings
    places, stops = ranges(bounds[:-1], leads), np.repeat(bounds[1:], leads)
    parents = places
    for _ in range(order):
        yield parents, text[places]
        parents = np.flatnonzero(places + 1 < stops)
        if not len(parents):
            return
        places, stops = places[parents] + 1, stops[parents]
