"""The one way of writing a word that is counted, out of the many that look the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import groupby

lazy from alm.text.settings import TextSettings

_PLAIN = str.maketrans("’ʼ‘‐‑", "'''--", "\xad\u2060\ufeff\u200b")
_RUSSIAN = "".join(map(chr, range(ord("А"), ord("я") + 1))) + "Ёё-"
_STRESS = "(?<=[аеёиоуыэюяіїєАЕЁИОУЫЭЮЯІЇЄ])[\u0300\u0301]"

# Letters that look the same: Latin, Cyrillic and, where there is one, Greek.
_TWINS = """
    AАΑ BВΒ CС EЕΕ HНΗ IІΙ JЈ KКΚ MМΜ OОΟ PРΡ SЅ TТΤ XХΧ YУΥ ËЁ NΝ ZΖ
    aа cс eе iі jј kкκ oоο pрρ sѕ xх yу ëё vν
"""
# A Latin letter with an accent is how many keyboards give a stressed Russian vowel.
_STRESSED = {"á": "а\u0301", "é": "е\u0301", "ó": "о\u0301", "ý": "у\u0301"}
_SCRIPTS = ("CYRILLIC", "LATIN", "GREEK")


@cache
def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


class Speller:
    def __init__(self, settings: TextSettings) -> None:
        self._keep_stress = settings.keep_stress
        self._mixed = settings.mixed_scripts
        pairs = _both_cases(settings.look_alikes) if settings.look_alikes else _built_in_pairs()
        self._repairs = {(wrong, _script(right[0])): right for wrong, right in pairs}
        named = (_script(letter) for pair in settings.look_alikes for letter in pair)
        self._scripts = tuple(dict.fromkeys((*_SCRIPTS, *named)))

    def normal(self, word: str) -> str | None:
        """The word in NFC, with plain apostrophes and hyphens, in one script and unstressed.

        None if it mixes scripts and such words are to be unknown.
        """
        if word.isascii() or not word.strip(_RUSSIAN):
            return word
        word = unicodedata.normalize("NFC", word.translate(_PLAIN) or word)
        if self._mixed != "keep" and len(self._scripts_in(word)) > 1:
            runs = ["".join(run) for _, run in groupby(word, _is_letter)]
            if self._mixed == "repair":
                word = unicodedata.normalize("NFC", "".join(map(self._repaired, runs)))
            elif any(len(self._scripts_in(run)) > 1 for run in runs):
                return None
        if not self._keep_stress and ("\u0301" in word or "\u0300" in word):
            word = re.sub(_STRESS, "", word)
        return word

    def _scripts_in(self, letters: str) -> set[str]:
        return set(map(_script, letters)).intersection(self._scripts)

    def _repaired(self, letters: str) -> str:
        """The letters in the commonest of their scripts that can stand for all the others."""
        counts = Counter(map(_script, letters))
        for script in sorted(self._scripts, key=lambda script: -counts[script]):
            # One Greek letter beside Latin ones is a symbol, as in `ΔT`.
            if counts[script] > (script == "GREEK"):
                mended = [
                    self._repairs.get((letter, script), "")
                    if _script(letter) != script and _script(letter) in self._scripts
                    else letter
                    for letter in letters
                ]
                if all(mended):
                    return "".join(mended)
        return letters


def _is_letter(char: str) -> bool:
    return unicodedata.category(char)[0] in "LM"


def _built_in_pairs() -> list[tuple[str, str]]:
    pairs = [(a, b) for twins in _TWINS.split() for a in twins for b in twins if a != b]
    return [*pairs, *_STRESSED.items()]


def _both_cases(pairs: Iterable[str]) -> list[tuple[str, str]]:
    """A table's pairs, after the same in the other case, so that those listed win."""
    listed = [(pair[0], pair[1]) for pair in pairs]
    return [(wrong.swapcase(), right.swapcase()) for wrong, right in listed] + listed
