"""What comes next under any type of model: the likeliest words, or one drawn at random."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from alm.model.followers import Levels, Ranking, Wanted
from alm.model.interface import PAD, LanguageModel, SourceModel
from alm.model.sampling import Sampler
from alm.ngrams.vocabulary import Vocabulary, fold
from alm.runtime.arrays import Array, Floats, Ints
from alm.runtime.errors import UsageError
from alm.runtime.threads import blocks
from alm.text.classes import CLASSES, SPACE
from alm.text.settings import TextSettings
from alm.text.tokens import BOS, BOS_FORM, EOS, UNK, Tokens

_NEVER_NEXT = (BOS, UNK)
_RANKED = 1 << 18
"""Words in the rankings of one batch."""
_ONE_LEVEL: Ints = np.zeros((1, 1), np.int32)


class Prediction(NamedTuple):
    word: str
    """In its best casing."""
    logprob: float
    order: int
    """Of the n-gram that gave the probability; 0 under a model for which that means nothing."""

    @property
    def probability(self) -> float:
        return float(10**self.logprob)


@dataclass(frozen=True, eq=False)
class Predictions:
    """Those after text i are at `offsets[i] : offsets[i + 1]`."""

    offsets: Ints
    spellings: list[str]
    words: Ints
    """Indexes into `spellings`."""
    logprobs: Floats
    orders: Ints

    def __iter__(self) -> Iterator[list[Prediction]]:
        words = map(self.spellings.__getitem__, self.words.tolist())
        fields = zip(words, self.logprobs.tolist(), self.orders.tolist(), strict=True)
        found = map(Prediction._make, fields)
        return (list(islice(found, size)) for size in np.diff(self.offsets).tolist())


@dataclass(frozen=True, eq=False)
class Pasts:
    """Texts so far. Text i is `ids[starts[i] : stops[i]]`, and its last sentence has no `</s>`."""

    forms: list[str]
    ids: Ints
    starts: Ints
    stops: Ints

    @classmethod
    def of(cls, tokens: Tokens, lines: Ints, texts: Sequence[str], settings: TextSettings) -> Pasts:
        """From texts, of which the i-th gave the lines `lines[i] : lines[i + 1]` of the tokens."""
        forms, ids, edges = tokens.forms, np.append(tokens.ids, BOS_FORM), tokens.lines[lines]
        starts, stops = edges[:-1], edges[1:] - 1
        empty = stops < starts
        if settings.mode == "chars":
            forms = list(dict.fromkeys([*forms, SPACE]))
            spaced = np.array([text[-1:].isspace() for text in texts]) & ~empty
            ids[stops[spaced]] = forms.index(SPACE)
            stops += spaced
        stops[empty] = len(ids)
        return cls(forms, ids, np.where(empty, len(ids) - 1, starts), stops)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Array | slice) -> Pasts:
        return replace(self, starts=self.starts[rows], stops=self.stops[rows])

    def contexts(self, width: int) -> Ints:
        """The last words of each, as far back as `<s>`, with PAD on the left."""
        rows = self.ids.take(self.stops[:, None] + np.arange(-width, 0), mode="clip")
        for column in reversed(range(1, width)):
            rows[rows[:, column] == BOS_FORM, :column] = PAD
        return rows

    def forms_of(self, row: int) -> list[str]:
        return [self.forms[i] for i in self.ids[self.starts[row] : self.stops[row]].tolist()]

    def parted(self, row: int) -> tuple[list[str], list[str]]:
        """A text's unfinished sentence, from `<s>`; and those before, without their `<s>`."""
        forms = self.forms_of(row)
        start = len(forms) - 1 - forms[::-1].index(BOS)
        return forms[start:], [form for form in forms[:start] if form != BOS]


class NextWords:
    """A back-off model is searched through its followers; any other scores its vocabulary."""

    def __init__(self, model: LanguageModel, settings: TextSettings) -> None:
        self.model, self._settings = model, settings
        self.source = model.source if type(model) is SourceModel else None
        self._named = {*_NEVER_NEXT, EOS, SPACE, *CLASSES, *settings.user_classes}
        self._sampler: Sampler | None = None

    def predict(self, pasts: Pasts, k: int, prefix: str, words_only: bool) -> Iterator[Predictions]:
        """For a batch of the texts at a time."""
        if k < 1:
            raise UsageError(f"--top-k must be at least 1, not {k}")
        if self._settings.mode != "pretokenized":
            prefix = unicodedata.normalize("NFC", prefix)
        [prefix] = fold([prefix], self.model.settings.keep_case)
        allowed = self._is_word if words_only else lambda word: word not in _NEVER_NEXT
        for rows in self._batches(pasts, k):
            best = self._top(pasts[rows], Wanted(k, allowed, prefix))
            distinct, which = np.unique(best.words, return_inverse=True)
            spellings = self.model.spell(best.vocabulary.take(distinct))
            yield Predictions(best.offsets, spellings, which, best.logprobs, best.orders)

    def draw(
        self, pasts: Pasts, temperature: float, k: int | None, keys: Ints, turn: int
    ) -> Iterator[tuple[Vocabulary, Ints]]:
        """The next words, for a batch of the texts at a time. Turn 0 draws no `</s>`.

        `keys` and `turn` are as for `Sampler`, and so is NO_WORD.
        """
        banned = _NEVER_NEXT if turn else (*_NEVER_NEXT, EOS)
        k, temperature = (k, temperature) if temperature else (1, 1)
        for rows in self._batches(pasts, k or 1):
            if k:
                best = self._top(pasts[rows], Wanted(k, lambda word: word not in banned))
                levels, chains = best.as_levels()
            else:
                levels, chains = self._levels(pasts[rows])
            if not self._sampler or self._sampler.levels is not levels:
                self._sampler = Sampler(levels, temperature)
            numbers = levels.vocabulary.find(banned)
            yield levels.vocabulary, self._sampler.draw(chains, numbers, keys[rows], turn)

    def _batches(self, pasts: Pasts, k: int) -> list[slice]:
        size = max(_RANKED // k, 1) if self.source else 1
        return [slice(*span) for span in blocks(0, len(pasts), size)]

    def _top(self, pasts: Pasts, wanted: Wanted) -> Ranking:
        if self.source:
            contexts = pasts.contexts(self.model.order - 1)
            return self.source.followers.top(pasts.forms, contexts, wanted)
        levels, chains = self._levels(pasts)
        best = levels.top(chains, wanted)
        return best._replace(orders=0 * best.orders)

    def _levels(self, pasts: Pasts) -> tuple[Levels, Ints]:
        if self.source:
            return self.source.followers.levels(pasts.forms, pasts.contexts(self.model.order - 1))
        logprobs = self.model.distribution(*pasts.parted(0))
        return Levels.of(self.model.vocabulary(), logprobs), _ONE_LEVEL

    def _is_word(self, word: str) -> bool:
        return word not in self._named and any(map(str.isalnum, word))
