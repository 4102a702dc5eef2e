"""Shapes of chunks: `“Whither,` and `“Perhaps,` are both `“Qqq,`.

The rules treat all ordinary words of one script and case alike, so they need to see only one
chunk of each shape. Half a million distinct chunks of English have some twenty thousand shapes.
A run of letters is ordinary if it has two or more, of one script, in a usual case pattern, and
could be neither a Roman numeral nor a word that some rule names. A chunk that may hold a number,
an address or markup is its own shape.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from alm.runtime.arrays import Bytes, Ints
from alm.runtime.kernels import inline, kernel
from alm.text.interning import PADDING, Interner

_LOWER, _UPPER, _LATIN, _CYRILLIC, _ROMAN, _SMALL_ROMAN, _LITERAL = (1 << n for n in range(7))
_LETTERS = "[A-Za-zÀ-ÖØ-öø-ÿЀ-џ]"
_DOT = ord(".")

# What stands for a run in lower case, with a capital, and in capitals. Each takes four bytes.
_STAND_INS = np.frombuffer("qqqqQqqqQQQQщщЩщЩЩ".encode(), np.uint8).copy()


class Shapes(NamedTuple):
    data: Bytes
    starts: Ints
    ends: Ints
    origins: Ints
    """Where each byte of `data`, and the end of each shape, was in the chunks' buffer."""


class Shaper:
    def __init__(self, notable: Iterable[str]) -> None:
        runs = set(re.findall(f"{_LETTERS}+", " ".join(notable)))
        cases = (str.lower, str.capitalize, str.upper)
        self._notable = Interner(sorted({case(run) for run in runs for case in cases}))
        self._traits = np.zeros(0x800, np.uint8)  # of each character of one or two bytes
        for letter in re.findall(_LETTERS, "".join(map(chr, range(0x460)))):
            self._traits[ord(letter)] = (
                (_LOWER if letter.islower() else _UPPER)
                | (_LATIN if letter < "Ѐ" else _CYRILLIC)
                | _ROMAN * (letter in "IVXLCDM")
                | _SMALL_ROMAN * (letter in "ivx")
            )
        self._traits[list(b"0123456789@#&</\0\x1b")] = _LITERAL

    def shapes(self, data: Bytes, starts: Ints, ends: Ints) -> Shapes:
        size = int((ends - starts).sum())
        run_starts, run_ends = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
        stand_ins = np.empty(size + 1, np.int64)
        count = _find_runs(data, starts, ends, self._traits, run_starts, run_ends, stand_ins)
        stand_ins[:count][self._notable.find(data, run_starts[:count], run_ends[:count]) >= 0] = -1
        run_starts[count] = -1
        room = 2 * size + len(starts) + PADDING
        shapes = Shapes(
            np.zeros(room, np.uint8),
            np.empty_like(starts),
            np.empty_like(ends),
            np.empty(room, np.int64),
        )
        _replace_runs(data, starts, ends, run_starts, run_ends, stand_ins, _STAND_INS, *shapes)
        return shapes


@inline
def _traits_at(data: Bytes, at: int, traits: Bytes) -> int:
    byte = data[at]
    if byte < 0x80:
        return int(traits[byte])
    return int(traits[(byte & 0x1F) << 6 | data[at + 1] & 0x3F]) if byte >> 5 == 6 else 0


@kernel
def _find_runs(
    data: Bytes,
    starts: Ints,
    ends: Ints,
    traits: Bytes,
    run_starts: Ints,
    run_ends: Ints,
    stand_ins: Ints,
) -> int:
    """The runs that are ordinary unless they are notable, each with its stand-in."""
    count = 0
    for chunk in range(len(starts)):
        before, at, end = count, starts[chunk], ends[chunk]
        while at < end:
            first = _traits_at(data, at, traits)
            if first == _LITERAL or (
                data[at] == _DOT and at + 1 < end and _may_be_letter(data, at + 1, traits)
            ):
                count = before
                break
            if first == 0:
                if _may_be_letter(data, at, traits):
                    count = before
                    break
                at += 1
                continue
            start, letters, rest = at, 0, -1
            while at < end:
                found = _traits_at(data, at, traits)
                if found == 0 or found == _LITERAL:
                    break
                if letters:
                    rest &= found
                letters += 1
                at += 1 + (data[at] >= 0x80)
            shared = first & rest
            if (
                letters > 1
                and shared & (_LATIN | _CYRILLIC)
                and not shared & (_ROMAN | _SMALL_ROMAN)
                and (rest & _LOWER or shared & _UPPER)
            ):
                case = 0 if first & _LOWER else 1 if rest & _LOWER else 2
                run_starts[count], run_ends[count] = start, at
                stand_ins[count] = case + (3 if shared & _CYRILLIC else 0)
                count += 1
    return count


@inline
def _may_be_letter(data: Bytes, at: int, traits: Bytes) -> bool:
    """False for ASCII other than letters, and for the usual quotes, dashes and ellipsis."""
    byte, after = data[at], data[at + 1]
    if byte < 0xC0:
        return bool(byte < 0x80 and traits[byte] & _LATIN)
    if byte == 0xC2:
        return after not in (0xA0, 0xAB, 0xBB)
    return not (byte == 0xE2 and after == 0x80 and 0x90 <= data[at + 2] <= 0xA6)


@kernel
def _replace_runs(
    data: Bytes,
    starts: Ints,
    ends: Ints,
    run_starts: Ints,
    run_ends: Ints,
    stand_ins: Ints,
    letters: Bytes,
    out: Bytes,
    out_starts: Ints,
    out_ends: Ints,
    origins: Ints,
) -> None:
    run = size = 0
    for chunk in range(len(starts)):
        out_starts[chunk] = size
        at = starts[chunk]
        while at < ends[chunk]:
            origins[size] = at
            if at == run_starts[run]:
                run += 1
                if stand_ins[run - 1] >= 0:
                    for i in range(4):
                        out[size + i] = letters[4 * stand_ins[run - 1] + i]
                    size += 4
                    at = run_ends[run - 1]
                    continue
            out[size] = data[at]
            size += 1
            at += 1
        out_ends[chunk] = size
        origins[size] = at
        size += 1
