"""Making a model smaller. Each function returns a new model and leaves its argument alone."""

import math
from functools import partial

import numpy as np

from alm.model.backoff import BackoffModel
from alm.model.reshaping.balance import rebalance
from alm.model.reshaping.histories import history_logprobs
from alm.model.reshaping.selection import (
    copied,
    inverse,
    mark_extensions,
    mark_prefixes,
    marks,
    selected,
    thinned,
    without,
)
from alm.ngrams.trie import Trie
from alm.runtime import memory
from alm.runtime.arrays import Bools, Floats
from alm.runtime.errors import UsageError
from alm.runtime.threads import blocks, for_blocks
from alm.smoothing.normalise import leftovers, probabilities_of

_TINY = 1e-30


def entropy_costs(model: BackoffModel, from_order: int = 2) -> Floats:
    """For each node, the relative rise in the model's perplexity if that n-gram alone went.

    Stolcke (1998): with p = p(w|h), l = p(w|h') and the new back-off b = (N + p) / (M + l), the
    relative entropy is H = -P(h) (p log(l b / p) + N log(b / bow(h))), and the rise 10^H - 1.
    It is infinite below `from_order`.
    """
    trie, logprobs = model.trie, model.logprobs
    histories = history_logprobs(trie, logprobs, model.vocabulary)
    costs = memory.full(len(trie), np.inf, np.float32)

    def judge(start: int, stop: int) -> None:
        span = trie.followers(start, stop)
        spread = partial(trie.spread, start=start, stop=stop)
        left, lower = (np.maximum(mass, 0) for mass in leftovers(trie, logprobs, start, stop))
        # A log of zero becomes -99, so that a term with the factor 0 is 0.
        own = np.maximum(logprobs[span], -99)
        shorter = np.maximum(logprobs.take(trie.suffixes[span]), -99)
        p, left = probabilities_of(own), spread(left)
        backoffs = np.log10((left + p) / (spread(lower) + probabilities_of(shorter) + _TINY))
        gain = p * (backoffs + shorter - own)
        gain += left * (backoffs - spread(np.maximum(model.backoffs[start:stop], -99)))
        gain *= spread(probabilities_of(histories[start:stop]) * -math.log(10))
        costs[span] = np.expm1(np.minimum(gain, 80))

    for n in range(max(from_order, 2), trie.order + 1):
        for_blocks(judge, trie.context_blocks(n))
    return costs


def prune_by_threshold(model: BackoffModel, threshold: float, from_order: int = 2) -> BackoffModel:
    """Without the n-grams that cost less than `threshold`, but for the histories of the rest."""
    costs = entropy_costs(model, from_order)
    own = memory.computed(len(costs), bool, lambda at: costs[at] >= threshold)
    mark_prefixes(model.trie, own)
    return thinned(model, own)[0]


def prune_to_size(model: BackoffModel, size: int, from_order: int = 2) -> BackoffModel:
    """The `size` n-grams, of all orders together, that would cost most to lose."""
    trie = model.trie
    fixed = trie.starts[min(max(from_order, 2), trie.order + 1)] - 1
    if size < fixed:
        raise UsageError(
            f"--to-size {size} is less than the {fixed} n-grams below order {from_order}, which "
            f"stay; {'lower --from-order' if from_order > 2 else 'drop words with --top-words'}"
        )
    keep = marks(trie, True)
    if (surplus := len(trie) - 1 - size) > 0:
        costs = entropy_costs(model, from_order)
        _pass_down(trie, costs)
        ranked = memory.concatenate([costs], np.float32)
        ranked.partition(surplus)
        bar = ranked[surplus]
        del ranked
        np.greater(costs, bar, out=keep)
        # Among equals the earlier nodes stay, and prefixes and suffixes are earlier.
        room = size + 1 - int(np.count_nonzero(keep))
        for start, stop in blocks(0, len(costs)):
            equals = np.flatnonzero(costs[start:stop] == bar)[:room]
            keep[start + equals], room = True, room - len(equals)
    return rebalance(selected(model, keep))


def _pass_down(trie: Trie, costs: Floats) -> None:
    """Make each n-gram as dear as any that needs it for a prefix or a suffix."""

    def to_contexts(start: int, stop: int) -> None:
        first = trie.first[start : stop + 1]
        contexts = np.flatnonzero(np.diff(first))
        dearest = np.maximum.reduceat(costs[first[0] : first[-1]], first[contexts] - first[0])
        costs[start + contexts] = np.maximum(costs[start + contexts], dearest)

    for n in range(trie.order, 2, -1):
        for_blocks(to_contexts, trie.context_blocks(n))
        for start, stop in blocks(*trie.starts[n : n + 2]):
            np.maximum.at(costs, trie.suffixes[start:stop], costs[start:stop].copy())


def prune_low_probabilities(model: BackoffModel, from_order: int = 2) -> BackoffModel:
    """Without the n-grams that backing off would beat.

    Each removal changes a back-off, which may doom other n-grams, so it goes in rounds.
    """
    own = marks(model.trie, True)
    model = copied(model)
    if not _drop_beaten(model, own, from_order):
        return rebalance(model)
    while True:
        model, own = thinned(model, own)
        if not _drop_beaten(model, own, from_order):
            return model


def _drop_beaten(model: BackoffModel, own: Bools, from_order: int) -> int:
    """Unmark the beaten n-grams, and let longer ones see their loss. Returns their number."""
    trie, logprobs = model.trie, model.logprobs

    def judge(start: int, stop: int) -> int:
        span = trie.followers(start, stop)
        backed_off = trie.spread(model.backoffs[start:stop], start, stop)
        backed_off += logprobs.take(trie.suffixes[span])
        beaten = own[span] & (backed_off > logprobs[span])
        own[span] &= ~beaten
        np.copyto(logprobs[span], backed_off, where=~own[span])
        return int(np.count_nonzero(beaten))

    orders = range(max(from_order, 2), trie.order + 1)
    return sum(sum(for_blocks(judge, trie.context_blocks(n))) for n in orders)


def prune_words(model: BackoffModel, keep: Bools) -> BackoffModel:
    """With only the marked words, which include the markers, and the n-grams made of them."""
    gone = marks(model.trie, False)
    gone[model.trie.level(1)] = ~keep
    return rebalance(without(model, gone))


def sweep(model: BackoffModel) -> BackoffModel:
    """Without the weak contexts of two or more words, and the n-grams that start with them.

    A context is weak if nothing follows it, or if its log probability is below its back-off.
    """
    trie, weak = model.trie, marks(model.trie, False)
    for start, stop in blocks(trie.starts[2], trie.contexts):
        weak[start:stop] = model.logprobs[start:stop] < model.backoffs[start:stop]
        weak[start:stop] |= np.diff(trie.first[start : stop + 1]) == 0
    mark_extensions(trie, weak, leftwards=False)
    return thinned(model, inverse(weak))[0]
