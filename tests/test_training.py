"""Training, against the plain twin."""

import random
from itertools import product
from pathlib import Path

import plain
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alm
from alm.ngrams import batches, counting
from alm.runtime import memory, threads
from alm.store import rewrite
from alm.text import lines

corpora = st.lists(plain.documents, min_size=1, max_size=4, unique=True)


def save(folder, texts):
    paths = [folder / f"{i}.txt" for i in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, "utf-8")
    return paths


def assert_holds(store, texts, order):
    counts = plain.count(texts, order)
    assert plain.stored_counts(store, order) == counts
    assert plain.stored_casings(store) == plain.casings(texts, order)
    assert plain.query(store, "PRAGMA integrity_check") == [("ok",)]
    model, expected = alm.open(store), plain.kneser_ney(counts, order)
    model.export(arpa := store.with_suffix(".arpa"))
    written = plain.parse_arpa(arpa.read_text("utf-8"))
    assert not plain.differences(plain.parse_arpa(arpa.read_text("utf-8"), fold=True), expected)
    best = {s for s, (_, _, rank) in plain.casings(texts, 1).items() if rank == 1}
    assert {word for ngram in written for word in ngram} == best | {"<s>", "</s>", "<unk>"}
    for sentence in ["a cat b dog ёж . a", *(text.splitlines()[0] for text in texts[:1])]:
        assert model.score(sentence) == pytest.approx(plain.score(expected, sentence), abs=1e-4)


@given(texts=corpora, order=st.integers(1, 5))
def test_a_new_store_holds_what_a_dictionary_counts(tmp_path_factory, texts, order):
    folder = tmp_path_factory.mktemp("new")
    alm.train(folder / "lm.db", save(folder, texts), order=order, pretokenized=True)
    assert_holds(folder / "lm.db", texts, order)


@given(texts=corpora, order=st.integers(1, 4))
def test_adding_file_by_file_gives_the_bytes_of_one_training(tmp_path_factory, texts, order):
    folder = tmp_path_factory.mktemp("adding")
    paths = save(folder, texts)
    alm.train(folder / "once.arpa", paths, order=order, pretokenized=True)
    for path in reversed(paths):
        alm.train(folder / "lm.db", path, order=order, pretokenized=True)
    assert_holds(folder / "lm.db", texts, order)
    assert (folder / "lm.arpa").read_bytes() == (folder / "once.arpa").read_bytes()


def random_texts(seed, files, sentences):
    rng = random.Random(seed)
    words = plain.WORDS + [f"w{'x' * (i % 23)}{chr(97 + i // 23)}" for i in range(200)]
    weights = [1 / (i + 1) for i in range(len(words))]

    def sentence():
        return " ".join(rng.choices(words, weights, k=rng.randint(1, 9))) + "\n"

    return ["".join(sentence() for _ in range(rng.randint(1, sentences))) for _ in range(files)]


def test_a_larger_corpus_compiled_and_interpreted(tmp_path, both_ways):
    texts = random_texts(1, files=6, sentences=200)
    paths = save(tmp_path, texts)
    alm.train(tmp_path / "lm.db", paths[:4], order=4, pretokenized=True)
    alm.train(tmp_path / "lm.db", paths[4:])
    assert_holds(tmp_path / "lm.db", texts, 4)


@pytest.mark.parametrize("seed", range(4))
def test_results_do_not_depend_on_blocks_batches_or_key_width(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 64)
    monkeypatch.setattr(batches, "_is_full", lambda tokens: tokens > 30 * (seed + 1))
    monkeypatch.setattr(batches, "_FAN_IN", 3)
    monkeypatch.setattr(memory, "LARGE", 64)
    monkeypatch.setattr(memory, "_ARRAYS", seed * 1e-6)
    monkeypatch.setattr(threads, "BLOCK", 37)
    monkeypatch.setattr(counting, "_KEY_BITS", 18)
    texts = list(dict.fromkeys(random_texts(seed, files=8, sentences=30 >> seed)))
    alm.train(tmp_path / "lm.db", save(tmp_path, texts), pretokenized=True)
    assert_holds(tmp_path / "lm.db", texts, 3)
    sizes = [(1, text.count("\n"), len(text.split())) for text in texts]
    assert (
        plain.query(tmp_path / "lm.db", "SELECT documents, sentences, words FROM sources") == sizes
    )


@pytest.mark.parametrize("rewritten", [False, True])
def test_updating_in_place_and_rewriting_agree(tmp_path, monkeypatch, rewritten):
    monkeypatch.setattr(rewrite, "is_quicker", lambda *_: rewritten)
    (spill := tmp_path / "spill").mkdir()
    alm.configure(temp=spill)
    texts = [*random_texts(7, files=3, sentences=40), "a seCret\n"]
    paths, store = save(tmp_path, texts), tmp_path / "lm.db"
    alm.train(store, paths[0], pretokenized=True)
    alm.train(store, paths[1:], arpa=tmp_path / "direct.arpa")
    assert_holds(store, texts, 3)
    assert (tmp_path / "direct.arpa").read_bytes() == (tmp_path / "lm.arpa").read_bytes()
    assert alm.forget(store, paths[1::2]).verify().ok
    assert_holds(store, texts[::2], 3)
    assert b"secret" not in store.read_bytes().lower()
    assert not list(spill.iterdir())


@pytest.mark.parametrize("order", [20, 30])
def test_high_orders(tmp_path, order):
    text = " ".join(random.Random(order).choices(["a", "B", "cAt"], k=40)) + "\n"
    alm.train(tmp_path / "lm.db", text=text, order=order, pretokenized=True)
    assert_holds(tmp_path / "lm.db", [text], order)


def test_values_worked_out_by_hand(cli):
    # Adjusted unigram counts: a 1, b 1, </s> 2 of 4; discounts fall back to 0.5, 1, so g = 1/2.
    # p(a) = 0.5/4 + 0.5/4 = 1/4 and p(</s>) = 1/4 + 0.5/4 = 3/8, over 4 words with <unk>.
    # p(a|<s>) = 1/2 + 0.5 p(a) = 5/8 and p(</s>|a) = 0.5/2 + 0.5 p(</s>) = 7/16.
    run = cli("train", "lm.db", "--order", 2, stdin="a b\na\n")
    assert run.err.count("\n") == 1
    assert "orders 1, 2" in run.err
    assert 10 ** alm.open("lm.db").score("a") == pytest.approx(5 / 8 * 7 / 16)
    # An unknown word: p(<unk>|<s>) = 0.5 × 1/8, and then </s> by itself.
    assert 10 ** alm.open("lm.db").score("z") == pytest.approx(1 / 16 * 3 / 8)


def test_keep_case_tells_words_apart(cli):
    cli("train", "lm.db", "--keep-case", "--arpa", "lm.arpa", stdin="Cat cat cat\n")
    assert plain.stored_counts("lm.db", 1)["cat",] == (2, 1)
    assert {("Cat",), ("cat",)} < plain.parse_arpa(Path("lm.arpa").read_text()).keys()
    assert alm.open("lm.db").ppl("CAT Cat").oovs == 1


def test_a_query_sees_text_added_after_the_model_was_opened(tmp_path):
    model = alm.train(tmp_path / "lm.db", text="one two")
    assert model.ppl("three").oovs == 1
    alm.train(tmp_path / "lm.db", text="three")
    assert model.ppl("three").oovs == 0


def test_every_mix_of_shapes_keeps_its_own_casing(tmp_path):
    text = "".join(" ".join(words) + "\n" for words in product(["ab", "Ab", "AB", "aB"], repeat=4))
    alm.train(tmp_path / "lm.db", text=text, order=4, pretokenized=True)
    assert plain.stored_casings(tmp_path / "lm.db") == plain.casings([text], 4)
