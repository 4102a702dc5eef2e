"""`alm tokenize` beside blingfire and razdel, and on input made to be slow.

All three find both sentences and tokens. The other two are timed inside this process, after their
imports, on one line in twenty, and their time is scaled by the count of words.
"""

import statistics
import timeit

from benchmarks.rows import Row, Timing

ONE_IN = 20

# What is repeated, and the size in megabytes that it is repeated to.
EXTREMES = {
    "one line of words": ("The owl ate 5 mice. ", 100),
    "letters with no space": ("a", 10),
    "tokens with no space": ("owl,5;", 10),
    "dots": (".", 1),
    "brackets": ("(", 1),
}


def run(bench):
    for corpus, language in (("en", "English"), ("ru", "Russian")):
        if bench.wants(work := f"Tokenize {language}"):
            beside_peers(bench, work, bench.raw(corpus))
    for name, (unit, megabytes) in EXTREMES.items():
        if bench.wants(work := f"Tokenize {megabytes} MB: {name}"):
            half, whole = (repeated(bench, unit, megabytes * size) for size in (500_000, 1_000_000))
            growth = f"{whole.seconds / half.seconds:.1f}x the time of half as much"
            bench.add(Row(work, whole, target="linear", figure=growth))


def beside_peers(bench, work, name):
    ours = bench.time(f"alm tokenize {name}")
    lines = [line for line in (bench.folder / name).read_text("utf-8").split("\n") if line.strip()]
    words = [len(line.split()) for line in lines]
    for peer, split, target in peers():
        timer = timeit.Timer(lambda split=split: list(map(split, lines[::ONE_IN])))
        seconds = statistics.median(timer.repeat(bench.runs, 1)) * sum(words) / sum(words[::ONE_IN])
        bench.add(Row(work, ours, peer, Timing(seconds), target))


def peers():
    import blingfire
    import razdel

    def with_blingfire(line):
        return list(map(blingfire.text_to_words, blingfire.text_to_sentences(line).split("\n")))

    def with_razdel(line):
        sentences = (razdel.tokenize(sentence.text) for sentence in razdel.sentenize(line))
        return [" ".join(token.text for token in sentence) for sentence in sentences]

    return [("blingfire", with_blingfire, "3x"), ("razdel", with_razdel, "15x")]


def repeated(bench, unit, size):
    path = bench.folder / "repeated.txt"
    path.write_text(unit * (size // len(unit)))
    timing = bench.time(f"alm tokenize {path.name}")
    path.unlink()
    return timing
