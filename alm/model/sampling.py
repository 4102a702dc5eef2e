"""Drawing the next word of many contexts at once, without scoring the vocabulary.

A draw depends on nothing but its context, its `key` and its `turn`: not on the draws beside it,
nor on the form of the model.
"""

import numpy as np

from alm.model.followers import Levels, backs_off
from alm.runtime import memory
from alm.runtime.arrays import Array, Ints, offsets_of, ranges
from alm.runtime.kernels import inline, kernel_over
from alm.runtime.machine import wrapping_multiply
from alm.runtime.threads import balanced_blocks

NO_WORD = -1

_TRIES = 50
_FULL = 2.0**62
# SplitMix64's constants, as signed numbers.
_GAMMA, _MIX_1, _MIX_2 = -0x61C8864680B583EB, -0x40A7B892E31B1A47, -0x6B2FB644ECCEEE15


class Sampler:
    """Draws words in proportion to p^(1/T). A level is weighed when a chain first has it."""

    def __init__(self, levels: Levels, temperature: float) -> None:
        self.levels, self._temperature = levels, temperature
        self._running = memory.empty(len(levels.words), np.int64)
        """Within each level, the running sum of its words' weights."""
        self._masses = memory.empty(len(levels.backoffs), np.float64)
        """The log of each level's sum of p^(1/T)."""
        self._weighed = memory.zeros(len(levels.backoffs), bool)

    def draw(self, chains: Ints, banned: Ints, keys: Ints, turn: int) -> Ints:
        """A word for each chain, or NO_WORD if all but the banned have the probability zero."""
        words = self._try(chains, banned, keys, 2 * turn)
        if len(failed := np.flatnonzero(words == NO_WORD)):
            distinct, which = np.unique(chains[failed], axis=0, return_inverse=True)
            for i, chain in enumerate(distinct):
                logprobs, rows = self.levels.distribution(chain), failed[which.reshape(-1) == i]
                logprobs[banned] = -np.inf
                plain = Sampler(Levels.of(self.levels.vocabulary, logprobs), self._temperature)
                alone = np.zeros((len(rows), 1), np.int32)
                words[rows] = plain._try(alone, banned, keys[rows], 2 * turn + 1)
        return words

    def _try(self, chains: Ints, banned: Ints, keys: Ints, turn: int) -> Ints:
        """Choose a level by its mass times the back-offs above it, and draw from it. Start again
        if a longer level lists that word. Under interpolation one try in `order` succeeds at least.
        """
        levels, listed = self.levels, chains >= 0
        if len(fresh := chains[listed & ~self._weighed[chains]]):
            self._weigh(np.unique(fresh))
        masses = np.where(listed, self._masses[chains], -np.inf)
        masses += levels.weights(chains) / self._temperature
        shares = np.cumsum(_scaled(masses, masses.max(axis=1, keepdims=True), 1), axis=1)
        words = np.full(len(chains), NO_WORD, np.int32)
        arrays = levels.first, levels.words, self._running
        _draw(words, chains.reshape(-1), shares.reshape(-1), banned, keys, turn, *arrays)
        return words

    def _weigh(self, fresh: Ints) -> None:
        """Weights are whole numbers, so that their sums owe nothing to the levels beside them."""
        first, temperature = self.levels.first, self._temperature
        self._masses[fresh], self._weighed[fresh] = -np.inf, True
        fresh = fresh[first[fresh] < first[fresh + 1]]
        fans = first[fresh + 1] - first[fresh]
        for start, stop in balanced_blocks(offsets_of(fans), 0, len(fresh)):
            some, sizes = fresh[start:stop], fans[start:stop]
            places, heads = ranges(first[some], sizes), offsets_of(sizes)[:-1]
            logprobs = self.levels.logprobs[places].astype(float)
            peaks, units = np.maximum.reduceat(logprobs, heads), _FULL / sizes
            shares = _scaled(logprobs, peaks.repeat(sizes), temperature)
            weights = (shares * units.repeat(sizes)).astype(np.int64)
            totals = np.add.reduceat(weights, heads)
            weights[heads[1:]] -= totals[:-1]
            self._running[places] = np.cumsum(weights)
            self._masses[some] = peaks / temperature + np.log10(np.maximum(totals / units, 1))


def _scaled(logs: Array, peaks: Array, temperature: float) -> Array:
    """(p / peak)^(1/T), and 0 under a peak of zero."""
    scaled: Array = np.exp((logs - np.maximum(peaks, -1e300)) * (np.log(10) / temperature))
    return scaled


@inline
def _uniform(key: int, count: int) -> float:
    """The number at this count in the key's stream, from 0 up to 1."""
    bits = key ^ wrapping_multiply(count, _GAMMA)
    bits = wrapping_multiply(bits ^ bits >> 30 & (1 << 34) - 1, _MIX_1)
    bits = wrapping_multiply(bits ^ bits >> 27 & (1 << 37) - 1, _MIX_2)
    return ((bits ^ bits >> 31 & (1 << 33) - 1) >> 11 & (1 << 53) - 1) / (1 << 53)


@inline
def _passing(running: Array, low: int, high: int, share: float) -> int:
    """The first place in `low:high` whose running sum is over this share of the last."""
    point, high = share * running[high - 1], high - 1
    while low < high:
        middle = low + high >> 1
        if running[middle] > point:
            high = middle
        else:
            low = middle + 1
    return low


@kernel_over(1)
def _draw(
    drawn: Array,
    chains: Array,
    shares: Array,
    banned: Array,
    keys: Array,
    turn: int,
    first: Array,
    words: Array,
    running: Array,
) -> None:
    width = len(chains) // len(drawn)
    for row in range(len(drawn)):
        base, end = row * width, (row + 1) * width
        for attempt in range(_TRIES if shares[end - 1] > 0 else 0):
            count = 2 * (turn * _TRIES + attempt)
            at = _passing(shares, base, end, _uniform(keys[row], count))
            level, share = chains[at], _uniform(keys[row], count + 1)
            word = words[_passing(running, first[level], first[level + 1], share)]
            allowed = True
            for other in banned:
                allowed &= word != other
            if allowed and backs_off(word, chains[base:end], at - base, first, words):
                drawn[row] = word
                break
