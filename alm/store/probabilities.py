"""A store of fixed probabilities as a model."""

from collections.abc import Sequence

import numpy as np

from alm.model.backoff import BackoffModel
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary, fold
from alm.runtime import memory
from alm.runtime.arrays import Floats, Ints
from alm.store.levels import Stored, load
from alm.store.source import StoreSource
from alm.store.words import as_json, read_words
from alm.text.tokens import UNK, Tokens

_UNIT, _ZERO = 1e7, -99
_COLUMNS = ("logprob", "backoff")


def to_fixed(logs: Floats) -> Ints:
    fixed: Ints = np.rint(np.maximum(logs.astype(np.float64), _ZERO) * _UNIT).astype(np.int64)
    return fixed


def from_fixed(fixed: Ints) -> Floats:
    def logs(at: slice) -> Floats:
        return np.where(fixed[at] <= _ZERO * _UNIT, -np.inf, fixed[at] / _UNIT)

    return memory.computed(len(fixed), np.float32, logs)


class ProbabilityStore(StoreSource):
    kind = "probabilities"

    def spell(self, words: Sequence[str]) -> list[str]:
        query = """SELECT word, coalesce(title, word)
            FROM json_each(?) AS j CROSS JOIN words ON word = j.value"""
        folded = fold(words, self.settings.keep_case)
        spelled = dict(self.connection.execute(query, [as_json(folded)]))
        return [spelled.get(word, UNK) for word in folded]

    def _read_whole(self) -> BackoffModel:
        vocabulary, numbers = read_words(self.connection)
        trie, stored = load(self.connection, self.kind, self.order, numbers, _COLUMNS)
        spelled = dict(self.connection.execute("SELECT word, title FROM words WHERE title NOTNULL"))
        return self._model(vocabulary, trie, stored, [spelled.get(w, w) for w in vocabulary.words])

    def _read_part(self, tokens: Tokens) -> BackoffModel:
        part = self.touched(tokens, _COLUMNS)
        return self._model(part.vocabulary, part.trie, part.stored, part.vocabulary.words)

    def _model(
        self, vocabulary: Vocabulary, trie: Trie, stored: Stored, spellings: list[str]
    ) -> BackoffModel:
        logprobs = from_fixed(stored.columns["logprob"])
        backoffs = from_fixed(stored.columns["backoff"][: trie.contexts])
        return BackoffModel(vocabulary, trie, logprobs, backoffs, spellings, self.settings)
