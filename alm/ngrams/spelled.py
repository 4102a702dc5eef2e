"""N-grams spelled in their top-ranked casings, and the casings of words within n-grams."""

from collections.abc import Sequence

import numpy as np

from alm.ngrams.casings import LOWER, OPENING, TITLE, UPPER, Casings, Shape, spell
from alm.ngrams.counts import Counts
from alm.ngrams.vocabulary import WordClaim
from alm.runtime import memory
from alm.runtime.arrays import Ints, run_starts, singles
from alm.runtime.threads import blocks

_MIXED = 4
"""From here on, a shape's number is that of a spelling such as `iPhone`."""


class Spelled:
    """`forms[numbers(rows, nodes)]` are the words of each n-gram in its top-ranked casing."""

    def __init__(self, counts: Counts) -> None:
        casings, words = counts.casings, counts.vocabulary.words
        self._word_count, self.forms = len(words), words
        self._variants = memory.zeros(len(counts.trie), np.int32)
        self._shapes, codes, mixed = _shape_table(casings, counts.order)
        if len(codes):
            self._claim = WordClaim()
            self._claim.cover(len(words), 0, each=250)  # for two more spellings of each
            cased = [spell(word, shape) for shape in (TITLE, UPPER) for word in words]
            self.forms = [*words, *cased, *mixed]
            for span in blocks(0, len(counts.trie)):
                if len((own := casings.within(slice(*span))).nodes):
                    self._rank(counts, own, np.searchsorted(codes, own.codes) + 1)

    def numbers(self, rows: Ints, nodes: Ints) -> Ints:
        """`rows` holds the word numbers of `nodes`, which are of one order."""
        if len(self._shapes) == 1:
            return rows
        return self._numbers(rows, self._shapes[self._variants[nodes], : rows.shape[1]])

    def last_numbers(self, words: Ints, nodes: Ints, n: int) -> Ints:
        """Like `numbers`, for just the last word of n-grams of order n."""
        return self._numbers(words, self._shapes[self._variants[nodes], n - 1])

    def _numbers(self, words: Ints, shapes: Ints) -> Ints:
        plain = words + self._word_count * np.where(shapes == OPENING, TITLE, shapes)
        return np.where(shapes < _MIXED, plain, 3 * self._word_count + shapes - _MIXED)

    def _rank(self, counts: Counts, casings: Casings, variants: Ints) -> None:
        """As a store's views rank: by count outside openings, then lower case, then spelling."""
        trie, nodes, seen = counts.trie, casings.nodes, casings.counts
        firsts = run_starts(nodes)
        starts, group = np.flatnonzero(firsts), np.cumsum(firsts) - 1
        lower = (counts.counts[nodes[starts]] - np.add.reduceat(seen, starts))[group]
        inside = np.where((self._shapes == OPENING).any(axis=1)[variants], 0, seen)
        score = np.where((lower > 0) | (np.add.reduceat(inside, starts) > 0)[group], inside, seen)
        best = np.flatnonzero(
            (score == np.maximum.reduceat(score, starts)[group]) & (score > lower)
        )
        self._variants[nodes[best]] = variants[best]
        alone = singles(nodes[best])
        for n in range(1, trie.order + 1):
            tied = best[~alone]
            tied = tied[(nodes[tied] >= trie.starts[n]) & (nodes[tied] < trie.starts[n + 1])]
            rows = self._numbers(trie.ngrams(n, nodes[tied]), self._shapes[variants[tied], :n])
            texts = [" ".join(map(self.forms.__getitem__, row)) for row in rows.tolist()]
            tied = tied[sorted(range(len(tied)), key=texts.__getitem__)]
            winners = tied[np.unique(nodes[tied], return_index=True)[1]]
            self._variants[nodes[winners]] = variants[winners]


def capitals_anywhere(counts: Counts) -> Casings:
    """As casings of words, each TITLE or UPPER that a word has in an n-gram of any order.

    In counts of text these are the words' own casings. A count file holds one casing for each
    n-gram, so there a longer n-gram may have one that its word lacks.
    """
    trie = counts.trie
    table, codes, _ = _shape_table(counts.casings, counts.order)
    seen = np.zeros((trie.starts[2], _MIXED + 1), bool)
    for n in range(1, trie.order + 1):
        for span in blocks(*trie.starts[n : n + 2]):
            own = counts.casings.within(slice(*span))
            shapes = table[np.searchsorted(codes, own.codes) + 1, :n]
            seen[trie.ngrams(n, own.nodes) + 1, np.minimum(shapes, _MIXED)] = True
    seen[:, [LOWER, _MIXED]] = False
    words, shapes = np.nonzero(seen)
    return Casings(words, shapes, np.ones(len(words), np.int64))


def _shape_table(casings: Casings, order: int) -> tuple[Ints, Ints, list[str]]:
    """A row of shapes for each distinct casing, after one for lower case; those casings;
    and the mixed spellings that the shapes number.
    """
    codes = casings.distinct_codes()
    mixed: dict[Shape, int] = {}

    def numbered(shapes: Sequence[Shape]) -> list[int]:
        own = [
            s if isinstance(s, int) else mixed.setdefault(s, len(mixed) + _MIXED) for s in shapes
        ]
        return own + [LOWER] * (order - len(own))

    table = [numbered(casings.shapes(code, order)) for code in [LOWER, *codes.tolist()]]
    return np.array(table, np.int32), codes, [*map(str, mixed)]
