"""Corpora: files, folders, standard input and strings, as blocks of text cut into documents."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from stat import S_ISREG
from typing import Any

from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import STANDARD_STREAM, PathLike, display_name, extension, read_chunks
from alm.runtime.report import Advance, notice, progress
from alm.runtime.threads import batched
from alm.text import lines
from alm.text.paragraphs import unwrap
lazy from alm.text.json_lines import record_text

TEXT_EXTENSIONS = ("txt", "text", "log")
JSON_EXTENSIONS = ("jsonl", "ndjson")

_BINARY_MODELS = (b"SQLite format 3\0", b"\x89ALM", b"mmap lm http")
_ARPA_HEAD = re.compile(
    rb"^(\xef\xbb\xbf)?\\data\\\s+(ngram\s+1\s*=|ad=\d)[^\\]*\\(1-grams|words):",
    re.MULTILINE,
)
_CONTROLS = bytes([*range(9), *range(14, 27), *range(28, 32)])
_HEAD_BYTES = 4096


@dataclass(frozen=True)
class Reading:
    """How files are read. Unlike text settings, these say nothing about the model."""

    encoding: str = "utf-8"
    field: str | None = None
    """Read JSON Lines, with each record's text under this key."""
    ext: Sequence[str] = ()
    """The extensions to take from folders."""

    @classmethod
    def take(cls, options: dict[str, Any]) -> Reading:
        """From those of the keyword options that are its own, which it removes."""
        return cls(
            **{key: options.pop(key) for key in ("encoding", "field", "ext") if key in options}
        )

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError:
            raise UsageError(f"unknown encoding {self.encoding!r}") from None


@dataclass(frozen=True)
class Block:
    text: bytes
    """Whole lines, as `Encoder.encode` takes them."""
    documents: Sequence[int] = ()
    """The lines of `text`, from 0, at which a document starts."""


@dataclass(frozen=True)
class Source:
    """One file, standard input, or a string."""

    path: PathLike
    reading: Reading = Reading()
    text: str | None = None
    in_folder: bool = False

    @classmethod
    def of_text(cls, text: str) -> Source:
        return cls("the text", text=text)

    @property
    def name(self) -> str:
        return display_name(self.path)

    @property
    def is_file(self) -> bool:
        """Whether it can be read more than once, and found again by its path."""
        return self.size is not None

    @cached_property
    def size(self) -> int | None:
        """The bytes on disk when first asked, if it is a file."""
        if self.text is None and self.path != STANDARD_STREAM:
            with suppress(OSError):
                status = os.stat(self.path)  # noqa: PTH116 - making a Path costs more than this
                return status.st_size if S_ISREG(status.st_mode) else None
        return None

    def chunks(self, advance: Advance | None = None) -> Iterator[bytes]:
        """The source's own bytes, decompressed."""
        if self.text is not None:
            return iter([utf8(self.text)])
        return self._refusing_others(read_chunks(self.path, lines.BLOCK_BYTES, advance))

    def content(self, advance: Advance | None = None) -> Iterator[bytes]:
        """The whole source in the canonical form of `alm.text.lines`."""
        return lines.canonical_lines(self.chunks(advance), self.name, self.reading.encoding)

    def blocks(
        self, content: Iterable[bytes] | None = None, *, paragraphs: bool = False
    ) -> Iterator[Block]:
        """The documents in `content`, which is by default all of this source."""
        content = self.content() if content is None else content
        if self.reading.field is None:
            texts: Iterable[bytes] = (
                text if text.endswith(b"\n") else text + b"\n" for text in content if text
            )
            texts = unwrap(texts) if paragraphs else texts
            found: Iterable[Block] = (
                Block(text, () if number else (0,)) for number, text in enumerate(texts)
            )
        else:
            found = _json_blocks(content, self.name, self.reading.field, paragraphs)
        told = False
        for block in found:
            if b"\0" in block.text:
                if not told:
                    notice(f"{self.name}: NUL bytes were read as spaces")
                told, block = True, Block(block.text.replace(b"\0", b" "), block.documents)
            yield block

    def _refusing_others(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        if self.reading.field is None and extension(self.path) in JSON_EXTENSIONS:
            raise DataError(f"{self.name} is JSON Lines: name the key of the text with --field")
        first = next(chunks, b"")
        head = first[:_HEAD_BYTES]
        if head.startswith(_BINARY_MODELS) or (b"\\data\\" in head and _ARPA_HEAD.search(head)):
            raise DataError(f"{self.name} is a model or a database, not a text")
        controls = len(head) - len(head.translate(None, _CONTROLS))
        if 10 * controls > len(head) and b"\0" not in "a".encode(self.reading.encoding):
            raise DataError(f"{self.name} is binary; if it is UTF-16 text, add --encoding utf-16")
        return chain([first], chunks)


def find_sources(paths: PathLike | Iterable[PathLike], reading: Reading) -> list[Source]:
    """The files that the paths name, with folders opened at every depth."""
    default = TEXT_EXTENSIONS if reading.field is None else (*JSON_EXTENSIONS, "json")
    return [
        Source(file, reading, in_folder=file != path)
        for path in as_paths(paths)
        for file in find_files(path, reading.ext or default)
    ]


def find_corpora(
    paths: PathLike | Iterable[PathLike], text: str | None, reading: Reading
) -> list[Source]:
    """What there is to count: as `find_sources`, and then the text."""
    sources = find_sources(paths, reading) + ([] if text is None else [Source.of_text(text)])
    if not sources:
        raise UsageError("no corpus was given")
    return sources


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def find_files(path: PathLike, extensions: Sequence[str]) -> list[PathLike]:
    """The path itself or, for a folder, its visible files with these extensions, sorted."""
    if path == STANDARD_STREAM:
        return [path]
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on an over-long name
        raise DataError(f"{path}: no such file or folder")
    if not Path(path).is_dir():
        return [path]
    listed = [extensions] if isinstance(extensions, str) else extensions
    wanted = [name.strip(". ").lower() for names in listed for name in names.split(",")]
    # By name at each depth: a separator sorts before all that a name can hold.
    files = sorted(
        _visible_files(path), key=lambda file: os.path.normcase(file).replace(os.sep, "\0")
    )
    endings = tuple(f".{name}" for name in wanted)
    found: list[PathLike] = [
        file
        for file in files
        if "*" in wanted or file.lower().endswith(endings) or extension(file) in wanted
    ]
    kinds = " or ".join(endings)
    if not found:
        raise DataError(f"{path} holds no {kinds} file; name other extensions with --ext")
    if len(found) < len(files) and extensions in (TEXT_EXTENSIONS, (*JSON_EXTENSIONS, "json")):
        notice(f"{path}: left out {len(files) - len(found)} file(s) not named {kinds}; see --ext")
    return found


def total_size(sources: Sequence[Source]) -> int | None:
    """The bytes on disk, which a progress bar counts, if they can be known."""
    if all(source.is_file for source in sources):
        return sum(source.size or 0 for source in sources)
    return None


def read_blocks(sources: Sequence[Source], label: str, *, paragraphs: bool) -> Iterator[Block]:
    """The documents of one source after another, under a progress bar with this label."""
    with progress(label, total_size(sources)) as advance:
        for source in sources:
            yield from source.blocks(source.content(advance), paragraphs=paragraphs)


def packed(blocks: Iterable[Block]) -> Iterator[Block]:
    """The same text with small blocks joined, so that many small files cost no more than one."""
    for held in batched(blocks, lambda block: 2 * len(block.text), lines.BLOCK_BYTES):
        yield _joined(held)


def utf8(text: str) -> bytes:
    """Under an ASCII locale, an argument's other bytes reach Python as lone surrogates."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        raise DataError("the text holds half of a surrogate pair") from None


def _joined(blocks: list[Block]) -> Block:
    if len(blocks) == 1:
        return blocks[0]
    documents: list[int] = []
    line = 0
    for block in blocks:
        documents += [line + start for start in block.documents]
        line += block.text.count(b"\n")
    return Block(b"".join(block.text for block in blocks), documents)


def _visible_files(folder: PathLike) -> Iterator[str]:
    """As strings, since making a Path costs more than reading a small file."""

    def refuse(error: OSError) -> None:
        raise DataError(f"{error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        start = str(Path(parent, "_"))[:-1]
        yield from (start + name for name in names if not name.startswith("."))


def _json_blocks(
    content: Iterable[bytes], name: str, field: str, paragraphs: bool
) -> Iterator[Block]:
    number = 0
    for chunk in content:
        records = []
        for line in chunk.splitlines():
            number += 1
            if line.strip():
                text = record_text(line, field, name, number)
                records.append(Block(b"".join(unwrap([text])) if paragraphs else text, (0,)))
        if records:
            yield _joined(records)
