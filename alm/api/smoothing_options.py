"""The options that choose a smoothing, which `train`, `smooth` and `export` share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alm.api.base import sources_of
from alm.ngrams.counts import Counts
from alm.runtime.files import STANDARD_STREAM
from alm.smoothing.choice import DEFAULT, OPTIONS, choose
from alm.smoothing.method import Smoothing
from alm.text.corpus import Reading, Source, packed
from alm.text.encoders import TextEncoder
from alm.text.settings import TextSettings
from alm.text.tokens import Tokens
lazy from alm.model.tuning import check_tunable, tune


@dataclass(frozen=True)
class SmoothingOptions:
    given: dict[str, Any]
    """The arguments of `choose`."""
    held_out: list[Source] | None = None
    start: Smoothing = DEFAULT
    """What the options change in a new store."""

    @classmethod
    def take(cls, options: dict[str, Any], reading: Reading) -> SmoothingOptions:
        """From those of the keyword options that are its own, which it removes."""
        given = {name: value for name in OPTIONS if (value := options.pop(name, None)) is not None}
        text = options.pop("tune", None)
        if text in (typed := Path(STANDARD_STREAM), [typed]):
            return cls(given, [Source(STANDARD_STREAM, reading)])
        return cls(given, None if text is None else sources_of(text, reading))

    def __bool__(self) -> bool:
        return bool(self.given) or self.held_out is not None

    def chosen(self, current: Smoothing) -> Smoothing:
        """Before any tuning. Whatever is wrong with the options shows here, ahead of the work."""
        smoothing = choose(current, **self.given)
        if self.held_out is not None:
            check_tunable(smoothing)
        return smoothing

    def tuned(
        self, smoothing: Smoothing, counts: Callable[[], Counts], settings: TextSettings
    ) -> Smoothing:
        if self.held_out is None:
            return smoothing
        return tune(counts(), settings, smoothing, self.tokens(settings))

    def tokens(self, settings: TextSettings) -> Iterator[Tokens]:
        encoder, sources = TextEncoder(settings.for_query()), self.held_out or []
        blocks = (b for source in sources for b in source.blocks(paragraphs=settings.paragraphs))
        for block in packed(blocks):
            yield (encoder := encoder.renewed()).encode(block.text)
