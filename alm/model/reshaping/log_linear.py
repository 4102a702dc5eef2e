"""Log-linear mixtures: p(w|h) = product of p_i(w|h)^weight_i, over Z(h).

A product of back-off models is a back-off model on the union of their n-grams, so this is exact.
With u the product of probabilities, B that of back-offs, and M as in `alm.smoothing.normalise`:

    Z(h) = sum of the followers' u(w|h) + B(h) Z(h') M(h),  bow(h) = B(h) Z(h') / Z(h).
"""

from collections.abc import Callable, Iterable
from itertools import combinations

import numpy as np

from alm.model.backoff import BackoffModel
from alm.model.reshaping.balance import rebalance
from alm.model.reshaping.union import Union, View
from alm.model.stretched import score_slice
from alm.ngrams.trie import ROOT, Trie
from alm.runtime import memory
from alm.runtime.arrays import Bools, Floats, Ints
from alm.runtime.errors import UsageError
from alm.runtime.threads import blocks, for_blocks
from alm.smoothing.normalise import probabilities_of, sum_by_context

MAX_EXPONENT = 10
_PROBE = 0.02
_MAX_ROUNDS = 20


def check_exponents(weights: Floats) -> None:
    if np.abs(weights).sum() > MAX_EXPONENT:
        raise UsageError(f"log-linear --weights may add up to {MAX_EXPONENT} at most, signs aside")


def mix_log_linear(union: Union, weights: Floats) -> BackoffModel:
    views = (_view(union, index) for index in range(len(weights)))
    product = _normalised_product(union.trie, views, weights)
    return rebalance(union.model(product.logprobs, product.backoffs), sparing=True)


def fit_exponents(union: Union, words: Ints) -> Floats:
    """The weights under which a text, from `Union.encode`, is likeliest."""
    count, keep = len(union.models), _consulted(union.trie, words)
    trie = union.trie.select(keep)
    views = [
        View(*(memory.compress(logs, keep[: len(logs)]) for logs in (view.logprobs, view.backoffs)))
        for view in (_view(union, index) for index in range(count))
    ]

    def likelihood(weights: Floats) -> float:
        if np.abs(weights).sum() > MAX_EXPONENT:
            return -np.inf
        product, vocabulary = _normalised_product(trie, views, weights), union.vocabulary
        logs = product.logprobs, product.backoffs
        model = BackoffModel(vocabulary, trie, *logs, vocabulary.words, union.settings)
        scores = (score_slice(model, words, at) for at in memory.slices(len(words)))
        finite = (own[np.isfinite(own)] for own in scores)
        total, tokens = np.sum([(own.sum(), len(own)) for own in finite], axis=0)
        return float(total / tokens)

    return _maximise(likelihood, np.full(count, 1 / count))


def _view(union: Union, index: int) -> View:
    """One zero would veto a word, so a word that the model lacks counts as its rarest."""
    model = union.models[index]
    unigrams = model.logprobs[model.trie.level(1)]
    rarest = float(unigrams[np.isfinite(unigrams)].min(initial=0))
    return union.view(index, unknown=rarest)


def _normalised_product(trie: Trie, views: Iterable[View], weights: Floats) -> View:
    logprobs, backoffs = (memory.zeros(size, np.float32) for size in (len(trie), trie.contexts))
    for view, weight in zip(views, weights.tolist(), strict=True):
        for total, logs in ((logprobs, view.logprobs), (backoffs, view.backoffs)):
            for start, stop in blocks(0, len(total)):
                part = logs[start:stop].copy()  # zero stays zero under a negative weight
                total[start:stop] += np.multiply(part, weight, out=part, where=np.isfinite(part))
    totals = memory.zeros(trie.contexts, np.float64)

    def normalise(start: int, stop: int) -> None:
        span = trie.followers(start, stop)
        total = sum_by_context(trie, probabilities_of(logprobs[span]), start, stop)
        carried = backoffs[start:stop] + totals.take(trie.suffixes[start:stop])
        if start != ROOT:
            shorter = probabilities_of(logprobs.take(trie.suffixes[span]))
            lower = np.maximum(1 - sum_by_context(trie, shorter, start, stop), 0)
            total += probabilities_of(carried) * lower
        totals[start:stop] = np.log10(np.where(total > 0, total, 1))
        backoffs[start:stop] = carried - totals[start:stop]
        logprobs[span] -= trie.spread(totals[start:stop], start, stop)

    for n in range(1, trie.order + 1):
        for_blocks(normalise, trie.context_blocks(n))
    return View(logprobs, backoffs)


def _consulted(trie: Trie, words: Ints) -> Bools:
    """The followers of every context in a text: all that its normalised scores depend on."""
    met = memory.zeros(trie.contexts, bool)
    for at in memory.slices(len(words)):
        nodes = (own := words[at.start : at.stop + trie.order]) + 1
        for _ in range(1, trie.order):
            met[nodes[nodes >= 0]] = True
            nodes = trie.child(nodes[:-1], own[len(own) - len(nodes) + 1 :])
    keep = memory.full(len(trie), True, bool)
    for n in range(2, trie.order + 1):
        for start, stop in trie.context_blocks(n):
            keep[trie.followers(start, stop)] = trie.spread(met[start:stop], start, stop)
    return keep


def _maximise(function: Callable[[Floats], float], point: Floats) -> Floats:
    """Newton's method on a concave function, with its derivatives by finite differences."""
    probes, here = _PROBE * np.eye(len(point)), function(point)
    for _ in range(_MAX_ROUNDS):
        above, below = (np.array([function(point + s * p) for p in probes]) for s in (1, -1))
        if not np.isfinite([above, below]).all():
            break
        curvature = np.diag(above + below - 2 * here)
        for i, j in combinations(range(len(point)), 2):
            corner = function(point + probes[i] + probes[j])
            curvature[i, j] = curvature[j, i] = corner - above[i] - above[j] + here
        if not np.isfinite(curvature).all():
            break
        # Models that are nearly alike leave a flat direction, in which there is no need to move.
        step = -_PROBE * np.linalg.lstsq(curvature, (above - below) / 2, rcond=2e-3)[0]
        while np.abs(step).max() > 1e-3 and (there := function(point + step)) <= here:
            step /= 2
        if np.abs(step).max() <= 1e-3:
            break
        point, here = point + step, there
    return point
