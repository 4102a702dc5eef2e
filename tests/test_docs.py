"""The examples in the README and the docs run, and print what they show.

A page's `console` and `python` blocks run in order: the README's beside a copy of examples/, and
those of docs/ inside one.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FRACTION = re.compile(r"(?<![\d.])\d+\.\d{6,}(?![\d.])")
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def run_command(cli, command):
    """A plain alm command runs in this process, which is much quicker; any other in a shell."""
    lexer = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = list(lexer)
    if words[0] == "alm" and not any(set(word) <= set("|&;<>()") for word in words if word):
        run = cli(*words[1:])
        return run.out, run.err
    if not shutil.which("bash"):
        pytest.skip("the example needs bash")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "ALM_INTERPRET_LIMIT": str(1 << 62)}
    shell = ["bash", "-o", "pipefail", "-c", command]
    done = subprocess.run(shell, capture_output=True, encoding="utf-8", env=environment, input="")
    assert done.returncode in (0, 141), f"{command}\n{done.stderr}"  # 141: cut short by `head`
    return done.stdout, done.stderr


def matches(shown, printed):
    """A long fraction's last digit may be one off, as processors round logarithms differently."""
    parts = (re.escape(" ".join(part.split())) for part in FRACTION.sub("\0", shown).split("..."))
    pattern = ".*".join(parts).replace("\0", f"({FRACTION.pattern})")
    found = re.fullmatch(pattern, " ".join(printed.split()))
    return bool(found) and all(map(are_close, found.groups(), FRACTION.findall(shown), strict=True))


def are_close(one, other):
    apart = int(one.replace(".", "")) - int(other.replace(".", ""))
    return (len(one), one.index(".")) == (len(other), other.index(".")) and abs(apart) <= 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(cli, page):
    shutil.copytree(
        ROOT / "examples", "examples" if page.parent == ROOT else ".", dirs_exist_ok=True
    )
    scope = {}
    for kind, body in BLOCK.findall(page.read_text("utf-8")):
        if kind == "python":
            with contextlib.redirect_stdout(io.StringIO()):
                exec(compile(body, page.name, "exec"), scope)
            continue
        for command, shown in COMMAND.findall(body):
            out, err = run_command(cli, command)
            if shown.strip():
                assert matches(shown, out) or matches(shown, err + out), f"{command}\n{err}{out}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
