"""A model of the user's own, behind the interface."""

from collections.abc import Collection, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from alm.model.interface import PAD, LanguageModel
from alm.ngrams.vocabulary import Vocabulary, fold
from alm.runtime.arrays import Floats, Ints
from alm.runtime.errors import DataError
from alm.runtime.threads import blocks
from alm.text.settings import TextSettings
from alm.text.tokens import MARKERS

# Rounding may leave a certain word a little over log 1.
_CERTAIN = 1e-6


@runtime_checkable
class UserModel(Protocol):
    """All that a model of your own needs."""

    @property
    def words(self) -> Collection[str]:
        """What it can predict. Without `</s>` or `<unk>`, these get the probability 0."""

    @property
    def order(self) -> int:
        """It is shown at most `order - 1` words of context."""

    def logprobs(self, contexts: list[tuple[str, ...]], words: list[str]) -> Sequence[float]:
        """The log10 probability of each word after its context."""


class CustomModel(LanguageModel):
    """Like an ARPA file, it is matched without regard to case if that loses nothing."""

    def __init__(self, model: UserModel) -> None:
        self._model, self._name, self.order = model, type(model).__name__, model.order
        listed = list(dict.fromkeys(model.words))
        if not all(isinstance(word, str) for word in listed):
            raise DataError(f"the words of {self._name} must be strings")
        if not isinstance(self.order, int) or self.order < 1:
            raise DataError(f"the order of {self._name} must be a whole number from 1")
        keep_case = len(set(fold(listed, False))) < len(listed)
        words = fold(listed, keep_case)
        self.settings = TextSettings.for_words(words).for_query(keep_case=keep_case)
        self._vocabulary = Vocabulary.of(words)
        spelled = dict(zip(words, listed, strict=True))
        self._spellings = [spelled.get(word, word) for word in self._vocabulary.words]
        self._lacking = self._vocabulary.find([word for word in MARKERS if word not in spelled])

    def vocabulary(self) -> Vocabulary:
        return self._vocabulary

    def spell(self, words: Sequence[str]) -> list[str]:
        return [self._spellings[number] for number in self._vocabulary.find(words).tolist()]

    def score_ngrams(
        self, forms: Sequence[str], ngrams: Ints, history: Sequence[str] = ()
    ) -> Floats:
        numbers = self._vocabulary.encode(forms, self.settings.keep_case)
        spelled = [self._spellings[number] for number in numbers.tolist()]
        asked = np.flatnonzero(~np.isin(numbers, self._lacking)[ngrams[:, -1]])
        logprobs = np.full(len(ngrams), -np.inf)
        for start, stop in blocks(0, len(asked)):
            rows = ngrams[asked[start:stop], -self.order :].tolist()
            contexts = [tuple(spelled[form] for form in row[:-1] if form != PAD) for row in rows]
            logprobs[asked[start:stop]] = self._ask(contexts, [spelled[row[-1]] for row in rows])
        return logprobs

    def _ask(self, contexts: list[tuple[str, ...]], words: list[str]) -> Floats:
        try:
            logprobs = np.array(self._model.logprobs(contexts, words), np.float64)
        except Exception as error:
            raise DataError(f"{self._name}.logprobs failed: {error!r}") from error
        if logprobs.shape != (len(words),) or not (logprobs <= _CERTAIN).all():
            raise DataError(f"{self._name}.logprobs must give each word a log10 of at most 0")
        return logprobs
