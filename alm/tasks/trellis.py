"""The trellis of a lattice, and the Viterbi and forward-backward passes over it.

A state is the last `order - 1` words of a path. Between two slots, each state has an arc for each
alternative. Arcs are numbered slot by slot, then state by state, then by alternative.
"""

import math
from dataclasses import dataclass

import numpy as np

from alm.model.interface import PAD
from alm.runtime.arrays import Array, Floats, Ints
from alm.runtime.kernels import inline, kernel_over
from alm.tasks.lattice import Lattice
from alm.text.tokens import BOS_FORM

_LN_10 = math.log(10)


def arc_bounds(lattice: Lattice, order: int) -> Floats:
    """For each slot, a number that its arcs cannot exceed."""
    bounds = lattice.sizes.astype(np.float64)
    sentences = np.zeros(len(lattice), np.int64)
    sentences[lattice.openings[lattice.openings < len(lattice) - 1] + 1] = 1
    np.cumsum(sentences, out=sentences)
    for back in range(1, min(order, len(lattice))):
        bounds[back:] *= np.where(sentences[back:] == sentences[:-back], lattice.sizes[:-back], 1)
    return bounds


@dataclass(frozen=True, eq=False)
class Trellis:
    lattice: Lattice
    states: Ints
    """The states before slot i are `states[i] : states[i + 1]`; the last run ends the paths."""
    targets: Ints
    """The state that each arc leads to."""
    ngrams: Ints
    """The words to score, in their contexts. Those that every path shares are left out."""
    ngram_arcs: Ints

    @classmethod
    def of(cls, lattice: Lattice, order: int) -> Trellis:
        bounds = arc_bounds(lattice, order).astype(np.int64)
        longest = np.maximum.reduceat(np.diff(lattice.spans), lattice.slots[:-1])
        most, rows = int(bounds.max()), int(bounds @ longest)
        states, targets = np.zeros(len(lattice) + 2, np.int64), np.empty(bounds.sum(), np.int32)
        ngrams, ngram_arcs = np.empty(rows * order, np.int32), np.empty(rows, np.int32)
        contexts = np.full((2 * most + 1) * order, PAD, np.int32)
        table = np.zeros(2 << most.bit_length(), np.int32)
        columns = lattice.slots, lattice.spans, lattice.ids.astype(np.int32, copy=False)
        arcs, rows = _expand(targets, *columns, order, states, ngrams, ngram_arcs, contexts, table)
        used = ngrams[: rows * order].reshape(rows, order)
        return cls(lattice, states, targets[:arcs], used, ngram_arcs[:rows])

    def search(self, logprobs: Floats) -> tuple[Ints, Floats]:
        """Given a score for each of `ngrams`: the best path, and each alternative's posterior."""
        lattice, count = self.lattice, self.states[-1]
        scores = _LN_10 * np.bincount(self.ngram_arcs, logprobs, len(self.targets))
        graph = self.targets, scores, _LN_10 * lattice.weights, lattice.slots, self.states
        path, posteriors = np.empty(len(lattice), np.int64), np.zeros(len(lattice.weights))
        _viterbi(*graph, np.full(count, -np.inf), np.zeros(count, np.int64), path)
        _forward_backward(*graph, np.full(count, -np.inf), np.full(count, -np.inf), posteriors)
        return path, posteriors


@kernel_over(0)
def _expand(
    targets: Array,
    slots: Array,
    spans: Array,
    ids: Array,
    order: int,
    states: Array,
    ngrams: Array,
    ngram_arcs: Array,
    contexts: Array,
    table: Array,
) -> tuple[int, int]:
    """Two halves of `contexts` take turns to hold the states before a slot and after it.

    `table` finds a state by its words. States of earlier slots count as empty places in it.
    """
    half, mask = len(contexts) // order // 2 * order, len(table) - 1
    arc = rows = 0
    states[1] = 1
    for slot in range(len(slots) - 1):
        old, new = half * (slot & 1), half * (1 - (slot & 1))
        first = count = states[slot + 1]
        shared = (first - states[slot]) * (slots[slot + 1] - slots[slot]) == 1
        for state in range(first - states[slot]):
            for alternative in range(slots[slot], slots[slot + 1]):
                at = new + (count - first) * order
                for k in range(order - 1):
                    contexts[at + k] = contexts[old + state * order + k]
                for place in range(spans[alternative], spans[alternative + 1]):
                    word = contexts[at + order - 1] = ids[place]
                    if word == BOS_FORM:
                        for k in range(order - 1):
                            contexts[at + k] = PAD
                    elif not shared:
                        for k in range(order):
                            ngrams[rows * order + k] = contexts[at + k]
                        ngram_arcs[rows] = arc
                        rows += 1
                    for k in range(order - 1):
                        contexts[at + k] = contexts[at + k + 1]
                key = 0
                for k in range(order - 1):
                    key = (key + contexts[at + k] + 1) * 1000003 & 0x7FFFFFFF
                key = (key ^ key >> 15) & mask
                while table[key] >= first:
                    other, same = new + (table[key] - first) * order, True
                    for k in range(order - 1):
                        same &= contexts[other + k] == contexts[at + k]
                    if same:
                        break
                    key = (key + 1) & mask
                if table[key] < first:
                    table[key] = count
                    count += 1
                targets[arc] = table[key]
                arc += 1
        states[slot + 2] = count
    return arc, rows


@kernel_over(0)
def _viterbi(
    targets: Array,
    scores: Array,
    weights: Array,
    slots: Array,
    states: Array,
    best: Array,
    back: Array,
    path: Array,
) -> None:
    """Of equal paths, the one with earlier alternatives wins."""
    arc = 0
    best[0] = 0.0
    for slot in range(len(path)):
        for state in range(states[slot], states[slot + 1]):
            for alternative in range(slots[slot], slots[slot + 1]):
                score = best[state] + scores[arc] + weights[alternative]
                if score > best[targets[arc]]:
                    best[targets[arc]], back[targets[arc]] = score, state << 32 | alternative
                arc += 1
    state = states[len(path)]
    for last in range(state, len(best)):
        if best[last] > best[state]:
            state = last
    for slot in range(len(path) - 1, -1, -1):
        path[slot], state = back[state] & 0xFFFFFFFF, back[state] >> 32


@inline
def _log_sum(total: float, term: float) -> float:
    """`term` is finite. Past 37 nats the smaller of the two is lost in rounding."""
    gap = abs(total - term)
    return max(total, term) + (math.log1p(math.exp(-gap)) if gap < 37 else 0.0)


@kernel_over(0)
def _forward_backward(
    targets: Array,
    scores: Array,
    weights: Array,
    slots: Array,
    states: Array,
    alphas: Array,
    betas: Array,
    posteriors: Array,
) -> None:
    arc, count = 0, len(slots) - 1
    alphas[0] = 0.0
    for slot in range(count):
        for state in range(states[slot], states[slot + 1]):
            for alternative in range(slots[slot], slots[slot + 1]):
                score = alphas[state] + scores[arc] + weights[alternative]
                alphas[targets[arc]] = _log_sum(alphas[targets[arc]], score)
                arc += 1
    total = -math.inf
    for state in range(states[count], len(alphas)):
        total, betas[state] = _log_sum(total, alphas[state]), 0.0
    for slot in range(count - 1, -1, -1):
        for state in range(states[slot + 1] - 1, states[slot] - 1, -1):
            for alternative in range(slots[slot + 1] - 1, slots[slot] - 1, -1):
                arc -= 1
                score = betas[targets[arc]] + scores[arc] + weights[alternative]
                betas[state] = _log_sum(betas[state], score)
                posteriors[alternative] += math.exp(alphas[state] + score - total)
