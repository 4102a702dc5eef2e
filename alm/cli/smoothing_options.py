"""The options that choose a smoothing."""

from pathlib import Path
from typing import Annotated

from typer import Option


def smoothing_options(
    smoothing: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The smoothing method. One of mkneserney, kneserney, wittenbell, goodturing, "
            "cdiscount, ndiscount, addsmooth and mle. Naming one resets the other smoothing "
            "options.",
            show_default="mkneserney, or the store's",
        ),
    ] = None,
    backoff: Annotated[
        bool | None,
        Option(
            "--backoff/--interpolate",
            help="Use shorter contexts for unseen n-grams only, or for all where the method can.",
            show_default="interpolate",
        ),
    ] = None,
    discount: Annotated[
        float | None,
        Option(metavar="D", help="What cdiscount takes off a count.", show_default="estimated"),
    ] = None,
    delta: Annotated[
        float | None, Option(metavar="D", help="What addsmooth adds to a count.", show_default="1")
    ] = None,
    srilm_unk: Annotated[
        bool | None,
        Option(
            "--srilm-unk/--no-srilm-unk",
            help="Give the unigram mass left over to unseen words alone, as SRILM does.",
            show_default=False,
        ),
    ] = None,
    tune: Annotated[
        list[Path] | None,
        Option(metavar="TEXT", help="Fit to this held-out file or folder. May be repeated."),
    ] = None,
) -> None:
    """The options of `SmoothingOptions`."""
