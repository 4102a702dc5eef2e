"""Adding text to a store, and taking it out again."""

from collections.abc import Iterable
from typing import Any

from alm.api.changing import change_store
from alm.api.cluster import Scheduler, counting_on
from alm.api.model import Model
from alm.api.opening import COUNT_FILES, form_of
from alm.api.outputs import check_output
from alm.api.smoothing_options import SmoothingOptions
from alm.ngrams.counts import MAX_COUNT
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import PathLike, extension
from alm.text.corpus import Reading, as_paths, find_corpora
from alm.text.fingerprints import Content
lazy from alm.api.merging import holds_counts, unmerging

type Corpora = PathLike | Iterable[PathLike]


def train(
    store: PathLike,
    corpora: Corpora = (),
    *,
    text: str | None = None,
    order: int | None = None,
    arpa: PathLike | None = None,
    weight: int = 1,
    again: bool = False,
    scheduler: Scheduler = None,
    **options: Any,
) -> Model:
    """Create the store from files, folders or `text`, or add them to it.

    With a new `.arpa` name for `store`, only that file is written. `order` is 3 for a new store.
    `options` are the reading and text options, and those of `Model.smooth`. If an input is left
    out because it was edited since it was added, the others go in and SkippedError is raised.
    With `scheduler`, a Dask scheduler's address or a `Client`, its workers count the text.
    """
    check_weight(weight)
    contents = _contents(corpora, text, reading := Reading.take(options))
    for source in (content.source for content in contents):
        if source.is_file and not source.in_folder and extension(source.path) in COUNT_FILES:
            raise DataError(f"{source.name} is named as a count file; add it with `alm merge`")
    smoothing = SmoothingOptions.take(options, reading)
    if arpa is not None:
        check_output(arpa, "arpa", [content.source.path for content in contents])
    with counting_on(scheduler, lambda intake: intake.add_texts(contents, weight, again)) as plan:
        return change_store(store, plan, options, order=order, arpa=arpa, smoothing=smoothing)


def forget(
    store: PathLike,
    corpora: Corpora = (),
    *,
    text: str | None = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> Model:
    """Subtract sources that the store holds, given with the content that they had."""
    if form_of(store) != "db":
        raise DataError(f"{store} is not a store; the store comes first")
    reading, paths = Reading.take(options), as_paths(corpora)
    if merged := [path for path in paths if holds_counts(path)]:
        if len(merged) < len(paths) or text is not None:
            raise UsageError(f"{merged[0]} holds counts; forget texts and counts in two commands")
        return change_store(store, unmerging(store, merged), options, scrub=True)
    contents = _contents(paths, text, reading)
    with counting_on(scheduler, lambda intake: intake.forget_texts(contents)) as plan:
        return change_store(store, plan, options, scrub=True)


def check_weight(weight: int) -> None:
    if not isinstance(weight, int) or not 1 <= weight <= MAX_COUNT:
        raise UsageError(f"the weight must be a whole number from 1 to {MAX_COUNT:,}")


def _contents(corpora: Corpora, text: str | None, reading: Reading) -> list[Content]:
    return [Content(source) for source in find_corpora(corpora, text, reading)]
