"""Mixtures, the cache, skips and users' own models; and what holds for every type."""

import json
import math
import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import alm
from alm.model.interface import PAD, indexed
from alm.text import lines

CLASSES = "X 0.5 a\nX 0.3 b c\nX 0.2 b c d\nY 0.6 a\nY 0.4 e\n"


def corpus(words, seed, count=60):
    draw = random.Random(seed)
    sentences = (draw.choices(words, k=draw.randint(1, 7)) for _ in range(count))
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)


class Fixed:
    """A unigram model."""

    order = 1

    def __init__(self, end, **probabilities):
        self.words = {**probabilities, "</s>": end}

    def logprobs(self, contexts, words):
        return [math.log10(self.words[word]) for word in words]


def probabilities(model, text, **options):
    """Of each word and sentence end."""
    sentences = model.score_sentences(text, **options)
    return [10**word.logprob for sentence in sentences for word in sentence.words]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("types")
    alm.train(folder / "a.db", text=corpus("abcdef", 1), pretokenized=True)
    alm.train(folder / "b.arpa", text=corpus("abcxy", 2), order=2, pretokenized=True)
    (folder / "phrases").write_text(CLASSES)
    alm.classlm(
        folder / "phrases.arpa",
        text=corpus("abcef", 3) + "b c d a\n",
        word_classes=folder / "phrases",
        pretokenized=True,
    )
    alm.open(folder / "a.db").classes(folder / "induced", class_count=3)
    alm.classlm(folder / "induced.db", folder / "a.db", word_classes=folder / "induced")
    (folder / "skips").write_text("a 0.5\nb 1\nc 0\n<unk> 0.1\n")
    return folder


TYPES = {
    "plain": ("a.db", {}),
    "mixture": ("a.db", {"mix_with": "b.arpa", "weights": "0.7"}),
    "bayes": ("a.db", {"mix_with": "b.arpa", "bayes": 3}),
    "own": ("a.db", {"mix_with": Fixed(0.2, A=0.5, z=0.3)}),
    "cache": ("a.db", {"cache": 4, "cache_weight": 0.3}),
    "skips": ("a.db", {"skips": "skips"}),
    "classes": ("induced.db", {"word_classes": "induced"}),
    "phrases": ("phrases.arpa", {"word_classes": "phrases"}),
    "all": (
        "b.arpa",
        {"skips": "skips", "class_model": "phrases.arpa", "word_classes": "phrases", "cache": 5},
    ),
}


@pytest.fixture(params=TYPES)
def each_type(request, files, monkeypatch):
    monkeypatch.chdir(files)
    path, options = TYPES[request.param]
    return alm.open(path, **options)


CONTEXTS = ["", "<s>", "<s> A", "<s> b", "b c", "c", "<s> a b c", "f qq", "x d", "<s> e y a a b"]


def test_each_type_sums_to_one(each_type):
    with each_type.language_model() as model:
        for context in CONTEXTS:
            for history in [], ["a", "qq", "</s>", "A"]:
                logprobs = model.distribution(context.split(), history)
                assert (10**logprobs).sum() == pytest.approx(1, abs=1e-5), context


def test_rows_score_as_the_distribution_does(each_type):
    with each_type.language_model() as model:
        words = [word for word in model.vocabulary().words if word != "<s>"]
        assert len(model.spellings()) == len(words) + 1
        assert model.knows([*words, "qq"]).tolist() == [True] * len(words) + [False]
        for context in map(str.split, CONTEXTS):
            forms, ids = indexed([*context, *words])
            rows = np.array([[PAD, *ids[: len(context)], word] for word in ids[len(context) :]])
            history = [word for word in context if word != "<s>"]
            wanted = np.delete(model.distribution(context), model.vocabulary().bos)
            found = model.score_ngrams(forms, rows, history)
            assert 10**found == pytest.approx(10**wanted, abs=1e-6), context
        assert not len(model.score_ngrams(forms, rows[:0]))


def test_a_text_scores_as_the_distribution_does_in_blocks_of_any_size(each_type, monkeypatch):
    text, wanted, history = corpus([*"abcdefxA", "b c", "qq"], 4, count=12), [], []
    with each_type.language_model() as model:
        for sentence in text.splitlines():
            words = ["<s>", *sentence.split(), "</s>"]
            for i, word in enumerate(words[1:], 1):
                number = model.vocabulary().number(word.lower())
                logprobs = model.distribution(words[:i], history)
                wanted.append(10 ** logprobs[model.vocabulary().unk if number < 0 else number])
            history += words[1:]
    assert probabilities(each_type, text) == pytest.approx(wanted, rel=1e-5)
    Path("test.txt").write_text(text)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 8)
    assert probabilities(each_type, Path("test.txt")) == pytest.approx(wanted, rel=1e-5)


@pytest.mark.parametrize("name", sorted(TYPES.keys() - {"own"}))
def test_ppl_predict_and_generate_take_each_type(cli, files, monkeypatch, name):
    monkeypatch.chdir(files)
    path, options = TYPES[name]
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    model = alm.open(path, **options)
    total = cli("ppl", path, *flags, "--text", "a f a", "--json").json
    assert total["logprob"] == pytest.approx(np.log10(probabilities(model, "a f a")).sum())
    lines = cli("predict", path, *flags, "--text", "a f", "--top-k", 3).out.splitlines()
    assert len(lines) == 3
    for word, probability, _ in map(str.split, lines):
        expected = probabilities(model, f"a f {word.replace('</s>', '')}")[2]
        assert float(probability) == pytest.approx(expected, rel=1e-4)
    sentences = cli("generate", path, *flags, "--seed", 1, "--sentences", 5).out.splitlines()
    assert len(sentences) == 5 > sentences.count(sentences[0])
    total = model.ppl(sentences)
    assert (total.oovs, total.zeroprobs) == (0, 0)


def test_an_own_model_alone_predicts_and_generates():
    model = alm.open(Fixed(0.1, Paris=0.6, b=0.3))
    assert [(one.word, round(one.probability, 6)) for one in model.predict("b", 2)] == [
        ("Paris", 0.6),
        ("b", 0.3),
    ]
    assert model.generate("b", temperature=0, max_tokens=2) == "b Paris Paris"


def test_a_store_is_not_read_whole(files, monkeypatch):
    monkeypatch.setattr("alm.store.counts.CountStore._read_whole", None)
    model = alm.open(
        files / "a.db", mix_with=files / "a.db", bayes=2, cache=3, skips=files / "skips"
    )
    assert len(model.predict("a b", 3)) == 3
    assert model.ppl("a b qq").oovs == 1


def test_what_needs_n_grams_refuses_to_drop_the_options(files, tmp_path):
    with pytest.raises(alm.UsageError, match="no n-grams"):
        alm.open(files / "a.db", cache=5).export(tmp_path / "out.arpa")
    with pytest.raises(alm.UsageError, match="lists none"):
        alm.open(Fixed(1)).export(tmp_path / "out.arpa")


def test_each_type_pickles(each_type):
    copy = pickle.loads(pickle.dumps(each_type))
    assert probabilities(copy, "a b c") == probabilities(each_type, "a b c")


def test_fixed_and_bayesian_weights():
    one, other = Fixed(0.2, a=0.6, b=0.2), Fixed(0.4, a=0.1, c=0.5)
    fixed = alm.open(one, mix_with=other, weights=[0.75, 0.25])
    assert probabilities(fixed, "a c zz") == pytest.approx([0.475, 0.125, 0, 0.25])
    # After <s>, priced as </s>: 0.15 to 0.1. After a: 0.45 to 0.025. After c: the other alone.
    bayes = alm.open(one, mix_with=other, weights=[0.75, 0.25], bayes=1)
    assert probabilities(bayes, "a c") == pytest.approx([0.4, 0.5 / 19, 0.4])


def test_a_model_of_weight_zero_brings_no_words():
    model = alm.open(Fixed(0.5, a=0.5), mix_with=Fixed(0.5, b=0.5), weights="0,1")
    with model.language_model() as mixture:
        assert mixture.knows(["a", "b"]).tolist() == [False, True]


def test_the_cache_slides_over_sentences_and_empties_at_each_document(both_ways, tmp_path):
    model = alm.open(Fixed(0.2, a=0.4, b=0.4), cache=3, cache_weight=0.5)
    # The cache before each token: none; a; a a; a a </s>; a </s> b; </s> b a.
    wanted = [0.4, 0.7, 0.1, 0.2, 0.2 + 1 / 6, 0.1 + 1 / 6]
    assert probabilities(model, "a A\nb a") == pytest.approx(wanted)
    texts = ["a a\nb a", "", "a a\nb a"]
    assert probabilities(model, texts) == pytest.approx(wanted * 2)
    records = tmp_path / "texts.jsonl"
    records.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    assert probabilities(model, records, field="text") == pytest.approx(wanted * 2)


def test_fitted_weights(cli):
    # (0.1 + 0.3 w)^2 (0.4 - 0.3 w) peaks at w = 7/9.
    model = alm.open(Fixed(0.5, a=0.4, b=0.1), mix_with=Fixed(0.5, a=0.1, b=0.4))
    assert model.weights("a a b")["weights"] == pytest.approx([7 / 9, 2 / 9], abs=1e-4)
    # After the first token: (0.1 + 0.9 c)^3 0.9 (1 - c) peaks at c = 13/18.
    model = alm.open(Fixed(0.9, a=0.1), cache=9)
    assert model.weights("a a a a") == pytest.approx({"cache_weight": 13 / 18}, abs=1e-4)


def test_a_skip_blends_in_the_context_without_the_last_word(files):
    base = alm.open(files / "a.db")
    kept, skipped = probabilities(base, "d e a f")[3], probabilities(base, "d e f")[2]
    model = alm.open(files / "a.db", skips=files / "skips")
    assert probabilities(model, "d e a f")[3] == pytest.approx((kept + skipped) / 2)
    assert probabilities(model, "d e b f")[3] == pytest.approx(skipped)
    assert probabilities(model, "c f")[:2] == pytest.approx(probabilities(base, "c f")[:2])


def test_em_finds_the_filler(cli):
    cli("train", "lm.db", "--pretokenized", "--text", "a b c d\n" * 30 + "uh x\n" * 5)
    Path("held.txt").write_text("a uh b c d\na b uh c d\na b c d\n" * 30)
    cli("skips", "lm.db", "lm.skips", "held.txt")
    skips = dict(map(str.split, Path("lm.skips").read_text().splitlines()))
    assert float(skips["uh"]) > 0.85 > float(skips["<unk>"]) > 0.05 > float(skips["c"])
    assert alm.open("lm.db", skips="lm.skips").perplexity("a b c uh d") < alm.open(
        "lm.db"
    ).perplexity("a b c uh d")


def test_skips_after_an_arpa_model_and_as_people_save_them(files, tmp_path):
    wanted = probabilities(alm.open(files / "b.arpa", skips=files / "skips"), "x a b c y")
    for content in (
        (files / "b.arpa").read_text() + "\n" + (files / "skips").read_text(),
        "\ufeff## fillers\r\nA\t0.5\r\n\r\n b  1 \r\nc 0\r\n<unk> 1e-1",
    ):
        (tmp_path / "skips").write_bytes(content.encode())
        model = alm.open(files / "b.arpa", skips=tmp_path / "skips")
        assert probabilities(model, "x a b c y") == wanted


def test_an_own_model_sees_its_own_spellings_and_order():
    class Spy:
        words, order, seen = ["Paris", "to", "<unk>", "</s>"], 3, []

        def logprobs(self, contexts, words):
            self.seen += zip(contexts, words, strict=True)
            return np.full(len(words), math.log10(0.25))

    assert probabilities(alm.open(Spy()), "TO paris qq") == pytest.approx([0.25] * 4)
    assert Spy.seen == [
        (("<s>",), "to"),
        (("<s>", "to"), "Paris"),
        (("to", "Paris"), "<unk>"),
        (("Paris", "<unk>"), "</s>"),
    ]


SCRIPT = "class M:\n words, order = ['a'], 1\n def logprobs(self, c, w): return {}\nmodel = M()"


@pytest.mark.parametrize(
    ("options", "content", "status", "message"),
    [
        ("--weights 0.5", "", 2, "needs a model"),
        ("--bayes 2", "", 2, "needs a model"),
        ("--cache -1", "", 2, "--cache must be"),
        ("--cache-weight 0.1", "", 2, "needs --cache"),
        ("--cache 5 --cache-weight 1", "", 2, "under 1"),
        ("--class-model file", "", 2, "--word-classes"),
        ("--mix-with file", "model = 1", 1, "not a model"),
        ("--mix-script missing.py", "", 1, "no such file"),
        ("--mix-script file", "model = 1", 1, "must set `model`"),
        ("--mix-script file", "1 / 0", 1, "ZeroDivisionError"),
        ("--mix-script file", SCRIPT.format("[0.5]"), 1, "at most 0"),
        ("--mix-script file", SCRIPT.format("[]"), 1, "each word"),
        ("--mix-script file", SCRIPT.format("c[9]"), 1, "IndexError"),
        ("--skips file", "a 0.5\nb 2", 1, "line 2"),
        ("--skips file", "a", 1, "line 1"),
        ("--skips file", "", 1, "no skip"),
        ("--word-classes file", "CITY a", 1, "none of the classes"),
    ],
)
def test_mistakes_get_one_line(cli, files, options, content, status, message):
    Path("file").write_text(content)
    run = cli("ppl", files / "b.arpa", "--text", "a", *options.split(), status=status)
    assert message in run.err
    assert run.err.count("\n") == 1
