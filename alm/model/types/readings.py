"""The forward algorithm over the ways to read words as classes, for many sequences in step."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from alm.model.interface import PAD, LanguageModel, indexed
from alm.model.types.logs import logs_of
from alm.model.types.members import BETWEEN, Arcs
from alm.ngrams.vocabulary import fold
from alm.runtime.arrays import Bools, Floats, Ints, ranges
from alm.runtime.errors import DataError
from alm.smoothing.normalise import probabilities_of
from alm.text.tokens import BOS_FORM, MARKERS, UNK_FORM

MAX_STATES = 1 << 21
"""Alive at one word. A batch with more is split; one sequence with more is refused."""
_MOST_SEQUENCES = 1 << 17


@dataclass(frozen=True, eq=False)
class Lexicon:
    """How each of some forms can be read. A label is a token of the class n-gram model."""

    labels: list[str]
    """The markers, the classes in their order, then words that stand for themselves."""
    members: Ints
    """Each form's number among the members' words, or -1."""
    own: Ints
    """The label as which it stands for itself, or -1."""
    unknown: Bools
    simple: Bools
    """Whether it has one reading, which takes no other word along."""

    @classmethod
    def of(cls, forms: Sequence[str], base: LanguageModel, names: list[str], arcs: Arcs) -> Lexicon:
        words = fold(forms, base.settings.keep_case)
        members = arcs.vocabulary.find(words)
        named = np.fromiter(map(set(names).__contains__, words), bool, len(words))
        plain = base.knows(forms) & ~named
        plain[: len(MARKERS)] = True
        labels, numbers = indexed([*names, *compress(words, plain.tolist())])
        own = np.full(len(forms), -1)
        own[plain] = numbers[len(names) :]
        unknown = ~plain & (members < 0)
        unknown[UNK_FORM] = True
        own[unknown], members[unknown] = UNK_FORM, arcs.vocabulary.unk
        readings = np.where(members < 0, 0, arcs.readings[members]) + (own >= 0)
        return cls(labels, members, own, unknown, readings == 1)


class States(NamedTuple):
    sequences: Ints
    nodes: Ints
    contexts: Ints
    """A row of the last labels."""
    weights: Floats
    """They sum to 1 within a sequence."""

    def take(self, which: Ints | Bools) -> States:
        return States(
            self.sequences[which], self.nodes[which], self.contexts[which], self.weights[which]
        )


class _CrowdedError(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Forward:
    """p(w|h) is the summed probability of the readings of hw, over that of the readings of h.

    After a word that no reading allows, the sequence starts afresh from that word.
    """

    base: LanguageModel
    arcs: Arcs
    lexicon: Lexicon
    words_per_label: float
    """On average; it scales the arcs out of `anywhere` to sum to 1."""

    def score(self, ids: Ints, starts: Ints, sizes: Ints) -> Floats:
        """The log probability of each token of the sequences `ids[start : start + size]`."""
        if len(starts) <= _MOST_SEQUENCES:
            try:
                return logs_of(self._run(ids, starts, sizes)[0])
            except _CrowdedError:
                pass
        halves = np.array_split(np.arange(len(starts)), 2)
        return np.concatenate([self.score(ids, starts[half], sizes[half]) for half in halves])

    def states_after(self, ids: Ints) -> States:
        return self._run(ids, np.zeros(1, int), np.array([len(ids)]))[1]

    def _run(self, ids: Ints, starts: Ints, sizes: Ints) -> tuple[Floats, States]:
        probabilities, places = np.zeros(sizes.sum()), np.cumsum(sizes) - sizes
        live, states = np.arange(len(starts)), self._fresh(np.arange(len(starts)))
        for step in range(sizes.max(initial=0)):
            live, states = live[sizes[live] > step], states.take(sizes[states.sequences] > step)
            states = self._advanced(states, ids[starts[states.sequences] + step])
            totals = np.bincount(np.searchsorted(live, states.sequences), states.weights, len(live))
            probabilities[places[live] + step] = totals
            if len(dead := live[totals == 0]):
                again = self._advanced(self._fresh(dead), ids[starts[dead] + step])
                states = _joined(states, again, self._fresh(np.setdiff1d(dead, again.sequences)))
            states = _merged(states)
            which = np.searchsorted(live, states.sequences)
            states.weights[:] /= np.bincount(which, states.weights)[which]
        return probabilities, states

    def _fresh(self, sequences: Ints) -> States:
        contexts = np.full((len(sequences), self.base.order - 1), PAD)
        nodes = np.full(len(sequences), self.arcs.anywhere)
        return States(sequences, nodes, contexts, np.ones(len(sequences)))

    def _advanced(self, states: States, forms: Ints) -> States:
        """Every way in which each state can read its form."""
        arcs, lexicon = self.arcs, self.lexicon
        first, fans = arcs.leaving(states.nodes, lexicon.members[forms])
        if fans.sum() > MAX_STATES:
            if states.sequences.min() < states.sequences.max():
                raise _CrowdedError
            raise DataError(f"a word has over {MAX_STATES:,} readings; use a lower-order model")
        taken = ranges(first, fans)
        plain = np.flatnonzero((states.nodes <= arcs.anywhere) & (lexicon.own[forms] >= 0))
        after = states.take(np.append(np.repeat(np.arange(len(fans)), fans), plain))
        started = np.where(arcs.classes[taken] < 0, -1, arcs.classes[taken] + len(MARKERS))
        labels = np.append(started, lexicon.own[forms[plain]])
        after.weights[: len(taken)] *= arcs.weights[taken]
        after.weights[after.nodes == arcs.anywhere] /= self.words_per_label
        after.nodes[: len(taken)], after.nodes[len(taken) :] = arcs.targets[taken], BETWEEN
        rows = np.column_stack([after.contexts, labels])
        if (scored := labels > BOS_FORM).any():
            logprobs = self.base.score_ngrams(lexicon.labels, rows[scored])
            after.weights[scored] *= probabilities_of(logprobs)
        after.contexts[labels >= 0] = rows[labels >= 0, 1:]
        return after.take(after.weights > 0)


def _joined(*parts: States) -> States:
    return States(*map(np.concatenate, zip(*parts, strict=True)))


def _merged(states: States) -> States:
    """With those that have the same future summed."""
    keys = np.vstack([states.contexts.T, states.nodes, states.sequences])
    order = np.lexsort(keys)
    keys = keys[:, order]
    firsts = np.flatnonzero(np.append(True, (keys[:, 1:] != keys[:, :-1]).any(axis=0)))
    weights = np.add.reduceat(states.weights[order], firsts)
    return states.take(order[firsts])._replace(weights=weights)
