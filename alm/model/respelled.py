"""A model with its words spelled as an export asks."""

from collections.abc import Sequence
from dataclasses import replace

from alm.model.backoff import BackoffModel
from alm.model.source import ModelSource
from alm.ngrams.casings import Casings
from alm.ngrams.counts import Counts
from alm.ngrams.vocabulary import fold
from alm.runtime.errors import DataError, UsageError
from alm.text.tokens import UNK

CASES = ("best", "lower")


def check_spelling(case: str, unk: str | None) -> None:
    if case not in CASES:
        raise UsageError(f"--case must be {' or '.join(CASES)}, not {case!r}")
    if unk is not None and (unk.split() != [unk] or not unk.isprintable()):
        raise UsageError(f"--unk-spelling must be one word, not {unk!r}")


class Respelled(ModelSource):
    def __init__(
        self,
        source: ModelSource,
        case: str = "best",
        listed: Sequence[str] = (),
        unk: str | None = None,
        *,
        omits_unk: bool = False,
    ) -> None:
        """`listed` spellings win. `omits_unk` leaves `<unk>`'s line out of an ARPA file."""
        check_spelling(case, unk)
        if case == "lower" and source.settings.keep_case:
            raise DataError("--case lower would confuse the words of a case-sensitive model")
        self.settings, self.order, self.smoothing = source.settings, source.order, source.smoothing
        self.origin, self.lower, self.listed = source, case == "lower", listed
        self.unk, self.omits_unk = unk or UNK, omits_unk

    def counts(self) -> Counts | None:
        counts = self.origin.counts()
        return replace(counts, casings=Casings()) if counts and self.lower else counts

    def whole(self) -> BackoffModel:
        model, keep_case = self.origin.whole(), self.settings.keep_case
        vocabulary = model.vocabulary
        spellings, listed = (
            list(vocabulary.words if self.lower else model.spellings),
            {*self.listed},
        )
        numbers = vocabulary.find(fold(self.listed, keep_case)).tolist()
        for number, spelling in zip(numbers, self.listed, strict=True):
            # Of several listed for one word, the model's own stays, or else the first.
            if spellings[number] not in listed:
                spellings[number] = spelling
        if vocabulary.number(*fold([self.unk], keep_case)) not in (-1, vocabulary.unk):
            raise DataError(f"--unk-spelling {self.unk} is a word of the model; choose another")
        spellings[vocabulary.unk] = self.unk
        return replace(model, spellings=spellings)
