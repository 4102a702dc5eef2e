"""Made-up output of an acoustic model, for decoding with pyctcdecode."""

import string

import numpy as np

LABELS = ["", " ", "'", *string.ascii_lowercase]


def utterances(lines, count, seed=1):
    """Pairs of a sentence and its frames' log probabilities, in which some letters are misheard."""
    chance = np.random.default_rng(seed)
    spoken = ([word for word in line.split() if set(word) <= set(LABELS)] for line in lines)
    for text in [" ".join(words) for words in spoken if 6 <= len(words) <= 20][:count]:
        frames = [label for letter in text for label in (LABELS.index(letter), 0)]
        logits = chance.normal(0, 1.5, (len(frames), len(LABELS)))
        logits[np.arange(len(frames)), frames] += 7
        yield text, logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
