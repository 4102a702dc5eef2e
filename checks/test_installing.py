"""A wheel and a git URL, installed outside the checkout, run the main job."""

import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    run("git", "clone", "--quiet", ROOT, "source", cwd=folder)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "./source", cwd=folder)
    [built] = folder.glob("alm_ngram-*-py3-none-any.whl")
    names = set(zipfile.ZipFile(built).namelist())
    for path in run(
        "git", "ls-files", "alm", "schema", "migrations", cwd=folder / "source"
    ).split():
        assert (path if path.startswith("alm/") else f"alm/{path}") in names
    return str(built)


@pytest.mark.parametrize("origin", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_the_main_job(tmp_path, origin):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": str(tmp_path / "venv")}))
    run(scripts / "python", "-m", "pip", "install", origin(tmp_path), cwd=tmp_path)
    alm, examples = scripts / "alm", ROOT / "examples"
    run(
        alm,
        "train",
        "lm.db",
        examples / "en.txt",
        "--order",
        "3",
        "--arpa",
        "lm.arpa",
        cwd=tmp_path,
    )
    run(alm, "train", "lm.db", examples / "ru.txt", cwd=tmp_path)
    assert run(alm, "ppl", "lm.db", examples / "test.txt", cwd=tmp_path).startswith("4 sentences")
    run(alm, "export", "lm.db", "lm.arpa.gz", cwd=tmp_path)
    query = "select w2 from trigrams where w1 = 'the' and w3 = 'leaves' order by count desc"
    assert run("sqlite3", "lm.db", query, cwd=tmp_path) == "ferry\n"
    for view in ("vocabulary", "casings", "ngram_casings", "sources"):
        assert run("sqlite3", "lm.db", f"select * from {view} limit 1", cwd=tmp_path)
