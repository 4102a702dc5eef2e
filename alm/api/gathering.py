"""Counting into a temporary store, which is never written to a database."""

import os
from contextlib import ExitStack
from typing import Any

from alm.api.changing import DEFAULT_ORDER
from alm.api.held import Held
from alm.api.merging import Inputs
from alm.api.model import Model
from alm.api.training import Corpora
from alm.ngrams.trie import check_order
from alm.runtime.errors import DataError
from alm.store.intake import Intake
from alm.text.corpus import Reading, as_paths, find_sources
from alm.text.fingerprints import Content
from alm.text.settings import TextSettings

_WORD_SETTINGS = ("keep_case", "good_words", "bad_words", "only_good", "unknown_word")


def gather(
    corpora: Corpora = (), *, counted: Corpora = (), order: int | None = None, **options: Any
) -> Model:
    """What `train` makes of `corpora` and `merge` of `counted`, for as long as it is in use.

    Every input is counted, even if another has the same content. `options` are the reading and
    text options. Count files alone keep their words as they are, but for the word lists; as with
    an ARPA file, only their own classes then apply to queries.
    """
    if order is not None:
        check_order(order)
    contents = [Content(source) for source in find_sources(corpora, Reading.take(options))]
    with ExitStack() as spools:
        inputs, inherited = None, None
        if paths := as_paths(counted):
            inputs = Inputs(os.devnull, paths, spools)
            inherited, order, options = inputs.beginning(order, options)
        settings = (
            inherited.for_adding(**options) if inherited else TextSettings.from_options(**options)
        )
        as_written = not (contents or inherited)
        lists = {name: getattr(settings, name) for name in _WORD_SETTINGS}
        counting = TextSettings("pretokenized", **lists) if as_written else settings
        intake = Intake(None, counting, order or DEFAULT_ORDER)
        if inputs:
            inputs.add_to(intake, weight=1, again=True)
    if contents:
        intake.add_texts(contents, weight=1, again=True)
    if not (counts := intake.change()):
        raise DataError("there is nothing to count in the input")
    if as_written and settings.mode == "raw":
        settings = TextSettings.for_words(counts.vocabulary.words).for_query(
            **{**options, "raw": True}
        )
    return Model(Held(counts, settings, intake.added), settings)
