"""The back-off model: probabilities and back-off weights on a trie, and scoring with them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alm.model.source import ModelSource
from alm.ngrams.counts import Counts
from alm.ngrams.statistics import Statistics
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary, fold
from alm.runtime.arrays import Array, Floats, Ints
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import blocks, for_blocks
from alm.smoothing.estimate import estimate, tell_of_fallback
from alm.text.settings import TextSettings
from alm.text.tokens import Tokens

BREAK = -1
"""In a run of word numbers, a place that no context reaches across."""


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

    @classmethod
    def estimate(
        cls, counts: Counts, settings: TextSettings, statistics: Statistics | None = None
    ) -> "BackoffModel":
        statistics = statistics or Statistics.of(counts)
        tell_of_fallback(statistics.counts_of_counts)
        logprobs, backoffs = estimate(statistics)
        return cls(counts.vocabulary, counts.trie, logprobs, backoffs, counts.spellings(), settings)

    def whole(self) -> "BackoffModel":
        return self

    def numbers(self, forms: Sequence[str]) -> Ints:
        """Each form's word number, that of `<unk>` for a word that the model lacks."""
        found = self.vocabulary.find(fold(forms, self.settings.keep_case))
        found[found < 0] = self.vocabulary.unk
        return found

    def encode(self, tokens: Tokens) -> Ints:
        used = tokens.compacted()
        return self.numbers(used.forms)[used.ids]

    def score(self, words: Ints) -> tuple[Floats, Ints]:
        """Each word's log probability after those before it, and the order that matched.

        A context starts anew at `<s>` and after BREAK; these two get the score 0.
        """
        logprobs, lengths = np.zeros(len(words)), np.zeros(len(words), np.int8)
        words = np.ascontiguousarray(words, np.int32)

        def score_block(start: int, stop: int) -> None:
            lead = min(start, self.order - 1)
            found = self._score(words[start - lead : stop])
            logprobs[start:stop], lengths[start:stop] = found[0][lead:], found[1][lead:]

        for_blocks(score_block, blocks(0, len(words)))
        return logprobs, lengths

    def score_ngrams(self, ngrams: Ints) -> Floats:
        """The log probability of each row's last word after the others. BREAK pads on the left."""
        rows = np.column_stack([np.full(len(ngrams), BREAK), ngrams])
        return self.score(rows.reshape(-1))[0].reshape(rows.shape)[:, -1]

    def _score(self, words: Ints) -> tuple[Floats, Ints]:
        scored = (words != BREAK) & (words != self.vocabulary.bos)
        nodes: Ints = np.where(words == BREAK, -1, words + 1)
        logprobs = np.where(scored, self.logprobs[words + 1], 0).astype(np.float64)
        lengths = scored.astype(np.int8)
        for n in range(2, self.order + 1):
            contexts = np.where(scored, np.roll(nodes, 1), -1)
            contexts[0] = -1
            nodes = self.trie.child(contexts, words)
            _lengthen(logprobs, lengths, n, contexts, nodes, self.logprobs, self.backoffs)
        return logprobs, lengths


@kernel_over(0)
def _lengthen(
    scores: Array,
    lengths: Array,
    n: int,
    contexts: Array,
    nodes: Array,
    logprobs: Array,
    backoffs: Array,
) -> None:
    """From p(w|h') to p(w|h): the listed probability, or else bow(h) p(w|h')."""
    for i in range(len(scores)):
        listed, weight = logprobs[max(nodes[i], 0)], backoffs[max(contexts[i], 0)]
        backed_off = scores[i] + (weight if contexts[i] >= 0 else 0.0)
        scores[i] = listed if nodes[i] >= 0 else backed_off
        lengths[i] = n if nodes[i] >= 0 else lengths[i]
