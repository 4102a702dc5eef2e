"""The cache model (Kuhn and De Mori, 1990): words of late are likely to come again.

    p(w) = (1 - weight) p_base(w) + weight (share of w among the last `size` scored tokens)

The cache holds `</s>` and `<unk>` too, spans sentences, and is emptied at each document. While it
is empty, its weight goes back to the base model.
"""

from collections.abc import Sequence

import numpy as np

from alm.model.interface import (
    NO_DOCUMENTS,
    LanguageModel,
    TokenScores,
    Wrapper,
    indexed,
    unknown_forms,
)
from alm.model.types.logs import add_share
from alm.ngrams.vocabulary import fold
from alm.runtime.arrays import Array, Bools, Floats, Ints
from alm.runtime.kernels import kernel_over
from alm.text.tokens import BOS, BOS_FORM, UNK_FORM, Tokens


class CacheModel(Wrapper):
    def __init__(self, base: LanguageModel, size: int, weight: float) -> None:
        super().__init__(base)
        self.size, self.weight, self.memory = size, weight, max(size, base.memory)

    def score(
        self, tokens: Tokens, documents: Ints = NO_DOCUMENTS, history: Sequence[str] = ()
    ) -> TokenScores:
        tokens = tokens.compacted()
        scores = self.base.score(tokens, documents, history)
        shares = self.shares(tokens, scores.unknown, documents, history)
        return scores._replace(logprobs=add_share(scores.logprobs, shares, self.weight))

    def shares(
        self, tokens: Tokens, unknown: Bools, documents: Ints, history: Sequence[str]
    ) -> Floats:
        """Each token's share of the cache; negative for `<s>`, and while the cache is empty."""
        words, held = self._words(tokens.forms, history)
        stream = np.concatenate([held, np.where(unknown, UNK_FORM, words[tokens.ids])])
        starts = np.append(documents + len(held), len(stream))
        shares = np.empty(len(stream))
        counts = np.zeros(len(words) + len(held), np.int32)
        _slide(stream, starts, self.size, counts, shares)
        return shares[len(held) :]

    def score_ngrams(
        self, forms: Sequence[str], ngrams: Ints, history: Sequence[str] = ()
    ) -> Floats:
        """The cache holds the history alone, so that it is the same for every row."""
        logprobs = self.base.score_ngrams(forms, ngrams, history)
        words, held = self._words(forms, history)
        if not len(held):
            return logprobs
        words[unknown_forms(self.base, forms)] = UNK_FORM
        shares = np.bincount(held, minlength=len(words) + len(held)) / len(held)
        return add_share(logprobs, shares[words[ngrams[:, -1]]], self.weight)

    def distribution(self, context: Sequence[str], history: Sequence[str] = ()) -> Floats:
        logprobs, vocabulary = self.base.distribution(context, history), self.vocabulary()
        recent = [*history, *(form for form in context if form != BOS)][-self.size :]
        if not recent:
            return logprobs
        held = vocabulary.encode(recent, self.settings.keep_case)
        shares = np.bincount(held, minlength=len(vocabulary)) / len(held)
        return add_share(logprobs, shares, self.weight)

    def _words(self, forms: Sequence[str], history: Sequence[str]) -> tuple[Ints, Ints]:
        """Numbers that are equal for equal words: of the forms, and of what the cache holds."""
        recent = history[-self.size :]
        _, words = indexed(fold([*forms, *recent], self.settings.keep_case))
        held = words[len(forms) :]
        if recent:
            distinct, ids = indexed(recent)
            held[unknown_forms(self.base, distinct)[ids]] = UNK_FORM
        return words[: len(forms)], held


@kernel_over(0)
def _slide(words: Array, starts: Array, size: int, counts: Array, shares: Array) -> None:
    """The cache is `words[oldest:i]` less its `<s>`s."""
    oldest = held = document = 0
    for i in range(len(words)):
        limit = size
        while starts[document] <= i:
            document, limit = document + 1, 0
        while held > limit:
            counts[words[oldest]] -= 1
            held -= words[oldest] != BOS_FORM
            oldest += 1
        word = words[i]
        shares[i] = counts[word] / held if held and word != BOS_FORM else -1.0
        counts[word] += 1
        held += word != BOS_FORM
