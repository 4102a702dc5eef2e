"""The commands that make a new model from old ones."""

import inspect
import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

from typer import Argument, Option

import alm
from alm.cli.app import command
from alm.cli.container_options import container_options
from alm.cli.export import FormatOption, OutArgument, limit_options
from alm.cli.options import JsonOption, ModelArgument, reading_options
from alm.cli.terminal import print_json, print_line
from alm.cli.text_options import text_options
from alm.model.reshaping.word_choice import WORD_OPTIONS
from alm.runtime.files import STANDARD_STREAM
from alm.text.corpus import Reading, Source, find_sources
lazy from alm.api.outcome import Outcome


def word_options() -> None:
    """Those of an export's limits that choose words."""


_limits = inspect.signature(limit_options).parameters
word_options.__dict__["__signature__"] = inspect.Signature([_limits[n] for n in WORD_OPTIONS])


@command(
    word_options,
    reading_options,
    text_options,
    container_options,
    example="alm prune lm.arpa small.arpa --threshold 1e-7 --eval test.txt",
)
def prune(
    model: ModelArgument,
    out: OutArgument,
    threshold: Annotated[
        float | None,
        Option(help="Drop each n-gram whose loss raises perplexity by less than this share."),
    ] = None,
    to_size: Annotated[
        int | None,
        Option(metavar="N", help="Keep the N n-grams, of all orders, that matter most."),
    ] = None,
    from_order: Annotated[int, Option(metavar="N", help="The lowest order to prune.")] = 2,
    lowprobs: Annotated[
        bool, Option("--lowprobs", help="Drop the n-grams that backing off would beat.")
    ] = False,
    eval: Annotated[
        str | None, Option(metavar="TEXT", help="Report this text's perplexity before and after.")
    ] = None,
    format: FormatOption = None,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Make a model smaller: by relative entropy, or by dropping words."""
    text = _sources(eval, options)
    outcome = alm.open(model).prune(
        out,
        threshold=threshold,
        to_size=to_size,
        from_order=from_order,
        lowprobs=lowprobs,
        eval=text,
        format=format,
        **options,
    )
    _report(outcome, out, json)


@command(container_options, example="alm sweep lm.arpa swept.arpa")
def sweep(
    model: ModelArgument,
    out: OutArgument,
    format: FormatOption = None,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Drop weak contexts, with the n-grams that start with them."""
    _report(alm.open(model).sweep(out, format=format, **options), out, json)


@command(container_options, example="alm repair broken.arpa sound.arpa")
def repair(
    model: ModelArgument,
    out: OutArgument,
    format: FormatOption = None,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Mend a model so that it loads everywhere and sums to 1, and say what changed."""
    _report(alm.repair(model, out, format=format, **options), out, json)


def _edit_list(help: str) -> Any:
    return Option(metavar="FILE", help=help)


@command(
    container_options, example="alm edit lm.arpa edited.arpa --add phrases.txt --remove banned.txt"
)
def edit(
    model: ModelArgument,
    out: OutArgument,
    add: Annotated[
        str | None, _edit_list("Lines of: log10 probability, tab, n-gram to add or set.")
    ] = None,
    change: Annotated[
        str | None, _edit_list("Lines of: number to add to the log10 probability, tab, n-gram.")
    ] = None,
    remove: Annotated[
        str | None, _edit_list("An n-gram a line. Longer ones that hold it go too.")
    ] = None,
    replace: Annotated[
        str | None, _edit_list("Lines of: n-gram, tab, new n-gram of the same length.")
    ] = None,
    encoding: Annotated[str, Option(help="The encoding of text files.")] = "utf-8",
    format: FormatOption = None,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Add, change, remove and replace listed n-grams."""
    lists = {"add": add, "change": change, "remove": remove, "replace": replace}
    outcome = alm.open(model).edit(out, **lists, encoding=encoding, format=format, **options)
    _report(outcome, out, json)


@command(
    reading_options,
    text_options,
    container_options,
    example="alm mix both.arpa news.arpa chat.db --tune dev.txt",
)
def mix(
    out: OutArgument,
    models: Annotated[list[str], Argument(metavar="MODEL...", help="Two or more, of any form.")],
    weights: Annotated[
        str | None, Option(metavar="W,W...", help="The weight of each model.", show_default="equal")
    ] = None,
    tune: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="Fit to this held-out file or folder. May be repeated."),
    ] = None,
    bayes: Annotated[
        int,
        Option(metavar="N", help="Scale each weight by how well its model fits the last N words."),
    ] = 0,
    bayes_scale: Annotated[
        float | None, Option(help="The power to which --bayes raises that fit.", show_default="1")
    ] = None,
    log_linear: Annotated[
        bool, Option("--log-linear", help="Multiply the models, with the weights as exponents.")
    ] = False,
    format: FormatOption = None,
    json: JsonOption = False,
    **options: Any,
) -> None:
    """Mix several models into one."""
    text = _sources(tune, options)
    outcome = alm.mix(
        out,
        models,
        weights=weights,
        tune=text,
        bayes=bayes,
        bayes_scale=bayes_scale,
        log_linear=log_linear,
        format=format,
        **options,
    )
    _report(outcome, out, json)


def _sources(paths: str | list[str] | None, options: dict[str, Any]) -> list[Source] | None:
    reading = Reading.take(options)
    return find_sources(paths, reading) if paths else None


def _report(outcome: Outcome, out: str, json: bool) -> None:
    """On standard error if the model itself went to standard output."""
    with redirect_stdout(sys.stderr if out == STANDARD_STREAM else sys.stdout):
        if json:
            print_json(outcome.as_dict())
        else:
            for line in _lines(outcome):
                print_line(line)


def _lines(outcome: Outcome) -> list[str]:
    if outcome.changes is not None:
        return [change.message for change in outcome.changes] or ["nothing needed repair"]
    lines = []
    if outcome.weights:
        lines.append(f"weights: {','.join(f'{weight:.4g}' for weight in outcome.weights)}")
    if outcome.edits:
        lines += [f"{kind}: {count}" for kind, count in outcome.edits.items() if count]
    for n, size in enumerate(outcome.ngrams, 1):
        was = f"{outcome.ngrams_before[n - 1]} -> " if outcome.ngrams_before else ""
        lines.append(f"{n}-grams: {was}{size}")
    if (before := outcome.eval_before) and (after := outcome.eval):
        lines.append(
            f"ppl: {before.ppl:.4f} -> {after.ppl:.4f} ({after.ppl / before.ppl - 1:+.2%})"
        )
        if outcome.ngrams_before and outcome.ngrams_before[0] != outcome.ngrams[0]:
            lines.append(
                f"OOVs: {before.oovs} -> {after.oovs}; with fewer words <unk> is likelier, "
                "which flatters the second perplexity"
            )
    return lines
