"""Writing a model in the form that a name asks for, and never over something that matters."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from alm.api.containers import pack, provenance
from alm.api.count_outputs import COUNT_FORMATS
from alm.api.opening import form_of
from alm.container.options import Packing
from alm.container.passwords import password_unused
from alm.formats.arpa_writer import write_arpa
from alm.model.respelled import Respelled
from alm.model.source import ModelSource
from alm.ngrams.statistics import Statistics
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import STANDARD_STREAM, PathLike, compression, drafting, extension, writing
from alm.runtime.report import notice
from alm.store.connection import remove_stale_journals, reporting
from alm.store.create import write_counts, write_probabilities
from alm.text.settings import TextSettings
from alm.text.tokens import UNK


def _write_store(source: ModelSource, stream: BinaryIO) -> None:
    # A store of counts spells its words as its text did.
    stored = None if isinstance(source, Respelled) else provenance(source)
    if stored and (counts := source.counts()):
        write_counts(stream, counts, Statistics.of(counts), *stored)
    else:
        write_probabilities(stream, source.whole())


def _write_arpa(source: ModelSource, stream: BinaryIO) -> None:
    omits_unk = isinstance(source, Respelled) and source.omits_unk
    write_arpa(model := source.whole(), stream, omits_unk)
    if omits_unk:
        notice(
            "the vocabulary is closed: KenLM warns and scores an unknown word -100, "
            "and pocketsphinx and SRILM give it no probability"
        )
    elif (spelling := model.spellings[model.vocabulary.unk]) != UNK:
        others = "" if spelling == "<UNK>" else "KenLM, pocketsphinx, "
        notice(f"{others}IRSTLM and SRILM take {spelling} for an ordinary word, not for {UNK}")


FORMATS: dict[str, Callable[[ModelSource, BinaryIO], None]] = {
    "arpa": _write_arpa,
    "db": _write_store,
    **COUNT_FORMATS,
}
EXTENSIONS = (*FORMATS, "alm")


def output_format(out: PathLike, format: str | None, inputs: Iterable[PathLike] = ()) -> str:
    """The format to write, once it is clear that `out` may be written."""
    chosen = format or ("arpa" if out == STANDARD_STREAM else extension(out))
    if (chosen := chosen.lower().removeprefix(".")) not in EXTENSIONS:
        raise UsageError(
            f"unknown format {format!r}; choose from {', '.join(EXTENSIONS)}"
            if format
            else f"{out}: end the name with .{', .'.join(EXTENSIONS)}, or give --format"
        )
    check_output(out, chosen, inputs)
    return chosen


def check_output(out: PathLike, format: str, inputs: Iterable[PathLike]) -> None:
    if format == "db" and (out == STANDARD_STREAM or compression(out)):
        raise UsageError("a store must be a plain file")
    if out == STANDARD_STREAM:
        return
    if Path(out).is_dir():
        raise DataError(f"cannot write {out}: it is a folder")
    target = Path(out).resolve()
    if any(Path(path).name == Path(out).name and Path(path).resolve() == target for path in inputs):
        raise DataError(f"{out} is an input too; name another output")
    if Path(out).is_file() and Path(out).stat().st_size:
        if any(Path(path).is_file() and target.samefile(path) for path in inputs):
            raise DataError(f"{out} is an input too; name another output")
        if (form := form_of(out)) == "db" or format == "db":
            kind = "a store" if form == "db" else "in the way of a new store"
            raise DataError(f"{out} exists and is {kind}; delete it, or name another output")
        if format not in (form, extension(out)):
            raise DataError(f"{out} exists and is no .{format} file; name another output")


def write_model(
    source: ModelSource,
    out: PathLike,
    format: str,
    packing: Packing | None = None,
    hints: bool = True,
) -> None:
    """`format` comes from `output_format`. `hints` say what else the file's reader needs."""
    (packing := packing or Packing()).check_format(format)
    if format == "alm":
        return pack(source, out, packing)
    if password_unused():
        raise UsageError(f"a .{format} file cannot have a password; write a container (.alm)")
    if format == "db":
        remove_stale_journals(out)
        with drafting(out) as draft, reporting(out):
            FORMATS[format](source, draft.stream)
            if not draft.claim():
                raise DataError(f"{out} was created by another program meanwhile")
    else:
        with writing(out) as stream:
            FORMATS[format](source, stream)
    if format == "map" and hints:
        notice("a map holds ids, not words: keep it with a .vocab that is exported alike")
    if format == "arpa" and hints:
        tell_text_options(source.settings)


def tell_text_options(settings: TextSettings) -> None:
    """An ARPA file holds no settings, so the user must give them with it."""
    as_read = replace(settings, keep_case=False) == TextSettings.for_words(())
    if settings != TextSettings(mode="pretokenized") and not as_read:
        notice(f"for the same scores from the ARPA file, use: {shlex.join(settings.as_flags())}")
