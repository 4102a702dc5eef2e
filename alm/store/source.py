"""A store as a model: what its two kinds share."""

import sqlite3
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from alm.model.backoff import BackoffModel
from alm.model.source import ModelSource
from alm.ngrams.coding import CodedText
from alm.ngrams.counting import count
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary, fold, has_room_for_words
from alm.store import header, schema
from alm.store.levels import Stored, look_up
from alm.store.words import find_words, read_words
from alm.text.settings import TextSettings
from alm.text.tokens import UNK, Tokens
lazy from alm.model.followers import Followers
lazy from alm.store.next_words import StoreFollowers

# Looking up one token's rows costs about as much as so many rows of the whole model, or of a scan.
_LOOK_UP_COST, _SCANNED_ROWS = 8, 4
_SMALL_TEXT = 1 << 14


@dataclass(frozen=True, eq=False)
class Part:
    """The n-grams of a text that a store holds, with their rows."""

    vocabulary: Vocabulary
    trie: Trie
    stored: Stored


class StoreSource(ModelSource):
    """The state of a store that one open transaction sees."""

    kind: ClassVar[schema.Kind]

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.stored_settings = header.read_settings(connection)
        self.settings = TextSettings.from_json(self.stored_settings)
        self.order = self.stored_settings["order"]
        self._tokens_seen = 0
        self._words: Vocabulary | None = None
        self._whole: BackoffModel | None = None

    @abstractmethod
    def _read_whole(self) -> BackoffModel: ...

    @abstractmethod
    def _read_part(self, tokens: Tokens) -> BackoffModel: ...

    def whole(self) -> BackoffModel:
        self._whole = self._whole or self._read_whole()
        return self._whole

    def part(self, tokens: Tokens) -> BackoffModel:
        """Only the rows that the tokens touch, until so much is asked that all is cheaper."""
        self._tokens_seen += len(tokens.ids)
        limit = max(_SMALL_TEXT, sum(sizes := header.read_sizes(self.connection)) // _LOOK_UP_COST)
        if self._whole or (self._tokens_seen > limit and has_room_for_words(sizes[0])):
            return self.whole()
        return self._read_part(tokens)

    def note_scan(self, rows: int) -> None:
        """Count rows that a part scanned towards the point where all is cheaper."""
        self._tokens_seen += rows // _SCANNED_ROWS

    @property
    def loaded(self) -> BackoffModel | None:
        """The whole model, if it has been read."""
        return self._whole

    @cached_property
    def followers(self) -> Followers:
        return StoreFollowers(self)

    def word_list(self) -> Vocabulary:
        self._words = self._words or read_words(self.connection)[0]
        return self._words

    def describe(self) -> dict[str, Any]:
        sizes = header.read_sizes(self.connection)
        return {"form": "store", "holds": self.kind, "order": self.order, "ngrams": sizes}

    def touched(self, tokens: Tokens, columns: Sequence[str]) -> Part:
        used = tokens.compacted()
        words = fold(used.forms, self.settings.keep_case)
        numbers = dict(zip(words, find_words(self.connection, words).tolist(), strict=True))
        known = [word if numbers[word] >= 0 else UNK for word in words]
        asked = count(CodedText.of(known, [used.ids], keep_case=True), self.order)
        vocabulary, trie = asked.vocabulary, asked.trie
        own = np.array([numbers[word] for word in vocabulary.words])
        stored = look_up(self.connection, self.kind, trie, own, columns)
        keep = stored.found.copy()
        keep[: trie.starts[2]] = True
        kept = {name: column[keep] for name, column in stored.columns.items()}
        return Part(vocabulary, trie.select(keep), Stored(own, stored.found[keep], kept))
