"""What a token is counted as: itself, its class, the unknown word, or nothing."""

import inspect
import unicodedata
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from alm.runtime.errors import DataError
from alm.text.classes import CLASSES, INVISIBLE, ROMAN, SPACE, SYMBOL_CLASSES, WORD
from alm.text.settings import TextSettings
from alm.text.speller import Speller
from alm.text.tokens import MARKERS, UNK
from alm.text.word_length import length_fault
lazy from alm.text.classing import classify

LONGEST_WORD = 100
"""In characters. A longer token is the unknown word."""

LONGEST_ADDRESS = 2048
"""The same limit for a token of class `<url>`, and for any token of pretokenized text."""

NOTHING = ""
"""The form of a token that is left out."""


class Policy:
    def __init__(self, settings: TextSettings) -> None:
        self._settings = settings
        self._unknown = settings.unknown_word
        self._fold: Callable[[str], str] = str if settings.keep_case else str.lower
        self._good = self._as_set(settings.good_words)
        self._bad = self._as_set(settings.bad_words)
        self._alphabet = frozenset(settings.alphabet)
        self._is_member = settings.class_script.load() if settings.class_script else None
        self._rewrite = settings.word_script.load() if settings.word_script else None
        self.needs_context = bool(self._rewrite) and _takes_context(self._rewrite)
        """Whether words must still go through `rewritten`, one at a time."""
        self.keeps_words = not (
            self._bad or self._alphabet or settings.only_good or self._is_member or self._rewrite
        )
        """Whether every word that is short enough, in normal form and no marker is its own form."""
        self.longest = LONGEST_WORD if settings.mode == "raw" else LONGEST_ADDRESS

    def counted(self, token: str, found: str) -> tuple[str, str]:
        """The form and the class of a token to which the rules gave the class `found`."""
        if found == INVISIBLE:
            return NOTHING, INVISIBLE
        if self._settings.mode == "chars" and token in (" ", "\t"):
            return SPACE, SPACE
        if self._settings.drop_punctuation and found in SYMBOL_CLASSES and not self._listed(token):
            return NOTHING, found
        too_long = len(token) > (LONGEST_ADDRESS if found == "<url>" else self.longest)
        word = None if too_long else self.normal(token)
        if word is None or word.lower() in MARKERS or self._fold(word) in self._bad:
            return self._unknown, UNK
        if found == WORD and word != token and _is_roman(word):  # such as ХII, with a Cyrillic Х
            found = ROMAN
        if self._fold(word) in self._good:
            found = WORD
        elif found not in SYMBOL_CLASSES and (user_class := self._user_class(word)):
            return user_class, user_class
        if found != WORD:
            return self._classed(word, found), "<num>" if found == ROMAN else found
        if self.needs_context:
            return word, WORD
        return self.rewritten(word) if self._rewrite else self._admitted(word), WORD

    def rewritten(self, word: str, *context: list[str]) -> str:
        """The form of a word that the word script has yet to see."""
        assert self._rewrite
        result = self._rewrite(word, word, *context)
        if result is None:
            return self._admitted(word)
        script = self._settings.word_script
        if isinstance(result, str) and (reason := length_fault(result)):
            raise DataError(f"{script and script.name}, given {word!r:.60}: {reason}")
        if not isinstance(result, str) or not _is_one_word(result):
            raise DataError(
                f"{script and script.name} returned {result!r:.60} for {word!r}, not one word"
            )
        if result.lower() in MARKERS or self._fold(result) in self._bad:
            return self._unknown
        return result and self._admitted(result)

    def normal(self, word: str) -> str | None:
        return word if self._settings.mode == "pretokenized" else self._speller.normal(word)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self._settings)

    def _as_set(self, words: Iterable[str]) -> frozenset[str]:
        return frozenset(self._fold(self.normal(word) or word) for word in words)

    def _listed(self, token: str) -> bool:
        return self._fold(token) in self._good

    def _user_class(self, word: str) -> str | None:
        if self._is_member:
            for name in self._settings.user_classes:
                answer = self._is_member(word, name, word)
                if answer == "ok" if isinstance(answer, str) else answer:
                    return name
        return None

    def _classed(self, word: str, found: str) -> str:
        name = "<num>" if found == ROMAN else found
        for listed in (found, name):
            if listed in self._settings.unk_classes:
                return self._unknown
            if listed in self._settings.spell_classes:
                closed = self._settings.only_good and found not in SYMBOL_CLASSES
                return self._unknown if closed else word
        return name

    def _admitted(self, word: str) -> str:
        if self._listed(word) or word in CLASSES or word in self._settings.user_classes:
            return word
        if self._settings.only_good:
            return self._unknown
        if self._alphabet and any(map(str.isalpha, set(word.lower()) - self._alphabet)):
            return self._unknown
        return word if len(word) <= self.longest else self._unknown


def _takes_context(run: Any) -> bool:
    try:
        inspect.signature(run.__wrapped__).bind("word")
    except TypeError:
        return True
    except ValueError:  # a built-in function with no signature
        return False
    return len(inspect.signature(run.__wrapped__).parameters) > 1


def _is_one_word(text: str) -> bool:
    return not any(char in " \t\r\n\0" or unicodedata.category(char) == "Cs" for char in text)


def _is_roman(word: str) -> bool:
    return word.isascii() and word.isalpha() and classify(word, frozenset) == ROMAN
