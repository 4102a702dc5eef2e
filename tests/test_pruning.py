import math
import tempfile
from pathlib import Path

import plain
import plain_reshaping as twin
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alm
from alm.runtime import threads

TEXT = "the cat sat\nthe cat ran\nthe dog sat\na dog ran\nthe cat sat down\nthe cat sat\n"
SMOOTHINGS = ["kneserney", "wittenbell", "goodturing", "cdiscount", "ndiscount", "addsmooth"]


@pytest.fixture
def store(cli):
    Path("text.txt").write_text(TEXT)
    cli("train", "lm.db", "text.txt", "--pretokenized")
    cli("export", "lm.db", "lm.arpa")


def read(path):
    return plain.parse_arpa(Path(path).read_text("utf-8"))


def assert_only_these_keep_their_own(result, model, own):
    """The rest are listed only where these need them, and then as if they were not listed."""
    assert result.keys() == twin.closure(own)
    for ngram, (logprob, _) in result.items():
        backed_off = ngram not in own and result[ngram[:-1]][1] + result[ngram[1:]][0]
        assert logprob == pytest.approx(model[ngram][0] if ngram in own else backed_off, abs=2e-5)
    twin.assert_sound(result)


@given(twin.models(), st.sampled_from([1.1e-4, 3e-3, 0.03, 10]), st.integers(2, 3))
def test_a_threshold_drops_what_the_definition_says(model, threshold, lowest):
    lowest = min(lowest, max(map(len, model)))
    dear = [g for g in model if len(g) < max(lowest, 2) or twin.entropy_cost(model, g) >= threshold]
    own = {ngram[:n] for ngram in dear for n in range(1, len(ngram) + 1)}
    outcome = twin.opened(model).prune(threshold=threshold, from_order=lowest)
    assert_only_these_keep_their_own(twin.listed(outcome.model), model, own)


@given(twin.models(), st.integers(0, 40))
def test_a_size_is_met_exactly_with_the_dearest(model, extra):
    size = len(twin.words(model)) + extra
    result = twin.listed(twin.opened(model).prune(to_size=size).model)
    assert len(result) == min(size, len(model))
    twin.assert_sound(result)
    costs = {ngram: twin.entropy_cost(model, ngram) for ngram in model if len(ngram) > 1}
    worth = {g: max(c for h, c in costs.items() if g in twin.closure([h])) for g in costs}
    lost = max((worth[ngram] for ngram in model.keys() - result.keys()), default=-1)
    assert all(worth[ngram] > lost - 1e-5 for ngram in result if len(ngram) > 1)


@given(twin.models())
def test_after_lowprobs_backing_off_beats_nothing(model):
    result = twin.listed(twin.opened(model).prune(lowprobs=True).model)
    twin.assert_sound(result)
    for ngram in (ngram for ngram in result if len(ngram) > 1):
        assert result[ngram][0] > result[ngram[:-1]][1] + result[ngram[1:]][0] - 2e-5


@given(twin.models())
def test_sweep_drops_weak_contexts_and_what_starts_with_them(model):
    order, after = max(map(len, model)), twin.followers(model)
    weak = {g for g, (p, b) in model.items() if 1 < len(g) < order and (p < b or not after[g])}
    own = {g for g in model if not any(g[:n] in weak for n in range(len(g) + 1))}
    assert_only_these_keep_their_own(twin.listed(twin.opened(model).sweep().model), model, own)


@given(twin.models(), st.sets(st.sampled_from(["a", "B", "cat", "ёж"])))
def test_dropped_words_become_unknown(model, listed):
    kept = {"<s>", "</s>", "<unk>", *map(str.lower, listed), max(twin.words(model))}
    result = twin.listed(twin.opened(model).prune(vocab=[*listed, max(twin.words(model))]).model)
    twin.assert_sound(result)
    spelled = {word.lower(): word for word in [*listed, max(twin.words(model))]}
    ngrams = [ngram for ngram in model if kept.issuperset(ngram)]
    assert result.keys() == {tuple(spelled.get(word, word) for word in ngram) for ngram in ngrams}
    unknown = [word for word in twin.words(model) if word not in kept - {"<unk>"}]
    mass = sum(twin.probability(model, (), word) for word in unknown)
    assert twin.probability(result, (), "<unk>") == pytest.approx(mass, rel=1e-5)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--min-word-count 4", "cat sat the"),
        ("--min-documents 2", "dog ran"),
        # Of 22 words, `dog` and `ran` are 3, in two documents: 1 + ln(6 / 22) = -0.30.
        ("--min-wltf -0.4", "dog ran"),
        ("--min-wltf -0.5 --top-words 1", "the"),
    ],
)
def test_a_store_chooses_words_by_their_counts(cli, store, options, words):
    Path("more.txt").write_text("dog ran off\n")
    cli("train", "lm.db", "more.txt")
    cli("prune", "lm.db", "out.arpa", *options.split())
    assert set(twin.words(read("out.arpa"))) == {"<s>", "</s>", "<unk>", *words.split()}
    twin.assert_sound(read("out.arpa"))


def test_without_counts_the_top_words_are_the_likeliest():
    shares = {"</s>": 0.4, "a": 0.1, "x": 0.3, "y": 0.15, "<unk>": 0.05}
    model = {("<s>",): (-99, 0)} | {(word,): (math.log10(p), 0) for word, p in shares.items()}
    result = twin.listed(twin.opened(model).prune(top_words=2).model)
    assert set(twin.words(result)) == {"<s>", "</s>", "<unk>", "x", "y"}


@given(
    plain.documents, st.integers(1, 4), st.sampled_from(SMOOTHINGS), st.sampled_from(["1", "1,2"])
)
def test_every_smoothing_stays_sound(text, order, smoothing, cut_off):
    with tempfile.TemporaryDirectory() as folder:
        store = alm.train(Path(folder, "lm.db"), text=text, order=max(order, 2), pretokenized=True)
        store.export(Path(folder, "lm.arpa"), smoothing=smoothing, min_count=cut_off, order=order)
        model = alm.open(Path(folder, "lm.arpa"))
        for outcome in (
            model.prune(threshold=0.01, lowprobs=True),
            model.sweep(),
            alm.mix(None, [model, store], bayes=1),
            alm.mix(None, [model, store], log_linear=True),
        ):
            twin.assert_sound(twin.listed(outcome.model))


def test_an_encrypted_container_stays_so(store):
    alm.open("lm.db").export("lm.alm", password="secret", license="MIT")
    model = alm.open("lm.alm", password="secret")
    model.prune(to_size=20).model.sweep("small.alm", quantize=8)
    alm.mix("both.alm", ["lm.arpa", model])
    for name in ("small.alm", "both.alm"):
        with pytest.raises(alm.DataError, match="encrypted"):
            alm.open(name)
    facts = alm.open("small.alm", password="secret").info()
    assert (facts["license"], facts["quantized"]) == ("MIT", 8)


def test_an_interpolated_model_has_no_low_probabilities():
    outcome = twin.opened(twin.smoothed(TEXT, 3)).prune(lowprobs=True)
    assert outcome.ngrams == outcome.ngrams_before


def test_a_nearly_certain_word_leaves_the_others_possible():
    model = twin.smoothed("mr . a\nmr . b\n", 2)
    model["mr", "."], model["mr",] = (0, 0), (model["mr",][0], -6.5)
    pruned = twin.opened(model).prune(threshold=1e-9).model
    assert twin.listed(pruned)["mr",][1] == pytest.approx(-6.5)
    assert math.isfinite(pruned.score("mr a"))


def test_small_blocks_change_nothing(both_ways, monkeypatch):
    model = twin.opened(twin.smoothed(TEXT, 4))

    def results():
        pruned = model.prune(threshold=0.003, lowprobs=True), model.prune(to_size=30), model.sweep()
        return [twin.listed(outcome.model) for outcome in pruned]

    whole = results()
    monkeypatch.setattr(threads, "BLOCK", 3)
    assert results() == whole


def test_the_command_reports_sizes_and_cost(cli, store):
    before = Path("lm.db").read_bytes()
    arguments = ["--threshold", "0.01", "--eval", "-", "--json"]
    report = cli("prune", "lm.db", "small.db", *arguments, stdin=TEXT).json
    assert report["ngrams_before"] == cli("info", "lm.db", "--json").json["ngrams"]
    assert report["ngrams"] == cli("info", "small.db", "--json").json["ngrams"]
    assert sum(report["ngrams"]) < sum(report["ngrams_before"])
    for key, model in (("eval_before", "lm.db"), ("eval", "small.db")):
        assert report[key] == pytest.approx(cli("ppl", model, "text.txt", "--json").json)
    assert Path("lm.db").read_bytes() == before


def test_a_model_on_standard_output_stands_alone(cli, store):
    run = cli("prune", "lm.arpa", "-", "--to-size", "12")
    assert len(plain.parse_arpa(run.out)) == 12
    assert run.out.endswith("\\end\\\n")
    assert "1-grams: 10 -> 10" in run.err


def test_an_opened_model_stays_as_it_was(store):
    model = alm.open("lm.arpa")
    model.prune(lowprobs=True), model.prune(to_size=999), model.sweep(), model.repair()
    model.edit(change={"cat": -1}), alm.mix(None, [model, model], log_linear=True)
    assert twin.listed(model) == read("lm.arpa")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("out.arpa", 2, "say what to prune"),
        ("out.arpa --threshold 1 --to-size 20", 2, "not both"),
        ("out.arpa --threshold -1", 2, "0 or more"),
        ("out.arpa --threshold nan", 2, "0 or more"),
        ("out.arpa --to-size 9", 2, "less than the 10 n-grams"),
        ("out.arpa --to-size 12 --from-order 3", 2, "lower --from-order"),
        ("out.arpa --lowprobs --from-order 4", 2, "above the model's order"),
        ("out.arpa --lowprobs --eval none.txt", 1, "no such file"),
        ("out.arpa --lowprobs --eval -", 1, "empty"),
        ("out.arpa --min-word-count 2", 1, "needs counts"),
        ("out.arpa --lowprobs --compress", 2, "only a container"),
        ("lm.arpa --lowprobs", 1, "is an input too"),
        ("lm.db --lowprobs", 1, "is a store"),
    ],
)
def test_refusals(cli, store, arguments, status, message):
    assert message in cli("prune", "lm.arpa", *arguments.split(), status=status).err
    assert not Path("out.arpa").exists()
