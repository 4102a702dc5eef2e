"""The container, and scoring from Python."""

import importlib.util
import shlex
import sys
from pathlib import Path

from benchmarks.rows import Row, Timing

ROOT = Path(__file__).resolve().parents[2]
CTC_PYTHON = ROOT / "build/ctc/bin/python"

# Each prints the seconds that its work took, with the model open and the input in memory.
BATCH = """
import time
{setup}
lines = open({text!r}, encoding="utf-8").read().split("\\n")[:-1]
score(lines[:20_000])
start = time.perf_counter()
score(lines)
print(time.perf_counter() - start)
"""
DECODING = """
import sys, time
sys.path.append({root!r})
from benchmarks.speech import LABELS, utterances
{setup}
speech = list(utterances(open({text!r}, encoding="utf-8"), 40))
start = time.perf_counter()
for _, logits in speech:
    decoder.decode(logits)
print(time.perf_counter() - start)
"""


def run(bench):
    tokens, test, store = bench.tokens("en"), bench.tokens("en-test"), bench.store()
    plain = bench.container(store)
    probing = bench.probing()
    for name, text, target in (("the corpus", tokens, "2x"), ("the test set", test, "")):
        ours, query = f"alm ppl {plain} {text}", f"query -v summary {probing} < {text}"
        bench.compare(f"ppl of {name} from a container", ours, "query, probing", query, target)

    loop = "import {0}; m = {1}.Model({2!r}); score = lambda lines: list(map(m.score, lines))"
    peer = BATCH.format(setup=loop.format("kenlm", "kenlm", probing), text=tokens)
    if bench.wants(work := "Batch scoring of the corpus from Python"):
        setup = f"import alm; score = alm.open({plain!r}).score_batch"
        ours, theirs = _inner(bench, BATCH.format(setup=setup, text=tokens)), _inner(bench, peer)
        bench.add(Row(work, ours, "a loop over kenlm", theirs, "2x"))
    if bench.wants(work := "The kenlm drop-in, a call for each test sentence"):
        setups = (
            loop.format("alm.kenlm", "alm.kenlm", plain),
            loop.format("kenlm", "kenlm", probing),
        )
        ours, theirs = (_inner(bench, BATCH.format(setup=setup, text=test)) for setup in setups)
        bench.add(Row(work, ours, "kenlm", theirs))
    if bench.wants(work := "pyctcdecode, 40 utterances"):
        _decoding(bench, work, plain, probing, test)

    for kind, raw in (("pretokenized", False), ("raw", True)):
        if bench.studies(work := f"Container of {kind} text, 8 bits and compressed"):
            _size(bench, work, bench.store(raw=raw), bench.raw("en-test") if raw else test)
    bench.compare(
        "Store to container",
        f"alm export {store} out.alm",
        "build_binary",
        f"build_binary {bench.arpa()} out.probing",
        before="rm -f out.*",
    )


def _inner(bench, code, python=sys.executable):
    """The median of the times that the code prints."""
    times = []
    for _ in range(bench.runs):
        peak = bench.shell(f"{shlex.join([str(python), '-c', code])} > seconds.tmp").megabytes
        times.append(float((bench.folder / "seconds.tmp").read_text()))
    return Timing(sorted(times)[len(times) // 2], peak)


def _decoding(bench, work, plain, probing, test):
    python = sys.executable if importlib.util.find_spec("pyctcdecode") else CTC_PYTHON
    if not Path(python).exists():
        bench.add(Row(work, figure="not run: needs `make ctc`"))
        return
    setups = (
        f"from alm import ctc; decoder = ctc.build_ctcdecoder(LABELS, {plain!r})",
        f"import alm, pyctcdecode; words = alm.open({plain!r}).vocabulary()\n"
        f"decoder = pyctcdecode.build_ctcdecoder(LABELS, {probing!r}, words)",
    )
    ours, theirs = (
        _inner(bench, DECODING.format(root=str(ROOT), setup=setup, text=test), python)
        for setup in setups
    )
    bench.add(Row(work, ours, "with kenlm", theirs, "0.67x"))


def _size(bench, work, store, test):
    import alm

    bench.shell(f"alm export {store} out.alm --quantize 8 --compress")
    exact, small = (alm.open(bench.folder / name) for name in (store, "out.alm"))
    facts, text = small.info(), bench.folder / test
    change = small.perplexity(text) / exact.perplexity(text) - 1
    figure = f"{facts['bytes'] / sum(facts['ngrams']):.2f} bytes an n-gram; ppl {change:+.3%}"
    bench.show(Row(work, figure=figure, target="3.5 bytes; 0.5%"))
