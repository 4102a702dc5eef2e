import math
import random
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import plain
import plain_smoothing
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_smoothing import assert_sound, distributions

import alm
from alm.runtime import threads
from alm.smoothing import fitting
from alm.smoothing.choice import METHODS
from alm.smoothing.minimisers import golden_section, minimise

VARIANTS = [(name, False) for name in METHODS]
VARIANTS += [(name, True) for name, method in METHODS.items() if method.can_interpolate]


def exported(model, folder, **options):
    model.export(out := Path(folder) / "out.arpa", case="lower", **options)
    return plain.parse_arpa(out.read_text("utf-8"))


def prose(seed, lines=60):
    """Zipfian words, among them a name that recurs in this text alone."""
    draw = random.Random(seed)
    words, weights = [f"name{seed}", *(f"w{i}" for i in range(40))], [1 / i for i in range(1, 42)]
    sentences = (draw.choices(words, weights, k=draw.randint(2, 6)) for _ in range(lines))
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)


@pytest.fixture
def store(tmp_path):
    for seed in range(4):
        (tmp_path / f"{seed}.txt").write_text(prose(seed))
    return alm.train(tmp_path / "lm.db", sorted(tmp_path.glob("*.txt")), pretokenized=True)


# "a b", "a b", "a c": T = 9 over the unigrams a 3, b 2, c 1, </s> 3, and V = 5 with <unk>.
@pytest.mark.parametrize(
    ("options", "unigram", "bigram"),
    [
        ({"smoothing": "mle"}, 2 / 9, 2 / 3),
        ({"smoothing": "wittenbell"}, 2.8 / 13, (2 + 2 * 2.8 / 13) / 5),
        ({"smoothing": "wittenbell", "backoff": True}, 2.8 / 13, 2 / 5),
        ({"smoothing": "wittenbell", "backoff": True, "srilm_unk": True}, 2 / 13, 2 / 5),
        ({"smoothing": "cdiscount", "discount": 0.25}, 1.95 / 9, (1.75 + 0.5 * 1.95 / 9) / 3),
        ({"smoothing": "addsmooth"}, 3 / 14, 3 / 8),
        ({"smoothing": "addsmooth", "delta": 0.5}, 2.5 / 11.5, 2.5 / 5.5),
        ({"smoothing": "ndiscount", "srilm_unk": True}, 2 / 9 * 78 / 98, 2 / 3 * 10 / 16),
        ({"smoothing": "goodturing"}, 2 / 10 + 1 / 50, 2 / 4),
        # Continuation counts 1, 1, 1, 2: D is 3/5. Bigram counts 3, 2, 1, 2, 1: D is 1/3.
        ({"smoothing": "kneserney"}, 0.88 / 5, (5 / 3 + 2 / 3 * 0.88 / 5) / 3),
    ],
    ids=str,
)
def test_values_worked_out_by_hand(tmp_path, options, unigram, bigram):
    text = "a b\na b\na c\n"
    model = alm.train(tmp_path / "lm.arpa", text=text, order=2, pretokenized=True, **options)
    found = exported(model, tmp_path)
    assert [10 ** found[g][0] for g in (("b",), ("a", "b"))] == pytest.approx(
        [unigram, bigram], 1e-5
    )


@pytest.mark.parametrize(("name", "backoff"), VARIANTS)
@settings(max_examples=5)
@given(
    text=plain.documents,
    repeats=st.sampled_from([1, 1, 2, 9]),
    order=st.integers(1, 4),
    least=st.sampled_from([(1,), (1, 2), (1, 1, 2), (1, 2, 10)]),
)
def test_tiny_repetitive_and_cut_off_counts(name, backoff, text, repeats, order, least):
    text, least, options = text * repeats, least[:order], {"smoothing": name, "backoff": backoff}
    with tempfile.TemporaryDirectory() as folder:
        model = alm.train(Path(folder, "lm.db"), text=text, order=order, pretokenized=True)
        found = exported(model, folder, min_count=least, **options)
        assert_sound(found)
        assert_sound(exported(model, folder, min_count=least, srilm_unk=True, **options))
        assert_sound(exported(model, folder, closed=True, top_words=2, **options))
    expected = plain_smoothing.estimate(plain.count([text], order), order, name, backoff, least)
    assert found.keys() == expected.keys()
    ours = distributions(found)
    for context, words in distributions(expected).items():
        assert ours[context] == pytest.approx(words, abs=1e-5), context


@pytest.mark.parametrize(("name", "backoff"), VARIANTS)
def test_a_store_answers_as_its_export_and_the_twin_do(store, tmp_path, monkeypatch, name, backoff):
    monkeypatch.setattr(threads, "BLOCK", 400)
    store.smooth(name, backoff=backoff)
    alm.train(store.path, text=prose(4))
    alm.forget(store.path, tmp_path / "0.txt")
    found = exported(store, tmp_path)
    counts = plain.count(map(prose, range(1, 5)), 3)
    assert not plain.differences(found, plain_smoothing.estimate(counts, 3, name, backoff), 1e-4)
    for sentence in store.score_sentences(prose(9, 5)):
        expected = plain.score(found, sentence.text)
        assert sentence.total.zeroprobs or sentence.total.logprob == pytest.approx(
            expected, abs=1e-4
        )
        assert bool(sentence.total.zeroprobs) == (expected < -90)


@pytest.mark.parametrize(("name", "backoff"), VARIANTS[:-4])
def test_huge_counts_leave_unseen_words_possible(tmp_path, name, backoff):
    text = "a b c\na b d\nb c\n"
    model = alm.train(tmp_path / "lm.db", text=text, weight=10**12, pretokenized=True)
    model.smooth(name, backoff=backoff)
    assert_sound(exported(model, tmp_path))
    assert_sound(exported(model, tmp_path, min_count=[1, 1, 10**12 + 1]))
    assert bool(model.ppl("d a c b x").zeroprobs) == (name == "mle")


def test_the_compiled_kernels_agree(store, tmp_path, both_ways):
    expected = plain_smoothing.estimate(plain.count(map(prose, range(4)), 3), 3, "goodturing", True)
    assert not plain.differences(exported(store, tmp_path, smoothing="goodturing"), expected, 1e-4)


def test_mle_counts_and_divides(tmp_path):
    model = alm.train(tmp_path / "lm.db", text="a b\na b\na c\n", order=2, smoothing="mle")
    assert model.score("a b") == pytest.approx(math.log10(2 / 3))
    assert model.ppl("a c b").zeroprobs == 1


def test_the_choice_is_kept_shown_and_carried(cli):
    cli("train", "lm.db", "--text", prose(0), "--pretokenized")
    assert cli("smooth", "lm.db").out.startswith("mkneserney, interpolated\norder 1: D1=")
    cli("smooth", "lm.db", "--smoothing", "CDiscount", "--discount", "0.4")
    summary = "cdiscount, backed off, discount 0.4"
    assert cli("smooth", "lm.db", "--backoff").out.startswith(f"{summary}\norder 1: D1+=0.4000\n")
    cli("train", "lm.db", "--text", prose(1), "--arpa", "lm.arpa")
    cli("export", "lm.db", "other.arpa", "--smoothing", "mle")
    cli("export", "lm.db", "copy.db")
    cli("export", "lm.db", "lm.alm", "--counts")
    cli("export", "lm.alm", "back.db")
    for name in ("lm.db", "copy.db", "lm.alm", "back.db"):
        assert cli("info", name, "--json").json["smoothing"] == summary
        assert cli("export", name, "-").out == Path("lm.arpa").read_text()
    assert cli("export", "lm.alm", "-", "--smoothing", "mle").out == Path("other.arpa").read_text()
    cli("export", "lm.db", "wb.db", "--smoothing", "wittenbell", "--order", "2")
    assert cli("smooth", "wb.db").out == "wittenbell, interpolated\n"
    cli("train", "lm.db", "--text", prose(1), "--smoothing", "ndiscount")
    assert cli("smooth", "lm.db", "--json").json["smoothing"] == "ndiscount"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--smoothing katz", "choose from mkneserney"),
        ("--discount 0.5", "is for --smoothing cdiscount"),
        ("--smoothing cdiscount --delta 1", "is for --smoothing addsmooth"),
        ("--smoothing cdiscount --discount 1", "below 1"),
        ("--smoothing cdiscount --discount nan", "above 0"),
        ("--smoothing addsmooth --delta 0", "must be from"),
        ("--smoothing goodturing --tune 0.txt", "nothing to fit"),
        ("--backoff --tune 0.txt", "add --interpolate"),
    ],
)
def test_bad_options_change_nothing(cli, store, arguments, message):
    before = store.info()
    for command in (["smooth", "lm.db"], ["export", "lm.db", "x.arpa"], ["train", "x.db", "0.txt"]):
        assert message in cli(*command, *arguments.split(), status=2).err
    assert store.info() == before
    assert not list(Path().glob("x.*"))


@pytest.mark.parametrize("value", ['"x"', '{"smoothing": 3}', '{"tuned": [[1]]}', '{"other": 1}'])
def test_a_damaged_setting_is_named(cli, store, value):
    with closing(sqlite3.connect("lm.db")) as connection, connection:
        connection.execute("UPDATE settings SET value = ? WHERE key = 'smoothing'", [value])
    assert "smoothing setting is damaged" in cli("ppl", "lm.db", "--text", "a", status=1).err


@pytest.mark.parametrize("name", ["mkneserney", "wittenbell"])
def test_tuning_helps_on_other_text_and_outlives_additions(store, tmp_path, name):
    store.smooth(name)
    before = store.perplexity(prose(11))
    assert store.smooth(tune=prose(10, 25))["tuned"]
    assert store.perplexity(prose(11)) < 0.95 * before
    alm.train(store.path, text=prose(5))
    assert store.smooth()["tuned"]
    assert_sound(exported(store, tmp_path, order=2, min_count=[1, 2]))
    found = exported(store, tmp_path)
    assert store.score("w1 name5 w2 x") == pytest.approx(
        plain.score(found, "w1 name5 w2 x"), abs=1e-4
    )
    assert not store.smooth(name)["tuned"]


def test_the_fit_minimises_the_model_s_own_loss_with_its_true_gradient(store, monkeypatch):
    def examine(loss, start):
        point, direction = np.random.default_rng(1).normal(0, 0.3, (2, len(start))).round(4)
        value, gradient = loss(point)
        slope = (loss(point + 1e-6 * direction)[0] - loss(point - 1e-6 * direction)[0]) / 2e-6
        assert gradient @ direction == pytest.approx(slope, rel=1e-5)
        seen.extend([value, point @ point / (2 * fitting._VARIANCE)])
        return point

    seen = []
    monkeypatch.setattr(fitting, "minimise", examine)
    text = prose(10).replace("name10", "name1")
    store.smooth(tune=text)
    total = store.ppl(text)
    assert seen[0] == pytest.approx(math.log(total.ppl) + seen[1] / (total.words + total.sentences))


def test_tuning_finds_the_best_delta(store):
    delta, best = store.smooth("addsmooth", tune=prose(10))["delta"], store.perplexity(prose(10))
    for other in (delta / 1.5, delta * 1.5):
        store.smooth(delta=other)
        assert store.perplexity(prose(10)) > best


def test_tuning_needs_held_out_text(store, tmp_path):
    with pytest.raises(alm.DataError, match="held out"):
        store.smooth(tune=tmp_path / "1.txt")
    with pytest.raises(alm.DataError, match="no text"):
        store.smooth(tune="\n")


def test_a_short_text_moves_the_model_little(cli, store):
    before = store.perplexity(prose(10))
    assert cli("smooth", "lm.db", "--tune", "-", "--json", stdin="w1 w2").json["tuned"]
    assert store.perplexity(prose(10)) == pytest.approx(before, rel=0.15)


def test_the_minimisers():
    def valley(p):
        x, y = p
        slopes = [-2 * (1 - x) - 40 * x * (y - x * x), 20 * (y - x * x)]
        return (1 - x) ** 2 + 10 * (y - x * x) ** 2, np.array(slopes)

    assert minimise(valley, np.array([-1.0, 2.0])) == pytest.approx([1, 1], abs=1e-4)
    assert golden_section(lambda x: abs(x - 3), 0, 10) == pytest.approx(3, abs=0.05)
