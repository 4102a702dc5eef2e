"""Raw text to tokens and sentences, with the rules run once for each shape of chunk.

A chunk is the text between two spaces. Each distinct chunk is kept as a list of pieces, one for
each of its tokens, so that a text is tokenized by looking up its chunks.
"""

from functools import cached_property

import numpy as np

from alm.runtime.arrays import Array, Bytes, Ints, offsets_of, ranges
from alm.runtime.kernels import kernel_over
from alm.runtime.machine import prefetch
from alm.text import lexicon
from alm.text.classes import INVISIBLE, WORD
from alm.text.classing import classify
from alm.text.fields import Fields, intern_fields
from alm.text.interning import PADDING, Interner, extended, grown
from alm.text.markers import HIDDEN
from alm.text.policy import LONGEST_ADDRESS
from alm.text.roles import LINE_END, role_of
from alm.text.rules import Splitter
from alm.text.sentences import SentenceFinder, role_code
from alm.text.shapes import Shaper, Shapes
from alm.text.spellings import Forms, Spellings, Written

FEW_CHUNKS = 300
"""Up to this many new chunks are quicker split as they are than reduced to shapes."""

# A token's traits are one integer: its role's code, its class, and whether it is a plain word.
_CLASS_SHIFT, _PLAIN = 9, 1 << 8


class _Lists:
    """Lists of rows, numbered as they are added. List i is rows `offsets[i] : offsets[i + 1]`."""

    def __init__(self, *dtypes: type) -> None:
        self.count = 0
        self.offsets: Array = np.zeros(1, np.int32)
        self.columns: list[Array] = [np.zeros(0, dtype) for dtype in dtypes]

    def add(self, sizes: Array, *columns: Array) -> None:
        rows = int(self.offsets[self.count])
        self.offsets = extended(self.offsets, self.count, offsets_of(sizes) + rows)
        self.columns = [
            extended(grown(held, rows + len(new) + 2), rows, new)  # `_expand` reads two rows ahead
            for held, new in zip(self.columns, columns, strict=True)
        ]
        self.count += len(sizes)

    def rows(self, lists: Ints) -> tuple[Ints, Ints]:
        """The sizes of these lists, and their rows end to end."""
        firsts = self.offsets[lists]
        sizes = self.offsets[lists + 1] - firsts
        return sizes, ranges(firsts, sizes)


class RawReader:
    def __init__(self, forms: Forms, splitter: Splitter) -> None:
        self.spellings = Spellings(forms)
        self.chunks = Interner()
        self._forms = forms
        self._splitter = splitter
        self._sentences = SentenceFinder()
        self._shapes = Interner()
        self._shape_tokens = _Lists(np.int32, np.int32, np.int32)  # start, end, traits
        self._pieces = _Lists(np.int32, np.uint8, np.int32, np.int32)  # spelling, code, start, end
        self._tokens = Interner()  # those of the shapes
        self._traits: Ints = np.zeros(0, np.int32)

    @property
    def tables(self) -> tuple[Interner, ...]:
        return self.chunks, self.spellings.table, self._sentences.sites

    def cut(self, data: Bytes, located: bool) -> Fields:
        return intern_fields(data, self.chunks, located=located)

    def read(self, fields: Fields, size: int, located: bool) -> Written:
        """The tokens of a text of `size` bytes, with its padding."""
        if fields.known > self._pieces.count:
            self._learn_chunks(fields.known)
        spellings, codes, starts, ends = self._pieces.columns
        # A token takes a byte at least, and the kernel writes two at a time.
        ids, roles = np.empty(size, np.int32), np.empty(size + 1, np.uint8)
        roles[0] = role_code(LINE_END)
        count = _expand(fields.ids, self._pieces.offsets, spellings, codes, ids, roles[1:])
        breaks = self._sentences.starts(roles[: 1 + count + PADDING])
        if not located:
            return Written(ids[:count], breaks, fields.starts, fields.ends)
        spans = np.empty((2, count), np.int64)
        _locate(fields.ids, fields.starts, self._pieces.offsets, starts, ends, *spans)
        return Written(ids[:count], breaks, *spans)

    def class_of(self, token: str) -> str:
        """The class that the rules give a token."""
        if len(token) > LONGEST_ADDRESS and any(map(str.isalnum, token)):
            return WORD
        return classify(token[:LONGEST_ADDRESS], lambda: self._splitter.zones)

    def _learn_chunks(self, stop: int) -> None:
        data, starts, ends = self.chunks.spans(self._pieces.count, stop)
        if len(starts) > FEW_CHUNKS:
            shapes = self._shaper.shapes(data, starts, ends)
        else:
            origins = np.arange(starts[0], ends[-1] + 1)
            shapes = Shapes(data[starts[0] :], starts - starts[0], ends - starts[0], origins)
        shape_ids = self._shapes.add(shapes.data, shapes.starts, shapes.ends)
        if len(self._shapes) > self._shape_tokens.count:
            self._learn_shapes()

        sizes, rows = self._shape_tokens.rows(shape_ids)
        firsts, lasts, traits = (column[rows] for column in self._shape_tokens.columns)
        at = np.repeat(shapes.starts, sizes)
        firsts, lasts = shapes.origins[at + firsts], shapes.origins[at + lasts]
        known = len(self.spellings.table)
        ids = self.spellings.table.add(data, firsts, lasts)
        fresh = ids >= known
        new = np.empty(len(self.spellings.table) - known, np.int32)
        new[ids[fresh] - known] = traits[fresh]
        self.spellings.settle(new >> _CLASS_SHIFT, new & _PLAIN > 0)
        at = np.repeat(starts, sizes)
        self._pieces.add(sizes, ids, traits & 0xFF, firsts - at, lasts - at)

    def _learn_shapes(self) -> None:
        data, firsts, lasts = self._shapes.spans(self._shape_tokens.count)
        starts, ends = self._splitter.split(data, firsts[0], lasts[-1] + 1)
        known = len(self._tokens)
        ids = self._tokens.add(data, starts, ends)
        learnt = np.fromiter(map(self._traits_of, self._tokens.strings(known)), np.int32)
        self._traits = extended(self._traits, known, learnt)
        spaced = starts != np.append(-1, ends[:-1])
        sizes = np.diff(starts.searchsorted(np.append(firsts, lasts[-1] + 1)))
        at = np.repeat(firsts, sizes)
        self._shape_tokens.add(sizes, starts - at, ends - at, self._traits[ids] + spaced)

    def _traits_of(self, token: str) -> int:
        if token[0] in ("\n", HIDDEN):
            return self._pack(LINE_END, INVISIBLE, False)
        found = self.class_of(token)
        role = role_of(token, found, self._splitter.abbreviations)
        short = len(token) <= LONGEST_ADDRESS
        plain = found == WORD and short and self._forms.policy.normal(token) == token
        return self._pack(role, found, plain)

    def _pack(self, role: str, found: str, plain: bool) -> int:
        return role_code(role) | _PLAIN * plain | self._forms.classes.index(found) << _CLASS_SHIFT

    @cached_property
    def _shaper(self) -> Shaper:
        return Shaper((*lexicon.WITH_ROLES, *self._splitter.notable_words()))


@kernel_over(0)
def _expand(
    chunks: Ints, offsets: Ints, spellings: Ints, codes: Bytes, ids: Ints, roles: Bytes
) -> int:
    count, last = 0, len(chunks) - 1
    for i in range(len(chunks)):
        prefetch(offsets, chunks[min(i + 32, last)])
        ahead = offsets[chunks[min(i + 16, last)]]
        prefetch(spellings, ahead)
        prefetch(codes, ahead)
        first, end = offsets[chunks[i]], offsets[chunks[i] + 1]
        # Nearly every chunk has one piece or two, so two are copied without asking.
        ids[count], roles[count] = spellings[first], codes[first]
        ids[count + 1], roles[count + 1] = spellings[first + 1], codes[first + 1]
        for piece in range(2, end - first):
            ids[count + piece], roles[count + piece] = (
                spellings[first + piece],
                codes[first + piece],
            )
        count += end - first
    return count


@kernel_over(0)
def _locate(
    chunks: Ints, origins: Ints, offsets: Ints, firsts: Ints, lasts: Ints, starts: Ints, ends: Ints
) -> None:
    count = 0
    for i in range(len(chunks)):
        prefetch(offsets, chunks[min(i + 16, len(chunks) - 1)])
        for piece in range(offsets[chunks[i]], offsets[chunks[i] + 1]):
            starts[count], ends[count] = origins[i] + firsts[piece], origins[i] + lasts[piece]
            count += 1
