"""Linear and Bayesian mixtures as one back-off model.

Each n-gram that any model lists gets the mixture's exact probability. The others back off, which
approximates the mixture.
"""

import numpy as np

from alm.model.backoff import BackoffModel
from alm.model.reshaping.balance import rebalance
from alm.model.reshaping.histories import history_logprobs
from alm.model.reshaping.union import Union
from alm.ngrams.trie import ROOT
from alm.runtime import memory
from alm.runtime.arrays import Floats
from alm.runtime.threads import blocks, for_blocks
from alm.smoothing.normalise import probabilities_of


def mix_linear(union: Union, weights: Floats, bayes: int = 0, scale: float = 1) -> BackoffModel:
    """p(w|h) = sum of weight_i p_i(w|h), where a word that a model lacks has p_i = 0.

    With `bayes`, weight_i is multiplied by P_i(the last `bayes` words of h) to the power of
    `scale`, and the weights of each context are scaled to sum to 1.
    """
    trie = union.trie
    if bayes and scale and trie.order > 1:
        shares = _posteriors(union, weights, bayes, scale)
    else:
        shares = np.broadcast_to(np.log10(weights)[:, None], (len(weights), trie.contexts))
    logprobs = memory.full(len(trie), -np.inf, np.float32)
    backoffs = memory.full(trie.contexts, -np.inf, np.float32)
    logprobs[ROOT] = 0
    for index in range(len(weights)):
        _add(union, index, shares[index], logprobs, backoffs)
    return rebalance(union.model(logprobs, backoffs))


def _add(union: Union, index: int, shares: Floats, logprobs: Floats, backoffs: Floats) -> None:
    """Add one model's part to the sums, so that only one view is in memory at a time."""
    trie, view = union.trie, union.view(index)

    def add(start: int, stop: int) -> None:
        span = trie.followers(start, stop)
        part = trie.spread(shares[start:stop].astype(np.float64), start, stop)
        part += view.logprobs[span]
        logprobs[span] = _log_sum(logprobs[span], part) if index else part
        weighed = shares[start:stop] + view.backoffs[start:stop]
        np.maximum(backoffs[start:stop], weighed, out=backoffs[start:stop])

    for n in range(1, trie.order + 1):
        for_blocks(add, trie.context_blocks(n))


def _log_sum(one: Floats, other: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        total: Floats = np.log10(probabilities_of(one) + probabilities_of(other))
    return total


def _posteriors(union: Union, priors: Floats, length: int, scale: float) -> Floats:
    """A row for each model: the log10 of its weight in each context."""
    trie = union.trie
    shares = memory.empty(len(priors) * trie.contexts, np.float32).reshape(len(priors), -1)
    for index, row in enumerate(shares):
        logprobs = union.view(index, contexts_only=True).logprobs
        row[:] = history_logprobs(trie, logprobs, union.vocabulary)
        for n in range(length + 1, trie.order):
            row[trie.level(n)] = memory.take(row, trie.suffixes[trie.level(n)])

    def normalise(start: int, stop: int) -> None:
        likelihoods = shares[:, start:stop].astype(np.float64)
        likelihoods[:, np.isneginf(likelihoods).all(axis=0)] = 0
        likelihoods -= likelihoods.max(axis=0)
        # A model that finds the context merely unlikely must not make its own words impossible.
        scaled = np.where(np.isneginf(likelihoods), -np.inf, np.maximum(scale * likelihoods, -30))
        joint = scaled + np.log10(priors)[:, None]
        shares[:, start:stop] = joint - np.log10(probabilities_of(joint).sum(axis=0))

    for_blocks(normalise, blocks(0, trie.contexts))
    return shares
