"""Writing a model's counts in the formats of other tools."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import BinaryIO

import numpy as np

from alm.model.source import ModelSource
from alm.ngrams.vocabulary import RESERVED_IDS
from alm.runtime.errors import DataError

# The module and the function of each format, imported on use.
_WRITERS = {
    "ngrams": ("ngrams_file", "write_ngrams"),
    "vocab": ("vocab_file", "write_vocab"),
    "map": ("map_file", "write_map"),
    "counts": ("srilm_counts", "write_srilm_counts"),
    "words": ("vocab_file", "write_words"),
}


def _write(format: str, source: ModelSource, stream: BinaryIO) -> None:
    counts = source.counts_up_to(1) if format in ("vocab", "words") else source.counts()
    if counts:
        module, function = _WRITERS[format]
        getattr(import_module(f"alm.formats.{module}"), function)(counts, stream)
    elif format == "words":
        _write_likeliest_words(source, stream)
    else:
        raise DataError(f"the model holds probabilities alone, and a .{format} file needs counts")


def _write_likeliest_words(source: ModelSource, stream: BinaryIO) -> None:
    model = source.whole()
    ranked = np.argsort(-model.logprobs[model.trie.level(1)], kind="stable").tolist()
    words = model.vocabulary.words
    lines = [f"{model.spellings[word]}\n" for word in ranked if words[word] not in RESERVED_IDS]
    stream.write("".join(lines).encode())


COUNT_FORMATS: dict[str, Callable[[ModelSource, BinaryIO], None]] = {
    format: partial(_write, format) for format in _WRITERS
}
