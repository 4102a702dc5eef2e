"""What comes next under any type of model: the likeliest words, or one drawn at random."""

import unicodedata
from collections.abc import Collection, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from alm.model.followers import Follower, Level, likeliest
from alm.model.interface import LanguageModel, SourceModel
from alm.model.sampling import Sampler, Urn, choose, draw
from alm.ngrams.vocabulary import MAX_WORDS, fold
from alm.runtime.errors import UsageError
from alm.text.classes import CLASSES, SPACE
from alm.text.settings import TextSettings
from alm.text.tokens import BOS, EOS


class Prediction(NamedTuple):
    word: str
    """In its best casing."""
    logprob: float
    order: int
    """Of the n-gram that gave the probability; 0 under a model for which that means nothing."""

    @property
    def probability(self) -> float:
        return float(10**self.logprob)


class Past(NamedTuple):
    """The forms of a text so far."""

    sentence: list[str]
    """The unfinished one, from `<s>`."""
    history: list[str]
    """Those before, without their `<s>`."""

    @classmethod
    def of(cls, forms: list[str], text: str, settings: TextSettings) -> "Past":
        """From a text and its tokens. Its last sentence is taken as unfinished."""
        if not forms:
            return cls([BOS], [])
        start = len(forms) - 1 - forms[::-1].index(BOS)
        gap = [SPACE] if settings.mode == "chars" and text[-1].isspace() else []
        return cls(forms[start:-1] + gap, [form for form in forms[:start] if form != BOS])

    def finished(self) -> "Past":
        return Past([BOS], [*self.history, *self.sentence[1:], EOS])


class NextWords:
    """A back-off model is searched through its followers; any other scores its vocabulary."""

    def __init__(self, model: LanguageModel, settings: TextSettings) -> None:
        self._model, self._settings = model, settings
        self._source = model.source if type(model) is SourceModel else None
        self._samplers: dict[float, Sampler] = {}

    def predict(self, past: Past, k: int, prefix: str, words_only: bool) -> list[Prediction]:
        if k < 1:
            raise UsageError(f"--top-k must be at least 1, not {k}")
        if prefix:
            normal = self._settings.mode != "pretokenized"
            [prefix] = self._folded([unicodedata.normalize("NFC", prefix) if normal else prefix])
        best = self.top(past, wanted := k, prefix)
        if words_only:
            while sum(self._is_word(one.word) for one in best) < k and len(best) == wanted:
                best = self.top(past, wanted := 2 * wanted + 8, prefix)
            best = [one for one in best if self._is_word(one.word)][:k]
        spelled = self.spell([one.word for one in best])
        return [Prediction(word, *one[1:]) for word, one in zip(spelled, best, strict=True)]

    def top(self, past: Past, k: int, prefix: str = "") -> list[Follower]:
        k = min(k, MAX_WORDS)
        if self._source:
            return self._source.followers.top(self._context(past), k, prefix)
        return likeliest([self._distribution(past)], k, prefix)

    def draw(
        self, past: Past, temperature: float, k: int | None, random: Random, banned: Collection[str]
    ) -> str | None:
        """None if every word that is allowed has the probability zero."""
        if k := k if temperature else 1:
            best = [one[:2] for one in self.top(past, k + len(banned)) if one.word not in banned]
            return choose(best[:k], temperature, random)
        if not self._source:
            urn = Urn.of(self._distribution(past), temperature)
            return draw([urn], temperature, random, banned)
        if temperature not in self._samplers:
            self._samplers[temperature] = Sampler(self._source.followers, temperature)
        return self._samplers[temperature].draw(self._context(past), random, banned)

    def spell(self, words: Sequence[str]) -> list[str]:
        return self._model.spell(words)

    def _context(self, past: Past) -> list[str]:
        return self._folded(past.sentence[-self._model.order :])

    def _folded(self, forms: Sequence[str]) -> list[str]:
        return fold(forms, self._model.settings.keep_case)

    def _distribution(self, past: Past) -> Level:
        vocabulary, logprobs = self._model.vocabulary(), self._model.distribution(*past)
        return Level(vocabulary, np.arange(len(vocabulary), dtype=np.int32), logprobs, 0.0, 0)

    def _is_word(self, word: str) -> bool:
        named = word in (EOS, SPACE, *CLASSES, *self._settings.user_classes)
        return not named and any(map(str.isalnum, word))
