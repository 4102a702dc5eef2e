"""The decoder: the best path through a lattice under any model, and each alternative's posterior.

It is exact, but for two limits that bound time and memory; see MAX_ARCS and MARGIN.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from alm.model.interface import NO_DOCUMENTS, LanguageModel
from alm.runtime.arrays import Floats, Ints
from alm.runtime.errors import UsageError
from alm.tasks.lattice import Lattice, ranks_of
from alm.tasks.trellis import Trellis, arc_bounds
from alm.text.tokens import BOS_FORM

MAX_ARCS = 1 << 12
"""Where `order` slots in a row offer more combinations, a pass with bigrams thins them first."""
PIECE_ARCS = 1 << 20
MARGIN = 200
"""A lattice is searched in pieces. One that cuts a sentence sees this many slots past the cut."""
ZERO = -99.0
"""Stands for the log of 0, so that a word that no path can score leaves the others a choice."""
_LARGEST_WEIGHT = 1e6


class Decoded(NamedTuple):
    path: Ints
    """The alternative that the best path takes in each slot."""
    posteriors: Floats
    """For each alternative, the share of all paths' probability that goes through it."""


def check_weight(name: str, value: float, *, signed: bool = False) -> None:
    least = -_LARGEST_WEIGHT if signed else 0
    if not least <= value <= _LARGEST_WEIGHT:
        raise UsageError(f"--{name} must be a number from {least:,.0f} to {_LARGEST_WEIGHT:,.0f}")


class Decoder:
    """Decodes one text, lattice after lattice.

    A model with a memory is given the best path of the document's earlier sentences.
    """

    def __init__(self, model: LanguageModel, lm_weight: float = 1.0) -> None:
        check_weight("lm-weight", lm_weight)
        self.model, self._lm_weight = model, lm_weight
        self._history: list[str] = []

    def decode(self, lattice: Lattice, documents: Ints = NO_DOCUMENTS) -> Decoded:
        """`documents` holds the slots at which one starts."""
        whole = Decoded(lattice.slots[:-1].copy(), np.ones(len(lattice.weights)))
        fresh = set(documents.tolist())
        edges = np.concatenate([[0], lattice.openings, [len(lattice)]])
        for start, stop in pairwise(self._cuts(lattice)):
            if start in fresh:
                self._history = []
            if lattice.slots[stop] - lattice.slots[start] > stop - start:
                low = max(start - MARGIN, edges[np.searchsorted(edges, start, "right") - 1])
                high = min(stop + MARGIN, edges[np.searchsorted(edges, stop)])
                slots = low + self._near_choices(lattice.sizes[low:high])
                piece, alternatives = lattice.cut(slots), lattice.alternatives(slots)
                path, posteriors = self._search(piece, self.model.order)
                first, last = np.searchsorted(slots, [start, stop])
                inner = slice(piece.slots[first], piece.slots[last])
                whole.path[slots[first:last]] = alternatives[path[first:last]]
                whole.posteriors[alternatives[inner]] = posteriors[inner]
            if self.model.memory:
                self._remember(lattice.forms, lattice.words_of(whole.path[start:stop]))
        return whole

    def _near_choices(self, sizes: Ints) -> Ints:
        """The slots that share an n-gram with a choice. The others score the same on every path."""
        near = (choices := sizes > 1).copy()
        for step in range(1, self.model.order):
            near[step:] |= choices[:-step]
            near[:-step] |= choices[step:]
        return np.flatnonzero(near)

    def _cuts(self, lattice: Lattice) -> list[int]:
        work = np.cumsum(arc_bounds(lattice, self.model.order).clip(max=MAX_ARCS))
        cuts = np.flatnonzero(np.diff(work // PIECE_ARCS)) + 1
        if self.model.memory:
            cuts = np.append(cuts, lattice.openings)
        return sorted({0, *cuts.tolist(), len(lattice)})

    def _remember(self, forms: Sequence[str], ids: Ints) -> None:
        self._history += map(forms.__getitem__, ids[ids != BOS_FORM].tolist())
        del self._history[: -self.model.memory]

    def _search(self, lattice: Lattice, order: int) -> Decoded:
        crowded = arc_bounds(lattice, order) > MAX_ARCS
        if order == 1 or not crowded.any():
            return self._exact(lattice, order)
        # A crowded slot's arcs come from the `order` slots that end with it.
        thinned = np.convolve(crowded, np.ones(order))[order - 1 :] > 0
        most = max(2, math.floor(MAX_ARCS ** (1 / order) + 1e-9))
        rough = self._search(lattice, min(order - 1, 2))
        keep = ranks_of(rough.posteriors, lattice.slots) < most
        keep |= np.repeat(~thinned, lattice.sizes)
        lattice, kept = lattice.select(keep), np.flatnonzero(keep)
        while arc_bounds(lattice, order).max() > MAX_ARCS:
            order -= 1
        path, posteriors = self._exact(lattice, order)
        spread = np.zeros(len(keep))
        spread[kept] = posteriors
        return Decoded(kept[path], spread)

    def _exact(self, lattice: Lattice, order: int) -> Decoded:
        trellis = Trellis.of(lattice, order)
        logprobs = self.model.score_ngrams(lattice.forms, trellis.ngrams, self._history)
        return Decoded(*trellis.search(self._lm_weight * np.fmax(logprobs, ZERO)))
