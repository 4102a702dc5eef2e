"""Linear interpolation at query time, with fixed weights or ones that follow the context.

    p(w|h) = sum of weight_i P_i(g) p_i(w|h), over the sum of weight_i P_i(g)

g is the last `bayes` words of h. P_i(g) is their chain-rule probability from a unigram on, with
`<s>` priced as `</s>`; if it is 0 in every model, the fixed weights apply. A word that only other
models know has the probability 0 in a model, and one that none knows is `<unk>` in all.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, compress

import numpy as np

from alm.model.interface import (
    NO_DOCUMENTS,
    PAD,
    LanguageModel,
    TokenScores,
    indexed,
    unknown_forms,
)
from alm.model.types.logs import by_blocks, logs_of
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime.arrays import Array, Bools, Floats, Ints
from alm.runtime.errors import DataError
from alm.runtime.kernels import kernel
from alm.smoothing.normalise import probabilities_of
from alm.text.tokens import BOS_FORM, EOS_FORM, Tokens


class Mixture(LanguageModel):
    def __init__(self, models: Sequence[LanguageModel], weights: Floats, bayes: int = 0) -> None:
        # A model of weight 0 must not bring words that the others then give no probability.
        self.models, self.weights = list(compress(models, weights > 0)), weights[weights > 0]
        self.bayes, self.settings = bayes, self.models[0].settings
        self.order = max(bayes + 1, *(model.order for model in self.models))
        self.memory = max(model.memory for model in self.models)
        if len({model.settings.keep_case for model in self.models}) > 1:
            raise DataError("a case-sensitive model cannot be mixed with one that folds case")

    def vocabulary(self) -> Vocabulary:
        return self._union[0]

    def spell(self, words: Sequence[str]) -> list[str]:
        """As the first model that knows each word does."""
        spellings, left = np.array(words, object), np.ones(len(words), bool)
        for model in self.models:
            own = left & (model.vocabulary().find(words) >= 0)
            spellings[own] = np.array(model.spell(list(spellings[own])), object)
            left &= ~own
        return list(spellings)

    def knows(self, forms: Sequence[str]) -> Bools:
        known: Bools = np.logical_or.reduce([model.knows(forms) for model in self.models])
        return known

    def score(
        self, tokens: Tokens, documents: Ints = NO_DOCUMENTS, history: Sequence[str] = ()
    ) -> TokenScores:
        tokens = tokens.compacted()
        parts = self.score_apart(tokens, documents, history)
        logprobs = self._mixed(parts.logprobs, self._evidence_in(tokens) if self.bayes else None)
        logprobs[tokens.ids == BOS_FORM] = 0
        return parts._replace(logprobs=logprobs)

    def score_apart(self, tokens: Tokens, documents: Ints, history: Sequence[str]) -> TokenScores:
        """With a row of log probabilities for each model."""
        parts = [model.score(tokens, documents, history) for model in self.models]
        unknown = np.logical_and.reduce([part.unknown for part in parts])
        logprobs, orders = np.empty((len(parts), len(unknown))), np.zeros(len(unknown), np.int8)
        for row, part in zip(logprobs, parts, strict=True):
            foreign = part.unknown & ~unknown
            row[:] = part.logprobs
            row[foreign] = -np.inf
            np.maximum(orders, part.orders * ~foreign, out=orders)
        return TokenScores(logprobs, orders, unknown)

    def score_ngrams(
        self, forms: Sequence[str], ngrams: Ints, history: Sequence[str] = ()
    ) -> Floats:
        logprobs = np.array([model.score_ngrams(forms, ngrams, history) for model in self.models])
        logprobs[self._foreign(forms)[:, ngrams[:, -1]]] = -np.inf
        contexts = ngrams[:, -self.bayes - 1 : -1]
        return self._mixed(logprobs, self._evidence_of(forms, contexts) if self.bayes else None)

    def distribution(self, context: Sequence[str], history: Sequence[str] = ()) -> Floats:
        vocabulary, numbers = self._union
        weights = self.weights
        if self.bayes:
            forms, ids = indexed(context[-self.bayes :])
            weights = self._posteriors(self._evidence_of(forms, ids[None, :]))[:, 0]
        mixed = np.zeros(len(vocabulary))
        for model, own, weight in zip(self.models, numbers, weights, strict=True):
            mixed[own] += weight * probabilities_of(model.distribution(context, history))
        return logs_of(mixed)

    @cached_property
    def _union(self) -> tuple[Vocabulary, list[Ints]]:
        """All the words, and the numbers that each model's own have among them."""
        lists = [model.vocabulary().words for model in self.models]
        vocabulary = Vocabulary.of(chain.from_iterable(lists))
        return vocabulary, [vocabulary.find(words) for words in lists]

    def _foreign(self, forms: Sequence[str]) -> Bools:
        """For each model, which forms only others know."""
        unknown = np.array([unknown_forms(model, forms) for model in self.models])
        foreign: Bools = unknown & ~unknown.all(axis=0)
        return foreign

    def _mixed(self, logprobs: Floats, evidence: Floats | None) -> Floats:
        def mixed(at: slice) -> Floats:
            terms = probabilities_of(logprobs[:, at])
            terms *= (
                self.weights[:, None] if evidence is None else self._posteriors(evidence[:, at])
            )
            return logs_of(terms.sum(axis=0))

        return by_blocks(logprobs.shape[1], mixed)

    def _posteriors(self, evidence: Floats) -> Floats:
        """Each model's weight, from its log P(g)."""
        best = evidence.max(axis=0)
        if (hopeless := best == -np.inf).any():
            evidence[:, hopeless] = best[hopeless] = 0
        weights = probabilities_of(evidence - best)
        weights *= self.weights[:, None]
        weights /= weights.sum(axis=0)
        return weights

    def _prices(self, forms: Sequence[str]) -> Iterator[tuple[LanguageModel, Floats, Floats]]:
        """Each model; each form's log as g's first word; and -inf to add for a foreign one."""
        alone = np.arange(len(forms))
        alone[BOS_FORM] = EOS_FORM
        for model, foreign in zip(self.models, self._foreign(forms), strict=True):
            costs = np.where(foreign, -np.inf, 0)
            yield model, model.score_ngrams(forms, alone[:, None]) + costs, costs

    def _evidence_of(self, forms: Sequence[str], contexts: Ints) -> Floats:
        """Each model's log P(g) for each row g."""
        evidence = np.zeros((len(self.models), len(contexts)))
        for row, (model, firsts, costs) in zip(evidence, self._prices(forms), strict=True):
            for end, words in enumerate(contexts.T):
                logprobs = np.where(words == PAD, 0, firsts[words])
                if end and (led := contexts[:, end - 1] != PAD).any():
                    rows = contexts[led, : end + 1]
                    logprobs[led] = model.score_ngrams(forms, rows) + costs[rows[:, -1]]
                row += logprobs
        return evidence

    def _evidence_in(self, tokens: Tokens) -> Floats:
        """As `_evidence_of` for the g before each token, with one pass over them for each order."""
        ids = tokens.ids
        evidence = np.zeros((len(self.models), len(ids)))
        for row, (model, firsts, costs) in zip(evidence, self._prices(tokens.forms), strict=True):
            logprobs, costs[BOS_FORM] = firsts.take(ids), firsts[BOS_FORM]
            for order in range(1, self.bayes + 1):
                if order > 1:
                    logprobs = model.score_within(tokens, order) + costs.take(ids)
                _add_earlier(row, logprobs, ids, self.bayes + 1 - order)
        return evidence


@kernel
def _add_earlier(sums: Array, values: Array, ids: Array, distance: int) -> None:
    """Add to each token the value of that which is `distance` before it in its sentence."""
    depth = 0
    for i in range(len(ids)):
        depth = 0 if ids[i] == BOS_FORM else depth + 1
        sums[i] += values[i - distance] if depth >= distance else 0.0
