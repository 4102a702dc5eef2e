"""Ten times the corpus, in half the default memory."""

import sys
from functools import partial
from pathlib import Path

from benchmarks.rows import Row

CLEAN = "rm -f out.*"
PATIENCE = 60


def run(bench):
    import alm

    if not bench.wants(work := "200M words to store and ARPA, `--memory 1G`"):
        return
    small, grow = bench.tokens("en"), Path(__file__).parents[1] / "grow.py"
    large = bench.made("en-x10.tok", f"{sys.executable} {grow} {small} en-x10.tok")

    sizes = {}

    def train(text, memory):
        command = f"alm train out.db {text} --pretokenized --arpa out.arpa --memory {memory}"
        timing = bench.once(command, CLEAN)
        sizes[text] = sum(alm.open(bench.folder / "out.db").info()["ngrams"])
        return timing

    jobs = (small, "2G"), (small, "1G"), (large, "1G")
    timings = bench.medians(*(partial(train, *job) for job in jobs))
    roomy, tight, cost = (t.seconds / sizes[job[0]] for t, job in zip(timings, jobs, strict=True))
    timing = timings[-1]
    figure = (
        f"{cost / tight:.2f}x the time an n-gram of 20M words ({cost / roomy:.2f}x of those at 2G)"
    )
    target = "1.5x; 1250 MB" + ", **missed**" * (cost / tight > 1.5 or timing.megabytes > 1250)
    bench.add(Row(work, timing, figure=figure, target=target))
    bench.shell("mv out.db big.db; mv out.arpa big.arpa")
    for name, arguments in (
        ("export", "big.db out.arpa"),
        ("export", "big.db out.arpa --smoothing goodturing --min-count 1,1,2"),
        ("export", "big.db big.alm"),
        ("ppl", f"big.alm {small}"),
        ("ppl", f"big.db {small}"),
        ("ppl", f"big.arpa {bench.tokens('en-test')}"),
        ("merge", f"out.db big.db {bench.store()}"),
        ("prune", "big.arpa out.arpa --threshold 1e-8"),
        ("mix", f"out.arpa big.arpa {bench.arpa()}"),
        ("mix", f"out.arpa big.arpa {bench.arpa()} --tune {bench.tokens('en-test')}"),
    ):
        bench.shell(CLEAN)
        if "big.alm" in arguments.split()[0] and not (bench.folder / "big.alm").exists():
            continue
        command = f"alm {name} {arguments} --memory 1G"
        timing = bench.shell(f"timeout {PATIENCE} {command} || [ $? = 124 ]")
        figure = "stopped unfinished" if timing.seconds > PATIENCE else ""
        target = "1250 MB" + ", **missed**" * (timing.megabytes > 1250 or bool(figure))
        work = f"That model: `{name} {arguments}`, `--memory 1G`"
        bench.add(Row(work, timing, figure=figure, target=target))
    bench.shell(f"{CLEAN} big.*")
