"""The recursion from counts to probabilities, for a whole model and for a part alike."""

from functools import partial

import numpy as np

from alm.ngrams.statistics import Statistics
from alm.runtime.arrays import Array, Floats, Ints
from alm.runtime.kernels import kernel_over
from alm.runtime.report import notice
from alm.runtime.threads import blocks, for_blocks
from alm.smoothing.kneser_ney import FALLBACK, modified_discounts


def tell_of_fallback(counts_of_counts: Ints) -> None:
    orders = range(1, len(counts_of_counts))
    if failed := [str(n) for n in orders if modified_discounts(counts_of_counts[n]) is None]:
        notice(
            f"order{'s' * (len(failed) > 1)} {', '.join(failed)}: too little or too repetitive "
            "text (duplicated lines?) to estimate discounts; they fall back to 0.5, 1 and 1.5"
        )


def estimate(statistics: Statistics) -> tuple[Floats, Floats]:
    """Interpolated modified Kneser-Ney: log10 probabilities of nodes, and back-offs of contexts.

    p(w|h) = (c - D(c)) / T + g p(w|h'), where g = (sum of the followers' D) / T is h's back-off.
    """
    trie, suffixes = statistics.trie, statistics.trie.suffixes
    probabilities = np.empty(len(trie), np.float32)
    backoffs = np.empty(trie.contexts, np.float32)
    probabilities[0] = 1 / (statistics.word_count - 1)  # <s> is never predicted

    def interpolate(discounts: Floats, start: int, stop: int) -> None:
        scales = np.empty(stop - start, np.float32)
        sums = statistics.followers(start, stop).reshape(-1)
        _weigh(scales, backoffs[start:stop], sums, discounts)
        span = slice(trie.first[start], trie.first[stop])
        _interpolate(
            probabilities[span],
            statistics.adjusted[span],
            discounts,
            trie.spread(scales, start, stop),
            trie.spread(backoffs[start:stop], start, stop),
            probabilities.take(suffixes[span]),
        )

    for n in range(1, trie.order + 1):
        discounts = modified_discounts(statistics.counts_of_counts[n])
        step = partial(interpolate, FALLBACK if discounts is None else discounts)
        for_blocks(step, trie.context_blocks(n))
    for values in (probabilities, backoffs):
        for_blocks(partial(_take_logs, values), blocks(0, len(values), 1 << 20))
    probabilities[statistics.vocabulary.bos + 1] = -np.inf
    return probabilities, backoffs


def _take_logs(values: Floats, start: int, stop: int) -> None:
    np.log10(values[start:stop], out=values[start:stop])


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
        share = (counts[i] - discounts[min(counts[i], 3)]) * scales[i]
        out[i] = share + (1.0 * weights[i]) * lower[i]  # in 64 bits, compiled or not
