"""Perplexity as a corpus filter: one result for each record, and limits on it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from alm.runtime.arrays import Bools, Floats, offsets_of
from alm.runtime.errors import UsageError
from alm.tasks.perplexity import Scores, Totals
from alm.text.batches import Records
from alm.text.options import flag


@dataclass(frozen=True)
class RecordLimits:
    """Each is inclusive. Once there is any, an empty record fails."""

    min_ppl: float | None = None
    max_ppl: float | None = None
    max_oov_share: float | None = None
    max_class_share: float | None = None

    @classmethod
    def take(cls, options: dict[str, Any]) -> RecordLimits:
        """From those of the keyword options that are its own, which it removes."""
        return cls(**{field.name: options.pop(field.name, None) for field in fields(cls)})

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if limit is not None and name.endswith("share") and not 0 <= limit <= 1:
                raise UsageError(f"{flag(name)} must be from 0 to 1, not {limit:g}")
            if limit is not None and not limit >= 0:
                raise UsageError(f"{flag(name)} must be a perplexity, not {limit:g}")
        if self.max_ppl is not None and (self.min_ppl or 0) > self.max_ppl:
            raise UsageError("--min-ppl is above --max-ppl, so nothing could be kept")

    def __bool__(self) -> bool:
        return any(limit is not None for limit in vars(self).values())

    def admit(self, ppl: Floats, oov_share: Floats, class_share: Floats) -> Bools:
        kept: Bools = ppl >= (self.min_ppl or 0) if self else np.ones(len(ppl), bool)
        highest = self.max_ppl, self.max_oov_share, self.max_class_share
        for values, limit in zip((ppl, oov_share, class_share), highest, strict=True):
            if limit is not None:
                kept &= values <= limit
        return kept


class RecordScore(NamedTuple):
    """An empty record has None for its perplexity and shares."""

    text: str
    ppl: float | None
    """Pooled over the record, unknown words included; infinite if it holds a zeroprob."""
    oov_share: float | None
    class_share: float | None
    kept: bool
    logprob: float
    sentences: int
    words: int
    oovs: int
    zeroprobs: int
    line: int


@dataclass(frozen=True, eq=False)
class RecordScores:
    """As `RecordScore`, with an array for each field and NaN for None."""

    records: Records
    totals: Totals
    ppl: Floats
    oov_share: Floats
    class_share: Floats
    kept: Bools

    @classmethod
    def of(
        cls, records: Records, scores: Scores, classed: Bools, limits: RecordLimits
    ) -> RecordScores:
        edges = scores.tokens.lines[records.lines]
        totals = scores.totals(edges)
        words = np.where(totals.words > 0, totals.words, np.nan)
        ppl = np.where(totals.zeroprobs > 0, np.inf, totals.ppl)
        classes = np.diff(np.searchsorted(np.flatnonzero(classed), edges))
        measures = ppl, totals.oovs / words, classes / words
        return cls(records, totals, *measures, limits.admit(*measures))

    def __iter__(self) -> Iterator[RecordScore]:
        totals = self.totals
        measures = (
            [None if math.isnan(value) else value for value in column.tolist()]
            for column in (self.ppl, self.oov_share, self.class_share)
        )
        others = (self.kept, totals.logprob, *totals[:4], self.records.numbers)
        texts = self.records.texts.tolist()
        return map(
            RecordScore, texts, *measures, *(column.tolist() for column in others), strict=True
        )


class Filtered(NamedTuple):
    kept: int
    records: int


def write_kept(batches: Iterator[RecordScores], out: BinaryIO) -> Filtered:
    """The kept records' own bytes. One that lacks a line end gets it only if another follows."""
    kept = total = 0
    owed = b""
    for batch in batches:
        records = batch.records
        assert records.originals is not None
        chosen, newline = records.originals[batch.kept], records.newline
        if len(chosen):
            out.write(owed if kept else records.mark)
            last = chosen.data[chosen.ends[:, None] + np.arange(-len(newline), 0)]
            ends = np.frombuffer(newline + newline.replace(b"\n", b"\r"), np.uint8).reshape(
                2, 1, -1
            )
            ended = (last == ends).all(axis=2).any(axis=0) & (chosen.ends > chosen.starts)
            data, offsets = chosen.tobytes(), offsets_of(chosen.ends - chosen.starts)
            cuts = [0, *offsets[1:-1][~ended[:-1]].tolist(), len(data)]
            out.write(newline.join(data[start:stop] for start, stop in pairwise(cuts)))
            owed = b"" if ended[-1] else newline
        kept, total = kept + len(chosen), total + len(records)
    return Filtered(kept, total)
