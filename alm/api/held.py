"""Counts that stand in for a store while one process needs them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from alm.model.backoff import BackoffModel
from alm.model.source import ModelSource
from alm.ngrams.case_hints import CaseHints
from alm.ngrams.counts import Counts
from alm.smoothing.choice import DEFAULT
from alm.smoothing.method import Smoothing
from alm.store.ledger import Entry
from alm.text.settings import TextSettings
from alm.text.tokens import Tokens


@dataclass(eq=False)
class Held(ModelSource):
    all_counts: Counts
    settings: TextSettings
    entries: list[Entry]
    """The ledger."""
    smoothing: Smoothing = DEFAULT
    closed: bool = False
    """Whether `<unk>`, which then has no count, is impossible."""
    origin: ModelSource | None = None
    """The container that the counts came from, which hands on its password and metadata."""

    def __post_init__(self) -> None:
        self.order = self.all_counts.order

    @property
    def stored_settings(self) -> dict[str, Any]:
        return {**self.settings.to_json(), "smoothing": self.smoothing.to_json()}

    def counts(self) -> Counts:
        return self.all_counts

    def whole(self) -> BackoffModel:
        return self._model

    def case_hints(self, tokens: Tokens) -> CaseHints | None:
        return self._hints

    @cached_property
    def _model(self) -> BackoffModel:
        return BackoffModel.estimate(
            self.all_counts, self.settings, smoothing=self.smoothing, closed=self.closed
        )

    @cached_property
    def _hints(self) -> CaseHints | None:
        return CaseHints.of(self.all_counts) if len(self.all_counts.casings.nodes) else None
