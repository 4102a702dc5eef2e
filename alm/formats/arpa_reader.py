"""ARPA files of any dialect as models, with a record of what had to be mended."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from alm.formats.arpa_text import ArpaText, Section, read_arpa_text
from alm.formats.listing import Listing, build_trie, joined
from alm.model.backoff import BackoffModel
from alm.ngrams.naming import and_others, name_of
from alm.ngrams.vocabulary import Vocabulary, fold
from alm.runtime import memory
from alm.runtime.arrays import Array, Floats, Ints, offsets_of, run_starts
from alm.runtime.errors import DataError
from alm.runtime.files import PathLike
from alm.runtime.kernels import kernel_over
from alm.runtime.report import notice
from alm.runtime.threads import blocks, for_blocks, parallel_map
from alm.text.settings import TextSettings
from alm.text.tokens import BOS, EOS, MARKERS

type Kind = Literal[
    "counts", "marker", "word", "prefix", "positive", "duplicate", "trailing", "suffix", "unused"
]
_HARMLESS = ("suffix", "unused")


@dataclass(frozen=True)
class Flaw:
    """One kind of fault in a file. The message names the file, and says what was done."""

    kind: Kind
    count: int
    message: str

    @property
    def harmless(self) -> bool:
        """Whether some toolkit writes this on purpose, and mending it changes no score."""
        return self.kind in _HARMLESS


@dataclass(eq=False)
class ArpaModel(BackoffModel):
    flaws: Sequence[Flaw] = field(default=(), init=False)

    def describe(self) -> dict[str, object]:
        return {"form": "arpa", "holds": "probabilities", **super().describe()}


def read_arpa(path: PathLike) -> ArpaModel:
    """Gives a notice for each flaw that matters, and refuses a file that has no `</s>`."""
    reader = _Reader(read_arpa_text(path))
    model = reader.model()
    if EOS in reader.absent_markers:
        raise DataError(
            f"{reader.name} has no {EOS}, so no sentence could end; add it with `alm repair`"
        )
    for flaw in model.flaws:
        if not flaw.harmless:
            notice(flaw.message)
    return model


def read_arpa_leniently(path: PathLike) -> tuple[BackoffModel, list[Flaw]]:
    """The model and its flaws, with no notice. A missing `</s>` has the probability zero."""
    model = _Reader(read_arpa_text(path)).model()
    return model, list(model.flaws)


class _Reader:
    def __init__(self, text: ArpaText) -> None:
        self.name, self.text, self.sections = text.scanner.name, text, text.sections
        self.flaws: list[Flaw] = []
        self.absent_markers: list[str] = []
        self.repeats_casings = False

    def model(self) -> ArpaModel:
        self._check_header()
        vocabulary, numbers, spellings, keep_case = self._words()
        misplaced = self._renumber(vocabulary, numbers)
        listing = build_trie(len(vocabulary), [section.ngrams for section in self.sections])
        trie, settings = listing.trie, TextSettings.for_words(vocabulary.words)
        logprobs, backoffs = (
            memory.empty(len(trie), np.float32),
            memory.zeros(trie.contexts, np.float32),
        )
        logprobs[0] = 0
        settings = replace(settings, keep_case=keep_case)
        model = ArpaModel(vocabulary, trie, logprobs, backoffs, spellings, settings)
        for n in range(1, trie.order + 1):
            self._fill(model, listing, n)
        if misplaced:
            model = self._without_misplaced(model)
        model.flaws = self.flaws
        return model

    def _note(self, kind: Kind, count: int, what: str, line: int = 0) -> None:
        where = f"{self.name}, line {line}" if line else self.name
        self.flaws.append(Flaw(kind, count, f"{where}: {what}{and_others(count)}"))

    def _check_header(self) -> None:
        for miscount in self.text.scanner.miscounts([s.lines.rows for s in self.sections]):
            self._note("counts", 1, miscount)
        if line := self.text.scanner.trailing_line:
            self._note("trailing", 1, "the text after \\end\\ is ignored", line)

    def _words(self) -> tuple[Vocabulary, Ints, list[str], bool]:
        """The vocabulary, each form's number in it, its spellings, and whether case matters."""
        forms, unigrams = self.text.forms, joined(self.sections[0].ngrams, 1)[:, 0]
        words = fold(forms, keep_case=False)
        vocabulary = Vocabulary.of(words, self.text.claim)
        numbers = vocabulary.find(words)
        if self._loses_by_folding(unigrams, numbers[unigrams], vocabulary.bos):
            exact = set(forms).intersection(MARKERS)
            markers = set(MARKERS) - exact
            words = [w if w in markers else form for form, w in zip(forms, words, strict=True)]
            vocabulary = Vocabulary.of(words, self.text.claim)
            return vocabulary, vocabulary.find(words), vocabulary.words, True
        if words == forms:
            return vocabulary, numbers, vocabulary.words, False
        spellings = np.array(vocabulary.words, object)
        ranked = self._ranked_forms(unigrams)
        _, best = np.unique(numbers[ranked], return_index=True)
        spellings[numbers[ranked[best]]] = np.array(forms, object)[ranked[best]]
        spellings[[vocabulary.bos, vocabulary.eos, vocabulary.unk]] = MARKERS
        return vocabulary, numbers, spellings.tolist(), False

    def _loses_by_folding(self, forms: Ints, words: Ints, bos: int) -> bool:
        """Whether unigrams that differ only in case are different words.

        ANYKS ALM lists a word once for each casing, with the same numbers every time. Such a file
        is known by its banner, or by unigrams that sum to 1 only if each word counts once.
        """
        if np.count_nonzero(np.bincount(forms)) == np.count_nonzero(np.bincount(words)):
            return False
        order = np.argsort(words, kind="stable")
        logprobs, backoffs = (column[order] for column in _columns(self.sections[0]))
        repeats = np.flatnonzero(~run_starts(words[order]))
        if any((column[repeats] != column[repeats - 1]).any() for column in (logprobs, backoffs)):
            return True
        masses = 10 ** np.minimum(logprobs, 0, dtype=np.float64) * (words[order] != bos)
        total, repeated = masses.sum(), masses[repeats].sum()
        inflated = repeated > 1e-4 and abs(total - repeated - 1) < repeated / 10
        self.repeats_casings = bool(inflated or self.text.scanner.is_anyks)
        return not self.repeats_casings

    def _ranked_forms(self, unigrams: Ints) -> Ints:
        """Forms that are unigrams come first; among repeats, those that the bigrams use most."""
        uses = np.zeros(len(self.text.forms), np.int64)
        if self.repeats_casings and len(self.sections) > 1:
            for rows in self.sections[1].ngrams:
                np.add.at(uses, rows.ravel(), 1)
        uses[unigrams] += 1 << 40
        return np.argsort(-uses, kind="stable")

    def _renumber(self, vocabulary: Vocabulary, numbers: Ints) -> int:
        """Returns the number of markers that stand where no sentence has them."""

        def renumber(rows: Ints) -> int:
            flat, n = rows.reshape(-1), rows.shape[1]
            return _renumber(flat, n, numbers, vocabulary.bos, vocabulary.eos)

        return sum(parallel_map(renumber, (rows for s in self.sections for rows in s.ngrams)))

    def _fill(self, model: BackoffModel, listing: Listing, n: int) -> None:
        """Give the n-grams of order n their numbers, once the shorter ones have theirs."""
        trie, section, placement = model.trie, self.sections[n - 1], listing.placements[n - 1]
        rows, nodes = placement.rows, placement.nodes
        logprobs, backoffs = _columns(section, weighted=n < trie.order)
        if len(logprobs) and logprobs.max() > 0:
            positive = memory.where(len(logprobs), lambda at: logprobs[at] > 0)
            what = f"the log probability {logprobs[positive[0]]:g} is above 0, and is read as 0"
            self._note("positive", len(positive), what, section.lines[positive[0]])
            logprobs[positive] = 0
        if not memory.ascends(nodes, strictly=True):
            first = memory.full(len(nodes), True, bool)
            np.not_equal(nodes[1:], nodes[:-1], out=first[1:])
            again = memory.where(len(first), lambda at: ~first[at])
            if n == 1 and self.repeats_casings:
                again = again[logprobs[rows[again]] != logprobs[rows[again - 1]]]
            if len(again):
                one, other = (section.lines[row] for row in rows[again[0] - 1 : again[0] + 1])
                ngram = name_of(model.spellings, trie, nodes[again[0]])
                what = f"{ngram} is on line {one} too, whose numbers are kept"
                self._note("duplicate", len(again), what, other)
            rows, nodes = memory.compress(rows, first), memory.compress(nodes, first)

        def copy(start: int, stop: int) -> None:
            _copy_values(rows[start:stop], nodes[start:stop], logprobs, model.logprobs)
            if n < trie.order:
                _copy_values(rows[start:stop], nodes[start:stop], backoffs, model.backoffs)

        for_blocks(copy, blocks(0, len(rows)))
        if len(nodes) < trie.sizes[n - 1]:
            unlisted = memory.full(trie.sizes[n - 1], True, bool)
            for at in memory.slices(len(nodes)):
                unlisted[nodes[at] - trie.starts[n]] = False
            added = memory.where(len(unlisted), lambda at: unlisted[at])
            added += trie.starts[n]
            self._add(model, n, added)
        if n == 1:
            model.logprobs[model.vocabulary.bos + 1] = -np.inf

    def _add(self, model: BackoffModel, n: int, nodes: Ints) -> None:
        """An n-gram that the file lacks gets the probability that backing off would give it."""
        trie, vocabulary = model.trie, model.vocabulary
        if n == 1:
            model.logprobs[nodes] = -np.inf
            words = vocabulary.take(nodes - 1)
            self.absent_markers = [marker for marker in (BOS, EOS) if marker in words]
            for marker in self.absent_markers:
                self._note("marker", 1, f"{marker} is missing from the unigrams, and is added")
            if strays := [word for word in words if word not in MARKERS]:
                what = (
                    f"{strays[0]!r} is in an n-gram but no unigram; it is added with probability 0"
                )
                self._note("word", len(strays), what)
            return
        continued = False
        for own in map(nodes.__getitem__, memory.slices(len(nodes))):
            backed_off = model.backoffs[trie.parents_of(own)] + model.logprobs[trie.suffixes[own]]
            model.logprobs[own] = np.minimum(backed_off, 0)
            continued |= bool((trie.first[own + 1] > trie.first[own]).any())
        # A context that is there only for the sake of an added suffix is no fault of its own.
        longer = self.sections[n].ngrams if continued and len(self.sections) > n else []
        needed = memory.zeros(len(trie), bool)
        for contexts in parallel_map(lambda rows: trie.find(rows[:, :-1]), longer):
            needed[contexts] = True
        needed = memory.take(needed, nodes)
        roles: dict[Kind, Ints] = {"prefix": memory.compress(nodes, needed)}
        roles["suffix"] = memory.compress(nodes, np.logical_not(needed, out=needed))
        for kind, some in roles.items():
            if len(some):
                ngram, role = (
                    name_of(model.spellings, trie, some[0]),
                    kind.replace("prefix", "context"),
                )
                what = f"the {role} {ngram} is missing; it is added with its backed-off probability"
                self._note(kind, len(some), what)

    def _without_misplaced(self, model: ArpaModel) -> ArpaModel:
        """Without n-grams such as `<s> <s>` and `</s> a`, which no sentence holds."""
        trie, vocabulary = model.trie, model.vocabulary
        keep = memory.full(len(trie), True, bool)
        for n in range(2, trie.order + 1):
            for start, stop in trie.context_blocks(n):
                followers = trie.followers(start, stop)
                continued = keep[start:stop] & (trie.words[start:stop] != vocabulary.eos)
                placed = trie.words[followers] != vocabulary.bos
                keep[followers] = trie.spread(continued, start, stop) & placed
        dropped = memory.where(len(keep), lambda at: ~keep[at])
        what = f"{name_of(model.spellings, trie, dropped[0])} is in no sentence, and is dropped"
        self._note("unused", len(dropped), what)
        logs = (
            memory.compress(model.logprobs, keep),
            memory.compress(model.backoffs, keep[: trie.contexts]),
        )
        return ArpaModel(vocabulary, trie.select(keep), *logs, model.spellings, model.settings)


def _columns(section: Section, weighted: bool = True) -> tuple[Floats, Floats]:
    """The log probability of each row and, if `weighted`, its back-off."""
    logprobs = memory.concatenate(section.logprobs, np.float32)
    backoffs = memory.zeros(len(logprobs) * weighted, np.float32)
    starts = offsets_of(np.array(list(map(len, section.logprobs)), np.int64))
    for start, block in zip(starts, section.backoffs, strict=False):
        if weighted and block is not None:
            backoffs[start : start + len(block)] = block
    return logprobs, backoffs


@kernel_over(0)
def _renumber(rows: Array, n: int, numbers: Array, bos: int, eos: int) -> int:
    misplaced = 0
    for i in range(len(rows)):
        rows[i] = word = numbers[rows[i]]
        misplaced += (word == bos) + (word == eos)
    for i in range(0, len(rows), n):
        misplaced -= (rows[i] == bos) + (rows[i + n - 1] == eos)
    return misplaced


@kernel_over(0)
def _copy_values(rows: Array, nodes: Array, values: Array, out: Array) -> None:
    for i in range(len(rows)):
        out[nodes[i]] = values[rows[i]]
