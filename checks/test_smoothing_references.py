"""Every model that SRILM and KenLM estimated, against our export and our queries from counts."""

import kenlm_peer as kenlm
import plain
import pytest

import alm

SRILM = {
    "katz": {"smoothing": "goodturing"},
    "wb-backoff": {"smoothing": "wittenbell", "backoff": True},
    "wb-interp": {"smoothing": "wittenbell"},
    "wb-interp-b": {"smoothing": "wittenbell"},
    "abs-backoff": {"smoothing": "cdiscount", "discount": 0.5, "backoff": True},
    "abs-interp": {"smoothing": "cdiscount", "discount": 0.5},
    "kn-backoff": {"smoothing": "kneserney", "backoff": True},
    "kn-interp": {"smoothing": "kneserney"},
    "mkn-interp": {"smoothing": "mkneserney"},
    "natural": {"smoothing": "ndiscount"},
    "add": {"smoothing": "addsmooth", "delta": 0.5},
}


def assert_matches(arpa, reference):
    ours, expected = plain.parse_arpa(arpa.read_text()), plain.parse_arpa(reference)
    expected["<s>",] = (-99, expected["<s>",][1])
    assert ours.pop(("<unk>",)) == pytest.approx(expected.pop(("<unk>",)), abs=1e-3)
    assert not plain.differences(ours, expected)


def assert_scores(total, row):
    for key, value in total.as_dict().items():
        # SRILM's <unk> is a small remainder of 32-bit logs.
        loose = key in ("logprob", "ppl", "ppl1")
        assert value == pytest.approx(float(row[key]), rel=1e-4 if loose else 3e-6), key


@pytest.mark.parametrize("name", SRILM)
def test_srilm_s_models(tmp_path, shared, golden, table, name):
    text = shared / f"golden/train{'-b' * name.endswith('-b')}.txt"
    model = alm.train(tmp_path / "lm.db", text, pretokenized=True)
    model.export(tmp_path / "lm.arpa", srilm_unk=True, **SRILM[name])
    assert_matches(tmp_path / "lm.arpa", golden(f"srilm-{name}"))
    model.smooth(srilm_unk=True, **SRILM[name])
    assert_scores(
        model.ppl(shared / "golden/test.txt"), table("golden/expected.tsv")[f"srilm-{name}"]
    )


def test_kenlm_s_cut_offs(tmp_path, shared, golden, table):
    model = alm.train(tmp_path / "lm.db", shared / "golden/train.txt", order=5, pretokenized=True)
    for name, limits in (("kenlm-mkn-3", {}), ("kenlm-mkn-3-pruned", {"min_count": "1,1,2"})):
        model.export(arpa := tmp_path / f"{name}.arpa", order=3, **limits)
        assert_matches(arpa, golden(name))
        row = table("golden/expected.tsv")[name]
        assert_scores(alm.open(arpa).ppl(shared / "golden/test.txt"), row)


@pytest.mark.parametrize(
    "options",
    [
        *SRILM.values(),
        {"smoothing": "goodturing", "min_count": [2, 2, 3]},
        {"top_words": 300, "unk_spelling": "<UNK>"},
        {"min_word_count": 2, "closed": True},
        {"tune": "golden/train-b.txt"},
    ],
    ids=str,
)
def test_kenlm_loads_the_export_and_gives_our_scores(tmp_path, shared, options):
    model = alm.train(tmp_path / "lm.db", shared / "golden/train.txt", pretokenized=True)
    tune = {"tune": shared / options["tune"]} if "tune" in options else {}
    model.export(arpa := tmp_path / "lm.arpa", **options | tune)
    test = shared / "golden/test.txt"
    scores = [*each for each in kenlm.ask(kenlm.full_scores, arpa, test.read_text().splitlines())]
    known = sum(logprob for logprob, _, oov in scores if not oov)
    assert alm.open(arpa).ppl(test).logprob_known == pytest.approx(known, rel=1e-6)


def test_the_original_alm_s_witten_bell_with_its_cut_offs(tmp_path, shared):
    folder, arpa = shared / "original-alm", tmp_path / "lm.arpa"
    model = alm.merge(tmp_path / "lm.db", [folder / "a.full.map", folder / "a.vocab"])
    model.export(arpa, smoothing="wittenbell", min_count="1,1,2")
    ours, expected = (
        {ngram: p for ngram, (p, _) in plain.parse_arpa(path.read_text("utf-8"), True).items()}
        for path in (arpa, folder / "a.arpa")
    )
    assert ours == pytest.approx(expected | {("<s>",): -99}, abs=1e-5)
