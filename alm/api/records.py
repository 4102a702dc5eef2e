"""What the methods share that give one result for each line or JSON record."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from alm.api.base import ModelBase, Text, sources_of
from alm.runtime.report import progress
from alm.runtime.threads import ahead
from alm.text.corpus import Reading, Source, find_sources, total_size
from alm.text.encoders import TextEncoder
from alm.text.settings import TextSettings
lazy from alm.text.batches import Records, read_records


class Results[Item, Batch: Iterable[Any]](Iterator[Item]):
    """Results one by one, as the text is read. `batches` has the same as arrays, for speed."""

    def __init__(self, batches: Iterator[Batch]) -> None:
        self.batches = batches
        self._items: Iterator[Item] = chain.from_iterable(batches)

    def __next__(self) -> Item:
        return next(self._items)


class RecordReading(ModelBase):
    def _settings(self, options: dict[str, Any]) -> TextSettings:
        """This model's, with the text options among `options`."""
        Reading.take(options := dict(options))
        return self.settings.for_query(**options)

    def _records[Encoded](
        self,
        text: Text,
        options: dict[str, Any],
        encode: Callable[[TextEncoder, bytes], Encoded],
        *,
        originals: bool = False,
    ) -> Iterator[tuple[Records, Encoded]]:
        """A string has a record a line, as a file does; but each of several strings is one."""
        reading, settings = Reading.take(dict(options)), self._settings(options)

        def encoded(items: Iterable[Source | str]) -> Iterator[tuple[Records, Encoded]]:
            encoder, unwrap = TextEncoder(settings), settings.paragraphs
            for records in read_records(items, advance, paragraphs=unwrap, originals=originals):
                encoder = encoder.renewed()
                yield records, encode(encoder, records.text)

        given = sources_of(text, reading) if isinstance(text, str | os.PathLike) else text
        items = chain.from_iterable(
            find_sources(item, reading) if isinstance(item, os.PathLike) else [item]
            for item in given
        )
        if not isinstance(given, Sequence):  # a cursor or the like may be bound to this thread
            with progress("reading", None) as advance:
                yield from encoded(items)
            return
        listed = list(items)
        size = total_size([item for item in listed if isinstance(item, Source)])
        with progress("reading", size or None) as advance:
            yield from ahead(encoded(listed))
