"""Mixtures, the cache, classes and skips: their perplexities, and what they cost."""

from benchmarks.rows import Row, Timing

HELD_OUT_LINES = 25_000
CACHE = 2000


def run(bench):
    if bench.wants(work := "200 classes from the English store"):
        training = f"alm train out.db {bench.tokens('en')} --pretokenized --order 5"
        ours = f"alm classes {bench.store()} out.classes"
        bench.compare(work, ours, "training, order 5", training, "0.33x", "rm -f out.*")
    if bench.wants("Scoring with a cache") or bench.wants("Scoring with a mixture"):
        _speeds(bench)
    if bench.studies("Perplexity by type of model"):
        _perplexities(bench)


def _models(bench):
    """Of words and of classes, from the English corpus less its last lines, which are held out."""
    tokens = bench.tokens("en")
    with (bench.folder / tokens).open("rb") as lines:
        kept = sum(1 for _ in lines) - HELD_OUT_LINES
    bench.made("held-out.tok", f"tail -n {HELD_OUT_LINES} {tokens} > held-out.tok")
    store = bench.made("most.db", f"head -n {kept} {tokens} | alm train most.db --pretokenized")
    bench.made("most.classes", f"alm classes {store} most.classes")
    classlm = f"alm classlm most-classes.alm {store} --word-classes most.classes"
    return bench.container(store), bench.made("most-classes.alm", classlm)


def _speeds(bench):
    words, classes = _models(bench)
    text = bench.tokens("en")
    parts = f"alm ppl {words} {text}", f"alm ppl {classes} {text} --word-classes most.classes"
    cached = f"{parts[0]} --cache {CACHE}"
    bench.compare("Scoring with a cache, 24M tokens", cached, "without", parts[0], "0.5x")
    if bench.wants(work := "Scoring with a mixture of words and classes, 24M tokens"):
        mixed = f"{parts[0]} --class-model {classes} --word-classes most.classes"
        apart = Timing(sum(bench.time(part).seconds for part in parts))
        bench.add(Row(work, bench.time(mixed), "its parts", apart, "0.5x"))


def _perplexities(bench):
    import alm

    words, classes = (bench.folder / name for name in _models(bench))
    held_out, test = bench.folder / "held-out.tok", bench.folder / bench.tokens("en-test")
    skips = {
        "skips": bench.folder
        / bench.made("most.skips", "alm skips most.alm most.skips held-out.tok")
    }
    with_classes = {"class_model": classes, "word_classes": bench.folder / "most.classes"}
    cache = {"cache": CACHE}
    plain = alm.open(words).ppl(test)
    for name, options, target in (
        ("modified Kneser-Ney alone", {}, ""),
        ("with skips", skips, ""),
        ("with a cache", cache, ""),
        ("with classes", with_classes, ""),
        ("with classes and Bayesian weights", {**with_classes, "bayes": 1}, ""),
        ("with a cache and classes", with_classes | cache, "-10%"),
        ("with a cache, classes and skips", with_classes | cache | skips, ""),
    ):
        mixes = options.keys() & {"cache", "class_model"}
        fitted = alm.open(words, **options).weights(held_out) if mixes else {}
        total = alm.open(words, **options, **fitted).ppl(test)
        assert not total.zeroprobs
        figure = (
            f"{total.ppl:.1f} ({total.ppl / plain.ppl - 1:+.1%}); without OOVs "
            f"{total.ppl_known:.1f} ({total.ppl_known / plain.ppl_known - 1:+.1%})"
        )
        shares = [
            *fitted.get("weights", [])[1:],
            *[fitted.get("cache_weight")] * ("cache" in options),
        ]
        note = f"weights {', '.join(f'{share:.2f}' for share in shares)}" if shares else ""
        bench.show(Row(f"Perplexity by type of model: {name}", None, note, None, target, figure))
