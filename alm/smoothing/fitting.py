"""Fitting `alm.smoothing.corrections` to held-out text, by maximum likelihood with a prior."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from alm.ngrams.trie import kept_before
from alm.runtime import memory
from alm.runtime.arrays import Array, Floats, Ints
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import blocks, parallel_map
from alm.smoothing import corrections
from alm.smoothing.corrections import CELLS, WEIGHTS
from alm.smoothing.evidence import Evidence
from alm.smoothing.method import Smoothing
from alm.smoothing.minimisers import minimise
from alm.smoothing.shares import Shares

# The variance of a normal prior on each weight, which keeps a short text near the closed form.
_VARIANCE = 0.25
# The tokens of a few books are far from independent: against the prior, no text counts for more.
_EFFECTIVE_TOKENS = 8000
_TOKENS = 1 << 15


class _Slopes(NamedTuple):
    """Of the loss: in each token's sums of a and of the order below, and in each cell's a."""

    rows: Ints
    kept: Floats
    lower: Floats
    own: Array


def fit(
    evidence: Evidence, smoothing: Smoothing, path: list[tuple[Ints, Ints]], importance: Floats
) -> Smoothing:
    """`path` has, for each order, every predicted token's context and n-gram, or -1.

    `importance` is each token's weight in the likelihood.
    """
    untuned, tokens = replace(smoothing, tuned=()), len(path[0][0])
    levels = [_Level.of(Shares(evidence, untuned, n), n, *nodes) for n, nodes in enumerate(path, 1)]
    mass, precision = importance.sum(), 1 / (_VARIANCE * min(tokens, _EFFECTIVE_TOKENS))

    def passed(span: tuple[int, int]) -> tuple[float, list[_Slopes]]:
        """Up through the orders from p(w|h') to p(w|h), and down again with the loss's slopes."""
        at = slice(*span)
        ps: list[Floats] = [np.full(at.stop - at.start, 1 / evidence.predicted)]
        for level in levels:
            ps.append(level.forward(at, ps[-1]))
        shares = importance[at] / mass
        slopes, found = -shares / ps[-1], list[_Slopes]()
        for n in reversed(range(len(levels))):
            found.insert(0, levels[n].backward(at, ps[n], ps[n + 1], slopes))
        return float(shares @ np.log(ps[-1])), found

    def loss(weights: Floats) -> tuple[float, Floats]:
        rows = weights.reshape(-1, WEIGHTS)
        list(parallel_map(lambda n: levels[n].weigh(rows[n]), range(len(levels))))
        value = float(precision * (weights @ weights) / 2)
        for likelihood, found in parallel_map(passed, blocks(0, tokens, _TOKENS)):
            value -= likelihood
            for level, slopes in zip(levels, found, strict=True):
                level.add(slopes)
        gradient = np.concatenate(list(parallel_map(_Level.gradient, levels)))
        return value, gradient + precision * weights

    best = minimise(loss, np.zeros(len(levels) * WEIGHTS)).round(4).reshape(-1, WEIGHTS)
    return replace(smoothing, tuned=tuple(map(tuple, best.tolist())))


@dataclass(eq=False)
class _Level:
    """One order: the contexts that the text meets, with their followers summed by cell."""

    features: Floats
    """Of the cells in use, which are numbered anew."""
    rows: Ints
    """For each sum, its context."""
    cells: Ints
    kept: Floats
    given: Floats
    contexts: int
    """How many the text meets. The row after them stands for those that the model lacks."""
    token_rows: Ints
    token_cells: Ints
    token_kept: Floats
    """0 for an unseen n-gram."""

    def __post_init__(self) -> None:
        self.freed, self.totals, self.in_kept, self.in_lower = (
            memory.zeros(self.contexts + 1, np.float64) for _ in range(4)
        )

    @classmethod
    def of(cls, shares: Shares, n: int, contexts: Ints, nodes: Ints) -> _Level:
        trie = shares.trie
        met, token_rows = _numbered(contexts, trie.starts[n])
        seen, token_nodes = _numbered(nodes, trie.starts[n + 1])
        seen_cells, seen_kept = (memory.zeros(len(seen) + 1, t) for t in (np.int32, np.float64))

        def sum_by_cell(start: int, stop: int) -> tuple[Array, Array, Array]:
            (kept, given), cells = shares.split(start, stop), shares.cells(start, stop)
            span = shares.trie.followers(start, stop)
            own = slice(*np.searchsorted(seen, [span.start, span.stop]))
            places = seen[own] - span.start
            seen_cells[own], seen_kept[own] = cells[places], kept[places]
            rows, (low, high) = np.full(stop - start, -1), np.searchsorted(met, [start, stop])
            rows[met[low:high] - start] = np.arange(low, high)
            rows = trie.spread(rows, start, stop)
            used = rows >= 0
            keys, places = np.unique(rows[used] * CELLS + cells[used], return_inverse=True)
            return keys, np.bincount(places, kept[used]), np.bincount(places, given[used])

        columns = [memory.Column(t, trie.sizes[n - 1]) for t in (np.int32, np.int32, float, float)]
        used = np.zeros(CELLS, bool)
        used[0] = True  # the cell of an unseen n-gram
        for keys, *sums in parallel_map(lambda span: sum_by_cell(*span), trie.context_blocks(n)):
            used[keys % CELLS] = True
            for column, values in zip(columns, (*np.divmod(keys, CELLS), *sums), strict=True):
                column.append(values)
        rows, cells, kept, given = (column.finish() for column in columns)
        numbers = np.cumsum(used, dtype=np.int32) - 1
        own = memory.take(numbers, memory.take(seen_cells, token_nodes))
        return cls(
            corrections.features()[used],
            *(rows, memory.take(numbers, cells), kept, given, len(met)),
            *(token_rows, own, memory.take(seen_kept, token_nodes)),
        )

    def weigh(self, weights: Floats) -> None:
        """Each context's s + sum b, and its Z. No slope has been added yet."""
        self.a, self.b, self.strength = corrections.factors(weights, self.features)
        self.freed[:], self.in_kept[:], self.in_lower[:] = self.strength, 0, 0
        _products(self.rows, self.cells, self.given, self.b, self.freed)
        self.freed[-1] = 1
        self.totals[:] = self.freed
        _products(self.rows, self.cells, self.kept, self.a, self.totals)
        self.in_own = np.zeros(len(self.features))

    def forward(self, at: slice, lower: Floats) -> Floats:
        """From some tokens' p(w|h') to their p(w|h)."""
        rows, own = self.token_rows[at], self.token_kept[at] * self.a.take(self.token_cells[at])
        p: Floats = (own + self.freed.take(rows) * lower) / self.totals.take(rows)
        return p

    def backward(self, at: slice, lower: Floats, p: Floats, slopes: Floats) -> _Slopes:
        """From the loss's slopes in p(w|h) to those in p(w|h'), in place."""
        rows = self.token_rows[at].astype(np.intp)
        slopes /= self.totals.take(rows)
        own = np.bincount(self.token_cells[at], slopes * self.token_kept[at], len(self.features))
        found = _Slopes(rows, -slopes * p, slopes * lower, own)
        slopes *= self.freed.take(rows)
        return found

    def add(self, slopes: _Slopes) -> None:
        np.add.at(self.in_kept, slopes.rows, slopes.kept)
        np.add.at(self.in_lower, slopes.rows, slopes.lower)
        self.in_own += slopes.own

    def gradient(self) -> Floats:
        in_given = np.add(self.in_kept, self.in_lower, out=self.in_lower)
        by_cell = np.stack([self.in_own, np.zeros(len(self.features))])
        _products(self.cells, self.rows, self.kept, self.in_kept, by_cell[0])
        _products(self.cells, self.rows, self.given, in_given, by_cell[1])
        by_cell *= (self.a, self.b)
        return np.append(by_cell @ self.features, in_given[:-1].sum() * self.strength)


def _numbered(nodes: Ints, stop: int) -> tuple[Ints, Ints]:
    """The distinct nodes, and the place of each among them; for -1, the place after the last."""
    marks = memory.zeros(stop + 1, bool)
    for at in memory.slices(len(nodes)):
        marks[nodes[at]] = True
    distinct = memory.where(stop, lambda at: marks[at])
    return distinct, memory.take(kept_before(marks)[:-1], nodes)


@kernel_over(0)
def _products(rows: Array, columns: Array, values: Array, vector: Array, sums: Array) -> None:
    """A sparse matrix times a vector."""
    for i in range(len(rows)):
        sums[rows[i]] += values[i] * vector[columns[i]]
