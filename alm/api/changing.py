"""The one way in which a store is created or changed: wholly, or not at all."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from alm.api.model import Model
from alm.api.opening import form_of
from alm.api.outputs import EXTENSIONS, check_output, tell_text_options
from alm.api.smoothing_options import SmoothingOptions
from alm.formats.arpa_writer import write_arpa
from alm.model.backoff import BackoffModel
from alm.ngrams.counts import Counts
from alm.ngrams.statistics import Statistics
from alm.ngrams.trie import check_order
from alm.runtime.errors import DataError, SkippedError, UsageError
from alm.runtime.files import STANDARD_STREAM, PathLike, compression, drafting, extension, writing
from alm.runtime.threads import together
from alm.smoothing.estimate import tell_of_fallback
from alm.smoothing.evidence import Evidence
from alm.store import ledger, rewrite, update
from alm.store.connection import remove_stale_journals, reporting
from alm.store.counts import CountStore
from alm.store.create import write_counts
from alm.store.file import StoreFile
from alm.store.intake import Intake
from alm.text.corpus import JSON_EXTENSIONS, TEXT_EXTENSIONS
from alm.text.settings import TextSettings

DEFAULT_ORDER = 3
type Plan = Callable[[Intake], None]


def change_store(
    store: PathLike,
    plan: Plan,
    options: Mapping[str, Any],
    *,
    order: int | None = None,
    arpa: PathLike | None = None,
    inherited: TextSettings | None = None,
    scrub: bool = False,
    smoothing: SmoothingOptions | None = None,
) -> Model:
    """Let `plan` fill an intake, and apply that to the store, which is created if need be.

    `options` are text options. A new store's settings are those, on top of any `inherited`.
    `plan` runs again if another process meanwhile creates the store, or adds the same text.
    """
    smoothing = SmoothingOptions({}) if smoothing is None else smoothing
    if order is not None:
        check_order(order)
    if arpa is not None:
        check_output(arpa, "arpa", [store])
    if _is_new(store):
        settings = (
            inherited.for_adding(**options) if inherited else TextSettings.from_options(**options)
        )
        intake = Intake(None, settings, order or DEFAULT_ORDER)
        if model := _create(store, plan, intake, arpa, smoothing):
            return _finished(model, intake)
    if (form := form_of(store)) != "db":
        raise DataError(
            f"{store} is not a store; the store comes first, as in `alm train lm.db text.txt`"
            if form is None
            else f"{store} exists, and has no counts that can be added to in place; name a new "
            "file, then use `alm mix`, or `alm merge` for a container with counts"
        )
    intake = _change(store, plan, options, order, arpa, scrub, smoothing)
    return _finished(Model(StoreFile(Path(store).resolve()), intake.settings), intake)


def _is_new(store: PathLike) -> bool:
    if Path(store).exists() and not (Path(store).is_file() and not Path(store).stat().st_size):
        return False
    others = {*EXTENSIONS, *TEXT_EXTENSIONS, *JSON_EXTENSIONS} - {"db"}
    misnamed = extension(store) in others or compression(store) or store == STANDARD_STREAM
    if misnamed and extension(store) != "arpa":
        raise UsageError(f"{os.fspath(store)} is no name for a store; use one such as lm.db")
    return True


def _create(
    store: PathLike, plan: Plan, intake: Intake, arpa: PathLike | None, asked: SmoothingOptions
) -> Model | None:
    """None if the name was taken meanwhile."""
    smoothing = asked.chosen(asked.start)
    if extension(store) == "arpa":
        if arpa is not None:
            raise UsageError(f"--arpa is for a store, and {store} will be an ARPA file itself")
        with writing(store) as stream:
            model = _estimated(_planned(plan, intake), intake.settings, asked)
            write_arpa(model, stream)
        tell_text_options(intake.settings)
        return Model(model, intake.settings)

    remove_stale_journals(store)
    with ExitStack() as files:
        # Both outputs are opened first, so that a bad path fails before the work.
        out = files.enter_context(writing(arpa)) if arpa is not None else None
        draft = files.enter_context(drafting(store))
        counts = _planned(plan, intake)
        smoothing = asked.tuned(smoothing, lambda: counts, intake.settings)
        statistics = Statistics.of(counts)

        def write_store() -> None:
            with reporting(store):
                settings = {**intake.settings.to_json(), "smoothing": smoothing.to_json()}
                write_counts(draft.stream, counts, statistics, settings, intake.added, draft.sync)
            draft.sync()

        def write_model() -> None:
            if out:
                write_arpa(
                    BackoffModel.estimate(counts, intake.settings, statistics, smoothing), out
                )
                out.flush()
            else:
                tell_of_fallback(
                    Evidence.of(counts, smoothing, statistics).counts_of_counts, smoothing
                )

        together(write_store, write_model)
        if not draft.claim():
            return None
    if out:
        tell_text_options(intake.settings)
    return Model(StoreFile(Path(store).resolve()), intake.settings)


def _estimated(counts: Counts, settings: TextSettings, asked: SmoothingOptions) -> BackoffModel:
    smoothing = asked.tuned(asked.chosen(asked.start), lambda: counts, settings)
    return BackoffModel.estimate(counts, settings, smoothing=smoothing)


def _planned(plan: Plan, intake: Intake) -> Counts:
    plan(intake)
    if counts := intake.change():
        return counts
    raise DataError("there is nothing to count in the input")


def _change(
    store: PathLike,
    plan: Plan,
    options: Mapping[str, Any],
    order: int | None,
    arpa: PathLike | None,
    scrub: bool,
    asked: SmoothingOptions,
) -> Intake:
    def planned(source: CountStore) -> tuple[Intake, Counts | None]:
        if order not in (None, source.order):
            raise DataError(f"{store} has order {source.order}, not {order}; leave out --order")
        asked.chosen(source.smoothing)
        intake = Intake(source.connection, source.settings.for_adding(**options), source.order)
        plan(intake)
        return intake, intake.change()

    file = StoreFile(Path(store))
    with ExitStack() as after, ExitStack() as files:
        out = files.enter_context(writing(arpa)) if arpa is not None else None
        # Counting needs no lock. It is done again only if another writer took the same text.
        with file.counts_snapshot() as source:
            intake, change = planned(source)
        if change or intake.removed or asked:
            source = files.enter_context(file.transaction())
            same = (source.order, source.settings) == (intake.order, intake.settings)
            if not same or not intake.ledger.holds_for(source.connection):
                intake, change = planned(source)
            _apply(source, intake, change, asked, out, after)
            if scrub:
                update.scrub(source.connection)
        elif out:
            write_arpa(files.enter_context(file.counts_snapshot()).whole(), out)
    if out:
        tell_text_options(intake.settings)
    return intake


def _apply(
    store: CountStore,
    intake: Intake,
    change: Counts | None,
    asked: SmoothingOptions,
    out: BinaryIO | None,
    after: ExitStack,
) -> None:
    """A store can be read whole only before it is changed, so what needs all of it comes first."""
    connection, smoothing = store.connection, store.smoothing
    counts = cache(lambda: rewrite.summed(store, change) if change else store.counts())
    if asked:
        smoothing = asked.tuned(asked.chosen(smoothing), counts, intake.settings)
    if out:
        write_arpa(BackoffModel.estimate(counts(), store.settings, smoothing=smoothing), out)
        out.flush()
    if change and rewrite.is_quicker(store, change):
        rewrite.rewrite(store, counts(), after)
    elif change:
        counts.cache_clear()
        update.add_counts(connection, change, intake.settings)
    ledger.remove_entries(connection, intake.removed.values())
    ledger.add_entries(connection, intake.added)
    if asked:
        store.set_smoothing(smoothing)
    if intake.added and not out:
        tell_of_fallback(store.counts_of_counts(), smoothing)


def _finished(model: Model, intake: Intake) -> Model:
    if intake.refusals:
        raise SkippedError(*intake.refusals)
    return model
