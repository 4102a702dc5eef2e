"""What every form of model offers, whether it lies in a store, in a file or in memory."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

from alm.ngrams.counts import Counts
from alm.ngrams.vocabulary import Vocabulary
from alm.smoothing.choice import DEFAULT
from alm.smoothing.method import Smoothing
from alm.text.settings import TextSettings
from alm.text.tokens import Tokens
lazy from alm.model.backoff import BackoffModel
lazy from alm.model.followers import Followers, TrieFollowers
lazy from alm.ngrams.case_hints import CaseHints


class ModelSource(ABC):
    """One unchanging state of a model. Queries ask it for a part, exports for the whole."""

    settings: TextSettings
    order: int
    smoothing: Smoothing = DEFAULT
    """How `counts`, if there are any, become probabilities."""

    @abstractmethod
    def whole(self) -> BackoffModel: ...

    def part(self, tokens: Tokens) -> BackoffModel:
        """A model that scores these tokens as the whole does, and may know nothing else."""
        return self.whole()

    def word_list(self) -> Vocabulary:
        """The vocabulary, for which a store reads no n-gram."""
        return self.whole().vocabulary

    def counts(self) -> Counts | None:
        """All the counts, or None for a model of fixed probabilities."""
        return None

    def counts_up_to(self, order: int) -> Counts | None:
        """Those of `counts` up to an order that the model has."""
        counts = self.counts()
        return counts and counts.truncated(order)

    def check(self) -> None:
        """For `verify`: raise DataError if the file behind the model is damaged."""
        return

    def spell(self, words: Sequence[str]) -> list[str]:
        """Each word as the model's ARPA file spells it; `<unk>` if the model lacks it."""
        model = self.whole()
        return [model.spellings[number] for number in model.numbers(words).tolist()]

    def case_hints(self, tokens: Tokens) -> CaseHints | None:
        """The hints of these tokens' n-grams, or of more. None if `spell` is all that is known.

        A container keeps `CaseHints.of(counts)`.
        """
        return None

    @cached_property
    def followers(self) -> Followers:
        """For asking what comes after a context."""
        return TrieFollowers(self.whole())

    def describe(self) -> dict[str, Any]:
        """Facts for `info`."""
        return {"order": self.order, "ngrams": self.whole().trie.sizes}

    def snapshot(self) -> AbstractContextManager[ModelSource]:
        return nullcontext(self)
