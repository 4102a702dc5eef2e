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
from alm.text.word_length import check_lengths

CASES = ("best", "lower")


def check_spelling(case: str, unk: str | None) -> None:
    if case not in CASES:
        raise UsageError(f"--case must be {' or '.join(CASES)}, not {case!r}")
    if unk is not None and (unk.split() != [unk] or not unk.isprintable()):
        raise UsageError(f"--unk-spelling must be one word, not {unk!r}")
    check_lengths([unk or ""], "--unk-spelling")


def spelled_as_listed(model: BackoffModel, listed: Sequence[str]) -> list[str]:
    """The model's spellings under a list's. Of several for one word, its own or the first."""
    spellings, allowed = list(model.spellings), {*listed}
    numbers = model.vocabulary.find(fold(listed, model.settings.keep_case)).tolist()
    for number, spelling in zip(numbers, listed, strict=True):
        if number >= 0 and spellings[number] not in allowed:
            spellings[number] = spelling
    return spellings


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
        own = replace(model, spellings=vocabulary.words) if self.lower else model
        spellings = spelled_as_listed(own, self.listed)
        if vocabulary.number(*fold([self.unk], keep_case)) not in (-1, vocabulary.unk):
            raise DataError(f"--unk-spelling {self.unk} is a word of the model; choose another")
        spellings[vocabulary.unk] = self.unk
        return replace(model, spellings=spellings)
