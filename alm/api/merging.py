"""Adding other stores and count files to a store, and taking them out again."""

import hashlib
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from alm.api.changing import change_store
from alm.api.containers import provenance
from alm.api.model import Model
from alm.api.opening import form_of, open_holder
from alm.api.outputs import check_output
from alm.api.smoothing_options import SmoothingOptions
from alm.api.training import check_weight
from alm.container.passwords import take_password, using_password
from alm.formats import count_files
from alm.formats.count_files import CountFile, at_order
from alm.formats.count_list import CountList, Imported, as_counts
from alm.model.source import ModelSource
from alm.ngrams.counts import Counts
from alm.runtime import memory
from alm.runtime.arrays import Array
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import STANDARD_STREAM, PathLike, display_name, extension
from alm.runtime.report import notice
from alm.runtime.spills import spill_path, spilling
from alm.smoothing.choice import DEFAULT
from alm.store.intake import TEXT, Intake
from alm.store.ledger import Entry
from alm.text.corpus import Reading, as_paths
from alm.text.options import MODES
from alm.text.settings import TextSettings

_MODELS = ("db", "alm")


def merge(
    store: PathLike,
    inputs: PathLike | Iterable[PathLike],
    *,
    order: int | None = None,
    arpa: PathLike | None = None,
    weight: int = 1,
    again: bool = False,
    **options: Any,
) -> Model:
    """Add stores, containers with counts, count files and folders of these to the store.

    A new store takes its order, settings and smoothing from the first store among the inputs, or
    else from the first file. `options` are the text options and those of `Model.smooth`. If an
    input is left out because it overlaps the store, the others go in and SkippedError is raised.
    """
    if "password" in options or "password_file" in options:
        with using_password(take_password(options)):
            return merge(
                store, inputs, order=order, arpa=arpa, weight=weight, again=again, **options
            )
    check_weight(weight)
    smoothing = SmoothingOptions.take(options, Reading())
    with ExitStack() as spools:
        found = Inputs(store, as_paths(inputs), spools)
        if arpa is not None:
            check_output(arpa, "arpa", found.paths)
        inherited = None
        if not Path(store).is_file() or not Path(store).stat().st_size:
            inherited, order, options = found.beginning(order, options)
            smoothing = replace(smoothing, start=found.smoothing)
        plan = partial(found.add_to, weight=weight, again=again)
        return change_store(
            store, plan, options, order=order, arpa=arpa, inherited=inherited, smoothing=smoothing
        )


def holds_counts(path: PathLike) -> bool:
    """Whether a file is one that `merge` takes, as opposed to a text."""
    if path == STANDARD_STREAM or not Path(path).is_file():
        return False
    named = extension(path) in count_files.EXTENSIONS or count_files.is_web_1t(Path(path))
    return named or form_of(path) in _MODELS


def unmerging(store: PathLike, inputs: Sequence[PathLike]) -> Callable[[Intake], None]:
    """A plan that subtracts inputs which were merged. They must be files."""
    return Inputs(store, inputs, ExitStack()).take_from


class Inputs:
    def __init__(self, store: PathLike, paths: Sequence[PathLike], spools: ExitStack) -> None:
        if not paths:
            raise UsageError("no input was given")
        self.models: list[Path] = []
        self.paths: list[Path] = []
        self.smoothing = DEFAULT
        """The first model's, once `beginning` has read it."""
        self._piped: list[CountFile] = []
        self._first: CountList | None = None
        for given in paths:
            if given == STANDARD_STREAM or Path(given).is_fifo() or Path(given).is_char_device():
                self._piped.append(_spooled(given, spools))
                continue
            for path in count_files.files_in(given, (*_MODELS, *count_files.EXTENSIONS)):
                if Path(store).exists() and path.samefile(store):
                    if not Path(given).is_dir():
                        raise DataError(f"{given} is the store itself")
                else:
                    self.paths.append(path)
        forms = {path: form_of(path) for path in self.paths}
        self.models = [path for path in forms if forms[path] in _MODELS]
        others = [path for path in forms if forms[path] not in _MODELS]
        for path in others:
            if forms[path] and extension(path) != "ngrams":
                raise _no_counts(path)
            if extension(path) == "alm":
                open_holder(path)  # says what is wrong with it
        self.files = count_files.grouped(others) + self._piped
        if not self.models and not self.files:
            raise DataError("there is nothing to merge in the input")

    def beginning(
        self, order: int | None, options: dict[str, Any]
    ) -> tuple[TextSettings | None, int, dict[str, Any]]:
        """The inherited settings, the order and the text options of a new store."""
        if self.models:
            with _counted(self.models[0]) as (source, _):
                self.smoothing = source.smoothing
                return source.settings, order or source.order, options
        self._first = listed = self.files[0].listed(order)
        given = any(options.get(mode) for mode in MODES)
        if not given and count_files.implied_settings(listed).mode == "pretokenized":
            notice(f"{listed.name} has no class tokens, so the store is --pretokenized; see --raw")
            options = {**options, "pretokenized": True}
        return None, order or max(len(listed.levels), 1), options

    def add_to(self, intake: Intake, weight: int, again: bool) -> None:
        # The same counts may come as a store and as a file, which the ledger cannot tell.
        copies: dict[str, Path] = {}

        def read(path: Path, source: ModelSource) -> Counts:
            counts = _counts_of(source)
            if self.files and not again:
                copies[_digest(counts)] = path
            return counts.truncated(intake.order)

        for path in self.models:
            with _counted(path, intake) as (source, entries):
                before = len(intake.added)
                intake.add_counts(str(path), entries, partial(read, path, source), weight, again)
                if len(intake.added) == before and self.files:
                    read(path, source)
        for file in self.files:
            imported, entry = self._imported(file, intake)
            if entry.digest in copies:
                notice(f"{file.name}: holds the counts of {copies[entry.digest]}; skipped")
            elif not again and file not in self._piped and _was_edited(entry, intake):
                intake.refusals.append(
                    f"{file.name} was skipped: it has changed since it was merged. "
                    "Run `alm forget` on its old content first, or add it as well with --again"
                )
            else:
                intake.add_counts(file.name, [entry], partial(_told, file, imported), weight, again)

    def take_from(self, intake: Intake) -> None:
        for path in self.models:
            with _counted(path, intake) as (source, entries):
                _subtract(str(path), entries, _counts_of(source).truncated(intake.order), intake)
        for file in self.files:
            imported, entry = self._imported(file, intake)
            _subtract(file.name, [entry], imported.counts, intake)

    def _imported(self, file: CountFile, intake: Intake) -> tuple[Imported, Entry]:
        listed, self._first = self._first or file.listed(intake.order), None
        imported = as_counts(listed, intake.settings)
        counts, casings = imported.counts, imported.counts.casings
        markers = counts.word_counts[[counts.vocabulary.bos, counts.vocabulary.eos]]
        name = file.name if file in self._piped else str(file.location)
        # The digest finds the counts in any format; to forget them, the head must match as well.
        digest = _digest(counts)
        entry = Entry(
            name.encode(errors="backslashreplace").decode(),
            file.kind,
            digest,
            _hashed(digest.encode(), counts.documents, *casings.columns),
            sum(path.stat().st_size for path in file.paths),
            documents=int(counts.counts[0]),
            sentences=counts.sentences,
            words=int(counts.word_counts.sum(dtype=np.int64) - markers.sum(dtype=np.int64)),
            cut_off=imported.cut_off,
        )
        return replace(imported, counts=at_order(counts, intake.order, file.name)), entry


@contextmanager
def _counted(path: Path, intake: Intake | None = None) -> Iterator[tuple[ModelSource, list[Entry]]]:
    """One state of a model with counts, and its ledger. It must suit any intake given."""
    with open_holder(path).snapshot() as source:
        if not (stored := provenance(source)):
            raise _no_counts(path)
        if intake and (conflict := intake.settings.conflict(source.settings)):
            raise DataError(f"{path} was counted with other settings than the store: {conflict}")
        if intake and source.order < intake.order:
            raise count_files.too_low(str(path), source.order, intake.order)
        yield source, stored[1]


def _counts_of(source: ModelSource) -> Counts:
    counts = source.counts()
    assert counts
    if counts.trie.suffixes.min() < 0:
        raise DataError("an input is damaged: an n-gram's suffix is missing; see `alm verify`")
    return counts


def _no_counts(path: PathLike) -> DataError:
    return DataError(f"{path} holds probabilities and no counts to merge; use `alm mix`")


def _told(file: CountFile, imported: Imported) -> Counts:
    if imported.cut_off:
        notice(f"{file.name}: its counts were cut off, so some of its text's n-grams are missing")
    if imported.raised:
        notice(
            f"{file.name}: {imported.raised:,} count(s) were below the sum of the longer n-grams "
            "that hold them, and were raised to it"
        )
    return imported.counts


def _was_edited(entry: Entry, intake: Intake) -> bool:
    known = any(e.digest == entry.digest for e in intake.ledger.find(digest=entry.digest))
    return not known and any(e.kind != TEXT for e in intake.ledger.find(name=entry.name))


def _subtract(name: str, entries: Sequence[Entry], counts: Counts, intake: Intake) -> None:
    """The store must hold every source of the counts, each the same number of times over."""
    weights: dict[tuple[str, str, str | None], int] = {}
    for entry in entries:
        key = entry.digest, entry.head, entry.field
        weights[key] = weights.get(key, 0) + entry.weight
    held, times = [], set()
    for (digest, *rest), weight in weights.items():
        own = [e for e in intake.ledger.find(digest=digest) if [e.head, e.field] == rest]
        held += own
        times.add(divmod(sum(entry.weight for entry in own), weight))
    if not held:
        raise DataError(
            f"{name}: the store holds no such counts; forgetting needs them as they were merged"
        )
    (weight, remainder), *others = times
    if others or remainder:
        raise DataError(
            f"{name}: the store does not hold all its sources alike; forget their texts one by one"
        )
    intake.subtract_counts(held, counts, weight)


def _digest(counts: Counts) -> str:
    """The same for the same counts, whatever format they came in."""
    trie, words = counts.trie, " ".join(counts.vocabulary.words).encode()
    return _hashed(words, trie.words, trie.first, counts.counts[1:])


def _hashed(start: bytes, *columns: Array) -> str:
    digest = hashlib.sha256(start)
    for column in columns:
        narrow = not len(column) or max(column.max(), -column.min()) < 1 << 31
        for at in memory.slices(len(column)):
            digest.update(np.ascontiguousarray(column[at], "<i4" if narrow else "<i8").data)
    return digest.hexdigest()


def _spooled(path: PathLike, spools: ExitStack) -> CountFile:
    """A pipe's content as a file, since it is looked at before it is read."""
    name = display_name(path)
    copy = spools.enter_context(spill_path())
    with copy.open("wb") as out, ExitStack() as opened:
        piped = path == STANDARD_STREAM
        source = sys.stdin.buffer if piped else opened.enter_context(Path(path).open("rb"))
        with spilling():
            shutil.copyfileobj(source, out)
            out.flush()
    if form_of(copy) == "arpa":
        raise _no_counts(name)
    kind = count_files.kind_of(copy, name)
    if kind == "map" or form_of(copy):
        raise DataError(f"{name}: a map, a store or a container must be given as a file")
    return CountFile(name, kind, [copy])
