"""Where sentences end in raw text.

A site is a place where one may end: a word, the marks after it, and the next word. It is written
in the roles of `alm.text.roles`, with its spaces, so `end." "The` is `a." "S`. A corpus has few
distinct sites. Kernels find them, and the rules here judge each one once.
"""

import re
from typing import NamedTuple

import numpy as np

from alm.runtime.arrays import Bytes, Ints
from alm.runtime.kernels import kernel
from alm.text.interning import PADDING, Interner, extended
from alm.text.roles import ABBREVIATIONS, ENDINGS, ROLES, WORDS


class Rule(NamedTuple):
    name: str
    ends: bool
    pattern: str
    """Searched for in the site, in which `¦` stands where the sentence would end."""


_CAPITAL, _SMALL = "AЯSNRiLI", "anrmlTUO"
_CLOSERS = '[)»"]*'

RULES = (
    Rule("a line's edge", False, r"^\$(?! ?[i9U])|\$$"),
    Rule("a pause follows", False, r"¦.*[,:]"),
    Rule("a ruler", True, r"=.*¦"),
    Rule("a stop that only opens", False, r"^[^.?…]*([(«]| \")[?…]\)?¦|^[^.?…]* …¦[^ ]+$"),
    Rule("an item's number", False, r"^(\$|[^nNrR] ?\.) ?9\.¦"),
    Rule("a leading abbreviation", False, r"[lL]¦"),
    Rule("an English word that abbreviates", False, r"[nN]\.¦ ?9$|n\.¦ ?\(?[an]$"),
    Rule("a Russian word that abbreviates", False, rf"[rR]\.¦[ «\"]*[9AI{_SMALL}]$"),
    Rule("a word that is an initial", False, r"i\.¦ ?I$|I ?i\.¦.*[^S]$|I¦ ?i$"),
    Rule("named after", False, r"m\.¦ ?[ЯI9lLO]$"),
    Rule("a phrase's last abbreviation", True, rf"(T|[9U] ?U){_CLOSERS}¦[^-]*[{_CAPITAL}]$"),
    Rule("an abbreviation before a sentence", True, rf"[TUIO]{_CLOSERS}¦.*[Si]$"),
    Rule("any other abbreviation", False, rf"[UlLTIO]{_CLOSERS}¦"),
    Rule("an ellipsis before no capital", False, rf"(…|\. \.){_CLOSERS}¦.*[^{_CAPITAL}]$"),
    Rule("words after a quotation", False, rf"([)»\"]¦|¦ ?-).*[{_SMALL}]$"),
    Rule("a smile before no capital", False, rf"^[^.?…]*☺.*¦.*[9#{_SMALL}]$"),
    Rule("a hashtag", False, r"¦ ?#$"),
    Rule("a stop inside a name or a number", False, r"\)\.¦a$|[^ ]\.¦9$"),
    Rule("a stop", True, r""),
)

# A site up to the place in question: the word, its first ending, and what clings to that.
_CLOSING = (
    r"(?:.(?: ?\.)? ?(?=[i9U].))?(?:[^.?…☺=]*+[.?…☺=]|[UlLTIO])"
    r"""(?:[.?…☺=*]| [.?=]| […☺]++(?!\w)| ?[)»]| ?["«]++(?=[),:.?])|["«]++(?=[ …-])| "(?= ))*+"""
)
_LONGEST_SITE = 200


def sentence_end(site: str) -> tuple[int, Rule | None]:
    """How many characters of the site close a sentence, or 0; and the rule that says so."""
    ending = re.match(_CLOSING, site)
    if not ending:
        return 0, None
    cut = ending.end()
    marked = f"{site[:cut][-_LONGEST_SITE:]}¦{site[cut:][-_LONGEST_SITE:]}"
    rule = next(rule for rule in RULES if re.search(rule.pattern, marked))
    return cut if rule.ends else 0, rule


# A token's code is its role's index, doubled, plus 1 after a space, and is clear of ASCII controls.
_BASE = 32
_FIRST_ABBREVIATION = _BASE + 2 * len(WORDS)
_FIRST_ENDING_CODE = _FIRST_ABBREVIATION + 2 * len(ABBREVIATIONS)
_FIRST_MARK = _FIRST_ENDING_CODE + 2 * len(ENDINGS)
_INITIAL, _NUMBER, _UNIT, _STOP = (_BASE // 2 + ROLES.index(role) for role in "i9U.")
_SPELLED = {
    _BASE + 2 * index + spaced: " " * spaced + role
    for index, role in enumerate(ROLES)
    for spaced in (0, 1)
}


def role_code(role: str) -> int:
    """The code of a token that touches the one before. After a space it is one more."""
    return _BASE + 2 * ROLES.index(role)


class SentenceFinder:
    def __init__(self) -> None:
        self.sites = Interner()
        self._cuts = np.zeros(0, np.int64)

    def starts(self, codes: Bytes) -> Ints:
        """The tokens that start a sentence inside a line.

        `codes` is a buffer: the code of a line end, then those of the tokens of whole lines.
        """
        starts, ends = np.empty(len(codes), np.int64), np.empty(len(codes), np.int64)
        count = _find_sites(codes, len(codes) - PADDING, starts, ends)
        known = len(self.sites)
        ids = self.sites.add(codes, starts[:count], ends[:count])
        if len(self.sites) > known:
            cuts = np.array([_tokens_before_end(site) for site in self.sites.strings(known)])
            self._cuts = extended(self._cuts, known, cuts)
        found = self._cuts[ids]
        return (starts[:count] + found - 1)[found > 0]


def _tokens_before_end(codes: str) -> int:
    site = codes.translate(_SPELLED).lstrip()
    cut, _ = sentence_end(site)
    return cut - site.count(" ", 0, cut)


@kernel
def _find_sites(codes: Bytes, size: int, starts: Ints, ends: Ints) -> int:
    count = 0
    at = 1
    while at < size:
        code = codes[at]
        if code < _FIRST_ABBREVIATION or code >= _FIRST_MARK:
            at += 1
            continue
        start = at
        while codes[start] >= _FIRST_ENDING_CODE:
            start -= 1
        at += 1
        while codes[at] >= _FIRST_ENDING_CODE:
            at += 1
        # What these mean depends on the token before, and on whose stop that may be.
        if codes[start] >> 1 in (_INITIAL, _NUMBER, _UNIT):
            start -= 2 if codes[start - 1] >> 1 == _STOP else 1
        starts[count], ends[count] = start, at + 1
        count += 1
    return count
