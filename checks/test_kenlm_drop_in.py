"""`alm.kenlm` beside the package that it stands in for."""

import kenlm_peer as peer
import pytest
from conftest import SHARED

import alm
from alm import kenlm

MODELS = sorted(path.name.removesuffix(".arpa.gz") for path in SHARED.glob("golden/*.arpa.gz"))
ODD = ["", " \t", "The THE the", "zzyzx <unk> <UNK> of", "a\vb\fc\rd\ne", "of\xa0the", "the </s> a"]


def assert_alike(path, arpa, sentences, alike_states=True):
    found, wanted = peer.answers(kenlm, path, sentences), peer.ask(peer.answers, arpa, sentences)
    for ours, theirs in zip(found, wanted, strict=True):
        assert ours["order"] == theirs["order"]
        assert ours["logprobs"] == pytest.approx(theirs["logprobs"], 1e-6)
        assert ours["perplexity"] == pytest.approx(theirs["perplexity"], 1e-5)
        assert (ours["matches"], ours["known"]) == (theirs["matches"], theirs["known"])
        if alike_states:
            assert ours["equal states"] == theirs["equal states"]


@pytest.mark.parametrize("name", MODELS)
def test_the_reference_models_score_as_in_kenlm(name, golden, shared, tmp_path):
    (arpa := tmp_path / "lm.arpa").write_text(golden(name), "utf-8")
    sentences = [*(shared / "golden/test.txt").read_text("utf-8").splitlines(), *ODD]
    assert peer.description(kenlm, str(arpa)) == peer.ask(peer.description, arpa)
    assert_alike(arpa, arpa, sentences)
    alm.open(arpa).export(tmp_path / "lm.alm", compress=True)
    assert_alike(tmp_path / "lm.alm", arpa, sentences[-30:])


@pytest.mark.parametrize("name", ["clean", "no-unk", "case-distinct"])
def test_closed_and_cased_vocabularies_score_as_in_kenlm(name, shared):
    path = str(shared / f"cases/{name}.arpa")
    sentences = ["owls eat", "Owls hunt мыши", "owls hunt Мыши", "mice <s> owls hunt", *ODD]
    # KenLM keeps a made-up <unk> in its state, though no score can depend on it.
    assert_alike(path, path, sentences, name != "no-unk")


def test_a_store_scores_as_kenlm_scores_its_arpa_file(shared, tmp_path):
    text = (shared / "golden/train.txt").read_text("utf-8").replace(" i ", " I ")
    alm.train(tmp_path / "lm.db", text=text, pretokenized=True, arpa=tmp_path / "lm.arpa")
    sentences = [*text.splitlines()[:100], "i I i"]
    theirs = peer.ask(peer.scores, tmp_path / "lm.arpa", sentences)
    assert peer.scores(kenlm, tmp_path / "lm.db", sentences) == pytest.approx(theirs, abs=1e-4)


def test_every_public_name_is_there():
    ours, theirs = peer.public_names(kenlm), peer.ask(peer.public_names)
    for name, members in theirs.items():
        assert members - {"order", "path"} <= ours[name]
    options = theirs["Config"]
    assert peer.default_config(kenlm, options) == peer.ask(peer.default_config, options)


@pytest.mark.parametrize("name", MODELS)
def test_eight_bits_keep_the_perplexity_of_the_reference_models(name, shared, tmp_path):
    model, text = alm.open(shared / f"golden/{name}.arpa.gz"), shared / "golden/test.txt"
    model.export(tmp_path / "lm.alm", compress=True, quantize=8)
    assert alm.open(tmp_path / "lm.alm").ppl(text).ppl == pytest.approx(model.ppl(text).ppl, 0.005)
