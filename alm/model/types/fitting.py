"""Fitting the weights of a mixture and of its cache together."""

from collections.abc import Iterable

import numpy as np

from alm.model.interface import Reader
from alm.model.types.cache import CacheModel
from alm.model.types.logs import logs_of
from alm.model.types.mixture import Mixture
from alm.model.weights import fit_weights
from alm.runtime.arrays import Floats
from alm.text.corpus import Block
from alm.text.tokens import BOS_FORM, Tokens

# The least weight: a model with none would make the words that it alone knows impossible.
_LEAST = 1e-4


def fit_mixture(
    mixture: Mixture, size: int, text: Iterable[tuple[Block, Tokens]]
) -> tuple[Floats, float]:
    """The models' weights, and that of a cache of this size, which is one more component."""
    models, cache = mixture.models, CacheModel(mixture, size, 0)
    reader = Reader(cache)
    columns: list[Floats] = [np.zeros((len(models) + bool(size), 0))]
    for block, tokens in text:
        seen = reader.advance(tokens, block.documents)
        logprobs, _, unknown = mixture.score_apart(tokens, *seen)
        if size:
            # A token that meets an empty cache says nothing of its weight.
            shares = cache.shares(tokens, unknown, *seen)
            columns.append(np.vstack([logprobs, logs_of(np.maximum(shares, 0))])[:, shares >= 0])
        else:
            columns.append(logprobs[:, tokens.ids != BOS_FORM])
    weights = np.maximum(fit_weights(np.hstack(columns)), _LEAST)
    own = weights[: len(models)]
    return own / own.sum(), float(1 - own.sum() / weights.sum())
