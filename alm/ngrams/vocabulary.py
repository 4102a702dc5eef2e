"""Words, their numbers within one model, and their ids in every model."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, compress, islice
from operator import ne
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from alm.runtime.arrays import Ints
from alm.runtime.claims import Claim, has_room
from alm.runtime.errors import DataError
from alm.runtime.threads import blocks
from alm.text.settings import TextSettings
from alm.text.tokens import BOS, EOS, MARKERS, UNK
from alm.text.word_length import check_lengths

WORD_BITS = 26
MAX_WORDS = 1 << WORD_BITS
# The most that any command was measured to take for a word of usual length, and for a byte more.
WORD_BYTES, _USUAL_LENGTH, _BYTES_PER_BYTE = 350, 24, 10
_STRING_BYTES = 120
_FEW_WORDS = 1 << 10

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


def word_ids(words: Sequence[str]) -> Ints:
    """XXH3-64 of the UTF-8 form, with the top bit cleared since SQLite's integers are signed."""
    hashes = map(xxh3_64_intdigest, map(str.encode, words))
    ids = np.fromiter(map(RESERVED_IDS.get, words, hashes, strict=True), np.uint64, len(words))
    return ids.view(np.int64) & (1 << 63) - 1


def fold(forms: Sequence[str], keep_case: bool) -> list[str]:
    """The words under which forms are stored."""
    # `lower` would make a second string of a form that is in lower case already.
    return list(forms) if keep_case else [f if f.islower() else f.lower() for f in forms]


def permanent_words(settings: TextSettings) -> list[str]:
    """The words that a model holds whether or not its text did."""
    return fold([*MARKERS, *settings.good_words], settings.keep_case)


def check_word_count(count: int) -> None:
    if count > MAX_WORDS:
        raise DataError(f"the vocabulary is over the limit of {MAX_WORDS:,} words")


def has_room_for_words(count: int) -> bool:
    return has_room(count * WORD_BYTES)


class WordClaim(Claim):
    """The memory of words that are being read, and of all that a command then makes of them."""

    def __init__(self, count: int = 0, size: int = 0, *, shared: bool = False) -> None:
        super().__init__("the vocabulary", shared=shared, most=2 * MAX_WORDS * WORD_BYTES)
        self.cover(count, size)

    def cover(
        self, count: int, size: int, *, each: int = WORD_BYTES, growing: bool = False
    ) -> None:
        """For `count` words of `size` bytes in all, which take `each` if they are not long."""
        need = count * each + max(size - _USUAL_LENGTH * count, 0) * _BYTES_PER_BYTE
        if need > max(self.size, _FEW_WORDS * each):
            self.resize(need, f"{count:,} words{' so far' * growing}", growing=growing)


class Vocabulary:
    """Distinct words in code point order, the markers always among them.

    A word's number is its place. That order depends on nothing but the words, so equal counts
    give equal arrays, and n-grams that are sorted under one vocabulary stay so under a larger.
    """

    def __init__(self, words: list[str], claim: WordClaim | None = None) -> None:
        """A reader gives its `claim`. Without one, the strings may be those of other lists."""
        check_word_count(len(words))
        self.words = words
        self.bos, self.eos, self.unk = (bisect_left(words, marker) for marker in MARKERS)
        self._claim = claim or WordClaim(len(words), shared=True)

    @classmethod
    def of(cls, words: Iterable[str], claim: WordClaim | None = None) -> Vocabulary:
        """From any words, in any order, with or without repeats."""
        ordered = [*words, *MARKERS]
        check_lengths(ordered)
        ordered.sort()
        return cls(
            [
                *compress(ordered, map(ne, ordered, islice(ordered, 1, None), strict=False)),
                ordered[-1],
            ],
            claim,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.words,)  # hashes and claims mean nothing to another process

    def __len__(self) -> int:
        return len(self.words)

    def find(self, words: Sequence[str]) -> Ints:
        """Each word's number, or -1."""
        if len(words) < max(len(self) // 30, 64):
            return np.fromiter(map(self.number, words), np.int32, len(words))
        numbers = np.empty(len(words), np.int32)
        for start, stop in blocks(0, len(words)):
            numbers[start:stop] = self._find_by_hash(words[start:stop])
        return numbers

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

    def _find_by_hash(self, words: Sequence[str]) -> Ints:
        wanted, numbers = _hash_keys(words), np.empty(len(words), np.int32)
        hashes, places = wanted & -MAX_WORDS, wanted & MAX_WORDS - 1
        keys = self._keys.take(self._keys.searchsorted(hashes), mode="clip")
        numbers[places] = np.where(keys & -MAX_WORDS == hashes, keys & MAX_WORDS - 1, -1)
        found = numbers >= 0
        asked = words if found.all() else list(compress(words, found.tolist()))
        if (held := self.take(numbers[found])) != list(asked):  # two words have one hash
            for place in compress(
                np.flatnonzero(found).tolist(), map(ne, held, asked, strict=True)
            ):
                numbers[place] = self.number(words[place])
        return numbers

    @cached_property
    def _keys(self) -> Ints:
        """A tenth of the size of a dict, and about as quick."""
        return _hash_keys(self.words)


class WordPool:
    """Lets vocabularies that were read apart share their strings, so that many cost about one."""

    def __init__(self) -> None:
        self._words: list[str] = []
        self._first, self._claim = 0, WordClaim()

    def shared(self, vocabulary: Vocabulary) -> Vocabulary:
        if not self._words:
            self._words, self._first = vocabulary.words, len(vocabulary)
            return vocabulary
        pool = Vocabulary.of(chain(vocabulary.words, self._words))  # of equals, the last stays
        self._words = pool.words
        self._claim.cover(len(pool) - self._first, 0, each=_STRING_BYTES)
        return Vocabulary(pool.take(pool.find(vocabulary.words)))


def _hash_keys(words: Sequence[str]) -> Ints:
    """Sorted: each word's hash, with its place for the low bits."""
    keys = np.fromiter(map(hash, words), np.int64, len(words)) << WORD_BITS
    keys |= np.arange(len(words))
    keys.sort()
    return keys
