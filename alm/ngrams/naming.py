"""Naming n-grams in messages."""

from collections.abc import Callable, Sequence

import numpy as np

from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime.arrays import Bools


def name_of(words: Sequence[str], trie: Trie, node: int) -> str:
    """A node's n-gram, in quotes."""
    n = int(np.searchsorted(trie.starts, node, "right")) - 1
    return repr(" ".join(words[word] for word in trie.ngrams(n, np.array([node]))[0].tolist()))


def and_others(count: int) -> str:
    return f" (and {count - 1:,} more like it)" if count > 1 else ""


def located(vocabulary: Vocabulary, trie: Trie) -> Callable[..., list[str]]:
    """A function that gives one message for the nodes marked, counted from `start`; or none."""

    def messages(marked: Bools, fault: str, start: int = 0) -> list[str]:
        if not (count := int(np.count_nonzero(marked))):
            return []
        name = name_of(vocabulary.words, trie, start + int(marked.argmax()))
        return [f"{name} {fault}{and_others(count)}"]

    return messages
