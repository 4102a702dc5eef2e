"""How one order's contexts divide their mass between their followers and the shorter context."""

from functools import cached_property

import numpy as np

from alm.ngrams.trie import ROOT
from alm.runtime.arrays import Bools, Floats, Ints
from alm.smoothing import corrections
from alm.smoothing.evidence import Evidence
from alm.smoothing.method import Smoothing
from alm.smoothing.normalise import EPSILON, sum_by_context


class Shares:
    """Each method takes a range of contexts, and works on all of their followers."""

    def __init__(self, evidence: Evidence, smoothing: Smoothing, n: int) -> None:
        self.evidence, self.smoothing, self.trie = evidence, smoothing, evidence.trie
        self.discounts = smoothing.discounts(evidence.counts_of_counts[n], n)
        self.factors = None
        if smoothing.tuned:
            weights = corrections.for_order(smoothing.tuned, n, self.trie.order)
            self.factors = corrections.factors(weights, corrections.features())

    def cells(self, start: int, stop: int) -> Ints:
        evidence, span = self.evidence, self.trie.followers(start, stop)
        of_words = self._word_bursts.take(self.trie.words[span])
        columns = evidence.counts[span], evidence.occurrences[span], self._bursts(span), of_words
        return corrections.cells_of(*columns, self._lifts(start, stop))

    def untuned(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """Each follower's c - D, and each context's Z."""
        counts = self.evidence.counts[self.trie.followers(start, stop)]
        kept: Floats = counts - self.discounts.take(counts, mode="clip")
        if start == ROOT:
            kept[self.evidence.barred] = 0
        totals = sum_by_context(self.trie, counts, start, stop)
        distinct, words = self._distinct(counts, start, stop), self.evidence.predicted
        return kept, self.smoothing.denominators(totals, distinct, words)

    def split(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """What each follower keeps and what it gives, untuned. Over a context they sum to Z."""
        counts = self.evidence.counts[self.trie.followers(start, stop)]
        kept, denominators = self.untuned(start, stop)
        beyond = denominators - sum_by_context(self.trie, counts, start, stop)
        each = beyond / np.maximum(self._distinct(counts, start, stop), 1)
        return kept, counts - kept + self.trie.spread(each, start, stop) * (counts > 0)

    def divide(self, start: int, stop: int, listed: Bools | None) -> tuple[Floats, Floats]:
        """Each follower's f, and the weight that each context gives to the shorter one's p.

        The shares of followers that are not `listed` go into that weight.
        """
        trie, smoothing, words = self.trie, self.smoothing, self.evidence.predicted
        if self.factors is None:
            kept, denominators = self.untuned(start, stop)
        else:
            (kept, given), cells = self.split(start, stop), self.cells(start, stop)
            kept *= self.factors[0].take(cells)
            given *= self.factors[1].take(cells)
            denominators = sum_by_context(trie, kept + given, start, stop) + self.factors[2]
        if listed is not None:
            kept *= listed[self.trie.followers(start, stop)]
        sums, distinct = sum_by_context(trie, kept, start, stop), self._distinct(kept, start, stop)
        denominators = np.where(sums > 0, denominators, 1)
        left = np.maximum(1 - sums / denominators, 0)

        interpolates, unseen = smoothing.interpolates, words - distinct
        if (
            start == ROOT
            and smoothing.srilm_unk
            and 0 < unseen[0] < EPSILON * words / (left[0] or 1)
        ):
            interpolates = False
        if smoothing.reserves_mass and not interpolates:
            # SRILM adds 1 to the denominator until some mass is left for unseen words.
            denominators += np.ceil(sums / (1 - EPSILON) - denominators).clip(0) * (unseen > 0)
            left = np.maximum(1 - sums / denominators, 0)
        shares = kept / trie.spread(denominators, start, stop)
        if start == ROOT and smoothing.srilm_unk and unseen[0] and not interpolates:
            shares[kept == 0] = left[0] / unseen[0]
            return shares, np.zeros(1)
        return shares, left if interpolates or start == ROOT else np.zeros(len(left))

    def _lifts(self, start: int, stop: int) -> Floats:
        """How many times more frequent each follower is here than after the shorter context."""
        trie, occurrences, span = (
            self.trie,
            self.evidence.occurrences,
            self.trie.followers(start, stop),
        )
        if start == ROOT:
            return np.ones(span.stop - span.start, np.float32)
        shorter = trie.suffixes[start:stop]
        below = np.where(shorter == ROOT, self._tokens, occurrences.take(shorter))
        scales = (below / occurrences[start:stop].clip(1)).astype(np.float32)
        lifts: Floats = trie.spread(scales, start, stop) * occurrences[span].astype(np.float32)
        lifts /= occurrences.take(trie.suffixes[span]).astype(np.float32)
        return lifts

    @cached_property
    def _tokens(self) -> int:
        return int(self.evidence.occurrences[self.trie.level(1)].sum())

    @cached_property
    def _word_bursts(self) -> Floats:
        return self._bursts(self.trie.level(1))

    def _bursts(self, nodes: slice) -> Floats:
        occurrences, documents = self.evidence.occurrences, self.evidence.documents
        return corrections.burstiness(occurrences[nodes], documents[nodes], int(occurrences[ROOT]))

    def _distinct(self, values: Ints | Floats, start: int, stop: int) -> Floats:
        """Only a word can be listed with the count 0."""
        if start == ROOT:
            return np.array([np.count_nonzero(values)], float)
        return np.diff(self.trie.first[start : stop + 1]).astype(float)
