"""Facts about tokens that follow from their forms, worked out once a form."""

import unicodedata
from collections.abc import Callable

import numpy as np

from alm.runtime.arrays import Bools
from alm.text.tokens import Tokens


class FormTest:
    """Applies a test to the tokens of one encoder after another."""

    def __init__(self, test: Callable[[str], bool]) -> None:
        self._test = test
        self._forms: list[str] = []
        self._passed: Bools = np.zeros(0, bool)

    def __call__(self, tokens: Tokens) -> Bools:
        if tokens.forms is not self._forms:
            self._forms, self._passed = tokens.forms, self._passed[:0]
        new = tokens.forms[len(self._passed) :]
        self._passed = np.append(self._passed, np.fromiter(map(self._test, new), bool, len(new)))
        return self._passed[tokens.ids]


def is_punctuation(form: str) -> bool:
    """Marks, quotes and brackets, classed or as written."""
    if form[0].isalnum():
        return False
    return form in ("<punct>", "<isolat>") or all(
        char == "`" or unicodedata.category(char)[0] == "P" for char in form
    )
