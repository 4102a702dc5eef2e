"""The methods that look a text's n-grams up."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from alm.api.base import Text
from alm.api.records import RecordReading, Results
from alm.runtime.errors import UsageError
from alm.text.encoders import Located, TextEncoder
from alm.text.tokens import Tokens
lazy from alm.tasks.forms import FormTest, is_punctuation
lazy from alm.tasks.matching import Check, Checks, Finds, Found, Matches, WindowCount, WindowCounts

_ORDER_NAMES = {"unigram": 1, "bigram": 2, "trigram": 3}


class Matching(RecordReading):
    def check(self, text: Text, **options: Any) -> Check:
        """Whether the model lists every window of the text. The result is true or false.

        It is that of the first line to fail, if one does. Options are those of `check_each`.
        """
        passed = Check("", False, None)
        for result in self.check_each(text, **options):
            if not result and result.text.strip():
                return result
            passed = passed or result
        return passed

    def check_each(
        self,
        text: Text,
        *,
        step: int | None = None,
        accurate: bool = False,
        min_tokens: int = 1,
        last_sentence: bool = False,
        explain: bool = True,
        **options: Any,
    ) -> Results[Check, Checks]:
        """For each record, whether the model knows its words and lists every window of `step`.

        Windows are pairs by default, and those with punctuation are passed over. `accurate`
        passes over none, and by default takes windows of the model's order. Without `explain`,
        which is quicker, no result names the window that failed. `last_sentence` tests only
        the last of a record's sentences.
        """
        with self.snapshot() as source:
            order = source.order
        size = (order if accurate else min(order, 2)) if step is None else step
        _check_size("--step", size, order)
        punctuation = FormTest(is_punctuation)

        def check(matches: Matches) -> Checks:
            ids = matches.tokens.ids
            skip = np.zeros(len(ids), bool) if accurate else punctuation(matches.tokens)
            return Checks.of(matches, size, skip, min_tokens, last_sentence)

        return Results(self._matched(text, options, check, located=explain))

    def counts(self, text: Text, **options: Any) -> int:
        """How many windows of the text the model lists. Options are those of `counts_each`."""
        return sum(int(batch.found.sum()) for batch in self.counts_each(text, **options).batches)

    def counts_each(
        self, text: Text, *, ngrams: int | str | None = None, markers: bool = False, **options: Any
    ) -> Results[WindowCount, WindowCounts]:
        """For each record, how many windows of `ngrams` tokens the model lists.

        That is a number, `bigram` or `trigram`. By default it is the model's order, and a shorter
        sentence is one window. With `markers`, `<s>` and `</s>` are tokens even if untyped.
        """
        size = None
        if ngrams is not None:
            name = str(ngrams).lower()
            size = int(name) if name.isdecimal() else _ORDER_NAMES.get(name.removesuffix("s"))
            if size is None:
                raise UsageError(f"--ngrams must be bigram, trigram or a number, not {ngrams!r}")
            with self.snapshot() as source:
                _check_size("--ngrams", size, source.order)
        return Results(
            self._matched(text, options, lambda m: WindowCounts.of(m, size, markers), located=False)
        )

    def find(self, text: Text, **options: Any) -> list[str]:
        """The text's n-grams of two tokens or more that the model lists, without repeats."""
        batches = self.find_each(text, **options).batches
        return list(dict.fromkeys(ngram for batch in batches for ngram in batch.ngrams.tolist()))

    def find_each(self, text: Text, **options: Any) -> Results[Found, Finds]:
        """As `find`, for each record."""
        return Results(self._matched(text, options, Finds.of, located=True))

    def _matched[Batch](
        self, text: Text, options: dict[str, Any], use: Callable[[Matches], Batch], located: bool
    ) -> Iterator[Batch]:
        def encode(encoder: TextEncoder, lines: bytes) -> Tokens | Located:
            return encoder.locate(lines) if located else encoder.encode(lines)

        with self.snapshot() as source:
            for records, encoded in self._records(text, options, encode):
                yield use(Matches.of(source, records, encoded))


def _check_size(option: str, size: int, order: int) -> None:
    if not 1 <= size <= order:
        raise UsageError(f"{option} must be from 1 to the model's order, {order}, not {size}")
