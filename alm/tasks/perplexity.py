"""Perplexity: of a text, of each sentence, and word by word."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from alm.model.source import ModelSource
from alm.runtime.arrays import Bools, Floats, Ints
from alm.text.tokens import BOS_FORM, Tokens


@dataclass(frozen=True)
class Perplexity:
    """Every word and `</s>` is scored; an unknown word as `<unk>`. Logs are base 10.

    A token of probability zero is a zeroprob, and is left out of the sums and their divisors.
    """

    sentences: int = 0
    words: int = 0
    oovs: int = 0
    zeroprobs: int = 0
    logprob: float = 0.0
    logprob_known: float = 0.0
    """Without the unknown words."""
    known: int = 0
    """The number of tokens in `logprob_known`."""

    def __add__(self, other: "Perplexity") -> "Perplexity":
        return Perplexity(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def ppl(self) -> float:
        return _per(self.logprob, self.words + self.sentences - self.zeroprobs)

    @property
    def ppl1(self) -> float:
        """With `</s>` in the sum but not in the divisor."""
        return _per(self.logprob, self.words - self.zeroprobs)

    @property
    def ppl_known(self) -> float:
        return _per(self.logprob_known, self.known)

    def as_dict(self) -> dict[str, Any]:
        counts = ("sentences", "words", "oovs", "zeroprobs")
        keys = (*counts, "logprob", "ppl", "ppl1", "logprob_known", "ppl_known")
        return {key: getattr(self, key) for key in keys}


class WordScore(NamedTuple):
    word: str
    order: int
    """Of the longest n-gram that matched."""
    logprob: float
    oov: bool


@dataclass(frozen=True)
class SentenceScore:
    words: list[WordScore]
    """Ending with `</s>`."""
    total: Perplexity

    @property
    def text(self) -> str:
        return " ".join(score.word for score in self.words[:-1])


@dataclass(frozen=True, eq=False)
class Scores:
    """For each of some tokens. `<s>` has the log probability 0."""

    tokens: Tokens
    logprobs: Floats
    orders: Ints
    unknown: Bools

    @classmethod
    def of(cls, source: ModelSource, tokens: Tokens) -> "Scores":
        model = source.part(tokens)
        words = model.encode(tokens)
        return cls(tokens, *model.score(words), words == model.vocabulary.unk)

    def total(self) -> Perplexity:
        return self.totals(np.zeros(1, int))[0] if len(self.logprobs) else Perplexity()

    def totals(self, starts: Ints) -> list[Perplexity]:
        """Of the runs of sentences that begin at these ascending places."""
        opening, zero = self.tokens.ids == BOS_FORM, np.isneginf(self.logprobs)
        logprobs, known = np.where(zero, 0, self.logprobs), ~(opening | zero | self.unknown)
        sentences = np.add.reduceat(opening, starts, dtype=np.int64)
        words = np.diff(starts, append=len(zero)) - 2 * sentences
        others = (self.unknown, zero, logprobs, logprobs * known, known)
        sums = [np.add.reduceat(c, starts, dtype=np.result_type(c, int)) for c in others]
        return list(map(Perplexity, *(column.tolist() for column in (sentences, words, *sums))))

    def sentences(self) -> Iterator[SentenceScore]:
        starts = np.flatnonzero(self.tokens.ids == BOS_FORM)
        forms = map(self.tokens.forms.__getitem__, self.tokens.ids.tolist())
        columns = (column.tolist() for column in (self.orders, self.logprobs, self.unknown))
        words = list(map(WordScore, forms, *columns))
        spans = pairwise([*starts.tolist(), len(words)])
        for (start, stop), total in zip(spans, self.totals(starts), strict=True):
            yield SentenceScore(words[start + 1 : stop], total)


def _per(logprob: float, tokens: int) -> float:
    if tokens <= 0:
        return math.nan
    return 10 ** (-logprob / tokens) if -logprob / tokens < 308 else math.inf
