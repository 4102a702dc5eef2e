"""A block that is worked on in pieces gives what it gives whole."""

import random
from pathlib import Path

import numpy as np
import pytest

import alm
from alm.model import stretched
from alm.ngrams import batches
from alm.text import encoders, lines, long_lines
from alm.text.settings import TextSettings
from alm.text.tokens import BOS_FORM, EOS_FORM

WORDS = ["the", "The", "cat", "iPhone", "Dr.", "sat.", "on,", '"No!"', "ёж", "12", "<s>", "</s>"]


def random_text(seed, size=300, ends=0.01):
    rng = random.Random(seed)
    gaps = rng.choices([" ", " \t", "\n", "\n\n"], [1, 0.1, ends, ends], k=size)
    return "".join(rng.choice(WORDS) + gap for gap in gaps) + "\n"


def in_windows(monkeypatch, margin):
    monkeypatch.setattr(encoders, "LONG_BYTES", 0)
    monkeypatch.setattr(long_lines, "WINDOW_BYTES", 90)
    monkeypatch.setattr(long_lines, "MARGIN_BYTES", margin)


def encoded(text, **options):
    tokens = encoders.TextEncoder(TextSettings.from_options(**options)).encode(text.encode())
    return [tokens.forms[form] for form in tokens.ids], tokens.lines.tolist()


@pytest.mark.parametrize("mode", ["raw", "pretokenized", "chars"])
@pytest.mark.parametrize("drop", [False, True])
def test_tokenizing(monkeypatch, mode, drop):
    texts, options = (
        [random_text(0), random_text(1, ends=0.2)],
        {mode: True, "drop_punctuation": drop},
    )
    expected = [encoded(text, **options) for text in texts]
    in_windows(monkeypatch, 60)
    assert [encoded(text, **options) for text in texts] == expected


@pytest.mark.parametrize("seed", range(4))
def test_margins_that_keep_no_token(monkeypatch, seed):
    """A sentence may then be cut in two, but no word is lost and each has its markers."""
    rng = random.Random(seed)
    text = "".join(rng.choices(["a ", "b\n", " " * 70, "\n"], [3, 1, 3, 1], k=80)) + "\n"
    in_windows(monkeypatch, 8)
    forms, edges = encoded(text, pretokenized=True)
    assert len(edges) == text.count("\n") + 1
    for line, start, stop in zip(text.split("\n"), edges, edges[1:], strict=False):
        joined = " ".join(forms[start:stop]).replace(" </s> <s>", "")
        assert joined == (f"<s> {' '.join(line.split())} </s>" if line.strip() else "")


def test_stretches():
    ids = np.array(
        [BOS_FORM, 5, EOS_FORM, BOS_FORM, *range(5, 14), EOS_FORM, BOS_FORM, 5, EOS_FORM]
    )
    assert list(long_lines.stretches(ids, 4)) == [
        (0, 0, 3, False),
        (3, 3, 7, True),
        (4, 7, 11, True),
        (8, 11, 14, False),
        (14, 14, 17, False),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_counting(cli, monkeypatch, seed):
    for name in "abc":
        Path(f"{name}.txt").write_text(random_text(f"{seed}{name}", 120), "utf-8")

    def trained(store):
        cli("train", store, "a.txt", "b.txt", "c.txt", "--pretokenized", "--order", 4)
        assert alm.open(store).verify().ok
        return [cli("export", store, "-", "--format", form).out for form in ("ngrams", "arpa")]

    expected = trained("whole.db")
    monkeypatch.setattr(batches, "LONG_TOKENS", 16)
    assert trained("pieces.db") == expected


@pytest.mark.parametrize("options", [{}, {"cache": 20}, {"mix_with": "b.db", "bayes": 2}])
def test_scoring(cli, monkeypatch, options):
    for name in "ab":
        alm.train(f"{name}.db", text=random_text(name), pretokenized=True)
    model, texts = alm.open("a.db", **options), [random_text(seed, 90) for seed in range(3)]

    def scores():
        return list(model.score_sentences(texts)), list(model.ppl_each(texts))

    expected = scores()
    monkeypatch.setattr(stretched, "_TOKEN_BYTES", 1 << 40)
    monkeypatch.setattr(stretched, "_stretch_size", lambda: 16)
    assert scores() == expected


def test_a_long_line_is_checked_in_pieces(monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 3)
    monkeypatch.setattr(lines, "_DECODED_BYTES", 10)
    text = "ёж ёж ёж€€€€€\n".encode()
    assert b"".join(lines.canonical_lines([text + "\ufeffa".encode()], "t", "utf-8")) == text + b"a"
    with pytest.raises(alm.DataError, match="t, line 3: not valid UTF-8"):
        list(lines.canonical_lines([text * 2 + b"\xd1\n"], "t", "utf-8"))
