import copy
import math
import multiprocessing
import os
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.reduction import ForkingPickler
from operator import methodcaller
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import alm
from alm import kenlm
from alm.container import cipher
from alm.runtime import kernels

EXAMPLES = Path(__file__).parents[1] / "examples"
TEXTS = ["The old man.", "", "zzyzx went home. So did I.", "  ", "Он шёл домой."]
ARPA = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-1.0\t<unk>\t0
-99\t<s>\t-0.5
-0.75\t</s>\t0
-0.5\tRome\t-0.25
-0.625\tfell\t0

\\2-grams:
-0.25\t<s> Rome\t-0.125
-0.375\tRome fell\t0
-1.5\tRome </s>\t0

\\3-grams:
-0.0625\t<s> Rome fell

\\end\\
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    with mock.patch.object(kernels, "_budget", 1 << 62):
        store = alm.train(folder / "lm.db", [EXAMPLES / "en.txt", EXAMPLES / "ru.txt"])
        store.export(folder / "lm.alm")
        store.export(folder / "lm.arpa")
    (folder / "rome.arpa").write_text(ARPA)
    return folder


@pytest.fixture(params=["db", "alm", "arpa"])
def model(request, folder):
    return alm.open(folder / f"lm.{request.param}")


@pytest.mark.parametrize("texts", [TEXTS, [*TEXTS, "two\nlines", "a\r\nb\r", "end\n"], [], [""]])
def test_a_batch_gives_what_single_calls_do(model, texts):
    singles = [model.ppl(text) for text in texts]
    assert model.score_batch(iter(texts)) == pytest.approx([one.logprob for one in singles])
    totals = model.ppl_batch(texts)
    assert totals.oovs.tolist() == [one.oovs for one in singles]
    assert totals.ppl == pytest.approx([one.ppl for one in singles], nan_ok=True)
    tokens = model.score_tokens(texts)
    assert len(tokens.offsets) == len(texts) + 1
    for i, text in enumerate(texts):
        words = [word for sentence in model.score_sentences(text) for word in sentence.words]
        own = slice(*tokens.offsets[i : i + 2])
        assert tokens.logprobs[own] == pytest.approx([word.logprob for word in words])
        assert tokens.orders[own].tolist() == [word.order for word in words]
        assert tokens.oov[own].tolist() == [word.oov for word in words]


@pytest.mark.parametrize("texts", ["one string", ["a", None], [b"bytes"]])
def test_a_batch_is_made_of_strings(folder, texts):
    with pytest.raises(alm.UsageError):
        alm.open(folder / "lm.alm").score_batch(texts)


def test_words_and_ngrams_are_listed_as_the_arpa_file_has_them(folder):
    model = alm.open(folder / "rome.arpa")
    assert model.vocabulary() == ["</s>", "<s>", "<unk>", "fell", "Rome"]
    assert [w in model for w in ("ROME", "<s>", "<unk>", "rose", "", "a b")] == [1, 1, 0, 0, 0, 0]
    assert list(model.ngrams(2)) == [
        (("<s>", "Rome"), -0.25, -0.125),
        (("Rome", "</s>"), -1.5, 0),
        (("Rome", "fell"), -0.375, 0),
    ]
    listed = list(model.ngrams())
    assert len(listed) == 9 and listed[1].logprob == -math.inf
    assert listed[-1] == (("<s>", "Rome", "fell"), -0.0625, 0)
    with pytest.raises(alm.UsageError):
        model.ngrams(4)


def test_a_model_pickles_by_its_absolute_path_with_its_options(model, folder, monkeypatch):
    monkeypatch.chdir(folder)
    model = alm.open(Path(model.path).name, pretokenized=True, mix_with="rome.arpa")
    expected = model.score(TEXTS[0])
    monkeypatch.chdir("..")
    pickled = pickle.dumps(model)
    assert len(pickled) < 3000
    assert pickle.loads(pickled).score(TEXTS[0]) == expected


def test_only_multiprocessing_is_given_the_password(folder, tmp_path, monkeypatch):
    monkeypatch.setitem(cipher._SCRYPT, "n", 2)
    alm.open(folder / "lm.db").export(tmp_path / "lm.alm", password="sesame")
    model = alm.open(tmp_path / "lm.alm", password="sesame")
    assert pickle.loads(ForkingPickler.dumps(model)).score("a") == model.score("a")
    pickled = pickle.dumps(model)
    assert b"sesame" not in pickled
    locked = pickle.loads(pickled)
    with pytest.raises(alm.DataError, match="is encrypted"):
        locked.score("a")
    monkeypatch.setenv("ALM_PASSWORD", "sesame")
    assert locked.score("a") == model.score("a")


def test_threads_share_a_model(model):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.score, TEXTS * 3)) == list(map(model.score, TEXTS)) * 3


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_processes_are_sent_models(folder, method):
    models = [alm.open(folder / f"lm.{form}") for form in ("db", "alm", "arpa")]
    models.append(kenlm.Model(folder / "lm.alm"))
    score = methodcaller("score", TEXTS[0])
    expected = list(map(score, models))
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map_async(score, models).get(60) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_does_not_inherit_the_lock_of_a_thread_that_compiles():
    held = threading.Event()

    def compile_slowly():
        with kernels._lock:
            held.set()
            time.sleep(0.1)

    threading.Thread(target=compile_slowly).start()
    held.wait()
    if not (child := os.fork()):
        os._exit(not kernels._lock.acquire(timeout=1))
    assert os.waitpid(child, 0)[1] == 0


def test_the_drop_in_gives_numbers_worked_out_by_hand(folder):
    model = kenlm.Model(os.fsencode(folder / "rome.arpa"), kenlm.Config())
    assert (model.order, model.path) == (3, os.fsencode(folder / "rome.arpa"))
    assert model and repr(model) == "<Model from b'rome.arpa'>"
    assert list(model.full_scores("Rome\vfell")) == [(-0.25, 2, 0), (-0.0625, 3, 0), (-0.75, 1, 0)]
    assert model.score("Rome") == -0.25 - 0.125 - 1.5
    assert model.score(b"Rome", bos=False, eos=False) == -0.5
    assert model.score("rome", eos=False) == -0.5 - 1  # case is never folded
    assert model.score("<s> Rome", eos=False) == -0.5 - 99 - 0.25
    assert (model.score(""), model.score("", False, False)) == (-0.5 - 0.75, 0)
    assert model.perplexity("Rome") == pytest.approx(10 ** (1.875 / 2))
    assert [word in model for word in ("Rome", "rome", "<s>", "<unk>")] == [1, 0, 1, 0]
    with pytest.raises(OSError, match="no such file"):
        kenlm.Model("missing.arpa")


def test_states_are_equal_where_the_model_cannot_tell_histories_apart(folder):
    model, start, rome, fell = kenlm.Model(folder / "rome.arpa"), *(kenlm.State() for _ in "abc")
    model.BeginSentenceWrite(start)
    assert model.BaseFullScore(start, "Rome", rome) == (-0.25, 2, False)
    assert model.BaseScore(rome, "fell", fell) == -0.0625
    assert len({start, rome, copy.copy(rome)}) == 2
    model.NullContextWrite(start)
    assert fell == start


def test_steps_add_up_to_the_score_of_a_sentence(model):
    model, chance = kenlm.Model(model), np.random.default_rng(1)
    words = (EXAMPLES / "en.txt").read_text("utf-8").lower().split()[:150]
    words[::9] = chance.choice(["<s>", "</s>", "zzyzx", "the"], len(words[::9]))
    model.BeginSentenceWrite(state := kenlm.State())
    steps = [model.BaseFullScore(state, word, state) for word in words]
    assert steps == list(model.full_scores(" ".join(words), eos=False))
    assert {step.ngram_length for step in steps} == {1, 2, 3}


def test_a_text_of_many_blocks_scores_as_one_block_does(model, monkeypatch):
    expected = model.ppl(EXAMPLES / "en.txt").as_dict()
    monkeypatch.setattr("alm.text.lines.BLOCK_BYTES", 200)
    assert model.ppl(EXAMPLES / "en.txt").as_dict() == pytest.approx(expected)
