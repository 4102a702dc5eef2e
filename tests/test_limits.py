"""Input past each stated limit, given to a process with a cap on its memory and its time."""

import subprocess
import sys

import numpy as np
import pytest

import alm
from alm.container import archive

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1_200_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
{}
from alm.cli import run
run()
"""


@pytest.fixture
def capped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.setenv("ALM_INTERPRET_LIMIT", str(1 << 62))
    (tmp_path / "a.txt").write_text("a b\nb a\n")

    def run(command, setup=""):
        """The one line of the refusal, which must leave no file behind."""
        before = set(tmp_path.iterdir())
        program = [sys.executable, "-c", CAPPED.format(setup), *command.split(), "--threads=1"]
        done = subprocess.run(program, capture_output=True, text=True, timeout=60, check=False)
        assert done.returncode in (1, 2), done.stderr
        assert set(tmp_path.iterdir()) == before
        [line] = done.stderr.splitlines()
        return line

    return run


def test_order(capped, tmp_path):
    (tmp_path / "a.arpa").write_text("\\data\\\n\\999999999-grams:\n\\end\\\n")
    (tmp_path / "a.counts").write_text("a " * 31 + "1\n")
    assert "from 1 to 30, not 1000000000" in capped("train lm.db a.txt --order 1000000000")
    assert "line 2: the order must be from 1 to 30" in capped("ppl a.arpa a.txt")
    assert "at most 30 words" in capped("merge lm.db a.counts")


def test_length_of_a_token_or_line(capped, tmp_path):
    """Both files are far larger than the cap, and take no room on the disk."""
    for name, head in (("long.txt", b"a b\n"), ("long.arpa", b"\\data\\\n\\1-grams:\n-1 ")):
        with (tmp_path / name).open("wb") as file:
            file.write(head + b"x" * 100_000)
            file.truncate(1 << 32)
    assert "line 3: the line is over 4,194,304 bytes" in capped("ppl long.arpa a.txt")
    assert "line 2: over the limit of 536,870,912 bytes" in capped("train lm.db long.txt")


def test_vocabulary(capped, tmp_path):
    """So many words do not fit under the cap, so the limit is lowered, and the text endless."""
    setup = """
import itertools
from alm.ngrams import batches, vocabulary
from alm.text import corpus
vocabulary.MAX_WORDS, batches._is_full = 500, lambda tokens: True
batches.packed = lambda _: (corpus.Block(b"w%d\\n" % i, []) for i in itertools.count())
"""
    words = "".join(f"-3 w{i}\n" for i in range(501))
    (tmp_path / "a.arpa").write_text(f"\\data\\\n\\1-grams:\n{words}\\end\\\n")
    for command in ("train lm.db a.txt --pretokenized", "ppl a.arpa a.txt"):
        assert "the vocabulary is over the limit of 500 words" in capped(command, setup)


def test_ngrams(capped):
    setup = "from alm.ngrams import trie; trie.MAX_NODES = 10"
    assert "over the limit of 10 n-grams" in capped("train lm.db a.txt", setup)


def test_count(capped, tmp_path):
    (tmp_path / "a.counts").write_text(f"a {1 << 59}\nb {1 << 59}\nc {1 << 59}\n")
    limit = f"the limit of {1 << 60:,}"
    assert limit in capped(f"train lm.db a.txt --weight {1 << 59}")
    assert limit in capped("merge lm.db a.counts --raw")


def test_expansion_of_a_container(capped, tmp_path):
    alm.train("lm.db", "a.txt").export("good.alm", compress=True)
    good = archive.Archive("good.alm")
    good.unlock(None)
    with (tmp_path / "huge.alm").open("wb") as stream:
        options = {"packed": True, "compress": True, "password": None, "key_bits": 0}
        writer = archive.ArchiveWriter(stream, good.header, **options)
        writer.put({"model/sizes": np.zeros(1, np.int64)})
        writer._arrays["model/sizes"]["count"] = 1 << 40
        writer.finish(good.directory)
    assert "over the limit of 100 times its size" in capped("ppl huge.alm a.txt")
