"""Back-off weights that make every context sum to 1.

Over the listed followers w of a context h, whose shorter form is h':

    N = 1 - sum p(w|h),  M = 1 - sum p(w|h'),  bow(h) = N / M.

The trie must hold the suffix of each of its n-grams. `<s>` must have the probability 0, and some
word must not.
"""

from functools import partial

import numpy as np

from alm.ngrams.trie import ROOT, Trie
from alm.runtime import memory
from alm.runtime.arrays import Array, Floats
from alm.runtime.kernels import kernel
from alm.runtime.threads import for_blocks

EPSILON = 3e-6
"""Less mass than this is what rounded logs leave over, and counts as none."""

_LN10 = float(np.log(10))


def probabilities_of(logprobs: Floats) -> Floats:
    """10 to the power of each, in 64 bits."""
    values: Floats = np.multiply(logprobs, _LN10, dtype=np.float64)
    return np.exp(values, out=values)


def sum_by_context(trie: Trie, values: Array, start: int, stop: int) -> Floats:
    """For each context in `start:stop`, the 64-bit sum of `values`, one for each follower."""
    sums = np.empty(stop - start)
    _sum_runs(values, trie.first[start : stop + 1], sums)
    return sums


def leftovers(trie: Trie, logprobs: Floats, start: int, stop: int) -> tuple[Floats, Floats]:
    """N and M of the contexts `start:stop`. The root has nothing to back off to: its M is 0."""
    span = trie.followers(start, stop)
    left = 1 - sum_by_context(trie, probabilities_of(logprobs[span]), start, stop)
    return left, _lower_leftovers(trie, logprobs, start, stop)


def renormalise(
    trie: Trie, logprobs: Floats, left: Floats | None = None, *, least: float = 0
) -> Floats:
    """The log10 back-off of every context, as float32, worked out shortest history first.

    Where no weight can make a context sum to 1, its followers are scaled to do so, *in place* in
    `logprobs`: if M is 0 (the weight is then 1; so too for unigrams), or N is negative (the weight
    is then 0). `left` gives each context's N where the caller knows it better than rounded logs do.
    `least` is for a model known to leave mass in every context: no N is then taken to be below it.
    """
    backoffs = memory.empty(trie.contexts, np.float32)
    for n in range(1, trie.order + 1):
        for_blocks(partial(_weigh, trie, logprobs, left, least, backoffs), trie.context_blocks(n))
    return backoffs


def _lower_leftovers(trie: Trie, logprobs: Floats, start: int, stop: int) -> Floats:
    suffixes = trie.suffixes[trie.followers(start, stop)]
    left = 1 - sum_by_context(trie, probabilities_of(logprobs.take(suffixes)), start, stop)
    if start == ROOT:
        left[:1] = 0
    return left


def _weigh(
    trie: Trie,
    logprobs: Floats,
    known: Floats | None,
    least: float,
    backoffs: Floats,
    start: int,
    stop: int,
) -> None:
    if known is None:
        left, lower = leftovers(trie, logprobs, start, stop)
        rounded = np.where(np.abs(left) < EPSILON, 0, left)
        left = np.where(lower < EPSILON, rounded, np.maximum(left, least)) if least else rounded
    else:
        left, lower = known[start:stop], _lower_leftovers(trie, logprobs, start, stop)
    closed = lower < EPSILON
    with np.errstate(divide="ignore", invalid="ignore"):
        backoffs[start:stop] = np.log10(np.where(closed, 1, np.maximum(left, 0) / lower))
    scaled = np.where(closed, (left != 0) & (left < 1), left < 0)
    if scaled.any():
        shifts = np.log10(np.where(scaled, 1 - left, 1))
        logprobs[trie.followers(start, stop)] -= trie.spread(shifts, start, stop)
    # Followers that are all impossible, yet are all that h' allows, can only repeat h'.
    for context in (np.flatnonzero(closed & (left >= 1)) + start).tolist():
        span = slice(trie.first[context], trie.first[context + 1])
        logprobs[span] = logprobs[trie.suffixes[span]]


@kernel
def _sum_runs(values: Array, first: Array, sums: Array) -> None:
    for i in range(len(sums)):
        total = 0.0
        for place in range(first[i] - first[0], first[i + 1] - first[0]):
            total += values[place]
        sums[i] = total
