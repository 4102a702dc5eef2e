"""What must survive the way from one command to the next."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import alm
from alm.cli import terminal

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture(autouse=True)
def examples(cli):
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)


def unigrams(path):
    section = Path(path).read_text("utf-8").split("\\1-grams:\n")[1].split("\n\n")[0]
    return {line.split("\t")[1] for line in section.splitlines()} - {"<s>", "</s>", "<unk>"}


@pytest.mark.parametrize("name", ["new.db", "new.arpa"])
def test_a_new_store_has_the_smoothing_of_its_first_input(cli, name):
    cli("train", "a.db", "en.txt", "--smoothing", "cdiscount", "--discount", "0.4")
    cli("train", "b.db", "ru.txt")
    cli("train", "whole.arpa", "en.txt", "ru.txt", "--smoothing", "cdiscount", "--discount", "0.4")
    cli("merge", name, "a.db", "b.db")
    cli("export", name, "merged.arpa")
    assert Path("merged.arpa").read_bytes() == Path("whole.arpa").read_bytes()


def test_options_change_the_inherited_smoothing(cli):
    cli("train", "a.db", "en.txt", "--smoothing", "wittenbell")
    cli("export", "a.db", "a.alm", "--counts")
    facts = cli("merge", "new.db", "a.alm", "--backoff", "--json").json
    assert facts["smoothing"].startswith("wittenbell")
    assert "interpolated" not in facts["smoothing"]


@pytest.mark.parametrize("form", ["db", "arpa", "alm"])
def test_a_good_word_is_spelled_as_listed_until_it_is_seen(cli, form):
    good = ["iPhone", "Москва", "FERRY", "Both", "both"]
    alm.train("lm.db", text="the ferry", good_words=good).export(f"out.{form}")
    cli("export", f"out.{form}", "last.arpa")
    assert unigrams("last.arpa") == {"the", "ferry", "iPhone", "Москва", "both"}
    shown = cli("tokenize", "--model", f"out.{form}", "--text", "IPHONE москва Ferry").out
    assert shown == "iPhone Москва ferry\n"


@pytest.mark.parametrize("form", ["db", "arpa", "alm"])
def test_pruning_spells_words_as_its_list_does(cli, form):
    alm.train("lm.db", ["en.txt", "ru.txt"]).export(f"in.{form}")
    Path("words.txt").write_text("THE\nFERRY\nПАРОМ\nanna\nZEPPELIN\n", "utf-8")
    cli("prune", f"in.{form}", "out.arpa", "--vocab", "words.txt")
    assert unigrams("out.arpa") == {"THE", "FERRY", "ПАРОМ", "anna"}


def test_tables_serve_as_word_lists(cli):
    cli("train", "lm.db", "en.txt")
    Path("words.txt").write_text("<eps> 0\nTHE 1\n<UNK> 2\n7 3\n#0 4\n<s> 5\n</s> 6\n")
    cli("export", "lm.db", "a.arpa", "--vocab", "words.txt")
    assert unigrams("a.arpa") == {"THE", "7"}
    cli("ppl", "lm.db", "--text", "the zebra", "--oovs", "unknown.txt")
    cli("export", "lm.db", "b.arpa", "--vocab", "unknown.txt")
    assert unigrams("b.arpa") == {"zebra"}
    Path("names.txt").write_text("the\nRoute 66\n")
    assert "line 2" in cli("export", "lm.db", "c.arpa", "--vocab", "names.txt", status=1).err


def test_mix_says_when_its_tuning_text_is_misread(cli):
    for name, text in (("a.arpa", "en.txt"), ("b.arpa", "test.txt")):
        cli("train", name, text, "--drop-punctuation", "--spell-classes", "all")
    mix = ("mix", "m.arpa", "a.arpa", "b.arpa", "--tune", "en.txt")
    assert "try --raw" in cli(*mix).err
    assert "unknown" not in cli(*mix, "--raw", "--drop-punctuation").err


@pytest.mark.parametrize(
    "arguments",
    [
        ("weights", "a.arpa", "en.txt", "--cache", 10),
        ("weights", "a.arpa", "en.txt", "--mix-with", "a.arpa"),
        ("skips", "a.arpa", "a.skips", "en.txt"),
        ("prune", "a.arpa", "b.arpa", "--threshold", 1e-4, "--eval", "en.txt"),
    ],
)
def test_misread_text_gets_one_notice(cli, arguments):
    cli("train", "a.arpa", "en.txt", "--drop-punctuation", "--spell-classes", "all")
    assert cli(*arguments).err.count("try --raw") == 1
    assert "unknown" not in cli(*arguments, "--raw", "--drop-punctuation").err


def test_mix_says_when_text_settings_differ(cli):
    cli("train", "a.db", "en.txt", "--drop-punctuation", "--arpa", "a.arpa")
    cli("train", "b.db", "ru.txt", "--alphabet", "а-я")
    cli("train", "c.db", "ru.txt", "--drop-punctuation")
    assert "text settings differ" in cli("mix", "1.alm", "a.db", "b.db").err
    assert "text settings differ" not in cli("mix", "2.alm", "a.db", "c.db").err


def test_a_cut_emoji_does_not_stop_a_filter(cli):
    cli("train", "lm.db", "en.txt")
    records = "".join(json.dumps({"text": t}) + "\n" for t in ("the \ud83d", "the \ufffd", "ferry"))
    arguments = "ppl", "lm.db", "--field", "text"
    assert cli(*arguments, "--min-ppl", "1", stdin=records).out == records
    cut, replaced, _ = cli(*arguments, "--per-line", stdin=records).out.splitlines()
    assert cut == replaced


@pytest.mark.parametrize("view", ["trigrams", "casings", "ngram_casings", "ranked_casings_3"])
def test_the_first_rows_of_a_view_cost_a_small_part_of_all(view):
    alm.train("lm.db", ["en.txt", "ru.txt"])

    def steps(query):
        ticks = []
        with closing(sqlite3.connect("lm.db")) as connection:
            connection.set_progress_handler(lambda: ticks.append(0), 10)
            connection.execute(query).fetchall()
        return len(ticks)

    assert steps(f"SELECT * FROM {view} LIMIT 3") < steps(f"SELECT * FROM {view}") / 10


@pytest.mark.parametrize("form", ["db", "arpa", "alm"])
def test_info_has_the_same_basic_keys_for_every_form(cli, form):
    alm.train("lm.db", "en.txt").export(f"out.{form}")
    keys = {"path", "form", "holds", "order", "ngrams", "text_options", "bytes"}
    assert keys <= cli("info", f"out.{form}", "--json").json.keys()


def test_unbuffered_output_that_is_cut_short_is_an_error():
    pytest.importorskip("resource")
    program = """import resource, alm.cli
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
alm.cli.run()"""
    with Path("out.txt").open("wb") as out:
        command = [sys.executable, "-uBc", program, "tokenize", "en.txt"]
        done = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "alm: File too large\n")


def test_a_store_that_cannot_be_written_is_named_so(cli, monkeypatch):
    cli("train", "lm.db", "en.txt")
    connect = sqlite3.connect

    def read_only(name, *others, **options):
        return connect(name.replace("mode=rw", "mode=ro"), *others, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    assert "read-only" in cli("train", "lm.db", "ru.txt", status=1).err
    cli("ppl", "lm.db", "test.txt")


@pytest.mark.parametrize(
    "command",
    [
        "predict lm.db test.txt",
        "rescore lm.db nbest.jsonl",
        "fixcase lm.db test.txt",
        "check lm.db test.txt",
        "ppl lm.db test.txt --per-word",
        "export lm.db -",
    ],
)
def test_no_result_is_printed_under_a_progress_bar(cli, monkeypatch, command):
    @contextmanager
    def bar(label, total):
        print("[", end="", flush=True)
        yield lambda amount: None
        print("]", end="", flush=True)

    cli("train", "lm.db", "en.txt")
    monkeypatch.setattr(terminal, "_progress_bar", bar)
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    assert cli("ppl", "lm.db", "test.txt").out.startswith("[]")
    shown = cli(*command.split()).out.replace("[]", "")
    assert shown
    assert "[" not in shown


@pytest.mark.parametrize("name", ["lm.counts", "lm.ngrams.gz", "lm.vocab"])
def test_a_count_file_is_not_counted_as_text(cli, name):
    alm.train("lm.db", "en.txt").export(name)
    assert "alm merge" in cli("train", "lm.db", name, status=1).err


def test_a_list_in_another_encoding_gets_advice_that_works(cli):
    Path("words.txt").write_text("паром\n", "cp1251")
    said = cli("train", "lm.db", "ru.txt", "--good-words", "words.txt", status=1).err
    assert said == "alm: words.txt, line 1: not valid UTF-8; save the list as UTF-8\n"


@pytest.mark.parametrize(
    ("option", "kind"), [("--order", "a whole number"), ("--discount", "a number")]
)
def test_a_value_of_the_wrong_type_is_named(cli, option, kind):
    run = cli("train", "new.db", "--text", "a", option, "3,5", status=2)
    assert f"'{option}': '3,5' is not {kind}" in run.err
