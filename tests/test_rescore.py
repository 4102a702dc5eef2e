import json
import math
import random
from pathlib import Path

import pytest

import alm

EXAMPLES = Path(__file__).parents[1] / "examples"
NBEST, REFERENCES = EXAMPLES / "nbest.jsonl", EXAMPLES / "references.txt"
RECORDS = list(map(json.loads, NBEST.read_text().splitlines()))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("rescore") / "en.db"
    alm.train(path, EXAMPLES / "en.txt", drop_punctuation=True)
    return alm.open(path)


def test_totals_follow_the_formula(model):
    rankings = list(model.rescore(NBEST, lm_weight=2, word_penalty=0.5))
    assert [len(ranking.hypotheses) for ranking in rankings] == [3, 2, 2]
    for ranking in rankings:
        totals = [hypothesis.total for hypothesis in ranking.hypotheses]
        assert totals == sorted(totals, reverse=True)
        for text, total, score, logprob, words in ranking.hypotheses:
            assert (logprob, words) == (pytest.approx(model.score(text)), len(text.split()))
            assert total == pytest.approx(score + 2 * math.log(10**logprob) - 0.5 * words)


def test_every_layout_gives_the_same(cli, model):
    Path("kaldi").mkdir()
    keys = [f"{record['id']}-{n}" for n, record in enumerate(RECORDS)]
    keyed = list(zip(keys, RECORDS, strict=True))
    Path("kaldi/text").write_text("".join(f"{k}\t{r['text'].upper()} \r\n\r\n" for k, r in keyed))
    Path("kaldi/ac_cost").write_text("".join(f"{k} {-r['score']}\n" for k, r in keyed[::-1]))
    nested = [{"id": i, "hypotheses": [r for r in RECORDS if r["id"] == i]} for i in "abc"]
    Path("nested").write_text("\ufeff" + "\n".join(map(json.dumps, nested)), "utf-8")
    for arguments in (
        [NBEST],
        ["nested"],
        ["kaldi"],
        ["kaldi/text", "--acoustic", "kaldi/ac_cost"],
    ):
        assert cli("rescore", model.path, *arguments).out.lower() == REFERENCES.read_text()
    assert cli("rescore", model.path, stdin=NBEST.read_text()).out == REFERENCES.read_text()
    assert list(model.rescore(RECORDS)) == list(model.rescore(NBEST))


def test_an_empty_hypothesis_pays_for_its_sentence_end(cli, model):
    run = cli("rescore", model.path, "--json", stdin="a-b-1\na-b-2 the sea\n")
    [silence] = [one for one in run.json["hypotheses"] if not one["words"]]
    assert run.json["id"] == "a-b"
    assert -5 < silence["logprob"] < -1
    assert "--acoustic" in run.err


def test_error_rates_by_hand(cli, model):
    arguments = "rescore", model.path, NBEST, "--references", REFERENCES, "--json"
    fixed = cli(*arguments, "--lm-weight", 0, "--word-penalty", 100).json
    # `the ferry leaves` lacks two words, and `see` is wrong.
    assert (fixed["lm_weight"], fixed["errors"], fixed["words"]) == (0, 3, 14)
    assert (fixed["wer"], fixed["wer_acoustic"], fixed["wer_oracle"]) == (3 / 14, 2 / 14, 0)
    assert cli(*arguments).json["errors"] == 0


@pytest.mark.parametrize("scale", [0.01, 1, 1000])
def test_tuned_weights_reproduce_their_error_rate_at_any_scale(model, scale):
    rng, records = random.Random(1), []
    lines = alm.tokenize((EXAMPLES / "en.txt").read_text("utf-8"), drop_punctuation=True)
    for number, words in enumerate(lines):
        for wrong in range(4):
            said = ["zzz"] * wrong + words[wrong:]
            records.append({"id": number, "text": " ".join(said), "score": rng.gauss(0, scale)})
    tuning = model.tune_rescoring(records, dict(enumerate(map(" ".join, lines))))
    best = model.rescore(records, lm_weight=tuning.lm_weight, word_penalty=tuning.word_penalty)
    assert tuning.errors == sum(ranking.text.count("zzz") for ranking in best)
    assert tuning.wer < tuning.wer_acoustic / 5


def test_a_cache_holds_earlier_utterances(model):
    records = [{"id": 1, "text": "milk milk", "score": 0}]
    records += [{"id": 2, "text": text, "score": 0} for text in ("the", "milk")]
    cached = alm.open(model.path, cache=10, cache_weight=0.9)
    assert [list(m.rescore(records))[1].text for m in (model, cached)] == ["the", "milk"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no hypotheses"),
        ("hello there\n", "line 1: expected a key"),
        ("a-1 x\nb-1 x\na-2 x\n", "'a' are apart"),
        ('\n{"id": "a", "text": "x"}', "line 2: a hypothesis needs a finite number"),
        ('{"id": "a", "text": "x", "score": NaN}', "finite"),
        ('{"id": "a", "hypotheses": []}', "one or more"),
        ('{"id": "a", "hypotheses": ["x"]}', '"text"'),
        ('[{"id": "a"}]', '"id"'),
        ('{"id": "a",\n', "one JSON record on each line"),
        ("z-1 x\n", "'z' has no reference"),
    ],
)
def test_bad_lists(cli, model, content, message):
    run = cli("rescore", model.path, "--references", REFERENCES, stdin=content, status=1)
    assert message in run.err


@pytest.mark.parametrize(
    ("costs", "message"),
    [("a-2 1\n", "'a-1' has no cost"), ("a-1 1,5\n", "line 1"), ("a-1 1\na-1 2\n", "second cost")],
)
def test_bad_costs(cli, model, costs, message):
    Path("costs").write_text(costs)
    assert message in cli("rescore", model.path, "--acoustic", "costs", stdin="a-1 x", status=1).err
