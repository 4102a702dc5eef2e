"""A drop-in for the `kenlm` package, on any of alm's forms: `from alm import kenlm`.

A model scores as KenLM scores its ARPA file. Text is split on ASCII white space and matched as it
is, with no case folding and no tokenizer; zero is -99; and sums are kept in 32 bits.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from alm.api.model import Model as _Opened
from alm.api.model import open as _open
from alm.formats.arpa_writer import ZERO
from alm.model.backoff import BREAK
from alm.model.stepping import Context, Stepper
from alm.runtime.arrays import Floats, Ints
from alm.runtime.errors import DataError

_MISSING_UNK = -100


class LoadMethod:
    LAZY, POPULATE_OR_LAZY, POPULATE_OR_READ, READ, PARALLEL_READ = range(5)


class ARPALoadComplain:
    ALL, EXPENSIVE, NONE = range(3)


@dataclass
class Config:
    """Accepted, with no effect: a model's form decides how it is loaded."""

    load_method: int = LoadMethod.POPULATE_OR_READ
    show_progress: bool = True
    arpa_complain: int = ARPALoadComplain.ALL


@dataclass(order=True, unsafe_hash=True, slots=True)
class State:
    """Two histories have equal states if the model cannot tell them apart."""

    context: Context = ()


class FullScoreReturn(NamedTuple):
    log_prob: float
    ngram_length: int
    oov: bool


class Model:
    """A store is read as it is now. Besides a path, this takes what `alm.open` returns."""

    def __init__(
        self, path: str | bytes | os.PathLike[str] | _Opened, config: Config | None = None
    ) -> None:
        try:
            self._opened = path if isinstance(path, _Opened) else _open(os.fsdecode(path))
            model = self._model = self._opened.backoff_model()
        except DataError as error:
            raise OSError(f"Cannot read model: {error}") from error
        self.order = model.order
        self.path = os.fsencode(Path(self._opened.path).absolute() if self._opened.path else "")
        vocabulary, self._stepper = model.vocabulary, Stepper(model, ZERO)
        self._bos, self._eos, self._unk = vocabulary.bos, vocabulary.eos, vocabulary.unk
        spellings = map(str.encode, model.spellings)
        self._numbers = dict(zip(spellings, range(len(vocabulary)), strict=True))
        self._penalty = _MISSING_UNK - ZERO if model.logprobs[self._unk + 1] <= ZERO else 0

    def score(self, sentence: str | bytes, bos: bool = True, eos: bool = True) -> float:
        """The sentence's log10 probability."""
        logprobs = self._scores(sentence, bos, eos)[0]
        return float(np.add.accumulate(logprobs)[-1]) if len(logprobs) else 0.0

    def perplexity(self, sentence: str | bytes) -> float:
        return float(10.0 ** (-self.score(sentence) / (len(_as_bytes(sentence).split()) + 1)))

    def full_scores(
        self, sentence: str | bytes, bos: bool = True, eos: bool = True
    ) -> Iterator[tuple[float, int, bool]]:
        """For each word: its log10 probability, the order that matched, and whether it is OOV."""
        logprobs, lengths, words = self._scores(sentence, bos, eos)
        return zip(logprobs.tolist(), lengths.tolist(), (words == self._unk).tolist(), strict=True)

    def BeginSentenceWrite(self, state: State) -> None:
        state.context = self._stepper.opening

    def NullContextWrite(self, state: State) -> None:
        state.context = ()

    def BaseScore(self, in_state: State, word: str, out_state: State) -> float:
        """The word's log10 probability after `in_state`. `out_state` becomes the state after it."""
        return self._step(in_state, word, out_state)[0]

    def BaseFullScore(self, in_state: State, word: str, out_state: State) -> FullScoreReturn:
        return FullScoreReturn(*self._step(in_state, word, out_state))

    def __contains__(self, word: str | bytes) -> bool:
        return self._numbers.get(_as_bytes(word), self._unk) != self._unk

    def __repr__(self) -> str:
        return f"<Model from {os.path.basename(self.path)!r}>"  # noqa: PTH119 - bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._opened,)

    def _step(self, before: State, word: str, after: State) -> tuple[float, int, bool]:
        number = self._numbers.get(_as_bytes(word), self._unk)
        score, length, after.context = self._stepper.step(before.context, number)
        oov = number == self._unk
        return float(np.float32(score + self._penalty * oov)), length, oov

    def _scores(self, sentence: str | bytes, bos: bool, eos: bool) -> tuple[Floats, Ints, Ints]:
        numbers = map(self._numbers.get, _as_bytes(sentence).split(), repeat(self._unk))
        words = np.array([self._bos if bos else BREAK, *numbers, self._eos], np.int32)
        # A `<s>` within the text is a word like any other.
        logprobs, lengths = self._model.score_with(words, BREAK, ZERO)
        if self._penalty:
            logprobs[words == self._unk] += self._penalty
        scored = slice(1, None if eos else -1)
        return logprobs[scored].astype(np.float32), lengths[scored], words[scored]


LanguageModel = Model


def _as_bytes(text: str | bytes) -> bytes:
    if isinstance(text, str):
        return text.encode()
    if isinstance(text, bytes):
        return text
    raise TypeError(f"Cannot convert {type(text)} to string")
