"""`alm.kenlm` beside the package that it stands in for."""

import kenlm as real
import pytest
from conftest import SHARED

import alm
from alm import kenlm

MODELS = sorted(path.name.removesuffix(".arpa.gz") for path in SHARED.glob("golden/*.arpa.gz"))
ODD = ["", " \t", "The THE the", "zzyzx <unk> <UNK> of", "a\vb\fc\rd\ne", "of\xa0the", "the </s> a"]


def walk(package, model, sentence):
    """Each word's score and the state after it."""
    model.BeginSentenceWrite(state := package.State())
    for word in [*sentence.split(), "</s>"]:
        score = model.BaseFullScore(state, word, state := package.State())
        yield (score.log_prob, score.ngram_length, score.oov), state


def assert_alike(ours, theirs, sentences, alike_states=True):
    assert ours.order == theirs.order
    for sentence in sentences:
        for ends in ((True, True), (False, True), (True, False), (False, False)):
            assert ours.score(sentence, *ends) == pytest.approx(theirs.score(sentence, *ends), 1e-6)
        assert ours.perplexity(sentence) == pytest.approx(theirs.perplexity(sentence), 1e-5)
        assert [w in ours for w in sentence.split()] == [w in theirs for w in sentence.split()]
        (our_steps, our_states), (steps, states) = (
            zip(*walk(*pair, sentence), strict=True) for pair in ((kenlm, ours), (real, theirs))
        )
        found = [*ours.full_scores(sentence), *our_steps]
        wanted = [*theirs.full_scores(sentence), *steps]
        assert [score[1:] for score in found] == [score[1:] for score in wanted]
        assert [score[0] for score in found] == pytest.approx([s[0] for s in wanted], 1e-6)
        if alike_states:
            assert list(map(our_states.index, our_states)) == list(map(states.index, states))


@pytest.mark.parametrize("name", MODELS)
def test_the_reference_models_score_as_in_kenlm(name, golden, shared, tmp_path):
    (arpa := tmp_path / "lm.arpa").write_text(golden(name), "utf-8")
    sentences = [*(shared / "golden/test.txt").read_text("utf-8").splitlines(), *ODD]
    theirs, ours = real.Model(str(arpa)), kenlm.Model(str(arpa))
    assert (ours.path, repr(ours)) == (theirs.path, repr(theirs))
    assert_alike(ours, theirs, sentences)
    alm.open(arpa).export(tmp_path / "lm.alm", compress=True)
    assert_alike(kenlm.Model(tmp_path / "lm.alm"), theirs, sentences[-30:])


@pytest.mark.parametrize("name", ["clean", "no-unk", "case-distinct"])
def test_closed_and_cased_vocabularies_score_as_in_kenlm(name, shared):
    path = str(shared / f"cases/{name}.arpa")
    sentences = ["owls eat", "Owls hunt мыши", "owls hunt Мыши", "mice <s> owls hunt", *ODD]
    # KenLM keeps a made-up <unk> in its state, though no score can depend on it.
    assert_alike(kenlm.Model(path), real.Model(path), sentences, name != "no-unk")


def test_a_store_scores_as_kenlm_scores_its_arpa_file(shared, tmp_path):
    text = (shared / "golden/train.txt").read_text("utf-8").replace(" i ", " I ")
    alm.train(tmp_path / "lm.db", text=text, pretokenized=True, arpa=tmp_path / "lm.arpa")
    ours, theirs = kenlm.Model(tmp_path / "lm.db"), real.Model(str(tmp_path / "lm.arpa"))
    for sentence in [*text.splitlines()[:100], "i I i"]:
        assert ours.score(sentence) == pytest.approx(theirs.score(sentence), abs=1e-4)


def test_every_public_name_is_there():
    def names(thing):
        return {name for name in dir(thing) if name[0] != "_" and name != "os"}

    assert names(real) <= names(kenlm)
    for name in names(real):
        assert names(getattr(real, name)) - {"order", "path"} <= names(getattr(kenlm, name))
    assert all(getattr(kenlm.Config(), n) == getattr(real.Config(), n) for n in names(real.Config))


@pytest.mark.parametrize("name", MODELS)
def test_eight_bits_keep_the_perplexity_of_the_reference_models(name, shared, tmp_path):
    model, text = alm.open(shared / f"golden/{name}.arpa.gz"), shared / "golden/test.txt"
    model.export(tmp_path / "lm.alm", compress=True, quantize=8)
    assert alm.open(tmp_path / "lm.alm").ppl(text).ppl == pytest.approx(model.ppl(text).ppl, 0.005)
