"""The methods for programs: scores as arrays, and the model's words and n-grams."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from alm.api.records import RecordReading
from alm.model.backoff import BackoffModel
from alm.model.interface import unknown_forms
from alm.runtime.arrays import Bools, Floats, Ints, offsets_of
from alm.runtime.errors import UsageError
from alm.runtime.threads import ahead, blocks
from alm.tasks.perplexity import Scores, Totals
from alm.text.corpus import Source
from alm.text.encoders import TextEncoder
from alm.text.tokens import BOS_FORM, MARKERS, Tokens

_STRINGS = 1 << 12


class TokenArrays(NamedTuple):
    """For each word and `</s>`. Those of text i are `offsets[i] : offsets[i + 1]`."""

    logprobs: Floats
    orders: Ints
    """Of the longest n-gram that matched."""
    oov: Bools
    offsets: Ints


class NGram(NamedTuple):
    words: tuple[str, ...]
    logprob: float
    backoff: float
    """0 at the top order."""


class Arrays(RecordReading):
    def score_batch(self, texts: Iterable[str], **options: Any) -> Floats:
        """What `score` gives for each text."""
        totals = self.ppl_batch(texts, **options)
        return np.where(totals.zeroprobs > 0, -np.inf, totals.logprob)

    def ppl_batch(self, texts: Iterable[str], **options: Any) -> Totals:
        """What `ppl` gives for each text, with an array in place of each number."""
        parts = [scores.totals(edges) for scores, edges in self._batches(texts, options)]
        return Totals(*map(np.concatenate, zip(*parts, strict=True)))

    def score_tokens(self, texts: Iterable[str], **options: Any) -> TokenArrays:
        """The score of every token of every text."""
        parts = []
        for scores, edges in self._batches(texts, options):
            scored = scores.tokens.ids != BOS_FORM
            columns = scores.logprobs[scored], scores.orders[scored], scores.unknown[scored]
            parts.append((*columns, np.diff(offsets_of(scored)[edges])))
        logprobs, orders, oov, sizes = map(np.concatenate, zip(*parts, strict=True))
        return TokenArrays(logprobs, orders, oov, offsets_of(sizes))

    def vocabulary(self) -> list[str]:
        """Every word and marker, as the model's ARPA file spells it."""
        with self.language_model() as model:
            return list(model.spellings())

    def __contains__(self, word: str) -> bool:
        """Whether a token is scored as itself and not as `<unk>`."""
        if word in MARKERS or not word or any(gap in word for gap in " \t\r\n\0"):
            return word in MARKERS[:2]
        with self.language_model() as model:
            return not unknown_forms(model, [*MARKERS, word])[-1]

    def ngrams(self, order: int | None = None) -> Iterator[NGram]:
        """The n-grams of one order or of all, as the ARPA file lists them. Zero is -inf."""
        model = self.backoff_model()
        if order is not None and not 1 <= order <= model.order:
            raise UsageError(f"the order must be from 1 to {model.order}, not {order}")
        return _ngrams(model, [order] if order else range(1, model.order + 1))

    def backoff_model(self) -> BackoffModel:
        """The whole model as it is now, in arrays, which must not be changed."""
        with self.snapshot() as source:
            return source.whole()

    def _batches(
        self, texts: Iterable[str], options: dict[str, Any]
    ) -> Iterator[tuple[Scores, Ints]]:
        """Scores, with the places at which texts start and end. The first batch is empty."""
        if isinstance(texts, str):
            raise UsageError("give a list of texts, not one string")
        none = np.zeros(0, np.int32)
        nothing = Tokens(list(MARKERS), none, none)
        yield Scores(nothing, np.zeros(0), none.astype(np.int8), none > 0), np.zeros(1, np.int64)
        batches = self._records(_joined(texts), options, TextEncoder.encode)
        with self.language_model() as model:
            # Any other iterable may be bound to this thread, as a cursor is.
            for records, tokens in ahead(batches) if isinstance(texts, Sequence) else batches:
                edges = tokens.lines[records.lines]
                yield Scores(tokens, *model.score(tokens, edges[:-1])), edges


def _joined(texts: Iterable[str]) -> Iterator[Source | str]:
    """Texts of one line each become a source that has a record a line, sparing a step for each."""
    texts = iter(texts)
    while some := list(islice(texts, _STRINGS)):
        try:
            text = "\n".join([*some, ""])
        except TypeError:
            raise UsageError("every text must be a string") from None
        if text.count("\n") == len(some) and "\r" not in text:
            yield Source.of_text(text)
        else:
            yield from some


def _ngrams(model: BackoffModel, orders: Iterable[int]) -> Iterator[NGram]:
    trie, spellings = model.trie, np.array(model.spellings, object)
    for n in orders:
        for start, stop in blocks(trie.starts[n], trie.starts[n + 1], _STRINGS):
            words = spellings[trie.ngrams(n, np.arange(start, stop))].T.tolist()
            backoffs = model.backoffs[start:stop].tolist() or [0.0] * (stop - start)
            logprobs = model.logprobs[start:stop].tolist()
            yield from map(NGram, zip(*words, strict=True), logprobs, backoffs, strict=True)
