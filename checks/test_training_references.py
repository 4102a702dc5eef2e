import lzma
import re
import subprocess
from itertools import islice

import kenlm_peer as kenlm
import plain
import pytest

import alm


@pytest.mark.parametrize("order", [3, 5])
def test_kenlm_s_model_and_perplexity(tmp_path, shared, golden, table, order):
    name, arpa = f"kenlm-mkn-{order}", tmp_path / "lm.arpa"
    text = shared / "golden/train.txt"
    model = alm.train(tmp_path / "lm.db", text, order=order, arpa=arpa, pretokenized=True)
    expected = plain.parse_arpa(golden(name))
    expected["<s>",] = (-99, expected["<s>",][1])
    assert not plain.differences(plain.parse_arpa(arpa.read_text()), expected)
    row = table("golden/expected.tsv")[name]
    for key, value in model.ppl(shared / "golden/test.txt").as_dict().items():
        assert value == pytest.approx(float(row[key]), rel=2e-6), key


@pytest.mark.parametrize("mode", ["raw", "pretokenized"])
@pytest.mark.parametrize(
    ("name", "sizes", "encoding"),
    [
        ("tiny.txt", [9, 11, 9], "utf-8"),
        ("tiny-ru.txt", [10, 11, 9], "utf-8"),
        ("literal-markers.txt", [9, 11, 9], "utf-8"),
        ("literal-unk.txt", [8, 11, 9], "utf-8"),
        ("empty-lines.txt", [9, 11, 9], "utf-8"),
        ("duplicated-lines.txt", [6, 4, 3], "utf-8"),
        ("utf16.txt", [10, 11, 9], "utf-16"),
        ("cp1251.txt", [10, 11, 9], "cp1251"),
        ("nul-bytes.txt", [9, 11, 9], "utf-8"),
    ],
)
def test_corpora_that_trip_other_tools(
    tmp_path, caplog, shared, table, mode, name, sizes, encoding
):
    case, text = table("cases/cases.tsv")[name], shared / "cases" / name
    if encoding != "utf-8":
        with pytest.raises(alm.DataError, match=f"{name}.*--encoding"):
            alm.train(tmp_path / "lm.db", text)
    model = alm.train(tmp_path / "lm.db", text, encoding=encoding, **{mode: True})
    assert model.info()["ngrams"] == sizes
    assert "fall back" in caplog.text
    if expected := case["log10_with_bos_eos"]:
        assert model.score(case["sentence"]) == pytest.approx(float(expected), abs=2e-6)
    else:
        assert model.sql("SELECT w2 FROM bigrams WHERE w1 = 'hunt' ORDER BY 1") == [
            {"w2": "<unk>"},
            {"w2": "mice"},
        ]


@pytest.fixture(scope="module")
def export(tmp_path_factory, shared):
    """A model of raw, mixed-case text in both languages; its ARPA file; and test sentences."""
    folder = tmp_path_factory.mktemp("export")
    paragraphs = {}
    for name, size in (("en", 2000), ("ru", 1000), ("en-test", 200), ("ru-test", 100)):
        with lzma.open(shared / f"corpora/{name}.txt.xz", "rt", encoding="utf-8") as lines:
            paragraphs[name] = "".join(islice(lines, size))
    arpa = folder / "lm.arpa"
    model = alm.train(folder / "lm.db", text=paragraphs["en"] + paragraphs["ru"], arpa=arpa)
    sentences = list(model.score_sentences(paragraphs["en-test"] + paragraphs["ru-test"]))
    return model, arpa, [(" ".join(model.spellings(s.text.split())), s) for s in sentences]


def test_kenlm_gives_our_scores(export):
    _, arpa, sentences = export
    theirs = kenlm.ask(kenlm.full_scores, arpa, [text for text, _ in sentences])
    assert any(text != text.lower() for text, _ in sentences)
    for (_, ours), scores in zip(sentences, theirs, strict=True):
        logprobs, orders, oovs = zip(*scores, strict=True)
        assert logprobs == pytest.approx([word.logprob for word in ours.words], abs=1e-5)
        assert list(zip(orders, oovs, strict=True)) == [(w.order, w.oov) for w in ours.words]


def test_kaldilm_takes_every_ngram(export, capfd):
    import kaldilm

    model, arpa, _ = export
    fst = kaldilm.arpa2fst(str(arpa), max_order=3)
    assert "skipped" not in capfd.readouterr().err
    assert fst.count("\n") > sum(model.info()["ngrams"])


def test_pocketsphinx_gives_our_scores(export):
    import pocketsphinx

    _, arpa, sentences = export
    logs = pocketsphinx.LogMath()
    peer = pocketsphinx.NGramModel(pocketsphinx.Config(), logs, str(arpa))
    known = [(text, ours) for text, ours in sentences if not ours.total.oovs]
    assert len(known) > 50
    for text, ours in known:
        words = ["<s>", *text.split(), "</s>"]
        scores = [peer.prob(words[max(0, i - 2) : i + 1][::-1]) for i in range(1, len(words))]
        assert logs.log_to_log10(sum(scores)) == pytest.approx(ours.total.logprob, rel=2e-3)


def test_irstlm_gives_our_perplexity(export, tmp_path):
    _, arpa, sentences = export
    known = [(text, ours.total) for text, ours in sentences if not ours.total.oovs]
    (tmp_path / "test").write_text("".join(f"<s> {text} </s>\n" for text, _ in known), "utf-8")
    command = ["irstlm", "compile-lm", str(arpa), f"--eval={tmp_path / 'test'}"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    ours = sum((total for _, total in known[1:]), known[0][1])
    assert float(re.search(r" PP=(\S+)", report)[1]) == pytest.approx(ours.ppl, abs=0.02)
