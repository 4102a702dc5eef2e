"""The adapter beside pyctcdecode's own use of KenLM."""

import multiprocessing
import pickle
import subprocess
import sys
from pathlib import Path

import kenlm_peer as peer
import pyctcdecode
import pytest

import alm
from alm import ctc
from benchmarks.speech import LABELS, utterances


@pytest.fixture(scope="module")
def arpa(golden, tmp_path_factory):
    path = tmp_path_factory.mktemp("ctc") / "lm.arpa"
    path.write_text(golden("kenlm-mkn-3"), "utf-8")
    for form in ("alm", "db"):
        alm.open(path).export(path.with_suffix(f".{form}"))
    return path


@pytest.fixture(scope="module")
def speech(shared):
    return list(utterances((shared / "golden/test.txt").read_text("utf-8").splitlines(), 6))


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ("arpa", {}),
        ("alm", {"alpha": 0.8, "beta": 0.5, "unk_score_offset": -4.0}),
        ("db", {"lm_score_boundary": False}),
        ("alm", {"unigrams": ["the", "of", "and", "zzyzx"]}),
    ],
)
def test_beams_and_scores_are_those_with_kenlm(arpa, speech, form, options):
    theirs = peer.ask(peer.beams, arpa, LABELS, options, [logits.tolist() for _, logits in speech])
    ours = ctc.build_ctcdecoder(LABELS, arpa.with_suffix(f".{form}"), **options)
    alone, changed = pyctcdecode.build_ctcdecoder(LABELS), 0
    for (_, logits), wanted in zip(speech, theirs, strict=True):
        found = ours.decode_beams(logits)
        assert [beam[0] for beam in found] == [beam[0] for beam in wanted]
        assert [beam[-1] for beam in found] == pytest.approx([b[-1] for b in wanted], abs=1e-4)
        changed += found[0][0] != alone.decode(logits)
    assert changed


def test_labels_in_capitals_serve_as_well(arpa, speech):
    upper = ctc.build_ctcdecoder([label.upper() for label in LABELS], arpa)
    lower = ctc.build_ctcdecoder(LABELS, arpa)
    assert upper.decode(speech[0][1]) == lower.decode(speech[0][1]).upper()


def test_a_batch_is_decoded_in_forked_workers(arpa, speech):
    decoder = ctc.build_ctcdecoder(LABELS, arpa.with_suffix(".db"))
    batch = [logits for _, logits in speech]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert decoder.decode_batch(pool, batch) == list(map(decoder.decode, batch))


def test_a_decoder_is_saved_and_pickled_with_its_parameters(arpa, speech, tmp_path):
    decoder = ctc.build_ctcdecoder(LABELS, arpa)
    before = decoder.decode_beams(speech[0][1])
    decoder.reset_params(alpha=0.9)
    decoder.save_to_dir(str(tmp_path))
    after = ctc.load_ctcdecoder(tmp_path).decode_beams(speech[0][1])
    assert before != after == decoder.decode_beams(speech[0][1])
    assert pickle.loads(pickle.dumps(ctc.LanguageModel(arpa, beta=2.0))).beta == 2


def test_the_drop_in_serves_pyctcdecode_under_the_name_kenlm(arpa):
    # A fresh process, since pyctcdecode looks for `kenlm` as it is imported.
    code = f"""if True:
        import alm.kenlm, kenlm_peer
        print(kenlm_peer.decoder_score(alm.kenlm, {str(arpa)!r}, {LABELS}, "the"))"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent)
    assert float(printed) == pytest.approx(peer.ask(peer.decoder_score, arpa, LABELS, "the"))
