"""Training a model of class n-grams."""

import os
from pathlib import Path
from typing import Any

from alm.api.changing import DEFAULT_ORDER
from alm.api.model import Model, open
from alm.api.opening import form_of
from alm.api.outputs import output_format, write_model
from alm.api.recipe import Recipe
from alm.api.training import Corpora
from alm.formats.word_classes import read_classes
from alm.model.backoff import BackoffModel
from alm.model.types.class_counts import count_text, regroup
from alm.ngrams.trie import check_order
from alm.runtime.errors import DataError
from alm.runtime.files import PathLike
from alm.smoothing.choice import choose
from alm.smoothing.estimate import estimate
from alm.smoothing.evidence import Evidence
from alm.text.corpus import (
    Reading,
    as_paths,
    find_corpora,
    read_blocks,
)
from alm.text.settings import TextSettings


def classlm(
    out: PathLike,
    inputs: Corpora = (),
    *,
    word_classes: PathLike,
    text: str | None = None,
    order: int | None = None,
    smoothing: str | None = None,
    format: str | None = None,
    **options: Any,
) -> Model:
    """Write a model of class n-grams, from one store's counts or from files, folders or `text`.

    `options` are the reading and text options. Returns the model with its classes applied.
    """
    paths, reading = as_paths(inputs), Reading.take(options)
    format = output_format(out, format, [*paths, word_classes])
    if order is not None:
        check_order(order)
    method = choose(smoothing=smoothing)
    classes = read_classes(word_classes)
    if len(paths) == 1 and text is None and Path(paths[0]).is_file() and form_of(paths[0]):
        with open(paths[0]).snapshot() as source:
            if (order or 0) > source.order:
                raise DataError(f"{os.fspath(paths[0])} has order {source.order}; give the text")
            settings = source.settings.for_adding(**options) if options else source.settings
            method = choose(source.smoothing, smoothing=smoothing)
            words = source.counts_up_to(order or source.order)
        if words is None:
            raise DataError(f"{os.fspath(paths[0])} holds no counts; give a store or the text")
        counts, spellings = regroup(words, classes, settings)
    else:
        sources = find_corpora(paths, text, reading)
        settings = TextSettings.from_options(**options)
        blocks = read_blocks(sources, "counting", paragraphs=settings.paragraphs)
        counts, spellings = count_text(blocks, classes, settings, order or DEFAULT_ORDER)
    # Short n-grams of classes are all frequent, so discounts that fall back call for no notice.
    arrays = estimate(Evidence.of(counts, method), method)
    model = BackoffModel(counts.vocabulary, *arrays, spellings, settings)
    write_model(model, out, format)
    return Model(model, settings, recipe=Recipe(word_classes=classes))
