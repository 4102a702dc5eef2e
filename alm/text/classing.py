"""The class of a token, which follows from its spelling alone."""

import re
import unicodedata
from collections.abc import Callable, Container
from functools import cache
lazy import html

from alm.text import lexicon
from alm.text.classes import CLASSES, INVISIBLE, ROMAN, WORD
from alm.text.tokens import UNK

_NUMBER = r"[-+−]?(?:\d+(?:[.,]\d+)?|\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,3}(?:\.\d{3})+(?:,\d+)?)"
_DAY, _MONTH = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])"

# For tokens with a digit; the first pattern that matches the whole token wins.
_NUMERIC = (
    ("<url>", r"(?!.*\.0\d)(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}\d{1,3}(?::\d+)?"),
    ("<num>", rf"{_NUMBER}|\.\d+"),
    ("<date>", rf"(?:{_DAY}[./-]{_MONTH}|{_MONTH}[./-]{_DAY})[./-](?:\d\d){{1,2}}"),
    ("<date>", rf"\d{{4}}[./-]{_MONTH}[./-]{_DAY}"),
    ("<time>", r"\d\d?:[0-5]\d:[0-5]\d(?:[.,]\d+)?|\d\d?(?:[:.][0-5]\d)?[ap]m"),
    ("<score>", r"\d+:\d+"),
    ("<range>", rf"{_NUMBER}[-‐‑–—]{_NUMBER}"),
    ("<aprox>", rf"(?:{_NUMBER})?[~≈]{_NUMBER}"),
    ("<dimen>", rf"{_NUMBER}(?:[x×х]{_NUMBER})+"),
    ("<fract>", r"[-+−]?\d+/\d+"),
    ("<abbr>", r"['’‘]?\d[\d,]*(?:st|nd|rd|th|['’]?s|[-‐‑][а-яё]{1,3})"),
)
_ANY_NUMERIC = "|".join(f"({pattern})" for _, pattern in _NUMERIC)
_ROMAN = (
    r"(?=..)(?:M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})"
    r"|(?!xxx$)x{0,3}(?:i[xv]|v?i{0,3}))"
)
_ADDRESS = r"[a-z]+://.+|www\..+|[^@]*@.+"
_HOST = r"(?:[\w-]+\.)+(\w+)(?::\d+)?(/.*)?"
_DOTTED = r"(?:ph|[^\W\d])(?:\.[^\W\d])+\.?"
_SMILEY = r"[:;=]-?(?:\)+|\(+|[DP])|\^_*\^|\)\)+"

STOPS = ".!?…‼⁇⁈⁉‽。！？｡؟।॥։"
PAUSES = ",;:，、；：،؛¡¿"
QUOTES = "\"'`„‚＂"
_BY_CATEGORY = {
    **dict.fromkeys(("Ps", "Pe", "Pi", "Pf"), "<isolat>"),
    **dict.fromkeys(("Cc", "Cf", "Mn", "Me", "Mc"), INVISIBLE),
    "Pd": "<punct>",
    "Sm": "<math>",
    "Sc": "<currency>",
}


@cache
def _matcher(pattern: str, flags: int = re.IGNORECASE) -> Callable[[str], re.Match[str] | None]:
    return re.compile(pattern, flags).fullmatch


def classify(token: str, zones: Callable[[], Container[str]]) -> str:
    """A class token, or WORD, ROMAN, INVISIBLE or UNK. `zones` gives the top-level domains."""
    if token.isalpha():
        return _class_of_letters(token)
    if token[0] == "\x1b":
        return INVISIBLE
    if token[0] == "<" and token.lower() in (UNK, *CLASSES):
        return token.lower()
    if token[0] == "&" and token[-1] == ";":
        return classify(unescaped(token), zones) if unescaped(token) != token else "<specl>"
    if not any(map(str.isalnum, token)) or is_smiley(token) or token[-1] == "\u20e3":
        return _class_of_symbol(token)
    if "." in token[:-1] or "@" in token or "/" in token:
        if _matcher(_DOTTED)(token):
            return "<abbr>"
        if _matcher(_ADDRESS)(token):
            return "<url>"
        host = _matcher(_HOST)(token)
        if host and not host[1].isdigit() and (host[2] or host[1].lower() in zones()):
            return "<url>"
    return _class_of_numeric(token)


def unescaped(token: str) -> str:
    """An HTML entity as the character that it stands for."""
    if token[0] != "&" or token[-1] != ";":
        return token
    return html.unescape(token) or token


def is_smiley(token: str) -> bool:
    return len(token) > 1 and token[0] in ":;=^)" and bool(_matcher(_SMILEY, 0)(token))


def _class_of_letters(word: str) -> str:
    if len(word) == 1:
        return "<greek>" if "Α" <= word <= "ω" or word == "µ" else WORD
    if (
        not (word.strip("IVXLCDM") and word.strip("ivx"))
        and word not in lexicon.NOT_NUMERALS
        and _matcher(_ROMAN, 0)(word)
    ):
        return ROMAN
    return WORD


def _class_of_numeric(token: str) -> str:
    if token.isdecimal():
        return "<num>"
    categories = set(map(unicodedata.category, token))
    if "Nd" in categories and (match := _matcher(_ANY_NUMERIC)(token)):
        return _NUMERIC[(match.lastindex or 0) - 1][0]
    if categories == {"Nl"}:
        return ROMAN
    if "No" in categories and categories <= {"No", "Nd"}:
        return "<num>" if unicodedata.numeric(token[-1]).is_integer() else "<fract>"
    return "<anum>" if categories & {"Nd", "No"} else WORD


def _class_of_symbol(token: str) -> str:
    first = token[0]
    if is_smiley(token) or token[-1] == "\u20e3":
        return "<specl>"
    if token in ("->", "-->", "=>", "<-", "<--") or "ARROW" in unicodedata.name(first, ""):
        return "<route>"
    if first in STOPS or first in PAUSES:
        return "<punct>"
    if first in QUOTES:
        return "<isolat>"
    if first in "%‰/*^°":
        return "<math>"
    if "♠" <= first <= "♧" or "\U0001f0a0" <= first <= "\U0001f0ff":
        return "<pcards>"
    return (
        INVISIBLE if first.isspace() else _BY_CATEGORY.get(unicodedata.category(first), "<specl>")
    )
