"""SRILM's perplexities under interpolation at query time, and with a cache."""

import pytest

import alm

MIX = {"mix_with": "srilm-wb-interp-b.arpa.gz", "weights": 0.7}


@pytest.mark.parametrize(
    ("name", "options", "shift"),
    [
        ("dynamic-bayes-0", {**MIX, "bayes": 0}, 0),
        ("dynamic-bayes-2", {**MIX, "bayes": 2}, 0),
        # SRILM's empty cache keeps its weight, which costs the first token log10(0.9).
        ("dynamic-cache", {"cache": 100, "cache_weight": 0.1}, 0.0458),
    ],
)
def test_srilm_s_dynamic_models(shared, table, monkeypatch, name, options, shift):
    monkeypatch.chdir(shared / "golden")
    total = alm.open("srilm-wb-interp.arpa.gz", **options).ppl(shared / "golden/test.txt")
    row = table("golden/expected.tsv")[name]
    for key in ("sentences", "words", "oovs", "zeroprobs"):
        assert getattr(total, key) == int(row[key]), key
    for key in ("logprob", "logprob_known"):
        assert getattr(total, key) == pytest.approx(float(row[key]) + shift, abs=0.01), key
