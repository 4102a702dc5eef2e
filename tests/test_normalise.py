import numpy as np
import pytest

from alm.ngrams.assembly import assemble
from alm.smoothing.normalise import leftovers, renormalise


def bigram_model(unigrams, bigrams):
    contexts, words = np.array(sorted(bigrams)).T
    trie, _ = assemble(len(unigrams), [(None, np.arange(len(unigrams))), (contexts, words)])
    with np.errstate(divide="ignore"):
        values = [1, *unigrams, *(bigrams[pair] for pair in sorted(bigrams))]
        return trie, np.log10(values).astype(np.float32)


def test_the_weight_is_the_mass_left_over_the_mass_left_below():
    trie, logprobs = bigram_model([0.5, 0.3, 0.2], {(0, 1): 0.6, (0, 2): 0.1, (2, 0): 0.9})
    left, lower = leftovers(trie, logprobs, 0, 4)
    assert left == pytest.approx([0, 0.3, 1, 0.1], abs=1e-6)
    assert lower == pytest.approx([0, 0.5, 1, 0.5], abs=1e-6)
    assert 10 ** renormalise(trie, logprobs) == pytest.approx([1, 0.6, 1, 0.2], abs=1e-6)


@pytest.mark.parametrize(
    ("followers", "expected", "weight"),
    [
        ([0.1, 0.1, 0.2], [0.25, 0.25, 0.5], 1),  # nothing is left to back off to
        ([0.9, 0.6], [0.6, 0.4], 0),  # more than all the mass is listed
        ([0.5, 0.5], [0.5, 0.5], 0),
        ([0, 0, 0], [0.5, 0.3, 0.2], 1),
    ],
)
def test_followers_are_scaled_where_no_weight_would_do(followers, expected, weight):
    trie, logprobs = bigram_model([1, 0.6, 0.4], {(0, w): p for w, p in enumerate(followers)})
    backoffs = renormalise(trie, logprobs)
    assert 10 ** logprobs[1:] == pytest.approx([0.5, 0.3, 0.2, *expected], abs=1e-6)
    assert 10 ** backoffs[1] == pytest.approx(weight)
