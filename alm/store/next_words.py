"""What follows a context in a store, from as few rows as give the exact answer."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from alm.model.followers import LAST_CHARACTER, Followers, Levels, Ranking, Wanted
from alm.model.interface import PAD, indexed
from alm.ngrams.statistics import MAX_TALLIED
from alm.ngrams.vocabulary import MAX_WORDS, WORD_BITS, fold
from alm.runtime.arrays import Ints
from alm.smoothing.estimate import follower_sums_suffice
from alm.store import header, recent
from alm.store.counts import CountStore
from alm.store.next_levels import Context, LevelReader, find_row
from alm.store.source import StoreSource
from alm.store.words import find_words
from alm.text.tokens import BOS, EOS_FORM, MARKERS, UNK, Tokens

_PREFIXED = "word >= :low AND word < :high"
_CACHED = 1 << 14
# One context costs about as much as this many rows of a whole store; a sentence has _WORDS.
_CONTEXT_COST, _WORDS, _FEW = 25_000, 20, 100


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
        # Other smoothings need the followers of a level's every word, which are most rows.
        self._local = not smoothing or follower_sums_suffice(smoothing)
        self._allowance = max(_FEW, sum(header.read_sizes(source.connection)) // _CONTEXT_COST)
        self._heads: dict[tuple[Context, str, int], _Head] = {}

    def levels(self, forms: Sequence[str], contexts: Ints) -> tuple[Levels, Ints]:
        """Contexts that come together are sentences being drawn, which will each ask for more."""
        self._allowance -= len(contexts)
        if self._source.loaded or not self._local or self._allowance < len(contexts) * _WORDS:
            return self._source.whole().followers.levels(forms, contexts)
        return self._reader.levels([self._suffixes(forms, context) for context in contexts])

    def top(self, forms: Sequence[str], contexts: Ints, wanted: Wanted) -> Ranking:
        self._allowance -= len(contexts) - 1  # one at a time is someone typing, who cannot wait
        rankings = []
        for context in contexts:
            if self._source.loaded or not self._bounded or self._allowance < 0:
                return self._source.whole().followers.top(forms, contexts, wanted)
            rankings.append(self._top(self._suffixes(forms, context), wanted))
        return Ranking.joined(rankings)

    @cached_property
    def _reader(self) -> LevelReader:
        return LevelReader(self._source)

    def _top(self, suffixes: list[Context], wanted: Wanted) -> Ranking:
        """Scores the heads of the context's suffixes, and longer heads until no other can win.

        Interpolated or not, a word outside a head has p(w|h) <= p(last|h) + bow(h) p(w|h').
        """
        size = 1 << (4 * min(wanted.k, MAX_WORDS) + 16).bit_length()
        while True:
            heads = [self._head(suffix, wanted.prefix, size) for suffix in suffixes]
            part, chain = self._part(suffixes[-1], (word for head in heads for word in head.words))
            best, bound = part.top(chain[None], wanted), 0.0
            for level, head in zip(chain[chain >= 0].tolist(), heads, strict=False):
                own = part.span(level)
                lasts = np.searchsorted(part.words[own], part.vocabulary.find(head.lasts))
                highest = float(part.logprobs[own][lasts].max(initial=-np.inf))
                bound = 10**highest + 10 ** float(part.backoffs[level]) * bound
            full = len(best.words) == wanted.k
            if not bound or (full and 10 ** best.logprobs[-1] > bound * (1 + 1e-5)):
                return best
            size *= 4

    def _suffixes(self, forms: Sequence[str], context: Ints) -> list[Context]:
        """A context's last words as the store has them: none, then one, and so on."""
        words = fold([forms[i] for i in context if i != PAD], self._source.settings.keep_case)
        known = find_words(self._source.connection, words) >= 0
        whole = tuple(word if found else UNK for word, found in zip(words, known, strict=True))
        return [whole[start:] for start in reversed(range(len(whole) + 1))]

    def _head(self, context: Context, prefix: str, size: int) -> _Head:
        if (key := (context, prefix, size)) not in self._heads:
            if len(self._heads) > _CACHED:
                self._heads.clear()
            self._heads[key] = self._read_head(*key)
        return self._heads[key]

    def _read_head(self, context: Context, prefix: str, size: int) -> _Head:
        if not (row := find_row(self._source, context)):
            return _Head([], [])
        node, counted = row[1], self._source.kind == "counts"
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
            rows = f"words WHERE {_PREFIXED}"
        elif not prefix:
            rows = rows.replace(
                "WHERE", f"CROSS JOIN words ON number = key & {MAX_WORDS - 1} WHERE", 1
            )
        [(words,)] = self._execute(f"SELECT json_group_array(word) FROM {rows}", parameters)
        return list(json.loads(words))

    def _rows(self, context: Context, node: int, prefix: str) -> tuple[str, dict[str, object]]:
        """SQL for the rows `t` of the followers, with its parameters."""
        table = f"{self._source.kind}_{len(context) + 1}"
        parameters = {"base": node << WORD_BITS, "low": prefix, "high": prefix + LAST_CHARACTER}
        if prefix:
            own = recent.current(table, "t", ":base + number")
            return f"words CROSS JOIN {table} AS t ON {own} WHERE {_PREFIXED}", parameters
        return f"{table} AS t WHERE {recent.current(table, 't', ':base', MAX_WORDS)}", parameters

    def _part(self, context: Context, words: Iterable[str]) -> tuple[Levels, Ints]:
        """Levels that are right about each word that they have, and the context's chain."""
        wanted = [word for word in dict.fromkeys([*MARKERS, *context, *words]) if word != BOS]
        forms, ids = indexed([*context, *wanted])
        rows = np.full((len(wanted), len(context) + 2), EOS_FORM, np.int32)
        rows[:, :-2], rows[:, -2] = ids[: len(context)], ids[len(context) :]
        tokens = Tokens(forms, rows.reshape(-1), np.array([0, rows.size]))
        row = np.concatenate([np.full(self.order - 1 - len(context), PAD), ids[: len(context)]])
        levels, [chain] = self._source.part(tokens).followers.levels(forms, row[None])
        return levels, chain
