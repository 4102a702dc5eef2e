import math
import random
from pathlib import Path

import plain
import plain_reshaping as twin
import pytest
from hypothesis import given
from hypothesis import strategies as st

MODEL = twin.smoothed("the cat sat\nthe cat ran\nthe dog sat\na dog ran\n", 3)


def repaired(cli, model):
    Path("in.arpa").write_text(twin.as_arpa(model, max(map(len, model))), "utf-8")
    changes = cli("repair", "in.arpa", "out.arpa", "--json").json["changes"]
    result = plain.parse_arpa(Path("out.arpa").read_text("utf-8"))
    twin.assert_sound(result)
    return result, {change["kind"]: change["count"] for change in changes}


@given(twin.models())
def test_a_sound_model_stays_as_it_is(model):
    outcome = twin.opened(model).repair()
    assert outcome.changes == []
    assert not plain.differences(twin.listed(outcome.model), model, 1e-6)


@given(twin.models(), st.integers(0, 1 << 30))
def test_any_damage_is_mended(cli, model, seed):
    rng = random.Random(seed)

    def damaged(log):
        return rng.choice([log, log, log, log + rng.uniform(-1, 1), 0.3, -99])

    broken = {g: tuple(map(damaged, logs)) for g, logs in model.items() if rng.random() < 0.8}
    result, _ = repaired(cli, {("extra",): (-1, 0), **broken})
    assert result.keys() >= broken.keys()
    assert result["</s>",][0] > -99


def test_wrong_back_offs_are_recomputed(cli):
    result, changes = repaired(cli, {**MODEL, ("cat",): (MODEL["cat",][0], 0.4)})
    assert changes == {"backoffs": 1}
    assert not plain.differences(result, MODEL)
    assert cli("repair", "in.arpa", "out.arpa").out == "recomputed 1 back-off weight(s)\n"
    assert cli("repair", "out.arpa", "again.db").out == "nothing needed repair\n"


def test_missing_unigram_mass_is_spread_over_all_words(cli):
    halved = {g: (p - math.log10(2) * (len(g) == 1), b) for g, (p, b) in MODEL.items()}
    result, changes = repaired(cli, halved)
    assert changes == {"unigrams": 8}
    assert not plain.differences(result, MODEL)


def test_a_missing_end_marker_gets_the_missing_mass(cli):
    result, changes = repaired(cli, {g: logs for g, logs in MODEL.items() if "</s>" not in g})
    assert result["</s>",][0] == pytest.approx(MODEL["</s>",][0], abs=1e-5)
    assert changes["marker"] == changes["zero"] == 1


def test_a_closed_vocabulary_stays_closed(cli):
    half = math.log10(0.5)
    result, changes = repaired(cli, {("<s>",): (-99, 0), ("</s>",): (half, 0), ("a",): (half, 0)})
    assert (result["<unk>",][0], changes) == (-99, {})


def test_a_clamped_probability_leaves_other_words_possible(cli):
    result, changes = repaired(cli, {**MODEL, ("a", "dog", "ran"): (0.2, 0)})
    assert changes["positive"] == 1
    assert result["a", "dog", "ran"][0] < 0
    assert twin.probability(result, ("a", "dog"), "sat") > 0.01
