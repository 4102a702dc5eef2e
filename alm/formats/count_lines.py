"""Writing counts as lines of words and numbers, in the orders that count files have."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from alm.formats.ngram_text import SLACK, WordTable, put_word
from alm.ngrams.assembly import unite
from alm.ngrams.counts import Counts
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import word_ids
from alm.runtime import memory
from alm.runtime.arrays import Array, Bytes, Ints, offsets_of
from alm.runtime.kernels import kernel_over
from alm.runtime.machine import store8
from alm.runtime.report import progress
from alm.runtime.threads import blocks, for_blocks, parallel_map

WORD, NUMBER = True, False
type Layout = Sequence[tuple[bool, bytes]]
"""For each column: WORD or NUMBER, and the text after it, of one to seven bytes."""

_LINES = 1 << 14
_DIGITS = 19
_NEWLINE, _ZERO = b"\n0"


def write_lines(
    stream: BinaryIO,
    table: WordTable,
    layout: Layout,
    items: Sequence[int] | Ints,
    cells_of: Callable[[Ints], Iterable[Ints]],
) -> None:
    """A line for each item. `cells_of` gives the columns of some of them; -1 leaves a cell out.

    LF takes the place of each line's last byte.
    """
    is_word = np.array([kind for kind, _ in layout])
    tails = np.array([int.from_bytes(tail, "little") | len(tail) << 56 for _, tail in layout])
    sizes = np.diff(table.offsets)

    def format_block(span: tuple[int, int]) -> tuple[int, Bytes]:
        some = items[span[0] : span[1]]
        chosen = np.arange(some.start, some.stop) if isinstance(some, range) else np.asarray(some)
        cells = np.column_stack(list(cells_of(chosen))).astype(np.int64, copy=False)
        room = sizes.take(cells[:, is_word]).sum() + cells.size * (_DIGITS + 7)
        out = np.empty(room + SLACK, np.uint8)
        size = _format(cells.reshape(-1), is_word, tails, table.text, table.offsets, out)
        return len(cells), out[:size]

    with progress("writing", len(items)) as done:
        for count, text in parallel_map(format_block, blocks(0, len(items), _LINES)):
            stream.write(text.data)
            done(count)


@dataclass(frozen=True, eq=False)
class ById:
    """The n-grams of some counts, sorted by the ids of their words."""

    trie: Trie
    ids: Ints
    """Ascending: those of the trie's words."""
    words: Ints
    """For each word of the trie, its number in the counts."""
    nodes: Ints
    """For each node of the trie, its node in the counts."""

    @classmethod
    def of(cls, counts: Counts) -> ById:
        ids = word_ids(counts.vocabulary.words)
        words = np.argsort(ids).astype(np.int32)
        trie, (moved,) = unite(len(ids), [counts.trie], [_inverse(words)])
        return cls(trie, ids[words], words, _inverse(moved))


class Walk:
    """The nodes of a trie, depth first: each n-gram just before those that extend it."""

    def __init__(self, trie: Trie) -> None:
        self._trie = trie
        orders = range(1, trie.order + 1)
        parents = [np.zeros(1, np.int32), *map(trie.parents, orders)]
        self._parents = memory.concatenate(parents, np.int32)
        below, places = memory.full(len(trie), 1, np.int32), memory.zeros(len(trie), np.int32)

        def gather(start: int, stop: int) -> None:
            first = trie.first[start : stop + 1]
            sums = offsets_of(below[first[0] : first[-1]])
            below[start:stop] += np.diff(sums[first - first[0]])

        def place(start: int, stop: int) -> None:
            followers = trie.followers(start, stop)
            before = offsets_of(below[followers])
            bases = places[start:stop] + 1 - before[trie.first[start:stop] - followers.start]
            places[followers] = trie.spread(bases, start, stop) + before[:-1]

        for n in reversed(orders):
            for_blocks(gather, trie.context_blocks(n))
        for n in orders:
            for_blocks(place, trie.context_blocks(n))
        self.nodes = _inverse(places)[1:]

    def paths(self, nodes: Ints) -> Ints:
        """A row for each order: the prefixes of each node, ending with itself, after roots."""
        paths = np.empty((self._trie.order, len(nodes)), np.int32)
        for row in paths[::-1]:
            row[:] = nodes
            nodes = self._parents.take(nodes)
        return paths


def _inverse(permutation: Ints) -> Ints:
    inverse = memory.empty(len(permutation), np.int32)
    for at in memory.slices(len(permutation)):
        inverse[permutation[at]] = np.arange(at.start, at.stop, dtype=np.int32)
    return inverse


@kernel_over(0)
def _format(
    cells: Array, is_word: Array, tails: Array, text: Array, offsets: Array, out: Array
) -> int:
    at = 0
    for row in range(0, len(cells), len(tails)):
        for column in range(len(tails)):
            value = cells[row + column]
            if value < 0:
                continue
            if is_word[column]:
                at = put_word(value, text, offsets, out, at) - 1
            else:
                digits, rest = 1, value // 10
                while rest:
                    digits, rest = digits + 1, rest // 10
                for place in range(at + digits - 1, at - 1, -1):
                    out[place] = _ZERO + value % 10
                    value //= 10
                at += digits
            store8(out, at, tails[column])
            at += tails[column] >> 56
        out[at - 1] = _NEWLINE
    return at
