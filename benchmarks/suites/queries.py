"""Prediction, generation, look-ups, and the detailed outputs of `ppl`."""

import random
import statistics
import time

from benchmarks.harness import KENLM_PYTHON
from benchmarks.rows import Row, Timing

CONTEXTS = 1000
# The scores alone; ranking them would take longer still.
WITH_KENLM = """
import kenlm, time
model, vocabulary = kenlm.Model({binary!r}), open({words!r}, encoding="utf-8").read().split()

def predict(context):
    state, after, score = kenlm.State(), kenlm.State(), model.BaseScore
    model.BeginSentenceWrite(state)
    for word in context.split():
        score(state, word, after)
        state, after = after, state
    return [score(state, word, after) for word in vocabulary]

for contexts in ({warming!r}, {timed!r}):
    start = time.perf_counter()
    for context in contexts:
        predict(context)
print((time.perf_counter() - start) / len(contexts))
"""


def run(bench):
    store, corpus = bench.store(), bench.tokens("en")
    container, binary = bench.container(store), bench.probing()
    for row in _predict(bench, container, store, binary):
        bench.add(row)

    for work, command, options, verbosity in (
        ("ppl --per-sentence", "ppl", "--per-sentence", "sentence"),
        ("ppl --per-word", "ppl", "--per-word", "word"),
        ("ppl --per-line --json", "ppl", "--per-line --json", "sentence"),
        ("ppl as a filter", "ppl", "--max-ppl 30", "sentence"),
        ("check", "check", "", "word"),
        ("find", "find", "", "word"),
    ):
        ours = f"alm {command} {container} {corpus} {options}"
        theirs = f"query -v {verbosity} {binary} < {corpus}"
        bench.compare(f"{work}, 24M tokens", ours, f"query -v {verbosity}", theirs)

    for work, command in (
        ("predict once from the store", f"alm predict {store} --text 'he went to the'"),
        ("generate one sentence from the store", f"alm generate {store} --seed 1"),
        ("generate 2,000 sentences from a container", f"alm generate {container} -n 2000 --seed 1"),
    ):
        if bench.wants(work):
            bench.add(Row(work, bench.time(command)))


def _predict(bench, container, store, binary):
    """Rows of seconds a call, after contexts from random places of the test set."""
    work = "predict, top 10, {} open"
    if not any(bench.wants(work.format(form)) for form in ("container", "store")):
        return []
    import alm

    lines = (bench.folder / bench.tokens("en-test")).read_text(encoding="utf-8").splitlines()
    pick = random.Random(1)
    sentences = [line.split() for line in pick.sample([x for x in lines if x], 2 * CONTEXTS)]
    contexts = [" ".join(words[: pick.randrange(len(words))]) for words in sentences]

    def each(predict, count):
        """Every run warms up on other contexts than those that it is timed on."""
        for context in contexts[-count:]:
            predict(context)
        start = time.perf_counter()
        for context in contexts[:count]:
            predict(context)
        return (time.perf_counter() - start) / count

    def median(measure):
        return Timing(statistics.median(measure() for _ in range(bench.runs)))

    def from_store():
        with alm.open(bench.folder / store).predictor() as predictor:
            return each(predictor.predict, CONTEXTS // 10)

    code = WITH_KENLM.format(
        binary=binary, words=bench.words(container), warming=contexts[-10:], timed=contexts[:10]
    )
    theirs = median(lambda: bench.inner(code, KENLM_PYTHON).seconds)
    name = "kenlm over the vocabulary"
    rows = []
    if bench.wants(work.format("container")):
        ours = median(lambda: each(alm.open(bench.folder / container).predict, CONTEXTS))
        rows.append(Row(work.format("container"), ours, name, theirs, "100x"))
    if bench.wants(work.format("store")):
        rows.append(Row(work.format("store"), median(from_store), name, theirs))
    return rows
