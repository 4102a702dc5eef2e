"""Exchange clustering (Kneser and Ney, 1993): the classes under which the bigrams are likeliest.

With f(x) = x log x, and N the counts of pairs of classes, the log likelihood is a constant plus

    sum of f(N[c, d]) - sum of f(N[c, any]) - sum of f(N[any, d]).

All words start in one class. Each in turn, commonest first, is taken out of its class and put
where that gains most. The markers keep classes of their own.
"""

import math

import numpy as np

from alm.model.types.members import WordClasses
from alm.ngrams.counts import Counts
from alm.runtime.arrays import Array, Ints, offsets_of
from alm.runtime.errors import DataError, UsageError
from alm.runtime.kernels import inline, kernel
from alm.runtime.report import progress
from alm.runtime.threads import blocks
from alm.text.tokens import MARKERS

MAX_CLASSES = 2000
MAX_PASSES = 30
# In nats a token: a pass that gains less, 0.1% of the perplexity, is the last.
_TOLERANCE = 1e-3
_TIE = 1e-6
_TABLE = 1 << 20
_STEP = 1 << 12


def check_class_count(count: int) -> None:
    if not isinstance(count, int) or not 1 <= count <= MAX_CLASSES:
        raise UsageError(f"the number of classes must be from 1 to {MAX_CLASSES:,}")


def induce_classes(counts: Counts, count: int) -> WordClasses:
    """Classes named by their rank in tokens, with members by rank too."""
    vocabulary = counts.vocabulary
    sizes = np.maximum(counts.word_counts, 0).astype(np.int64)
    markers = vocabulary.find(MARKERS)
    sizes[markers] = 0
    words = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    if len(words) < count:
        raise DataError(f"there are only {len(words):,} words to put in {count:,} classes")
    classes = np.full(len(vocabulary), count + len(markers) - 1, np.int32)
    classes[markers] = count + np.arange(len(markers))
    classes[words] = 0
    _Exchange(counts, classes, count).run(words)

    totals = np.bincount(classes[words], sizes[words], count)
    ranks = np.argsort(np.argsort(-totals, kind="stable"))
    words = words[np.argsort(ranks[classes[words]], kind="stable")]
    used, spellings = np.count_nonzero(totals), counts.spellings()
    return WordClasses(
        [f"CLASS-{rank + 1:0{len(str(count))}}" for rank in range(used)],
        ranks[classes[words]],
        sizes[words] / totals[classes[words]],
        np.ones(len(words), np.int64),
        [spellings[word] for word in words.tolist()],
    )


class _Exchange:
    """Whatever has two sides lies in one flat array: first that after a word, then that before."""

    def __init__(self, counts: Counts, classes: Ints, count: int) -> None:
        trie, size, width = counts.trie, len(classes), count + len(MARKERS)
        firsts, seconds = trie.parents(2) - 1, trie.words[trie.level(2)]
        weights = counts.counts[trie.level(2)].astype(np.int64)
        self.classes, self.count, self.tokens = classes, count, float(weights.sum())
        owners = np.concatenate([firsts, seconds + size])
        order = np.argsort(owners, kind="stable")
        self.first = offsets_of(np.bincount(owners, minlength=2 * size))
        self.neighbours = np.concatenate([seconds, firsts])[order]
        self.weights = np.tile(weights, 2)[order]
        pairs = np.zeros((width, width), np.int64)
        np.add.at(pairs, (classes[firsts], classes[seconds]), weights)
        # A row for each neighbouring class, so that the candidates for a word lie side by side.
        self.pairs = np.concatenate([pairs.T.reshape(-1), pairs.reshape(-1)])
        self.totals = np.concatenate([pairs.sum(axis=1), pairs.sum(axis=0)])
        values = np.arange(min(_TABLE, int(self.tokens) + 2))
        self.table = values * np.log(np.maximum(values, 1))
        self.logs = self.pairs * np.log(np.maximum(self.pairs, 1))
        self.steps = (self.pairs + 1) * np.log(self.pairs + 1) - self.logs

    def run(self, words: Ints) -> None:
        for number in range(1, MAX_PASSES + 1):
            with progress(f"clustering, pass {number}", len(words)) as advance:
                gain = 0.0
                for start, stop in blocks(0, len(words), _STEP):
                    gain += self._move(words[start:stop])
                    advance(stop - start)
            if gain < _TOLERANCE * self.tokens:
                return

    def _move(self, words: Ints) -> float:
        graph = self.first, self.neighbours, self.weights
        sums = self.pairs, self.logs, self.steps, self.totals
        scratch = np.zeros_like(self.totals), np.zeros_like(self.totals)
        return _exchange(
            words, self.classes, *graph, *sums, self.table, *scratch, np.zeros(self.count)
        )


@inline
def _f(table: Array, x: int) -> float:
    value: float = table[x] if x < len(table) else x * math.log(x)
    return value


@inline
def _add(pairs: Array, logs: Array, steps: Array, table: Array, at: int, amount: int) -> None:
    """Keep f(N) in `logs` and f(N + 1) - f(N) in `steps`."""
    pairs[at] += amount
    logs[at] = _f(table, pairs[at])
    steps[at] = _f(table, pairs[at] + 1) - logs[at]


@kernel
def _exchange(
    words: Array,
    classes: Array,
    first: Array,
    neighbours: Array,
    weights: Array,
    pairs: Array,
    logs: Array,
    steps: Array,
    totals: Array,
    table: Array,
    beside: Array,
    rows: Array,
    gains: Array,
) -> float:
    """Returns the gain. `beside` is a word's count with each class, `rows` where that is not 0."""
    width, count, gained = len(totals) // 2, len(gains), 0.0
    for i in range(len(words)):
        word, used, loops, after, before = words[i], 0, 0, 0, 0
        for side in range(2):
            owner = word + side * len(classes)
            for at in range(first[owner], first[owner + 1]):
                after += weights[at] * (1 - side)
                before += weights[at] * side
                if neighbours[at] == word:
                    loops = weights[at]
                else:
                    row = side * width + classes[neighbours[at]]
                    rows[used] = row
                    used += beside[row] == 0 and weights[at] > 0
                    beside[row] += weights[at]

        old = own = classes[word]
        for sign in range(-1, 2, 2):
            # Out of its class, and then into the best one.
            for k in range(used + 1):
                row, amount = (rows[k], beside[rows[k]]) if k < used else (own, loops)
                mirror = (own + width * (row < width)) * width + row % width
                _add(pairs, logs, steps, table, row * width + own, sign * amount)
                _add(pairs, logs, steps, table, mirror, sign * amount)
            totals[own] += sign * after
            totals[width + own] += sign * before
            if sign > 0:
                break

            for c in range(count):
                gain = _f(table, totals[c]) - _f(table, totals[c] + after)
                gain += _f(table, totals[width + c]) - _f(table, totals[width + c] + before)
                right, left = beside[c], beside[width + c]
                if loops or (right and left):
                    # The rows below count each side alone, but all three land on N[c, c].
                    n = pairs[c * width + c]
                    gain += _f(table, n + right + left + loops) + _f(table, n)
                    gain -= _f(table, n + right) + _f(table, n + left)
                gains[c] = gain
            for k in range(used):
                amount, span = beside[rows[k]], slice(rows[k] * width, rows[k] * width + count)
                if amount == 1:
                    increments = steps[span]
                    for c in range(count):
                        gains[c] += increments[c]
                else:
                    cells, known = pairs[span], logs[span]
                    for c in range(count):
                        gains[c] += _f(table, cells[c] + amount) - known[c]
            best = gains[own]
            for c in range(count):
                if gains[c] > best + _TIE:
                    own, best = c, gains[c]

        gained += gains[own] - gains[old]
        classes[word] = own
        for k in range(used):
            beside[rows[k]] = 0
    return gained
