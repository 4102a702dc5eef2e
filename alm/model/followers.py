"""The words that may follow a context: the likeliest of them, exactly, through back-off."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from alm.ngrams.vocabulary import Vocabulary
from alm.runtime.arrays import Floats, Ints
from alm.text.tokens import BOS, UNK

if TYPE_CHECKING:
    from alm.model.backoff import BackoffModel

Context = tuple[str, ...]
"""Words as a vocabulary holds them, from `<s>` if it reaches that far."""
NEVER_NEXT = (BOS, UNK)
LAST_CHARACTER = "\U0010ffff"

_ROUNDING = 1e-4


class Follower(NamedTuple):
    word: str
    logprob: float
    order: int
    """Of the n-gram that gave the probability; 0 where that means nothing."""


class Level(NamedTuple):
    """The n-grams that extend one context. Any other word has `backoff` and a shorter one's."""

    vocabulary: Vocabulary
    words: Ints
    """Ascending."""
    logprobs: Floats
    backoff: float
    order: int

    def word(self, place: int) -> str:
        return self.vocabulary.words[self.words.data[place]]

    def holds(self, word: str) -> bool:
        number, words = self.vocabulary.number(word), self.words.data
        place = bisect_left(words, number)
        return place < len(words) and words[place] == number

    def starting(self, prefix: str) -> "Level":
        bounds = (bisect_left(self.vocabulary.words, w) for w in (prefix, prefix + LAST_CHARACTER))
        some = slice(*(bisect_left(self.words.data, number) for number in bounds))
        return self._replace(words=self.words[some], logprobs=self.logprobs[some])


class Followers(ABC):
    """A back-off model, asked what comes next."""

    order: int

    @abstractmethod
    def level(self, context: Context) -> Level | None:
        """None if the model does not list the context, which is shorter than its order."""

    @abstractmethod
    def knows(self, word: str) -> bool: ...

    def suffixes(self, context: Sequence[str]) -> list[Context]:
        """What matters of a context, then that without its first word, and so on to none."""
        latest = context[max(len(context) - self.order + 1, 0) :]
        known = tuple(word if self.knows(word) else UNK for word in latest)
        return [known[start:] for start in range(len(known) + 1)]

    def top(self, context: Sequence[str], k: int, prefix: str = "") -> list[Follower]:
        levels = (self.level(suffix) for suffix in self.suffixes(context))
        return likeliest([level for level in levels if level is not None], k, prefix)


class TrieFollowers(Followers):
    def __init__(self, model: "BackoffModel") -> None:
        self.order = model.order
        self._model = model

    def knows(self, word: str) -> bool:
        return self._model.vocabulary.number(word) >= 0

    def level(self, context: Context) -> Level | None:
        model, node = self._model, 0
        words, first = model.trie.words, model.trie.first.data
        for word in context:
            number, stop = model.vocabulary.number(word), first[node + 1]
            node = bisect_left(words.data, number, first[node], stop)
            if node == stop or words[node] != number:
                return None
        some, backoff = slice(first[node], first[node + 1]), float(model.backoffs[node])
        return Level(model.vocabulary, words[some], model.logprobs[some], backoff, len(context) + 1)


def likeliest(levels: Sequence[Level], k: int, prefix: str = "") -> list[Follower]:
    """The top k, given the levels of a context from the longest. Ties go by code point.

    A word takes its probability from the first level that holds it. Each level is searched only
    for what could still beat the k-th word so far.
    """
    best: list[tuple[float, str, int]] = []
    weight, longer = 0.0, None
    for level in levels:
        floor = -best[-1][0] - weight - _ROUNDING if len(best) == k else -math.inf
        level = level.starting(prefix) if prefix else level
        for logprob, place in _descending(level.logprobs, floor, k):
            entry = -(logprob + weight), level.word(place), level.order
            if entry[0] == math.inf or (len(best) == k and entry > best[-1]):
                break
            if entry[1] not in NEVER_NEXT and not (longer and longer.holds(entry[1])):
                insort(best, entry)
                del best[k:]
        weight, longer = weight + level.backoff, level
        if weight == -math.inf:
            break
    return [Follower(word, -cost, order) for cost, word, order in best]


def _descending(values: Floats, floor: float, wanted: int) -> Iterator[tuple[float, int]]:
    """The values from `floor` up with their places, sorted only as far as they are asked for."""
    places = np.flatnonzero(values >= floor)
    while len(places):
        some, wanted = values[places], 4 * wanted
        if len(places) > 4 * wanted:
            high = some >= np.partition(some, -wanted)[-wanted]
            head, some, places = places[high], some[high], places[~high]
        else:
            head, places = places, places[:0]
        order = np.argsort(-some, kind="stable")
        for start in range(0, len(order), wanted):
            part = order[start : start + wanted]
            yield from zip(some[part].tolist(), head[part].tolist(), strict=True)
