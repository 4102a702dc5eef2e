"""Which words of raw text take a capital for where they stand.

The tokenizer tells by the capital whether a sentence ends in `"Why?" he` or `well… then`. With
case lost it ends none there, so the model decides. A quotation may open inside a sentence, too.
"""

import re

import numpy as np

from alm.model.interface import LanguageModel
from alm.runtime.arrays import Bools, Floats, Ints
from alm.tasks.decoder import Decoder
from alm.tasks.lattice import Lattice
from alm.text.interning import Interner, padded
from alm.text.tokens import BOS, EOS
from alm.text.written import WrittenText

_QUOTES = "\"'«„“‘"
_DOUBTFUL = re.compile(r"[^.?!…]*[.?!…][^\s,;:—-]*(?:\s|(?=[—-]))(?=[^,;:]*$)")
_QUOTATION = re.compile(rf"[,—–-]\s+[{_QUOTES}]+$|[—–-][{_QUOTES}]+$")
_ANNOUNCED = re.compile(rf":[\s—–-]*[{_QUOTES}]+$|:\s+[—–]\s+$")
_HAS_QUOTE = re.compile(f"[{_QUOTES}»”’]")

# What each kind of stop adds to the log10 odds of an end; tuned on held-out books.
_STOP, _EXCLAMATION, _ELLIPSIS = 2.5, -0.3, 0.0


def openings(text: WrittenText, model: LanguageModel) -> Bools:
    opening = text.first_words.copy()
    words = np.flatnonzero(text.wordlike)
    # The gap before a word is all that stands between it and the word before.
    table, starts = Interner(), np.append(0, text.ends[words])[:-1]
    kinds = table.add(padded(text.text), starts, text.starts[words])
    gaps = table.strings()

    def matching(pattern: re.Pattern[str]) -> Bools:
        return np.array([bool(pattern.search(gap)) for gap in gaps], bool)[kinds]

    stops = [_DOUBTFUL.match(gap) for gap in gaps]
    cuts = np.array([len(stop[0].encode()) if stop else 0 for stop in stops], int)[kinds]
    doubtful = (cuts > 0) & ~opening[words]
    if doubtful.any():
        odds = np.array([_odds(stop[0]) if stop else 0 for stop in stops])[kinds[doubtful]]
        places = np.searchsorted(text.starts, (starts + cuts)[doubtful])
        opening[words[doubtful]] = _ends_before(text, places, odds, model)

    # A quotation that resumes after `he said,` goes on in lower case.
    quotes, numbers = np.cumsum(matching(_HAS_QUOTE)), np.arange(len(words))
    firsts = np.maximum.accumulate(numbers * opening[words])
    earlier = np.append(0, quotes)[numbers] - np.append(0, quotes)[firsts]
    opening[words] |= matching(_ANNOUNCED) | (matching(_QUOTATION) & (earlier == 0))
    return opening


def _odds(stop: str) -> float:
    if "…" in stop or ".." in stop:
        return _ELLIPSIS
    return _EXCLAMATION if "!" in stop or "?" in stop else _STOP


def _ends_before(text: WrittenText, places: Ints, odds: Floats, model: LanguageModel) -> Bools:
    """Whether a sentence ends before each of these tokens."""
    which = np.tile([0, 1], len(places))
    lattice = Lattice.of_events(text.tokens, np.repeat(places, 2), [(), (EOS, BOS)], which)
    ends = lattice.slots[places] + 1
    lattice.weights[ends] = odds
    return np.asarray(Decoder(model).decode(lattice).path[places] == ends)
