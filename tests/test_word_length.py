"""Every way by which a word comes in refuses one past the limit, and takes one at it."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

import alm
from alm.runtime.errors import DataError
from alm.text import word_length
from alm.text.word_length import MAX_WORD_BYTES

LONG = "я" * (MAX_WORD_BYTES // 2) + "x"
REASON = "has 131,073 bytes, over the limit of 131,072"
ARPA = "\\data\\\nngram 1=4\n\\1-grams:\n-99 <s>\n-0.5 </s>\n-2 <unk>\n-0.2 {}\n\\end\\\n"


def write(name, text):
    Path(name).write_text(text, "utf-8")


@pytest.fixture
def cli(cli):
    write("a.txt", "a b\nb a\n")
    cli("train", "lm.db", "a.txt", "--pretokenized")
    return cli


@pytest.mark.parametrize(
    ("name", "content", "command", "line"),
    [
        ("in.arpa", ARPA, "ppl in.arpa a.txt", 7),
        ("in.counts", "a 2\na {} 1\n", "merge new.db in.counts", 2),
        (
            "in.ngrams",
            "\\data\\\nad=1\n\\1-grams:\n{}\t1 | 1\n\\end\\\n",
            "merge n.db in.ngrams",
            4,
        ),
        ("in.vocab", "\\data\\\n\\words:\n99\t{}\t1 | 1\n\\end\\\n", "merge new.db in.vocab", 3),
        ("list", "a\n{}\n", "train new.db a.txt --good-words list", 2),
        ("list", "a\n{}\n", "export lm.db out.arpa --vocab list", 2),
        ("list", "\n-1\ta {}\n", "edit lm.db out.arpa --add list", 2),
        ("list", "a\t{}\n", "edit lm.db out.arpa --replace list", 1),
        ("list", "a b\nb {}\n", "disambig lm.db a.txt --map list", 2),
        ("list", "C a\nC {}\n", "ppl lm.db a.txt --word-classes list", 2),
        ("list", "{} 0.5\n", "ppl lm.db a.txt --skips list", 1),
        ("list", "u-1 a\nu-2 a {}\n", "rescore lm.db list", 2),
        ("list", json.dumps({"id": 1, "score": 0, "text": "{}"}), "rescore lm.db list", 1),
    ],
    ids=lambda value: str(value)[:40],
)
def test_files(cli, name, content, command, line):
    write(name, content.replace("{}", LONG))
    before = set(Path().iterdir())
    message = cli(*command.split(), "--quiet", status=1).err
    assert message == f"alm: {name}, line {line}: the word '{'я' * 30}'… {REASON}\n"
    assert set(Path().iterdir()) == before


def test_python(cli):
    model = alm.open("lm.db")
    own = SimpleNamespace(words=["a", LONG], order=1, logprobs=lambda contexts, words: [])
    for call in (
        lambda: alm.train("new.db", text="a", good_words=[LONG]),
        lambda: alm.train("new.db", text="a", unknown_word=LONG),
        lambda: alm.train("new.db", text="a", word_script=lambda word: LONG),
        lambda: model.export("out.arpa", unk_spelling=LONG),
        lambda: model.edit(add={LONG: -1}),
        lambda: model.disambig("a", {"a": [LONG]}),
        lambda: alm.open(own),
    ):
        with pytest.raises(DataError, match=REASON):
            call()


def test_store_and_container(cli, monkeypatch):
    with closing(sqlite3.connect("lm.db")) as connection, connection:
        connection.execute("UPDATE words SET word = ? WHERE word = 'b'", [LONG])
    assert "lm.db: the word" in cli("export", "lm.db", "out.arpa", status=1).err
    with monkeypatch.context() as patch:
        patch.setattr(word_length, "MAX_WORD_BYTES", 1 << 20)
        cli("export", "lm.db", "out.alm")
    assert "out.alm: the word" in cli("ppl", "out.alm", "a.txt", status=1).err


def test_a_word_that_grows_in_lower_case(cli):
    write("in.arpa", ARPA.format("İ" * 50_000))
    assert "line 7: the word 'İİ" in cli("ppl", "in.arpa", "a.txt", status=1).err


def test_the_longest_word_comes_back_from_every_form(cli):
    write("0.arpa", ARPA.format(longest := LONG[:-1]))
    for source, target in (("0.arpa", "1.db"), ("1.db", "2.alm"), ("2.alm", "3.arpa")):
        cli("export", source, target)
    assert f"-0.200000\t{longest}\n" in Path("3.arpa").read_text("utf-8")


def test_the_longest_ngram_fits_on_a_line():
    from alm.formats.scanning import LONGEST_LINE
    from alm.ngrams.trie import MAX_ORDER

    assert MAX_ORDER * (MAX_WORD_BYTES + 1) + 100 < LONGEST_LINE


def test_in_text_a_long_token_is_unknown(cli):
    """Even to a model that another tool made, which keeps the word."""
    url = "http://example.com/" + "a" * 2029
    for word, oovs in ((url, 0), (url + "a", 1)):
        write("in.arpa", ARPA.format(word))
        assert cli("ppl", "in.arpa", "--text", word, "--json").json["oovs"] == oovs
    model = alm.train("new.db", text=f"a {LONG}", pretokenized=True, order=1)
    model.export("out.counts")
    assert "<unk>\t1\n" in Path("out.counts").read_text()
