"""Putting words and n-grams into a model, each with its prefixes and suffixes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alm.model.backoff import BackoffModel
from alm.ngrams.assembly import assemble, unite
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime import memory
from alm.runtime.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Rows:
    """N-grams of one order, with their numbers."""

    ngrams: Ints
    logprobs: Floats
    backoffs: Floats | None = None
    """None leaves the back-offs as they are."""


def inserted(
    model: BackoffModel, vocabulary: Vocabulary, spellings: Sequence[str], rows: Sequence[Rows]
) -> BackoffModel:
    """A copy, yet to be rebalanced, with the rows in it.

    `vocabulary` holds the model's own, and numbers the rows. A word, prefix or suffix that is new
    and is no row has the log probability NaN.
    """
    extra = _substrings(len(vocabulary), [part.ngrams for part in rows])
    numbers = [vocabulary.find(model.vocabulary.words), np.arange(len(vocabulary), dtype=np.int32)]
    trie, (nodes, _) = unite(len(vocabulary), [model.trie, extra], numbers)
    logprobs = memory.full(len(trie), np.nan, np.float32)
    backoffs = memory.zeros(trie.contexts, np.float32)
    memory.put(logprobs, nodes, model.logprobs)
    memory.put(backoffs, nodes, model.backoffs)
    for part in rows:
        places = trie.find(part.ngrams)
        logprobs[places] = part.logprobs
        if part.backoffs is not None:
            backoffs[places] = part.backoffs
    return BackoffModel(vocabulary, trie, logprobs, backoffs, spellings, model.settings)


def _substrings(word_count: int, tables: Sequence[Ints]) -> Trie:
    """The trie of every run of words within the rows of some tables."""
    tails = [table[:, start:] for table in tables for start in range(table.shape[1])]
    tails.append(np.zeros((0, 1), np.int32))
    # Longest first, so that the tails that reach a level are the first ones of the level before.
    tails.sort(key=lambda tail: -tail.shape[1])
    columns = (
        np.concatenate([tail[:, n] for tail in tails if tail.shape[1] > n])
        for n in range(tails[0].shape[1])
    )
    return assemble(word_count, ((np.arange(len(words)), words) for words in columns))[0]
