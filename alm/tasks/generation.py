"""Sampling sentences from any type of model, and writing them out as text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from alm.ngrams.casings import TITLE, spell
from alm.runtime.errors import DataError, UsageError
from alm.tasks.prediction import NextWords, Past
from alm.tasks.wording import worded
from alm.text.classes import SPACE
from alm.text.classing import STOPS
from alm.text.detokenizer import Detokenizer
from alm.text.settings import TextSettings
from alm.text.tokens import EOS

_COLDEST = 1e-4  # below this the weights of all words but the likeliest round to nothing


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
    past: Past
    written: list[str]
    """The tokens of the unfinished sentence, as they are written."""

    @classmethod
    def of(cls, text: str, past: Past, written: list[str], settings: TextSettings) -> "Prompt":
        """In raw text, a new sentence follows one that has its full stop."""
        ended = text.rstrip().rstrip("\"'”’»)]").endswith(tuple(STOPS))
        if ended and settings.mode == "raw" and len(past.sentence) > 1:
            return cls(text, past.finished(), [])
        return cls(text, past, written)


class Generator:
    def __init__(
        self, words: NextWords, settings: TextSettings, sampling: Sampling, seed: int | None
    ) -> None:
        self._words, self._settings, self._sampling = words, settings, sampling
        self._random = Random(seed)
        # A stream of its own, so that a sentence does not depend on how many are asked for.
        self._wording = Random(self._random.random())
        self._detokenizer = Detokenizer()

    def samples(self, prompt: Prompt, count: int) -> list[Sample]:
        drawn = [self._draw(prompt.past) for _ in range(count)]
        distinct = list(dict.fromkeys(word for words, _ in drawn for word in words))
        spellings = dict(zip(distinct, self._words.spell(distinct), strict=True))
        spelled = [[spellings[word] for word in words] for words, _ in drawn]
        if self._settings.mode == "chars":
            texts = [self._characters(prompt, words) for words, _ in drawn]
        else:
            texts = self._sentences(prompt, spelled)
        return list(map(Sample, texts, spelled, (finished for _, finished in drawn)))

    def _draw(self, past: Past) -> tuple[list[str], bool]:
        """One token at least."""
        past = Past(list(past.sentence), past.history)
        words: list[str] = []
        temperature, top_k = self._sampling.temperature, self._sampling.top_k
        temperature *= temperature >= _COLDEST
        while len(words) < self._sampling.max_tokens:
            word = self._words.draw(past, temperature, top_k, self._random, () if words else (EOS,))
            if word is None and len(past.sentence) == 1:
                raise DataError("the model has no word that can open a sentence")
            if word is None or word == EOS:
                return words, True
            words.append(word)
            past.sentence.append(word)
        return words, False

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


def _after(text: str, count: int) -> str:
    """What follows the first `count` characters that are no spaces."""
    for at, char in enumerate(text, 1):
        if not (count := count - (char != " ")):
            return text[at:]
    return ""
