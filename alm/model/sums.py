"""What a model's probabilities add up to after each single word."""

import numpy as np

from alm.model.backoff import BackoffModel
from alm.runtime.arrays import Floats
from alm.smoothing.normalise import leftovers, probabilities_of


def totals_after(model: BackoffModel) -> Floats:
    """By word number: its listed followers, plus its back-off times the unigrams of the rest."""
    trie, level = model.trie, model.trie.level(1)
    unigrams = probabilities_of(model.logprobs[level]).sum()
    if trie.order == 1:
        return np.full(len(model.vocabulary), unigrams)
    left, lower = leftovers(trie, model.logprobs, level.start, level.stop)
    totals: Floats = 1 - left + probabilities_of(model.backoffs[level]) * (unigrams - 1 + lower)
    return totals
