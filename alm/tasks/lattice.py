"""Lattices: a text as a row of slots, each with its alternatives."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alm.model.interface import indexed
from alm.runtime.arrays import Bools, Floats, Ints, offsets_of, ranges
from alm.text.tokens import BOS_FORM, Tokens


@dataclass(frozen=True, eq=False)
class Lattice:
    """A path takes one alternative from each slot. `<s>` may stand anywhere, and costs nothing."""

    forms: Sequence[str]
    """Distinct, and led by MARKERS."""
    slots: Ints
    """The alternatives of slot i are `slots[i] : slots[i + 1]`: one at least."""
    weights: Floats
    """What each alternative adds to a path's log10 score."""
    spans: Ints
    """Alternative a is the words `ids[spans[a] : spans[a + 1]]`: one at least."""
    ids: Ints

    @classmethod
    def of_words(
        cls, tokens: Tokens, places: Ints, words: Sequence[str], which: Ints, weights: Floats
    ) -> Lattice:
        """A slot for each token. Row i offers `words[which[i]]` at the token `places[i]`.

        Places ascend. A token with no row stands for itself.
        """
        forms, numbers = indexed([*tokens.forms, *words])
        sizes = np.bincount(places, minlength=len(tokens.ids))
        offered = np.repeat(sizes > 0, sizes.clip(1))
        ids, all_weights = np.repeat(tokens.ids, sizes.clip(1)), np.zeros(len(offered))
        ids[offered], all_weights[offered] = numbers[len(tokens.forms) :][which], weights
        return cls(forms, offsets_of(sizes.clip(1)), all_weights, np.arange(len(ids) + 1), ids)

    @classmethod
    def of_events(
        cls, tokens: Tokens, places: Ints, events: Sequence[Sequence[str]], which: Ints
    ) -> Lattice:
        """As `of_words`, but row i offers the token with the words `events[which[i]]` before it."""
        forms, numbers = indexed([*tokens.forms, *(word for event in events for word in event)])
        edges = offsets_of(np.array([0, *map(len, events)])) + len(tokens.forms)
        sizes = np.bincount(places, minlength=len(tokens.ids))
        kinds = np.zeros(sizes.clip(1).sum(), np.intp)
        kinds[np.repeat(sizes > 0, sizes.clip(1))] = which + 1
        lengths = np.diff(edges)[kinds] + 1
        spans = offsets_of(lengths)
        ids = np.append(numbers, np.int32(0))[ranges(edges[kinds], lengths)]
        ids[spans[1:] - 1] = np.repeat(tokens.ids, sizes.clip(1))
        return cls(forms, offsets_of(sizes.clip(1)), np.zeros(len(kinds)), spans, ids)

    def __len__(self) -> int:
        return len(self.slots) - 1

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.slots)

    @cached_property
    def openings(self) -> Ints:
        """The slots that hold `<s>` alone. Nothing before one bears on what comes after."""
        firsts = self.spans[self.slots]
        return np.flatnonzero((np.diff(firsts) == 1) & (self.ids[firsts[:-1]] == BOS_FORM))

    def alternatives(self, slots: Ints) -> Ints:
        return ranges(self.slots[slots], self.sizes[slots])

    def cut(self, slots: Ints) -> Lattice:
        """These slots, with only the forms that they use."""
        own = self.alternatives(slots)
        used = Tokens(list(self.forms), self.words_of(own), slots).compacted()
        edges, spans = (
            offsets_of(self.sizes[slots]),
            offsets_of(self.spans[own + 1] - self.spans[own]),
        )
        return Lattice(used.forms, edges, self.weights[own], spans, used.ids)

    def select(self, keep: Bools) -> Lattice:
        """The marked alternatives, of which each slot must have one."""
        lengths = np.diff(self.spans)
        slots, spans = offsets_of(keep)[self.slots], offsets_of(lengths[keep])
        ids = self.ids[np.repeat(keep, lengths)]
        return Lattice(self.forms, slots, self.weights[keep], spans, ids)

    def words_of(self, alternatives: Ints) -> Ints:
        starts = self.spans[alternatives]
        return self.ids[ranges(starts, self.spans[alternatives + 1] - starts)]


def best_of(values: Floats, offsets: Ints) -> Ints:
    """The index of the first largest value in each run `offsets[i] : offsets[i + 1]`."""
    most = np.repeat(np.maximum.reduceat(values, offsets[:-1]), np.diff(offsets))
    best = np.flatnonzero(values == most)
    return best[np.searchsorted(best, offsets[:-1])]


def ranks_of(values: Floats, offsets: Ints) -> Ints:
    """Each value's rank in its run, from 0 for the largest."""
    runs = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    ranks = np.empty(len(values), np.int64)
    ranks[np.lexsort((-values, runs))] = np.arange(len(values)) - offsets[runs]
    return ranks
