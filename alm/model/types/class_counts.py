"""Counts of class n-grams: from text as it is read, or from the counts of words."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from alm.model.types.members import WordClasses, label_of
from alm.ngrams.assembly import assemble, unite
from alm.ngrams.batches import BatchCounter
from alm.ngrams.counts import Counts, narrowed
from alm.ngrams.vocabulary import Vocabulary, fold
from alm.runtime.arrays import Array, Ints, offsets_of
from alm.runtime.errors import DataError
from alm.runtime.kernels import kernel
from alm.text.corpus import Block
from alm.text.encoders import TextEncoder
from alm.text.settings import TextSettings
from alm.text.tokens import MARKERS, Tokens


def count_text(
    blocks: Iterable[Block], classes: WordClasses, settings: TextSettings, order: int
) -> tuple[Counts, list[str]]:
    """The counts, with every class among their words, and how each word is spelled."""
    listed = replace(settings, good_words=(*settings.good_words, *_labels(classes, settings)))
    counts = BatchCounter(listed, order, _ClassEncoder(classes, settings)).count(blocks)
    if not counts.sentences:
        raise DataError("there is nothing to count in the input")
    return counts, _spelled(counts.vocabulary, counts.spellings(), classes, settings)


def regroup(
    counts: Counts, classes: WordClasses, settings: TextSettings
) -> tuple[Counts, list[str]]:
    """As `count_text` gives for the text that `counts` came from."""
    arcs, labels = classes.arcs(settings.keep_case), _labels(classes, settings)
    if arcs.readings.max() > 1:
        word = arcs.vocabulary.words[arcs.readings.argmax()]
        raise DataError(
            f"{word!r} is in several classes or in a longer member, "
            "so the classes cannot be counted from a store; give the text"
        )
    words, numbers = (
        np.array(counts.vocabulary.words, object),
        counts.vocabulary.find(arcs.vocabulary.take(arcs.numbers)),
    )
    words[numbers[numbers >= 0]] = np.array(labels, object)[classes.classes[numbers >= 0]]
    vocabulary = Vocabulary.of([*words, *labels])
    renamed = vocabulary.find(list(words))
    trie, (nodes,) = unite(len(vocabulary), [counts.trie], [renamed])
    sums = np.zeros(len(trie), np.int64)
    np.add.at(sums, nodes, counts.counts.astype(np.int64))
    spellings = np.array(vocabulary.words, object)
    spellings[renamed] = np.array(counts.spellings(), object)
    regrouped = Counts(vocabulary, trie, narrowed(sums), (sums > 0).astype(np.int32))
    return regrouped, _spelled(vocabulary, list(spellings), classes, settings)


def _labels(classes: WordClasses, settings: TextSettings) -> list[str]:
    labels = fold(list(map(label_of, classes.names)), settings.keep_case)
    if len(set(labels)) < len(labels):
        raise DataError("two classes differ only in case, and the model folds case; rename one")
    return labels


def _spelled(
    vocabulary: Vocabulary, spellings: list[str], classes: WordClasses, settings: TextSettings
) -> list[str]:
    for label, name in zip(_labels(classes, settings), classes.names, strict=True):
        spellings[vocabulary.number(label)] = label_of(name)
    return spellings


class _ClassEncoder:
    """Puts its class in place of each member, the longest first from left to right.

    A member of several classes goes to one of them by lot, in proportion to its probabilities.
    """

    def __init__(self, classes: WordClasses, settings: TextSettings) -> None:
        self._inner, self._keep_case = TextEncoder(settings), settings.keep_case
        arcs = classes.arcs(settings.keep_case)
        self._vocabulary = arcs.vocabulary
        self.forms = [*MARKERS, *_labels(classes, settings)]
        self._added = len(classes.names)
        self._numbers = self._vocabulary.find(MARKERS)
        self._random = np.random.default_rng(0)

        columns = list(classes.columns())
        befores = [columns[0][0], *(members for members, _ in columns)]
        levels = [
            (np.searchsorted(before, members), arcs.numbers[places])
            for before, (members, places) in zip(befores, columns, strict=False)
        ]
        self._trie, nodes = assemble(len(self._vocabulary), levels)
        ends = np.zeros(len(classes.classes), np.int64)
        for (members, _), found in zip(columns, nodes, strict=True):
            ends[members] = found
        order = np.argsort(ends, kind="stable")
        # The members that end at a node are `first[node] : first[node + 1]` in this order.
        self._first = offsets_of(np.bincount(ends, minlength=len(self._trie)))
        self._classes = classes.classes[order] + len(MARKERS)
        self._lots = np.append(0, np.cumsum(classes.probabilities[order]))

    def begin(self, text: bytes) -> Callable[[], Tokens]:
        finish = self._inner.begin(text)
        return lambda: self._with_classes(finish())

    def _with_classes(self, tokens: Tokens) -> Tokens:
        new = tokens.forms[len(self._numbers) :]
        self.forms += new
        self._numbers = np.append(self._numbers, self._vocabulary.find(fold(new, self._keep_case)))
        ids = np.where(tokens.ids < len(MARKERS), tokens.ids, tokens.ids + self._added)
        nodes, lengths = self._longest_members(self._numbers[tokens.ids])
        places = np.flatnonzero(nodes)
        ids[places] = self._classes[self._drawn(nodes[places])]
        if self._trie.order == 1:
            return Tokens(self.forms, ids, tokens.lines)
        kept = np.zeros(len(ids), bool)
        _hop(lengths, kept)
        return Tokens(self.forms, ids[kept], offsets_of(kept)[tokens.lines])

    def drop_cache(self) -> None:
        self._inner.drop_cache()

    def _longest_members(self, words: Ints) -> tuple[Ints, Ints]:
        """At each place: the node of the longest member that starts there, or 0; and its length."""
        found, lengths = np.zeros(len(words), np.int64), np.ones(len(words), np.int32)
        places = np.flatnonzero(words >= 0)
        nodes = words[places] + 1
        for length in range(1, self._trie.order + 1):
            whole = self._first[nodes + 1] > self._first[nodes]
            found[places[whole]], lengths[places[whole]] = nodes[whole], length
            if length < self._trie.order:
                # No member holds `</s>`, so none runs past the last token.
                nodes = self._trie.child(nodes, words.take(places + length, mode="clip"))
                places, nodes = places[nodes >= 0], nodes[nodes >= 0]
        return found, lengths

    def _drawn(self, nodes: Ints) -> Ints:
        members, stops = self._first[nodes], self._first[nodes + 1]
        shared = np.flatnonzero(stops - members > 1)
        lots = self._random.uniform(self._lots[members[shared]], self._lots[stops[shared]])
        members[shared] = np.minimum(np.searchsorted(self._lots, lots, "right"), stops[shared]) - 1
        return members


@kernel
def _hop(lengths: Array, starts: Array) -> None:
    place = 0
    while place < len(lengths):
        starts[place] = True
        place += lengths[place]
