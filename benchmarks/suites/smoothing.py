"""Each smoothing's export time and perplexity, and what tuning gains over KenLM."""

import re
from pathlib import Path

import alm
from alm.model.backoff import BackoffModel
from alm.smoothing.choice import METHODS, choose
from benchmarks.rows import Row

LANGUAGES = {"en": "English", "ru": "Russian"}
PARTS = 200
VARIANTS = [(name, False) for name in METHODS]
VARIANTS += [(name, True) for name, method in METHODS.items() if method.can_interpolate]


def run(bench):
    _exports(bench)
    for corpus, language in LANGUAGES.items():
        if bench.studies(work := f"Perplexity, {language}"):
            _perplexities(bench, corpus, work)
        if bench.studies(work := f"Tuned perplexity, {language}"):
            _tuning(bench, corpus, work)


def _exports(bench):
    default, timing = f"alm export {bench.store()} out.arpa", None
    for name, backoff in VARIANTS[1:]:
        options = f"--smoothing {name}{' --backoff' * backoff}"
        if not bench.wants(work := f"Export with {options}"):
            continue
        if timing is None:
            timing = bench.time(default, "rm -f out.*")
        ours = bench.time(f"{default} {options}", "rm -f out.*")
        bench.add(Row(work, ours, "default", timing, "0.67x"))


def _store(bench, corpus):
    """A store of the corpus cut into equal parts, since the books' bounds are not marked."""
    parts, name = bench.folder / f"{corpus}-parts", f"{corpus}-parts.db"
    if not (bench.folder / name).exists():
        parts.mkdir(exist_ok=True)
        _cut(bench.folder / bench.tokens(corpus), [parts / f"{i:03}.txt" for i in range(PARTS)])
    made = bench.made(name, f"alm train {name} {parts.name} --pretokenized && rm -r {parts.name}")
    return alm.open(bench.folder / made)


def _cut(path: Path, parts):
    lines = path.read_bytes().splitlines(keepends=True)
    for i, part in enumerate(parts):
        start, stop = (len(lines) * k // len(parts) for k in (i, i + 1))
        part.write_bytes(b"".join(lines[start:stop]))


def _perplexities(bench, corpus, work):
    store, test = _store(bench, corpus), bench.folder / bench.tokens(f"{corpus}-test")
    with store.snapshot() as source:
        counts = source.counts()
    for name, backoff in VARIANTS:
        smoothing = choose(smoothing=name, backoff=backoff)
        model = BackoffModel.estimate(counts, store.settings, smoothing=smoothing)
        total = alm.Model(model, store.settings).ppl(test)
        figure = f"{total.ppl:.1f}; {total.ppl_known:.1f} without OOVs"
        if total.zeroprobs:
            figure = f"{total.zeroprobs / (total.words + total.sentences):.0%} zeroprobs"
        bench.show(Row(f"{work}, {smoothing}", figure=figure))


def _tuning(bench, corpus, work):
    """Each half of the test set is scored by a model tuned on the other."""
    store, test = _store(bench, corpus), bench.tokens(f"{corpus}-test")
    halves = [bench.folder / f"{corpus}-half{i}.tok" for i in (0, 1)]
    _cut(bench.folder / test, halves)
    totals, tuned = [], bench.folder / "out.alm"
    for held_out, scored in (halves, halves[::-1]):
        store.export(tuned, tune=held_out)
        totals.append(alm.open(tuned).ppl(scored))
        tuned.unlink()
    total = totals[0] + totals[1]
    bench.shell(f"query -v summary {bench.arpa(corpus)} < {test} > query.log")
    theirs = re.findall(r"Perplexity \w+ OOVs:\s+(\S+)", (bench.folder / "query.log").read_text())
    rows = (work, total.ppl, "3% lower"), (f"{work}, without OOVs", total.ppl_known, "")
    for (label, ours, target), peer in zip(rows, map(float, theirs), strict=True):
        figure = f"{ours:.1f}: {1 - ours / peer:.1%} lower"
        bench.show(Row(label, peer=f"KenLM: {peer:.1f}", figure=figure, target=target))
