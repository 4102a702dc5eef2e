"""Tokens as the counter takes them: one int32 each, holding a word's number and its shape."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from operator import ne

import numpy as np
from xxhash import xxh3_64_intdigest

from alm.ngrams.casings import LOWER, OPENING, TITLE, Shape, shape_of
from alm.ngrams.ranking import ranks_of
from alm.ngrams.vocabulary import Vocabulary, check_word_count, fold, has_room_for_words
from alm.runtime import memory
from alm.runtime.arrays import Array, Bytes, Ints, offsets_of
from alm.runtime.kernels import inline, kernel_over
from alm.runtime.machine import wrapping_multiply
from alm.runtime.threads import parallel_map
from alm.text.tokens import BOS_FORM, MARKERS

SHAPE_BITS = 3
MIXED = 4
"""The shape of a form such as `iPhone`. Its code holds the form's index, not the word's number."""
_SHAPE_MASK = (1 << SHAPE_BITS) - 1
_MULTIPLIER = 0x2545F4914F6CDD1D


@dataclass(frozen=True, eq=False)
class CodedText:
    vocabulary: Vocabulary
    codes: Ints
    """Followed by one spare element, so that the token after any token can be read."""
    forms: Sequence[str]
    form_words: Ints
    form_hashes: Ints
    """Of each MIXED form."""
    capitals: Bytes
    """A bit for each token that is not in lower case, and eight spare bytes; or empty if none."""

    @classmethod
    def of(
        cls,
        forms: Sequence[str],
        pieces: Sequence[Ints],
        keep_case: bool,
        listed: Sequence[str] = (),
    ) -> CodedText:
        """From runs of whole sentences, given as indexes into `forms`.

        The vocabulary is the words of the forms, and those of `listed`.
        """
        check_word_count(len(forms) // 4)  # a form's index must fit beside a shape, too
        words = fold(forms, keep_case)
        vocabulary, form_words = _numbered([*words, *fold(listed, keep_case), *MARKERS])
        form_words = form_words[: len(words)]
        table = form_words << SHAPE_BITS
        form_hashes = np.zeros(len(forms), np.int64)
        capitalised = list(compress(range(len(forms)), map(ne, forms, words, strict=True)))
        shapes = [shape_of(forms[index], words[index]) for index in capitalised]
        table[capitalised] |= np.array([s if isinstance(s, int) else 0 for s in shapes], np.int32)
        for index, shape in zip(capitalised, shapes, strict=True):
            if isinstance(shape, str):
                table[index] = index << SHAPE_BITS | MIXED
                form_hashes[index] = xxh3_64_intdigest(shape.encode()) >> 1 | MIXED
        # Class tokens and punctuation leave the sentence's opening to the word after them.
        opens = np.zeros(len(forms), bool)
        if capitalised:
            tokens = (bisect_left(vocabulary.words, start) for start in "<=")
            opens = np.fromiter(map(str.islower, vocabulary.words), bool, len(vocabulary))
            opens[slice(*tokens)] = False
            opens = opens[form_words]
        offsets = offsets_of(np.array([len(piece) for piece in pieces], np.int64))
        codes = memory.zeros(offsets[-1] + 1, np.int32, resident=True)

        def recode(i: int) -> None:
            _recode(pieces[i], table, opens, codes[offsets[i] : offsets[i + 1]])

        list(parallel_map(recode, range(len(pieces))))
        stretches = memory.slices(len(codes)) if capitalised else []
        bits = [np.packbits(codes[at] & _SHAPE_MASK > 0, bitorder="little") for at in stretches]
        capitals = np.concatenate([*bits, np.zeros(8 * bool(bits), np.uint8)])
        return cls(vocabulary, codes, forms, form_words, form_hashes, capitals)

    @property
    def cased(self) -> bool:
        return bool(len(self.capitals))

    def __len__(self) -> int:
        return len(self.codes) - 1

    def shapes(self, place: int, n: int) -> list[Shape]:
        return [
            self.forms[code >> SHAPE_BITS] if code & MIXED else code & _SHAPE_MASK
            for code in self.codes[place : place + n].tolist()
        ]


def _numbered(words: list[str]) -> tuple[Vocabulary, Ints]:
    numbers = ranks_of(words)
    ordered = np.empty(numbers.max() + 1, object)
    ordered[numbers] = words
    distinct: list[str] = ordered.tolist()
    if has_room_for_words(4 * len(distinct)):  # with so much to spare, the copy needs no claim
        # New strings lie in order in memory, which makes every later pass three times as fast.
        distinct = "\n".join(distinct).split("\n")
    return Vocabulary(distinct), numbers


@kernel_over(0)
def _recode(ids: Array, table: Array, opens: Array, codes: Array) -> None:
    opening = False
    for i in range(len(ids)):
        form = ids[i]
        code = table[form]
        codes[i] = code + (OPENING - TITLE) * (opening & (code & _SHAPE_MASK == TITLE))
        opening = (form == BOS_FORM) | (opening & (not opens[form]))


@inline
def word_at(codes: Array, place: int, form_words: Array) -> int:
    code: int = codes[place]
    return form_words[code >> SHAPE_BITS] if code & MIXED else code >> SHAPE_BITS


@inline
def casing_at(codes: Array, place: int, n: int, form_hashes: Array) -> int:
    """The casing of the n tokens from `place`, as `alm.ngrams.casings` defines it."""
    casing, shapes = LOWER, 0
    for i in range(n):
        casing |= (codes[place + i] & 3) << 2 * i
        shapes |= codes[place + i]
    if shapes & MIXED:
        casing = wrapping_multiply(n, _MULTIPLIER)
        for i in range(n):
            code = codes[place + i]
            casing ^= form_hashes[code >> SHAPE_BITS] if code & MIXED else code & 3
            casing = wrapping_multiply(casing, _MULTIPLIER)
            casing = wrapping_multiply(casing ^ casing >> 32 & 0xFFFFFFFF, _MULTIPLIER)
        casing = -2 - (casing >> 2 & (1 << 61) - 1)
    return casing
