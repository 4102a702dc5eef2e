"""How likely each context is to come up, by the model's own account."""

import numpy as np

from alm.ngrams.trie import ROOT, Trie
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime import memory
from alm.runtime.arrays import Floats
from alm.runtime.threads import for_blocks


def history_logprobs(trie: Trie, logprobs: Floats, vocabulary: Vocabulary) -> Floats:
    """log10 P(h) of every context, by the chain rule. Only the contexts' `logprobs` are read.

    A sentence starts as often as one ends, so a leading `<s>` is priced as `</s>`.
    """
    histories = memory.concatenate([logprobs[: trie.contexts]], np.float32)
    histories[ROOT] = 0
    if trie.order > 1:
        histories[vocabulary.bos + 1] = histories[vocabulary.eos + 1]

    def chain(start: int, stop: int) -> None:
        followers = trie.followers(start, stop)
        histories[followers] += trie.spread(histories[start:stop], start, stop)

    for n in range(2, trie.order):
        for_blocks(chain, trie.context_blocks(n))
    return histories
