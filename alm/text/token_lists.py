"""Reading tokens back: lines of them, JSON lists of sentences, or one JSON list of those."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from alm.runtime.errors import DataError
from alm.runtime.files import extension
from alm.text.corpus import JSON_EXTENSIONS, Source
from alm.text.lines import read_lines

_LINE_START = re.compile(rb'\s*(\[\[?"|\[\[\[|\[\[?\]\]?\s*$)')
_ANY_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)+["\]]')
# No line of tokens is indented.
_DOCUMENT_START = re.compile(rb'\s*\[(\[\[|\s*\n[ \t]+[\["]|\s*\n\]\s*\Z)')
_SPACE = re.compile(r"\s*")
_BATCH = 10_000
_EXAMPLE = 'such as [["Hello","World","?"]]'


def opens_like_json(head: bytes) -> bool:
    return bool(_ANY_START.match(head))


def as_line(parts: Iterable[str]) -> bytes:
    text = " ".join(parts).replace("\n", " ").replace("\r", " ").replace("\0", " ")
    return text.encode(errors="replace") + b"\n"


def token_lines(source: Source, json_only: bool, by_sentence: bool) -> Iterator[bytes]:
    """Blocks of lines of tokens with spaces between. The options are `detokenize_files`'s."""
    # Token lists are JSON Lines with no field to name, which `Source.content` would refuse.
    listed = extension(source.path) in JSON_EXTENSIONS
    content = read_lines(source.path, source.reading.encoding) if listed else None
    blocks = (block.text for block in source.blocks(content))
    first, lines_before = next(blocks, b""), 0
    required = json_only or listed or extension(source.path) == "json"
    if not listed and (_DOCUMENT_START.match(first) or (required and _runs_on(first))):
        yield from _document(b"".join([first, *blocks]).decode(), source.name, by_sentence)
        return
    for block in filter(None, chain([first], blocks)):
        if required or b'["' in block or b"[]" in block:
            numbered = enumerate(block.split(b"\n")[:-1], lines_before + 1)
            yield b"".join(_line(line, required, by_sentence, source, n) for n, line in numbered)
        else:
            yield block
        lines_before += block.count(b"\n")


def _runs_on(block: bytes) -> bool:
    """Whether a list opens on the first line and does not end there."""
    line = block.lstrip().partition(b"\n")[0].rstrip()
    return line.startswith(b"[") and line.endswith((b"[", b","))


def _line(line: bytes, required: bool, by_sentence: bool, source: Source, number: int) -> bytes:
    if not (line.strip() if required else _LINE_START.match(line)):
        return line + b"\n"
    try:
        return _sentences(json.loads(line), by_sentence)
    except ValueError, TypeError, RecursionError:
        raise DataError(
            f"{source.name}, line {number}: expected a JSON list of sentences on one line, "
            + _EXAMPLE
        ) from None


def _sentences(listed: Any, apart: bool) -> bytes:
    """A list of sentences, or of one sentence's tokens. TypeError if it is neither."""
    if not isinstance(listed, list) or any(isinstance(item, dict) for item in listed):
        raise TypeError
    texts = [item if isinstance(item, str) else " ".join(item) for item in listed]
    if apart and listed and isinstance(listed[0], list):
        return b"".join(as_line([text]) for text in texts)
    return as_line(texts)


def _document(text: str, name: str, by_sentence: bool) -> Iterator[bytes]:
    """An item at a time, since as Python lists they would take ten times the text's size."""
    decode, at, lines = json.JSONDecoder().raw_decode, text.index("[") + 1, []

    def skipped(at: int) -> int:
        return space.end() if (space := _SPACE.match(text, at)) else at

    try:
        if text.startswith('"', at := skipped(at)):
            item, at = decode(text, text.index("["))
            lines.append(_sentences(item, by_sentence))
        else:
            while text[at] != "]":
                item, end = decode(text, at)
                lines.append(_sentences(item, by_sentence))
                if text[at := skipped(end)] not in ",]":
                    raise ValueError
                at = skipped(at + (text[at] == ","))
                if len(lines) == _BATCH:
                    yield b"".join(lines)
                    lines = []
            at += 1
        if (at := skipped(at)) < len(text):
            raise ValueError
    except (ValueError, TypeError, IndexError, RecursionError) as error:
        line = getattr(error, "lineno", text.count("\n", 0, min(at, len(text) - 1)) + 1)
        raise DataError(
            f"{name}, line {line}: expected one JSON list, of lists of sentences {_EXAMPLE}"
        ) from None
    if lines:
        yield b"".join(lines)
