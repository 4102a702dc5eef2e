"""Nothing is counted twice by accident, and what is forgotten is gone."""

import gzip
import tempfile
from pathlib import Path

import plain
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alm
from alm.text import corpus, fingerprints

LONG = "".join(f"line {'x' * (i % 40 + 1)} of the log\n" for i in range(150))


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return name


def assert_counts(*texts):
    assert plain.stored_counts("lm.db", 3) == plain.count(texts, 3)
    assert plain.query("lm.db", "SELECT total(weight * documents) FROM sources") == [(len(texts),)]


def test_the_same_content_counts_once_however_it_arrives(cli):
    write("a.txt", "owls hunt\n"), write("copy.txt", "owls hunt\n")
    Path("packed.txt.gz").write_bytes(gzip.compress(b"\xef\xbb\xbfowls hunt\r\n"))
    assert "copy.txt: already counted" in cli("train", "lm.db", "a.txt", "copy.txt").err
    for again in ("a.txt", "packed.txt.gz", "-"):
        assert "skipped" in cli("train", "lm.db", again, stdin="owls hunt\n").err
    assert_counts("owls hunt\n")
    cli("train", "lm.db", "a.txt", "--again", "--weight", 2)
    assert_counts(*["owls hunt\n"] * 3)
    cli("forget", "lm.db", "copy.txt")
    assert_counts()


def test_each_field_of_a_file_is_a_source_of_its_own(cli):
    write("a.jsonl", '{"title": "owls", "body": "owls hunt"}\n')
    for field in ("title", "body", "title"):
        cli("train", "lm.db", "a.jsonl", "--field", field)
    assert_counts("owls", "owls hunt")


@given(text=plain.documents, cuts=st.lists(st.floats(0, 1), max_size=3), weight=st.integers(1, 2))
def test_a_growing_file_counts_as_if_trained_once(tmp_path_factory, text, cuts, weight):
    folder = tmp_path_factory.mktemp("grown")
    for step, cut in enumerate([*sorted(cuts), 1]):
        (folder / "a.log").write_text(text[: max(1, int(cut * len(text)))], "utf-8")
        alm.train(folder / "lm.db", folder, pretokenized=True, weight=1 if step else weight)
    assert plain.stored_counts(folder / "lm.db", 3) == plain.count([text] * weight, 3)
    assert plain.stored_casings(folder / "lm.db") == plain.casings([text] * weight, 3)
    alm.train(folder / "once.arpa", folder / "a.log", pretokenized=True, weight=weight)
    alm.open(folder / "lm.db").export(folder / "lm.arpa")
    assert (folder / "lm.arpa").read_bytes() == (folder / "once.arpa").read_bytes()


def test_an_edited_file_is_named_and_skipped_while_the_rest_go_in(cli):
    cli("train", "lm.db", write("logs/a.txt", "owls hunt\n"))
    write("logs/a.txt", "bats hunt\n"), write("logs/b.txt", "mice hide\n")
    error = cli("train", "lm.db", "logs", status=1).err
    assert all(part in error for part in ("a.txt", "edited", "forget", "--again"))
    assert_counts("owls hunt\n", "mice hide\n")
    cli("forget", "lm.db", stdin="owls hunt\n")
    cli("train", "lm.db", "logs")
    assert_counts("bats hunt\n", "mice hide\n")


@pytest.mark.parametrize("tail", ["", "the last line\n"])
def test_a_rotated_log_is_followed(cli, tail):
    cli("train", "lm.db", write("logs/app.log", LONG), "--pretokenized")
    write("logs/old.log", LONG + tail), write("logs/app.log", "a fresh start\n")
    for _ in range(2):
        cli("train", "lm.db", "logs")
        assert_counts(LONG + tail, "a fresh start\n")


def test_a_file_that_starts_like_another_is_its_own_source(cli):
    cli("train", "lm.db", write("a.txt", LONG), "--pretokenized")
    cli("train", "lm.db", write("b.txt", LONG + "and more\n"))
    assert_counts(LONG, LONG + "and more\n")


def test_a_copy_counts_once_its_original_has_grown(cli):
    write("logs/a.txt", "owls hunt\n"), write("logs/b.txt", "owls hunt\n")
    cli("train", "lm.db", "logs")
    write("logs/a.txt", "owls hunt\nmice hide\n")
    cli("train", "lm.db", "logs")
    assert_counts("owls hunt\n", "owls hunt\nmice hide\n")


def test_a_file_can_be_forgotten_after_it_has_grown(cli):
    cli("train", "lm.db", write("a.txt", "owls hunt\n"), write("b.txt", "owls hide\n"))
    cli("forget", "lm.db", write("a.txt", "owls hunt\nnever counted\n"))
    assert_counts("owls hide\n")


def test_forgotten_words_leave_the_files_bytes(cli):
    def spelled(stem, count):
        return " ".join(f"{stem}{a}{b}" for a in "abcdefghijklmnopqrstuvwxyz" for b in count)

    write("kept.txt", spelled("word", "aeiou") + " macbook")
    write("private.txt", spelled("wordZq", "abcdefghijkl") + " Zqtitle ZQUPPER MacBOOk")
    cli("train", "lm.db", "kept.txt", "private.txt", "--pretokenized")
    cli("train", "lm.db", write("later.txt", spelled("wordz", "prstuvwxyz")))
    cli("forget", "lm.db", "private.txt")
    data = Path("lm.db").read_bytes()
    for trace in (
        b"wordzqa",
        b"wordZq",
        b"zqtitle",
        b"Zqtitle",
        b"ZQUPPER",
        b"MacBOOk",
        b"private",
    ):
        assert trace not in data
    assert b"macbook" in data


def test_a_store_with_nothing_left_still_works(cli):
    cli("train", "lm.db", write("a.txt", "owls hunt\n"))
    cli("forget", "lm.db", "a.txt")
    assert cli("info", "lm.db", "--json").json["ngrams"] == [3, 0, 0]
    assert 10 ** alm.open("lm.db").score("owls") == pytest.approx(1 / 4)
    assert "ngram 2=0" in cli("export", "lm.db", "-").out
    cli("train", "lm.db", "a.txt")
    assert_counts("owls hunt\n")


def test_long_standard_input_is_kept_in_the_folder_for_spills(cli, monkeypatch):
    folders, real = [], tempfile.TemporaryFile

    def noted(**options):
        folders.append(options["dir"])
        return real(**options)

    monkeypatch.setattr(fingerprints, "_SPOOL_BYTES", 100)
    monkeypatch.setattr(tempfile, "TemporaryFile", noted)
    Path("spills").mkdir()
    cli("train", "lm.db", "--pretokenized", "--temp", "spills", stdin=LONG)
    assert folders == ["spills"]
    assert_counts(LONG)


def test_a_full_disk_while_standard_input_is_kept_names_the_option(cli, monkeypatch):
    def full(**options):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(fingerprints, "_SPOOL_BYTES", 100)
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    assert "see --temp" in cli("train", "lm.db", stdin=LONG, status=1).err


def test_small_files_are_opened_once_while_there_is_room(cli, monkeypatch):
    opened, read_chunks = [], corpus.read_chunks

    def noted(path, *rest):
        opened.append(path)
        return read_chunks(path, *rest)

    monkeypatch.setattr(corpus, "read_chunks", noted)
    monkeypatch.setattr(fingerprints, "_SMALL_FILE", 100)
    monkeypatch.setattr(fingerprints, "_HELD_BYTES", 6)
    Path("a.gz").write_bytes(gzip.compress(b"long text\n" * 50))
    for name in "bcd":
        Path(name).write_text(f"{name} {name}\n")
    model = alm.train("lm.db", ["a.gz", *"bcd"])
    assert [opened.count(name) for name in "bcd"] == [1, 1, 2]
    assert model.sql("select sum(words) as n from sources") == [{"n": 106}]
