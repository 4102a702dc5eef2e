"""What an export leaves out: higher orders, rare n-grams and words."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from alm.ngrams.counts import MAX_COUNT, Counts
from alm.ngrams.trie import check_order
from alm.runtime import memory
from alm.runtime.arrays import Bools
from alm.runtime.errors import DataError, UsageError
from alm.runtime.threads import blocks, for_blocks
from alm.text.options import flag, listed_words
from alm.text.settings import TextSettings
from alm.text.speller import Speller


@dataclass(frozen=True)
class Limits:
    """A field is set by the option of its name."""

    order: int | None = None
    min_count: tuple[int, ...] = ()
    """For each order from 1; the last holds for the higher ones too."""
    vocab: tuple[str, ...] | None = None
    top_words: int | None = None
    min_word_count: int | None = None
    min_documents: int | None = None
    min_wltf: float | None = None
    closed: bool = False

    @classmethod
    def take(cls, options: dict[str, Any]) -> Limits:
        """From those of the keyword options that are its own, which it removes."""
        own = {field.name: options.pop(field.name, None) for field in fields(cls)}
        given = {name: value for name, value in own.items() if value is not None}
        if "min_count" in given:
            given["min_count"] = _counts(given["min_count"])
        if "vocab" in given:
            given["vocab"] = listed_words(given["vocab"])
        return cls(**given)

    def __post_init__(self) -> None:
        if self.order is not None:
            check_order(self.order)
        for name in ("top_words", "min_word_count", "min_documents"):
            if (value := getattr(self, name)) is not None and not 1 <= value <= MAX_COUNT:
                raise UsageError(f"{flag(name)} must be from 1 to {MAX_COUNT:,}, not {value}")
        if self.min_wltf is not None and math.isnan(self.min_wltf):
            raise UsageError("--min-wltf must be a number")
        if self.vocab is not None and self.thresholds:
            raise UsageError(f"--vocab is an exact list; leave out {flag(self.thresholds[0])}")
        if self.vocab == ():
            raise DataError("the --vocab list holds no word")

    def spelled_for(self, settings: TextSettings) -> Limits:
        """With the listed words spelled as text is counted under these settings."""
        if self.vocab is None or settings.mode == "pretokenized":
            return self
        normal = Speller(settings).normal
        return replace(self, vocab=tuple(normal(word) or word for word in self.vocab))

    @property
    def thresholds(self) -> list[str]:
        """The options in use that pick words by their counts."""
        names = ("top_words", "min_word_count", "min_documents", "min_wltf")
        return [name for name in names if getattr(self, name) is not None]

    @property
    def drops_counts(self) -> bool:
        """Whether what is left differs from the counts of any text."""
        return replace(self, order=None) != Limits()

    def least_count(self, n: int) -> int:
        return self.min_count[min(n, len(self.min_count)) - 1] if self.min_count else 1

    def listed(self, counts: Counts) -> Bools | None:
        """The words, and the n-grams that pass the cut-offs, with their prefixes and suffixes.

        None if that is all of them.
        """
        trie = counts.trie
        if all(self.least_count(n) <= 1 for n in range(2, trie.order + 1)):
            return None
        keep: Bools = memory.zeros(len(trie), bool)
        keep[: trie.starts[2]] = True

        def mark(n: int) -> None:
            def block(start: int, stop: int) -> None:
                own = keep[start:stop]
                own |= counts.counts[start:stop] >= self.least_count(n)
                keep[trie.parents_between(start, stop)[own]] = True
                keep[trie.suffixes[start:stop][own]] = True

            for_blocks(block, blocks(*trie.starts[n : n + 2]))

        for n in range(trie.order, 1, -1):
            mark(n)
        return keep


def _counts(given: str | int | Sequence[int]) -> tuple[int, ...]:
    text = given if isinstance(given, str) else ",".join(map(str, np.atleast_1d(given)))
    parts = re.split(r"[,\s]+", text.strip())
    if not all(re.fullmatch(r"[0-9]{1,18}", part) for part in parts):
        raise UsageError(f"--min-count takes a count for each order, such as 1,1,2, not {text!r}")
    counts = tuple(max(int(part), 1) for part in parts)
    return counts if max(counts) > 1 else ()
