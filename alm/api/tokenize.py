"""Text to sentences of tokens, and back."""

import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np

from alm.ngrams.vocabulary import fold
from alm.runtime.errors import refuse_unknown
from alm.runtime.files import PathLike
from alm.runtime.threads import ahead, parallel_map
from alm.text.classes import INVISIBLE
from alm.text.corpus import (
    Reading,
    Source,
    find_sources,
    packed,
    read_blocks,
)
from alm.text.detokenizer import Detokenizer
from alm.text.encoders import CACHE_STRINGS, TextEncoder
from alm.text.paragraphs import unwrap
from alm.text.rendering import JsonWriter, LineWriter, Spell
from alm.text.settings import TextSettings
from alm.text.token_lists import as_line, token_lines
from alm.text.tokens import BOS_FORM, Tokens
lazy from alm.api.model import Model, open

type Paths = PathLike | Iterable[PathLike | Source]


class Token(str):
    """A token's text, which also knows where it stood: `text[token.start : token.end]`."""

    start: int
    end: int
    token_class: str | None
    """Such as `<num>`, or None for a word."""


def tokenize(
    text: str, *, classes: bool = False, model: Model | PathLike | None = None, **options: Any
) -> list[list[Token]]:
    """The sentences of a string, as lists of tokens.

    Tokens are spelled as in the text. With `classes` they are what training would count, and
    with a `model` (a path or an open model) what its ARPA file calls them. `options` are the
    text options, such as `pretokenized=True`.
    """
    settings, verbatim, spell = _plan(classes, model, options)
    # Each replacement keeps the length, so that offsets hold.
    clean = text.replace("\r\n", " \n").replace("\r", "\n").replace("\0", " ")
    clean = re.sub("[\ud800-\udfff]", "\ufffd", re.sub("(?m)^\ufeff", " ", clean))
    data = clean.encode() + b"\n"
    if settings.paragraphs:
        data = b"".join(unwrap([data]))
    located = kept_encoder(settings, verbatim).locate(data)
    ids, forms = located.tokens.ids, located.tokens.forms

    characters = np.flatnonzero(np.frombuffer(data, np.uint8) & 0xC0 != 0x80)
    starts, ends = (
        np.searchsorted(characters, at).tolist() for at in (located.starts, located.ends)
    )
    distinct = np.unique(ids).tolist()
    shown = dict(zip(distinct, spell([forms[form] for form in distinct]), strict=True))
    names = [name if name and name != INVISIBLE else None for name in located.class_names]
    tokens = []
    for form, start, end, found in zip(
        ids.tolist(), starts, ends, located.classes.tolist(), strict=True
    ):
        word = shown[form]
        token = Token(text[start:end] if verbatim and "\ufffd" in word else word)
        token.start, token.end, token.token_class = start, end, names[found]
        tokens.append(token)
    edges = [*np.flatnonzero(ids == BOS_FORM).tolist(), len(ids)]
    return [tokens[first + 1 : last - 1] for first, last in pairwise(edges)]


def detokenize(tokens: Iterable[str] | Iterable[Iterable[str]]) -> str:
    """A sentence's tokens, or several sentences, as one line with conventional spacing."""
    items = [tokens] if isinstance(tokens, str) else tokens
    line = as_line(item if isinstance(item, str) else " ".join(item) for item in items)
    return Detokenizer().detokenize(line).decode()[:-1]


def tokenize_files(
    paths: Paths,
    *,
    json: bool = False,
    indented: bool = False,
    classes: bool = False,
    model: Model | PathLike | None = None,
    **options: Any,
) -> Iterator[bytes]:
    """Stream files and folders as blocks of UTF-8, a sentence a line.

    With `json`, each line of input gives one JSON list of sentences; with `indented`, those
    are the items of one list. `options` may also hold `encoding`, `field` and `ext`. The rest is
    as for `tokenize`.
    """
    sources = _sources(paths, options)
    settings, verbatim, spell = _plan(classes, model, options)

    def begun() -> Iterator[tuple[Callable[[], Tokens], JsonWriter | LineWriter]]:
        encoder = None
        for block in packed(read_blocks(sources, "reading", paragraphs=settings.paragraphs)):
            if encoder is None or len(encoder.forms) > CACHE_STRINGS:
                encoder = TextEncoder(settings, verbatim=verbatim)
                writer = JsonWriter(spell, indented) if json or indented else LineWriter(spell)
            yield encoder.begin(block.text), writer

    def writings() -> Iterator[Callable[[], bytes]]:
        for finish, writer in ahead(begun()):
            writer.learn((tokens := finish()).forms)
            yield partial(writer.write, tokens)

    blocks = parallel_map(lambda write: write(), writings())
    return JsonWriter.enclosed(blocks) if indented else blocks


def detokenize_files(
    paths: Paths, *, json_only: bool = False, by_sentence: bool = False, **options: Any
) -> Iterator[bytes]:
    """Stream what `tokenize_files` wrote back as text, line for line or else `by_sentence`.

    A line that opens like a JSON list is read as one. With `json_only`, or in a JSON file, all
    must be. A file may also be one JSON list, indented or not, of such lists.
    """
    sources = _sources(paths, options)
    refuse_unknown(options)
    yield from detokenize_blocks(
        lines for source in sources for lines in token_lines(source, json_only, by_sentence)
    )


def detokenize_blocks(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Blocks of lines of tokens, as `tokenize_files` yields them, to as many lines of text."""
    detokenizer = Detokenizer()
    for lines in blocks:
        if len(detokenizer) > CACHE_STRINGS:
            detokenizer = Detokenizer()
        yield detokenizer.detokenize(lines)


def _plan(
    classes: bool, model: Model | PathLike | None, options: dict[str, Any]
) -> tuple[TextSettings, bool, Spell]:
    """The settings, whether tokens are shown as written, and how to spell their forms."""
    if model is not None:
        opened = model if isinstance(model, Model) else open(model)
        return opened.settings.for_query(**options), False, opened.spellings
    settings = TextSettings.from_options(**options)
    if classes:
        return settings, False, lambda forms: fold(forms, settings.keep_case)
    return settings, True, list


def kept_encoder(settings: TextSettings, verbatim: bool) -> TextEncoder:
    """An encoder that is kept for the next call, unless a script may hold state."""
    if settings.word_script or settings.class_script:
        return TextEncoder(settings, verbatim=verbatim)
    encoder = _cached_encoder(settings, verbatim, threading.get_ident())
    if len(encoder.forms) > CACHE_STRINGS // 4:
        _cached_encoder.cache_clear()
    return encoder


def whole_tokens(settings: TextSettings) -> Callable[[str], str]:
    """A word script for pretokenized text, which classes each token as raw text would."""
    encoder = TextEncoder(settings)
    return lambda word: encoder.forms_of([word])[0]


@lru_cache(8)
def _cached_encoder(settings: TextSettings, verbatim: bool, thread: int) -> TextEncoder:
    return TextEncoder(settings, verbatim=verbatim)


def _sources(paths: Paths, options: dict[str, Any]) -> list[Source]:
    """Takes the reading options out of `options`."""
    reading = Reading.take(options)
    return [
        source
        for item in ([paths] if isinstance(paths, str | os.PathLike) else paths)
        for source in ([item] if isinstance(item, Source) else find_sources(item, reading))
    ]
