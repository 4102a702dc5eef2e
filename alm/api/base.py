"""What the methods of `Model` share."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from alm.api.opening import Holder
from alm.model.interface import LanguageModel, SourceModel
from alm.model.source import ModelSource
from alm.runtime.errors import UsageError
from alm.runtime.files import PathLike
from alm.runtime.report import notice
from alm.runtime.threads import ahead
from alm.store.file import StoreFile
from alm.text.corpus import Block, Reading, Source, find_sources, packed, read_blocks
from alm.text.encoders import TextEncoder
from alm.text.settings import TextSettings
from alm.text.tokens import Tokens
lazy from alm.api.recipe import Recipe

type Text = str | os.PathLike[str] | Iterable[str | os.PathLike[str] | Source]
"""A string is the text itself; a `Path` is a file or a folder. Several of either may be given."""


class ModelBase:
    _own: LanguageModel | None = None
    """A model of the user's own, which has no n-grams to take a snapshot of."""

    def __init__(
        self,
        holder: Holder,
        settings: TextSettings,
        path: PathLike | None = None,
        recipe: Recipe | None = None,
    ) -> None:
        self.settings = settings
        """How this model's queries turn text into tokens."""
        self.path = holder.path if isinstance(holder, StoreFile) else path
        self._holder = holder
        self._recipe = recipe

    @property
    def order(self) -> int:
        with self.language_model() as model:
            return model.order

    def snapshot(self) -> AbstractContextManager[ModelSource]:
        """The model's own n-grams as they are now, unchanged until the block ends."""
        if self._recipe:
            raise UsageError(
                "a model made at query time has no n-grams; open it without options such as "
                "mix_with and cache, or make one model with `mix` or `expand`"
            )
        return self._holder.snapshot()

    @contextmanager
    def language_model(self) -> Iterator[LanguageModel]:
        """What queries score with, model options applied, unchanged until the block ends.

        Without such options it is a `SourceModel`, unless the model is the user's own.
        """
        with ExitStack() as stack:
            model = self._plain_model(stack)
            yield self._recipe.apply(model, stack) if self._recipe else model

    def _plain_model(self, stack: ExitStack) -> LanguageModel:
        return self._own or SourceModel(stack.enter_context(self._holder.snapshot()))

    def _encoded(self, text: Text, options: dict[str, Any]) -> Iterator[tuple[Block, Tokens]]:
        """`options` are reading options, and text options that override the model's."""
        options = dict(options)
        sources = sources_of(text, Reading.take(options))
        settings = self.settings.for_query(**options) if options else self.settings
        encoder = TextEncoder(settings.for_query())
        blocks = packed(read_blocks(sources, "reading", paragraphs=settings.paragraphs))
        begun = ((block, (encoder := encoder.renewed()).begin(block.text)) for block in blocks)
        for block, finish in ahead(begun):
            yield block, finish()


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
