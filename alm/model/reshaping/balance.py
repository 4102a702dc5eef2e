"""Making a model whose n-grams were changed sum to 1 again, with the least further change."""

from dataclasses import dataclass, field

import numpy as np

from alm.model.backoff import BackoffModel
from alm.ngrams.trie import ROOT
from alm.runtime import memory
from alm.runtime.arrays import Bools, Floats, Ints
from alm.runtime.threads import for_blocks
from alm.smoothing.normalise import (
    EPSILON,
    leftovers,
    probabilities_of,
    renormalise,
    sum_by_context,
)

# How far from 1 a sum of probabilities written with six decimals may be.
_ROUNDING = 2 * EPSILON


def rebalance(
    model: BackoffModel,
    *,
    derived: Bools | None = None,
    pinned: Bools | None = None,
    sparing: bool = False,
) -> BackoffModel:
    """Recompute the back-offs of a model, in place, so its arrays must be the caller's own.

    The model comes with the back-offs that it had before the change. Where its listed followers
    leave a context no mass, they tell how much is due to the other words, and followers are
    scaled to make room, but for the `pinned` ones.

    `derived` n-grams are listed only as prefixes or suffixes: they get the probability that
    backing off would give them. `sparing` keeps each back-off that is right but for rounding.
    """
    trie = model.trie
    model.logprobs[model.vocabulary.bos + 1] = -np.inf
    balance = _Balance(model, derived, pinned, sparing, memory.empty(trie.contexts, np.float32))
    for n in range(1, trie.order + 1):
        for_blocks(balance.settle, trie.context_blocks(n))
    model.backoffs[:] = renormalise(trie, model.logprobs, balance.left)
    for contexts, weights in balance.completed:
        model.backoffs[contexts] = weights
    return model


@dataclass(frozen=True)
class _Balance:
    model: BackoffModel
    derived: Bools | None
    pinned: Bools | None
    sparing: bool
    left: Floats
    """Each context's N, as `alm.smoothing.normalise` defines it and M."""
    completed: list[tuple[Ints, Floats]] = field(default_factory=list)
    """Contexts where derived n-grams fill the vocabulary, with the weights they were derived by."""

    def settle(self, start: int, stop: int) -> None:
        trie, logprobs = self.model.trie, self.model.logprobs
        span = trie.followers(start, stop)
        derived = np.zeros(0, bool) if self.derived is None else self.derived[span]
        filling = derived.any()
        if filling:
            logprobs[span][derived] = -np.inf
        left, lower = leftovers(trie, logprobs, start, stop)
        if filling:
            shorter = logprobs.take(trie.suffixes[span])
            derived_lower = sum_by_context(trie, probabilities_of(shorter) * derived, start, stop)
            lower += derived_lower
        closed = lower < EPSILON
        claimed = probabilities_of(np.minimum(self.model.backoffs[start:stop], 99)) * lower
        claimed[closed] = 0
        off = np.abs(left - claimed) > (_ROUNDING if start != ROOT else EPSILON)
        if (crowded := off & (closed | (left < EPSILON))).any():
            self._scale(crowded, left, claimed, start, stop)
        # Rounded logs cannot show so small an N, yet 0 would make most words impossible.
        left = np.where(~off & (self.sparing | closed | (left < EPSILON)), claimed, left)
        if filling:
            weights = np.where(closed, 1, left / np.maximum(lower, EPSILON))
            with np.errstate(divide="ignore"):
                logs = np.log10(weights)
            logprobs[span][derived] = (trie.spread(logs, start, stop) + shorter)[derived]
            full = np.flatnonzero(~closed & (lower - derived_lower < EPSILON))
            self.completed.append((full + start, logs[full]))
            left = np.where(closed, left, np.maximum(left - weights * derived_lower, 0))
        self.left[start:stop] = left

    def _scale(self, crowded: Bools, left: Floats, claimed: Floats, start: int, stop: int) -> None:
        """Fit unpinned followers, and the mass `claimed` by backing off, into what pins leave."""
        trie = self.model.trie
        span = trie.followers(start, stop)
        logprobs = self.model.logprobs[span]
        free = np.ones(len(logprobs), bool) if self.pinned is None else ~self.pinned[span]
        listed = sum_by_context(trie, probabilities_of(logprobs) * free, start, stop)
        room, wanted = np.maximum(left + listed, 0), listed + claimed
        crowded &= wanted > 0
        scales = np.divide(room, wanted, out=np.ones(len(room)), where=crowded)
        with np.errstate(divide="ignore"):
            logprobs[free] += trie.spread(np.log10(scales), start, stop)[free]
        left[crowded] = (claimed * scales)[crowded]
