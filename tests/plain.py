"""Slow, plain twins of the fast code, on dictionaries."""

import math
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing

from hypothesis import strategies as st

WORDS = ["a", "A", "b", "cat", "Cat", "CAT", "cAt", "iPhone", "ёж", "Ёж", "ЁЖ", ".", "<unk>"]
sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=7).map(" ".join)
documents = st.lists(sentences, min_size=1, max_size=6).map(lambda lines: "\n".join(lines) + "\n")


def windows(document, order):
    """Each n-gram of a pretokenized document, as (spelling, opens the sentence) pairs."""
    for line in filter(str.strip, document.splitlines()):
        forms = ["<s>", *line.split(), "</s>"]
        first = next((i for i, form in enumerate(forms) if form.isalpha()), None)
        tokens = [(form, i == first and form.istitle()) for i, form in enumerate(forms)]
        for n in range(1, order + 1):
            yield from (tokens[i : i + n] for i in range(len(tokens) - n + 1))


def count(texts, order):
    """{n-gram: (count, documents)}."""
    counts, seen_in = Counter(), Counter()
    for text in texts:
        own = Counter(tuple(form.lower() for form, _ in w) for w in windows(text, order))
        counts.update(own)
        seen_in.update(own.keys())
    return {ngram: (counts[ngram], seen_in[ngram]) for ngram in counts}


def casings(texts, order):
    """{spelling: (count, openings, rank)} for the n-grams of every order."""
    inside, opening = Counter(), Counter()
    for window in (window for text in texts for window in windows(text, order)):
        tally = opening if any(opens for _, opens in window) else inside
        tally[" ".join(form for form, _ in window)] += 1
    rivals = defaultdict(list)
    for spelling in inside | opening:
        rivals[spelling.lower()].append(spelling)
    ranked = {}
    for ngram, spellings in rivals.items():
        evidence = inside if any(inside[s] for s in spellings) else opening
        spellings.sort(key=lambda s: (-inside[s], 0 if inside[s] else -opening[s], s != ngram, s))
        ranked.update((s, (evidence[s], opening[s], i)) for i, s in enumerate(spellings, 1))
    return ranked


def kneser_ney(counts, order):
    """Interpolated modified Kneser-Ney, as {n-gram: (log10 p, log10 back-off)}."""
    preceders = Counter(ngram[1:] for ngram in counts)
    adjusted = {
        ngram: count if len(ngram) == order or ngram[0] == "<s>" else preceders[ngram]
        for ngram, (count, _) in counts.items()
    }
    adjusted = {("<unk>",): 0, ("</s>",): 0, **adjusted, ("<s>",): 0}
    p, weights = {(): 1 / (sum(len(ngram) == 1 for ngram in adjusted) - 1)}, {}
    for n in range(1, order + 1):
        level = {ngram: c for ngram, c in adjusted.items() if len(ngram) == n}
        r = Counter(level.values())
        d = [0, 0.5, 1, 1.5]
        if r[1] and r[2] and r[3]:
            y = r[1] / (r[1] + 2 * r[2])
            closed = [k - (k + 1) * y * r[k + 1] / r[k] for k in (1, 2, 3)]
            d = [0, *closed] if min(closed) > 0 else d
        totals, freed = Counter(), Counter()
        for ngram, c in level.items():
            totals[ngram[:-1]] += c
            freed[ngram[:-1]] += d[min(c, 3)]
        for ngram, c in level.items():
            total = totals[ngram[:-1]]
            weights[ngram[:-1]] = freed[ngram[:-1]] / total if total else 1
            p[ngram] = (c - d[min(c, 3)]) / (total or 1) + weights[ngram[:-1]] * p[ngram[1:]]
    model = {g: (math.log10(p[g]), math.log10(weights.get(g, 1))) for g in adjusted}
    return {**model, ("<s>",): (-99, model["<s>",][1])}


def parse_arpa(text, fold=False):
    """{n-gram: (log10 p, log10 back-off)} of a file with tabs between its fields."""
    model = {}
    for fields in (line.split("\t") for line in text.split("\n") if "\t" in line):
        words = fields[1].lower() if fold else fields[1]
        model[tuple(words.split(" "))] = float(fields[0]), float(fields[2]) if fields[2:] else 0.0
    return model


def logprob(model, context, word):
    if (*context, word) in model:
        return model[*context, word][0]
    return model.get(tuple(context), (0, 0))[1] + logprob(model, context[1:], word)


def score(model, sentence):
    words = [word if (word,) in model else "<unk>" for word in sentence.lower().split()]
    words, reach = ["<s>", *words, "</s>"], max(map(len, model)) - 1
    return sum(logprob(model, words[max(0, i - reach) : i], words[i]) for i in range(1, len(words)))


def query(store, sql):
    with closing(sqlite3.connect(store)) as connection:
        return connection.execute(sql).fetchall()


def stored_counts(store, order):
    views = ["unigrams", "bigrams", "trigrams", *(f"ngrams_{n}" for n in range(4, order + 1))]
    rows = [row for view in views[:order] for row in query(store, f"SELECT * FROM {view}")]
    assert len({row[:-2] for row in rows}) == len(rows)
    return {row[:-2]: row[-2:] for row in rows}


def stored_casings(store):
    columns = "SELECT spelling, count, opening, rank FROM"
    rows = query(store, f"{columns} casings") + query(store, f"{columns} ngram_casings")
    return {row[0]: row[1:] for row in rows}


def differences(model, expected, tolerance=1e-5):
    """The n-grams that only one of two models has, or whose values differ."""
    far = [
        ngram
        for ngram in model.keys() & expected.keys()
        if any(abs(a - b) > tolerance for a, b in zip(model[ngram], expected[ngram], strict=True))
    ]
    return sorted([*(model.keys() ^ expected.keys()), *far])
