"""The methods that score text."""

import math
from collections.abc import Iterator
from typing import Any

from alm.api.base import ModelBase, Text
from alm.tasks.perplexity import Perplexity, Scores, SentenceScore


class Scoring(ModelBase):
    def ppl(self, text: Text, **options: Any) -> Perplexity:
        """The text's log probability, perplexities and counts."""
        return sum((scores.total() for scores in self._scores(text, options)), Perplexity())

    def perplexity(self, text: Text, **options: Any) -> float:
        """Per token, with unknown words and sentence ends included."""
        return self.ppl(text, **options).ppl

    def score(self, text: Text, **options: Any) -> float:
        """The log10 probability of the text, sentence ends included."""
        total = self.ppl(text, **options)
        return -math.inf if total.zeroprobs else total.logprob

    def score_sentences(self, text: Text, **options: Any) -> Iterator[SentenceScore]:
        """Each sentence's perplexity, with the score of each of its words."""
        for scores in self._scores(text, options):
            yield from scores.sentences()

    def _scores(self, text: Text, options: dict[str, Any]) -> Iterator[Scores]:
        with self.snapshot() as source:
            for _, tokens in self._encoded(text, options):
                if len(tokens.ids):
                    yield Scores.of(source, tokens)
