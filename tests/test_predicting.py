import json
import random
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import plain
import pytest

import alm
from alm.runtime import kernels
from alm.store.source import StoreSource
from alm.tasks import generation, prediction
from alm.tasks.wording import worded
from alm.text.classes import CLASSES

# After `a`, the listed word `b` is less likely than backing off to it would be.
KATZ = """\\data\\
ngram 1=6
ngram 2=3

\\1-grams:
-99\t<s>\t-99
-1\t</s>
-1\t<unk>
-1\ta\t0.352183
-0.221849\tb
-1\tc

\\2-grams:
0\t<s> a
-1\ta b
-99\ta <unk>

\\end\\
"""


def train(folder, text, **options):
    (folder / "corpus.txt").write_text(text, encoding="utf-8")
    alm.train(folder / "lm.db", folder / "corpus.txt", **options)
    return alm.open(folder / "lm.db")


@pytest.fixture(scope="module")
def zipf(tmp_path_factory):
    """A store with more frequent words than the first few that a prediction reads."""
    folder, rng = tmp_path_factory.mktemp("zipf"), random.Random(1)
    words, weights = [f"w{i}" for i in range(120)], [1 / (i + 4) for i in range(120)]
    lines = (" ".join(["go", *rng.choices(words, weights, k=2)]) for _ in range(2500))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "_budget", 1 << 62)
        train(folder, "\n".join(lines), pretokenized=True).export(folder / "lm.arpa")
        alm.open(folder / "lm.arpa").export(folder / "fixed.db")
    return folder, plain.parse_arpa((folder / "lm.arpa").read_text())


@pytest.fixture(scope="module")
def prose(tmp_path_factory):
    text = 'We saw "Anna" in New York, and she paid 5 dollars.\nThe cat saw us.\n' * 2
    return train(tmp_path_factory.mktemp("prose"), text + "Then the cat sat.\n")


@pytest.mark.parametrize("name", ["lm.db", "fixed.db", "lm.arpa"])
def test_the_top_k_is_that_of_the_whole_vocabulary(zipf, name, monkeypatch):
    folder, arpa = zipf
    monkeypatch.setattr(StoreSource, "whole", None)
    words = {ngram[0] for ngram in arpa} - {"<s>", "<unk>"}
    cases = [("", 3, ""), ("go", 1, ""), ("go w0", 3, ""), ("w7 w119", 3, "w1"), ("zz", 2, "")]
    for context, k, prefix in [*cases, ("go", 500, ""), ("go", 2, "x")]:
        known = ["<s>", *(word if word in words else "<unk>" for word in context.split())][-2:]
        scores = {w: plain.logprob(arpa, known, w) for w in words if w.startswith(prefix)}
        found = alm.open(folder / name).predict(context, k, prefix=prefix)
        logprobs = [one.logprob for one in found]
        assert logprobs == pytest.approx(sorted(scores.values())[::-1][:k], abs=1e-5)
        assert logprobs == pytest.approx([scores[one.word] for one in found], abs=1e-5)
        assert len({one.word for one in found}) == len(found)


@pytest.mark.parametrize(
    "options",
    [
        {"smoothing": "goodturing"},
        {"smoothing": "wittenbell"},
        {"smoothing": "kneserney", "backoff": True, "srilm_unk": True},
        {"smoothing": "mle"},
        {"tune": "go w5 w90\ngo w60 w3"},
    ],
)
def test_a_store_predicts_exactly_under_any_smoothing(zipf, tmp_path, options):
    model = alm.open(shutil.copy(zipf[0] / "lm.db", tmp_path))
    model.smooth(**options)
    with model.snapshot() as source:
        whole = alm.Model(source.whole(), source.settings)
    expected = whole.predict("go w1", 3)
    found = model.predict("go w1", 3)
    assert [one.word for one in found] == [one.word for one in expected]
    assert [one.logprob for one in found] == pytest.approx([one.logprob for one in expected])


def test_a_listed_word_does_not_back_off(cli):
    Path("katz.arpa").write_text(KATZ)
    result = cli("predict", "katz.arpa", "--text", "a", "--json").json
    found = [(one["word"], one["order"]) for one in result["predictions"]]
    assert found == [("</s>", 1), ("a", 1), ("c", 1), ("b", 2)]
    assert cli("predict", "katz.arpa", "-k", 1, "--words-only", stdin="\na\n").out == (
        "a\t1\t0.000000\n\na\t0.225\t-0.647817\n"
    )
    cli("predict", "katz.arpa", "--text", "a", "-k", 0, status=2)


def test_odd_arguments(cli, prose):
    assert "not valid" in cli("predict", prose.path, "--prefix", "\udcff", status=1).err
    assert "not valid" in cli("generate", prose.path, "--prompt", "\udcff", status=1).err
    assert prose.predict("the", 10**20) == prose.predict("the", 100)


def test_predictions_are_cased_and_follow_the_last_sentence(prose):
    assert prose.predict("The cat sat. She was in new", 1)[0].word == "York"
    assert [one.word for one in prose.predict("we", prefix="AN")] == ["and", "Anna"]
    assert prose.predict("she paid", 1)[0].word == "<num>"


def test_other_types_of_model_predict_and_generate(prose):
    cached = alm.open(prose.path, cache=10, cache_weight=0.9)
    [best] = cached.predict("Dollars dollars dollars. The", 1)
    *_, sentence = cached.score_sentences("Dollars dollars dollars. The dollars")
    assert (best.word, best.logprob) == ("dollars", pytest.approx(sentence.words[1].logprob))
    assert cached.generate("sat sat", temperature=0, max_tokens=2) == "sat sat sat sat"
    assert cached.generate(seed=3) == cached.generate(seed=3)


@pytest.mark.parametrize("options", [{}, {"cache": 1, "cache_weight": 1e-9}])
@pytest.mark.parametrize(("temperature", "top_k"), [(1, None), (0.5, None), (3, None), (2, 2)])
def test_samples_follow_the_distribution(tmp_path, options, temperature, top_k):
    (tmp_path / "katz.arpa").write_text(KATZ)
    model = alm.open(tmp_path / "katz.arpa", **options)
    odds = dict([("a", 0.225), ("c", 0.225), ("b", 0.1)][:top_k])
    odds = {word: p ** (1 / temperature) for word, p in odds.items()}
    samples = model.samples(600, "a", seed=1, temperature=temperature, top_k=top_k, max_tokens=1)
    drawn = Counter(sample.tokens[0] for sample in samples)
    expected = {word: 600 * p / sum(odds.values()) for word, p in odds.items()}
    assert drawn == pytest.approx(expected, abs=35)


@pytest.mark.parametrize(
    ("prompt", "temperature", "top_k"), [("go w3", 1, None), ("w7", 0.6, None), ("go w0", 2, 9)]
)
def test_samples_follow_the_plain_model(zipf, prompt, temperature, top_k):
    folder, arpa = zipf
    words, context = {ngram[0] for ngram in arpa} - {"<s>", "<unk>"}, ["<s>", *prompt.split()][-2:]
    logs = sorted((-plain.logprob(arpa, context, w), w) for w in words - {"</s>"})[:top_k]
    odds = {word: 10 ** (-cost / temperature) for cost, word in logs}
    options = {"seed": 1, "temperature": temperature, "top_k": top_k, "max_tokens": 1}
    samples = alm.open(folder / "lm.arpa").samples(4000, prompt, **options)
    drawn = Counter(sample.tokens[0] for sample in samples)
    expected = {word: 4000 * p / sum(odds.values()) for word, p in odds.items()}
    assert drawn.keys() <= expected.keys()
    chi_square = sum((drawn[word] - n) ** 2 / n for word, n in expected.items())
    assert chi_square < len(odds) + 4 * (2 * len(odds)) ** 0.5


@pytest.mark.parametrize("name", ["lm.db", "fixed.db"])
def test_a_store_gives_distributions_from_a_few_rows(zipf, name, monkeypatch):
    folder, arpa = zipf
    monkeypatch.setattr(StoreSource, "whole", None)
    with alm.open(folder / name).language_model() as model:
        words = [word for word in model.vocabulary().words if word != "<s>"]
        for context in (["<s>"], ["<s>", "go"], ["go", "w2"], ["w119", "w5"], ["w1", "<unk>"]):
            found = np.delete(model.distribution(context), model.vocabulary().bos)
            expected = [plain.logprob(arpa, context, word) for word in words]
            assert found == pytest.approx(expected, abs=1e-5)


def test_many_contexts_look_no_rows_up(zipf, monkeypatch):
    monkeypatch.setattr(StoreSource, "part", None)
    results = alm.open(zipf[0] / "lm.db").predict_each([""] * 500, 1)
    assert {result.predictions[0].word for result in results} == {"go"}


def test_batches_change_no_result(zipf, monkeypatch, both_ways):
    model, contexts = alm.open(zipf[0] / "lm.arpa"), ["go", "", "go w3", "w5 zz", "go"]

    def results():
        predicted = [(one.text, one.predictions) for one in model.predict_each(contexts, 3)]
        assert predicted == [(context, model.predict(context, 3)) for context in contexts]
        return [list(model.samples(9, seed=1, top_k=k)) for k in (None, 5)]

    whole = results()
    monkeypatch.setattr(generation, "_BATCH_TOKENS", 8)
    monkeypatch.setattr(prediction, "_RANKED", 6)
    assert results() == whole


def test_a_context_whose_back_off_is_mostly_refused(tmp_path):
    (tmp_path / "katz.arpa").write_text(KATZ)
    samples = alm.open(tmp_path / "katz.arpa").samples(
        20, "a", seed=1, temperature=0.01, max_tokens=1
    )
    assert {sample.tokens[0] for sample in samples} == {"a", "c"}


def test_a_seed_gives_the_same_text_from_every_form(zipf):
    folder, _ = zipf
    texts = [
        [sample.text for sample in alm.open(folder / name).samples(count, seed=seed)][:3]
        for name, count, seed in [
            ("lm.db", 3, 1),
            ("fixed.db", 3, 1),
            ("lm.arpa", 9, 1),
            ("lm.arpa", 3, 2),
        ]
    ]
    assert texts[0] == texts[1] == texts[2] != texts[3]


def test_generated_text_is_detokenized_and_cased(cli, prose):
    result = cli("generate", prose.path, "--prompt", "we saw", "--top-k", 1, "--seed", 1, "--json")
    text = json.loads(result.out)["text"]
    assert text.startswith("we saw “Anna” in New York, and she paid ")
    assert text.endswith(" dollars.")
    assert prose.generate("It ended.", temperature=0).startswith("It ended. The cat")
    assert cli("generate", prose.path, "-n", 5).out.count("\n") == 5
    cli("generate", prose.path, "--temperature", -1, status=2)


def test_generated_words_are_cased_in_their_context(tmp_path):
    model = train(tmp_path, "We saw New York.\n" * 2 + "A new hat is a new hat.\n")
    assert model.generate(" we saw", temperature=0) == " we saw New York."


def test_characters(tmp_path):
    model = train(tmp_path, "the owl\n" * 3, chars=True, order=4)
    assert model.generate(temperature=0) == "The owl"
    assert model.generate("the ", temperature=0) == "the owl"
    assert model.predict("the ", 1)[0].word == "o"


@pytest.mark.parametrize("lead", ["word", "слово"])
def test_class_text_is_of_its_class(lead):
    rng = random.Random(1)
    tokens = [token for name in CLASSES * 5 if name != "<isolat>" for token in (lead, name)]
    text = " ".join(worded(tokens, [], rng, ()))
    assert [token for line in alm.tokenize(text, classes=True) for token in line] == tokens


@pytest.mark.parametrize(
    ("before", "tokens", "expected"),
    [
        ("", "P a P P b P P", "— a , — b ."),
        ("", "Q a P Q b P Q", "“ a , ” b ."),
        ("", "да Q b P", "да « b . »"),
        ("( a", "b Q c", "b ) c"),
    ],
)
def test_punctuation(before, tokens, expected):
    tokens = tokens.replace("P", "<punct>").replace("Q", "<isolat>").split()
    assert worded(tokens, before.split(), random.Random(1), ()) == expected.split()
