"""Fitting a smoothing to held-out text."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from alm.model.backoff import BackoffModel
from alm.model.stretched import score_slice
from alm.ngrams.counts import Counts
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import WordClaim, fold
from alm.runtime import memory
from alm.runtime.arrays import Bools, Floats, Ints
from alm.runtime.errors import DataError, UsageError
from alm.runtime.report import progress
from alm.smoothing.estimate import estimate
from alm.smoothing.evidence import Evidence
from alm.smoothing.fitting import fit
from alm.smoothing.method import Smoothing
from alm.smoothing.minimisers import golden_section
from alm.text.settings import TextSettings
from alm.text.tokens import Tokens

# The range in which the log10 of each constant is sought.
_RANGES = {"discount": (-2.0, -0.005), "delta": (-8.0, 3.0)}
# Good-Turing expects as many unseen n-grams as singletons. So many of these and none of those
# is no chance.
_TELLING_SINGLETONS = 30
_SURPLUS = 20


def check_tunable(smoothing: Smoothing) -> None:
    if not smoothing.interpolates and not smoothing.constant:
        remedy = "add --interpolate" if smoothing.can_interpolate else "try --smoothing mkneserney"
        raise UsageError(f"--tune has nothing to fit in {smoothing}; {remedy}")


def tune(
    counts: Counts,
    settings: TextSettings,
    smoothing: Smoothing,
    text: Iterable[Tokens],
    *,
    closed: bool = False,
) -> Smoothing:
    """An interpolating method gets corrections; any other, the best value of its constant."""
    check_tunable(smoothing)
    vocabulary, evidence = counts.vocabulary, Evidence.of(counts, smoothing, closed=closed)
    words, importance = _read(counts, settings, text)
    predicted = memory.computed(len(words), bool, lambda at: ~np.isin(words[at], evidence.barred))
    if not predicted.any():
        raise DataError("there is no text to tune on")
    path = _walk(counts.trie, words, vocabulary.bos, predicted)
    _refuse_training_text(counts, *path[-1])

    def with_constant(log: float) -> Smoothing:
        value = float(f"{10**log:.3g}")
        by_name = {"discount": replace(smoothing, discount=value)}
        return by_name.get(smoothing.constant or "", replace(smoothing, delta=value))

    def loss(log: float) -> float:
        model = BackoffModel(vocabulary, *estimate(evidence, with_constant(log)), [], settings)
        stretches = memory.slices(len(words))
        return -sum(float(score_slice(model, words, at)[predicted[at]].sum()) for at in stretches)

    with progress("tuning", None):
        if smoothing.interpolates:
            return fit(evidence, smoothing, path, memory.compress(importance, predicted))
        return with_constant(golden_section(loss, *_RANGES[smoothing.constant or ""]))


def _read(counts: Counts, settings: TextSettings, text: Iterable[Tokens]) -> tuple[Ints, Floats]:
    """Each token's word number, and its importance.

    A word that is far more frequent here than in training, such as a hero's name, tells of this
    text and not of the next. It counts only up to a multiple of its expected frequency.
    """
    numbers: dict[str, int] = {}
    column, claim = memory.Column(np.int32, memory.UNKNOWN), WordClaim()
    for tokens in map(Tokens.compacted, text):
        forms = fold(tokens.forms, settings.keep_case)
        own = np.array([numbers.setdefault(form, len(numbers)) for form in forms], np.int32)
        claim.cover(len(numbers), 0, growing=True)
        column.append(memory.take(own, tokens.ids))
    ids, words = column.finish(), counts.vocabulary.find(list(numbers))
    expected = np.where(words < 0, 0, counts.word_counts[words]) * (len(ids) / max(counts.mass, 1))
    seen = np.zeros(len(words), np.int64)
    for at in memory.slices(len(ids)):
        seen += np.bincount(ids[at], minlength=len(words))
    words[words < 0] = counts.vocabulary.unk
    importance = np.minimum(_SURPLUS * (expected + 1) / seen.clip(1), 1)
    return memory.take(words, ids), memory.take(importance, ids)


def _walk(trie: Trie, words: Ints, bos: int, predicted: Bools) -> list[tuple[Ints, Ints]]:
    """For each order, every predicted token's context and n-gram, or -1."""
    path = []
    contexts: Ints = memory.zeros(len(words), np.int32)
    for _ in range(trie.order):
        nodes = memory.empty(len(words), np.int32)
        for at in memory.slices(len(words)):
            nodes[at] = trie.child(contexts[at], words[at])
        path.append((memory.compress(contexts, predicted), memory.compress(nodes, predicted)))
        contexts[1:] = nodes[:-1]
        for at in memory.slices(len(words)):
            contexts[at][words[at] == bos] = -1
    return path


def _refuse_training_text(counts: Counts, contexts: Ints, nodes: Ints) -> None:
    singletons = 0
    for at in memory.slices(len(nodes)):
        if ((own := nodes[at][contexts[at] >= 0]) < 0).any():
            return
        singletons += int(np.count_nonzero(counts.counts[own] == 1))
    if singletons >= _TELLING_SINGLETONS:
        raise DataError(
            "the model was trained on the text to tune on; give text that was held out, "
            "or take this out with `alm forget`"
        )
