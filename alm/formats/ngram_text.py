"""Kernel helpers for writing a trie's n-grams as text, eight bytes at a time."""

from collections.abc import Sequence

import numpy as np

from alm.ngrams.trie import Trie
from alm.runtime.arrays import Array, Bytes, Ints
from alm.runtime.kernels import inline
from alm.runtime.machine import load8, prefetch, store8

SLACK = 32
"""Bytes past its end that a copy may read and write."""


class WordTable:
    """The words as UTF-8, each followed by a space."""

    def __init__(self, words: Sequence[str]) -> None:
        self.text: Bytes = np.frombuffer(" ".join(words).encode() + b" " + bytes(SLACK), np.uint8)
        self.offsets = np.append(0, np.flatnonzero(self.text == ord(" ")) + 1)
        self.longest = int(np.diff(self.offsets).max())


def ancestors(trie: Trie, node: int, n: int) -> Ints:
    """The nodes of each prefix of an n-gram, from the root to the n-gram itself."""
    path = np.full(n + 1, node)
    for k in reversed(range(n)):
        path[k] = trie.parents_of(path[k + 1 : k + 2])[0]
    return path


@inline
def copy_bytes(source: Array, start: int, stop: int, out: Array, at: int) -> int:
    for done in range(0, SLACK, 8):  # without asking, since a wrong guess costs more
        store8(out, at + done, load8(source, start + done))
    for done in range(SLACK, stop - start, 8):
        store8(out, at + done, load8(source, start + done))
    return at + stop - start


@inline
def put_word(word: int, text: Array, offsets: Array, out: Array, at: int) -> int:
    return copy_bytes(text, offsets[word], offsets[word + 1], out, at)


@inline
def prefetch_words(words: Array, node: int, text: Array, offsets: Array) -> None:
    """Ask for the text of the nodes that will soon be written."""
    last = len(words) - 1
    prefetch(offsets, words[min(node + 16, last)])
    prefetch(text, offsets[words[min(node + 8, last)]])


@inline
def advance(path: Array, node: int, first: Array) -> int:
    """Move `path` on to a later node. Returns how many of its prefixes are still the same."""
    k = len(path) - 1
    path[k] = node
    while first[path[k - 1] + 1] <= path[k]:
        k -= 1
        while first[path[k] + 1] <= path[k + 1]:
            path[k] += 1
    return k - 1
