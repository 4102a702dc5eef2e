"""The tokens of a passage as they are written, and carrying case from one spelling to another."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alm.runtime.arrays import Bools, Floats, Ints, run_starts
from alm.text.classes import INVISIBLE, SPACE, SYMBOL_CLASSES
from alm.text.encoders import TextEncoder
from alm.text.interning import Interner, padded
from alm.text.passages import Edits, Passage
from alm.text.tokens import BOS_FORM, MARKERS, Tokens


@dataclass(frozen=True, eq=False)
class WrittenText:
    """Every array but `documents` runs parallel to `tokens.ids`."""

    passage: Passage
    tokens: Tokens
    starts: Ints
    ends: Ints
    spellings: list[str]
    """Distinct. That of `<s>` and `</s>` is empty."""
    spelled: Ints
    """Each token's index in `spellings`."""
    plain: Bools
    """Which tokens have no class."""
    wordlike: Bools
    """Which are no punctuation: words, numbers, addresses and the like."""
    documents: Ints
    """The tokens at which one starts."""

    @classmethod
    def of(cls, passage: Passage, encoder: TextEncoder) -> WrittenText:
        located, table = encoder.locate(passage.text), Interner()
        tokens, starts, ends = located.tokens.compacted(), located.starts, located.ends
        spelled = table.add(padded(passage.text), starts, ends)
        spellings = table.strings()
        marks = (*SYMBOL_CLASSES, SPACE, INVISIBLE)
        wordlike = np.array([any(map(str.isalnum, s)) and s not in marks for s in spellings], bool)
        wordlike = wordlike[spelled] & ~np.isin(located.class_names, marks)[located.classes]
        classed = np.array([s[:1] + s[-1:] == "<>" or s in MARKERS for s in spellings], bool)
        plain = (located.classes == 0) & ~classed[spelled]
        documents = np.searchsorted(starts, passage.documents)
        return cls(passage, tokens, starts, ends, spellings, spelled, plain, wordlike, documents)

    @property
    def text(self) -> bytes:
        return self.passage.text

    @property
    def newline(self) -> str:
        return "\r\n" if b"\r\n" in self.passage.original else "\n"

    @cached_property
    def first_words(self) -> Bools:
        """Which wordlike tokens have none before them in their sentence."""
        places = np.flatnonzero(self.wordlike)
        first = np.zeros(len(self.wordlike), bool)
        first[places] = run_starts(np.cumsum(self.tokens.ids == BOS_FORM)[places])
        return first

    def pairs(self, places: Ints, values: Ints) -> tuple[list[tuple[str, int]], Ints]:
        """The distinct pairs of a spelling and a value at these tokens, and each token's pair."""
        keys, which = np.unique(
            self.spelled[places].astype(np.int64) << 32 | values, return_inverse=True
        )
        return [(self.spellings[key >> 32], key & 0xFFFFFFFF) for key in keys.tolist()], which

    def replacing(
        self, places: Ints, strings: list[str], which: Ints, probabilities: Floats | None = None
    ) -> Edits:
        """The edits that respell these tokens, but for those that are spelled so already."""
        known = dict(zip(self.spellings, range(len(self.spellings)), strict=True))
        numbers = np.array([known.get(string, -1) for string in strings], np.int64)
        changed = numbers[which] != self.spelled[places]
        places, which = places[changed], which[changed]
        probabilities = None if probabilities is None else probabilities[changed]
        return Edits(self.starts[places], self.ends[places], strings, which, probabilities)


def recased(written: str, model: str) -> str:
    """`written` with each letter in the case of the same letter of `model`, or else of its first.

    A letter stays if its other case would not turn back into it, as with `ß` and `İ`.
    """
    if written.isascii() and written.lower() == model.lower():
        return model
    capitals = [char.isupper() for char in model if char.isalpha()]
    rest = len(capitals) > 1 and all(capitals)
    wanted, letters = iter(capitals), []
    for char in written:
        if char.isalpha():
            other = char.upper() if next(wanted, rest) else char.lower()
            if len(other) == 1 and other.swapcase() == char and other.lower() == char.lower():
                char = other
        letters.append(char)
    return "".join(letters)


def in_style_of(word: str, written: str) -> str:
    """A word that is to replace another, with that one's capitals and kind of apostrophe."""
    if "’" in written:
        word = word.replace("'", "’")
    if written.isupper() and len(written) > 1:
        return word.upper()
    return recased(word, "A") if written[:1].isupper() else word
