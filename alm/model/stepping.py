"""Scoring one word at a time, for decoders. A step is too short to be worth a call into numpy."""

from bisect import bisect_left
from typing import Any

from alm.model.backoff import BackoffModel, lengthened

type Context = tuple[int, ...]
"""The nodes of the last word, the last two and so on, as far as they can affect a score."""


class Stepper:
    """No listed log counts as less than `floor`."""

    def __init__(self, model: BackoffModel, floor: float) -> None:
        arrays = model.trie.words, model.trie.first, model.logprobs, model.backoffs
        # Items of a memoryview are Python numbers, and quick to reach.
        self._views: list[Any] = [array.data for array in arrays]
        self._longest, self._floor = model.order - 1, floor
        self.opening: Context = (model.vocabulary.bos + 1,)[: self._longest]

    def step(self, context: Context, word: int) -> tuple[float, int, Context]:
        """The word's log probability, the order that matched, and the next word's context."""
        words, first, logprobs, backoffs = self._views
        nodes, floor = [word + 1], self._floor
        score = max(logprobs[word + 1], floor)
        for parent in context:
            end = first[parent + 1]
            node = bisect_left(words, word, first[parent], end)
            if node < end and words[node] == word:
                nodes.append(node)
            else:
                node = -1
            score = lengthened(score, parent, node, logprobs, backoffs, floor)
        order = len(nodes)
        del nodes[self._longest :]
        while nodes and first[nodes[-1]] == first[nodes[-1] + 1] and not backoffs[nodes[-1]]:
            nodes.pop()
        return score, order, tuple(nodes)
