"""The queries against the original ALM's answers, the reference perplexities, and KenLM."""

import gzip
import random

import kenlm_peer as kenlm
import pytest

import alm


@pytest.fixture(scope="module")
def original(shared, tmp_path_factory):
    store = tmp_path_factory.mktemp("original") / "a.db"
    alm.train(store, shared / "original-alm/a.txt")
    return alm.open(store)


@pytest.mark.parametrize(
    ("text", "verdicts"),
    [
        ("поезд идёт в Москву", [True, True, True]),
        ("поезд идёт в Казани", [True, False, False]),
        ("поезд идёт", [False, False, False]),
        ("поезд идёт, чай поезд", [False, True, False]),
        # The original looks at the last sentence alone, and so passes this one.
        ("чай поезд окна. поезд идёт в Москву", [False, False, False]),
    ],
)
def test_check_as_the_original(original, text, verdicts):
    ways = {}, {"step": 3}, {"accurate": True}
    assert [original.check(text, min_tokens=3, **way).ok for way in ways] == verdicts


def test_counts_and_find_as_the_original(original):
    text = "поезд идёт в Казани"
    assert [original.counts(text, ngrams=n) for n in (None, "trigram", "bigram")] == [1, 1, 3]
    assert "|".join(original.find(text + ".")) == (
        "<s> поезд|поезд идёт|поезд идёт в|идёт в|в Казани|в Казани .|Казани . </s>"
    )


@pytest.mark.parametrize("name", ["kenlm-mkn-5", "kenlm-mkn-3-pruned", "srilm-katz", "srilm-mix"])
def test_records_and_predictions_as_kenlm(shared, table, tmp_path, name):
    path, test = tmp_path / "lm.arpa", shared / "golden/test.txt"
    path.write_bytes(gzip.decompress((shared / f"golden/{name}.arpa.gz").read_bytes()))
    model = alm.open(path)
    results = list(model.ppl_each(test))
    assert [one.ppl for one in results] == pytest.approx(
        kenlm.ask(kenlm.perplexities, path, [one.text for one in results]), 1e-4
    )
    expected = table("golden/expected.tsv")[name]
    assert sum(one.logprob for one in results) == pytest.approx(
        float(expected["logprob"]), abs=0.01
    )
    assert sum(model.oovs(test).values()) == int(expected["oovs"])

    with model.language_model() as opened:
        words = set(opened.spellings()) - {"<s>", "<unk>"}
    pick = random.Random(1)
    contexts = [" ".join(one.text.split()[: pick.randrange(6)]) for one in pick.sample(results, 25)]
    theirs = kenlm.ask(kenlm.next_scores, path, contexts, words)
    for context, scores in zip(contexts, theirs, strict=True):
        found = model.predict(context)
        logprobs = [one.logprob for one in found]
        assert logprobs == pytest.approx(sorted(scores.values())[::-1][:10], abs=1e-5)
        assert logprobs == pytest.approx([scores[one.word] for one in found], abs=1e-5)


@pytest.mark.parametrize("smoothing", ["mkneserney", "goodturing"])
def test_a_store_predicts_as_its_whole_model(shared, tmp_path, smoothing):
    """On enough text that the first few followers leave most out."""
    store = tmp_path / "lm.db"
    alm.train(store, shared / "corpora/en-test.txt.xz", smoothing=smoothing)
    model, pick = alm.open(store), random.Random(1)
    lines = (shared / "golden/test.txt").read_text(encoding="utf-8").splitlines()
    model.export(tmp_path / "lm.alm")
    whole = alm.open(tmp_path / "lm.alm")
    for line in pick.sample(lines, 30):
        context, prefix = " ".join(line.split()[: pick.randrange(8)]), pick.choice(["", "", "s"])
        found, expected = (m.predict(context, prefix=prefix) for m in (model, whole))
        assert [one.logprob for one in found] == pytest.approx(
            [one.logprob for one in expected], 1e-5
        )
