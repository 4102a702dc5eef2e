"""Testing a model of any form for damage, and for distributions that do not sum to 1."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alm.api.opening import Holder, form_of, is_arpa, open_holder
from alm.container.passwords import PasswordNeededError, take_password, using_password
from alm.formats.arpa_reader import ArpaModel, Flaw, read_arpa_leniently
from alm.model.backoff import BackoffModel
from alm.model.source import ModelSource
from alm.runtime.errors import DataError, refuse_unknown
from alm.runtime.files import PathLike
from alm.store.counts import CountStore
from alm.store.file import StoreFile
from alm.store.verify import derived_problems, file_problems, is_complete, read_all
from alm.tasks.verify import Verification, count_problems, sum_problems


def verify(path: PathLike, **options: Any) -> Verification:
    """Like `Model.verify`, and also for a model that is too damaged to open.

    `password` or `password_file` opens an encrypted container.
    """
    if "password" in options or "password_file" in options:
        with using_password(take_password(options)):
            return verify(path, **options)
    refuse_unknown(options)
    arpa = is_arpa(path)
    if not arpa and not form_of(path) and Path(path).suffix not in (".db", ".alm"):
        open_holder(path)  # says what else the file is
    try:
        return verify_holder(read_arpa_leniently(path)[0] if arpa else open_holder(path))
    except PasswordNeededError:
        raise
    except DataError as error:
        return Verification([str(error)])


def verify_holder(holder: Holder) -> Verification:
    result = Verification()
    try:
        if isinstance(holder, StoreFile):
            result.problems += file_problems(holder.path)
        if result.ok:
            with holder.snapshot() as source:
                _verify_source(source, result)
    except DataError as error:
        result.problems.append(str(error))
    return result


def _verify_source(source: ModelSource, result: Verification) -> None:
    source.check()
    flaws: Sequence[Flaw] = source.flaws if isinstance(source, ArpaModel) else ()
    for flaw in flaws:
        (result.notes if flaw.harmless else result.problems).append(flaw.message)
    store = source if isinstance(source, CountStore) else None
    counts, derived = read_all(store) if store else (source.counts(), {})
    if counts:
        result.problems += count_problems(counts, complete=bool(store and is_complete(store)))
        if store and counts.trie.suffixes.min() >= 0 and counts.counts.min() >= 0:
            result.problems += derived_problems(store, counts, derived)
        del derived
        if not result.ok:
            return
    if store and counts:
        model = BackoffModel.estimate(counts, store.settings, smoothing=store.smoothing)
    else:
        model = source.whole()
    problems, result.largest_error = sum_problems(model)
    result.problems += problems
