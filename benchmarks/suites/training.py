"""Training, adding text, and scoring from a store."""

from statistics import fmean

from benchmarks.rows import Row, Timing

CLEAN = "rm -f out.*"
SENTENCE = "'it was the best of times , said the old man .'"


def run(bench):
    tokens = bench.tokens("en")
    for order, target in ((3, "3x"), (5, "2x; 2000 MB")):
        lmplz, options = bench.lmplz(tokens, order), f"{tokens} --pretokenized --order {order}"
        work = f"Pretokenized text to store and ARPA, order {order}"
        ours = f"alm train out.db {options} --arpa out.arpa"
        bench.compare(work, ours, "lmplz", lmplz, target, CLEAN)
        work = f"Pretokenized text to ARPA alone, order {order}"
        bench.compare(work, f"alm train out.arpa {options}", "lmplz", lmplz, "4.5x", CLEAN)
    for corpus, language in (("en", "English"), ("ru", "Russian")):
        work = f"Raw {language} to store and ARPA, order 3"
        ours = f"alm train out.db {bench.raw(corpus)} --arpa out.arpa"
        bench.compare(work, ours, "lmplz", bench.lmplz(bench.tokens(corpus), 3), "2x", CLEAN)

    store, test = bench.store(), bench.tokens("en-test")
    # Text from other books, so that its n-grams are as new as those of real additions.
    more = bench.made("more.tok", f"head -n $(($(wc -l < {tokens}) / 100)) {test} > more.tok")
    both = bench.made("both.tok", f"cat {tokens} {more} > both.tok")
    bench.compare(
        "Add 1% more text, then score a sentence",
        f"alm train out.db {more} && alm ppl out.db --text {SENTENCE}",
        "lmplz",
        bench.lmplz(both, 3),
        "10x",
        f"{CLEAN}; cp {store} out.db",
    )
    if bench.wants(work := "Add 1% and score, the mean of twenty times in a row"):
        bench.add(Row(work, _additions(bench, tokens), "lmplz", bench.time(bench.lmplz(tokens, 3))))
    if bench.wants(work := "Add 10,000 words to the store"):
        few = bench.made("few.tok", f"awk '(words += NF) <= 10000' {test} > few.tok")
        # N-grams grow more slowly than text, so a sixteenth of the text has a tenth of them.
        part = f"head -n $(($(wc -l < {tokens}) / 16)) {tokens}"
        small = bench.made("small.db", f"{part} | alm train small.db --pretokenized")
        large, tenth = (
            bench.time(f"alm train out.db {few}", f"{CLEAN}; cp {name} out.db")
            for name in (store, small)
        )
        bench.add(Row(work, large, "to one a tenth the size", tenth, "0.5x"))
    query = f"query -v summary {bench.arpa()} < {test}"
    bench.compare(
        "ppl of the test set from the store", f"alm ppl {store} {test}", "query", query, "2x"
    )
    imports = bench.python("import numpy, typer, sqlite_utils")
    for kind, model in (("pretokenized", store), ("raw", bench.store(raw=True))):
        ours = f"alm ppl {model} --text {SENTENCE}"
        bench.compare(
            f"ppl of one {kind} sentence from the store", ours, "imports", imports, "0.5x"
        )
        if bench.wants(work := f"Store size, {kind} text, order 3"):
            bench.add(
                Row(work, figure=f"{_bytes_each(bench, model):.1f} bytes an n-gram", target="25")
            )


def _additions(bench, tokens):
    """The corpus's last twenty hundredths, each added to a store of all that comes before it."""
    bench.shell(f"{CLEAN}; split -d -n l/100 {tokens} out.part")
    bench.shell("cat out.part[0-7]? | alm train out.db --pretokenized")
    timings = []
    for part in range(80, 100):
        bench.shell("sync")
        added = f"alm train out.db out.part{part} && alm ppl out.db --text {SENTENCE}"
        timings.append(bench.shell(added))
    bench.shell(CLEAN)
    return Timing(fmean(one.seconds for one in timings), max(one.megabytes for one in timings))


def _bytes_each(bench, model):
    import alm

    facts = alm.open(bench.folder / model).info()
    return facts["bytes"] / sum(facts["ngrams"])
