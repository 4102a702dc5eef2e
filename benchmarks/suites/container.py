"""The container, and scoring from Python."""

import importlib.util
from functools import partial
from pathlib import Path

from benchmarks.rows import Row

ROOT = Path(__file__).resolve().parents[2]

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

    loop = "import {0}; m = {0}.Model({1!r}); score = lambda lines: list(map(m.score, lines))"
    peer = loop.format("kenlm", probing)
    batch = f"import alm; score = alm.open({plain!r}).score_batch"
    drop_in = loop.format("alm.kenlm", plain)
    for work, setup, text, name, target in (
        ("Batch scoring of the corpus from Python", batch, tokens, "a loop over kenlm", "2x"),
        ("The kenlm drop-in, a call for each test sentence", drop_in, test, "kenlm", ""),
    ):
        ours, theirs = (BATCH.format(setup=one, text=text) for one in (setup, peer))
        bench.compare_inner(work, ours, name, theirs, target)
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


def _decoding(bench, work, plain, probing, test):
    if not importlib.util.find_spec("pyctcdecode"):
        bench.add(Row(work, figure="not run: needs pyctcdecode"))
        return
    script = partial(DECODING.format, root=str(ROOT), text=test)
    ours = f"from alm import ctc; decoder = ctc.build_ctcdecoder(LABELS, {plain!r})"
    theirs = (
        f"import pyctcdecode; words = open({bench.words(plain)!r}, encoding='utf-8').read()\n"
        f"decoder = pyctcdecode.build_ctcdecoder(LABELS, {probing!r}, words.split())"
    )
    bench.compare_inner(work, script(setup=ours), "with kenlm", script(setup=theirs), "0.67x")


def _size(bench, work, store, test):
    import alm

    bench.shell(f"alm export {store} out.alm --quantize 8 --compress")
    exact, small = (alm.open(bench.folder / name) for name in (store, "out.alm"))
    facts, text = small.info(), bench.folder / test
    change = small.perplexity(text) / exact.perplexity(text) - 1
    figure = f"{facts['bytes'] / sum(facts['ngrams']):.2f} bytes an n-gram; ppl {change:+.3%}"
    bench.show(Row(work, figure=figure, target="3.5 bytes; 0.5%"))
