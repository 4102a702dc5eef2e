"""Putting a model of any form into a container."""

from dataclasses import asdict
from typing import Any

from alm.api.held import Held
from alm.container.options import Packing
from alm.container.reader import Container
from alm.container.writer import Contents, write_container
from alm.model.estimated import Estimated, Reduced, reestimate
from alm.model.limits import Limits
from alm.model.respelled import Respelled
from alm.model.source import ModelSource
from alm.ngrams.case_hints import CaseHints
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import STANDARD_STREAM, PathLike, compression, writing
from alm.runtime.memory import keep_off_disk
from alm.runtime.report import notice
from alm.store.counts import CountStore
from alm.store.ledger import Entry, find_entries

# The arrays of one n-gram, on its way from a store to a container.
_PACKING_BYTES = 40


def provenance(source: ModelSource) -> tuple[dict[str, Any], list[Entry]] | None:
    """The stored settings and the ledger that go with a model's counts, if it has counts."""
    if isinstance(source, Respelled):
        return provenance(source.origin)
    if isinstance(source, Estimated):
        # Counts that were cut down would give other probabilities than these, if smoothed again.
        stored = None if source.limits.drops_counts else provenance(source.origin)
        changed = {"order": source.order, "smoothing": source.smoothing.to_json()}
        return stored and ({**stored[0], **changed}, stored[1])
    if isinstance(source, Held):
        return source.stored_settings, source.entries
    if isinstance(source, CountStore):
        return source.stored_settings, find_entries(source.connection)
    if isinstance(source, Container) and source.has_counts:
        try:
            return source.stored_settings, [Entry(**row) for row in source.ledger()]
        except TypeError:
            raise DataError("the container is damaged: its ledger is malformed") from None
    return None


def container_of(source: ModelSource | None) -> Container | None:
    """The container that a model is, or was made from."""
    while isinstance(source, Respelled | Estimated | Reduced | Held):
        source = source.origin
    return source if isinstance(source, Container) else None


def pack(source: ModelSource, out: PathLike, packing: Packing) -> None:
    if out != STANDARD_STREAM and compression(out):
        raise UsageError("a container must be a plain file; make it small with --compress")
    old = container_of(source)
    if password := packing.chosen_password(old.password if old else None):
        sizes = source.describe()["ngrams"] if isinstance(source, CountStore) else []
        keep_off_disk(_PACKING_BYTES * sum(sizes))
    if password and not (packing.encrypt or packing.aes or packing.password):
        notice(f"{out} is encrypted with the password in use; --no-encrypt writes it plain")
    stored = provenance(source)
    if packing.counts and not stored:
        raise DataError("--counts: this model holds probabilities alone, or is cut by limits")
    if isinstance(source, CountStore):
        source = reestimate(source, Limits())  # reads the counts once, for the model and the hints
    model = source.whole()
    hints = old.all_case_hints() if old else None
    counts = source.counts() if packing.counts or not old else None
    if isinstance(source, Respelled) and source.lower:
        hints = None
    elif counts and not old and len(counts.casings.nodes):
        hints = CaseHints.of(counts)
    contents = Contents(model, hints)
    if packing.counts and stored:
        contents = Contents(model, hints, counts, list(map(asdict, stored[1])), stored[0])
    metadata = {**(old.metadata if old else {}), **packing.metadata}
    with writing(out) as stream:
        write_container(
            stream, contents, packing, {k: v for k, v in metadata.items() if v}, password
        )
