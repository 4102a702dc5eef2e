"""Words, their numbers within one model, and their ids in every model."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import repeat

import numpy as np
from xxhash import xxh3_64_intdigest

from alm.runtime.arrays import Ints
from alm.runtime.errors import DataError
from alm.text.settings import TextSettings
from alm.text.tokens import BOS, EOS, MARKERS, UNK

WORD_BITS = 26
MAX_WORDS = 1 << WORD_BITS

# Markers and built-in classes keep the ids that `.map` files give them.
RESERVED_IDS = {
    BOS: 1,
    "<num>": 2,
    UNK: 3,
    "<url>": 4,
    "<abbr>": 5,
    "<date>": 6,
    "<time>": 7,
    "<anum>": 8,
    "<math>": 9,
    "<greek>": 11,
    "<route>": 12,
    "<specl>": 13,
    "<aprox>": 14,
    "<range>": 15,
    "<score>": 16,
    "<dimen>": 17,
    "<fract>": 18,
    "<punct>": 19,
    "<pcards>": 20,
    "<isolat>": 21,
    EOS: 22,
    "<currency>": 23,
}


def word_id(word: str) -> int:
    """XXH3-64 of the UTF-8 form, with the top bit cleared since SQLite's integers are signed."""
    return RESERVED_IDS.get(word) or xxh3_64_intdigest(word.encode()) & (1 << 63) - 1


def word_ids(words: Sequence[str]) -> Ints:
    return np.fromiter(map(word_id, words), np.int64, len(words))


def fold(forms: Sequence[str], keep_case: bool) -> list[str]:
    """The words under which forms are stored."""
    return list(forms if keep_case else map(str.lower, forms))


def permanent_words(settings: TextSettings) -> list[str]:
    """The words that a model holds whether or not its text did."""
    return fold([*MARKERS, *settings.good_words], settings.keep_case)


def check_word_count(count: int) -> None:
    if count > MAX_WORDS:
        raise DataError(f"the vocabulary is over the limit of {MAX_WORDS:,} words")


def check_forms(forms: Sequence[str], keep_case: bool) -> None:
    """Refuse spellings that make too many words, without waiting for the end of their text."""
    if len(forms) > MAX_WORDS:
        check_word_count(len(set(fold(forms, keep_case))))


class Vocabulary:
    """Distinct words in code point order, the markers always among them.

    A word's number is its place. That order depends on nothing but the words, so equal counts
    give equal arrays, and n-grams that are sorted under one vocabulary stay so under a larger.
    """

    def __init__(self, words: list[str]) -> None:
        check_word_count(len(words))
        self.words = words
        self.bos, self.eos, self.unk = (bisect_left(words, marker) for marker in MARKERS)

    @classmethod
    def of(cls, words: Iterable[str]) -> "Vocabulary":
        """From any words, in any order, with or without repeats."""
        return cls(sorted(dict.fromkeys([*words, *MARKERS])))

    def __len__(self) -> int:
        return len(self.words)

    def find(self, words: Sequence[str]) -> Ints:
        """Each word's number, or -1."""
        if 30 * len(words) < len(self):
            found: Iterable[int] = map(self.number, words)
        else:
            found = map(self._numbers.get, words, repeat(-1))
        return np.fromiter(found, np.int32, len(words))

    def encode(self, forms: Sequence[str], keep_case: bool) -> Ints:
        """The number of each form's word, that of `<unk>` for a word that is not here."""
        numbers = self.find(fold(forms, keep_case))
        numbers[numbers < 0] = self.unk
        return numbers

    def number(self, word: str) -> int:
        place = bisect_left(self.words, word)
        return place if place < len(self.words) and self.words[place] == word else -1

    def take(self, numbers: Ints) -> list[str]:
        return list(map(self.words.__getitem__, numbers.tolist()))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self)), strict=True))
