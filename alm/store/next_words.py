"""What follows a context in a store, from as few rows as give the exact answer."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from alm.model.followers import (
    LAST_CHARACTER,
    Context,
    Follower,
    Followers,
    Level,
    TrieFollowers,
    likeliest,
)
from alm.model.interface import indexed
from alm.ngrams.statistics import MAX_TALLIED
from alm.ngrams.vocabulary import MAX_WORDS, WORD_BITS
from alm.smoothing.estimate import follower_sums_suffice
from alm.store.counts import CountStore
from alm.store.source import StoreSource
from alm.text.tokens import BOS, EOS_FORM, MARKERS, Tokens

_CACHED = 1 << 14


class _Head(NamedTuple):
    """The first few followers of a context, by each column that probabilities rise with."""

    words: list[str]
    lasts: list[str]
    """Of each ranking. No word left out ranks above them. Empty if none is left out."""


class StoreFollowers(Followers):
    """For one snapshot. Once the store has been read whole, that is what answers."""

    def __init__(self, source: StoreSource) -> None:
        self.order = source.order
        self._source, self._execute = source, source.connection.execute
        smoothing = source.smoothing if isinstance(source, CountStore) else None
        # Tuning and SRILM's <unk> can make a rarer word the likelier, so counts bound nothing.
        self._bounded = not (smoothing and (smoothing.tuned or smoothing.srilm_unk))
        # Other smoothings read the followers of every word in a part: for a level, most rows.
        self._local = not smoothing or follower_sums_suffice(smoothing)
        self._heads: dict[tuple[Context, str, int], _Head] = {}

    def knows(self, word: str) -> bool:
        if self._source.loaded:
            return self._source.loaded.followers.knows(word)
        return self._execute("SELECT 1 FROM words WHERE word = ?", [word]).fetchone() is not None

    def level(self, context: Context) -> Level | None:
        if self._source.loaded or not self._local:
            return self._source.whole().followers.level(context)
        if (node := self._node(context)) is None:
            return None
        return self._part(context, self._all(context, node, "")).level(context)

    def top(self, context: Sequence[str], k: int, prefix: str = "") -> list[Follower]:
        """Scores the heads of the context's suffixes, and longer heads until no other can win.

        Interpolated or not, a word outside a head has p(w|h) <= p(last|h) + bow(h) p(w|h').
        """
        if self._source.loaded or not self._bounded:
            return self._source.whole().followers.top(context, k, prefix)
        suffixes, size = self.suffixes(context), 1 << (4 * k + 16).bit_length()
        while True:
            heads = [self._head(suffix, prefix, size) for suffix in suffixes]
            part = self._part(suffixes[0], (word for head in heads for word in head.words))
            levels = [part.level(suffix) for suffix in suffixes]
            best = likeliest([level for level in levels if level is not None], k, prefix)
            bound = 0.0
            for level, head in zip(levels[::-1], heads[::-1], strict=True):
                if level is not None:
                    lasts = np.searchsorted(level.words, level.vocabulary.find(head.lasts))
                    highest = float(level.logprobs[lasts].max(initial=-np.inf))
                    bound = 10**highest + 10**level.backoff * bound
            if not bound or (len(best) == k and 10 ** best[-1].logprob > bound * (1 + 1e-5)):
                return best
            size *= 4

    def _head(self, context: Context, prefix: str, size: int) -> _Head:
        if (key := (context, prefix, size)) not in self._heads:
            if len(self._heads) > _CACHED:
                self._heads.clear()
            self._heads[key] = self._read_head(*key)
        return self._heads[key]

    def _read_head(self, context: Context, prefix: str, size: int) -> _Head:
        if (node := self._node(context)) is None:
            return _Head([], [])
        counted = self._source.kind == "counts"
        columns = ["count" if counted else "logprob"]
        if counted and len(context) + 1 < self.order and context[:1] != (BOS,):
            columns.append("preceders")
        rows, parameters = self._rows(context, node, prefix)
        head = _Head([], [])
        for column in columns:
            query = f"""SELECT word, value FROM (
                SELECT t.key, t.{column} AS value FROM {rows} ORDER BY 2 DESC LIMIT {size}
            ) CROSS JOIN words ON number = key & {MAX_WORDS - 1} ORDER BY 2 DESC"""
            ranked = self._execute(query, parameters).fetchall()
            # Small counts have discounts of their own, so a higher one need not be likelier.
            if len(ranked) < size or (counted and ranked[-1][1] <= MAX_TALLIED):
                return _Head(self._all(context, node, prefix), [])
            head.words.extend(word for word, _ in ranked)
            head.lasts.append(ranked[-1][0])
        return head

    def _all(self, context: Context, node: int, prefix: str) -> list[str]:
        rows, parameters = self._rows(context, node, prefix)
        if not context:  # a listed word that no text held has no row
            rows, parameters = "words WHERE word >= ? AND word < ?", _bounds(prefix)
        elif not prefix:
            rows = rows.replace(
                "WHERE", f"CROSS JOIN words ON number = key & {MAX_WORDS - 1} WHERE"
            )
        [(words,)] = self._execute(f"SELECT json_group_array(word) FROM {rows}", parameters)
        return list(json.loads(words))

    def _rows(self, context: Context, node: int, prefix: str) -> tuple[str, Sequence[object]]:
        """SQL for the rows `t` of the followers, with its parameters."""
        table, base = f"{self._source.kind}_{len(context) + 1} AS t", node << WORD_BITS
        if prefix:
            rows = f"words CROSS JOIN {table} ON key = ? + number WHERE word >= ? AND word < ?"
            return rows, [base, *_bounds(prefix)]
        return f"{table} WHERE key BETWEEN ? AND ?", [base, base + MAX_WORDS - 1]

    def _node(self, context: Context) -> int | None:
        node = 0
        for n, word in enumerate(context, 1):
            query = f"""SELECT node FROM words CROSS JOIN {self._source.kind}_{n}
                ON key = ? + number WHERE word = ?"""
            if not (found := self._execute(query, [node << WORD_BITS, word]).fetchone()):
                return None
            node = found[0]
        return node

    def _part(self, context: Context, words: Iterable[str]) -> TrieFollowers:
        """A model that is right about each word that it has after the context."""
        wanted = [word for word in dict.fromkeys([*MARKERS, *context, *words]) if word != BOS]
        forms, ids = indexed([*context, *wanted])
        rows = np.full((len(wanted), len(context) + 2), EOS_FORM, np.int32)
        rows[:, :-2], rows[:, -2] = ids[: len(context)], ids[len(context) :]
        tokens = Tokens(forms, rows.reshape(-1), np.array([0, rows.size]))
        return TrieFollowers(self._source.part(tokens))


def _bounds(prefix: str) -> list[object]:
    return [prefix, prefix + LAST_CHARACTER]
