"""Sampling sentences from any type of model, and writing them out as text."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from random import Random
from typing import NamedTuple

import numpy as np

from alm.model.interface import indexed
from alm.model.sampling import NO_WORD
from alm.ngrams.casings import TITLE, spell
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime.arrays import Ints, offsets_of, ranges
from alm.runtime.errors import DataError, UsageError
from alm.tasks.prediction import NextWords, Pasts
from alm.tasks.wording import worded
from alm.text.classes import SPACE
from alm.text.classing import STOPS
from alm.text.detokenizer import Detokenizer
from alm.text.settings import TextSettings
from alm.text.tokens import BOS, EOS, EOS_FORM

_COLDEST = 1e-4  # below this the weights of all words but the likeliest round to nothing
_BATCH_TOKENS = 1 << 21
_FEW = 256
"""Sentences in a batch if they may be very long, or if each word takes long to draw."""


@dataclass(frozen=True)
class Sampling:
    temperature: float = 1.0
    """Words are drawn in proportion to p^(1/temperature); at 0 the likeliest is taken."""
    top_k: int | None = None
    max_tokens: int = 200

    def __post_init__(self) -> None:
        if not 0 <= self.temperature < math.inf:
            raise UsageError(f"--temperature must be 0 or more, not {self.temperature:g}")
        for option, value in (("--top-k", self.top_k), ("--max-tokens", self.max_tokens)):
            if value is not None and value < 1:
                raise UsageError(f"{option} must be at least 1, not {value}")


class Sample(NamedTuple):
    text: str
    """The prompt as it was typed, and what follows it."""
    tokens: list[str]
    """What was drawn, as the model spells it, without `</s>`."""
    finished: bool
    """False if it was cut off at `max_tokens`."""


class Prompt(NamedTuple):
    text: str
    forms: list[str]
    """Its tokens, with no `</s>` after the last."""
    written: list[str]
    """The tokens of the unfinished sentence, as they are written."""

    @classmethod
    def of(cls, text: str, past: Pasts, written: Pasts, settings: TextSettings) -> Prompt:
        """In raw text, a new sentence follows one that has its full stop."""
        forms, ended = past.forms_of(0), text.rstrip().rstrip("\"'”’»)]").endswith(tuple(STOPS))
        if ended and settings.mode == "raw" and forms[-1] != BOS:
            return cls(text, [*forms, EOS, BOS], [])
        return cls(text, forms, written.parted(0)[0][1:])


class Generator:
    def __init__(
        self, words: NextWords, settings: TextSettings, sampling: Sampling, seed: int | None
    ) -> None:
        self._words, self._settings, self._sampling = words, settings, sampling
        self._random = Random(seed)
        # A stream of its own, so that a sentence does not depend on how many are asked for.
        self._wording = Random(self._random.random())
        self._detokenizer = Detokenizer()

    def batches(self, prompt: Prompt, count: int) -> Iterator[list[Sample]]:
        longest = len(prompt.forms) + min(self._sampling.max_tokens, _BATCH_TOKENS // _FEW)
        size = max(_BATCH_TOKENS // longest, 1) if self._words.source else _FEW
        for done in range(0, count, size):
            forms, ids, offsets = self._draw(prompt, min(size, count - done))
            spelled = _cut(self._words.model.spell(forms), ids, offsets)
            if self._settings.mode == "chars":
                texts = [self._characters(prompt, words) for words in _cut(forms, ids, offsets)]
            else:
                texts = self._sentences(prompt, spelled)
            finished = np.diff(offsets) < self._sampling.max_tokens
            yield list(map(Sample, texts, spelled, finished.tolist(), strict=True))

    def _draw(self, prompt: Prompt, count: int) -> tuple[list[str], Ints, Ints]:
        """Forms, the tokens of one sentence after another, and where each sentence starts.

        The sentences grow side by side, a word a turn, each in a row that opens with the prompt.
        """
        temperature, top_k = self._sampling.temperature, self._sampling.top_k
        temperature *= temperature >= _COLDEST
        keys = np.array([self._random.getrandbits(63) for _ in range(count)], np.int64)
        forms, typed = indexed(prompt.forms)
        index = {form: i for i, form in enumerate(forms)}
        rows, sizes, going = np.tile(typed, (count, 1)), np.zeros(count, int), np.arange(count)
        for turn in range(self._sampling.max_tokens):
            if (at := len(typed) + turn) == rows.shape[1]:
                rows = np.pad(rows, [(0, 0), (0, turn + 1)])
            starts = going * rows.shape[1]
            pasts = Pasts(forms, rows.reshape(-1), starts, starts + at)
            drawn = self._words.draw(pasts, temperature, top_k, keys[going], turn)
            rows[going, at] = np.concatenate([_as_forms(*batch, index) for batch in drawn])
            forms += islice(index, len(forms), None)
            going = going[rows[going, at] != EOS_FORM]
            if not turn and len(going) < count and prompt.forms[-1] == BOS:
                raise DataError("the model has no word that can open a sentence")
            if not len(going):
                break
            sizes[going] += 1
        ids = rows.reshape(-1)[ranges(np.arange(count) * rows.shape[1] + len(typed), sizes)]
        return forms, ids, offsets_of(sizes)

    def _characters(self, prompt: Prompt, characters: Sequence[str]) -> str:
        text = "".join(" " if char == SPACE else char for char in characters)
        return prompt.text + "".join(self._opened(prompt, list(text)))

    def _sentences(self, prompt: Prompt, spelled: list[list[str]]) -> list[str]:
        classes = self._settings.user_classes
        rests = (worded(tokens, prompt.written, self._wording, classes) for tokens in spelled)
        lines = (" ".join(prompt.written + self._opened(prompt, rest)) + "\n" for rest in rests)
        texts = self._detokenizer.detokenize("".join(lines).encode()).decode().split("\n")[:-1]
        if not prompt.written:
            return [" ".join(filter(None, (prompt.text.rstrip(), text))) for text in texts]
        typed = sum(len(token.replace(" ", "")) for token in prompt.written)
        return [prompt.text.rstrip() + _after(text, typed) for text in texts]

    def _opened(self, prompt: Prompt, tokens: list[str]) -> list[str]:
        """With the capital that opens a sentence, unless the model has its own say on case."""
        if self._settings.keep_case or any(map(str.isalnum, "".join(prompt.written))):
            return tokens
        for i, token in enumerate(tokens):
            if any(map(str.isalnum, token)):
                plain = token.islower() and not token[0].isdigit() and "." not in token[:-1]
                return [*tokens[:i], spell(token, TITLE) if plain else token, *tokens[i + 1 :]]
        return tokens


def _as_forms(vocabulary: Vocabulary, words: Ints, index: dict[str, int]) -> Ints:
    """The words' numbers in `index`, which gains those it lacks. Where none can follow, `</s>`."""
    words = np.where(words == NO_WORD, vocabulary.eos, words)
    distinct, which = np.unique(words, return_inverse=True)
    forms = [index.setdefault(word, len(index)) for word in vocabulary.take(distinct)]
    return np.array(forms)[which]


def _cut(strings: list[str], ids: Ints, offsets: Ints) -> list[list[str]]:
    tokens = np.array(strings, object)[ids].tolist()
    return [tokens[start:stop] for start, stop in pairwise(offsets.tolist())]


def _after(text: str, count: int) -> str:
    """What follows the first `count` characters that are no spaces."""
    for at, char in enumerate(text, 1):
        if not (count := count - (char != " ")):
            return text[at:]
    return ""
