"""Files as people save them, and the mistakes that people make with them."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import plain
import pytest
from xopen import xopen

import alm
from alm.text import lines

TEXT = "owls hunt mice\nёж спит\nowls hide\n"
COUNTS = plain.count([TEXT], 3)


@pytest.mark.parametrize("block", [3, 1 << 22])
@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (TEXT.encode("utf-8-sig"), "utf-8"),
        (TEXT.replace("\n", "\r\n").encode(), "utf-8"),
        (TEXT.replace("\n", "\r").encode(), "utf-8"),
        (TEXT.replace("\n", "\n\ufeff").encode(), "utf-8"),
        (TEXT.replace("\n", " \n\t\n\n").replace(" ", " \t").encode(), "utf-8"),
        (TEXT.rstrip().encode(), "utf-8"),
        (TEXT.replace("\n", "\r\n").encode("utf-16"), "utf-16"),
        (TEXT.encode("cp1251"), "cp1251"),
    ],
)
def test_the_same_text_saved_in_other_ways(cli, monkeypatch, data, encoding, block):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block)
    Path("a.txt").write_bytes(data)
    cli("train", "lm.db", "a.txt", "--encoding", encoding)
    assert plain.stored_counts("lm.db", 3) == COUNTS


@pytest.mark.parametrize("suffix", ["gz", "xz", "bz2", "zst"])
def test_compressed_input_and_output(cli, suffix):
    with xopen(name := f"a.txt.{suffix}", "wb", threads=0) as out:
        out.write(TEXT.encode())
    cli("train", "lm.db", name, "--arpa", f"lm.arpa.{suffix}")
    cli("train", "piped.db", stdin=Path(name).read_bytes())
    assert plain.stored_counts("lm.db", 3) == plain.stored_counts("piped.db", 3) == COUNTS
    assert not Path(f"lm.arpa.{suffix}").read_bytes().startswith(b"\\data")
    with xopen(f"lm.arpa.{suffix}", threads=0) as packed:
        assert packed.read() == cli("export", "lm.db", "-").out
    Path(name).write_bytes(Path(name).read_bytes()[:-9])
    assert name in cli("train", "cut.db", name, status=1).err


def test_folders_are_read_at_every_depth_by_extension(cli):
    for name in ("c/a.txt", "c/deep/er/b.TXT", "c/notes.md", "c/.hidden/d.txt"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"word {Path(name).stem}\n")
    Path("c/empty.txt").touch()
    assert "left out 1 file" in cli("train", "lm.db", "c").err
    assert plain.stored_counts("lm.db", 1)["word",] == (2, 2)
    cli("train", "md.db", "c", "--ext", ".md")
    assert plain.query("md.db", "SELECT w2 FROM bigrams WHERE w1 = 'word'") == [("notes",)]
    assert "--ext" in cli("train", "none.db", "c", "--ext", "rst", status=1).err


def test_a_json_record_is_a_document(cli):
    texts = ["owls hunt\r\nowls hide", "", None, "owls sleep"]
    Path("a.jsonl").write_text("\n\n".join(json.dumps({"doc": {"body": t}}) for t in texts))
    assert "--field" in cli("train", "lm.db", "a.jsonl", status=1).err
    cli("train", "lm.db", "a.jsonl", "--field", "doc.body")
    assert plain.stored_counts("lm.db", 3) == plain.count([texts[0], texts[3]], 3)
    assert plain.query("lm.db", "SELECT documents, sentences, words FROM sources") == [(2, 3, 6)]


@pytest.mark.parametrize("record", ['{"text": "cut', '{"body": "x"}', '{"text": 3}', "[1]"])
def test_a_bad_record_is_named_by_its_line(cli, record):
    Path("a.jsonl").write_text('{"text": "fine"}\n\n' + record)
    assert "a.jsonl, line 3" in cli("train", "lm.db", "a.jsonl", "--field", "text", status=1).err


def test_undecodable_bytes_are_named_by_their_line(cli, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", 16)
    Path("a.txt").write_bytes(b"fine\r\n" * 9 + "ёж".encode("cp1251"))
    error = cli("train", "lm.db", "a.txt", status=1).err
    assert "a.txt, line 10" in error
    assert "--encoding" in error


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("train lm.db missing.txt", 1, "missing.txt: no such file"),
        ("train lm.db b.txt empty.txt", 1, "empty.txt holds no text"),
        ("train new.db blank.txt", 1, "blank.txt holds no text"),
        ("train lm.db b.txt binary.txt", 1, "binary.txt is binary"),
        ("train new.db lm.db", 1, "lm.db is a model"),
        ("train lm.db lm.arpa", 1, "lm.arpa is a model"),
        ("train a.txt b.txt", 1, "a.txt is not a store"),
        ("train a.txt lm.db", 1, "a.txt is not a store"),
        ("train new.txt a.txt", 2, "no name for a store"),
        ("train new.alm a.txt", 2, "no name for a store"),
        ("train other.db a.txt", 1, "not a store of alm's"),
        ("train lm.arpa b.txt", 1, "no counts"),
        ("train lm.db b.txt --order 4", 1, "has order 3, not 4"),
        ("train new.db b.txt --order 0", 2, "from 1 to 30"),
        ("train new.db b.txt --order 31", 2, "from 1 to 30"),
        ("train lm.db b.txt --weight 0", 2, "weight"),
        (f"train lm.db b.txt --weight {1 << 59}", 1, "limit"),
        ("train lm.db b.txt --keep-case", 1, "--keep-case"),
        ("train lm.db b.txt --encoding klingon", 2, "unknown encoding"),
        ("train lm.db b.txt --memory 1M", 2, "at least"),
        ("train lm.db b.txt --arpa a.txt", 1, "a.txt exists"),
        ("train lm.db b.txt --arpa b.txt", 1, "input too"),
        ("train new.db b.txt --arpa new.db", 1, "input too"),
        ("train new.db b.txt --arpa lm.db", 1, "is a store"),
        ("train lm.db b.txt --arpa nowhere/lm.arpa", 1, "cannot write nowhere/lm.arpa"),
        ("train nowhere/lm.db b.txt --arpa new.arpa", 1, "cannot write nowhere/lm.db"),
        ("forget lm.db b.txt", 1, "holds no such text"),
        ("forget new.db a.txt", 1, "no such file"),
        ("export lm.db a.txt", 2, "--format"),
        ("export lm.db a.txt --format arpa", 1, "a.txt exists"),
        ("export lm.db lm.db", 1, "input too"),
        ("export lm.db other.db", 1, "exists"),
        ("ppl a.txt lm.db", 1, "a.txt"),
        ("ppl lm.db empty.txt", 1, "holds no text"),
        ("ppl missing.db a.txt", 1, "no such file"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(cli, arguments, status, cause):
    files = {"a": TEXT, "b": "more words\n", "empty": "", "blank": " \n\n", "binary": "\0\1\2a" * 9}
    for name, text in files.items():
        Path(f"{name}.txt").write_text(text, "utf-8")
    alm.train("lm.db", "a.txt", arpa="lm.arpa")
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("CREATE TABLE theirs (x)")
    before = {name: Path(name).read_bytes() for name in os.listdir()}
    error = cli(*arguments.split(), status=status).err
    assert cause in error
    assert error.count("\n") == 1
    assert {name: Path(name).read_bytes() for name in os.listdir()} == before


def test_a_roman_numeral_typed_with_a_cyrillic_letter_is_a_number(cli):
    assert cli("tokenize", "--classes", stdin="глава \u0425II и XII").out == "глава <num> и <num>\n"


@pytest.mark.skipif(os.name != "posix", reason="needs a shell that can close a stream")
def test_closed_standard_input_is_an_empty_text(tmp_path):
    command = ["sh", "-c", '"$0" -m alm train "$1" <&-', sys.executable, tmp_path / "lm.db"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "alm: standard input holds no text\n")
