"""The part that a token plays in ending a sentence, written as one character.

Words           a  lower case    A  a capital, or no case    Я  a Cyrillic capital    9  a number
                S  one of STARTERS    @  an address or a mention    #  a hashtag
                n N  ALSO_ENGLISH    r R  ALSO_RUSSIAN    i  ALSO_INITIALS    m  NAMED_AFTER
Abbreviations   l L  LEADING    T  TRAILING    U  UNITS    I  an initial    O  any other
Marks           .  a full stop    ?  with ? or !    …  an ellipsis    ,  a comma    :  a colon
                -  a dash    ( )  brackets    « »  quotes    "  a quote that may be either
                ☺  an emoji or a smiley    =  a ruler    *  any other symbol
Line ends       $
"""

import unicodedata
from collections.abc import Iterable, Iterator

from alm.text import lexicon
from alm.text.classes import INVISIBLE, ROMAN, SYMBOL_CLASSES, WORD
from alm.text.classing import PAUSES, QUOTES, STOPS, is_smiley, unescaped

# In this order, so that a kernel tells the groups apart by comparing a role's index.
WORDS, ABBREVIATIONS, ENDINGS, MARKS = "$aAЯS@#nNrRmi9", "UlLTIO", ".?…☺=", ',:-()«»"*'
ROLES = WORDS + ABBREVIATIONS + ENDINGS + MARKS
LINE_END = "$"


class Abbreviations:
    def __init__(self, extra: Iterable[str]) -> None:
        lists = (
            (extra, "O"),
            (lexicon.OTHER, "O"),
            (lexicon.UNITS, "U"),
            (lexicon.TRAILING, "T"),
            (lexicon.LEADING, "L"),
        )
        self._roles = {word: role for words, role in lists for word in words}

    def __iter__(self) -> Iterator[str]:
        return iter(self._roles)

    def takes_stop(self, word: str) -> bool:
        if len(word) == 1:
            return word.lower() != word.upper() and word not in "IЯя" and word not in _PLAIN
        return self._listed(word) is not None

    def role(self, word: str) -> str:
        """The role of a word that has taken its stop."""
        if len(word) == 1 and word.isupper():
            return "I"
        role = self._listed(word) or "O"
        return "l" if role == "L" and word[:1].islower() else role

    def _listed(self, word: str) -> str | None:
        # In Russian, capitals make an acronym, which takes no stop: `ГГ`, `ПП`, `СВ`.
        if word.isupper() and not word.isascii():
            return None
        titled = word.capitalize() if word[0].isupper() else word
        return self._roles.get(word.lower()) or self._roles.get(titled)


_PLAIN = "abdefghijklmnoqrstuwxyz"  # of the small Latin letters, only c., p. and v. are common


def role_of(token: str, token_class: str, abbreviations: Abbreviations) -> str:
    if token_class in SYMBOL_CLASSES or token_class == INVISIBLE:
        return _role_of_mark(unescaped(token))
    if token[-1] == ".":
        return abbreviations.role(token[:-1])
    if token_class == "<url>":
        return "@"
    if token[0] == "#":
        return "#"
    first = next(filter(str.isalnum, token), "A")
    if first.isnumeric() or token_class == ROMAN:
        return "9"
    if token_class == WORD:
        if token in lexicon.ALSO_INITIALS:
            return "i"
        if token == lexicon.NAMED_AFTER:
            return "m"
        if token.replace("’", "'").partition("'")[0] in lexicon.STARTERS:
            return "S"
        if token.lower() in lexicon.ALSO_ENGLISH:
            return "n" if first.islower() else "N"
        if token.lower() in lexicon.ALSO_RUSSIAN:
            return "r" if first.islower() else "R"
    if first.islower():
        return "a"
    return "Я" if "Ѐ" <= first <= "ӿ" else "A"


def _role_of_mark(mark: str) -> str:
    first = mark[0]
    if is_smiley(mark):
        return "☺"
    if first in STOPS:
        if mark.strip(".…"):
            return "?"
        return "." if mark == "." else "…"
    if first in PAUSES:
        return ":" if first == ":" else "(" if first in "¡¿" else ","
    if len(mark) > 4 and first in "-=*_~":
        return "="
    if mark == "``" or first in "„‚":
        return "«"
    if first in QUOTES:
        return '"'
    if unicodedata.category(first) == "So" and first > "\u2300":
        return "☺"
    return _BY_CATEGORY.get(unicodedata.category(first), "*")


_BY_CATEGORY = {"Pd": "-", "Ps": "(", "Pe": ")", "Pi": "«", "Pf": "»"}
