"""The skip model: each word has a probability s of being left out of the next word's context.

p(w | h v) = (1 - s(v)) p_base(w | h v) + s(v) p_base(w | h)
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from alm.model.interface import (
    NO_DOCUMENTS,
    PAD,
    LanguageModel,
    TokenScores,
    Wrapper,
    indexed,
    windows,
)
from alm.model.types.logs import by_blocks, logs_of
from alm.ngrams.vocabulary import fold
from alm.runtime.arrays import Array, Floats, Ints
from alm.runtime.errors import DataError
from alm.runtime.kernels import kernel_over
from alm.smoothing.normalise import probabilities_of
from alm.text.tokens import BOS_FORM, EOS_FORM, MARKERS, UNK, Tokens

PRIOR_TOKENS = 10
"""Each word is fitted as if it had been seen this much more often, with the common probability."""
_MAX_ROUNDS = 500
_TOLERANCE = 1e-5


class SkipModel(Wrapper):
    def __init__(self, base: LanguageModel, skips: Mapping[str, float]) -> None:
        """A word that `skips` does not list has the probability of `<unk>`, or else 0."""
        super().__init__(base)
        self.order = base.order + 1
        words = fold(list(skips), base.settings.keep_case)
        self._skips = dict(zip(words, skips.values(), strict=True))

    def score(
        self, tokens: Tokens, documents: Ints = NO_DOCUMENTS, history: Sequence[str] = ()
    ) -> TokenScores:
        tokens = tokens.compacted()
        scores = self.base.score(tokens)
        rows = windows(tokens.ids, self.order)
        return scores._replace(logprobs=self._with_skips(scores.logprobs, tokens.forms, rows))

    def score_ngrams(
        self, forms: Sequence[str], ngrams: Ints, history: Sequence[str] = ()
    ) -> Floats:
        logprobs = self.base.score_ngrams(forms, ngrams)
        return self._with_skips(logprobs, forms, ngrams) if ngrams.shape[1] > 1 else logprobs

    def distribution(self, context: Sequence[str], history: Sequence[str] = ()) -> Floats:
        logprobs, (forms, ids) = self.base.distribution(context), indexed(context[-1:])
        if not len(ids) or not (skip := self._skips_of(forms)[ids]):
            return logprobs
        return _blend(
            logprobs,
            self.base.distribution(context[-self.base.order : -1]),
            skip.repeat(len(logprobs)),
        )

    def _skips_of(self, forms: Sequence[str]) -> Floats:
        """For each form, and last for PAD."""
        common = self._skips.get(UNK, 0.0)
        words = fold(forms, self.settings.keep_case)
        skips = np.array([*(self._skips.get(word, common) for word in words), 0.0])
        skips[[BOS_FORM, EOS_FORM, PAD]] = 0
        return skips

    def _with_skips(self, logprobs: Floats, forms: Sequence[str], rows: Ints) -> Floats:
        skips = self._skips_of(forms)[rows[:, -2]]
        asked, logprobs = np.flatnonzero(skips), np.array(logprobs, np.float64)
        skipped = self.base.score_ngrams(forms, np.delete(rows[asked], -2, axis=1))
        logprobs[asked] = _blend(logprobs[asked], skipped, skips[asked])
        return logprobs


def fit_skips(base: LanguageModel, text: Iterable[Tokens]) -> dict[str, float]:
    """By EM, on text that `base` was not trained on. `<unk>` stands for the words not listed.

    The common probability is fitted first, with all words tied, and is the prior for each word's.
    """
    numbers = {word: number for number, word in enumerate(MARKERS)}
    befores, ratios = [np.zeros(0, int)], [np.zeros(0)]
    for tokens in map(Tokens.compacted, text):
        scores, rows = base.score(tokens), windows(tokens.ids, base.order + 1)
        asked = np.flatnonzero(rows[:, -2] >= len(MARKERS))
        kept = probabilities_of(scores.logprobs[asked])
        skipped = probabilities_of(base.score_ngrams(tokens.forms, np.delete(rows[asked], -2, 1)))
        words = fold(tokens.forms, base.settings.keep_case)
        own = np.array([numbers.setdefault(word, len(numbers)) for word in words])
        possible = kept + skipped > 0
        befores.append(own[rows[asked[possible], -2]])
        ratios.append(skipped[possible] / (kept + skipped)[possible])
    before, ratio = np.concatenate(befores), np.concatenate(ratios)
    if not len(before):
        raise DataError("the text to fit on holds nothing that the model can score")
    common = float(_maximised(np.zeros_like(before), ratio, 0.5, 0)[0])
    skips, seen = _maximised(before, ratio, common, PRIOR_TOKENS), np.unique(before).tolist()
    words = list(numbers)
    return {UNK: common, **{words[number]: float(skips[number]) for number in seen}}


def _maximised(words: Ints, ratios: Floats, prior: float, strength: float) -> Floats:
    """A token's ratio is p(skipped) / (p(skipped) + p(kept)), and its word the one before it."""
    totals = np.bincount(words) + strength
    skips = np.full(len(totals), prior)
    for _ in range(_MAX_ROUNDS):
        _expect(words, ratios, skips, expected := np.zeros(len(totals)))
        skips, last = (expected + strength * prior) / totals, skips
        if np.abs(skips - last).max() < _TOLERANCE:
            break
    return skips


@kernel_over(0)
def _expect(words: Array, ratios: Array, skips: Array, expected: Array) -> None:
    """How often each word is expected to have been skipped."""
    for i in range(len(words)):
        own = skips[words[i]]
        skipped = own * ratios[i]
        expected[words[i]] += skipped / max(skipped + (1 - own) * (1 - ratios[i]), 1e-300)


def _blend(kept: Floats, skipped: Floats, skips: Floats) -> Floats:
    def blended(at: slice) -> Floats:
        one, other = probabilities_of(kept[at]), probabilities_of(skipped[at])
        return logs_of((1 - skips[at]) * one + skips[at] * other)

    return by_blocks(len(kept), blended)
