"""Drawing the next word from a back-off model, without scoring its vocabulary."""

import math
from collections.abc import Collection, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from alm.model.followers import NEVER_NEXT, Context, Followers, Level, likeliest
from alm.runtime.arrays import Floats

_TRIES = 50
_CACHED_WORDS = 1 << 23
_OVERHEAD = 64  # of one cached level, in words


class Urn(NamedTuple):
    """A level's words, each with the weight p^(1/T)."""

    level: Level
    running: Floats
    mass: float
    """The log of all the weights' sum."""

    @classmethod
    def of(cls, level: Level, temperature: float) -> "Urn":
        if (peak := float(level.logprobs.max(initial=-np.inf))) == -math.inf:
            return cls(level, level.logprobs[:0], peak)
        running = np.cumsum(10 ** ((level.logprobs.astype(np.float64) - peak) / temperature))
        return cls(level, running, peak / temperature + math.log10(running[-1]))

    def draw(self, random: Random) -> str:
        point = random.random() * self.running[-1]
        return self.level.word(int(self.running.searchsorted(point, "right")))


class Sampler:
    def __init__(self, followers: Followers, temperature: float) -> None:
        self._followers, self._temperature = followers, temperature
        self._urns: dict[Context, Urn | None] = {}
        self._held = 0

    def draw(self, context: Sequence[str], random: Random, banned: Collection[str]) -> str | None:
        urns = [self._urn(suffix) for suffix in self._followers.suffixes(context)]
        return draw([urn for urn in urns if urn is not None], self._temperature, random, banned)

    def _urn(self, context: Context) -> Urn | None:
        if context not in self._urns:
            if self._held > _CACHED_WORDS:
                self._urns, self._held = {}, 0
            level = self._followers.level(context)
            self._urns[context] = level and Urn.of(level, self._temperature)
            self._held += _OVERHEAD + (len(level.words) if level else 0)
        return self._urns[context]


def draw(
    urns: Sequence[Urn], temperature: float, random: Random, banned: Collection[str]
) -> str | None:
    """A word in proportion to p^(1/T), given a context's urns from the longest; None if none can.

    Choose an urn by its mass times the back-offs above it, draw from it, and start again if a
    longer context lists that word. Under interpolation at least one try in `order` succeeds.
    """
    masses, weight = [], 0.0
    for urn in urns:
        masses.append(urn.mass + weight / temperature)
        weight += urn.level.backoff
    if (peak := max(masses)) == -math.inf:
        return None
    shares = [10 ** (mass - peak) for mass in masses]
    for _ in range(_TRIES):
        [at] = random.choices(range(len(urns)), shares)
        word = urns[at].draw(random)
        if not (word in NEVER_NEXT or word in banned or (at and urns[at - 1].level.holds(word))):
            return word
    levels = [urn.level for urn in urns]
    ranked = likeliest(levels, len(levels[-1].words))
    return choose([(w, p) for w, p, _ in ranked if w not in banned], temperature, random)


def choose(ranked: Sequence[tuple[str, float]], temperature: float, random: Random) -> str | None:
    """One of some words that come with their log probabilities, the highest first."""
    if not ranked or not temperature:
        return ranked[0][0] if ranked else None
    weights = [10 ** ((logprob - ranked[0][1]) / temperature) for _, logprob in ranked]
    return random.choices(ranked, weights)[0][0]
