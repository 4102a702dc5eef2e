"""Tokens as they are written, each distinct one numbered once, with its form and class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from alm.runtime.arrays import Bools, Ints
from alm.text.classes import CLASSES, INVISIBLE, ROMAN, SPACE, SYMBOL_CLASSES, WORD
from alm.text.interning import Interner, extended
from alm.text.markers import HIDDEN, revealed
from alm.text.settings import TextSettings
from alm.text.tokens import MARKERS, UNK
from alm.text.vocabulary import NOTHING, Vocabulary

LEFT_OUT, LINE_END = -1, -2
"""In place of a form's id."""


@dataclass(frozen=True)
class Written:
    """The tokens of a text as ids of spellings, with a token for each LF."""

    ids: Ints
    breaks: Ints
    """The tokens that start a sentence inside a line."""
    starts: Ints
    """Byte offsets. Like `ends`, empty unless they were asked for."""
    ends: Ints


class Forms:
    """Numbers the forms. With `verbatim`, a token's form is its spelling."""

    def __init__(self, settings: TextSettings, verbatim: bool) -> None:
        self.words = list(MARKERS)
        self.classes = (WORD, UNK, SPACE, INVISIBLE, ROMAN, *CLASSES, *settings.user_classes)
        self.vocabulary = Vocabulary(settings)
        self.verbatim = verbatim
        self._settings = settings
        self._ids = {NOTHING: LEFT_OUT, "\n": LINE_END}
        if not verbatim:
            self._ids[UNK] = MARKERS.index(UNK)

    def number(self, words: Sequence[str]) -> list[int]:
        ids, known = self._ids, len(self._ids)
        shift = len(self.words) - known
        numbers = [ids.setdefault(word, len(ids) + shift) for word in words]
        self.words += list(islice(reversed(ids), len(ids) - known))[::-1]
        return numbers

    def counted(self, token: str, found: str) -> tuple[str, str]:
        if token == "\n":
            return token, INVISIBLE
        if token[0] == HIDDEN:
            return revealed(token) if self.verbatim else NOTHING, INVISIBLE
        form, token_class = self.vocabulary.counted(token, found)
        if not self.verbatim or token_class == SPACE:
            return form, token_class
        return NOTHING if form == NOTHING and found in SYMBOL_CLASSES else token, token_class


class Spellings:
    """A cache, which can be dropped between two blocks of text."""

    def __init__(self, forms: Forms) -> None:
        self.table = Interner()
        self.form_ids = np.zeros(0, np.int32)
        self.class_ids = np.zeros(0, np.int32)
        self._forms = forms
        self._settled = 0

    def settle(self, describe: Callable[[list[str]], tuple[Ints, Bools]]) -> None:
        """Give forms to the spellings that are new in the table.

        `describe` gives each one's class by the rules, and whether it is a word in normal form.
        """
        if self._settled == len(self.table):
            return
        forms = self._forms
        words = self.table.strings(self._settled)
        class_ids, plain = describe(words)
        _, starts, ends = self.table.spans(self._settled)
        plain &= (ends - starts <= forms.vocabulary.longest) & forms.vocabulary.keeps_words
        others = np.flatnonzero(~plain)
        classes = []
        for i, found in zip(others.tolist(), class_ids[others].tolist(), strict=True):
            words[i], token_class = forms.counted(words[i], forms.classes[found])
            classes.append(forms.classes.index(token_class))
        class_ids[others] = classes
        self.form_ids = extended(self.form_ids, self._settled, np.array(forms.number(words)))
        self.class_ids = extended(self.class_ids, self._settled, class_ids)
        self._settled = len(self.table)
