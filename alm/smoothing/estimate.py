"""The recursion from counts to probabilities, for a whole model and for a part alike.

p(w|h) = f + g p(w|h'), with 1 / V below unigrams. Interpolated, g is the mass that h's followers
leave, and is h's back-off too. Backed off, g is 0 above unigrams, and back-offs come afterwards.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from alm.ngrams.trie import Trie
from alm.runtime import memory
from alm.runtime.arrays import Array, Bools, Floats, Ints
from alm.runtime.kernels import kernel_over
from alm.runtime.report import notice
from alm.runtime.threads import blocks, for_blocks
from alm.smoothing.evidence import Evidence
from alm.smoothing.method import Smoothing
from alm.smoothing.normalise import renormalise
from alm.smoothing.shares import Shares

type Terms = tuple[Array, Floats, Floats, Floats]
"""For some contexts: their followers' c, the table of D, and each context's 1 / Z and g."""

# The least N of a smoothed context: rounded logs must not make an unseen word impossible.
_LEAST_LEFT = 1e-7


def tell_of_fallback(counts_of_counts: Ints, smoothing: Smoothing) -> None:
    orders = range(1, len(counts_of_counts))
    if failed := [str(n) for n in orders if smoothing.closed_form(counts_of_counts[n], n) is None]:
        *others, last = (f"{value:g}" for value in smoothing.fallback[1:] or [0])
        notice(
            f"order{'s' * (len(failed) > 1)} {', '.join(failed)}: too little or too repetitive "
            "text (duplicated lines?) to estimate discounts; they fall back to "
            f"{', '.join(others)}{' and ' * bool(others)}{last}"
        )


def follower_sums_suffice(smoothing: Smoothing) -> bool:
    """Whether the estimate needs no more of a context than `Evidence.followers` gives."""
    plain = not (smoothing.tuned or smoothing.srilm_unk)
    return smoothing.adjusts_counts and smoothing.interpolates and plain


def estimate(
    evidence: Evidence, smoothing: Smoothing, listed: Bools | None = None
) -> tuple[Trie, Floats, Floats]:
    """The trie, the log10 probabilities of its nodes, and the back-offs of its contexts.

    `listed` marks the n-grams that pass the cut-offs, with all words, prefixes and suffixes. The
    others still count in discounts and totals. Interpolated Kneser-Ney adds their shares to g, as
    KenLM does; the other methods leave p as it is and raise the back-off, as SRILM does.
    """
    trie = evidence.trie
    into_weight = listed if smoothing.adjusts_counts and smoothing.interpolates else None
    logprobs, backoffs = _recurse(evidence, smoothing, into_weight)
    if listed is not None:
        backoffs = memory.compress(backoffs, listed[: trie.contexts])
        trie, logprobs = trie.select(listed), memory.compress(logprobs, listed)
    if not smoothing.interpolates or listed is not into_weight:
        backoffs = renormalise(trie, logprobs, least=_LEAST_LEFT * smoothing.reserves_mass)
    return trie, logprobs, backoffs


def estimate_context(
    counts: Ints, sums: Ints, discounts: Floats, lower: Floats
) -> tuple[Floats, float]:
    """One step, where follower sums suffice: p of a context's followers, and its g. No logs."""
    discounts, [scale, weight] = discounts.take(range(4), mode="clip"), np.empty((2, 1), np.float32)
    _weigh(scale, weight, sums, discounts)
    own = np.empty(len(counts), np.float32)
    _interpolate(own, counts, discounts, scale.repeat(len(own)), weight.repeat(len(own)), lower)
    return own, weight[0]


def _recurse(
    evidence: Evidence, smoothing: Smoothing, listed: Bools | None
) -> tuple[Floats, Floats]:
    """The logs of p and of g."""
    trie = evidence.trie
    from_sums = listed is None and follower_sums_suffice(smoothing)
    # N / M divides small remainders of sums, for which 32 bits are too few.
    probabilities = memory.empty(len(trie), np.float32 if from_sums else np.float64)
    backoffs = memory.empty(trie.contexts, np.float32)
    probabilities[0], suffixes = 1 / evidence.predicted, trie.suffixes

    def interpolate(terms: Callable[[int, int], Terms], start: int, stop: int) -> None:
        counts, discounts, scales, weights = terms(start, stop)
        span = trie.followers(start, stop)
        backoffs[start:stop] = weights
        _interpolate(
            probabilities[span],
            counts,
            discounts,
            trie.spread(scales, start, stop),
            trie.spread(weights, start, stop),
            probabilities.take(suffixes[span]),
        )

    for n in range(1, trie.order + 1):
        shares = Shares(evidence, smoothing, n)
        terms = partial(_from_sums, shares) if from_sums else partial(_in_full, shares, listed)
        for_blocks(partial(interpolate, terms), trie.context_blocks(n))
    probabilities[np.add(evidence.barred, 1)] = 0
    return _logs(probabilities), _logs(backoffs)


def _from_sums(shares: Shares, start: int, stop: int) -> Terms:
    discounts = shares.discounts.take(range(4), mode="clip")
    scales, weights = np.empty((2, stop - start), np.float32)
    _weigh(scales, weights, shares.evidence.followers(start, stop).reshape(-1), discounts)
    return shares.evidence.counts[shares.trie.followers(start, stop)], discounts, scales, weights


def _in_full(shares: Shares, listed: Bools | None, start: int, stop: int) -> Terms:
    own, weights = shares.divide(start, stop, listed)
    return own, np.zeros(4), np.ones(stop - start), weights


def _logs(values: Floats) -> Floats:
    """As float32; in place if they are that already."""
    logs = values if values.dtype == np.float32 else memory.empty(len(values), np.float32)

    def take(start: int, stop: int) -> None:
        with np.errstate(divide="ignore"):
            np.log10(values[start:stop], out=logs[start:stop])

    for_blocks(take, blocks(0, len(values), 1 << 20))
    return logs


@kernel_over(0)
def _weigh(scales: Array, backoffs: Array, sums: Array, discounts: Array) -> None:
    for i in range(len(scales)):
        total, ones, twos, more = sums[4 * i], sums[4 * i + 1], sums[4 * i + 2], sums[4 * i + 3]
        freed = discounts[1] * ones + discounts[2] * twos + discounts[3] * more
        scale = 1 / max(total, 1)
        scales[i], backoffs[i] = scale, freed * scale + (total == 0)


@kernel_over(0)
def _interpolate(
    out: Array, counts: Array, discounts: Array, scales: Array, weights: Array, lower: Array
) -> None:
    for i in range(len(out)):
        share = (counts[i] - discounts[int(min(counts[i], 3))]) * scales[i]
        out[i] = share + (1.0 * weights[i]) * lower[i]  # in 64 bits, compiled or not
