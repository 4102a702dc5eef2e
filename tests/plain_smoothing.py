"""Every smoothing method on dictionaries, a context at a time, straight from its formula."""

import math
from collections import Counter, defaultdict

import plain

EPSILON = 3e-6


def katz_ratio(c, r, n):
    k = next((k for k in range(7, 0, -1) if r[k + 1]), 0)
    if n == 1 or c > k or not r[1] or (common := (k + 1) * r[k + 1] / r[1]) == 1:
        return 1
    turing = (c + 1) * r[c + 1] / (c * r[c])
    ratio = (turing - common) / (1 - common)
    return ratio if turing <= 1 and EPSILON < ratio < 1 else 1


def fraction(name, c, total, q, v, r, n, backoff):
    """An n-gram's share, as (numerator, denominator)."""
    y = r[1] / (r[1] + 2 * r[2]) if r[1] and r[2] else 0.5
    if name == "mkneserney":
        d = [0.5, 1, 1.5]
        if r[1] and r[2] and r[3] and (r[4] or not backoff):
            closed = [k - (k + 1) * y * r[k + 1] / r[k] for k in (1, 2, 3)]
            d = closed if min(closed) > 0 else d
        return c - d[min(c, 3) - 1], total
    pairs = total * (total + 1)
    return {
        "kneserney": (c - y, total),
        "cdiscount": (c - y, total),
        "wittenbell": (c, total + q),
        "goodturing": (c * katz_ratio(c, r, n), total),
        "ndiscount": (c, total * (1 if q == v else (pairs + 2 * q) / (pairs + q * (1 - q)))),
        "addsmooth": (c + 1, total + v),
        "mle": (c, total),
    }[name]


def estimate(counts, order, name, backoff, least=(1,)):
    """{n-gram: (log10 p, log10 back-off)}. `least` is the cut-off of each order."""
    raw = {ngram: count for ngram, (count, _) in counts.items() if ngram != ("<s>",)}
    taken, kneser_ney = dict(raw), name.endswith("kneserney")
    if kneser_ney:
        preceders = Counter(ngram[1:] for ngram in raw)
        taken |= {g: preceders[g] for g in raw if len(g) < order and g[0] != "<s>"}
    interpolates = not backoff and (kneser_ney or name in ("wittenbell", "cdiscount"))
    words = {ngram[0] for ngram in raw if len(ngram) == 1} | {"<unk>"}
    listed = {g for g in raw if len(g) == 1 or raw[g] >= least[min(len(g), len(least)) - 1]}
    p, bows = {(): 1 / len(words)}, {}
    for n in range(1, order + 1):
        contexts = defaultdict(dict)
        for ngram in (g for g in taken if len(g) == n):
            contexts[ngram[:-1]][ngram] = taken[ngram]
        r = Counter(c for followers in contexts.values() for c in followers.values())
        for context, followers in contexts.items():
            sizes = sum(followers.values()), len(followers), len(words)
            parts = {g: fraction(name, c, *sizes, r, n, backoff) for g, c in followers.items()}
            if n == 1 and name == "addsmooth":
                parts.setdefault(("<unk>",), (1, sizes[0] + len(words)))
            extra = 0
            while name != "mle" and not interpolates and len(parts) < len(words):
                if sum(a / (z + extra) for a, z in parts.values()) <= 1 - EPSILON:
                    break
                extra += 1
            f = {g: a / (z + extra) for g, (a, z) in parts.items()}
            if kneser_ney and interpolates:
                f = {g: share for g, share in f.items() if g in listed}
            weight = max(1 - sum(f.values()), 0) if interpolates or n == 1 else 0
            kept = [(w,) for w in words] if n == 1 else [g for g in f if g in listed]
            p |= {g: f.get(g, 0) + weight * p[g[1:]] for g in kept}
            if n > 1 and kept:
                left, lower = 1 - sum(p[g] for g in kept), 1 - sum(p[g[1:]] for g in kept)
                if lower < EPSILON:
                    p |= {g: p[g] / (1 - left) for g in kept}
                else:
                    bows[context] = left / lower
    p["<s>",] = 0
    return {g: (_log(p[g]), _log(bows.get(g, 1))) for g in p if g}


def _log(value):
    return math.log10(value) if value > 1e-12 else -99


def distributions(model):
    """The probability of every word after every context."""
    words = [ngram[0] for ngram in model if len(ngram) == 1]
    order = max(map(len, model))
    return {
        context: {word: 10 ** plain.logprob(model, context, word) for word in words}
        for context in [(), *(ngram for ngram in model if len(ngram) < order)]
    }


def assert_sound(model):
    """Every context sums to 1, and every n-gram has its prefix and its suffix."""
    for context, words in distributions(model).items():
        assert abs(sum(words.values()) - 1) < 2e-5, context
    assert all(g[1:] in model and g[:-1] in model for g in model if len(g) > 1)
