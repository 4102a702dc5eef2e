"""The class-based model (Brown and others, 1992): n-grams of classes, which then give words.

Where every word has one reading, p(w|h) = p(class of w | classes of h) p(w | its class). Around
a word that has several, or that is part of a longer member, `Forward` sums over the readings. A
word of the n-gram model that names no class stands for itself.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from alm.model.interface import NO_DOCUMENTS, PAD, LanguageModel, TokenScores, indexed
from alm.model.types.logs import logs_of
from alm.model.types.members import BETWEEN, WordClasses, label_of
from alm.model.types.readings import Forward, Lexicon
from alm.ngrams.trie import MAX_ORDER
from alm.ngrams.vocabulary import Vocabulary, fold
from alm.runtime.arrays import Bools, Floats, Ints, ranges
from alm.runtime.errors import DataError
from alm.smoothing.normalise import probabilities_of
from alm.text.tokens import BOS_FORM, MARKERS, Tokens


class ClassModel(LanguageModel):
    def __init__(self, base: LanguageModel, classes: WordClasses) -> None:
        self.base, self.settings = base, base.settings
        self.classes, self.names = _in_model(base, classes)
        """The classes that the n-gram model knows, and what it calls them."""
        self.arcs = self.classes.arcs(base.settings.keep_case)
        self.order = min(base.order + self.classes.longest - 1, MAX_ORDER)
        # After this many words with one reading each, nothing before them matters.
        self._reach = max(base.order - 1, self.arcs.anywhere)

    def vocabulary(self) -> Vocabulary:
        return self._layout[0]

    def spell(self, words: Sequence[str]) -> list[str]:
        """As the first member that holds the word does, or else as the n-gram model."""
        numbers = self.arcs.vocabulary.find(words)
        places = np.where(numbers < 0, -1, self._first_places[numbers]).tolist()
        plain = iter(self.base.spell([w for w, at in zip(words, places, strict=True) if at < 0]))
        return [next(plain) if at < 0 else self.classes.words[at] for at in places]

    def knows(self, forms: Sequence[str]) -> Bools:
        distinct, ids = indexed(forms)
        known: Bools = ~self._lexicon(distinct).unknown[ids] | (ids < len(MARKERS))
        return known

    def score(
        self, tokens: Tokens, documents: Ints = NO_DOCUMENTS, history: Sequence[str] = ()
    ) -> TokenScores:
        tokens = tokens.compacted()
        ids, lexicon = tokens.ids, self._lexicon(tokens.forms)
        labels, shares = self._first_readings(lexicon)
        logprobs, orders, _ = self.base.score(Tokens(lexicon.labels, labels[ids], tokens.lines))
        logprobs = logprobs + shares[ids]
        if not lexicon.simple.all():
            # A stretch runs from `reach` simple words, or `<s>`, to where it is simple again.
            places = np.arange(len(ids))
            opening = np.maximum.accumulate(np.where(ids == BOS_FORM, places, 0))
            latest = np.maximum.accumulate(np.where(lexicon.simple[ids], -1, places))
            hard = (latest > opening) & (places - latest <= self._reach)
            firsts, stops = np.flatnonzero(np.diff(hard, prepend=0, append=0)).reshape(-1, 2).T
            starts = np.maximum(firsts - self._reach, opening[firsts])
            found = self._forward(lexicon).score(ids, starts, stops - starts)
            logprobs[hard] = found[ranges(starts - firsts, stops - starts) >= 0]
        return TokenScores(logprobs, orders, lexicon.unknown[ids])

    def score_ngrams(
        self, forms: Sequence[str], ngrams: Ints, history: Sequence[str] = ()
    ) -> Floats:
        lexicon, recent = self._lexicon(forms), ngrams[:, -self._reach - 1 :]
        labels, shares = self._first_readings(lexicon)
        logprobs = self.base.score_ngrams(lexicon.labels, np.append(labels, PAD)[recent])
        logprobs = logprobs + shares[ngrams[:, -1]]
        sizes = (ngrams != PAD).sum(axis=1)
        hard = ~np.append(lexicon.simple, True)[recent].all(axis=1) | (sizes <= self.arcs.anywhere)
        if hard.any():
            ends, sizes = (np.flatnonzero(hard) + 1) * ngrams.shape[1], sizes[hard]
            found = self._forward(lexicon).score(ngrams.reshape(-1), ends - sizes, sizes)
            logprobs[hard] = found[np.cumsum(sizes) - 1]
        return logprobs

    def distribution(self, context: Sequence[str], history: Sequence[str] = ()) -> Floats:
        forms, ids = indexed(context)
        lexicon, arcs = self._lexicon(forms), self.arcs
        simple = lexicon.simple[ids].tolist()
        starts = range(len(ids) - self._reach, 0, -1)
        start = next((at for at in starts if all(simple[at : at + self._reach])), 0)
        states = self._forward(lexicon).states_after(ids[start:])
        vocabulary, plain, members = self._layout
        probabilities = np.zeros(len(vocabulary))
        for node in np.unique(states.nodes).tolist():
            here, span = states.take(states.nodes == node), arcs.out_of(node)
            if node > arcs.anywhere:
                weights = arcs.weights[span] * here.weights.sum()
            else:
                labels = np.zeros(len(plain))
                for row, weight in zip(here.contexts.tolist(), here.weights, strict=True):
                    before = [lexicon.labels[label] for label in row if label != PAD]
                    labels += weight * probabilities_of(self.base.distribution(before))
                labels /= 1 if node == BETWEEN else self._words_per_label
                probabilities[plain[plain >= 0]] += labels[plain >= 0]
                of_classes = labels[self.base.vocabulary().find(self.names)]
                weights = arcs.weights[span] * of_classes[arcs.classes[span]]
            probabilities += np.bincount(members[arcs.words[span]], weights, len(vocabulary))
        return logs_of(probabilities)

    def _lexicon(self, forms: Sequence[str]) -> Lexicon:
        return Lexicon.of(forms, self.base, self.names, self.arcs)

    def _forward(self, lexicon: Lexicon) -> Forward:
        return Forward(self.base, self.arcs, lexicon, self._words_per_label)

    def _first_readings(self, lexicon: Lexicon) -> tuple[Ints, Floats]:
        """A label for each form, and the log of the form's share of it: exact for simple forms."""
        nodes = np.full(len(lexicon.own), self.arcs.anywhere)
        first = np.where(lexicon.own < 0, self.arcs.leaving(nodes, lexicon.members)[0], 0)
        labels = np.where(lexicon.own < 0, self.arcs.classes[first] + len(MARKERS), lexicon.own)
        shares = np.where(lexicon.own < 0, self.arcs.weights[first], 1)
        return labels.astype(np.int32), logs_of(shares)

    @cached_property
    def _words_per_label(self) -> float:
        if not self.arcs.anywhere:
            return 1.0
        classes, (labels, ids) = self.classes, indexed(self.names)
        unigrams = probabilities_of(self.base.score_ngrams(labels, ids[:, None]))
        return 1 + float(
            unigrams[classes.classes] @ (classes.probabilities * (classes.lengths - 1))
        )

    @cached_property
    def _first_places(self) -> Ints:
        """Where each of the members' words first stands among them; -1 for a marker in none."""
        places = np.full(len(self.arcs.vocabulary), -1)
        numbers, firsts = np.unique(self.arcs.numbers, return_index=True)
        places[numbers] = firsts
        return places

    @cached_property
    def _layout(self) -> tuple[Vocabulary, Ints, Ints]:
        """All words; the number of each label among them, -1 for a class; that of each member's."""
        labels = self.base.vocabulary()
        is_word = np.ones(len(labels), bool)
        is_word[labels.find(self.names)] = False
        members = self.arcs.vocabulary.words
        vocabulary = Vocabulary.of([*compress(labels.words, is_word.tolist()), *members])
        plain = np.where(is_word, vocabulary.find(labels.words), -1)
        return vocabulary, plain, vocabulary.find(members)


def _in_model(base: LanguageModel, classes: WordClasses) -> tuple[WordClasses, list[str]]:
    names = fold(classes.names, base.settings.keep_case)
    # Other toolkits' models hold every name bare.
    if base.knows([label_of(name) for name in names if name.isalpha()]).any():
        names = [label_of(name) for name in names]
    known = base.knows(names)
    names = list(compress(names, known.tolist()))
    if not names:
        raise DataError(
            f"the model holds none of the classes, such as {classes.names[0]}; "
            "train a model of classes with `alm classlm`"
        )
    if len(set(names)) < len(names):
        raise DataError("two classes differ only in case, and the model folds case; rename one")
    return classes.select(known[classes.classes]), names
