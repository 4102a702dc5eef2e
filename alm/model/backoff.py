"""The back-off model: probabilities and back-off weights on a trie, and scoring with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from alm.model.lookup import LANES, NO_INDEX, build_index, extend, unsigned
from alm.model.source import ModelSource
from alm.ngrams.counts import Counts
from alm.ngrams.statistics import Statistics
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime import memory
from alm.runtime.arrays import Array, Bools, Floats, Ints
from alm.runtime.kernels import inline, kernel_over
from alm.runtime.limits import LEAST_MEMORY, memory_budget
from alm.runtime.threads import blocks, for_blocks
from alm.smoothing.choice import DEFAULT
from alm.smoothing.estimate import estimate, tell_of_fallback
from alm.smoothing.evidence import Evidence
from alm.smoothing.method import Smoothing
from alm.text.settings import TextSettings
from alm.text.tokens import Tokens
lazy from alm.ngrams.touched import touched

BREAK = -1
"""In a run of word numbers, a place that no context reaches across."""

# An index is worth having once there has been a token for every so many n-grams.
_READ_AFTER, _BUILD_AFTER = 64, 8
_FEW_TOKENS = 1 << 16
# It takes 8 bytes an n-gram, and is built only within a quarter of the memory budget.
_BUDGET_BYTES = 32
# A stored one is read at random, and so is used only if it fits in the budget with its model.
_STORED_BUDGET_BYTES = 24


@dataclass(eq=False)
class BackoffModel(ModelSource):
    """Holds every prefix and suffix of its n-grams. Logs are base 10, and -inf means zero."""

    vocabulary: Vocabulary
    trie: Trie
    logprobs: Floats
    """float32, for each node."""
    backoffs: Floats
    """float32, for each node below the top order."""
    spellings: Sequence[str]
    """Each word as an ARPA file spells it."""
    settings: TextSettings

    def __post_init__(self) -> None:
        self.order = self.trie.order
        self.read_index: Callable[[], Ints] | None = None
        """Gives the trie's index, where one is stored."""
        self._index, self._scored = NO_INDEX, 0
        self._encoded: tuple[list[str], Ints] = [], np.zeros(0, np.int32)

    @classmethod
    def estimate(
        cls,
        counts: Counts,
        settings: TextSettings,
        statistics: Statistics | None = None,
        smoothing: Smoothing = DEFAULT,
        *,
        closed: bool = False,
        listed: Bools | None = None,
    ) -> BackoffModel:
        """`closed` is as for `Evidence.of`, and `listed` as for `estimate`."""
        evidence = Evidence.of(counts, smoothing, statistics, closed=closed)
        tell_of_fallback(evidence.counts_of_counts, smoothing)
        arrays = estimate(evidence, smoothing, listed)
        return cls(counts.vocabulary, *arrays, counts.spellings(settings), settings)

    def whole(self) -> BackoffModel:
        return self

    def numbers(self, forms: Sequence[str]) -> Ints:
        """Each form's word number, that of `<unk>` for a word that the model lacks."""
        return self.vocabulary.encode(forms, self.settings.keep_case)

    def encode(self, tokens: Tokens) -> Ints:
        """Each token's word number. From block to block of a text, only new forms are looked up."""
        forms, numbers = self._encoded
        numbers = numbers if forms is tokens.forms else numbers[:0]
        if len(tokens.forms) - len(numbers) > len(tokens.ids):
            used = tokens.compacted()
            return self.numbers(used.forms)[used.ids]
        numbers = np.append(numbers, self.numbers(tokens.forms[len(numbers) :]))
        self._encoded = tokens.forms, numbers
        return numbers.take(tokens.ids)

    def score(self, words: Ints) -> tuple[Floats, Ints]:
        """Each word's log probability after those before it, and the order that matched.

        A context starts anew at `<s>` and after BREAK; these two get the score 0.
        """
        return self.score_with(words, self.vocabulary.bos, -np.inf)

    def score_with(
        self, words: Ints, opening: int, floor: float, order: int = 0
    ) -> tuple[Floats, Ints]:
        """Like `score`, with `opening` in the role of `<s>`, and no listed log under `floor`.

        With an `order`, longer n-grams are not used.
        """
        order, words = min(order or self.order, self.order), np.ascontiguousarray(words, np.int32)
        # A node has a word and a probability, and a context its followers and a back-off too.
        paged = len(words) > LANES and memory.is_paged(8 * (len(self.trie) + self.trie.contexts))
        model = self._touched(words, order) if paged else self
        return model._scores(words, opening, floor, order)

    def _touched(self, words: Ints, order: int) -> BackoffModel:
        trie, nodes = touched(self.trie, words, order)
        logprobs = memory.take_ascending(self.logprobs, nodes)
        backoffs = memory.take_ascending(self.backoffs, nodes[: trie.contexts])
        return BackoffModel(
            self.vocabulary, trie, logprobs, backoffs, self.spellings, self.settings
        )

    def _scores(self, words: Ints, opening: int, floor: float, order: int) -> tuple[Floats, Ints]:
        logprobs, lengths, trie = np.empty(len(words)), np.empty(len(words), np.int8), self.trie
        model = trie.words, trie.first, self.logprobs, self.backoffs, self._index_for(len(words))

        def score_block(start: int, stop: int) -> None:
            scratch = np.empty(7 * (min(stop - start, LANES) + self.order), np.int64)
            outputs = logprobs[start:stop], lengths[start:stop]
            _score(*outputs, words, start, order, opening, floor, *model, scratch)

        if len(words) > LANES:
            for_blocks(score_block, blocks(0, len(words)))
        else:
            score_block(0, len(words))
        return logprobs, lengths

    def score_ngrams(self, ngrams: Ints) -> Floats:
        """The log probability of each row's last word after the others. BREAK pads on the left."""
        rows = np.column_stack([np.full(len(ngrams), BREAK), ngrams])
        return self.score(rows.reshape(-1))[0].reshape(rows.shape)[:, -1]

    def _index_for(self, tokens: int) -> Ints:
        """No index, until searching has cost about what reading or building one does."""
        if not len(self._index):
            self._scored += tokens
            worth = len(self.trie) // (_READ_AFTER if self.read_index else _BUILD_AFTER)
            if self._scored > max(worth, _FEW_TOKENS):
                self._scored = -1 << 62  # other threads go on searching meanwhile
                cost = len(self.trie) * (_STORED_BUDGET_BYTES if self.read_index else _BUDGET_BYTES)
                if cost < LEAST_MEMORY or cost < memory_budget():
                    self._index = self.read_index() if self.read_index else build_index(self.trie)
        return self._index


@inline
def lengthened(
    score: float, context: int, node: int, logprobs: Array, backoffs: Array, floor: float
) -> float:
    """From p(w|h') to p(w|h): the listed probability, or else bow(h) p(w|h'). -1 is no node."""
    listed, weight = max(logprobs[max(node, 0)], floor), max(backoffs[max(context, 0)], floor)
    backed_off = score + (weight if context >= 0 else 0.0)
    return float(listed if node >= 0 else backed_off)


@kernel_over(0)
def _score(
    scores: Array,
    lengths: Array,
    text: Array,
    start: int,
    order: int,
    opening: int,
    floor: float,
    words: Array,
    first: Array,
    logprobs: Array,
    backoffs: Array,
    index: Array,
    scratch: Array,
) -> None:
    """Scores `text[start:]`, order by order for a few hundred words at a time."""
    room = len(scratch) // 7
    nodes, places, contexts = scratch[:room], scratch[room : 2 * room], scratch[2 * room : 3 * room]
    wanted, found = scratch[3 * room : 4 * room], scratch[4 * room : 5 * room]
    for done in range(0, len(scores), LANES):
        # The words ahead of these are looked up again, to find the contexts of the first.
        lead = min(start + done, order - 1)
        run = text[start + done - lead : start + min(done + LANES, len(scores))]
        own, matched, last = scores[done : done + LANES], lengths[done : done + LANES], run[lead:]
        for i in range(len(run)):
            nodes[i] = run[i] + 1 if run[i] >= 0 else -1
        for i in range(len(last)):
            scored = (last[i] >= 0) & (last[i] != opening)
            own[i] = max(logprobs[unsigned(last[i] + 1)], floor) if scored else 0.0
            matched[i] = scored
        for n in range(2, order + 1):
            live, context = 0, -1
            for i in range(len(run)):
                at, word = unsigned(live), run[i]
                places[at], contexts[at], wanted[at] = i, context, word
                live += (context | word >= 0) & (word != opening)
                context, nodes[i] = nodes[i], -1
            extend(
                contexts, wanted, found[:live], scratch[5 * room :], words, first, logprobs, index
            )
            for k in range(live):
                node, place = found[k], unsigned(places[k])
                nodes[place] = node
                if place >= lead:
                    # A back-off that will not be used is not worth a cache miss.
                    at, context = unsigned(place - lead), contexts[k] | ~node >> 63
                    own[at] = lengthened(own[at], context, node, logprobs, backoffs, floor)
                    matched[at] = max(matched[at], n * (node >= 0))
