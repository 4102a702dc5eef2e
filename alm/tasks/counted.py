"""Perplexity from the n-gram counts of a text, in place of the text."""

import numpy as np

from alm.model.interface import LanguageModel, indexed, unknown_forms
from alm.ngrams.counts import Counts
from alm.runtime.threads import blocks
from alm.tasks.perplexity import Perplexity

_ROWS = 1 << 20


def perplexity_of_counts(model: LanguageModel, counts: Counts) -> Perplexity:
    """Each token is scored once, in the longest n-gram that the counts hold for it.

    So an n-gram weighs its count less those of its extensions to the left. For whole counts that
    leaves the top order, and the shorter n-grams that start with `<s>`.
    """
    counts = counts.truncated(min(counts.order, model.order))
    trie, vocabulary = counts.trie, counts.vocabulary
    forms, ids = indexed(vocabulary.words)
    unknown_words, total = unknown_forms(model, forms)[ids], Perplexity()
    weights = counts.counts.astype(np.int64)
    longer = slice(trie.starts[2], len(trie))
    np.subtract.at(weights, trie.suffixes[longer], counts.counts[longer])
    weights[trie.words == vocabulary.bos] = 0
    for n in range(1, trie.order + 1):
        level = np.flatnonzero(weights[trie.level(n)] > 0) + trie.starts[n]
        for start, stop in blocks(0, len(level), _ROWS):
            nodes = level[start:stop]
            logprobs = model.score_ngrams(forms, ids[trie.ngrams(n, nodes)])
            times, words, zero = weights[nodes], trie.words[nodes], np.isneginf(logprobs)
            unknown, sums = unknown_words[words], np.where(zero, 0, logprobs) * times
            sentences = int(times[words == vocabulary.eos].sum())
            total += Perplexity(
                sentences=sentences,
                words=int(times.sum()) - sentences,
                oovs=int(times[unknown].sum()),
                zeroprobs=int(times[zero].sum()),
                logprob=float(sums.sum()),
                logprob_known=float(sums[~unknown].sum()),
                known=int(times[~(unknown | zero)].sum()),
            )
    return total
