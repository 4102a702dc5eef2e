"""Text as records, for the commands that give one result for each line or JSON record."""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from alm.runtime.arrays import Ints, offsets_of
from alm.runtime.errors import DataError
from alm.runtime.report import Advance, notice
from alm.text import lines
from alm.text.columns import Column
from alm.text.corpus import Source, utf8
from alm.text.interning import padded
from alm.text.paragraphs import unwrap
lazy from alm.text.json_lines import record_text

_LF, _CR = b"\n\r"
_STRINGS = "the text"


@dataclass(frozen=True, eq=False)
class Records:
    """Consecutive records. One is a line, a line of JSON Lines, or a string out of several."""

    text: bytes
    """As `Encoder.encode` takes it."""
    lines: Ints
    """Record i is the lines `lines[i] : lines[i + 1]` of `text`: one at least."""
    numbers: Ints
    """Where each stands in its source, from 1."""
    sources: Column
    """The name of each one's source."""
    originals: Column | None = None
    """If asked for, each one's bytes in its source, with the line end."""
    newline: bytes = b"\n"
    """LF, as `originals` are encoded."""
    mark: bytes = b""
    """The byte order mark that the first record's source opens with."""

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def texts(self) -> Column:
        """Each record's text, without the last line end."""
        data = padded(self.text)
        edges = np.append(0, np.flatnonzero(data == _LF) + 1)[self.lines]
        return Column(data, edges[:-1], edges[1:] - 1)

    @classmethod
    def joined(cls, parts: list[Records]) -> Records:
        if len(parts) == 1:
            return parts[0]
        originals = [part.originals for part in parts if part.originals is not None]
        return cls(
            b"".join(part.text for part in parts),
            offsets_of(np.concatenate([np.diff(part.lines) for part in parts])),
            np.concatenate([part.numbers for part in parts]),
            Column.stacked(*(part.sources for part in parts)),
            Column.stacked(*originals) if originals else None,
            parts[0].newline,
            parts[0].mark,
        )


def read_records(
    items: Iterable[Source | str], advance: Advance, *, paragraphs: bool, originals: bool = False
) -> Iterator[Records]:
    """Batches of about a block each. A string is one record, and a source has one a line.

    `paragraphs` rejoins wrapped lines within a record, and never two records.
    """
    held: list[Records] = []
    size, newline = 0, b""
    for part in _parts(items, advance, paragraphs, originals):
        if part.newline != (newline := newline or part.newline):
            raise DataError(f"{part.sources[:1].tolist()[0]} has another byte order than the rest")
        held.append(part)
        size += len(part.text)
        if 2 * size >= lines.BLOCK_BYTES:
            yield Records.joined(held)
            held, size = [], 0
    if held:
        yield Records.joined(held)


def _parts(
    items: Iterable[Source | str], advance: Advance, paragraphs: bool, originals: bool
) -> Iterator[Records]:
    count = 0
    for _, run in groupby(items, type):
        strings: list[bytes] = []
        size = 0
        for item in run:
            if isinstance(item, Source):
                yield from _of_source(item, advance, paragraphs, originals)
                continue
            strings.append(utf8(item))
            size += len(strings[-1]) + 1
            if size >= lines.BLOCK_BYTES:
                yield _of_strings(strings, count, paragraphs, originals)
                strings, size, count = [], 0, count + len(strings)
        if strings:
            yield _of_strings(strings, count, paragraphs, originals)
            count += len(strings)


def _of_strings(strings: list[bytes], before: int, paragraphs: bool, originals: bool) -> Records:
    ended = [text if text.endswith((b"\n", b"\r")) else text + b"\n" for text in strings]
    ended = [text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") for text in ended]
    ended = [b"".join(unwrap([text])) for text in ended] if paragraphs else ended
    text = b"".join(lines.canonical_lines([b"".join(ended)], _STRINGS, "utf-8"))
    return Records(
        text.replace(b"\0", b" "),
        offsets_of(np.array([text.count(b"\n") for text in ended])),
        np.arange(len(strings)) + before + 1,
        _repeated(_STRINGS, len(strings)),
        Column.cut(b"".join(strings), offsets_of(np.array(list(map(len, strings)))))
        if originals
        else None,
    )


def _of_source(
    source: Source, advance: Advance, paragraphs: bool, originals: bool
) -> Iterator[Records]:
    chunks, reading = source.chunks(advance), source.reading
    kept = _OriginalLines(reading.encoding)
    chunks = kept.watch(chunks) if originals else chunks
    before, told = 0, False
    for block in lines.canonical_lines(chunks, source.name, reading.encoding):
        if not block:
            continue
        text = block if block.endswith(b"\n") else block + b"\n"
        count = text.count(b"\n")
        places: Ints = np.arange(count)
        sizes: Ints = np.ones(count, int)
        if reading.field is not None:
            text, places, sizes = _fields(text, source, before, paragraphs)
        if b"\0" in text:
            if not told:
                notice(f"{source.name}: NUL bytes were read as spaces")
            text, told = text.replace(b"\0", b" "), True
        own = kept.take(count)[places] if originals else None
        if len(places):
            names = _repeated(source.name, len(places))
            numbers = places + before + 1
            yield Records(text, offsets_of(sizes), numbers, names, own, kept.newline, kept.mark)
        before += count
    if source.text == "":
        yield _of_strings([b""], 0, False, originals)


def _fields(
    block: bytes, source: Source, before: int, paragraphs: bool
) -> tuple[bytes, Ints, Ints]:
    """The text of the JSON records in a block, the line of each, and how many lines it has."""
    field, name = source.reading.field or "", source.name
    found = {
        place: record_text(line, field, name, before + place + 1)
        for place, line in enumerate(block.split(b"\n"))
        if line.strip()
    }
    texts = [b"".join(unwrap([text])) for text in found.values()] if paragraphs else found.values()
    sizes = np.array([text.count(b"\n") for text in texts], int)
    return b"".join(texts), np.array(list(found), int), sizes


def _repeated(name: str, count: int) -> Column:
    data = name.encode(errors="replace")
    return Column(padded(data), np.zeros(count, np.int64), np.full(count, len(data), np.int64))


class _OriginalLines:
    """A source's own bytes, cut at the line ends that `canonical_lines` sees."""

    def __init__(self, encoding: str) -> None:
        self._encoding = codecs.lookup(encoding).name.removesuffix("-sig")
        self._held: list[bytes] = []
        self._opened = False
        self.newline = b"\n"
        self.mark = b""

    def watch(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._held.append(chunk)
            yield chunk

    def take(self, count: int) -> Column:
        """The next lines, which must have been read."""
        data = b"".join(self._held)
        if not self._opened:
            self._open(data)
            data = data[len(self.mark) :]
        width = len(self.newline)
        order = "<" if self.newline[0] else ">"
        units = np.frombuffer(data, f"{order}u{width}", len(data) // width)
        ends = units == _LF
        if b"\r" in data:
            ends |= (units == _CR) & ~np.append(ends[1:], False)
        edges = np.concatenate([[0], (np.flatnonzero(ends) + 1) * width, [len(data)]])[: count + 1]
        self._held = [data[edges[-1] :]]
        return Column.cut(data, edges)

    def _open(self, head: bytes) -> None:
        self._opened, name = True, self._encoding
        if name in ("utf-16", "utf-32"):
            name += "-be" if head.startswith("\ufeff".encode(name + "-be")) else "-le"
        self.newline = "\n".encode(name)
        if name.startswith("utf") and head.startswith("\ufeff".encode(name)):
            self.mark = "\ufeff".encode(name)
