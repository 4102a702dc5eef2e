"""What n-grams say about the case of their words, beyond what shorter n-grams already say.

A word is written in one of four ways: in lower case, with one capital, in capitals, or in its
commonest other spelling (`iPhone`). A hint gives log odds for the last three against the first, at
one place of one n-gram. The odds of a token are the sum of the hints of all n-grams around it.

For the word x in `a x b`, the shorter n-grams predict odds(a x) odds(x b) / odds(x). That
prediction is the prior for the counts of `a x b`, and the hint is the step from prior to
posterior. A step that hardly changes the probabilities is dropped, which leaves few.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from alm.ngrams.casings import LOWER, OPENING, TITLE, UPPER, Casings
from alm.ngrams.counts import Counts
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime import memory
from alm.runtime.arrays import Array, Ints, offsets_of
from alm.runtime.kernels import inline, kernel_over
from alm.runtime.threads import for_blocks

OTHER = 3
"""The fourth way, after LOWER, TITLE and UPPER."""
UNITS = 6
"""Odds are whole numbers of 1/UNITS nat."""

_OPENING = 4
_LIMIT = 127
_NEAR = 4
# The most weight and the least change were tuned on books held out of the training text.
_PRIOR_WEIGHTS = 0.25, 8.0
_LEAST_CHANGE = 0.08
_UNSEEN = 0.01

_ODDS = np.exp(np.arange(-3 * _LIMIT, 3 * _LIMIT + 1) / UNITS)


@dataclass(frozen=True, eq=False)
class CaseHints:
    """Only words that were seen written in several ways have hints, the first at their unigram.

    To keep hints, keep `nodes`, `places`, `odds` and `others`; the rest is the model's own.
    """

    vocabulary: Vocabulary
    trie: Trie
    nodes: Ints
    """int32, ascending."""
    places: Ints
    """int8: which word of the n-gram, from 0."""
    odds: Ints
    """int8, a row for each hint: TITLE, UPPER and OTHER."""
    others: Mapping[str, str] = field(default_factory=dict)
    """The OTHER spelling of the words that have hints and such a spelling."""

    @classmethod
    def of(cls, counts: Counts) -> CaseHints:
        """A part of the counts gives the same hints for its n-grams as the whole does."""
        trie = counts.trie
        varied, sums, others = _word_odds(counts)
        numbers = np.flatnonzero(varied)
        found: list[tuple[Ints, Ints, Ints]] = [
            ((numbers + 1).astype(np.int32), np.zeros(len(numbers), np.int8), sums[numbers, 0])
        ]
        shorter: Ints = np.zeros((1, 0, 3), np.int8)
        masks: Ints = varied.astype(np.int32)
        for n in range(2, trie.order + 1):
            masks = _longer_masks(trie, n, masks, varied)
            hints, longer = _level_hints(counts, n, masks, sums, shorter)
            found += hints
            shorter, sums = sums, longer
        nodes, places, odds = (np.concatenate(column) for column in zip(*found, strict=True))
        return cls(counts.vocabulary, trie, nodes, places, odds, others)

    def odds_in(self, words: Ints) -> tuple[Ints, Ints]:
        """The places in a run of word numbers that have hints, and a row of summed odds for each.

        -1 stands for an unknown word.
        """
        sums, hinted = np.zeros((len(words), 3), np.int32), np.zeros(len(words), bool)
        nodes: Ints = np.where(words < 0, -1, words + 1).astype(np.int32)
        # Where the hints of each few nodes start, so that none has to be searched for.
        groups = (len(self.trie) >> _NEAR) + 1
        firsts = offsets_of(np.bincount(self.nodes >> _NEAR, minlength=groups))
        hints = firsts, self.nodes, self.places, self.odds.reshape(-1)
        for n in range(1, min(self.trie.order, len(words)) + 1):
            if n > 1:
                nodes = self.trie.child(nodes[:-1], words[n - 1 :])
            _add_hints(nodes, n, *hints, sums.reshape(-1), hinted)
        return np.flatnonzero(hinted), sums[hinted]


@kernel_over(0)
def _add_hints(
    found: Array,
    n: int,
    firsts: Array,
    nodes: Array,
    places: Array,
    odds: Array,
    sums: Array,
    hinted: Array,
) -> None:
    """`found` holds the n-gram of order n that starts at each token, or -1."""
    for start in range(len(found)):
        node = found[start]
        if node >= 0:
            for hint in range(firsts[node >> _NEAR], firsts[(node >> _NEAR) + 1]):
                if nodes[hint] == node:
                    hinted[start] |= n == 1
                    for way in range(3):
                        sums[3 * (start + places[hint]) + way] += odds[3 * hint + way]


def _ways(casings: Casings, n: int) -> Ints:
    """For each casing of n words, the way in which each word is written, or _OPENING."""
    ways = (casings.codes[:, None] >> 2 * np.arange(n) & 3).astype(np.int8)
    ways[ways == OPENING] = _OPENING
    mixed = np.flatnonzero(casings.codes < 0)
    for row, code in zip(mixed.tolist(), casings.codes[mixed].tolist(), strict=True):
        ways[row] = [
            OTHER if isinstance(shape, str) else _OPENING if shape == OPENING else shape
            for shape in casings.mixed[code]
        ]
    return ways


def _word_odds(counts: Counts) -> tuple[Array, Ints, dict[str, str]]:
    """Which words vary, the odds of every word, and the OTHER spellings."""
    own = counts.casings.within(counts.trie.level(1))
    ways = _ways(own, 1)[:, 0]
    seen = np.zeros((len(counts.vocabulary), 5))
    np.add.at(seen, (own.nodes - 1, ways), own.counts)
    seen[:, LOWER] = counts.word_counts - seen.sum(axis=1)
    varied = np.count_nonzero(seen[:, :_OPENING], axis=1) > 1
    logs = np.log(seen[:, :_OPENING].clip(0) + _UNSEEN)
    odds = np.rint(UNITS * (logs[:, 1:] - logs[:, :1])).clip(-_LIMIT, _LIMIT)
    mixed = own.select((ways == OTHER) & varied[own.nodes - 1])
    spelled = [str(mixed.mixed[code][0]) for code in mixed.codes.tolist()]
    ranked = zip((-mixed.counts).tolist(), spelled, (mixed.nodes - 1).tolist(), strict=True)
    words = counts.vocabulary.words
    others = {words[number]: spelling for _, spelling, number in sorted(ranked, reverse=True)}
    return varied, odds.astype(np.int8)[:, None], others


def _longer_masks(trie: Trie, n: int, masks: Ints, varied: Array) -> Ints:
    """For each n-gram of order n, a bit for each word that varies, from those of its contexts."""
    longer = memory.empty(trie.sizes[n - 1], np.int32)
    contexts, base = trie.starts[n - 1 : n + 1]

    def extend(start: int, stop: int) -> None:
        nodes = trie.followers(start, stop)
        own = trie.spread(masks[start - contexts : stop - contexts], start, stop)
        last = varied[trie.words[nodes]].astype(np.int32)
        longer[nodes.start - base : nodes.stop - base] = own | last << n - 1

    for_blocks(extend, trie.context_blocks(n))
    return longer


def _level_hints(
    counts: Counts, n: int, masks: Ints, below: Ints, further: Ints
) -> tuple[list[tuple[Ints, Ints, Ints]], Ints]:
    """The hints of order n and its summed odds, from those of the two orders below."""
    trie, base = counts.trie, counts.trie.starts[n]
    suffixes = trie.suffixes
    # In a large corpus one odd casing is likely a heading; in a small one it is all there is.
    weight = float(np.clip(math.sqrt(counts.sentences) / 50, *_PRIOR_WEIGHTS))
    sums = memory.zeros(len(masks) * (n < trie.order) * n * 3, np.int8).reshape(-1, n, 3)

    def weigh(start: int, stop: int) -> tuple[Ints, Ints, Ints]:
        nodes = trie.followers(start, stop)
        rows = slice(nodes.start - base, nodes.stop - base)
        prefixes = trie.spread(np.arange(start, stop, dtype=np.int32), start, stop)
        priors = np.zeros((len(prefixes), n, 3), np.int16)
        priors[:, :-1] = below.take(prefixes - trie.starts[n - 1], axis=0)
        priors[:, 1:] += below.take(suffixes[nodes] - trie.starts[n - 1], axis=0)
        priors[:, 1:-1] -= further.take(suffixes[prefixes] - trie.starts[n - 2], axis=0)
        own = counts.casings.within(nodes)
        steps, kept = np.zeros(priors.shape, np.int8), np.zeros(priors.shape[:2], bool)
        _weigh(
            masks[rows],
            counts.counts[nodes].astype(np.float64),
            (own.nodes - nodes.start).astype(np.int64),
            _ways(own, n).reshape(-1),
            own.counts.astype(np.float64),
            n,
            weight,
            priors.reshape(-1),
            _ODDS,
            steps.reshape(-1),
            kept.reshape(-1),
        )
        if len(sums):
            sums[rows] = (priors + steps).clip(-_LIMIT, _LIMIT)
        hinted, places = np.nonzero(kept)
        return (
            (hinted + nodes.start).astype(np.int32),
            places.astype(np.int8),
            steps[hinted, places],
        )

    return for_blocks(weigh, trie.context_blocks(n)), sums


@inline
def _step(odds: float, prior: int) -> int:
    return max(-_LIMIT, min(_LIMIT, math.floor(UNITS * math.log(odds) + 0.5) - prior))


@kernel_over(0)
def _weigh(
    masks: Array,
    totals: Array,
    rows: Array,
    ways: Array,
    counts: Array,
    n: int,
    weight: float,
    priors: Array,
    odds: Array,
    steps: Array,
    kept: Array,
) -> None:
    first = last = 0
    for row in range(len(masks)):
        first = last
        while last < len(rows) and rows[last] == row:
            last += 1
        for place in range(n):
            if not masks[row] >> place & 1:
                continue
            at = 3 * (row * n + place)
            p1 = odds[priors[at] + 3 * _LIMIT]
            p2 = odds[priors[at + 1] + 3 * _LIMIT]
            p3 = odds[priors[at + 2] + 3 * _LIMIT]
            p0 = 1 / (1 + p1 + p2 + p3)
            if first == last and p0 > 1 - _LEAST_CHANGE:
                continue
            p1, p2, p3 = p1 * p0, p2 * p0, p3 * p0
            c1 = c2 = c3 = opening = 0.0
            for entry in range(first, last):
                way, count = ways[entry * n + place], counts[entry]
                c1 += count * (way == TITLE)
                c2 += count * (way == UPPER)
                c3 += count * (way == OTHER)
                opening += count * (way == _OPENING)
            c0 = max(totals[row] - c1 - c2 - c3 - opening, 0.0)
            # A capital that opens a sentence is evidence for LOWER and TITLE alike.
            share, scale = opening / (p0 + p1), 1 / (totals[row] + weight)
            q0 = (c0 + (weight + share) * p0) * scale
            q1 = (c1 + (weight + share) * p1) * scale
            q2 = (c2 + weight * p2) * scale
            q3 = (c3 + weight * p3) * scale
            if abs(q0 - p0) + abs(q1 - p1) + abs(q2 - p2) + abs(q3 - p3) > 2 * _LEAST_CHANGE:
                kept[row * n + place] = True
                steps[at] = _step(q1 / q0, priors[at])
                steps[at + 1] = _step(q2 / q0, priors[at + 1])
                steps[at + 2] = _step(q3 / q0, priors[at + 2])
