import json

import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import alm

CORPUS = """The train goes to York. The train goes to Leeds at 5.
We live in Hull. She went to Hull. Tea, please.
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("matching")
    (folder / "corpus.txt").write_text(CORPUS)
    alm.train(folder / "lm.db", folder / "corpus.txt")
    return folder / "lm.db"


@pytest.mark.parametrize(
    ("text", "default", "step3", "accurate"),
    [
        ("the TRAIN goes to York", None, None, None),
        ("the train goes to Hull", None, "goes to Hull", "goes to Hull"),
        ("train goes", None, None, None),
        ("goes train", "goes train", "goes train", "goes train"),
        ("train goes, tea train", "tea train", None, "train goes ,"),
        ("Tea train goes. The train goes to York", "Tea train", *["Tea train goes"] * 2),
        ("Gibberish.", "Gibberish", "Gibberish", "Gibberish"),
        ("to Leeds at 1999.", None, None, None),
    ],
)
def test_check_names_the_first_window_that_fails(store, text, default, step3, accurate):
    model = alm.open(store)
    results = model.check(text), model.check(text, step=3), model.check(text, accurate=True)
    assert [result.failed for result in results] == [default, step3, accurate]
    assert [bool(result) for result in results] == [not w for w in (default, step3, accurate)]


def test_check_prints_a_verdict_for_every_line(cli, store):
    text = 'train goes to York\r\n\r\ngoes "tea" train York\n'
    assert cli("check", store, stdin=text).out == (
        'YES | train goes to York\nNO | \nNO | goes "tea" train York\n'
    )
    rows = list(map(json.loads, cli("check", store, "--json", stdin=text).out.splitlines()))
    assert [(row["line"], row["ok"], row["failed"]) for row in rows] == [
        (1, True, None),
        (2, False, None),
        (3, False, "train York"),
    ]
    assert cli("check", store, "--text", "train goes", "--min-tokens", 3).out.startswith("NO")
    assert "order, 3" in cli("check", store, "--step", 4, "--text", "a", status=2).err


def test_counts(cli, store):
    text = "train goes to Hull"
    assert cli("counts", store, "--text", text).out == f"1 [3gram] | {text}\n"
    assert cli("counts", store, "--text", text, "--ngrams", "bigram").out == f"3 [2gram] | {text}\n"
    result = cli("counts", store, "--text", "The train", "--markers", "--json").json
    assert (result["found"], result["windows"]) == (1, 2)
    model = alm.open(store)
    assert (model.counts("train goes"), model.counts("train goes", ngrams=3)) == (1, 0)
    typed = model.counts_each("<s> The train\n<s> </s>\nHull. </s>\nThe train", ngrams=2)
    assert [(one.found, one.windows) for one in typed] == [(2, 2), (0, 0), (2, 2), (1, 1)]
    cli("counts", store, "--text", text, "--ngrams", "many", status=2)


def test_find_keeps_the_spelling_and_repeats_nothing(cli, store):
    expected = "train GOES to\nGOES to\nto Hull\nto Hull !\nHull ! </s>\n"
    assert cli("find", store, "--text", "train GOES to Hull!").out == "train GOES\n" + expected
    assert alm.open(store).find("We live. We live") == ["<s> We live", "We live", ". </s>"]
    assert cli("find", store, "--json", "--text", "nothing here").json["ngrams"] == []


def found_plainly(listed, words, order):
    found = []
    for first in range(max(len(words) - order + 1, 1)):
        window = words[first : first + order]
        while len(window) > 1:
            sizes = range(1, len(window) + 1)
            size = max((n for n in sizes if " ".join(window[:n]).lower() in listed), default=0)
            found += [" ".join(window[:size])] * (size > 1)
            window = window[1:] if size < len(window) else []
    return list(dict.fromkeys(found))


@settings(max_examples=20)
@given(plain.documents, st.lists(plain.sentences, max_size=4), st.integers(1, 4))
def test_they_match_a_plain_twin(tmp_path_factory, corpus, lines, order):
    folder = tmp_path_factory.mktemp("twin")
    (folder / "corpus.txt").write_text(corpus, encoding="utf-8")
    alm.train(folder / "lm.db", folder / "corpus.txt", order=order, pretokenized=True)
    model = alm.open(folder / "lm.db")
    listed = {" ".join(ngram) for ngram in plain.count([corpus], order) if "<unk>" not in ngram}
    results = (
        model.check_each(lines, accurate=True),
        model.counts_each(lines),
        model.find_each(lines),
    )
    for line, check, count, found in zip(lines, *results, strict=True):
        words = line.lower().split()
        windows = [" ".join(words[i : i + order]) for i in range(max(len(words) - order + 1, 1))]
        assert check.ok == listed.issuperset(windows)
        assert (count.found, count.windows) == (sum(w in listed for w in windows), len(windows))
        assert found.ngrams == found_plainly(listed, ["<s>", *line.split(), "</s>"], order)
