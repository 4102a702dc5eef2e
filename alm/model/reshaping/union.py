"""Several models seen through one vocabulary and one trie."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from alm.model.backoff import BREAK, BackoffModel
from alm.model.stretched import score_slice
from alm.ngrams.assembly import unite
from alm.ngrams.trie import ROOT, Trie
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime import memory
from alm.runtime.arrays import Floats, Ints
from alm.runtime.threads import for_blocks
from alm.text.tokens import MARKERS, Tokens


@dataclass(frozen=True, eq=False)
class View:
    """What one model says of the n-grams of a union, listed there or by backing off."""

    logprobs: Floats
    backoffs: Floats


class Union:
    """The words and n-grams of any of some models. The first model's text settings hold.

    It is case-sensitive if any model is. A word is spelled as by the first model that has it.
    """

    def __init__(self, models: Sequence[BackoffModel]) -> None:
        self.models = models
        keep_case = any(model.settings.keep_case for model in models)
        self.settings = replace(models[0].settings, keep_case=keep_case)
        names = _cased_words(models) if keep_case else [m.vocabulary.words for m in models]
        self.vocabulary = Vocabulary.of(chain.from_iterable(names))
        self.numbers = [self.vocabulary.find(words) for words in names]
        """For each model, the number here of each of its words."""

    @cached_property
    def _united(self) -> tuple[Trie, list[Ints]]:
        return unite(len(self.vocabulary), [model.trie for model in self.models], self.numbers)

    @property
    def trie(self) -> Trie:
        return self._united[0]

    def model(self, logprobs: Floats, backoffs: Floats) -> BackoffModel:
        """The model with these numbers on the union's trie."""
        spellings = np.empty(len(self.vocabulary), object)
        for model, numbers in zip(self.models[::-1], self.numbers[::-1], strict=True):
            spellings[numbers] = model.spellings
        words = self.vocabulary.words if self.settings.keep_case else spellings.tolist()
        return BackoffModel(self.vocabulary, self.trie, logprobs, backoffs, words, self.settings)

    def view(self, index: int, *, unknown: float = -np.inf, contexts_only: bool = False) -> View:
        """A model's view. `unknown` is the log probability that it gives each word it lacks."""
        model, trie, nodes = self.models[index], self.trie, self._united[1][index]
        order = trie.order - contexts_only
        logprobs = memory.full(trie.starts[order + 1], np.nan, np.float32)
        logprobs[trie.level(1)] = unknown
        listed = model.trie.starts[min(order, model.order) + 1]
        memory.put(logprobs, nodes, model.logprobs[:listed])
        backoffs = memory.zeros(trie.contexts, np.float32)
        memory.put(backoffs, nodes, model.backoffs)
        logprobs[ROOT] = backoffs[ROOT] = 0
        if _is_closed(model) and not all(map(_is_closed, self.models)):
            logprobs[self.vocabulary.unk + 1] = unknown

        def back_off(start: int, stop: int) -> None:
            span = trie.followers(start, stop)
            backed_off = trie.spread(backoffs[start:stop], start, stop)
            backed_off += logprobs.take(suffixes[span])
            np.copyto(logprobs[span], backed_off, where=np.isnan(logprobs[span]))

        suffixes = trie.suffixes
        for n in range(2, order + 1):
            for_blocks(back_off, trie.context_blocks(n))
        return View(logprobs, backoffs)

    def encode(self, tokens: Tokens) -> Ints:
        """Word numbers, with that of `<unk>` for a word that no model has."""
        used = tokens.compacted()
        return memory.take(self.vocabulary.encode(used.forms, self.settings.keep_case), used.ids)

    def scores(self, words: Ints) -> Floats:
        """A row for each model: its log probability of each word but `<s>`; -inf if it lacks it."""
        predicted = memory.computed(len(words), bool, lambda at: words[at] != self.vocabulary.bos)
        size = len(self.models) * int(np.count_nonzero(predicted))
        rows = (self._scores_of(i, words) for i in range(len(self.models)))
        pieces = (memory.compress(row, predicted) for row in rows)
        return memory.concatenate(pieces, np.float64, size).reshape(len(self.models), -1)

    def _scores_of(self, index: int, words: Ints) -> Floats:
        numbers = np.full(len(self.vocabulary), BREAK, np.int32)
        numbers[self.numbers[index]] = np.arange(len(self.numbers[index]))
        own, scores = memory.take(numbers, words), memory.empty(len(words), np.float64)
        for at in memory.slices(len(words)):
            found = score_slice(self.models[index], own, at)
            scores[at] = np.where(own[at] == BREAK, -np.inf, found)
        return scores


def _is_closed(model: BackoffModel) -> bool:
    return bool(np.isneginf(model.logprobs[model.vocabulary.unk + 1]))


def _cased_words(models: Sequence[BackoffModel]) -> list[list[str]]:
    """Each model's words as a case-sensitive union spells them.

    A model that ignores case speaks for one casing of each word: its own spelling if a
    case-sensitive model has that, or else the likeliest casing that one of those has.
    """
    known: set[str] = set()
    likeliest = {marker: marker for marker in MARKERS}
    for model in (model for model in models if model.settings.keep_case):
        known.update(model.vocabulary.words)
        ranked = np.argsort(-model.logprobs[model.trie.level(1)], kind="stable")
        for word in model.vocabulary.take(ranked):
            likeliest.setdefault(word.lower(), word)
    return [
        model.vocabulary.words
        if model.settings.keep_case
        else [
            spelling
            if spelling in known and word not in MARKERS
            else likeliest.setdefault(word, spelling)
            for word, spelling in zip(model.vocabulary.words, model.spellings, strict=True)
        ]
        for model in models
    ]
