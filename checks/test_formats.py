"""The readers and the writers against files that other tools wrote."""

import random
import re
import sqlite3
from contextlib import closing

import kenlm_peer as kenlm
import numpy as np
import pytest

import alm
from alm.formats.arpa_reader import read_arpa_leniently
from alm.runtime import kernels

VIEWS = ("unigrams", "bigrams", "trigrams")


def rows(store, views=VIEWS):
    with closing(sqlite3.connect(store)) as connection:
        return {row for view in views for row in connection.execute(f"SELECT * FROM {view}")}


def test_every_arpa_case_scores_as_stated(shared, table, caplog):
    warned = {"wrong-counts": "10 1-grams, and 9", "missing-context": "'<s> owls'"}
    warned |= {
        "positive-logprob": "line 35",
        "duplicate-ngram": "line 21: '<s> owls' is on line 20",
    }
    refused = {"no-eos": "no </s>", "truncated": "line 38: the file is truncated.* 8 of 9"}
    cases = {
        name: case for name, case in table("cases/cases.tsv").items() if name.endswith(".arpa")
    }
    assert len(cases) == 14
    for name, case in cases.items():
        path = shared / "cases" / name
        caplog.clear()
        if path.stem in refused:
            with pytest.raises(alm.DataError, match=refused[path.stem]):
                alm.open(path)
            continue
        score = alm.open(path).score(case["sentence"])
        assert score == pytest.approx(float(case["log10_with_bos_eos"]), abs=2e-6), name
        assert [warned.get(path.stem, "\0") in m for m in caplog.messages] == [True] * (
            path.stem in warned
        )


def test_what_the_cases_say_besides_their_score(shared, tmp_path):
    def exported(name):
        alm.open(shared / f"cases/{name}.arpa").export(tmp_path / "out.arpa")
        return (tmp_path / "out.arpa").read_text("utf-8")

    for name in ("spaces", "crlf", "bom", "irstlm-padded", "wrong-counts", "duplicate-ngram"):
        assert exported(name) == exported("clean")
    assert "-1.251762\t<s> owls\t0\n" in exported("missing-context")
    assert re.search(r"\tfoxes\t-99\n", exported("minus-inf"))
    assert "ngram 1=9" in exported("case-distinct")
    assert alm.open(shared / "cases/clean.arpa").score("owls eat") == pytest.approx(-3.475434)
    assert alm.open(shared / "cases/no-unk.arpa").ppl("owls eat").oovs == 1
    _, flaws = read_arpa_leniently(shared / "cases/no-eos.arpa")
    assert [flaw.kind for flaw in flaws] == ["marker"]


def test_reference_models_give_their_tools_perplexities(shared, table):
    checked = 0
    for name, expected in table("golden/expected.tsv").items():
        if (path := shared / f"golden/{name}.arpa.gz").exists():
            model = alm.open(path)
            found = model.ppl(shared / "golden/test.txt")
            assert found.oovs == int(expected["oovs"]), name
            assert found.logprob_known == pytest.approx(float(expected["logprob_known"]), abs=0.01)
            assert model.verify().problems == [], name
            checked += 1
    assert checked == len(list(shared.glob("golden/*.arpa.gz")))


def test_a_large_model_scores_as_in_kenlm(shared, tmp_path):
    """Large enough for compiled kernels, many blocks and the hash index."""
    arpa = tmp_path / "lm.arpa"
    alm.train(arpa, shared / "corpora/en-test.txt.xz", order=4, pretokenized=True, keep_case=True)
    sections = [section.split("\n") for section in arpa.read_text("utf-8").split("\n\n")]
    for section in sections:
        if section[0].endswith("-grams:"):  # other tools list n-grams in orders of their own
            section[1:] = random.Random(1).sample(section[1:], len(section) - 1)
    arpa.write_text("\n\n".join(map("\n".join, sections)), "utf-8")
    lines = (shared / "golden/test.txt").read_text("utf-8").splitlines()
    model = alm.open(arpa)
    ours = [model.score(line) for line in lines]
    assert np.allclose(ours, kenlm.ask(kenlm.scores, arpa, lines), atol=1e-4)
    assert alm.verify(arpa).problems == []


@pytest.mark.parametrize("name", ["a", "b"])
def test_models_of_the_original_fold_and_then_sum_to_one(shared, name):
    model = alm.open(shared / f"original-alm/{name}.arpa")
    assert model.info()["ngrams"] == {"a": [147, 250, 112], "b": [178, 296, 92]}[name]
    assert model.spellings(["bbc", "the"]) == ["BBC", "the"]
    assert model.verify().problems == []


@pytest.mark.parametrize("limit", [0, 1 << 62], ids=["compiled", "interpreted"])
def test_two_maps_merge_to_the_originals_merged_map(shared, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(kernels, "_budget", limit)
    folder = shared / "original-alm"
    ours = alm.merge(tmp_path / "ours.db", [folder / "a.map", folder / "b.map"])
    theirs = alm.merge(tmp_path / "theirs.db", folder / "merged.map")
    ngrams = alm.merge(tmp_path / "ngrams.db", [folder / "a.ngrams", folder / "b.ngrams"])
    assert rows(ours.path) == rows(theirs.path) == rows(ngrams.path)
    assert ours.info()["ngrams"] == [210, 394, 155]
    assert ours.sql("SELECT min(cut_off) AS all_cut FROM sources") == [{"all_cut": 1}]
    assert ours.verify().problems == []

    # The same, read from the file with no code of alm's.
    vocab = re.findall(r"(?m)^(\d+)\t(\S+)", (folder / "merged.vocab").read_text("utf-8"))
    words = {str(row["id"]): row["word"] for row in ours.sql("SELECT * FROM words WHERE id < 24")}
    words |= {id: word.lower() for id, word in vocab}
    cells = set()
    for line in (folder / "merged.map").read_text().splitlines():
        found = re.findall(r"(\d+):\{(\d+),(\d+),", line)
        for k, (_, count, documents) in enumerate(found, 1):
            cells.add((*(words[cell[0]] for cell in found[:k]), int(count), int(documents)))
    assert rows(ours.path) == cells


@pytest.mark.parametrize("name", ["a", "b"])
def test_exports_repeat_the_originals_files_but_for_ids_and_repeats(shared, tmp_path, name):
    folder = shared / "original-alm"
    model = alm.merge(tmp_path / "lm.db", [folder / f"{name}.full.map", folder / f"{name}.vocab"])
    assert model.sql("SELECT cut_off FROM sources") == [{"cut_off": 0}]

    def lines(path, pattern):
        return set(re.findall(pattern, path.read_text("utf-8"), re.MULTILINE))

    model.export(ours := tmp_path / "lm.ngrams")
    theirs = folder / f"{name}.full.ngrams"
    assert lines(ours, r"^\S+ .*\t.*") == lines(theirs, r"^\S+ .*\t.*")
    assert lines(ours, r"^\S+\t.*") <= lines(theirs, r"^\S+\t.*")
    model.export(ours := tmp_path / "lm.vocab")
    theirs, row = folder / f"{name}.vocab", r"^\d+\t(.*?\t\d+ \| \d+) "
    # The original's vocab counts "that that" twice, and its map once.
    differing = {r.lower() for r in lines(ours, row)} ^ {r.lower() for r in lines(theirs, row)}
    assert {line.split()[0] for line in differing} <= {"that"}


@pytest.mark.parametrize("corpus", ["en-test", "ru-test"])
def test_real_raw_text_round_trips(shared, tmp_path, corpus):
    model = alm.train(tmp_path / "lm.db", shared / f"corpora/{corpus}.txt.xz")
    model.export(tmp_path / "lm.vocab")
    expected = rows(model.path)
    for format in ("map", "ngrams", "counts"):
        model.export(first := tmp_path / f"lm.{format}")
        back = alm.merge(tmp_path / f"{format}.db", first)
        assert rows(back.path) == expected, format
        assert back.verify().problems == []
    top = "SELECT spelling FROM ngram_casings WHERE rank = 1 AND n = 2 ORDER BY 1"
    assert alm.open(tmp_path / "ngrams.db").sql(top) == model.sql(top)
