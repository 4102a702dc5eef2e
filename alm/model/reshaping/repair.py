"""Making any model sum to 1, while changing only the numbers that are wrong."""

from dataclasses import dataclass

import numpy as np

from alm.model.backoff import BackoffModel
from alm.model.reshaping.balance import rebalance
from alm.model.reshaping.selection import copied
from alm.runtime import memory
from alm.runtime.arrays import Bools, Floats
from alm.runtime.threads import blocks
from alm.smoothing.normalise import EPSILON, probabilities_of


@dataclass(frozen=True)
class Change:
    """One kind of change, made in `count` places."""

    kind: str
    count: int
    message: str


def repair(model: BackoffModel, *, strays: bool = False) -> tuple[BackoffModel, list[Change]]:
    """The mended model and what changed. With `strays`, its words of probability 0 are faults."""
    trie = model.trie
    mended = copied(model)
    np.minimum(mended.logprobs, 0, out=mended.logprobs)
    unigrams = mended.logprobs[trie.level(1)]
    unigrams[model.vocabulary.bos] = -np.inf
    total = float(probabilities_of(unigrams).sum())
    revived = _revive(mended, 1 - total, strays)
    derived = None
    if revived.any():
        derived = memory.computed(
            len(trie), bool, lambda at: np.isneginf(mended.logprobs[at]) & revived[trie.words[at]]
        )
    before = unigrams.copy()
    rebalance(mended, derived=derived, sparing=True)

    names = [model.spellings[word] for word in np.flatnonzero(revived)[:3].tolist()]
    scaled = _differences(before, unigrams)
    longer = _differences(model.logprobs[trie.starts[2] :], mended.logprobs[trie.starts[2] :])
    backoffs = _differences(model.backoffs[1:], mended.backoffs[1:])
    count = int(revived.sum())
    changes = [
        Change("zero", count, f"gave a probability to {', '.join(names)}{', …' * (count > 3)}"),
        Change("unigrams", scaled, f"scaled the unigrams, which summed to {total:.6f}"),
        Change("probabilities", longer, f"adjusted the probability of {longer:,} longer n-gram(s)"),
        Change("backoffs", backoffs, f"recomputed {backoffs:,} back-off weight(s)"),
    ]
    return mended, [change for change in changes if change.count]


def _revive(model: BackoffModel, missing: float, strays: bool) -> Bools:
    """Give a probability to the words that should have one. Returns which they are.

    `</s>` takes the missing mass. Other words get that of the rarest word, but only if mass is
    missing: a model that sums to 1 without `<unk>` has a closed vocabulary, and stays so.
    """
    vocabulary, unigrams = model.vocabulary, model.logprobs[model.trie.level(1)]
    zero = np.isneginf(unigrams)
    known = unigrams[~zero] if not zero.all() else np.zeros(1, np.float32)
    revived = zero & (missing > EPSILON or strays)
    revived[vocabulary.unk] &= missing > EPSILON and not zero[vocabulary.eos]
    revived[[vocabulary.bos, vocabulary.eos]] = False
    unigrams[revived] = known.min()
    if missing > EPSILON and not zero[vocabulary.eos] and revived.any():
        unigrams[revived] = min(known.min(), np.log10(missing / revived.sum()))
    if zero[vocabulary.eos]:
        # Less than a rare word's share is no trace of `</s>`, which is among the commonest.
        plausible = missing > 10 ** float(known.min())
        unigrams[vocabulary.eos] = np.log10(missing) if plausible else known.max()
        revived[vocabulary.eos] = True
    return revived


def _differences(old: Floats, new: Floats) -> int:
    """How many values differ in what an ARPA file shows of them."""
    return sum(
        int(np.count_nonzero(~np.isclose(old[start:stop], new[start:stop], rtol=0, atol=5e-7)))
        for start, stop in blocks(0, len(old))
    )
