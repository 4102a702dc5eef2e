"""The options that make another type of model out of MODEL."""

from typing import Annotated

from typer import Option

WORD_CLASSES = Option(metavar="FILE", help="The classes of a class model, in SRILM's format.")


def model_options(
    mix_with: Annotated[
        list[str] | None,
        Option(metavar="MODEL", help="Interpolate with this model at query time. May be repeated."),
    ] = None,
    mix_script: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Run this Python file, and interpolate with its `model`."),
    ] = None,
    weights: Annotated[
        str | None,
        Option(
            metavar="W,W...",
            help="The weight of each model. MODEL is first, then --mix-with, --mix-script and "
            "--class-model.",
            show_default="equal",
        ),
    ] = None,
    bayes: Annotated[
        int | None,
        Option(metavar="N", help="Scale each weight by how well its model fits the last N words."),
    ] = None,
    cache: Annotated[
        int | None,
        Option(metavar="N", help="Interpolate with the last N tokens of the document."),
    ] = None,
    cache_weight: Annotated[
        float | None, Option(metavar="W", help="The weight of the cache.", show_default="0.05")
    ] = None,
    word_classes: Annotated[str | None, WORD_CLASSES] = None,
    class_model: Annotated[
        str | None,
        Option(
            metavar="MODEL", help="Interpolate with this model, which --word-classes then is for."
        ),
    ] = None,
    skips: Annotated[
        str | None, Option(metavar="FILE", help="Give MODEL the skip probabilities of this file.")
    ] = None,
) -> None:
    """The fields of `ModelOptions`."""
