"""Fitting `alm.smoothing.corrections` to held-out text, by maximum likelihood with a prior."""

from dataclasses import dataclass, replace

import numpy as np

from alm.runtime.arrays import Array, Floats, Ints
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import for_blocks, parallel_map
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


def fit(
    evidence: Evidence, smoothing: Smoothing, path: list[tuple[Ints, Ints]], importance: Floats
) -> Smoothing:
    """`path` has, for each order, every predicted token's context and n-gram, or -1.

    `importance` is each token's weight in the likelihood.
    """
    untuned, tokens = replace(smoothing, tuned=()), len(path[0][0])
    levels = [_Level.of(Shares(evidence, untuned, n), n, *nodes) for n, nodes in enumerate(path, 1)]
    importance = importance / importance.sum()
    precision = 1 / (_VARIANCE * min(tokens, _EFFECTIVE_TOKENS))

    def loss(weights: Floats) -> tuple[float, Floats]:
        rows = weights.reshape(-1, WEIGHTS)
        list(parallel_map(lambda n: levels[n].weigh(rows[n]), range(len(levels))))
        p: Floats = np.full(tokens, 1 / evidence.predicted)
        for level in levels:
            level.forward(p)
        slopes = -importance / p
        for level in reversed(levels):
            level.backward(slopes)
        gradient = np.concatenate(list(parallel_map(_Level.gradient, levels)))
        value = precision * (weights @ weights) / 2 - importance @ np.log(p)
        return float(value), gradient + precision * weights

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
    tokens: Ints
    """Those whose context is in the model."""
    token_rows: Ints
    token_cells: Ints
    token_kept: Floats
    """0 for an unseen n-gram."""

    @classmethod
    def of(cls, shares: Shares, n: int, contexts: Ints, nodes: Ints) -> "_Level":
        trie, tokens = shares.trie, np.flatnonzero(contexts >= 0)
        met, token_rows = np.unique(contexts[tokens], return_inverse=True)
        seen, token_nodes = np.unique(nodes[tokens], return_inverse=True)
        seen_cells, seen_kept = np.zeros(len(seen), np.int32), np.zeros(len(seen))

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

        none = np.zeros(0, int), np.zeros(0), np.zeros(0)
        pieces = zip(none, *for_blocks(sum_by_cell, trie.context_blocks(n)), strict=True)
        keys, kept, given = map(np.concatenate, pieces)
        rows, cells = np.divmod(keys, CELLS)
        used = np.zeros(CELLS, bool)
        used[cells] = used[seen_cells] = True
        numbers = np.cumsum(used, dtype=np.int32) - 1
        sums = rows.astype(np.int32), numbers[cells], kept, given
        own = numbers[seen_cells[token_nodes]], seen_kept[token_nodes]
        return cls(corrections.features()[used], *sums, tokens, token_rows, *own)

    def weigh(self, weights: Floats) -> None:
        """Each context's s + sum b, and its Z."""
        self.a, self.b, self.strength = corrections.factors(weights, self.features)
        self.freed, self.totals = np.zeros((2, self.token_rows.max(initial=-1) + 1))
        _products(self.rows, self.cells, self.kept, self.a, self.totals)
        _products(self.rows, self.cells, self.given, self.b, self.freed)
        self.freed += self.strength
        self.totals += self.freed
        self.own = self.token_kept * self.a[self.token_cells]

    def forward(self, p: Floats) -> None:
        """From p(w|h') to p(w|h), in place."""
        rows, self.lower = self.token_rows, p[self.tokens]
        p[self.tokens] = self.p = (self.own + self.freed[rows] * self.lower) / self.totals[rows]

    def backward(self, slopes: Floats) -> None:
        """From the loss's slopes in p(w|h) to those in p(w|h'), in place."""
        self.slopes = slopes[self.tokens] / self.totals[self.token_rows]
        slopes[self.tokens] = self.slopes * self.freed[self.token_rows]

    def gradient(self) -> Floats:
        in_kept = np.bincount(self.token_rows, -self.slopes * self.p).astype(float)
        in_given = in_kept + np.bincount(self.token_rows, self.slopes * self.lower)
        by_cell = np.zeros((2, len(self.features)))
        _products(self.cells, self.rows, self.kept, in_kept, by_cell[0])
        _products(self.cells, self.rows, self.given, in_given, by_cell[1])
        by_cell *= (self.a, self.b)
        by_cell[0] += np.bincount(self.token_cells, self.slopes * self.own, len(self.features))
        return np.append(by_cell @ self.features, in_given.sum() * self.strength)


@kernel_over(0)
def _products(rows: Array, columns: Array, values: Array, vector: Array, sums: Array) -> None:
    """A sparse matrix times a vector."""
    for i in range(len(rows)):
        sums[rows[i]] += values[i] * vector[columns[i]]
