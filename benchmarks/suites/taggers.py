"""`segment` and `disambig` against baselines without context, and the decoder's speed."""

import statistics
import timeit
from collections import Counter

import numpy as np

import alm
from alm.tasks.decoder import Decoder
from alm.tasks.lattice import Lattice
from alm.text.encoders import TextEncoder
from benchmarks.rows import Row, Timing
from benchmarks.suites.correction import LANGUAGES, WORD, revised

SENTENCES_A_LINE = 200
LINES_A_STRETCH, LEAST_YO = 50, 0.04


def run(bench):
    for corpus, language in LANGUAGES.items():
        if bench.studies(work := f"segment, {language} test set"):
            measure_segment(bench, work, corpus)
    if bench.studies(work := "disambig, restoring ё"):
        measure_yo(bench, work)
    if bench.wants(work := "Decode with two alternatives a token"):
        measure_decoder(bench, work)


def spoken(text):
    """The words of each sentence, in lower case."""
    sentences = alm.tokenize(text)
    words = ([t.lower() for t in sentence if WORD.fullmatch(t)] for sentence in sentences)
    return list(filter(None, words))


def unbroken(sentences):
    """A transcript, and the places in it at which a sentence ends inside a line."""
    lines = [
        sentences[i : i + SENTENCES_A_LINE] for i in range(0, len(sentences), SENTENCES_A_LINE)
    ]
    lines = [[word for sentence in line for word in sentence] for line in lines]
    given = ends_of(lines)
    return "".join(" ".join(line) + "\n" for line in lines), ends_of(sentences) - given, given


def ends_of(sentences):
    return set(np.cumsum(list(map(len, sentences))).tolist())


def f_measure(found, truth):
    right = len(found & truth)
    return 2 * right / (len(found) + len(truth)), right / max(len(found), 1), right / len(truth)


def measure_segment(bench, work, corpus):
    store = bench.store(corpus, raw=True)
    text, truth, given = unbroken(spoken(read(bench, f"{corpus}-test")))
    out, timing = revised(bench, f"segment {bench.container(store)} --no-punctuate", text)
    assert out.split() == text.split()
    ours = f_measure(ends_of([line.split() for line in out.splitlines()]) - given, truth)
    rates = opening_rates(alm.open(bench.folder / store))
    rated = np.array([rates.get(word, 0) for word in text.split()])
    theirs = max(
        f_measure(set(np.flatnonzero(rated > threshold).tolist()) - given - {0}, truth)[0]
        for threshold in np.arange(0.05, 0.6, 0.025)
    )
    figure = (
        f"F1 {ours[0]:.3f} (precision {ours[1]:.3f}, recall {ours[2]:.3f}) against {theirs:.3f}"
    )
    figure += f"; {len(rated) / timing.seconds:,.0f} words a second"
    bench.show(Row(work, timing, "usual first words", None, "higher F1", figure))


def opening_rates(model):
    """How often each word is a sentence's first, with a quote or a dash before it or not."""
    query = """SELECT word, sum(opened) * 1.0 / (v.count + 1) AS rate FROM (
        SELECT w2 AS word, count AS opened FROM bigrams WHERE w1 = '<s>' UNION ALL
        SELECT w3, count FROM trigrams WHERE w1 = '<s>' AND w2 IN ('<punct>', '<isolat>')
    ) JOIN vocabulary AS v USING (word) GROUP BY word"""
    return {row["word"]: row["rate"] for row in model.sql(query)}


def measure_yo(bench, work):
    """The test set does not write ё, so one in five of the stretches that do is held out."""
    lines = read(bench, "ru").splitlines(True)
    stretches = (
        "".join(lines[i : i + LINES_A_STRETCH]) for i in range(0, len(lines), LINES_A_STRETCH)
    )
    stretches = [s for s in stretches if s.count("ё") > LEAST_YO * (s.count("е") + s.count("ё"))]
    truth = "".join(stretches[::5])
    del stretches[::5]
    (bench.folder / "yo.txt").write_text(training := "".join(stretches), "utf-8")
    store = bench.made("yo.db", "alm train yo.db yo.txt")
    out, timing = revised(bench, f"disambig {store} --restore ё", without_yo(truth))
    counts = Counter(WORD.findall(training.lower()))
    commonest = {without_yo(word): word for word, _ in reversed(counts.most_common())}
    meant = WORD.findall(truth.lower())
    baseline = [commonest.get(bare, bare) for bare in map(without_yo, meant)]
    both = {without_yo(word) for word in counts if "ё" in word and without_yo(word) in counts}
    wrong = [
        [without_yo(b) in both for a, b in zip(guess, meant, strict=True) if a != b]
        for guess in (WORD.findall(out.lower()), baseline)
    ]
    figure = (
        f"{len(wrong[0])} errors against {len(wrong[1])} in {len(meant):,} words; "
        f"in words seen both ways, {sum(wrong[0])} against {sum(wrong[1])}"
    )
    bench.show(Row(work, timing, "commonest spelling", None, "fewer errors", figure))


def without_yo(text):
    return text.replace("ё", "е").replace("Ё", "Е")


def measure_decoder(bench, work):
    """Each token of the English test set competes with another drawn from the same text."""
    opened = alm.open(bench.folder / bench.store("en", raw=True))
    tokens = TextEncoder(opened.settings).encode(read(bench, "en-test").encode())
    places = np.flatnonzero(tokens.ids > 1)
    rivals = np.random.default_rng(1).permutation(tokens.ids[places])
    which = np.column_stack([tokens.ids[places], rivals]).reshape(-1)
    lattice = Lattice.of_words(tokens, places.repeat(2), tokens.forms, which, np.zeros(len(which)))
    with opened.language_model() as model:
        decode = Decoder(model).decode
        decode(lattice)
        seconds = statistics.median(
            timeit.repeat(lambda: decode(lattice), repeat=bench.runs, number=1)
        )
    figure = f"{len(places) / seconds:,.0f} tokens a second, model in memory"
    bench.add(Row(work, Timing(seconds), target="100,000", figure=figure))


def read(bench, corpus):
    return (bench.folder / bench.raw(corpus)).read_text("utf-8")
