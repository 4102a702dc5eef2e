"""Removing, replacing, adding and changing listed n-grams, in that order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from alm.model.backoff import BackoffModel
from alm.model.reshaping.balance import rebalance
from alm.model.reshaping.insertion import Rows, inserted
from alm.model.reshaping.selection import copied, inverse, mark_extensions, marks, selected, without
from alm.ngrams.naming import and_others
from alm.ngrams.trie import ROOT
from alm.ngrams.vocabulary import Vocabulary, fold
from alm.runtime import memory
from alm.runtime.arrays import Array, Bools, Floats, Ints, offsets_of
from alm.runtime.errors import DataError
from alm.runtime.report import notice
from alm.smoothing.normalise import EPSILON, probabilities_of
from alm.text.tokens import BOS, EOS, MARKERS


@dataclass
class Entries:
    """One list of edits, column by column. Only the columns that its kind needs are filled."""

    source: str = ""
    lines: list[int] = field(default_factory=list)
    ngrams: list[list[str]] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    replacements: list[list[str]] = field(default_factory=list)

    def about(self, index: int) -> str:
        return f"{self.source}, line {self.lines[index]}: {' '.join(self.ngrams[index])!r}"

    def refuse(self, faulty: Bools, reason: str) -> None:
        if faulty.any():
            raise DataError(f"{self.about(int(faulty.argmax()))} {reason}")


class Editor:
    """Each step makes a new model, which `finish` normalises. The one given is left alone."""

    def __init__(self, model: BackoffModel) -> None:
        self.model = copied(model)
        self.tally = dict.fromkeys(("removed", "replaced", "added", "changed", "skipped"), 0)
        self._pins: list[Entries] = []

    def remove(self, entries: Entries) -> None:
        """Each n-gram goes, with every one that holds it."""
        self._refuse_markers(entries, entries.ngrams, "cannot be removed")
        nodes = self._listed(entries)
        gone = marks(self.model.trie, False)
        gone[nodes[nodes >= 0]] = True
        self.tally["removed"] = int(gone.sum())
        self.model = without(self.model, gone)

    def replace(self, entries: Entries) -> None:
        """Each n-gram is rewritten, there and in every one that holds it. The numbers stay."""
        self._refuse_markers(entries, entries.ngrams, "cannot be replaced")
        self._refuse_markers(entries, entries.replacements, "cannot become a marker")
        self._refuse_misplaced(entries, entries.replacements)
        model, olds = self.model, self._listed(entries)
        found, taken = olds >= 0, self._nodes(entries.replacements)
        entries.refuse(found & _repeats(olds), "is replaced on an earlier line")
        clash = found & (taken >= 0) & ~np.isin(taken, olds)
        entries.refuse(clash, "would become an n-gram that the model has; remove that one first")
        targets = [" ".join(self._folded(ngram)) for ngram in entries.replacements]
        entries.refuse(found & _repeats(np.array(targets)), "gets an earlier line's replacement")
        chosen = np.flatnonzero(found).tolist()
        news = [entries.replacements[index] for index in chosen]
        self.tally["replaced"] = len(chosen)

        # The rows are numbered among old and new words together, then among those that stay.
        words = Vocabulary.of([*model.vocabulary.words, *self._folded(list(chain(*news)))])
        table = np.zeros((len(news), model.order), np.int32)
        for places, ngrams in _by_order(news, words, model.settings.keep_case):
            table[places, : ngrams.shape[1]] = ngrams
        rule = memory.full(len(model.trie) + 1, -1, np.int32)
        rule[olds[found]] = np.arange(len(news))
        moved = rule[:-1] >= 0
        mark_extensions(model.trie, moved, leftwards=True)
        rows = [self._rewritten(n, moved, rule, table, words) for n in range(1, model.order + 1)]
        self.model = selected(model, inverse(moved))
        spellings = dict(zip(model.vocabulary.words, model.spellings, strict=True))
        respelled = [ngram[0] for ngram in news if len(ngram) == 1]
        spellings.update(zip(self._folded(respelled), respelled, strict=True))
        self._insert(words, rows, list(chain(*news)), spellings)

    def add(self, entries: Entries) -> None:
        """Each n-gram gets its log probability, whether or not the model had it."""
        model = self.model
        self._refuse_misplaced(entries, entries.ngrams)
        lengths = np.array(list(map(len, entries.ngrams)))
        entries.refuse(lengths > model.order, f"is longer than the model's order, {model.order}")
        values = np.array(entries.values)
        entries.refuse(values > 0, "needs a log10 probability, which is 0 or less")
        keys = np.array([" ".join(self._folded(ngram)) for ngram in entries.ngrams])
        _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
        entries.refuse(values != values[first][kinds], "has another value on an earlier line")
        forms = list(chain(*entries.ngrams))
        words = Vocabulary.of([*model.vocabulary.words, *self._folded(forms)])
        groups = _by_order(entries.ngrams, words, model.settings.keep_case)
        rows = [Rows(ngrams, values[places]) for places, ngrams in groups]
        spellings = dict(zip(model.vocabulary.words, model.spellings, strict=True))
        self._insert(words, rows, forms, spellings)
        self.tally["added"] = len(first)
        self._pins.append(entries)

    def change(self, entries: Entries) -> None:
        """Each value is added to its n-gram's log probability."""
        self._refuse_misplaced(entries, entries.ngrams)
        nodes, logprobs = self._listed(entries), self.model.logprobs
        found = nodes >= 0
        entries.refuse(found & np.isnan(logprobs[nodes]), "has no probability yet; add it")
        np.add.at(logprobs, nodes[found], np.array(entries.values, np.float32)[found])
        entries.refuse(found & (logprobs[nodes] > 0), "would get a probability above 1")
        self.tally["changed"] = len(np.unique(nodes[found]))
        self._pins.append(entries)

    def finish(self) -> BackoffModel:
        model = self.model
        pinned, pins = marks(model.trie, False), [self._nodes(e.ngrams) for e in self._pins]
        for nodes in pins:
            pinned[nodes[nodes >= 0]] = True
        self._price_new_words(pinned)
        derived = memory.computed(len(pinned), bool, lambda at: np.isnan(model.logprobs[at]))
        for entries, nodes in zip(self._pins, pins, strict=True):
            self._refuse_excess(entries, nodes, pinned)
        return rebalance(model, derived=derived, pinned=pinned, sparing=True)

    def _folded(self, forms: Sequence[str]) -> list[str]:
        return fold(forms, self.model.settings.keep_case)

    def _nodes(self, ngrams: Sequence[Sequence[str]]) -> Ints:
        model, nodes = self.model, np.full(len(ngrams), -1, np.int32)
        for places, rows in _by_order(ngrams, model.vocabulary, model.settings.keep_case):
            nodes[places] = model.trie.find(rows)
        return nodes

    def _listed(self, entries: Entries) -> Ints:
        """Each entry's node; or -1, with a notice."""
        nodes = self._nodes(entries.ngrams)
        if len(missing := np.flatnonzero(nodes < 0)):
            others = and_others(len(missing))
            notice(f"{entries.about(int(missing[0]))} is not in the model, and is skipped{others}")
        self.tally["skipped"] += len(missing)
        return nodes

    def _refuse_markers(self, entries: Entries, ngrams: list[list[str]], reason: str) -> None:
        alone = [len(ngram) == 1 and self._folded(ngram)[0] in MARKERS for ngram in ngrams]
        entries.refuse(np.array(alone), f"{reason}: every model has {', '.join(MARKERS)}")

    def _refuse_misplaced(self, entries: Entries, ngrams: list[list[str]]) -> None:
        folded = map(self._folded, ngrams)
        wrong = [BOS in (words[1:] or words) or EOS in words[:-1] for words in folded]
        entries.refuse(np.array(wrong), f"is impossible: nothing predicts {BOS} or follows {EOS}")

    def _refuse_excess(self, entries: Entries, nodes: Ints, pinned: Bools) -> None:
        trie, pins = self.model.trie, np.flatnonzero(pinned)
        masses = probabilities_of(self.model.logprobs[pins])
        totals = np.bincount(trie.parents_of(pins), masses, trie.contexts)
        contexts = trie.parents_of(np.maximum(nodes, 1))
        limits = np.where(contexts == ROOT, 1 - EPSILON, 1 + EPSILON)
        reason = "and the other edited n-grams of its context would take more than all its mass"
        entries.refuse((nodes >= 0) & (totals[contexts] > limits), reason)

    def _rewritten(self, n: int, moved: Bools, rule: Ints, table: Ints, words: Vocabulary) -> Rows:
        """The moved n-grams of order n. Where matches overlap, the longest and then first wins."""
        model, trie = self.model, self.model.trie
        nodes = np.flatnonzero(moved[trie.level(n)]) + trie.starts[n]
        old = trie.ngrams(n, nodes)
        new, done = words.find(model.vocabulary.words)[old], np.zeros(old.shape, bool)
        for length in range(n, 0, -1):
            for start in range(n - length + 1):
                window = slice(start, start + length)
                rules = rule[trie.find(old[:, window])]
                hit = (rules >= 0) & ~done[:, window].any(axis=1)
                new[hit, window], done[hit, window] = table[rules[hit], :length], True
        possible = (new[:, 1:] != words.bos).all(axis=1) & (new[:, :-1] != words.eos).all(axis=1)
        nodes = nodes[possible]
        backoffs = model.backoffs[nodes] if n < trie.order else None
        return Rows(new[possible], model.logprobs[nodes], backoffs)

    def _insert(
        self, words: Vocabulary, rows: list[Rows], forms: list[str], spellings: dict[str, str]
    ) -> None:
        """`words` number the rows. One that `spellings` lacks is spelled as first in `forms`."""
        used = np.zeros(len(words), bool)
        used[words.find(self.model.vocabulary.words)] = True
        for part in rows:
            used[part.ngrams] = True
        vocabulary, numbers = Vocabulary(words.take(np.flatnonzero(used))), np.cumsum(used) - 1
        rows = [Rows(numbers[part.ngrams], part.logprobs, part.backoffs) for part in rows]
        spellings = dict(zip(self._folded(forms)[::-1], forms[::-1], strict=True)) | spellings
        spelled = list(map(spellings.__getitem__, vocabulary.words))
        self.model = inserted(self.model, vocabulary, spelled, rows)

    def _price_new_words(self, pinned: Bools) -> None:
        """Words that only longer n-grams brought share the probability of `<unk>`, as they did.

        If that is zero, or was set by an edit, each is as likely as the rarest word.
        """
        model = self.model
        unigrams: Floats = model.logprobs[model.trie.level(1)]
        new, unk = np.isnan(unigrams), model.vocabulary.unk
        if np.isfinite(unigrams[unk]) and not pinned[unk + 1]:
            unigrams[new] = unigrams[unk] = unigrams[unk] - np.log10(new.sum() + 1)
        else:
            unigrams[new] = unigrams[np.isfinite(unigrams)].min(initial=0)


def _by_order(
    ngrams: Sequence[Sequence[str]], vocabulary: Vocabulary, keep_case: bool
) -> Iterator[tuple[Ints, Ints]]:
    """For each length, the places of the n-grams that have it, and their rows of word numbers."""
    lengths = np.fromiter(map(len, ngrams), np.int64, len(ngrams))
    numbers = vocabulary.find(fold(list(chain(*ngrams)), keep_case))
    starts = offsets_of(lengths)
    for n in np.unique(lengths).tolist():
        places = np.flatnonzero(lengths == n)
        yield places, numbers[starts[places, None] + np.arange(n)]


def _repeats(values: Array) -> Bools:
    """Which values came before."""
    repeats = np.ones(len(values), bool)
    repeats[np.unique(values, return_index=True)[1]] = False
    return repeats
