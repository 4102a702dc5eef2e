import gzip
import json
import math
import sys
from pathlib import Path

import numpy as np
import plain
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alm
from alm.text import columns, lines

CORPUS = "Owls hunt mice at night. Owls hunt 2 moths. Mice eat seeds.\nСовы ловят мышей.\n"
CLOSED = """\\data\\
ngram 1=3

\\1-grams:
-99\t<s>
-0.30103\t</s>
-0.30103\ta

\\end\\
"""
GOOD, BAD = "Совы ловят мышей.", "seeds night at xyzzy"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ppl")
    (folder / "corpus.txt").write_text(CORPUS, encoding="utf-8")
    alm.train(folder / "lm.db", folder / "corpus.txt", arpa=folder / "lm.arpa")
    return folder / "lm.db"


def objects(run):
    return [json.loads(line) for line in run.out.split("\n")[:-1]]


@pytest.mark.parametrize("block", [16, 1 << 20])
def test_details_agree_with_the_arpa_file(cli, store, monkeypatch, block):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block)
    arpa = plain.parse_arpa(store.with_suffix(".arpa").read_text(encoding="utf-8"), fold=True)
    texts = ["Owls hunt seeds", 'a"b\\c\x1b mice', "совы ловят мышей <punct>", "moths"]
    arguments, stdin = ("ppl", store, "--pretokenized", "--per-word"), "\n\n".join(texts)
    *sentences, total = objects(cli(*arguments, "--json", stdin=stdin))
    assert [sentence["text"] for sentence in sentences] == texts
    for sentence in sentences:
        logprob = plain.score(arpa, sentence["text"])
        assert sentence["logprob"] == pytest.approx(logprob, abs=1e-4)
        assert sum(word["logprob"] for word in sentence["tokens"]) == pytest.approx(logprob, 1e-5)
        assert sentence["ppl"] == pytest.approx(10 ** (-logprob / len(sentence["tokens"])), 1e-4)
    assert [word["order"] for word in sentences[0]["tokens"]] == [2, 3, 1, 1]
    assert (total["sentences"], total["words"], total["oovs"]) == (4, 10, 1)
    assert total == pytest.approx(cli("ppl", store, "--pretokenized", "--json", stdin=stdin).json)

    expected = []
    for one in alm.open(store, pretokenized=True).score_sentences(stdin):
        expected.append(f"{one.total.logprob:.4f}\t{one.total.ppl:.4f}\t{one.text}")
        expected += [
            f"\t{w.word}\t{'OOV' if w.oov else w.order}\t{w.logprob:.6f}" for w in one.words
        ]
    assert cli(*arguments, stdin=stdin).out.split("\n")[:-4] == expected


def test_one_result_for_each_line(cli, store):
    rows = objects(
        cli("ppl", store, "--per-line", "--json", stdin="Owls hunt. Mice eat.\n\n1 x 3 4")
    )
    pooled = alm.open(store).ppl("Owls hunt. Mice eat.")
    assert (rows[0]["sentences"], rows[0]["ppl"]) == (2, pytest.approx(pooled.ppl))
    assert [rows[1][key] for key in ("line", "ppl", "oov_share")] == [2, None, None]
    assert (rows[2]["oov_share"], rows[2]["class_share"]) == (0.25, 0.75)
    assert len(rows) == 3


def test_one_result_for_each_json_record_or_string(cli, store):
    texts = ["Owls hunt\nmice", "", None, "Mice\r\n\r\n"]
    stdin = "\n\n".join(json.dumps({"text": text}) for text in texts)
    rows = objects(cli("ppl", store, "--per-line", "--json", "--field", "text", stdin=stdin))
    assert [(row["line"], row["words"]) for row in rows] == [(1, 3), (3, 0), (5, 0), (7, 1)]
    assert cli("ppl", store, "--per-line", "--field", "text", stdin=stdin).out.count("\n") == 4
    results = list(alm.open(store).ppl_each(text or "" for text in texts))
    assert [one.ppl for one in results] == pytest.approx([row["ppl"] for row in rows])


def test_paragraphs_are_rejoined_within_a_record_only(store):
    model = alm.open(store, paragraphs=True)
    results = model.ppl_each(["Owls\nhunt", "", "\n", "mice\n\nowls"])
    assert [(one.sentences, one.words) for one in results] == [(1, 2), (0, 0), (0, 0), (2, 2)]
    assert len(list(model.ppl_each("Owls\nhunt"))) == 2


def test_a_zeroprob_is_infinite(cli):
    Path("closed.arpa").write_text(CLOSED)
    model = alm.open("closed.arpa")
    assert [one.ppl for one in model.ppl_each("a\na b")] == [pytest.approx(2), math.inf]
    assert cli("ppl", "closed.arpa", "--per-line", "--text", "b").out.startswith("inf\t")
    assert cli("ppl", "closed.arpa", "--max-ppl", "1e300", stdin="b\na\n").out == "a\n"
    result = cli("ppl", "closed.arpa", "--per-line", "--json", "--text", "b").json
    assert result["ppl"] == sys.float_info.max


def test_a_record_owes_nothing_to_the_one_before(store):
    first, second = alm.open(store, cache=50, cache_weight=0.5).ppl_each([BAD, BAD])
    assert first.ppl == pytest.approx(second.ppl)


@pytest.mark.parametrize("block", [8, 1 << 20])
@pytest.mark.parametrize(
    ("encoding", "codec", "mark"),
    [
        ("utf-8", "utf-8", ""),
        ("utf-8", "utf-8", "\ufeff"),
        ("cp1251", "cp1251", ""),
        ("utf-16", "utf-16-le", "\ufeff"),
        ("utf-16", "utf-16-be", "\ufeff"),
    ],
)
def test_kept_records_keep_their_bytes(store, tmp_path, monkeypatch, block, encoding, codec, mark):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block)
    text = f"{mark}{BAD}\n{GOOD}\r\n\r\n {GOOD}\t\r{BAD}\r{GOOD}"
    (tmp_path / "in.txt.gz").write_bytes(gzip.compress(text.encode(codec)))
    paths, out = [tmp_path / "in.txt.gz"] * 2, tmp_path / "out.txt"
    assert alm.open(store).filter(paths, out, max_ppl=5, encoding=encoding) == (6, 12)
    kept = f"{GOOD}\r\n {GOOD}\t\r{GOOD}"
    assert out.read_bytes() == f"{mark}{kept}\n{kept}".encode(codec)


def test_limits(cli, store):
    spam = '{"id":  1, "text": "1 2 3"}\n'
    good = '{ "text": "Owls hunt mice at night.", "x": "\\u0041"}\r\n'
    odd, empty = f'{{"text": "{BAD}"}}\n', '{"text": ""}\n'

    def kept(*limits):
        return cli("ppl", store, "--field", "text", *limits, stdin=spam + good + empty + odd).out

    assert kept("--max-class-share", 0.5) == good + odd
    assert kept("--max-oov-share", 0.25) == spam + good + odd
    assert kept("--max-oov-share", 0.2, "--min-ppl", 5) == spam
    verdicts = [line.split("\t")[0] for line in kept("--max-ppl", 5, "--per-line").splitlines()]
    assert verdicts == ["drop", "keep", "drop", "drop"]
    for wrong in (["--max-oov-share", 20], ["--min-ppl", 9, "--max-ppl", 3], ["--max-ppl", "nan"]):
        cli("ppl", store, "--text", "a", *wrong, status=2)


def test_a_terminal_is_not_sent_a_record_s_escapes(cli, store, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert cli("ppl", store, "--min-ppl", 1, stdin="a\x1b[2Jb\r\n").out == "a\\x1b[2Jb\n"


def test_the_list_of_unknown_words(cli, store):
    Path("test.txt").write_text("Bats hunt bats and ants.")
    cli("ppl", store, "test.txt", "--oovs", "oovs.txt")
    assert Path("oovs.txt").read_text() == "bats\t2\nand\t1\nants\t1\n"
    assert alm.open(store).oovs(Path("test.txt")) == {"bats": 2, "and": 1, "ants": 1}
    for precious in ("test.txt", store, store.with_suffix(".arpa"), "no/folder.txt"):
        cli("ppl", store, "test.txt", "--oovs", precious, status=1)
    assert Path("test.txt").read_text() == "Bats hunt bats and ants."


def test_the_notice_on_another_tokenization(cli, store):
    text = "Owls hunt mice at night. " * 6
    assert "try --raw" in cli("ppl", store, "--pretokenized", "--text", text).err
    assert "another language" in cli("ppl", store, "--text", "Eulen jagen nachts " * 9).err
    assert not cli("ppl", store, "--text", "Owls hunt bats at night. " * 6).err


@pytest.mark.parametrize(("name", "order"), [("t.counts", 3), ("t.ngrams", 4), ("t.map", 3)])
def test_counts_score_as_their_text_does(cli, store, name, order):
    Path("test.txt").write_text("Owls hunt 3 bats. Owls hunt mice.\nMice\nMice eat bats at night.")
    cli("train", "t.db", "test.txt", "--order", order)
    cli("export", "t.db", name)
    cli("export", "t.db", "t.vocab")
    for options in ([], ["--mix-with", "t.db"] * (order == 3)):
        expected = cli("ppl", store, "test.txt", "--json", *options).json
        assert cli("ppl", store, name, "--json", *options).json == pytest.approx(expected)
    cli("ppl", store, name, "--cache", 10, status=2)


def test_counts_that_were_cut_off_back_off(cli, store):
    Path("cut.txt").write_text("owls\t2\nhunt\t3\nowls hunt\t2\n")
    arpa = plain.parse_arpa(store.with_suffix(".arpa").read_text(encoding="utf-8"), fold=True)
    run = cli("ppl", store, "cut.txt", "--from-counts", "--json")
    expected = 2 * arpa["owls",][0] + 2 * arpa["owls", "hunt"][0] + arpa["hunt",][0]
    assert (run.json["words"], run.json["logprob"]) == (5, pytest.approx(expected, abs=1e-4))
    assert "order 2" in run.err


@given(st.lists(st.floats(-1e11, 1e11) | st.sampled_from([math.inf, math.nan, 1e200, -1e-9])))
def test_columns_of_numbers(values):
    spelled = columns.numbers(np.array(values, float), 4).tolist()
    assert list(map(float, spelled)) == pytest.approx(values, abs=6e-5, nan_ok=True)


def test_columns_of_json(both_ways):
    strings = ["", 'a"\\\n\t\x01', "ёж", "<s>"]
    items = columns.json_strings(columns.Column.of(strings))
    rows = columns.json_objects(
        n=columns.numbers(np.array([-12, 0, 7])),
        s=columns.json_lists(items, np.array([0, 0, 3, 4])),
    )
    assert list(map(json.loads, rows.tolist())) == [
        {"n": -12, "s": []},
        {"n": 0, "s": strings[:3]},
        {"n": 7, "s": strings[3:]},
    ]
