"""Tokens written out as text: a sentence a line, or a JSON list of sentences for each line."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from alm.runtime.arrays import Array, Bools, Bytes, Ints
from alm.runtime.threads import blocks
from alm.text.interning import PADDING, extended, gather, padded, spans_of
from alm.text.tokens import BOS_FORM, Tokens

type Spell = Callable[[list[str]], list[str]]


class Fragments:
    """Numbered pieces of output. Each opens with a separator of one byte, which can be omitted."""

    def __init__(self, fragments: Iterable[str]) -> None:
        self.count = 0
        self._data: Array = np.zeros(0, np.uint8)
        self._offsets: Array = np.zeros(1, np.int64)
        data, _, ends = spans_of(fragments)
        self._store(data, ends)

    def add(self, words: Sequence[str], separator: str = " ") -> None:
        """Add a fragment for each word, which holds no CR."""
        data = padded("\r".join(["", *words]).encode())
        starts = np.flatnonzero(data == ord("\r"))
        data[starts] = ord(separator)
        self._store(data, np.append(starts, len(data) - PADDING)[1:])

    def _store(self, data: Bytes, ends: Ints) -> None:
        size = int(self._offsets[self.count])
        self._data = extended(self._data, size, data)
        self._offsets = extended(self._offsets, self.count + 1, ends + size)
        self.count += len(ends)

    def join(self, ids: Ints, bare: Bools) -> bytes:
        """The fragments end to end; those marked `bare` come without their separator."""
        parts = []
        for start, stop in blocks(0, len(ids), 1 << 15):  # few enough to stay in cache
            some = ids[start:stop].astype(np.intp)
            starts = self._offsets.take(some) + bare[start:stop]
            parts.append(gather(self._data, starts, self._offsets[1:].take(some)))
        return b"".join(parts)


class LineWriter:
    """Writes the tokens of one encoder. `spell` says how its forms are to be shown.

    Once it has learnt the forms of some tokens, any thread may write them, while it learns more.
    """

    def __init__(self, spell: Spell) -> None:
        self._spell = spell
        self._fragments = Fragments(("", "\n"))

    def learn(self, forms: list[str]) -> None:
        self._fragments.add(self._spell(forms[self._fragments.count :]))

    def write(self, tokens: Tokens) -> bytes:
        return self._fragments.join(tokens.ids, _after(tokens.ids == BOS_FORM))


class JsonWriter:
    """Like `LineWriter`, with a list of sentences for each line of input.

    `indented`, they are the items of one list, less the empty ones, and must be `enclosed`.
    """

    _OPEN, _CLOSE, _SHIFT = 0, 1, 2

    def __init__(self, spell: Spell, indented: bool = False) -> None:
        self._spell, self._indent = spell, f"\n{' ' * 12}" * indented
        self._fragments = Fragments(
            (",\n    [", "\n    ]", ",\n        [", "\n        ]")
            if indented
            else ("[", "]\n", ",[", "]")
        )

    @staticmethod
    def enclosed(blocks: Iterable[bytes]) -> Iterator[bytes]:
        filled = filter(None, blocks)
        yield b"[" + next(filled, b"")[1:]
        yield from filled
        yield b"\n]\n"

    def learn(self, forms: list[str]) -> None:
        quoted = json.JSONEncoder(ensure_ascii=False).encode
        new = self._spell(forms[self._fragments.count - self._SHIFT :])
        self._fragments.add([self._indent + word for word in map(quoted, new)], ",")

    def write(self, tokens: Tokens) -> bytes:
        lines = np.unique(tokens.lines) if self._indent else tokens.lines
        edges = np.repeat(lines, 2)[1:-1]
        brackets = np.tile([self._OPEN, self._CLOSE], len(lines) - 1)
        ids = np.insert(tokens.ids + self._SHIFT, edges, brackets)
        first = _after((ids == self._OPEN) | (ids == BOS_FORM + self._SHIFT))
        return self._fragments.join(ids, first & (ids != self._CLOSE))


def _after(marked: Bools) -> Bools:
    return np.concatenate([[False], marked])[: len(marked)]


_FIRST_IN_LINE = re.compile(r"(?m)^([^\w\n]*)([^\W\d_])")
_FIRST_IN_LIST = re.compile(r'(\[\s*(?:"(?:\\.|[^\w"\\])+",\s*)*")([^\W\d_])')


def capitalized(block: bytes, *, json: bool) -> bytes:
    """Written sentences, one a line or as JSON lists, each with a capital on its first word."""
    first = _FIRST_IN_LIST if json else _FIRST_IN_LINE
    return first.sub(lambda found: found[1] + found[2].title(), block.decode()).encode()
