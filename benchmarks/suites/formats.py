"""Reading ARPA files, merging stores, and reading and writing count files."""

import statistics
import time

from benchmarks.rows import Row, Timing

CLEAN = "rm -f out.*"


def run(bench):
    tokens, test = bench.tokens("en"), bench.tokens("en-test")
    if bench.wants(work := "ppl of the test set from an ARPA file"):
        query = f"query -v summary {bench.arpa()} < {test}"
        bench.compare(work, f"alm ppl {bench.arpa()} {test}", "query", query, "2x")
    for work, ours, before in (
        ("Merge two half-corpus stores into a new one", "alm merge out.db half1.db half2.db", ""),
        ("Merge one half-corpus store into the other", "alm merge out.db half2.db", "half1.db"),
    ):
        if bench.wants(work):
            _make_halves(bench, tokens)
            before = f"{CLEAN}; cp {before} out.db" if before else CLEAN
            bench.compare(work, ours, "lmplz", bench.lmplz(tokens, 3), "1x", before)
    if bench.wants("Count files"):
        small = bench.made("test.db", f"alm train test.db {test} --pretokenized")
        list(_count_files(bench, small, 1))  # loads the kernels
        for work, seconds, ngrams in _count_files(bench, bench.store(), bench.runs):
            figure = f"{ngrams / seconds / 1e6:.1f}M n-grams/s"
            target = "2M" + ", **missed**" * (ngrams / seconds < 2e6)
            bench.add(Row(f"Count files: {work}", Timing(seconds), figure=figure, target=target))


def _make_halves(bench, tokens):
    middle = f"$(($(wc -l < {tokens}) / 2))"
    for name, lines in (("half1", f"head -n {middle}"), ("half2", f"tail -n +$(({middle} + 1))")):
        bench.made(f"{name}.db", f"{lines} {tokens} | alm train {name}.db - --pretokenized")


def _count_files(bench, store, runs):
    """The time between counts in memory and a file, each way."""
    import alm
    from alm.formats.count_files import read_counts
    from alm.formats.map_file import write_map
    from alm.formats.ngrams_file import write_ngrams
    from alm.formats.srilm_counts import write_srilm_counts
    from alm.formats.vocab_file import write_vocab

    with alm.open(bench.folder / store).snapshot() as source:
        counts, settings = source.counts(), source.settings

    def write(writers):
        for format, writer in writers.items():
            with (bench.folder / f"out.{format}").open("wb") as stream:
                writer(counts, stream)

    for writers in (
        {"map": write_map, "vocab": write_vocab},
        {"ngrams": write_ngrams},
        {"counts": write_srilm_counts},
    ):
        name, path = " with ".join(f".{f}" for f in writers), bench.folder / f"out.{min(writers)}"
        yield f"write {name}", _median(runs, write, writers), len(counts.trie) - 1
        yield f"read {name}", _median(runs, read_counts, path, settings), len(counts.trie) - 1
        bench.shell(CLEAN)


def _median(runs, function, *arguments):
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        function(*arguments)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)
