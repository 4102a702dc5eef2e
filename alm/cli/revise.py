"""The commands that change a text in places: `fixcase`, `correct`, `disambig` and `segment`."""

import sys
from collections.abc import Iterable
from typing import Annotated, Any

from typer import Option

import alm
from alm.api.revising import ERROR_RATE, THRESHOLD
from alm.cli.app import command
from alm.cli.model_options import model_options
from alm.cli.options import ModelArgument, TextArguments, TextOption, reading_options, text_sources
from alm.cli.terminal import print_json, print_line
from alm.cli.text_options import text_options
from alm.runtime.report import make_way_for_results
from alm.text.passages import Revision

ChangesOption = Annotated[
    bool, Option("--json", help="Print JSON. Each line gives an object, with its changes.")
]
_GROUPS = model_options, reading_options, text_options


@command(reading_options, text_options, example='alm fixcase lm.db --text "he was born in may"')
def fixcase(
    model: ModelArgument,
    paths: TextArguments = None,
    text: TextOption = None,
    keep_unknown: Annotated[
        bool, Option("--keep-unknown", help="Never take a word that the model lacks for a name.")
    ] = False,
    json: ChangesOption = False,
    **options: Any,
) -> None:
    """Restore the case of a text, and change nothing else."""
    sources = text_sources(paths, text, options)
    _print(alm.open(model, **options).iter_fixcase(sources, keep_unknown=keep_unknown), json, text)


@command(*_GROUPS, example='alm correct lm.db --text "about fifteen minuets from here"')
def correct(
    model: ModelArgument,
    paths: TextArguments = None,
    text: TextOption = None,
    error_rate: Annotated[
        float,
        Option(metavar="SHARE", help="The share of wrong words to expect; more changes more."),
    ] = ERROR_RATE,
    json: ChangesOption = False,
    **options: Any,
) -> None:
    """Correct misspelt words, and real words that do not fit their context."""
    sources = text_sources(paths, text, options)
    _print(alm.open(model, **options).iter_correct(sources, error_rate=error_rate), json, text)


@command(*_GROUPS, example="alm disambig lm.db book.txt --restore ё")
def disambig(
    model: ModelArgument,
    paths: TextArguments = None,
    text: TextOption = None,
    map: Annotated[
        str | None,
        Option(metavar="FILE", help="On each line: a word, then alternatives with p(word|each)."),
    ] = None,
    restore: Annotated[
        str | None,
        Option(metavar="LETTERS", help="In place of a map, put back these letters: ё, or éèê."),
    ] = None,
    logmap: Annotated[bool, Option("--logmap", help="The map's numbers are log10.")] = False,
    scale: Annotated[
        bool, Option("--scale", help="The map's numbers are p(alternative|word).")
    ] = False,
    lm_weight: Annotated[
        float, Option(metavar="W", help="What the model's log probabilities are multiplied by.")
    ] = 1.0,
    posteriors: Annotated[
        bool,
        Option("--posteriors", help="Take each token's likeliest alternative, not the best path."),
    ] = False,
    json: ChangesOption = False,
    **options: Any,
) -> None:
    """Replace each token with the best of its listed alternatives."""
    sources = text_sources(paths, text, options)
    revisions = alm.open(model, **options).iter_disambig(
        sources,
        map,
        restore=restore,
        logmap=logmap,
        scale=scale,
        lm_weight=lm_weight,
        posteriors=posteriors,
    )
    _print(revisions, json, text)


@command(*_GROUPS, example="alm segment lm.db transcript.txt")
def segment(
    model: ModelArgument,
    paths: TextArguments = None,
    text: TextOption = None,
    marks: Annotated[
        str | None,
        Option(metavar="TOKENS", help="What may be hidden inside a sentence.", show_default=","),
    ] = None,
    ends: Annotated[
        str | None,
        Option(metavar="TOKENS", help="What may be hidden at its end.", show_default=". ? !"),
    ] = None,
    end_threshold: Annotated[
        float, Option(metavar="P", help="End a sentence where that is more probable than this.")
    ] = THRESHOLD,
    punctuate: Annotated[bool, Option(help="Write the marks, or only break the lines.")] = True,
    json: ChangesOption = False,
    **options: Any,
) -> None:
    """Put sentence ends and punctuation back in unbroken text, and print a sentence a line."""
    sources = text_sources(paths, text, options)
    revisions = alm.open(model, **options).iter_segment(
        sources, marks=marks, ends=ends, end_threshold=end_threshold, punctuate=punctuate
    )
    _print(revisions, json, text)


def _print(revisions: Iterable[Revision], json: bool, given: str | None) -> None:
    """Files come out with their own line ends; the string `given` with --text gets one."""
    make_way_for_results()
    for revision in revisions:
        if json:
            for text, changes in revision.lines():
                print_json({"text": text, "changes": [change._asdict() for change in changes]})
        elif sys.stdout.isatty() or given is not None:
            for line in revision.text.removesuffix("\n").split("\n"):
                print_line(line.removesuffix("\r"))
        else:
            sys.stdout.write(revision.text)
