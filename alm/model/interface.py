"""The one interface that tasks score through: log probabilities of words in their contexts.

Words travel as in `Tokens`: a list of distinct forms led by MARKERS, and arrays of indexes into
it. Each model folds case and finds its own numbers, at a cost per distinct form and call, so ask
in batches. Logs are base 10, and -inf means zero. Scoring never changes a model.

A *context* is the words before one in its sentence, from `<s>` if it reaches that far. A
*history* is the scored forms of the document (words and `</s>`) that come before all that a call
is given; only a model with a `memory` looks at it.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from alm.model.backoff import BREAK, BackoffModel
from alm.model.source import ModelSource
from alm.ngrams.vocabulary import Vocabulary, fold
from alm.runtime.arrays import Bools, Floats, Ints
from alm.text.settings import TextSettings
from alm.text.tokens import BOS_FORM, EOS_FORM, MARKERS, UNK_FORM, Tokens

PAD = BREAK
"""Fills a row of n-grams on the left where its context is short."""
NO_DOCUMENTS: Ints = np.zeros(0, np.int64)
# Looking a form up costs about as much as finding out, from so many tokens, whether it is in use.
_TOKENS_A_FORM = 32


class TokenScores(NamedTuple):
    logprobs: Floats
    """0 for `<s>`."""
    orders: Ints
    """Of the longest n-gram that matched; 0 where that means nothing."""
    unknown: Bools
    """Which tokens were scored as `<unk>`."""


class LanguageModel(ABC):
    """A subclass needs the first two methods. It overrides the others only for speed."""

    settings: TextSettings
    order: int
    """A context of `order - 1` words is all that a search needs to keep."""
    memory: int = 0
    """How many forms of the history matter."""

    @abstractmethod
    def vocabulary(self) -> Vocabulary:
        """Every word, as `settings` fold it."""

    @abstractmethod
    def score_ngrams(
        self, forms: Sequence[str], ngrams: Ints, history: Sequence[str] = ()
    ) -> Floats:
        """The log probability of each row's last word, which is not `<s>`, after the others.

        Rows may have any width, and PAD on the left. An unknown word is taken as `<unk>`.
        """

    def knows(self, forms: Sequence[str]) -> Bools:
        """Which forms are in the vocabulary."""
        return self.vocabulary().find(fold(forms, self.settings.keep_case)) >= 0

    def spell(self, words: Sequence[str]) -> list[str]:
        """Some words of the vocabulary, each in its best casing."""
        return list(words)

    def spellings(self) -> Sequence[str]:
        """Those of the whole vocabulary."""
        return self.spell(self.vocabulary().words)

    def score(
        self, tokens: Tokens, documents: Ints = NO_DOCUMENTS, history: Sequence[str] = ()
    ) -> TokenScores:
        """Score every token. `documents` holds the ascending places at which one starts."""
        used = tokens.compacted()
        logprobs = self.score_within(used, self.order)
        unknown = unknown_forms(self, used.forms)[used.ids]
        return TokenScores(logprobs, np.zeros(len(logprobs), np.int8), unknown)

    def score_within(self, tokens: Tokens, order: int) -> Floats:
        """Each token's log probability after `order - 1` words at most, and with no history."""
        scored, logprobs = tokens.ids != BOS_FORM, np.zeros(len(tokens.ids))
        logprobs[scored] = self.score_ngrams(tokens.forms, windows(tokens.ids, order)[scored])
        return logprobs

    def distribution(self, context: Sequence[str], history: Sequence[str] = ()) -> Floats:
        """The log probability of each word of the vocabulary after a context; -inf for `<s>`."""
        vocabulary = self.vocabulary()
        context = context[max(len(context) - self.order + 1, 0) :]
        forms, ids = indexed([*context, *vocabulary.words])
        words, real = ids[len(context) :], np.arange(len(vocabulary)) != vocabulary.bos
        rows = np.column_stack([np.tile(ids[: len(context)], (len(words), 1)), words])
        logprobs = np.full(len(words), -np.inf)
        logprobs[real] = self.score_ngrams(forms, rows[real], history)
        return logprobs


class SourceModel(LanguageModel):
    """A back-off model in any of its forms. A task may take a short cut through `source`."""

    def __init__(self, source: ModelSource) -> None:
        self.source, self.settings, self.order = source, source.settings, source.order
        self._last: tuple[BackoffModel, list[str], Ints] | None = None

    def vocabulary(self) -> Vocabulary:
        return self._vocabulary

    def spell(self, words: Sequence[str]) -> list[str]:
        return self.source.spell(words)

    def knows(self, forms: Sequence[str]) -> Bools:
        distinct, ids = indexed(forms)
        model, words = self._encoded(_as_sentences(distinct, ids[:, None]))
        known: Bools = (words[::2] != model.vocabulary.unk) | (ids == UNK_FORM)
        return known

    def score(
        self, tokens: Tokens, documents: Ints = NO_DOCUMENTS, history: Sequence[str] = ()
    ) -> TokenScores:
        words = (model := self.source.part(tokens)).encode(tokens)
        return TokenScores(*model.score(words), words == model.vocabulary.unk)

    def score_ngrams(
        self, forms: Sequence[str], ngrams: Ints, history: Sequence[str] = ()
    ) -> Floats:
        ngrams = ngrams[:, -self.order :]
        model, words = self._encoded(_as_sentences(forms, ngrams))
        step = ngrams.shape[1] + 1
        words[step - 1 :: step] = BREAK
        for column in range(step - 2):
            words[column::step][ngrams[:, column] == PAD] = BREAK
        return model.score(words)[0][step - 2 :: step]

    def score_within(self, tokens: Tokens, order: int) -> Floats:
        model, words = self._encoded(tokens)
        return model.score_with(words, model.vocabulary.bos, -np.inf, order)[0]

    def distribution(self, context: Sequence[str], history: Sequence[str] = ()) -> Floats:
        forms, ids = indexed(context[max(len(context) - self.order + 1, 0) :])
        row = np.concatenate([np.full(self.order - 1 - len(ids), PAD), ids])
        levels, [chain] = self.source.followers.levels(forms, row[None])
        logprobs = levels.distribution(chain)
        logprobs[levels.vocabulary.bos] = -np.inf
        return logprobs

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return self.source.word_list()

    def _encoded(self, tokens: Tokens) -> tuple[BackoffModel, Ints]:
        """Other models ask several things of the same forms in a row, so these are found once."""
        model, last = self.source.part(tokens), self._last
        used = (
            tokens if len(tokens.ids) > _TOKENS_A_FORM * len(tokens.forms) else tokens.compacted()
        )
        if not last or last[0] is not model or last[1] != used.forms:
            last = self._last = model, list(used.forms), model.numbers(used.forms)
        return model, last[2].take(used.ids)


class Wrapper(LanguageModel):
    """A model with the words of another, its `base`."""

    def __init__(self, base: LanguageModel) -> None:
        self.base, self.settings, self.order = base, base.settings, base.order

    def vocabulary(self) -> Vocabulary:
        return self.base.vocabulary()

    def spell(self, words: Sequence[str]) -> list[str]:
        return self.base.spell(words)

    def knows(self, forms: Sequence[str]) -> Bools:
        return self.base.knows(forms)


class Reader:
    """Scores one text block after block, carrying the history from each to the next."""

    def __init__(self, model: LanguageModel) -> None:
        self.model = model
        self.history: list[str] = []

    def score(self, tokens: Tokens, documents: Sequence[int] = ()) -> TokenScores:
        """`documents` holds the lines at which one starts, as in a `Block`."""
        return self.model.score(tokens, *self.advance(tokens, documents))

    def advance(self, tokens: Tokens, documents: Sequence[int]) -> tuple[Ints, list[str]]:
        """Move past a block. Returns the `documents` and `history` to score it with."""
        places, before = tokens.lines[np.asarray(documents, np.int64)], self.history
        if memory := self.model.memory:
            earlier, ids = (
                ([], tokens.ids[places[-1] :]) if len(places) else (self.history, tokens.ids)
            )
            ids = ids[-2 * memory :]  # no sentence is empty, so most of these are scored
            latest = ids[ids != BOS_FORM][-memory:].tolist()
            self.history = [*earlier, *map(tokens.forms.__getitem__, latest)][-memory:]
        return places, before


def indexed(words: Sequence[str]) -> tuple[list[str], Ints]:
    """Distinct forms led by MARKERS, and the index of each word among them."""
    forms = list(dict.fromkeys(chain(MARKERS, words)))
    index = dict(zip(forms, range(len(forms)), strict=True))
    return forms, np.fromiter(map(index.__getitem__, words), np.int32, len(words))


def unknown_forms(model: LanguageModel, forms: Sequence[str]) -> Bools:
    """Which forms the model takes as `<unk>`, that one included."""
    unknown = ~model.knows(forms)
    unknown[: len(MARKERS)] = False, False, True
    return unknown


def windows(ids: Ints, width: int) -> Ints:
    """For each token of some sentences, the row that it ends, reaching back to `<s>` at most."""
    rows = np.full((len(ids), width), PAD, np.int32, order="F")
    rows[:, -1] = ids
    for column in reversed(range(width - 1)):
        rows[1:, column] = np.where(ids[1:] == BOS_FORM, PAD, rows[:-1, column + 1])
    return rows


def _as_sentences(forms: Sequence[str], rows: Ints) -> Tokens:
    """A text that holds every n-gram of the rows, for a store to look up."""
    ids = np.full((len(rows), rows.shape[1] + 1), EOS_FORM, np.int32)
    for column in range(rows.shape[1]):
        np.maximum(rows[:, column], BOS_FORM, out=ids[:, column])
    return Tokens(list(forms), ids.reshape(-1), np.array([0, ids.size]))
