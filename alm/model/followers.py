"""The words that may follow contexts: the likeliest of them, exactly, through back-off.

Contexts travel as rows of indexes into a list of forms, `order - 1` wide and with PAD on the left.
A *level* is the n-grams that extend one context, and a *chain* a row with the level of each suffix
of a context: column n is for its last n words, and holds -1 if the model does not list those.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from alm.model.lookup import search
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime.arrays import Array, Floats, Ints, offsets_of
from alm.runtime.kernels import inline, kernel_over
lazy from alm.model.backoff import BackoffModel

LAST_CHARACTER = "\U0010ffff"


class Wanted(NamedTuple):
    """The `k` likeliest words that start with `prefix` and are `allowed`."""

    k: int
    allowed: Callable[[str], bool]
    prefix: str = ""


class Ranking(NamedTuple):
    """The likeliest words after context i are at `offsets[i] : offsets[i + 1]`."""

    vocabulary: Vocabulary
    offsets: Ints
    words: Ints
    logprobs: Floats
    orders: Ints
    """Of the n-gram that gave the probability; 0 where that means nothing."""

    @classmethod
    def joined(cls, parts: Sequence[Ranking]) -> Ranking:
        words = [word for part in parts for word in part.vocabulary.take(part.words)]
        return cls(
            vocabulary := Vocabulary.of(words),
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            vocabulary.find(words),
            np.concatenate([part.logprobs for part in parts]),
            np.concatenate([part.orders for part in parts]),
        )

    def as_levels(self) -> tuple[Levels, Ints]:
        """Each context's words as a chain of one level, in which no word is ever searched for."""
        count, first = len(self.offsets) - 1, self.offsets.astype(np.int32)
        levels = Levels(self.vocabulary, first, self.words, self.logprobs, np.zeros(count))
        return levels, np.arange(count, dtype=np.int32)[:, None]


@dataclass(frozen=True, eq=False)
class Levels:
    """As in a trie, level i is `first[i] : first[i + 1]`, and its words ascend.

    A word that a level lacks has its back-off and the probability of the next shorter level.
    """

    vocabulary: Vocabulary
    first: Ints
    words: Ints
    logprobs: Floats
    backoffs: Floats
    _heads: dict[int, Ints] = field(default_factory=dict)
    """The likeliest places of the long levels, which are dear to find and often asked for."""

    @classmethod
    def of(cls, vocabulary: Vocabulary, logprobs: Floats) -> Levels:
        """A single level, with every word."""
        words = np.arange(len(logprobs), dtype=np.int32)
        return cls(vocabulary, np.array([0, len(words)], np.int32), words, logprobs, np.zeros(1))

    def span(self, level: int) -> slice:
        return slice(self.first[level], self.first[level + 1])

    def weights(self, chains: Ints) -> Floats:
        """What backing off as far as each level of the chains adds to a log probability."""
        weights = np.zeros(chains.shape)
        backoffs = np.where(chains < 0, 0, self.backoffs[chains])
        np.cumsum(backoffs[:, :0:-1], axis=1, dtype=float, out=weights[:, -2::-1])
        return weights

    def distribution(self, chain: Ints) -> Floats:
        """The log probability of each word of the vocabulary."""
        logprobs = np.full(len(self.vocabulary), -np.inf)
        for level in chain[chain >= 0].tolist():
            own = self.span(level)
            if own.stop - own.start == len(logprobs):
                logprobs[:] = self.logprobs[own]
            else:
                logprobs += self.backoffs[level]
                logprobs[self.words[own]] = self.logprobs[own]
        return logprobs

    def top(self, chains: Ints, wanted: Wanted) -> Ranking:
        """Merges the heads of each chain's levels, and longer heads where one ran out too soon.

        Ties go by code point.
        """
        k, weights = min(wanted.k, len(self.vocabulary)), self.weights(chains)
        found, rows = np.full((len(chains), k), -1, np.int64), np.arange(len(chains))
        size = 2 * k + 4
        while len(rows):
            found[rows], unsure = self._merged(chains[rows], weights[rows], wanted, k, size)
            rows, size = rows[unsure], 4 * size
        taken = found >= 0
        sizes, (places, columns) = taken.sum(axis=1), np.divmod(found[taken], chains.shape[1])
        logprobs = self.logprobs[places] + weights[np.arange(len(chains)).repeat(sizes), columns]
        return Ranking(
            self.vocabulary, offsets_of(sizes), self.words[places], logprobs, columns + 1
        )

    def _merged(
        self, chains: Ints, weights: Floats, wanted: Wanted, k: int, size: int
    ) -> tuple[Ints, Array]:
        levels, which = np.unique(chains.reshape(-1), return_inverse=True)
        heads = [self._head(level, wanted.prefix, size) for level in levels.tolist()]
        offsets, places = offsets_of(np.array(list(map(len, heads)))), np.concatenate(heads)
        words, word_of = np.unique(self.words[places], return_inverse=True)
        allowed = np.array(list(map(wanted.allowed, self.vocabulary.take(words))), bool)
        found, unsure = np.full((len(chains), k), -1, np.int64), np.zeros(len(chains), bool)
        starts, ends = offsets[which], offsets[which + 1]
        _merge(
            found.reshape(-1),
            unsure,
            chains.reshape(-1),
            weights.reshape(-1),
            starts,
            ends,
            ends - starts == size,
            places,
            allowed[word_of],
            self.first,
            self.words,
            self.logprobs,
        )
        return found, unsure

    def _head(self, level: int, prefix: str, size: int) -> Ints:
        """The places of a level's likeliest words in order, `size` of them if it has so many."""
        if not prefix and level in self._heads and len(head := self._heads[level]) >= size:
            return head[:size]
        start, stop = self.first[level : level + 2].tolist() if level >= 0 else (0, 0)
        if prefix:
            start, stop = (
                bisect_left(self.words.data, bisect_left(self.vocabulary.words, word), start, stop)
                for word in (prefix, prefix + LAST_CHARACTER)
            )
        costs = -self.logprobs[start:stop]
        if len(costs) <= 4 * size:
            return costs.argsort(kind="stable")[:size] + start
        low = np.flatnonzero(costs <= np.partition(costs, size)[size])
        head = low[costs[low].argsort(kind="stable")[:size]] + start
        if not prefix:
            self._heads[level] = head
        return head


class Followers(ABC):
    """A back-off model, asked what comes next."""

    @abstractmethod
    def levels(self, forms: Sequence[str], contexts: Ints) -> tuple[Levels, Ints]:
        """Levels over the whole vocabulary, and each context's chain."""

    def top(self, forms: Sequence[str], contexts: Ints, wanted: Wanted) -> Ranking:
        levels, chains = self.levels(forms, contexts)
        return levels.top(chains, wanted)


class TrieFollowers(Followers):
    """A level's number is the node of its context."""

    def __init__(self, model: BackoffModel) -> None:
        self._model, trie = model, model.trie
        self._levels = Levels(
            model.vocabulary, trie.first, trie.words, model.logprobs, model.backoffs
        )

    def levels(self, forms: Sequence[str], contexts: Ints) -> tuple[Levels, Ints]:
        used, which = np.unique(contexts.reshape(-1), return_inverse=True)
        numbers = self._model.numbers([forms[form] for form in used.tolist()])
        numbers[used < 0] = -1
        chains = np.zeros((len(contexts), self._model.order), np.int32)
        if contexts.size:
            trie = self._model.trie
            _link(chains.reshape(-1), numbers[which], contexts.shape[1], trie.first, trie.words)
        return self._levels, chains


@inline
def backs_off(word: int, chain: Array, n: int, first: Array, words: Array) -> bool:
    """Whether a word of level n takes its probability from there, since no longer level has it."""
    return n + 1 == len(chain) or chain[n + 1] < 0 or search(chain[n + 1], word, words, first) < 0


@kernel_over(0)
def _link(chains: Array, contexts: Array, width: int, first: Array, words: Array) -> None:
    for row in range(len(contexts) // width):
        end = (row + 1) * width
        for n in range(1, width + 1):
            node = contexts[end - n] + 1 if contexts[end - n] >= 0 else -1
            for at in range(end - n + 1, end):
                node = search(node, contexts[at], words, first) if node >= 0 else -1
            chains[row * (width + 1) + n] = node


@kernel_over(0)
def _merge(
    found: Array,
    unsure: Array,
    chains: Array,
    weights: Array,
    cursors: Array,
    ends: Array,
    cut: Array,
    heads: Array,
    allowed: Array,
    first: Array,
    words: Array,
    logprobs: Array,
) -> None:
    """Each word is noted in `found` as its place times the chains' width, plus its column.

    A row is `unsure` if it used up a head that was `cut` short of its level.
    """
    k, width = len(found) // len(unsure), len(chains) // len(unsure)
    for row in range(len(unsure)):
        base, count = row * width, 0
        chain = chains[base : base + width]
        while count < k and not unsure[row]:
            best, highest, word = -1, -math.inf, -1
            for i in range(base, base + width):
                if cursors[i] < ends[i]:
                    place = heads[cursors[i]]
                    score = logprobs[place] + weights[i]
                    if score > highest or (score == highest and words[place] < word):
                        best, highest, word = i, score, words[place]
            if best < 0:
                break
            at = cursors[best]
            if allowed[at] and backs_off(word, chain, best - base, first, words):
                found[row * k + count] = heads[at] * width + best - base
                count += 1
            cursors[best] += 1
            unsure[row] = count < k and cursors[best] == ends[best] and cut[best]
