import math
from pathlib import Path

import plain
import plain_reshaping as twin
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alm

MODEL = twin.smoothed("the cat sat\nthe cat ran\nthe dog sat\na dog ran\nthe cat sat down\n", 3)


@pytest.fixture
def arpa(cli):
    Path("lm.arpa").write_text(twin.as_arpa(MODEL))


def edited(model=MODEL, **lists):
    result = twin.listed(twin.opened(model).edit(**lists).model)
    twin.assert_sound(result)
    return result


def changed(result, column=0, model=MODEL):
    shared = result.keys() & model.keys()
    return {" ".join(g) for g in shared if abs(result[g][column] - model[g][column]) > 2e-6}


def holds(ngram, part):
    return part in twin.closure([ngram])


def editable(model):
    return sorted(g for g in model if len(g) > 1 or g[0][0] != "<")


def test_a_change_touches_one_probability_and_the_back_offs_that_rest_on_it():
    result = edited(change={"Cat  SAT": -0.5})
    assert result["cat", "sat"][0] == pytest.approx(MODEL["cat", "sat"][0] - 0.5, abs=2e-6)
    assert result.keys() == MODEL.keys()
    assert (changed(result), changed(result, 1)) == ({"cat sat"}, {"cat", "the cat"})


def test_an_addition_brings_its_prefix_and_suffix_without_changing_their_scores():
    result = edited(add=["-0.3\ta cat down"])
    assert result.keys() - MODEL.keys() == {("a", "cat"), ("cat", "down"), ("a", "cat", "down")}
    assert result["a", "cat", "down"][0] == -0.3
    assert not changed(result) | changed(result, 1)
    expected = twin.probability(MODEL, ("a",), "cat")
    assert twin.power(result["a", "cat"][0]) == pytest.approx(expected, rel=1e-5)


def test_new_words():
    result = edited(add={"Zoë": -1})
    assert result["Zoë",][0] == -1
    assert result["cat",][0] == pytest.approx(MODEL["cat",][0] + math.log10(0.9), abs=2e-6)
    result = edited(add={"the Zoë": -1})
    assert result["Zoë",][0] == pytest.approx(MODEL["<unk>",][0] - math.log10(2), abs=2e-6)
    assert changed(result) == {"<unk>"}


def test_a_large_probability_squeezes_the_rest_of_its_context():
    result = edited(add={"the a": math.log10(0.9)})
    assert result["the", "a"][0] == pytest.approx(math.log10(0.9), abs=1e-6)
    assert changed(result) == {"the cat", "the dog"}
    assert result["the",][1] > -3


def test_replacing_a_trigram_leaves_the_shorter_ngrams():
    result = edited(replace={"the dog sat": "the dog ran"})
    assert result.keys() ^ MODEL.keys() == {("the", "dog", "sat"), ("the", "dog", "ran")}
    assert result["the", "dog", "ran"][0] == pytest.approx(MODEL["the", "dog", "sat"][0], abs=1e-6)
    assert not changed(result)


def test_words_are_renamed_swapped_and_respelled_everywhere():
    names = {"cat": "dog", "dog": "cat", "sat": "Lay", "the": "THE"}
    expected = {tuple(names.get(word, word) for word in g): logs for g, logs in MODEL.items()}
    assert not plain.differences(edited(replace=names), expected, 1e-6)


@given(twin.models(), st.data())
def test_a_removal_takes_just_the_ngrams_that_hold_it(model, data):
    parts = data.draw(st.lists(st.sampled_from(editable(model) or [("x",)]), max_size=3))
    result = edited(model, remove=list(map(" ".join, parts)))
    assert result.keys() == {g for g in model if not any(holds(g, part) for part in parts)}
    if all(len(part) > 1 for part in parts):
        assert not changed(result, 0, model)


@given(twin.models(), st.data())
def test_any_edits_together_leave_a_sound_model(model, data):
    order, listed = max(map(len, model)), st.sampled_from(editable(model) or [("x",)])
    word = st.sampled_from(["a", "cat", "new", "other"])
    ngrams = st.lists(word, min_size=1, max_size=order).map(" ".join)
    add = data.draw(st.dictionaries(ngrams, st.floats(-4, -0.5), max_size=3))
    old = data.draw(listed)
    new = [*(data.draw(word) for _ in old[1:]), "fresh"]
    result = edited(
        model,
        remove=[" ".join(data.draw(listed))],
        replace={" ".join(old): " ".join(new)},
        add=add,
    )
    for ngram, logprob in add.items():
        assert result[tuple(ngram.split())][0] == pytest.approx(logprob, abs=2e-6)


def test_lists_as_people_save_them(cli, arpa):
    Path("add.txt").write_bytes("\ufeff\r\n-0,3  a  cat \r\n\r\n−1.5\tthe\tsat\t".encode())
    Path("replace.txt").write_bytes("a dog ran a dog кот\n".encode("cp1251"))
    cli("edit", "lm.arpa", "one.arpa", "--add", "add.txt")
    run = cli("edit", "one.arpa", "-", "--replace", "replace.txt", "--encoding", "cp1251")
    result = plain.parse_arpa(run.out)
    assert (result["a", "cat"][0], result["the", "sat"][0]) == (-0.3, -1.5)
    assert ("a", "dog", "кот") in result


def test_a_model_of_raw_text_reads_a_list_as_it_reads_text(tmp_path):
    model = alm.train(tmp_path / "lm.db", text="Ёж спит. Кот спит.")
    result = twin.listed(model.edit(add=["-0.5\tе\u0308ж\u00a0кот"]).model)
    assert result["Ёж", "Кот"][0] == -0.5


def test_what_the_model_lacks_is_skipped_with_a_notice(cli, arpa):
    run = cli("edit", "lm.arpa", "out.db", "--remove", "-", "--json", stdin="dog\nemu\na cat\n")
    assert "line 2: 'emu' is not in the model" in run.err
    assert (run.json["edits"]["removed"], run.json["edits"]["skipped"]) == (1, 2)


@pytest.mark.parametrize(
    ("kind", "lines", "message"),
    [
        ("add", "\nthe cat", "line 2: expected a log10 number"),
        ("add", "nan\tthe cat", "expected a log10 number"),
        ("add", "0.5\tthe cat", "0 or less"),
        ("add", "-1.0\tthe cat\t-0.3", "back-off cannot be set"),
        ("add", "-1\ta b c d", "longer than the model's order"),
        ("add", "-1\tcat <s>", "impossible"),
        ("add", "-1\t</s> cat", "impossible"),
        ("add", "-1\tthe cat\n-2\tThe cat", "line 2: 'The cat' has another value"),
        ("add", "-0.1\tthe cat\n-0.1\tthe dog", "more than all its mass"),
        ("add", "0\tcat", "more than all its mass"),
        ("change", "3\tthe cat", "above 1"),
        ("remove", "</s>", "cannot be removed"),
        ("remove", "-1.5\tthe cat", "stands alone"),
        ("replace", "the cat\tcat", "same length"),
        ("replace", "cat\tdog", "remove that one first"),
        ("replace", "cat\t<unk>", "marker"),
        ("replace", "cat\temu\ncat\tyak", "line 2"),
        ("replace", "cat\temu\ndog\tEmu", "line 2"),
    ],
)
def test_refusals(cli, arpa, kind, lines, message):
    Path("list.txt").write_text(lines)
    error = cli("edit", "lm.arpa", "out.arpa", f"--{kind}", "list.txt", status=1).err
    assert "list.txt, line" in error
    assert message in error
    assert not Path("out.arpa").exists()


def test_an_edit_needs_a_list():
    with pytest.raises(alm.UsageError, match="--add"):
        twin.opened(MODEL).edit()
