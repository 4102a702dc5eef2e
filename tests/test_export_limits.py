import tempfile
from pathlib import Path

import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_smoothing import assert_sound

import alm

BOOKS = ["the Cat sat\nthe Cat ran\nthe Cat sat down\n", "the dog sat\na dog ran\n"]


@pytest.fixture
def export(cli):
    for i, book in enumerate(BOOKS):
        Path(f"{i}.txt").write_text(book)
    cli("train", "lm.db", "0.txt", "1.txt", "--pretokenized")
    return lambda *options, model="lm.db": plain.parse_arpa(cli("export", model, "-", *options).out)


def words(model):
    return {ngram[0] for ngram in model if len(ngram) == 1} - {"<s>", "</s>", "<unk>"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--top-words 2", "the Cat"),  # of equal counts, the first in code point order
        ("--top-words 99", "the Cat sat ran dog down a"),
        ("--min-word-count 3", "the Cat sat"),
        ("--min-count 3,1", "the Cat sat"),
        ("--min-documents 2", "the sat ran"),
        ("--min-documents 2 --top-words 2", "the sat"),
        # 1 + ln(count / 16 * documents): Cat -0.67, dog -1.08, ran -0.39
        ("--min-wltf -0.7", "the Cat sat ran"),
    ],
)
def test_words_are_chosen(export, options, expected):
    model = export(*options.split())
    assert words(model) == set(expected.split())
    assert_sound(model)


def test_the_rating_is_that_of_the_vocabulary_view(export):
    for (rating,) in plain.query("lm.db", "SELECT DISTINCT wltf FROM vocabulary WHERE id > 23"):
        rows = plain.query("lm.db", f"SELECT word FROM vocabulary WHERE wltf > {rating - 1e-6}")
        assert words(export("--min-wltf", rating - 1e-6, "--case", "lower")) == {w for (w,) in rows}


@settings(max_examples=20)
@given(text=plain.documents, listed=st.sets(st.sampled_from(["a", "b", "cat", "ёж"]), min_size=1))
def test_dropped_words_count_as_if_the_text_had_unk(text, listed):
    lines = [[w if w in listed else "<unk>" for w in s.split()] for s in text.lower().splitlines()]
    counts = plain.count(["\n".join(map(" ".join, lines))], 3)
    expected = plain.kneser_ney({(word,): (0, 0) for word in listed} | counts, 3)
    with tempfile.TemporaryDirectory() as folder:
        model = alm.train(Path(folder, "lm.db"), text=text, order=4, pretokenized=True)
        model.export(out := Path(folder, "out.arpa"), vocab=listed, order=3)
        assert not plain.differences(plain.parse_arpa(out.read_text("utf-8")), expected)


def test_a_list_s_spellings_win_and_its_unseen_words_are_possible(export):
    Path("list").write_bytes("\ufeffTHE\r\n\r\n cat\r\nZebra\r\n<unk>\r\nsat\r\nSat".encode())
    for options in (["--case", "lower"], ["--smoothing", "goodturing"], ["--closed"]):
        model = export("--vocab", "list", *options)
        assert words(model) == {"THE", "cat", "Zebra", "sat"}
        assert ("THE", "cat", "sat") in model
        assert model["Zebra",][0] > -9
        assert_sound(model)


def test_a_list_is_spelled_as_raw_text_is_counted(tmp_path):
    model = alm.train(tmp_path / "lm.db", text="I don’t know.")
    model.export(tmp_path / "out.db", vocab=["don’t", "I"])
    assert alm.open(tmp_path / "out.db").ppl("I don’t").oovs == 0


def test_cut_offs_keep_prefixes_and_suffixes(export):
    longer = {" ".join(ngram) for ngram in export("--min-count", "1,9,3") if len(ngram) > 1}
    assert longer == {"<s> the Cat", "<s> the", "the Cat"}
    assert export("--min-count", "0,0") == export()


def test_a_closed_vocabulary(cli, export):
    run = cli("export", "lm.db", "closed.arpa", "--closed", "--top-words", "3")
    assert "closed: KenLM warns" in run.err
    assert "<unk>" not in Path("closed.arpa").read_text()
    assert_sound(plain.parse_arpa(Path("closed.arpa").read_text()))
    assert cli("ppl", "closed.arpa", "--text", "the dog", "--json").json["oovs"] == 1
    assert export("--closed", "--unk-spelling", "<unk>")["<unk>",][0] == -99


def test_the_spelling_of_unk(cli, export):
    run = cli("export", "lm.db", "-", "--top-words", "3", "--unk-spelling", "<UNK>")
    assert "IRSTLM and SRILM take <UNK>" in run.err
    assert run.out.replace("<UNK>", "<unk>") == cli("export", "lm.db", "-", "--top-words", "3").out
    assert "<unk>" not in run.out


def test_fixed_probabilities_can_lose_orders_and_unk(cli, export):
    cli("export", "lm.db", "lm.arpa", "--top-words", "4")
    whole, lower = export(model="lm.arpa"), export("--order", "2", model="lm.arpa")
    assert {g: p for g, (p, _) in lower.items()} == {g: whole[g][0] for g in whole if len(g) < 3}
    assert_sound(lower)
    closed = export("--closed", model="lm.arpa")
    assert closed.keys() == {ngram for ngram in whole if "<unk>" not in ngram}
    assert_sound(closed)
    for options in (["--top-words", "2"], ["--smoothing", "mle"], ["--tune", "0.txt"]):
        assert "need counts" in cli("export", "lm.arpa", "-", *options, status=1).err
    assert "fixed probabilities" in cli("smooth", "lm.arpa", status=1).err


@pytest.mark.parametrize("out", ["out.db", "out.alm"])
def test_every_form_gets_the_same_model(cli, export, out):
    options = ["--top-words", "4", "--min-count", "1,1,2", "--smoothing", "wittenbell"]
    cli("export", "lm.db", out, *options)
    assert not plain.differences(export(model=out), export(*options))


def test_a_store_of_lower_order_is_one_that_text_can_be_added_to(cli, export):
    cli("export", "lm.db", "two.db", "--order", "2")
    cli("forget", "two.db", "1.txt")
    assert plain.stored_counts("two.db", 2) == plain.count(BOOKS[:1], 2)


def test_limits_keep_a_container_encrypted(cli, export, monkeypatch):
    monkeypatch.setenv("ALM_PASSWORD", "secret")
    cli("export", "lm.db", "lm.alm", "--encrypt")
    cli("export", "lm.alm", "two.alm", "--order", "2", "--closed")
    assert cli("info", "two.alm", "--json").json["encryption"]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("x.arpa --order 4", 2, "cannot raise"),
        ("x.arpa --order 0", 2, "from 1 to"),
        ("x.arpa --min-count 1,x", 2, "such as 1,1,2"),
        ("x.arpa --min-count 1,1,2,2", 2, "4 counts"),
        ("x.arpa --top-words 0", 2, "must be from 1"),
        ("x.arpa --min-wltf nan", 2, "a number"),
        ("x.arpa --min-documents 3", 1, "no word passes"),
        ("x.arpa --vocab 0.txt", 1, "0.txt, line 1"),
        ("x.arpa --vocab missing", 1, "missing"),
        ("x.arpa --vocab list --top-words 2", 2, "exact list"),
        ("x.arpa --unk-spelling CAT", 1, "a word of the model"),
        ("x.db --unk-spelling <UNK>", 2, "for ARPA files"),
        ("x.alm --counts --top-words 2", 1, "cut by limits"),
        ("list --format arpa --vocab list", 1, "an input too"),
    ],
)
def test_bad_limits(cli, export, options, status, message):
    Path("list").write_text("the\n")
    assert message in cli("export", "lm.db", *options.split(), status=status).err
    assert not list(Path().glob("x.*"))


def test_count_files_are_within_the_limits(cli, export):
    options = "--format", "counts", "--top-words", "2", "--min-count", "1,3", "--case", "lower"
    lines = cli("export", "lm.db", "-", *options).out.splitlines()
    expected = plain.count(["the cat x\nthe cat x\nthe cat x x\nthe x x\nx x x"], 3)
    assert dict(line.replace("<unk>", "x").split("\t") for line in lines) == {
        " ".join(ngram): str(count)
        for ngram, (count, _) in expected.items()
        if count >= 3 or len(ngram) == 1
    }
    assert cli("export", "lm.db", "-", "--format", "words", "--top-words", "1").out == "the\n"
