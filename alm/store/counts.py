"""A store of counts as a model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from alm.model.backoff import BackoffModel
from alm.ngrams.case_hints import CaseHints
from alm.ngrams.counts import Counts, narrowed
from alm.ngrams.statistics import Statistics, adjust
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary, fold
from alm.runtime.errors import DataError
from alm.smoothing.estimate import estimate
from alm.store import casing_rows, header
from alm.store.levels import Stored, load, look_up
from alm.store.schema import COUNT_COLUMNS, FOLLOWER_COLUMNS
from alm.store.source import StoreSource
from alm.store.words import find_words, read_words
from alm.text.tokens import UNK, Tokens


class CountStore(StoreSource):
    kind = "counts"

    def counts(self) -> Counts:
        vocabulary, numbers = read_words(self.connection)
        trie, stored = load(self.connection, self.kind, self.order, numbers, COUNT_COLUMNS)
        return self._as_counts(vocabulary, trie, stored)

    def counts_in(self, tokens: Tokens) -> Counts:
        """The counts and casings of just those n-grams that the tokens hold."""
        part = self.touched(tokens, COUNT_COLUMNS)
        return self._as_counts(part.vocabulary, part.trie, part.stored)

    def case_hints(self, tokens: Tokens) -> CaseHints:
        return CaseHints.of(self.counts_in(tokens))

    def spell(self, words: Sequence[str]) -> list[str]:
        folded = fold(words, self.settings.keep_case)
        asked = Counts.empty(self.order, folded)
        numbers = find_words(self.connection, asked.vocabulary.words)
        stored = look_up(self.connection, self.kind, asked.trie, numbers, COUNT_COLUMNS)
        spellings = self._as_counts(asked.vocabulary, asked.trie, stored).spellings()
        places = asked.vocabulary.find(folded).tolist()
        return [spellings[place] if numbers[place] >= 0 else UNK for place in places]

    def describe(self) -> dict[str, Any]:
        query = """SELECT count(*), coalesce(sum(weight * documents), 0),
            coalesce(sum(weight * sentences), 0), coalesce(sum(weight * words), 0) FROM ledger"""
        totals = self.connection.execute(query).fetchone()
        names = ("sources", "documents", "sentences", "words")
        return {**super().describe(), **dict(zip(names, totals, strict=True))}

    def _read_whole(self) -> BackoffModel:
        counts = self.counts()
        if (counts.trie.suffixes < 0).any():
            raise DataError("the store is damaged: an n-gram's suffix is missing")
        return BackoffModel.estimate(counts, self.settings)

    def _read_part(self, tokens: Tokens) -> BackoffModel:
        part = self.touched(tokens, ("count", "preceders", *FOLLOWER_COLUMNS))
        vocabulary, trie, columns = part.vocabulary, part.trie, part.stored.columns
        statistics = Statistics(
            vocabulary,
            trie,
            columns["preceders"],
            narrowed(adjust(trie, vocabulary.bos, columns["count"], columns["preceders"])),
            header.read_counts_of_counts(self.connection, "adjusted"),
            header.read_sizes(self.connection)[0],
            np.column_stack([columns[name][: trie.contexts] for name in FOLLOWER_COLUMNS]),
        )
        logprobs, backoffs = estimate(statistics)
        return BackoffModel(vocabulary, trie, logprobs, backoffs, vocabulary.words, self.settings)

    def _as_counts(self, vocabulary: Vocabulary, trie: Trie, stored: Stored) -> Counts:
        if stored.columns["count"].min() < 0:
            raise DataError("the store is damaged: a count is negative")
        casings = casing_rows.read_casings(self.connection, trie, stored)
        columns = narrowed(stored.columns["count"]), narrowed(stored.columns["documents"])
        return Counts(vocabulary, trie, *columns, casing_rows.with_mixed(self.connection, casings))
