"""Input past each stated limit, at its real value, given to a process with little memory and time.

Run with `-s` to see the seconds and the peak memory of each refusal.
"""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import alm
from alm.container import archive

# Only Linux enforces RLIMIT_AS, and tells the peak of a process that has been started anew.
CAPPED = """
import atexit, sys
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (1_200_000_000,) * 2)
    atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
from alm.cli import run
run()
"""
LONG = "x" * 131_073
TOO_LONG = f"the word '{'x' * 30}'… has 131,073 bytes, over the limit of 131,072"


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")
    Path("a.txt").write_text("a b\nb a\n")
    alm.train("lm.db", "a.txt", pretokenized=True, arpa="out.arpa")

    def files():
        """The inputs that are large are not read."""
        return {p: p.stat().st_size > 1 << 20 or p.read_bytes() for p in tmp_path.iterdir()}

    def run(command, status=1):
        """The one line of the refusal. No file may have changed, come or gone, spills included."""
        before, start = files(), time.monotonic()
        program = [sys.executable, "-c", CAPPED, *command.split(), "--threads=1", "--temp=."]
        done = subprocess.run(
            program, capture_output=True, encoding="utf-8", timeout=30, check=False
        )
        seconds = time.monotonic() - start
        assert done.returncode == status, done.stderr
        assert files() == before
        [line] = done.stderr.splitlines()
        print(f"\n{seconds:.2f} s, {int(done.stdout or 0) * 1024 // 10**6} MB: alm {command}")
        return line.removeprefix("alm: ")

    return run


def write_arpa(header, unigrams=""):
    Path("in.arpa").write_text(f"\\data\\\n{header}\n\\1-grams:\n-1 </s>\n{unigrams}\\end\\\n")


def test_order(refusal):
    assert refusal("train new.db a.txt --order 31", 2) == "the order must be from 1 to 30, not 31"
    write_arpa("ngram 31=1")
    assert refusal("export in.arpa out.arpa") == (
        "in.arpa, line 2: the order must be from 1 to 30, not 31"
    )
    Path("a.counts").write_text("a " * 31 + "1\n")
    assert refusal("merge lm.db a.counts").startswith("a.counts, line 1: expected at most 30 words")


def test_length_of_a_word(refusal):
    write_arpa("ngram 1=2", f"-1 {LONG}\n")
    assert refusal("export in.arpa out.arpa") == f"in.arpa, line 5: {TOO_LONG}"
    Path("a.counts").write_text(f"a 1\n{LONG} 1\n")
    assert refusal("merge lm.db a.counts") == f"a.counts, line 2: {TOO_LONG}"


@pytest.mark.skipif(sys.platform == "win32", reason="its files are not sparse")
def test_length_of_a_line(refusal):
    """Both files are far larger than the cap, and take no room on the disk."""
    for name, head in (("long.txt", b"a b\n"), ("long.arpa", b"\\data\\\n\\1-grams:\n-1 ")):
        with Path(name).open("wb") as file:
            file.write(head + b"x" * 100_000)
            file.truncate(1 << 32)
    assert "line 3: the line is over 4,194,304 bytes" in refusal("ppl long.arpa a.txt")
    assert "line 2: over the limit of 536,870,912" in refusal("train lm.db long.txt")
    with Path("long.txt").open("r+b") as file:
        file.truncate(4 + 500_000_000)
    assert refusal("train lm.db long.txt --memory 400M") == (
        "long.txt, line 2: the line (500,000,000 bytes) does not fit in --memory 400M; "
        "try --memory 1.8G"
    )


def test_vocabulary_in_a_header(refusal):
    write_arpa(f"ngram 1={2**26 + 1}")
    assert refusal("prune in.arpa out.arpa --threshold 1e-7") == (
        "in.arpa, line 2: the header promises 67,108,865 words, over the limit of 67,108,864"
    )
    write_arpa(f"ngram 1={2**26}")
    assert refusal("ppl in.arpa a.txt --memory 2G") == (
        "the vocabulary (67,108,864 words) does not fit in --memory 2G; try --memory 24G"
    )
    if sys.platform == "linux":
        assert "does not fit in 600M, half of the memory" in refusal("ppl in.arpa a.txt")


def test_vocabulary_of_a_text(refusal):
    digits = np.arange(2_000_000)[:, None] // 26 ** np.arange(8) % 26 + ord("a")
    digits[:, -1] = np.tile([*b"         \n"], 200_000)
    digits.astype(np.uint8).tofile("words.txt")
    line = refusal("train lm.db words.txt --arpa out.arpa --memory 400M")
    assert line.startswith("the vocabulary (1,048,")
    assert "words so far) does not fit in --memory 400M, after " in line
    # All of it needs 900M. The forecast allows for a block that may have been read ahead.
    assert line.endswith("at this rate, try --memory 1.7G")


def test_count(refusal):
    write_arpa(f"ngram 1=1\nngram 2={2**31 - 2}")
    assert refusal("export in.arpa out.arpa") == (
        "in.arpa, line 3: the header promises 2,147,483,647 n-grams, "
        "over the limit of 2,147,483,646"
    )
    Path("a.counts").write_text(f"a {1 << 59}\nb {1 << 59}\nc 1024\n")
    limit = f"more than the limit of {1 << 60:,}"
    assert refusal(f"train lm.db a.txt --again --weight {1 << 59}").endswith(limit)
    assert refusal("merge lm.db a.counts").endswith(limit)


def test_expansion_of_a_container(refusal):
    alm.open("lm.db").export("good.alm", compress=True)
    good = archive.Archive("good.alm")
    good.unlock(None)
    with Path("huge.alm").open("wb") as stream:
        options = {"packed": True, "compress": True, "password": None, "key_bits": 0}
        writer = archive.ArchiveWriter(stream, good.header, **options)
        writer.put({"model/sizes": np.zeros(1, np.int64)})
        writer._arrays["model/sizes"]["count"] = 1 << 40
        writer.finish(good.directory)
    assert refusal("export huge.alm out.arpa") == (
        "huge.alm would unpack to 8,796,093,022,208 bytes, over the limit of 100 times its size"
    )
