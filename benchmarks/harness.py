"""Timing whole processes side by side, and the inputs that the suites share."""

import os
import shlex
import statistics
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import alm
from alm.runtime.loader import cache_folder
from benchmarks import rows
from benchmarks.rows import Row, Timing

STOPWATCH = [sys.executable, "-S", "-I", str(Path(__file__).resolve().with_name("stopwatch.py"))]
KENLM_PYTHON = Path(__file__).resolve().parents[1] / "build/kenlm/bin/python"  # `make kenlm`
SPARE_RUNS = 3
LOWER = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read().decode().lower().encode())"


class Bench:
    """Commands are shell lines, run in a work folder that keeps prepared inputs between runs."""

    def __init__(self, suite, corpora: Path, folder: Path, runs, only="", speed_only=False):
        self.corpora, self.folder, self.runs = corpora.resolve(), folder.resolve(), runs
        self.only, self.speed_only = only, speed_only
        self._path = rows.path_of(self.folder, suite)
        # A run of some rows leaves the others as they were.
        self._rows = {(row.work, row.peer): row for row in rows.load(self._path) if only}
        self._peers = {}
        rows.save(self._path, self._rows.values())
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self._environment = {**os.environ, "PATH": path, "PYTHONDONTWRITEBYTECODE": ""}

    def shell(self, command):
        """Run a command once. Peak memory is that of its largest process."""
        done = subprocess.run(
            [*STOPWATCH, command],
            cwd=self.folder,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if done.returncode:
            sys.exit(f"failed: {command}\n{done.stderr.decode(errors='replace')[-2000:]}")
        seconds, peak = map(float, done.stdout.split())
        return Timing(seconds, peak / 1e6)

    def once(self, command, before="true"):
        """A run that compiled nothing, after the untimed command `before`."""
        for _ in range(1 + SPARE_RUNS):
            self.shell(f"{before} && sync")
            cached, timing = _compiled(), self.shell(command)
            if cached == _compiled():
                return timing
        sys.exit(f"compiles on every run: {command}")

    def inner(self, code, python=sys.executable):
        """The seconds that Python code prints."""
        peak = self.once(f"{shlex.join([str(python), '-c', code])} > seconds.tmp").megabytes
        return Timing(float((self.folder / "seconds.tmp").read_text()), peak)

    def medians(self, *measures):
        """Of each function's timings. They take turns, as a shared machine's speed drifts."""
        rounds = [[measure() for measure in measures] for _ in range(self.runs)]
        return [
            Timing(statistics.median(t.seconds for t in own), max(t.megabytes for t in own))
            for own in zip(*rounds, strict=True)
        ]

    def time(self, command, before="true"):
        return self.medians(partial(self.once, command, before))[0]

    def wants(self, work):
        return self.only.lower() in work.lower()

    def studies(self, work):
        """`wants`, for figures that stand in a topic page."""
        return self.wants(work) and not self.speed_only

    def compare(self, work, ours, peer, theirs, target="", before="true"):
        """Time our command beside the peer's."""
        if not self.wants(work):
            return
        mine, other = (partial(self.once, command, before) for command in (ours, theirs))
        if self.runs == 1:  # a quick survey, which times each peer only once
            other = self._peers.setdefault(theirs, cache(other))
        timings = self.medians(mine, other)
        self.add(Row(work, timings[0], peer, timings[1], target))

    def compare_inner(self, work, ours, peer, theirs, target=""):
        """The same for Python code that prints its seconds. The peer's runs beside kenlm."""
        if self.wants(work):
            mine, other = partial(self.inner, ours), partial(self.inner, theirs, KENLM_PYTHON)
            timings = self.medians(mine, other)
            self.add(Row(work, timings[0], peer, timings[1], target))

    def add(self, row):
        """Print a row, and keep it for the report."""
        self._rows[row.work, row.peer] = row
        rows.save(self._path, self._rows.values())
        self.show(row)

    def show(self, row):
        """Print a row whose place is in a topic page, and not in the report."""
        print(row.markdown(), flush=True)

    def python(self, code):
        """A command that runs Python code."""
        return f"python -c {shlex.quote(code)}"

    def made(self, name, command):
        """The name of a file that `command` makes, if it is not there yet."""
        if not (self.folder / name).exists():
            try:
                self.shell(command)
            except BaseException:
                self.shell(f"rm -rf {name}")
                raise
        return name

    def raw(self, corpus):
        """`en`, `ru`, `en-test` or `ru-test`, uncompressed; or a text that a suite has made."""
        packed = shlex.quote(str(self.corpora / f"{corpus}.txt.xz"))
        return self.made(f"{corpus}.txt", f"xz -dc {packed} > {corpus}.txt")

    def tokens(self, corpus):
        """The same in lower case, a sentence a line, with punctuation split off."""
        split = f"alm tokenize {self.raw(corpus)} > cased.tmp"
        lower = f"{self.python(LOWER)} < cased.tmp > {corpus}.tok"
        return self.made(f"{corpus}.tok", f"{split} && {lower} && rm cased.tmp")

    def store(self, corpus="en", raw=False):
        """An order-3 store, to be left unchanged."""
        name = f"{corpus}{'-raw' * raw}.db"
        text = self.raw(corpus) if raw else f"{self.tokens(corpus)} --pretokenized"
        return self.made(name, f"alm train {name} {text}")

    def container(self, store):
        name = store.replace(".db", ".alm")
        return self.made(name, f"alm export {store} {name}")

    def words(self, model):
        """A model's vocabulary, a word a line."""
        code = f"import alm; print(*alm.open({model!r}).vocabulary(), sep='\\n')"
        return self.made(f"{model}.txt", f"{self.python(code)} > {model}.txt")

    def arpa(self, corpus="en"):
        """KenLM's order-3 model."""
        return self.made(f"{corpus}.arpa", self.lmplz(self.tokens(corpus), 3, f"{corpus}.arpa"))

    def probing(self, corpus="en"):
        """The same in KenLM's fastest binary form."""
        return self.made(f"{corpus}.probing", f"build_binary {self.arpa(corpus)} {corpus}.probing")

    def lmplz(self, text, order, out="out.arpa"):
        # On a small text, lmplz would spend its time clearing memory that it has no use for.
        megabytes = min(2048, 64 + 30 * (self.folder / text).stat().st_size // 10**6)
        options = f"-S {megabytes}M -T . --discount_fallback --skip_symbols"
        return f"lmplz -o {order} {options} < {text} > {out}"


def _compiled():
    """The state of the caches of alm's bytecode and kernels."""
    kernels = folder.glob("*.kernel") if (folder := cache_folder()) else []
    paths = [*Path(alm.__file__).parent.rglob("*.pyc"), *kernels]
    return {(path, path.stat().st_mtime_ns) for path in paths}
