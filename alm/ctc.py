"""alm's models in pyctcdecode's beam search. docs/python.md says how to install that."""

import json
import math
import os
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pyctcdecode import Alphabet, BeamSearchDecoderCTC, constants
from pyctcdecode.language_model import AbstractLanguageModel

import alm
from alm.formats.arpa_writer import ZERO
from alm.model.stepping import Context, Stepper
from alm.runtime.errors import UsageError
from alm.runtime.files import PathLike
from alm.text.tokens import UNK

_PARAMETERS = ("alpha", "beta", "unk_score_offset", "score_boundary")
_MODEL_FILE, _PARAMETER_FILE = "model.alm", "parameters.json"


class LanguageModel(AbstractLanguageModel):  # type: ignore[misc]
    """Weighs words as pyctcdecode's own class does: alpha ln p + beta.

    Unless the model is case-sensitive, the labels may be in any case. `unigrams` narrows the words
    that count as known. A store is read as it is now.
    """

    def __init__(
        self,
        model: PathLike | alm.Model,
        unigrams: Iterable[str] | None = None,
        alpha: float = constants.DEFAULT_ALPHA,
        beta: float = constants.DEFAULT_BETA,
        unk_score_offset: float = constants.DEFAULT_UNK_LOGP_OFFSET,
        score_boundary: bool = constants.DEFAULT_SCORE_LM_BOUNDARY,
    ) -> None:
        self.alpha, self.beta = alpha, beta
        self.unk_score_offset, self.score_boundary = unk_score_offset, score_boundary
        self._opened = model if isinstance(model, alm.Model) else alm.open(model)
        whole = self._opened.backoff_model()
        self._order, self._stepper = whole.order, Stepper(whole, ZERO)
        self._vocabulary, self._fold = (
            whole.vocabulary,
            str if whole.settings.keep_case else str.lower,
        )
        words = whole.vocabulary.words
        self._numbers = dict(zip(words, range(len(words)), strict=True))
        self._unigrams = None if unigrams is None else list(unigrams)
        wanted = None if self._unigrams is None else set(map(self._fold, self._unigrams))
        self._listed = [w for w in words if w != UNK and (wanted is None or w in wanted)]
        self._known = set(self._listed)

    @property
    def order(self) -> int:
        return self._order

    def get_start_state(self) -> Context:
        return self._stepper.opening if self.score_boundary else ()

    def score_partial_token(self, partial_token: str) -> float:
        """0 if a known word starts so; else a penalty, which grows past a word's usual length."""
        start = self._fold(partial_token)
        place = bisect_left(self._listed, start)
        if place < len(self._listed) and self._listed[place].startswith(start):
            return 0.0
        return float(self.unk_score_offset * max(1, len(partial_token) / constants.AVG_TOKEN_LEN))

    def score(
        self, prev_state: Context, word: str, is_last_word: bool = False
    ) -> tuple[float, Context]:
        word = self._fold(word)
        number = self._numbers.get(word, self._vocabulary.unk)
        logprob, _, state = self._stepper.step(prev_state, number)
        if word not in self._known:
            logprob += self.unk_score_offset
        if is_last_word and self.score_boundary:
            logprob += self._stepper.step(state, self._vocabulary.eos)[0]
        return self.alpha * logprob * math.log(10) + self.beta, state

    def reset_params(self, **params: Any) -> None:
        if unknown := params.keys() - _PARAMETERS:
            raise UsageError(f"unknown parameter {min(unknown)!r}")
        for name, value in params.items():
            if value is not None:
                setattr(self, name, value)

    def save_to_dir(self, filepath: PathLike) -> None:
        self._opened.export(Path(filepath, _MODEL_FILE))
        parameters = {name: getattr(self, name) for name in _PARAMETERS}
        Path(filepath, _PARAMETER_FILE).write_text(
            json.dumps({**parameters, "unigrams": self._unigrams})
        )

    @classmethod
    def load_from_dir(cls, filepath: PathLike) -> LanguageModel:
        parameters = json.loads(Path(filepath, _PARAMETER_FILE).read_text())
        return cls(Path(filepath, _MODEL_FILE), **parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        parameters = (getattr(self, name) for name in _PARAMETERS)
        return type(self), (self._opened, self._unigrams, *parameters)


def build_ctcdecoder(
    labels: Sequence[str],
    model: PathLike | alm.Model,
    unigrams: Iterable[str] | None = None,
    alpha: float = constants.DEFAULT_ALPHA,
    beta: float = constants.DEFAULT_BETA,
    unk_score_offset: float = constants.DEFAULT_UNK_LOGP_OFFSET,
    lm_score_boundary: bool = constants.DEFAULT_SCORE_LM_BOUNDARY,
) -> BeamSearchDecoderCTC:
    """As pyctcdecode's function of this name, with one of alm's models."""
    weighed = LanguageModel(model, unigrams, alpha, beta, unk_score_offset, lm_score_boundary)
    return BeamSearchDecoderCTC(Alphabet.build_alphabet(list(labels)), weighed)


def load_ctcdecoder(folder: PathLike) -> BeamSearchDecoderCTC:
    """What such a decoder's `save_to_dir` wrote."""
    saved = BeamSearchDecoderCTC.parse_directory_contents(os.fspath(folder))
    alphabet = Alphabet.loads(Path(saved["alphabet"]).read_text())
    return BeamSearchDecoderCTC(alphabet, LanguageModel.load_from_dir(saved["language_model"]))
