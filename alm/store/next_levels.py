"""All that follows a few contexts in a store, each from one range of rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alm.model.followers import Levels
from alm.ngrams.counts import narrowed
from alm.ngrams.vocabulary import MAX_WORDS, WORD_BITS
from alm.runtime.arrays import Floats, Ints, offsets_of, positions_in
from alm.runtime.errors import DataError
from alm.smoothing.estimate import estimate_context
from alm.store import recent
from alm.store.counts import CountStore
from alm.store.probabilities import from_fixed
from alm.store.schema import FOLLOWER_COLUMNS
from alm.store.source import StoreSource
from alm.store.words import read_words
from alm.text.tokens import BOS

type Context = tuple[str, ...]
"""Words as the store has them."""


class _Level(NamedTuple):
    words: Ints
    logprobs: Floats
    backoff: float
    probabilities: Floats
    """In a store of counts, where a longer level is estimated from them."""


def find_row(source: StoreSource, context: Context) -> tuple[int, int] | None:
    """The key and the node of a context, if the store lists it."""
    found = 0, 0
    for n, word in enumerate(context, 1):
        table = f"{source.kind}_{n}"
        query = f"""SELECT t.key & ~{recent.RECENT}, node FROM words CROSS JOIN {table} AS t
            ON {recent.current(table, "t", ":base + number")} WHERE word = :word"""
        asked = {"base": found[1] << WORD_BITS, "word": word}
        if not (found := source.connection.execute(query, asked).fetchone()):
            return None
    return found


class LevelReader:
    """For fixed probabilities, and for a smoothing for which follower sums suffice."""

    def __init__(self, source: StoreSource) -> None:
        self._source = source
        self._vocabulary, numbers = read_words(source.connection)
        self._by_number = np.argsort(numbers).astype(np.int32)
        self._numbers = numbers[self._by_number]
        self._levels: dict[Context, _Level] = {}

    def levels(self, contexts: Sequence[Sequence[Context]]) -> tuple[Levels, Ints]:
        """As `Followers.levels`, given each context's suffixes from the shortest."""
        numbers: dict[Context, int] = {}
        chains = np.full((len(contexts), self._source.order), -1, np.int32)
        for chain, suffixes in zip(chains, contexts, strict=True):
            for suffix in suffixes:
                if suffix not in self._levels:
                    if not (row := find_row(self._source, suffix)):
                        break
                    self._levels[suffix] = self._read(suffix, *row)
                chain[len(suffix)] = numbers.setdefault(suffix, len(numbers))
        words, logprobs, backoffs, _ = zip(*map(self._levels.__getitem__, numbers), strict=True)
        first = offsets_of(np.array(list(map(len, words)))).astype(np.int32)
        arrays = np.concatenate(words), np.concatenate(logprobs), np.array(backoffs, np.float32)
        return Levels(self._vocabulary, first, *arrays), chains

    def _read(self, context: Context, key: int, node: int) -> _Level:
        source, n = self._source, len(context) + 1
        if not isinstance(source, CountStore):
            words, [logs] = self._followers(n, node, ["logprob"])
            [backoff] = from_fixed(self._row(n - 1, key, ["backoff"]))
            return _Level(words, from_fixed(logs), backoff, np.zeros(0))
        adjusted = n < source.order and context[:1] != (BOS,)
        words, columns = self._followers(n, node, ["count", "preceders"][: 1 + adjusted])
        counts = np.maximum(columns[-1], _checked(columns[0]) > 0)
        if context:
            shorter = self._levels[context[1:]]
            lower = shorter.probabilities[_checked(positions_in(shorter.words, words))]
        else:  # a listed word that no text held has no row, and <s> is never predicted
            counts = np.bincount(words, counts, len(self._vocabulary)).astype(np.int64)
            words = np.arange(len(counts), dtype=np.int32)
            lower = np.full(len(words), 1 / (len(words) - 1), np.float32)
        discounts = source.smoothing.discounts(source.counts_of_counts()[n], n)
        sums = self._row(n - 1, key, FOLLOWER_COLUMNS)
        own, weight = estimate_context(narrowed(counts), sums, discounts, lower)
        own[words == self._vocabulary.bos] = 0
        with np.errstate(divide="ignore"):
            return _Level(words, np.log10(own), np.log10(weight), own)

    def _followers(self, n: int, node: int, columns: Sequence[str]) -> tuple[Ints, Ints]:
        """Their words, ascending, and these columns of their rows."""
        table, start = f"{self._source.kind}_{n}", np.array([node << WORD_BITS], np.int64)
        found = recent.matching(self._source.connection, table, columns, start, MAX_WORDS)
        words = self._by_number[_checked(positions_in(self._numbers, found[0] & MAX_WORDS - 1))]
        order = np.argsort(words, kind="stable")
        return words[order], found[1:, order]

    def _row(self, n: int, key: int, columns: Sequence[str]) -> Ints:
        table = f"{self._source.kind}_{n}"
        values, _ = recent.fetch(
            [self._source.connection], table, columns, np.array([key], np.int64)
        )
        return values.reshape(-1)


def _checked(values: Ints) -> Ints:
    if values.min(initial=0) < 0:
        raise DataError("the store is damaged: an n-gram lacks its suffix, word or count")
    return values
