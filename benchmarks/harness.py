"""Timing whole processes side by side, and the inputs that the suites share."""

import lzma
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float = 0


@dataclass(frozen=True)
class Row:
    work: str
    ours: Timing | None = None
    peer: str = ""
    theirs: Timing | None = None
    target: str = ""
    figure: str = ""

    @property
    def ratio(self):
        return self.theirs.seconds / self.ours.seconds if self.ours and self.theirs else None

    def markdown(self):
        cells = [
            self.work,
            f"{self.ours.seconds:.3g}" if self.ours else "",
            f"{self.ours.megabytes:.0f}" if self.ours and self.ours.megabytes else "",
            f"{self.peer}: {self.theirs.seconds:.3g}" if self.theirs else self.peer,
            self.figure or (f"{self.ratio:.2f}x" if self.ratio else ""),
            self.target,
        ]
        return f"| {' | '.join(cells)} |"


HEADER = "| Work | Seconds | Peak MB | Beside, seconds | Result | Target |\n" + "| --- " * 6 + "|"


class Bench:
    """Commands are shell lines, run in a work folder that keeps prepared inputs between runs."""

    def __init__(self, corpora: Path, folder: Path, runs: int, only: str = ""):
        self.corpora, self.folder, self.runs, self.only = corpora.resolve(), folder, runs, only
        self.rows = []
        self._peers = {}
        folder.mkdir(parents=True, exist_ok=True)
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self._environment = {**os.environ, "PATH": path, "PYTHONDONTWRITEBYTECODE": ""}

    def shell(self, command):
        """Run a command once. Peak memory is that of its largest process."""
        log = self.folder / "stderr.log"
        with log.open("wb") as errors:
            start = time.perf_counter()
            process = subprocess.Popen(
                command,
                shell=True,
                cwd=self.folder,
                env=self._environment,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"failed: {command}\n{log.read_text(errors='replace')[-2000:]}")
        return Timing(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)

    def time(self, command, before="true"):
        """The median of several runs, each after the untimed command `before`."""
        timings = []
        for _ in range(self.runs):
            self.shell(f"{before}; sync")
            timings.append(self.shell(command))
        seconds = statistics.median(timing.seconds for timing in timings)
        return Timing(seconds, max(timing.megabytes for timing in timings))

    def wants(self, work):
        return self.only.lower() in work.lower()

    def compare(self, work, ours, peer, theirs, target="", before="true"):
        """Time our command, after one run that fills the kernel cache, beside the peer's."""
        if not self.wants(work):
            return
        self.shell(f"{before}; {ours}")
        if theirs not in self._peers:
            self._peers[theirs] = self.time(theirs, before)
        self.add(Row(work, self.time(ours, before), peer, self._peers[theirs], target))

    def add(self, row):
        self.rows.append(row)
        print(row.markdown(), flush=True)

    def python(self, code):
        """A command that runs Python code."""
        return f"python -c {shlex.quote(code)}"

    def made(self, name, command):
        """The name of a file that `command` makes, if it is not there yet."""
        if not (self.folder / name).exists():
            self.shell(f"({command}) || {{ rm -rf {name}; false; }}")
        return name

    def raw(self, corpus):
        """`en`, `ru`, `en-test` or `ru-test`, uncompressed."""
        path = self.folder / f"{corpus}.txt"
        if not path.exists():
            with lzma.open(self.corpora / f"{corpus}.txt.xz") as packed, path.open("wb") as out:
                shutil.copyfileobj(packed, out)
        return path.name

    def tokens(self, corpus):
        """The same in lower case, a sentence a line, with punctuation split off."""
        path = self.folder / f"{corpus}.tok"
        if not path.exists():
            self.shell(f"alm tokenize {self.raw(corpus)} > cased.tmp")
            path.write_bytes((self.folder / "cased.tmp").read_bytes().decode().lower().encode())
        return path.name

    def store(self, corpus="en", raw=False):
        """An order-3 store, to be left unchanged."""
        name = f"{corpus}{'-raw' * raw}.db"
        text = self.raw(corpus) if raw else f"{self.tokens(corpus)} --pretokenized"
        return self.made(name, f"alm train {name} {text}")

    def arpa(self, corpus="en"):
        """KenLM's order-3 model."""
        return self.made(f"{corpus}.arpa", self.lmplz(self.tokens(corpus), 3, f"{corpus}.arpa"))

    def lmplz(self, text, order, out="out.arpa"):
        return f"lmplz -o {order} -S 2G -T . --discount_fallback --skip_symbols < {text} > {out}"
