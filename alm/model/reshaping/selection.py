"""Taking n-grams out of a model so that those that stay keep their prefixes and suffixes."""

from itertools import compress

import numpy as np

from alm.model.backoff import BackoffModel
from alm.model.reshaping.balance import rebalance
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime import memory
from alm.runtime.arrays import Bools
from alm.runtime.errors import DataError
from alm.runtime.threads import blocks, for_blocks
from alm.smoothing.normalise import probabilities_of, sum_by_context


def marks(trie: Trie, marked: bool) -> Bools:
    """The same mark for every node."""
    return memory.full(len(trie), marked, bool)


def inverse(marked: Bools) -> Bools:
    return memory.computed(len(marked), bool, lambda at: ~marked[at])


def mark_prefixes(trie: Trie, marked: Bools) -> None:
    """Also mark every prefix of a marked n-gram."""

    def mark(start: int, stop: int) -> None:
        followers = marked[trie.followers(start, stop)]
        marked[start:stop] |= sum_by_context(trie, followers.astype(np.float64), start, stop) > 0

    for n in range(trie.order, 0, -1):
        for_blocks(mark, trie.context_blocks(n))


def mark_suffixes(trie: Trie, marked: Bools) -> None:
    """Also mark every suffix of a marked n-gram."""
    for n in range(trie.order, 1, -1):
        for start, stop in blocks(*trie.starts[n : n + 2]):
            marked[trie.suffixes[start:stop][marked[start:stop]]] = True


def mark_extensions(trie: Trie, marked: Bools, *, leftwards: bool) -> None:
    """Also mark every n-gram that starts with a marked one or, `leftwards`, holds it anywhere."""

    def mark(start: int, stop: int) -> None:
        span = trie.followers(start, stop)
        marked[span] |= trie.spread(marked[start:stop], start, stop)
        if leftwards:
            marked[span] |= marked.take(trie.suffixes[span])

    for n in range(2, trie.order + 1):
        for_blocks(mark, trie.context_blocks(n))


def selected(model: BackoffModel, keep: Bools) -> BackoffModel:
    """A copy of the marked nodes, as for `Trie.select`, with their numbers as they were."""
    vocabulary, spellings, words = model.vocabulary, model.spellings, keep[model.trie.level(1)]
    if not words.all():
        vocabulary = Vocabulary(list(compress(vocabulary.words, words.tolist())))
        spellings = list(compress(spellings, words.tolist()))
    trie = model.trie if keep.all() else model.trie.select(keep)
    backoffs = memory.compress(model.backoffs, keep[: model.trie.contexts])
    logprobs = memory.compress(model.logprobs, keep)
    return BackoffModel(vocabulary, trie, logprobs, backoffs, spellings, model.settings)


def copied(model: BackoffModel) -> BackoffModel:
    """With numbers of its own, which may be changed."""
    return selected(model, marks(model.trie, True))


def thinned(model: BackoffModel, own: Bools) -> tuple[BackoffModel, Bools]:
    """The model in which only the marked n-grams, all unigrams among them, keep their probability.

    Their prefixes and suffixes stay listed, at the probability that backing off gives. Also
    returns the marks, for the new model's nodes.
    """
    keep = memory.concatenate([own], bool)
    mark_prefixes(model.trie, keep)
    mark_suffixes(model.trie, keep)
    own = memory.compress(own, keep)
    return rebalance(selected(model, keep), derived=inverse(own)), own


def without(model: BackoffModel, gone: Bools) -> BackoffModel:
    """A copy, yet to be rebalanced, without the marked n-grams and all that hold them.

    A word that goes is scored as `<unk>` from then on, so that takes its unigram probability,
    unless the vocabulary is closed.
    """
    unigrams = model.trie.level(1)
    freed = probabilities_of(model.logprobs[unigrams][gone[unigrams]]).sum()
    mark_extensions(model.trie, gone, leftwards=True)
    rest = selected(model, inverse(gone))
    unk = rest.vocabulary.unk + 1
    if freed and np.isfinite(rest.logprobs[unk]):
        rest.logprobs[unk] = np.log10(10 ** float(rest.logprobs[unk]) + freed)
    if np.isneginf(rest.logprobs[rest.trie.level(1)]).all():
        raise DataError("no word with a probability would be left")
    return rest
