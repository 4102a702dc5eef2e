"""A model of one's own: a word tends to start with the same letter as the word before."""

import math
from pathlib import Path


class Alliteration:
    order = 2

    def __init__(self, words):
        self.words = sorted({*words, "</s>", "<unk>"})

    def logprobs(self, contexts, words):
        return [self.logprob(context, word) for context, word in zip(contexts, words, strict=True)]

    def logprob(self, context, word):
        letter = context[-1][0] if context else None
        alike = sum(other[0] == letter for other in self.words)
        return math.log10((10 if word[0] == letter else 1) / (len(self.words) + 9 * alike))


model = Alliteration(Path(__file__).with_name("trips.txt").read_text("utf-8").lower().split())
