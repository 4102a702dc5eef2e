"""The unknown words of a text, and what a great many of them say about its tokenization."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

import numpy as np

from alm.model.interface import LanguageModel, unknown_forms
from alm.ngrams.vocabulary import WordClaim, fold
from alm.runtime.arrays import Bools
from alm.runtime.report import notice
from alm.text.classes import CLASSES
from alm.text.settings import TextSettings
from alm.text.tokens import EOS_FORM, UNK, Tokens

_SAMPLE = 200_000
_FEWEST_WORDS = 20
# A text from another domain may lack a third of its words, so the rate alone proves little.
_HOPELESS = 0.5
# Of all words: those that would be known, were they split or cased as the model's are.
_MISREAD = 0.04


class Oovs:
    """Counts unknown words: all of them, or else those of a sample from the text's start."""

    def __init__(self, model: LanguageModel, settings: TextSettings, *, every: bool) -> None:
        self._model, self._settings, self._every = model, settings, every
        self._tokens = self._words = 0
        self.counts: Counter[str] = Counter()
        self._claim = WordClaim()

    def add(self, tokens: Tokens, unknown: Bools) -> None:
        if self._every or self._tokens < _SAMPLE:
            some = slice(None if self._every else _SAMPLE)
            ids, unknown = tokens.ids[some], unknown[some]
            self._tokens += len(ids)
            self._words += int(np.count_nonzero(ids > EOS_FORM))
            tallies = np.bincount(ids[unknown])
            found = np.flatnonzero(tallies)
            forms = [tokens.forms[form] for form in found.tolist()]
            words = fold(forms, self._model.settings.keep_case)
            for word, count in zip(words, tallies[found].tolist(), strict=True):
                self.counts[word] += count
            if self._every:
                self._claim.cover(len(self.counts), 0, growing=True)

    def ranked(self) -> dict[str, int]:
        return dict(sorted(self.counts.items(), key=lambda pair: (-pair[1], pair[0])))

    def tell_of_mismatch(self) -> None:
        unknown = self.counts.total() - self.counts[UNK]
        if self._words < _FEWEST_WORDS or unknown < _MISREAD * self._words:
            return
        if cause := self._cause(unknown):
            notice(f"{unknown / self._words:.0%} of the words are unknown to the model: {cause}")

    def _cause(self, unknown: int) -> str | None:
        least = _MISREAD * self._words
        if sum(self.counts[name] for name in CLASSES) >= least:
            return "it lacks the text's class tokens; try --spell-classes all"
        if self._known({w: re.sub(r"^\W+|\W+$", "", w) for w in self.counts}) >= least:
            return "punctuation is joined to them, so the tokenization differs; try --raw"
        if self._known({word: word.lower() for word in self.counts}) >= least:
            return "it tells cases apart, and has them in lower case"
        if unknown >= _HOPELESS * self._words:
            mode = self._settings.mode
            return f"is it of another language, or was its tokenization not --{mode}?"
        return None

    def _known(self, repairs: dict[str, str]) -> int:
        """How many unknown tokens these repairs would make known."""
        changed = [word for word, new in repairs.items() if new and new != word and word != UNK]
        changed = sorted(changed, key=self.counts.__getitem__)[-20_000:]
        if not changed:
            return 0
        known = self._model.knows([repairs[word] for word in changed])
        return sum(self.counts[word] for word, found in zip(changed, known, strict=True) if found)


def tell_of_misreading(
    model: LanguageModel, settings: TextSettings, held_out: Iterable[Tokens]
) -> None:
    """The notice that `ppl` would give, for a text that something was fitted to."""
    tally = Oovs(model, settings, every=False)
    for tokens in map(Tokens.compacted, islice(held_out, 1)):
        tally.add(tokens, unknown_forms(model, tokens.forms)[tokens.ids])
    tally.tell_of_mismatch()
