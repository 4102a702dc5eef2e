import math
from pathlib import Path

import plain
import plain_reshaping as twin
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alm
from alm.runtime import threads

CATS = "the cat sat\nthe cat ran\nthe cat sat down\na cat ran\n"
DOGS = "the dog ran\na dog sat\nthe dog ran off\nthe cat ran off\n"
HELD_OUT = "the cat sat\nthe dog ran off\nthe cat ran\na cat sat down\nthe bird sat\n"

several = st.lists(twin.models(), min_size=2, max_size=3)


@pytest.fixture
def files(cli):
    for name, text in (("cats", CATS), ("dogs", DOGS), ("dev", HELD_OUT)):
        Path(f"{name}.txt").write_text(text)
    cli("train", "cats.db", "cats.txt", "--pretokenized")
    cli("train", "dogs.arpa", "dogs.txt", "--pretokenized", "--order", "2")


def mixed(models, **options):
    return twin.listed(alm.mix(None, map(twin.opened, models), **options).model)


def respelled(model, spell):
    return {tuple(w if w[0] == "<" else spell(w) for w in g): logs for g, logs in model.items()}


@given(several, st.sampled_from([(0, 1), (1, 1), (2, 1), (2, 0.5), (9, 1)]))
def test_every_listed_ngram_has_the_mixture_s_probability(models, bayesian):
    weights, (bayes, scale) = [5, 3, 2][: len(models)], bayesian
    result = mixed(models, weights=weights, bayes=bayes, bayes_scale=scale if bayes else None)
    assert result.keys() == set().union(*models)
    twin.assert_sound(result)
    for ngram, (logprob, _) in result.items():
        expected = twin.linear(models, weights, ngram[:-1], ngram[-1], bayes, scale)
        assert twin.power(logprob) == pytest.approx(expected, rel=3e-5)


@given(several, st.sampled_from([(0.5, 0.3, 0.2), (1.2, -0.3, 0.4)]))
def test_a_log_linear_mixture_is_exact_for_every_word(models, weights):
    weights = weights[: len(models)]
    result = mixed(models, weights=weights, log_linear=True)
    twin.assert_sound(result)
    for context in [(), *(ngram for ngram in result if len(ngram) < max(map(len, result)))]:
        for word, expected in twin.log_linear(models, weights, context).items():
            assert twin.probability(result, context, word) == pytest.approx(expected, rel=2e-4)


@pytest.mark.parametrize("options", [{}, {"bayes": 2}, {"log_linear": True}])
def test_blocks_and_a_weight_of_zero_change_nothing(monkeypatch, options):
    cats, dogs = twin.smoothed(CATS, 4), twin.smoothed(DOGS, 3)
    whole = mixed([cats, dogs], **options)
    monkeypatch.setattr(threads, "BLOCK", 3)
    assert mixed([cats, dogs], **options) == whole
    assert not plain.differences(mixed([cats, dogs], weights="1,0", **options), cats)


@pytest.mark.parametrize("log_linear", [False, True])
def test_the_vocabulary_is_closed_only_if_all_are(cli, files, log_linear):
    cli("export", "cats.db", "closed.arpa", "--closed")
    for other, zeroprobs in (("dogs.arpa", 0), ("closed.arpa", 1)):
        mixture = alm.mix(None, ["closed.arpa", other], log_linear=log_linear).model
        assert mixture.ppl("the bird sat").zeroprobs == zeroprobs
        twin.assert_sound(twin.listed(mixture))


def test_models_that_differ_in_case_share_their_words():
    cats, dogs = twin.smoothed(CATS, 3), twin.smoothed(DOGS, 3)
    result = mixed([respelled(cats, str.title), respelled(dogs, str.upper)])
    assert {"Cat", "The", "DOG"} <= set(twin.words(result))
    assert respelled(result, str.lower) == mixed([cats, dogs])


def test_a_case_sensitive_model_keeps_its_words_apart():
    spell = {"cat": "Us", "a": "US", "the": "The"}
    exact = respelled(twin.smoothed(CATS, 2), lambda word: spell.get(word, word))
    loose = twin.smoothed("the us ran\n", 2)
    result = mixed([loose, exact])
    assert set(twin.words(result)) == set(twin.words(exact))
    assert ("The", "Us") in result
    assert twin.power(result["US",][0]) == pytest.approx(twin.power(exact["US",][0]) / 2, rel=1e-5)
    twin.assert_sound(result)


def test_tuning_finds_the_likeliest_linear_weights(cli, files):
    report = cli("mix", "both.arpa", "cats.db", "dogs.arpa", "--tune", "dev.txt", "--json").json
    models = [twin.listed(alm.open(name)) for name in ("cats.db", "dogs.arpa")]
    lines = [
        ["<s>", *line.split(), "</s>"] for line in HELD_OUT.replace("bird", "<unk>").split("\n")
    ]
    tokens = [(tuple(s[:i][-2:]), s[i]) for s in lines[:-1] for i in range(1, len(s))]

    def likelihood(weight):
        return math.prod(twin.linear(models, [weight, 1 - weight], *token) for token in tokens)

    best = max((i / 200 for i in range(200)), key=likelihood)
    assert report["weights"] == pytest.approx([best, 1 - best], abs=0.005)
    assert report["ngrams"] == cli("info", "both.arpa", "--json").json["ngrams"]


def test_tuning_finds_the_likeliest_exponents(files):
    models = [alm.open("cats.db"), alm.open("dogs.arpa")]
    fitted = alm.mix(None, models, tune=HELD_OUT, log_linear=True)
    one, other = fitted.weights
    for step in ((0.03, 0), (-0.03, 0), (0, 0.03), (0, -0.03)):
        near = alm.mix(None, models, weights=[one + step[0], other + step[1]], log_linear=True)
        assert near.model.perplexity(HELD_OUT) > fitted.model.perplexity(HELD_OUT)


def test_a_model_tuned_against_itself_gets_equal_weights(files):
    for log_linear in (False, True):
        outcome = alm.mix(None, ["cats.db", "cats.db"], tune=HELD_OUT, log_linear=log_linear)
        assert outcome.weights[0] == pytest.approx(outcome.weights[1], abs=0.02)


def test_the_mixture_tokenizes_as_the_first_model(cli, files):
    cli("train", "raw.db", "cats.txt")
    assert "as the first" in cli("mix", "both.db", "raw.db", "dogs.arpa").err
    assert cli("ppl", "both.db", "--text", "The dog sat.", "--json").json["words"] == 4


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("out.arpa cats.db", 2, "two or more"),
        ("cats.db dogs.arpa dogs.arpa", 1, "is a store"),
        ("dogs.arpa cats.db dogs.arpa", 1, "is an input too"),
        ("out.arpa cats.db dogs.arpa --weights 1,2,3", 2, "each of 2 models"),
        ("out.arpa cats.db dogs.arpa --weights 1,1 --tune dev.txt", 2, "not both"),
        ("out.arpa cats.db dogs.arpa --bayes 1 --log-linear", 2, "not both"),
        ("out.arpa cats.db dogs.arpa --bayes-scale 2", 2, "needs --bayes"),
        ("out.arpa cats.db dogs.arpa --log-linear --weights 70,30", 2, "10 at most"),
        ("out.arpa cats.db dogs.arpa --tune -", 1, "empty"),
        ("out.arpa cats.db dev.txt", 1, "not a model"),
    ],
)
def test_refusals(cli, files, arguments, status, message):
    assert message in cli("mix", *arguments.split(), status=status).err
    assert not Path("out.arpa").exists()
