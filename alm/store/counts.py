"""A store of counts as a model."""

import sqlite3
from collections.abc import Sequence
from typing import Any

import numpy as np

from alm.model.backoff import BackoffModel
from alm.ngrams.case_hints import CaseHints
from alm.ngrams.counts import Counts, narrowed
from alm.ngrams.statistics import adjust
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary, fold
from alm.runtime.arrays import Ints
from alm.runtime.errors import DataError
from alm.smoothing.choice import from_json
from alm.smoothing.estimate import estimate, follower_sums_suffice
from alm.smoothing.evidence import Evidence, unadjusted
from alm.smoothing.method import Smoothing
from alm.store import casing_rows, header
from alm.store.followers import with_followers
from alm.store.levels import Stored, load, look_up
from alm.store.schema import COUNT_COLUMNS, FOLLOWER_COLUMNS
from alm.store.source import StoreSource
from alm.store.words import find_words, read_words
from alm.text.tokens import UNK, Tokens


class CountStore(StoreSource):
    kind = "counts"

    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection)
        self.smoothing = from_json(self.stored_settings.get("smoothing"))

    def set_smoothing(self, smoothing: Smoothing) -> None:
        """Within a transaction."""
        self.stored_settings["smoothing"] = smoothing.to_json()
        header.write_settings(self.connection, {"smoothing": smoothing.to_json()})
        self.smoothing, self._whole = smoothing, None

    def counts_of_counts(self) -> Ints:
        """Raw or adjusted, as the smoothing takes them."""
        column = "adjusted" if self.smoothing.adjusts_counts else "raw"
        return header.read_counts_of_counts(self.connection, column)

    def counts(self) -> Counts:
        return self.counts_up_to(self.order)

    def counts_up_to(self, order: int) -> Counts:
        vocabulary, numbers = read_words(self.connection)
        trie, stored = load(self.connection, self.kind, order, numbers, COUNT_COLUMNS)
        return self.as_counts(vocabulary, trie, stored)

    def counts_in(self, tokens: Tokens) -> Counts:
        """The counts and casings of just those n-grams that the tokens hold."""
        part = self.touched(tokens, COUNT_COLUMNS)
        return self.as_counts(part.vocabulary, part.trie, part.stored)

    def case_hints(self, tokens: Tokens) -> CaseHints:
        return CaseHints.of(self.counts_in(tokens))

    def spell(self, words: Sequence[str]) -> list[str]:
        folded = fold(words, self.settings.keep_case)
        asked = Counts.empty(self.order, folded)
        numbers = find_words(self.connection, asked.vocabulary.words)
        stored = look_up(self.connection, self.kind, asked.trie, numbers, COUNT_COLUMNS)
        spellings = self.as_counts(asked.vocabulary, asked.trie, stored).spellings(self.settings)
        places = asked.vocabulary.find(folded).tolist()
        return [spellings[place] if numbers[place] >= 0 else UNK for place in places]

    def describe(self) -> dict[str, Any]:
        query = """SELECT count(*), coalesce(sum(weight * documents), 0),
            coalesce(sum(weight * sentences), 0), coalesce(sum(weight * words), 0) FROM ledger"""
        totals = self.connection.execute(query).fetchone()
        names = ("sources", "documents", "sentences", "words")
        facts = {**super().describe(), **dict(zip(names, totals, strict=True))}
        return {**facts, "smoothing": str(self.smoothing)}

    def _read_whole(self) -> BackoffModel:
        return BackoffModel.estimate(self.counts(), self.settings, smoothing=self.smoothing)

    def _read_part(self, tokens: Tokens) -> BackoffModel:
        if follower_sums_suffice(self.smoothing):
            part = self.touched(tokens, ("count", "preceders", *FOLLOWER_COLUMNS))
            trie, columns = part.trie, part.stored.columns
            sums = np.column_stack([columns[name][: trie.contexts] for name in FOLLOWER_COLUMNS])
            evidence = self._evidence(trie, part.vocabulary.bos, columns, sums)
            _, logprobs, backoffs = estimate(evidence, self.smoothing)
        else:
            part = self.touched(tokens, ["count"])
            wanted = ["count", *["preceders"] * self.smoothing.adjusts_counts]
            wanted += ["documents"] * bool(self.smoothing.tuned)
            trie, columns, nodes = with_followers(self.connection, part, wanted)
            self.note_scan(len(trie))
            evidence = self._evidence(trie, int(nodes[part.vocabulary.bos + 1]) - 1, columns)
            _, logprobs, backoffs = estimate(evidence, self.smoothing)
            logprobs, backoffs = logprobs[nodes], backoffs[nodes[: part.trie.contexts]]
        words = part.vocabulary.words
        return BackoffModel(part.vocabulary, part.trie, logprobs, backoffs, words, self.settings)

    def _evidence(
        self, trie: Trie, bos: int, columns: dict[str, Ints], sums: Ints | None = None
    ) -> Evidence:
        if (raw := columns["count"]).min() < 0:
            raise DataError("the store is damaged: a count is negative")
        if self.smoothing.adjusts_counts:
            counts = adjust(trie, bos, raw, columns["preceders"])
        else:
            counts = unadjusted(raw, bos)
        whole = self.counts_of_counts(), header.read_sizes(self.connection)[0]
        documents = columns.get("documents", raw)
        return Evidence(trie, [bos], narrowed(counts), *whole, raw, documents, sums)

    def as_counts(self, vocabulary: Vocabulary, trie: Trie, stored: Stored) -> Counts:
        if stored.columns["count"].min() < 0:
            raise DataError("the store is damaged: a count is negative")
        casings = casing_rows.read_casings(self.connection, trie, stored)
        columns = narrowed(stored.columns["count"]), narrowed(stored.columns["documents"])
        return Counts(vocabulary, trie, *columns, casing_rows.with_mixed(self.connection, casings))
