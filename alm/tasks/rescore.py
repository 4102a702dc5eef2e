"""Reranking n-best lists by  acoustic score + lm_weight ln p(words) - word_penalty |words|."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from alm.formats.nbest import Hypothesis
from alm.model.interface import LanguageModel, indexed, windows
from alm.runtime.arrays import Floats, Ints, offsets_of
from alm.runtime.threads import batched
from alm.tasks.decoder import ZERO
from alm.text.encoders import TextEncoder
from alm.text.tokens import BOS_FORM, EOS_FORM, Tokens

_BATCH = 1 << 15


class Rescored(NamedTuple):
    text: str
    total: float
    score: float
    """The acoustic score."""
    logprob: float
    """The model's, in log10."""
    words: int


class Ranking(NamedTuple):
    id: str
    hypotheses: list[Rescored]
    """The best first; equal ones keep their order."""

    @property
    def text(self) -> str:
        return self.hypotheses[0].text


@dataclass(frozen=True, eq=False)
class ScoredLists:
    """The hypotheses of utterance i are `offsets[i] : offsets[i + 1]`."""

    ids: list[str]
    offsets: Ints
    texts: list[str]
    features: Floats
    """Three rows: the acoustic scores, the log10 probabilities, and the numbers of words."""

    def rankings(self, lm_weight: float, word_penalty: float) -> Iterator[Ranking]:
        totals = totals_of(self.features, lm_weight, word_penalty)
        scores, logprobs, words = self.features
        columns = totals, scores, logprobs, words.astype(int)
        rows = list(
            map(Rescored, self.texts, *(column.tolist() for column in columns), strict=True)
        )
        for name, (start, stop) in zip(self.ids, pairwise(self.offsets.tolist()), strict=True):
            yield Ranking(name, sorted(rows[start:stop], key=lambda row: -row.total))


def totals_of(features: Floats, lm_weight: float, word_penalty: float) -> Floats:
    scores, logprobs, words = features
    return np.asarray(scores + lm_weight * math.log(10) * logprobs - word_penalty * words)


def score_lists(
    model: LanguageModel, encoder: TextEncoder, lists: Iterable[list[Hypothesis]]
) -> Iterator[ScoredLists]:
    """A model with a memory is given the acoustically best hypotheses of earlier utterances.

    Those do not depend on the weights, so tuned weights give the ranking that tuning saw.
    """
    history: list[str] = []
    for batch in batched(lists, len, _BATCH):
        hypotheses = [hypothesis for listed in batch for hypothesis in listed]
        texts = [hypothesis.text for hypothesis in hypotheses]
        scores = np.array([hypothesis.score for hypothesis in hypotheses])
        offsets = offsets_of(np.array(list(map(len, batch))))
        tokens = _sentences(encoder, texts)
        if model.memory:
            logprobs = _with_memory(model, tokens, offsets, scores, history)
        else:
            logprobs = model.score(tokens).logprobs
        sums = np.add.reduceat(np.fmax(logprobs, ZERO), tokens.lines[:-1])
        features = np.array([scores, sums, [len(text.split()) for text in texts]])
        yield ScoredLists([listed[0].utterance for listed in batch], offsets, texts, features)


def _sentences(encoder: TextEncoder, texts: list[str]) -> Tokens:
    """A line for each text. One with no words is `<s> </s>`, so that silence is not free."""
    tokens = encoder.encode(("\n".join(texts) + "\n").replace("\0", " ").encode())
    sizes = np.diff(tokens.lines)
    empty = tokens.lines[:-1][sizes == 0]
    ids = np.insert(tokens.ids, empty.repeat(2), np.tile([BOS_FORM, EOS_FORM], len(empty)))
    return Tokens(tokens.forms, ids, offsets_of(np.where(sizes, sizes, 2)))


def _with_memory(
    model: LanguageModel, tokens: Tokens, offsets: Ints, scores: Floats, history: list[str]
) -> Floats:
    logprobs, lines = np.zeros(len(tokens.ids)), tokens.lines
    for first, last in pairwise(offsets.tolist()):
        own = slice(lines[first], lines[last])
        forms, ids = indexed([tokens.forms[form] for form in tokens.ids[own].tolist()])
        scored = ids != BOS_FORM
        logprobs[own][scored] = model.score_ngrams(
            forms, windows(ids, model.order)[scored], history
        )
        best = first + int(scores[first:last].argmax())
        said = tokens.ids[lines[best] : lines[best + 1]]
        history += map(tokens.forms.__getitem__, said[said != BOS_FORM].tolist())
        del history[: -model.memory]
    return logprobs
