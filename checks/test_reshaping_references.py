import kenlm_peer as kenlm
import plain
import plain_reshaping as twin
import pytest

import alm


@pytest.fixture
def reference(shared):
    return lambda name: shared / f"golden/srilm-{name}.arpa.gz"


def written(path):
    """The model in a file, which KenLM must load."""
    kenlm.ask(kenlm.description, path)
    return plain.parse_arpa(path.read_text("utf-8"))


def assert_matches(path, name, shared, golden, table):
    """We list SRILM's n-grams with its numbers, and besides them only their suffixes."""
    ours, theirs = written(path), plain.parse_arpa(golden(f"srilm-{name}"))
    assert ours.keys() == twin.closure(theirs)
    assert not plain.differences({ngram: ours[ngram] for ngram in theirs}, theirs)
    row = table("golden/expected.tsv")[f"srilm-{name}"]
    for key, value in alm.open(path).ppl(shared / "golden/test.txt").as_dict().items():
        assert value == pytest.approx(float(row[key]), rel=1e-5), key


def test_srilm_s_entropy_pruning(tmp_path, reference, shared, golden, table):
    alm.open(reference("wb-interp")).prune(tmp_path / "out.arpa", threshold=1e-4)
    assert_matches(tmp_path / "out.arpa", "wb-interp-pruned", shared, golden, table)


def test_srilm_s_low_probability_pruning(tmp_path, reference, shared, golden, table):
    alm.open(reference("katz")).prune(tmp_path / "out.arpa", lowprobs=True)
    assert_matches(tmp_path / "out.arpa", "katz-lowprobs", shared, golden, table)


def test_srilm_s_static_mix(tmp_path, reference, shared, golden, table):
    models = [reference("wb-interp"), reference("wb-interp-b")]
    alm.mix(tmp_path / "out.arpa", models, weights="0.7,0.3")
    assert_matches(tmp_path / "out.arpa", "mix", shared, golden, table)


def test_the_original_s_counts_after_pruning_and_sweeping(tmp_path, shared):
    """Its figures for model A count no suffixes, so ours are counted without them too."""
    model, out = alm.open(shared / "original-alm/a.arpa"), tmp_path / "out.arpa"
    assert model.prune(threshold=0.003, from_order=3).ngrams[1:] == [250, 5]
    assert model.prune(threshold=0.003).ngrams[1:] == [214, 5]
    assert model.sweep(out).ngrams[2] == 66
    assert len({ngram[:2] for ngram in written(out) if len(ngram) == 3}) == 64


OPERATIONS = {
    "threshold": lambda path, out, other: alm.open(path).prune(out, threshold=3e-5),
    "everything": lambda path, out, other: alm.open(path).prune(out, threshold=1),
    "size": lambda path, out, other: alm.open(path).prune(out, to_size=4000),
    "lowprobs": lambda path, out, other: alm.open(path).prune(out, lowprobs=True),
    "sweep": lambda path, out, other: alm.open(path).sweep(out),
    "edit": lambda path, out, other: alm.open(path).edit(
        out, remove=["of the"], replace={"jesus": "he2"}, add={"and lo behold": -0.5}
    ),
    "linear": lambda path, out, other: alm.mix(out, [path, other]),
    "bayes": lambda path, out, other: alm.mix(out, [path, other], bayes=2),
    "log-linear": lambda path, out, other: alm.mix(out, [path, other], log_linear=True),
}


@pytest.mark.parametrize("name", ["kenlm-mkn-5", "srilm-katz", "srilm-wb-interp-pruned"])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_results_sum_to_one_and_score_alike_in_kenlm(tmp_path, shared, reference, name, operation):
    out, path = tmp_path / "out.arpa", shared / f"golden/{name}.arpa.gz"
    outcome = OPERATIONS[operation](path, out, reference("wb-interp-b"))
    twin.assert_sound(written(out))
    text = shared / "golden/test.txt"
    theirs = sum(kenlm.ask(kenlm.scores, out, text.read_text("utf-8").splitlines()))
    assert outcome.model.score(text) == pytest.approx(theirs, rel=1e-5)


def test_repair_mends_every_case_that_can_be_read(tmp_path, shared):
    sound = {"clean", "spaces", "crlf", "bom", "irstlm-padded", "case-distinct"}
    paths = [*(shared / "cases").glob("*.arpa"), *(shared / "original-alm").glob("*.arpa")]
    assert len(paths) > 12
    for path in paths:
        out = tmp_path / path.name
        if path.stem == "truncated":
            with pytest.raises(alm.DataError, match="line 38"):
                alm.repair(path, out)
            continue
        changes = alm.repair(path, out).changes
        twin.assert_sound(written(out))
        assert not alm.repair(out).changes, path.name
        if path.parent.name == "cases":
            assert bool(changes) == (path.stem not in sound), path.name


@pytest.mark.parametrize("marker", ["eos", "unk"])
def test_repair_gives_a_lost_marker_its_probability_back(tmp_path, shared, marker):
    alm.repair(shared / f"cases/no-{marker}.arpa", tmp_path / "out.arpa")
    ours, clean = written(tmp_path / "out.arpa"), written(shared / "cases/clean.arpa")
    for ngram in (ngram for ngram in clean if len(ngram) == 1):
        assert ours[ngram][0] == pytest.approx(clean[ngram][0], abs=1e-4)


@pytest.mark.parametrize("name", ["kenlm-mkn-5", "srilm-katz", "srilm-mix", "srilm-add"])
def test_repair_leaves_a_sound_model_alone(shared, name):
    assert not alm.repair(shared / f"golden/{name}.arpa.gz").changes
