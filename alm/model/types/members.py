"""Word classes and their members, and the members as arcs that read one word each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from alm.ngrams.vocabulary import Vocabulary, fold
from alm.runtime.arrays import Array, Bools, Floats, Ints, offsets_of

BETWEEN = 0
"""The node at which one member has ended and the next has not begun."""


@dataclass(frozen=True, eq=False)
class WordClasses:
    """A member is one word or several. The probabilities of a class's members sum to 1."""

    names: list[str]
    classes: Ints
    """Each member's index in `names`."""
    probabilities: Floats
    lengths: Ints
    words: list[str]
    """Of all the members, end to end."""

    @cached_property
    def starts(self) -> Ints:
        return offsets_of(self.lengths)[:-1]

    @property
    def longest(self) -> int:
        return int(self.lengths.max())

    def select(self, kept: Bools) -> WordClasses:
        """The marked members, and the classes that have any."""
        if kept.all():
            return self
        keep = np.bincount(self.classes[kept], minlength=len(self.names)) > 0
        return WordClasses(
            list(compress(self.names, keep.tolist())),
            offsets_of(keep)[self.classes[kept]],
            self.probabilities[kept],
            self.lengths[kept],
            list(compress(self.words, np.repeat(kept, self.lengths).tolist())),
        )

    def columns(self) -> Iterator[tuple[Ints, Ints]]:
        """For the first word, the second…: the members that have one, and its place in `words`."""
        for column in range(self.longest):
            members = np.flatnonzero(self.lengths > column)
            yield members, self.starts[members] + column

    def arcs(self, keep_case: bool) -> Arcs:
        if keep_case not in self._arcs:
            self._arcs[keep_case] = Arcs(self, keep_case)
        return self._arcs[keep_case]

    @cached_property
    def _arcs(self) -> dict[bool, Arcs]:
        return {}


def label_of(name: str) -> str:
    """What a model calls a class: `[DAY]` for `DAY`, which could be taken for a word."""
    return f"[{name}]" if name.isalpha() else name


class Arcs:
    """A node is BETWEEN, or the first words of some members of a class.

    An arc out of BETWEEN starts a class, and weighs the share of the class that goes this way. An
    arc out of another node weighs its share of that node. The node `anywhere` is for a context
    that is cut short: its arcs read any word of a member, and weigh their share of the class.
    """

    def __init__(self, classes: WordClasses, keep_case: bool) -> None:
        folded = fold(classes.words, keep_case)
        self.vocabulary = Vocabulary.of(folded)
        self.numbers = self.vocabulary.find(folded)
        """Of `classes.words`."""
        self.anywhere = int(classes.longest > 1)
        columns = [np.concatenate(column) for column in zip(*self._parts(classes), strict=True)]
        keys = self._keys(*columns[:2])
        order = np.argsort(keys, kind="stable")
        self._sorted_keys = keys[order]
        self.words, self.classes, self.weights, self.targets = (c[order] for c in columns[1:])
        """`classes` is -1 for an arc that starts none."""
        self.readings = np.bincount(self.numbers, minlength=len(self.vocabulary))
        """For each word: 0 if it is in no member, 1 if it is all of one and in no other."""
        self.readings[self.numbers[np.repeat(classes.lengths > 1, classes.lengths)]] = 2

    def leaving(self, nodes: Ints, words: Ints) -> tuple[Ints, Ints]:
        """The first arc by which each node reads each word, and how many do; none reads -1."""
        keys = np.where(words < 0, -1, self._keys(nodes, words))
        first = np.searchsorted(self._sorted_keys, keys)
        return first, np.searchsorted(self._sorted_keys, keys, "right") - first

    def out_of(self, node: int) -> slice:
        bounds = self._keys(np.array([node, node + 1]), np.zeros(2, int))
        return slice(*np.searchsorted(self._sorted_keys, bounds).tolist())

    def _keys(self, nodes: Ints, words: Ints) -> Ints:
        return nodes.astype(np.int64) * len(self.vocabulary) + words

    def _parts(self, classes: WordClasses) -> Iterator[tuple[Array, ...]]:
        """Columns of source, word, class, weight and target."""
        # Of each member: the node that its words so far lead to, and its share of the class.
        nodes, masses = np.full(len(classes.classes), BETWEEN), np.ones(len(classes.classes))
        free = self.anywhere + 1
        for column, (members, places) in enumerate(classes.columns()):
            words, goes_on = self.numbers[places], classes.lengths[members] > column + 1
            keys = self._keys((nodes if column else classes.classes)[members], words)
            _, firsts, arcs = np.unique(2 * keys + goes_on, return_index=True, return_inverse=True)
            shares = np.bincount(arcs, classes.probabilities[members])
            targets = np.where(goes_on[firsts], free + np.arange(len(firsts)), BETWEEN)
            free += len(firsts)
            sample, words = members[firsts], words[firsts]
            own = classes.classes[sample]
            started = np.full(len(own), -1) if column else own
            yield nodes[sample], words, started, shares / masses[sample], targets
            if self.anywhere:
                yield np.full(len(own), self.anywhere), words, own, shares, targets
            nodes[members], masses[members] = targets[arcs], shares[arcs]
