"""Tokens as they are written, each distinct one numbered once, with its form and class."""

from dataclasses import dataclass

import numpy as np

from alm.runtime.arrays import Bools, Bytes, Ints
from alm.text.classes import CLASSES, INVISIBLE, ROMAN, SPACE, SYMBOL_CLASSES, WORD
from alm.text.interning import Interner, extended, spans_of
from alm.text.markers import HIDDEN, revealed
from alm.text.policy import NOTHING, Policy
from alm.text.settings import TextSettings
from alm.text.tokens import MARKERS, UNK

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
        self.policy = Policy(settings)
        self.verbatim = verbatim
        # Two entries ahead of the forms give LINE_END and LEFT_OUT. Verbatim markers are not
        # the real ones, whose places are then held by strings that no text has.
        markers = [marker + " " * verbatim for marker in MARKERS]
        self._table = Interner(["\n", NOTHING, *markers])

    @property
    def size(self) -> int:
        return self._table.size

    def number(self, data: Bytes, starts: Ints, ends: Ints) -> Ints:
        """The ids of the forms in a buffer, which are added to `words` if they are new."""
        known = len(self._table)
        ids = self._table.add(data, starts, ends)
        self.words += self._table.strings(known)
        return ids + LINE_END

    def counted(self, token: str, found: str) -> tuple[str, str]:
        if token == "\n":
            return token, INVISIBLE
        if token[0] == HIDDEN:
            return revealed(token) if self.verbatim else NOTHING, INVISIBLE
        form, token_class = self.policy.counted(token, found)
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
        self.settled = 0

    def settle(self, class_ids: Ints, plain: Bools) -> None:
        """Give forms to the next spellings of the table.

        Each comes with its class by the rules, and whether it is a word in normal form.
        """
        forms = self._forms
        data, starts, ends = self.table.spans(self.settled, self.settled + len(plain))
        plain = plain & (ends - starts <= forms.policy.longest) & forms.policy.keeps_words
        form_ids = np.empty(len(starts), np.int32)
        form_ids[plain] = forms.number(data, starts[plain], ends[plain])
        if not plain.all():
            tokens = zip(
                self.table.strings_of(np.flatnonzero(~plain) + self.settled),
                class_ids[~plain].tolist(),
                strict=True,
            )
            counted = [forms.counted(token, forms.classes[found]) for token, found in tokens]
            form_ids[~plain] = forms.number(*spans_of(form for form, _ in counted))
            class_ids[~plain] = [forms.classes.index(name) for _, name in counted]
        self.form_ids = extended(self.form_ids, self.settled, form_ids)
        self.class_ids = extended(self.class_ids, self.settled, class_ids)
        self.settled += len(plain)
