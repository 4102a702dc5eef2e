"""Pruning and mixing, ARPA to ARPA: their speed, and what they do to perplexity."""

from benchmarks.rows import Row

CLEAN = "rm -f out.*"


def run(bench):
    arpa, tokens, test = bench.arpa(), bench.tokens("en"), bench.tokens("en-test")
    # Text from other books: one half to train on, and a quarter each to tune and to test on.
    lines = f"$(wc -l < {test})"
    for name, chosen in (("other", "n <= l / 2"), ("other-dev", "n > l / 2 && n <= l * 3 / 4")):
        bench.made(f"{name}.tok", f"awk -v l={lines} '{{n++}} {chosen}' {test} > {name}.tok")
    bench.made("other-test.tok", f"awk -v l={lines} 'NR > l * 3 / 4' {test} > other-test.tok")
    bench.made("tenth.tok", f"awk 'NR % 25 == 0' {tokens} | cat - {test} > tenth.tok")
    tenth = bench.made("tenth.arpa", bench.lmplz("tenth.tok", 3, "tenth.arpa"))

    # The result is build_binary's time over ours: 0.67x is 1.5 times its time, and 0.53x 1.9.
    for work, command, target in (
        ("Prune by threshold", f"prune {arpa} out.arpa --threshold 1e-8", "0.67x"),
        ("Prune to a size", f"prune {arpa} out.arpa --to-size 1000000", "0.67x"),
        ("Mix with a model a tenth the size", f"mix out.arpa {arpa} {tenth}", "0.53x"),
    ):
        peer = f"build_binary {arpa} out.bin"
        bench.compare(
            f"{work}, ARPA to ARPA", f"alm {command}", "build_binary", peer, target, CLEAN
        )
    _pruning_cost(bench, arpa, test)
    _mixing_gain(bench, arpa)


def _pruning_cost(bench, arpa, test):
    import alm

    if not bench.studies(work := "Perplexity after pruning"):
        return
    model, text = alm.open(bench.folder / arpa), bench.folder / test
    figure = f"{model.perplexity(text):.1f} with {sum(model.info()['ngrams']):,} n-grams"
    bench.show(Row(f"{work}, none", figure=figure))
    for option, value in (
        ("threshold", 1e-8),
        ("threshold", 1e-7),
        ("to_size", 4_000_000),
        ("to_size", 1_000_000),
    ):
        pruned = model.prune(**{option: value})
        figure = f"{pruned.model.perplexity(text):.1f} with {sum(pruned.ngrams):,} n-grams"
        bench.show(Row(f"{work}, {option} {value}", figure=figure))


def _mixing_gain(bench, arpa):
    import alm

    if not bench.studies(work := "Perplexity after mixing"):
        return
    other = bench.made("other.arpa", bench.lmplz("other.tok", 3, "other.arpa"))
    models = [alm.open(bench.folder / name) for name in (arpa, other)]
    dev, test = bench.folder / "other-dev.tok", bench.folder / "other-test.tok"
    bench.show(Row(f"{work}, none", figure=f"{models[0].perplexity(test):.1f}"))
    for name, options in (
        ("linear, equal", {}),
        ("linear, tuned", {"tune": dev}),
        ("Bayesian, tuned", {"tune": dev, "bayes": 2}),
        ("log-linear, tuned", {"tune": dev, "log_linear": True}),
    ):
        mixed = alm.mix(None, models, **options)
        weights = ", ".join(f"{weight:.2f}" for weight in mixed.weights)
        figure = f"{mixed.model.perplexity(test):.1f} with weights {weights}"
        bench.show(Row(f"{work}, {name}", figure=figure))
