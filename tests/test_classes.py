"""Class models: scoring, training, clustering and expansion."""

import math
from collections import Counter
from itertools import pairwise, product
from pathlib import Path

import pytest
from test_model_types import CLASSES, corpus, probabilities

import alm
from alm.model.types import readings

MEMBERS = [(f"[{c}]", float(p), words) for c, p, *words in map(str.split, CLASSES.splitlines())]


@pytest.fixture
def phrases(cli):
    Path("classes").write_text(CLASSES)
    Path("text.txt").write_text(corpus([*"abcef", "b c", "b c d"], 3))

    def train(order=3):
        options = {"word_classes": "classes", "order": order, "pretokenized": True}
        return alm.classlm("classes.arpa", "text.txt", **options)

    return train


def all_readings(words):
    if not words:
        yield [], 1
        return
    plain = [(words[0], 1, words[:1])] if words[0] in "bcf" else []
    for label, share, member in MEMBERS + plain:
        if words[: len(member)] == member:
            for labels, rest in all_readings(words[len(member) :]):
                yield [label, *labels], share * rest


@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_sentence_has_the_sum_of_its_readings(phrases, order):
    model, labels = phrases(order), alm.open("classes.arpa")
    for sentence in corpus([*"abcef", "b c", "b c d"], 5, count=15).splitlines():
        wanted = sum(
            share * math.prod(probabilities(labels, " ".join(reading)))
            for reading, share in all_readings(sentence.split())
        )
        assert math.prod(probabilities(model, sentence)) == pytest.approx(wanted, rel=1e-4)


def test_scoring_goes_on_after_a_word_that_no_reading_allows(phrases):
    found = probabilities(phrases(), "f d f f")
    assert [p > 0 for p in found] == [True, False, True, True, True]


def test_crowded_batches_are_split_and_a_crowded_word_is_refused(phrases, monkeypatch):
    model, text = phrases(), "a a a a\n" * 20
    wanted = probabilities(model, text)
    monkeypatch.setattr(readings, "MAX_STATES", 32)
    assert probabilities(model, text) == pytest.approx(wanted)
    monkeypatch.setattr(readings, "MAX_STATES", 7)
    with pytest.raises(alm.DataError, match="readings"):
        probabilities(model, text)


def test_training_takes_the_longest_member_and_keeps_a_word_apart_from_its_class(cli):
    Path("classes").write_text("DAY Monday\nDAY new year\nDAY new year eve\n$UNSEEN zz\n")
    text = "a day on new year eve\nmonday new year new day"
    cli("classlm", "got.arpa", "--word-classes", "classes", "--pretokenized", "--text", text)
    by_hand = "a day on [DAY]\n[DAY] [DAY] new day"
    alm.train("wanted.arpa", text=by_hand, pretokenized=True, good_words=["$unseen"])
    assert probabilities(alm.open("got.arpa"), by_hand) == probabilities(
        alm.open("wanted.arpa"), by_hand
    )
    with alm.open("got.arpa", word_classes="classes").language_model() as model:
        words = "</s> <s> <unk> a day eve Monday new on year zz"
        assert " ".join(model.spellings()) == words


def test_a_shared_member_is_dealt_out_in_proportion(cli):
    Path("classes").write_text("X 0.75 a\nX 0.25 b\nY 0.25 a\nY 0.75 c\n")
    alm.classlm("lm.arpa", text="a " * 4000, word_classes="classes", order=1, pretokenized=True)
    assert probabilities(alm.open("lm.arpa"), "[X] [Y]")[:2] == pytest.approx(
        [0.75, 0.25], abs=0.02
    )


def test_bare_names_as_other_toolkits_write_them(cli):
    alm.train("lm.arpa", text="to CITY\nto bed", pretokenized=True)
    Path("classes").write_text("CITY 0.25 rome\nCITY 0.75 new york\nABSENT oslo\n")
    to, city, end = probabilities(alm.open("lm.arpa"), "to CITY")
    model = alm.open("lm.arpa", word_classes="classes")
    assert probabilities(model, "to new york") == pytest.approx([to, 0.75 * city, 1, end])
    assert probabilities(model, "to city") == probabilities(model, "to oslo")


def test_a_store_gives_the_model_that_its_text_does(cli):
    Path("text.txt").write_text(corpus([*"abcde", "Rome"], 6))
    Path("classes").write_text("X a\nX b\nY c\nY unseen\nZ never\n")
    cli("train", "lm.db", "text.txt", "--pretokenized", "--order", 4)
    cli("classlm", "one.arpa", "lm.db", "--word-classes", "classes", "--order", 3)
    cli("classlm", "other.arpa", "text.txt", "--word-classes", "classes", "--pretokenized")
    assert Path("one.arpa").read_text() == Path("other.arpa").read_text()
    Path("classes").write_text(CLASSES)
    run = cli("classlm", "x.arpa", "lm.db", "--word-classes", "classes", status=1)
    assert "give the text" in run.err


def read_clusters():
    return {word: name for name, _, word in map(str.split, Path("out").read_text().splitlines())}


def test_clustering_finds_the_parts_of_speech(cli):
    parts = [["the", "a"], ["cat", "dog", "Fox"], ["ran", "sat", "ate"]]
    cli("train", "lm.db", "--pretokenized", "--text", "\n".join(map(" ".join, product(*parts))))
    cli("classes", "lm.db", "out", "--class-count", 3)
    clusters = read_clusters()
    assert sorted(len({clusters[word] for word in part}) for part in parts) == [1, 1, 1]
    assert len(set(clusters.values())) == 3
    assert f"{clusters['the']} 0.5 the\n" in Path("out").read_text()
    assert "only 8 words" in cli("classes", "lm.db", "more", "--class-count", 9, status=1).err


def test_no_single_move_improves_the_clusters(cli, both_ways, monkeypatch):
    monkeypatch.setattr("alm.model.types.exchange._TOLERANCE", 1e-12)
    monkeypatch.setattr("alm.model.types.exchange._TABLE", 16)
    text = corpus("aaabbcdefghijkl", 7)
    alm.train("lm.db", text=text, pretokenized=True).classes("out", class_count=4)

    def likelihood(clusters):
        named = (["<s>", *map(clusters.get, line.split()), "</s>"] for line in text.splitlines())
        pairs = [pair for line in named for pair in pairwise(line)]
        firsts, seconds = (Counter(side) for side in zip(*pairs, strict=True))
        return sum(n * math.log(n / firsts[c] / seconds[d]) for (c, d), n in Counter(pairs).items())

    clusters = read_clusters()
    for word, name in product(clusters, set(clusters.values())):
        assert likelihood({**clusters, word: name}) <= likelihood(clusters) + 1e-5


def test_expansion_is_exact_where_each_word_has_one_reading(cli):
    Path("classes").write_text("X 0.7 a\nX 0.3 b\nY c\nY d\n")
    model = alm.classlm(
        "lm.db", text=corpus("abcde", 8, 9), word_classes="classes", pretokenized=True
    )
    cli("expand", "lm.db", "words.arpa", "--word-classes", "classes")
    text = corpus([*"abcde", "qq"], 9)
    wanted = probabilities(model, text)
    assert probabilities(alm.open("words.arpa"), text) == pytest.approx(wanted, rel=1e-3)
    run = cli("expand", "lm.db", "x.arpa", "--word-classes", "classes", "--max-ngrams", 9, status=1)
    assert "over the limit of 9;" in run.err
    assert not Path("x.arpa").exists()


@pytest.mark.parametrize("order", [2, 3, 5])
def test_an_expansion_of_phrases_sums_to_one_and_comes_close(phrases, order):
    model = phrases()
    model.expand("words.arpa", order=order)
    words = alm.open("words.arpa")
    with words.language_model() as expanded:
        assert expanded.order == order
        for context in product(["<s>", *"abcdef"], "abcdef"):
            assert (10 ** expanded.distribution(context)).sum() == pytest.approx(1, abs=1e-4)
    exact, near = (sum(map(math.log, probabilities(m, Path("text.txt")))) for m in (model, words))
    assert near == pytest.approx(exact, rel={2: 0.2, 3: 0.05, 5: 0.03}[order])


def test_a_classes_file_as_people_save_it(phrases):
    wanted = probabilities(phrases(), "a b c d e")
    messy = "\ufeff## note\r\nX\t5\tA\r\n\r\n Y 6e-1 a \r\nX 3  b c\r\nX 2 b c d\r\nY 0 f\r\nY .4 e"
    Path("classes").write_bytes(messy.encode())
    model = alm.open("classes.arpa", word_classes="classes")
    assert probabilities(model, "a b c d e") == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no classes"),
        ("X a\nY\n", "line 2: expected"),
        ("X\xa00.5 a b\n", "line 1: a no-break space"),
        ("X -0.3 a\n", "line 1: a probability"),
        ("X a\nX 1984 ad\n", "line 2: the number"),
        ("X 0.5 a\nX 0.5\n", "line 2: the number"),
        ("X a </s>\n", "line 1: a member"),
        ("<unk> a\n", "line 1: a marker"),
        ("X 1 a\nY 0 b\n", "line 2: the members"),
        ("X a\nx b\n", "only in case"),
    ],
)
def test_bad_classes(cli, content, message):
    Path("classes").write_text(content, "utf-8")
    run = cli("classlm", "lm.arpa", "--text", "a b", "--word-classes", "classes", status=1)
    assert message in run.err
