"""What the methods of `Model` share."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from alm.api.opening import Holder
from alm.model.source import ModelSource
from alm.runtime.files import PathLike
from alm.runtime.report import notice, progress
from alm.store.file import StoreFile
from alm.text.corpus import Block, Reading, Source, find_sources, packed, total_size
from alm.text.encoders import make_encoder
from alm.text.settings import TextSettings
from alm.text.tokens import Tokens

Text = str | os.PathLike[str] | Iterable[str | os.PathLike[str] | Source]
"""A string is the text itself; a `Path` is a file or a folder. Several of either may be given."""


class ModelBase:
    def __init__(
        self, holder: Holder, settings: TextSettings, path: PathLike | None = None
    ) -> None:
        self.settings = settings
        """How this model's queries turn text into tokens."""
        self.path = holder.path if isinstance(holder, StoreFile) else path
        self._holder = holder

    @property
    def order(self) -> int:
        with self.snapshot() as source:
            return source.order

    def snapshot(self) -> AbstractContextManager[ModelSource]:
        """The model as it is now, unchanged until the block ends."""
        return self._holder.snapshot()

    def _encoded(self, text: Text, options: dict[str, Any]) -> Iterator[tuple[Block, Tokens]]:
        """`options` are reading options, and text options that override the model's."""
        options = dict(options)
        sources = sources_of(text, Reading.take(options))
        settings = self.settings.for_query(**options) if options else self.settings
        encoder = make_encoder(settings.for_query())
        size = total_size(sources)
        with progress("reading", size) as advance:
            blocks = (
                block
                for source in sources
                for block in source.blocks(source.content(advance), paragraphs=settings.paragraphs)
            )
            for block in packed(blocks):
                yield block, encoder.encode(block.text)


def sources_of(text: Text, reading: Reading) -> list[Source]:
    if isinstance(text, str) and "." in text and os.path.isfile(text):  # noqa: PTH113 - any length
        notice(f"{text!r} is taken as text; to read the file, pass Path({text!r})")
    sources = []
    for item in [text] if isinstance(text, str | os.PathLike) else text:
        if isinstance(item, os.PathLike):
            sources += find_sources(item, reading)
        else:
            sources.append(item if isinstance(item, Source) else Source.of_text(item))
    return sources
