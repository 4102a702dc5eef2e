"""Perplexity: of a text, of each sentence, and word by word."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from operator import add
from typing import Any, NamedTuple

import numpy as np

from alm.runtime.arrays import Array, Bools, Floats, Ints
from alm.runtime.kernels import kernel_over
from alm.text.tokens import BOS_FORM, Tokens

COUNTS = ("sentences", "words", "oovs", "zeroprobs")
MEASURES = ("logprob", "ppl", "ppl1", "logprob_known", "ppl_known")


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

    def __add__(self, other: Perplexity) -> Perplexity:
        return Perplexity(*map(add, vars(self).values(), vars(other).values(), strict=True))

    @property
    def ppl(self) -> float:
        return float(per_token(self.logprob, self.words + self.sentences - self.zeroprobs))

    @property
    def ppl1(self) -> float:
        """With `</s>` in the sum but not in the divisor."""
        return float(per_token(self.logprob, self.words - self.zeroprobs))

    @property
    def ppl_known(self) -> float:
        return float(per_token(self.logprob_known, self.known))

    def as_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in (*COUNTS, *MEASURES)}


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


class Totals(NamedTuple):
    """The fields of `Perplexity`, each as an array."""

    sentences: Ints
    words: Ints
    oovs: Ints
    zeroprobs: Ints
    logprob: Floats
    logprob_known: Floats
    known: Ints

    @property
    def ppl(self) -> Floats:
        return per_token(self.logprob, self.words + self.sentences - self.zeroprobs)

    @property
    def ppl1(self) -> Floats:
        return per_token(self.logprob, self.words - self.zeroprobs)

    @property
    def ppl_known(self) -> Floats:
        return per_token(self.logprob_known, self.known)

    def each(self) -> Iterator[Perplexity]:
        return map(Perplexity, *(column.tolist() for column in self), strict=True)


@dataclass(frozen=True, eq=False)
class Scores:
    """For each of some tokens. `<s>` has the log probability 0."""

    tokens: Tokens
    logprobs: Floats
    orders: Ints
    unknown: Bools

    def total(self) -> Perplexity:
        return next(self.totals(np.array([0, len(self.logprobs)])).each())

    def totals(self, edges: Ints) -> Totals:
        """Of the runs of sentences `edges[i] : edges[i + 1]`."""
        counts, sums = np.empty((len(edges) - 1, 4), np.int64), np.empty((len(edges) - 1, 2))
        logprobs, edges = np.asarray(self.logprobs, np.float64), np.asarray(edges, np.int64)
        _add_up(self.tokens.ids, logprobs, self.unknown, edges, counts.ravel(), sums.ravel())
        sentences, oovs, zeroprobs, known = counts.T
        words = np.diff(edges) - 2 * sentences
        return Totals(sentences, words, oovs, zeroprobs, sums[:, 0], sums[:, 1], known)

    def sentence_edges(self) -> Ints:
        return np.append(np.flatnonzero(self.tokens.ids == BOS_FORM), len(self.logprobs))

    def within(self, start: int, stop: int) -> Scores:
        """Those of some whole sentences, taken as one line."""
        some = slice(start, stop)
        tokens = Tokens(self.tokens.forms, self.tokens.ids[some], np.array([0, stop - start]))
        return Scores(tokens, self.logprobs[some], self.orders[some], self.unknown[some])

    def __iter__(self) -> Iterator[SentenceScore]:
        edges = self.sentence_edges()
        forms = map(self.tokens.forms.__getitem__, self.tokens.ids.tolist())
        columns = (column.tolist() for column in (self.orders, self.logprobs, self.unknown))
        words = zip(forms, *columns, strict=True)
        for size, total in zip(np.diff(edges).tolist(), self.totals(edges).each(), strict=True):
            yield SentenceScore(list(map(WordScore._make, islice(words, 1, size))), total)


def per_token(logprob: Floats | float, tokens: Ints | int) -> Floats:
    """The perplexity; NaN without tokens."""
    with np.errstate(over="ignore"):
        ppl: Floats = np.power(10.0, -logprob / np.where(np.greater(tokens, 0), tokens, np.nan))
    return ppl


@kernel_over(0)
def _add_up(
    ids: Array, logprobs: Array, unknown: Array, edges: Array, counts: Array, sums: Array
) -> None:
    for run in range(len(edges) - 1):
        sentences = oovs = zeroprobs = known = 0
        total = total_known = 0.0
        for at in range(edges[run], edges[run + 1]):
            zero = logprobs[at] == -math.inf
            logprob = 0.0 if zero else logprobs[at]
            sentences += ids[at] == BOS_FORM
            oovs += unknown[at]
            zeroprobs += zero
            known += not (zero | unknown[at])
            total += logprob
            total_known += 0.0 if unknown[at] else logprob
        counts[4 * run], counts[4 * run + 1] = sentences, oovs
        counts[4 * run + 2], counts[4 * run + 3] = zeroprobs, known - sentences
        sums[2 * run], sums[2 * run + 1] = total, total_known
