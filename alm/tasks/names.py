"""Guessing which of the words that a model lacks are names.

A name comes back again and again, stands beside other names and titles, and is no inflection of
a common word. The signs are weighed by one logistic regression for all languages.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz.distance import Prefix

from alm.runtime.arrays import Bools, Floats
from alm.text.written import WrittenText

_STEM = 5
# In the order of `signs`; fitted to English and Russian books held out of the training text.
_WEIGHTS = np.array([3.12, 0.56, 0.87, 3.43, 0.98, 1.03, -3.4, -1.04, -1.82])
_DOUBT = 0.5
"""The log odds that a name needs, since a wrong capital is worse than a missing one."""
# A small model lacks common words too, and so does any model on text in another language.
_FEWEST_KNOWN, _MOST_UNKNOWN = 20_000, 1 / 3


class NameGuesser:
    def __init__(self, words: Sequence[str], spell: Callable[[list[str]], list[str]]) -> None:
        """`words` are the known ones, in lower case and in order; `spell` gives their casings."""
        self._words, self._spell = words, spell

    def guess(self, text: WrittenText, unknown: Bools, named: Bools) -> Bools:
        """Which unknown tokens are names. `named` marks the known words that take a capital."""
        names = np.zeros(len(unknown), bool)
        covered = np.count_nonzero(unknown) <= _MOST_UNKNOWN * np.count_nonzero(text.wordlike)
        if covered and len(self._words) >= _FEWEST_KNOWN:
            names[unknown] = self.signs(text, unknown, named) @ _WEIGHTS > _DOUBT
        return names

    def signs(self, text: WrittenText, unknown: Bools, named: Bools) -> Floats:
        """A row for each unknown token, the same wherever its word stands."""
        places = np.flatnonzero(unknown)
        spelled, which = np.unique(text.spelled[places], return_inverse=True)
        bases = [text.spellings[i].lower().replace("’", "'").removesuffix("'s") for i in spelled]
        numbers = {word: number for number, word in enumerate(dict.fromkeys(bases))}
        words, which = list(numbers), np.array([numbers[base] for base in bases])[which]
        counts = np.bincount(which)
        stems: Counter[str] = Counter()
        for word, count in zip(words, counts.tolist(), strict=True):
            stems[word[:_STEM]] += count
        relatives, shared = zip(*map(self._relative, words), strict=True)
        lengths = np.array(list(map(len, words))).clip(1)
        likeness = (np.array(shared) / lengths) ** 2
        capital = np.array([not casing.islower() for casing in self._spell(list(relatives))])
        columns = [
            np.ones(len(words)),
            np.log(counts),
            np.log([stems[word[:_STEM]] for word in words]),
            np.bincount(which, named[places - 1]) / counts,
            np.bincount(which, named[places + 1]) / counts,
            likeness * capital,
            likeness * ~capital,
            np.array(["-" in word or "'" in word for word in words]),
            np.log(lengths),
        ]
        return np.column_stack(columns)[which]

    def _relative(self, word: str) -> tuple[str, int]:
        """The known word that shares most first letters with this one, and how many."""
        at = bisect_left(self._words, word)
        near = [
            (other, Prefix.similarity(word, other))
            for other in self._words[max(at - 1, 0) : at + 1]
        ]
        return max(near, key=lambda pair: pair[1])
