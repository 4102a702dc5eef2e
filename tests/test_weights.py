import numpy as np
import pytest

from alm import DataError, UsageError
from alm.model.weights import fit_weights, parse_weights


@pytest.mark.parametrize("given", ["0.75,0.25", "0.75 0.25", " .75, .25", "0.75", 0.75, [3, 1]])
def test_ways_to_give_weights(given):
    assert parse_weights(given, 2) == pytest.approx([0.75, 0.25])


def test_default_weights_and_exponents():
    assert parse_weights(None, 4) == pytest.approx([0.25] * 4)
    assert parse_weights("1.5,-0.25", 2, exponents=True) == pytest.approx([1.5, -0.25])


@pytest.mark.parametrize("given", ["", "a,b", "1,2,3", "0,7,0,3", "nan,1", "-1,2", "0,0", "1.5"])
def test_bad_weights(given):
    with pytest.raises(UsageError, match="--weights"):
        parse_weights(given, 2)


def test_em_finds_the_likeliest_weights():
    # (0.1 + 0.3 w)^2 (0.4 - 0.3 w) peaks at w = 7/9. The last token counts for nothing.
    logprobs = np.log10([[0.4, 0.4, 0.1, 1], [0.1, 0.1, 0.4, 1]])
    logprobs[:, -1] = -np.inf
    assert fit_weights(logprobs) == pytest.approx([7 / 9, 2 / 9], abs=1e-5)
    with pytest.raises(DataError, match="nothing"):
        fit_weights(logprobs[:, -1:])
