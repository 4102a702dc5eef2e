"""The methods that say what comes next."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from alm.api.base import Text
from alm.api.records import RecordReading, Results
from alm.api.revising import Revising
from alm.runtime.arrays import Ints
from alm.runtime.errors import UsageError
from alm.text.corpus import Source
from alm.text.encoders import TextEncoder
from alm.text.settings import TextSettings
lazy from alm.api.tokenize import kept_encoder
lazy from alm.tasks.generation import Generator, Prompt, Sample, Sampling
lazy from alm.tasks.prediction import NextWords, Pasts, Prediction, Predictions
lazy from alm.text.columns import Column


class Predicted(NamedTuple):
    text: str
    predictions: list[Prediction]
    line: int
    source: str


@dataclass(frozen=True, eq=False)
class PredictedBatch:
    texts: list[str]
    predictions: Predictions
    lines: Ints
    sources: Column

    def __iter__(self) -> Iterator[Predicted]:
        places = self.lines.tolist(), self.sources.tolist()
        return map(Predicted, self.texts, self.predictions, *places, strict=True)


class Predictor:
    """One state of a model, which keeps what it has read from call to call."""

    def __init__(self, words: NextWords, settings: TextSettings) -> None:
        self._words, self._settings = words, settings

    def predict(
        self, context: str = "", top_k: int = 10, *, prefix: str = "", words_only: bool = False
    ) -> list[Prediction]:
        """As `Model.predict`."""
        past = _past(context, self._settings)
        [[found]] = self._words.predict(past, top_k, _checked(prefix), words_only)
        return found


class Predicting(RecordReading):
    def predict(
        self,
        context: str = "",
        top_k: int = 10,
        *,
        prefix: str = "",
        words_only: bool = False,
        **options: Any,
    ) -> list[Prediction]:
        """The likeliest tokens to follow a text, or those of them that start with `prefix`.

        `words_only` leaves out `</s>`, classes and punctuation. `<unk>` is never offered.
        """
        with self.predictor(**options) as predictor:
            return predictor.predict(context, top_k, prefix=prefix, words_only=words_only)

    @contextmanager
    def predictor(self, **options: Any) -> Iterator[Predictor]:
        """For many predictions from a store, which each call of `predict` opens anew."""
        settings = self.settings.for_query(**options) if options else self.settings
        with self.language_model() as model:
            yield Predictor(NextWords(model, settings), settings)

    def predict_each(
        self,
        text: Text,
        top_k: int = 10,
        *,
        prefix: str = "",
        words_only: bool = False,
        **options: Any,
    ) -> Results[Predicted, PredictedBatch]:
        """As `predict`, with each line, JSON record, or string out of several as a context."""

        def batches() -> Iterator[PredictedBatch]:
            settings, letters = self._settings(options), _checked(prefix)
            with self.language_model() as model:
                words = NextWords(model, settings)
                for records, tokens in self._records(text, options, TextEncoder.encode):
                    texts, rows = records.texts.tolist(), slice(0, 0)
                    pasts = Pasts.of(tokens, records.lines, texts, settings)
                    for found in words.predict(pasts, top_k, letters, words_only):
                        rows = slice(rows.stop, rows.stop + len(found.offsets) - 1)
                        places = records.numbers[rows], records.sources[rows]
                        yield PredictedBatch(texts[rows], found, *places)

        return Results(batches())

    def generate(self, prompt: str = "", **options: Any) -> str:
        """One random sentence, or the prompt with its sentence finished. See `samples`."""
        [sample] = self.samples(1, prompt, **options)
        return sample.text

    def samples(
        self,
        sentences: int,
        prompt: str = "",
        *,
        seed: int | None = None,
        temperature: float = 1.0,
        top_k: int | None = None,
        max_tokens: int = 200,
        **options: Any,
    ) -> Iterator[Sample]:
        """Random sentences, each going on from the prompt. The same seed gives the same ones.

        A token is drawn in proportion to p^(1/temperature), among the `top_k` likeliest if given.
        """
        if sentences < 0:
            raise UsageError(f"--sentences cannot be {sentences}")
        sampling, settings = Sampling(temperature, top_k, max_tokens), self._settings(options)
        prompt = _checked(prompt)
        written = _past(prompt, settings, verbatim=True)
        start = Prompt.of(prompt, _past(prompt, settings), written, settings)
        with self.language_model() as model:
            generator = Generator(NextWords(model, settings), settings, sampling, seed)
            for drawn in generator.batches(start, sentences):
                in_context = not (settings.keep_case or settings.mode == "chars" or self._own)
                yield from self._cased(drawn, prompt, options) if in_context else drawn

    def _cased(
        self, samples: list[Sample], prompt: str, options: dict[str, Any]
    ) -> Iterator[Sample]:
        """With each word in the case that its neighbours call for. The prompt stays as typed."""
        texts = "".join(f"{sample.text}\n\n" for sample in samples)
        plain = Revising(self._holder, self.settings)  # casings are MODEL's, whatever is mixed in
        fixed, at, typed = plain.fixcase([texts], keep_unknown=True, **options), 0, prompt.rstrip()
        for sample in samples:
            end = at + len(sample.text)
            yield sample._replace(text=typed + fixed[at + len(typed) : end])
            at = end + 2


def _past(text: str, settings: TextSettings, *, verbatim: bool = False) -> Pasts:
    if not isinstance(text, str):
        raise UsageError("a context is one string; predict_each takes files and lists")
    blocks = Source.of_text(text).blocks(paragraphs=settings.paragraphs)
    lines = b"".join(block.text for block in blocks)
    tokens = kept_encoder(settings, verbatim).encode(lines)
    return Pasts.of(tokens, np.array([0, len(tokens.lines) - 1]), [text], settings)


def _checked(text: str) -> str:
    """As a file with this text would be read: an argument may hold bytes that are no UTF-8."""
    return text and b"".join(Source.of_text(text).content()).decode()
