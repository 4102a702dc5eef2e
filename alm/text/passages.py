"""Text that is to be changed in places and otherwise kept, line ends and JSON records included."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from alm.runtime.arrays import Floats, Ints, offsets_of
from alm.runtime.report import Advance
from alm.runtime.threads import batched
from alm.text.corpus import Block, Source, packed
from alm.text.interning import gather, padded, spans_of
from alm.text.json_lines import record_text
from alm.text.lines import BLOCK_BYTES, canonical_lines
from alm.text.paragraphs import unwrap

_LINE_MARK = re.compile(rb"(?m)^\xef\xbb\xbf")
_JSON_STRING = re.compile(rb'("(?:[^"\\]++|\\.)*+")(\s*:)?')


@dataclass(frozen=True, eq=False)
class Passage:
    original: bytes
    """Whole lines in UTF-8, or the texts of JSON records, each with an LF added."""
    text: bytes
    """The same as an encoder takes it, with every offset unchanged."""
    documents: Ints
    """The offsets at which one starts; for JSON Lines, those of all the records."""
    records: Sequence[tuple[bytes, bytes, bytes]] = ()
    """Each record's line: what is before its text's string, that string, and what is after."""


@dataclass(frozen=True, eq=False)
class Edits:
    """Bytes `starts[i] : ends[i]` become `strings[which[i]]`. The spans ascend and do not meet."""

    starts: Ints
    ends: Ints
    strings: Sequence[str]
    which: Ints
    probabilities: Floats | None = None

    @classmethod
    def none(cls) -> Edits:
        nowhere = np.zeros(0, np.int64)
        return cls(nowhere, nowhere, (), nowhere)


class Change(NamedTuple):
    """`old` stood at `start:end`, counted in characters of the line as it was given."""

    start: int
    end: int
    old: str
    new: str
    probability: float | None


class Line(NamedTuple):
    text: str
    """What a line, or a record's text, became; without the line end."""
    changes: list[Change]


@dataclass(frozen=True, eq=False)
class Revision:
    """A few megabytes of text at most, unless a line is longer, with what was changed in it."""

    passage: Passage
    edits: Edits

    @property
    def text(self) -> str:
        if not self.passage.records:
            return self._edited.decode()
        parts = []
        for (before, string, after), line in zip(self.passage.records, self.lines(), strict=True):
            new = json.dumps(line.text, ensure_ascii=False).encode() if line.changes else string
            parts += [before, new, after]
        return b"".join(parts).decode()

    def lines(self) -> Iterator[Line]:
        """One for each line or record that was read."""
        original, edits = self.passage.original, self.edits
        if self.passage.records:
            edges = np.append(self.passage.documents, len(original))
        else:
            edges = offsets_of(np.array(list(map(len, original.splitlines(True))), np.int64))
        firsts = np.append(np.searchsorted(edits.starts, edges[:-1]), len(edits.starts))
        characters = offsets_of(np.frombuffer(original, np.uint8) & 0xC0 != 0x80)
        origins = np.repeat(characters[edges[:-1]], np.diff(firsts))
        changes = list(
            map(
                Change,
                (characters[edits.starts] - origins).tolist(),
                (characters[edits.ends] - origins).tolist(),
                (original[a:b].decode() for a, b in zip(edits.starts, edits.ends, strict=True)),
                map(edits.strings.__getitem__, edits.which.tolist()),
                [None] * len(origins)
                if edits.probabilities is None
                else edits.probabilities.round(6).tolist(),
                strict=True,
            )
        )
        growth = offsets_of(self._new_spans[1] - self._new_spans[0] - (edits.ends - edits.starts))
        edges = np.maximum.accumulate(edges + growth[firsts])
        for (start, stop), own in zip(pairwise(edges), pairwise(firsts), strict=True):
            text = self._edited[start:stop].decode().removesuffix("\n")
            yield Line(
                text if self.passage.records else text.removesuffix("\r"), changes[slice(*own)]
            )

    @cached_property
    def _new_spans(self) -> tuple[Ints, Ints]:
        """Where each edit's string stands when all strings follow the original."""
        _, starts, ends = spans_of(self.edits.strings)
        size = len(self.passage.original)
        return starts[self.edits.which] + size, ends[self.edits.which] + size

    @cached_property
    def _edited(self) -> bytes:
        original, edits = self.passage.original, self.edits
        starts, ends = np.zeros((2, 2 * len(edits.which) + 1), np.int64)
        starts[2::2], ends[:-1:2], ends[-1] = edits.ends, edits.starts, len(original)
        starts[1::2], ends[1::2] = self._new_spans
        return gather(padded(original + "".join(edits.strings).encode()), starts, ends)


def read_passages(
    sources: Sequence[Source], advance: Advance | None = None, *, paragraphs: bool = False
) -> Iterator[Passage]:
    """Small sources are joined, since each passage has a fixed cost that dwarfs a short file's."""
    passages = _of_sources(sources, advance, paragraphs)
    if len(sources) == 1:
        yield from passages
        return
    for _, alike in groupby(passages, _line_ends):
        yield from map(_joined, batched(alike, lambda one: 2 * len(one.text), BLOCK_BYTES))


def _line_ends(passage: Passage) -> object:
    """Equal for passages that may be joined. A last CR could pair with the next one's LF."""
    return object() if passage.original.endswith(b"\r") else b"\r\n" in passage.original


def _joined(passages: list[Passage]) -> Passage:
    starts = offsets_of(np.array([len(one.text) for one in passages]))[:-1]
    return Passage(
        b"".join(one.original for one in passages),
        b"".join(one.text for one in passages),
        np.concatenate([one.documents + at for one, at in zip(passages, starts, strict=True)]),
        [record for one in passages for record in one.records],
    )


def _of_sources(
    sources: Sequence[Source], advance: Advance | None, paragraphs: bool
) -> Iterator[Passage]:
    """A source that another follows gets a last line end if it has none."""
    for number, source in enumerate(sources, 1):
        chunks = source.chunks(advance)
        blocks: Iterable[bytes] = filter(
            None, canonical_lines(chunks, source.name, source.reading.encoding, verbatim=True)
        )
        if number < len(sources):
            blocks = (block if block[-1] in b"\r\n" else block + b"\n" for block in blocks)
        if source.reading.field is None:
            yield from _of_lines(blocks, paragraphs)
        else:
            yield from _of_records(blocks, source.reading.field, source.name, paragraphs)


def _cleaned(block: bytes) -> bytes:
    block = block.replace(b"\r\n", b" \n").replace(b"\r", b"\n").replace(b"\0", b" ")
    if codecs.BOM_UTF8 in block:
        block = _LINE_MARK.sub(b"   ", block)
    return block if block.endswith(b"\n") else block + b"\n"


def _of_lines(blocks: Iterable[bytes], paragraphs: bool) -> Iterator[Passage]:
    held = bytearray()

    def cleaned() -> Iterator[bytes]:
        for block in blocks:
            held.extend(block)
            yield _cleaned(block)

    texts = unwrap(cleaned()) if paragraphs else cleaned()
    for number, joined in enumerate(packed(map(Block, texts))):
        text = joined.text
        original = bytes(held[: len(text)])
        del held[: len(text)]
        yield Passage(original, text, np.zeros(int(number == 0), np.int64))


def _of_records(
    blocks: Iterable[bytes], field: str, name: str, paragraphs: bool
) -> Iterator[Passage]:
    number = 0
    for block in blocks:
        records, originals, texts = [], [], []
        for line in block.splitlines(True):
            number += 1
            if (line := line.removeprefix(codecs.BOM_UTF8)).strip():
                records.append(_around_text(line, field, name, number))
                originals.append(json.loads(records[-1][1] or '""').encode() + b"\n")
                text = _cleaned(originals[-1])
                texts.append(b"".join(unwrap([text])) if paragraphs else text)
        if records:
            starts = offsets_of(np.array(list(map(len, texts))))[:-1]
            yield Passage(b"".join(originals), b"".join(texts), starts, records)


def _around_text(line: bytes, field: str, name: str, number: int) -> tuple[bytes, bytes, bytes]:
    """The text's string is the one that the record's text goes with when it is emptied."""
    text = record_text(line, field, name, number)
    for found in _JSON_STRING.finditer(line) if text != b"\n" else ():
        if not found[2] and len(found[1]) > len(text):
            before, after = line[: found.start()], line[found.end() :]
            if record_text(before + b'""' + after, field, name, number) == b"\n":
                return before, found[1], after
    return line, b"", b""
