"""Options from variables and files, the log, completion, and the help of the new commands."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from alm.cli import COMMANDS, SECTIONS
from alm.cli.app import all_commands, option_names
from alm.cli.legacy import table
from alm.cli.legacy.methods import METHODS
from alm.cli.parsing import long_names

ROOT = Path(__file__).parents[1]
DOCS = {page.name: page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md")}
ALL = all_commands()


@pytest.fixture
def configured(cli):
    Path("a.txt").write_text("The cat sat.\nThe cat ran 5 miles.\n")

    def run(config, *arguments, **how):
        Path("c.json").write_text(config if isinstance(config, str) else json.dumps(config))
        return cli(*arguments, "--config", "c.json", **how)

    return run


def test_the_command_line_beats_the_file_which_beats_the_environment(configured, monkeypatch):
    def trained(config, *arguments):
        Path("lm.db").unlink(missing_ok=True)
        return configured(config, "train", "lm.db", "a.txt", "--json", *arguments).json

    monkeypatch.setenv("ALM_ORDER", "1")
    assert trained({"order": None})["order"] == 1
    assert trained({"order": 2})["order"] == 2
    assert trained({"order": 2}, "--order", "4")["order"] == 4
    monkeypatch.setenv("ALM_KEEP-CASE", "yes")
    assert "--keep-case" in trained({})["text_options"]
    assert "--keep-case" not in trained({"keep_case": False})["text_options"]
    assert "--keep-case" not in trained({"--keep-case": True}, "--no-keep-case")["text_options"]
    monkeypatch.setenv("ALM_CHARS", "1")
    assert "--pretokenized" in trained({"pretokenized": True})["text_options"]
    assert "--raw" in trained({"pretokenized": True}, "--raw")["text_options"]
    monkeypatch.setenv("ALM_SMOOTHING", "wittenbell")
    monkeypatch.setenv("ALM_BACKOFF", "1")
    assert trained({})["smoothing"] == "wittenbell, backed off"
    assert trained({"interpolate": True})["smoothing"] == "wittenbell, interpolated"
    assert trained({"interpolate": True}, "--backoff")["smoothing"] == "wittenbell, backed off"


def test_lists_texts_and_one_file_for_several_commands(configured, cli, monkeypatch):
    config = {"spell-classes": ["num", "punct"], "min-count": [1, 2], "classes": True, "text": "5"}
    assert configured(config, "tokenize", "a.txt").out == "the cat sat .\nthe cat ran 5 miles .\n"
    configured(config, "train", "lm.db", "a.txt")
    assert "cat sat" not in configured(config, "export", "lm.db", "-").out
    monkeypatch.setenv("ALM_CONFIG", "c.json")
    assert cli("tokenize").out == "5\n"
    monkeypatch.delenv("ALM_CONFIG")
    monkeypatch.setenv("ALM_UNK_CLASSES", os.pathsep.join(["num", "punct"]))
    assert cli("tokenize", "--classes", "--text", "a 5.").out == "a <unk> <unk>\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it(cli, encoding):
    Path("c.json").write_bytes('{\r\n"Text": "Ёж 5", "classes": "True"\r\n}\r\n'.encode(encoding))
    assert cli("tokenize", "--config=c.json").out == "ёж <num>\n"


@pytest.mark.parametrize(
    ("config", "status", "message"),
    [
        ({"ordr": 2}, 2, "c.json: unknown option ordr; did you mean order?"),
        ({"order": "two"}, 2, "c.json: Invalid value for '--order'"),
        ({"order": True}, 2, "c.json: order takes a value"),
        ({"chars": "maybe"}, 2, "c.json: chars is a switch"),
        ({"train": {"order": 2}}, 1, "c.json: train must be a string"),
        ({"smoothing": "best"}, 2, "(--smoothing from c.json)"),
        ('{\n"order": 2,\n}', 1, "not valid JSON"),
        ("[1]", 1, "one JSON object"),
    ],
)
def test_mistakes_name_their_origin(configured, config, status, message):
    assert message in configured(config, "train", "lm.db", "a.txt", status=status).err
    assert "Example:" in configured(config, "train", "--help").out


def test_quiet_and_the_log(configured, cli):
    assert "too little" in cli("train", "a.db", "a.txt", "--log", "alm.log").err
    assert cli("train", "b.db", "a.txt", "--quiet", "--log", "alm.log").err == ""
    assert "no such" in cli("train", "c.db", "gone\n.txt", "-q", "--log", "alm.log", status=1).err
    assert "too little" in cli("train", "c.db", "a.txt").err
    lines = [line.split(" ", 3) for line in Path("alm.log").read_text().splitlines()]
    kinds = [line[3].split()[0] for line in lines]
    assert kinds == ["INFO", "NOTICE", "INFO"] * 2 + ["INFO", "ERROR", "INFO"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT.* alm train\[\d+\]", " ".join(lines[0][:3]))
    before = {name: Path(name).read_bytes() for name in ("a.txt", "b.db")}
    for name in before:
        cli("ppl", "a.db", "a.txt", "--log", name, status=1)
    assert {name: Path(name).read_bytes() for name in before} == before


def meanings():
    """For each name: whether it is a switch, whether it repeats, and its help's first sentence."""
    found = defaultdict(set)
    for command in ALL.values():
        for p in command.params:
            for name, _ in long_names(p):
                found[name].add((p.is_flag, p.multiple, p.help.split(". ")[0].rstrip(".")))
    return found


def test_a_name_means_one_thing_in_every_command_of_both_styles():
    new = meanings()
    assert {name: ways for name, ways in new.items() if len(ways) > 1} == {}
    assert sum(map(len, table.GROUPS.values())) == len(
        {n for g in table.GROUPS.values() for n in g}
    )
    # Each of these was compared with its new namesake, from which only its wording differs.
    reworded = {"only-good", "interpolate"}
    for name in new.keys() & table.OPTIONS.keys():
        [(switch, _, help)], old = new[name], table.OPTIONS[name]
        assert switch == (old.kind == table.SWITCH), name
        assert old.keyword in ("", name.replace("-", "_")), name
        assert (old.help.split(". ")[0].rstrip(".") == help) != (name in reworded), name
    assert not {"interpret-limit", "kills", "password"} & {*new, *table.OPTIONS}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_an_example_and_docs(cli, name):
    command, out = ALL[name], cli(name, "--help").out
    assert command.help and [p.name for p in command.params if not p.help] == []
    example = out.split("Example:\n")[1].strip()
    words = shlex.split(next(part for part in example.split("|") if f"alm {name}" in part))
    command.make_context(name, words[2:])  # raises if the example does not parse
    assert any(re.search(rf"alm {name}\b", page) for page in DOCS.values())


def test_every_option_is_in_the_docs():
    pages = " ".join(page for name, page in DOCS.items() if name != "original-alm.md")
    assert sorted(option_names() - set(re.findall(r"--([a-z][\w-]*)", pages))) == []
    page = DOCS["original-alm.md"]
    old = {name: option for group in table.GROUPS.values() for name, option in group.items()}
    assert sorted(old.keys() - set(re.findall(r"(?<![\w-])-([a-z][\w-]*)", page))) == []
    assert [name for name in METHODS if f"`{name}`" not in page] == []
    assert [name for name, option in old.items() if not option.help] == []


def test_the_first_help_lists_every_command_under_a_heading(cli):
    out = cli("--help").out
    assert re.findall(r"(?m)^  ([a-z]+)  ", out) == list(COMMANDS)
    assert all(f"{heading}:\n  {name} " in out for name, heading in SECTIONS.items())
    assert "..." not in out.split("\n", 1)[1]


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bash"), reason="needs bash 4.4")
def test_bash_completes_commands_options_and_values():
    script = """
        eval "$(alm --show-completion)"
        function=$(complete -p alm | sed 's/.*-F //; s/ .*//')
        offer() { COMP_WORDS=(alm "$@"); COMP_CWORD=$#; $function alm; echo "${COMPREPLY[*]}"; }
        offer pr; offer train lm.db --ord; offer smooth --smoothing k; offer ppl lm
    """
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "ALM_METHOD": "ppl"}
    out = subprocess.check_output(["bash", "-c", script], text=True, env=environment)
    assert out.splitlines() == ["prune predict", "--order", "kneserney", ""]
