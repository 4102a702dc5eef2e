"""Plain twins of pruning and mixing, on {n-gram: (log10 p, log10 back-off)}."""

import math
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import plain
from hypothesis import strategies as st

import alm


def closure(ngrams):
    return {g[i:j] for g in ngrams for i in range(len(g)) for j in range(i + 1, len(g) + 1)}


def words(model):
    return [ngram[0] for ngram in model if len(ngram) == 1]


def power(log):
    return 0.0 if log <= -99 else 10**log


def probability(model, context, word):
    """0 for a word that the model lacks."""
    if (*context, word) in model:
        return power(model[*context, word][0])
    if not context:
        return 0.0
    return power(model.get(context, (0, 0))[1]) * probability(model, context[1:], word)


def followers(model):
    found = defaultdict(list)
    for ngram in model:
        found[ngram[:-1]].append(ngram[-1])
    return found


def totals(model):
    """Each context's sum over the whole vocabulary."""
    after, sums = followers(model), {}
    sums[()] = sum(probability(model, (), word) for word in after[()])
    for h in sorted(model, key=len):
        listed = sum(probability(model, h, word) for word in after[h])
        shorter = sum(probability(model, h[1:], word) for word in after[h])
        sums[h] = listed + power(model[h][1]) * (sums[h[1:]] - shorter)
    return sums


def assert_sound(model, tolerance=1e-4):
    assert closure(model) == model.keys()
    assert {"<s>", "</s>", "<unk>"} <= set(words(model))
    assert model["<s>",][0] == -99
    assert all(p <= 0 and math.isfinite(p + b) for p, b in model.values())
    wrong = {h: total for h, total in totals(model).items() if abs(total - 1) > tolerance}
    assert not wrong, wrong


def history(model, context):
    if not context:
        return 1.0
    first = probability(model, (), "</s>" if context[0] == "<s>" else context[0])
    rest = (probability(model, context[:i], context[i]) for i in range(1, len(context)))
    return first * math.prod(rest)


def entropy_cost(model, ngram):
    """By the definition: the divergence, over all words, from the model without the n-gram."""
    h, vocabulary = ngram[:-1], words(model)
    unlisted = [word for word in vocabulary if (*h, word) not in model or word == ngram[-1]]
    old = [probability(model, h, word) for word in unlisted]
    lower = [probability(model, h[1:], word) for word in unlisted]
    backoff = sum(old) / sum(lower)
    pairs = zip(old, lower, strict=True)
    return math.expm1(history(model, h) * sum(p * math.log(p / backoff / q) for p, q in pairs if p))


def linear(models, weights, context, word, bayes=0, scale=1):
    if bayes:
        fits = [history(model, context[-bayes:]) ** scale for model in models]
        if any(fits):
            weights = [weight * fit for weight, fit in zip(weights, fits, strict=True)]
    parts = (w * probability(m, context, word) for m, w in zip(models, weights, strict=True))
    return sum(parts) / sum(weights)


def log_linear(models, weights, context):
    """The whole distribution after a context."""
    vocabulary = {word for model in models for word in words(model)} - {"<s>"}
    products = dict.fromkeys(vocabulary, 1.0)
    for model, weight in zip(models, weights, strict=True):
        rarest = min(model[word,][0] for word in words(model) if word != "<s>")
        widened = {(word,): (rarest, 0) for word in vocabulary} | model
        for word in vocabulary:
            products[word] *= probability(widened, context, word) ** weight
    return {word: product / sum(products.values()) for word, product in products.items()}


def as_arpa(model, order=None):
    order = order or max(map(len, model))
    levels = [[ngram for ngram in model if len(ngram) == n] for n in range(1, order + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(level)}" for n, level in enumerate(levels, 1))]
    for n, level in enumerate(levels, 1):
        lines += ["", f"\\{n}-grams:"]
        for ngram in level:
            logprob, backoff = model[ngram]
            tail = f"\t{backoff:.7f}" * (n < order)
            lines.append(f"{logprob:.7f}\t{' '.join(ngram)}{tail}")
    return "\n".join([*lines, "", "\\end\\", ""])


def opened(model, order=None):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.arpa").write_text(as_arpa(model, order), "utf-8")
        return alm.open(Path(folder, "in.arpa"))


def listed(model):
    """An opened model as the ARPA file of it reads."""
    with tempfile.TemporaryDirectory() as folder:
        model.export(Path(folder, "out.arpa"))
        return plain.parse_arpa(Path(folder, "out.arpa").read_text("utf-8"))


def smoothed(text, order):
    return plain.kneser_ney(plain.count([text], order), order)


@st.composite
def models(draw, orders=(1, 2, 3, 4)):
    """Sound models that no smoothing gives: back-offs above 1, full contexts, any n-grams cut."""
    order, rng = draw(st.sampled_from(orders)), random.Random(draw(st.integers(0, 1 << 30)))
    seen = plain.count([draw(plain.documents)], order)
    share = rng.choice([0.3, 1])
    ngrams = closure(g for g in sorted(seen) if len(g) == 1 or rng.random() < share)
    after, model = followers(sorted(ngrams | {("<unk>",)})), {("<s>",): (-99, 0)}
    after[()].remove("<s>")
    for h in sorted(after, key=len):
        full = len(after[h]) == len(after[()])
        masses, left = (
            [rng.uniform(0.05, 1) for _ in after[h]],
            0 if full else rng.uniform(0.05, 0.9),
        )
        for word, mass in zip(after[h], masses, strict=True):
            model[*h, word] = math.log10((1 - left) * mass / sum(masses)), 0
        if not full:
            lower = 1 - sum(probability(model, h[1:], word) for word in after[h])
            model[h] = model[h][0], math.log10(left / lower)
    return model
