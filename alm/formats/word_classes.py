"""SRILM's classes format: `CLASS [probability] word…`, a member a line."""

import math
import re
from typing import BinaryIO

import numpy as np

from alm.formats.numbered_lines import numbered_fields
from alm.model.types.members import WordClasses
from alm.ngrams.trie import MAX_ORDER
from alm.runtime.errors import DataError
from alm.runtime.files import PathLike, display_name
from alm.runtime.report import notice
from alm.text.tokens import BOS, EOS, MARKERS

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?").fullmatch


def read_classes(path: PathLike) -> WordClasses:
    """A missing probability is 1, and each class is scaled to sum to 1."""
    names: dict[str, int] = {}
    lines, classes, given, lengths, words = [], [], [], [], []

    def refuse(line: int, reason: str) -> DataError:
        return DataError(f"{display_name(path)}, line {line}: {reason}")

    for line, fields in numbered_fields(path):
        weighed = len(fields) > 2 and _NUMBER(fields[1]) is not None
        member = fields[1 + weighed :]
        if "\xa0" in fields[0]:
            raise refuse(line, "a no-break space parts no fields; use plain spaces or tabs")
        if not 0 < len(member) <= MAX_ORDER:
            raise refuse(
                line, f"expected a class, perhaps a probability, and 1 to {MAX_ORDER} words"
            )
        lines.append(line)
        classes.append(names.setdefault(fields[0], len(names)))
        given.append(float(fields[1]) if weighed else math.nan)
        lengths.append(len(member))
        words += member
    if not names:
        raise DataError(f"{display_name(path)} holds no classes")

    own, weights, sizes = np.array(classes), np.array(given), np.array(lengths)
    bare = np.isnan(weights)
    firsts = np.cumsum(sizes) - sizes
    lone = bare.copy()
    lone[bare] = [_NUMBER(words[first]) is not None for first in firsts[bare].tolist()]
    ends = np.fromiter((word.lower() in (BOS, EOS) for word in words), bool, len(words))
    markers = np.array([name.lower() in MARKERS for name in names])
    for wrong, reason in (
        (markers[own], "a marker cannot name a class"),
        (np.logical_or.reduceat(ends, firsts), "a member cannot hold <s> or </s>"),
        ((weights < 0) | np.isinf(weights), "a probability must be from 0 to 1, and not its log"),
        (
            (weights > 1) & bare.any() | lone & (np.bincount(own, ~bare) > 0)[own],
            "the number could be a weight or a word; give every member a probability",
        ),
    ):
        if wrong.any():
            raise refuse(lines[wrong.argmax()], reason)
    weights[bare] = 1
    totals = np.bincount(own, weights)
    if not totals.all():
        raise refuse(lines[(totals[own] == 0).argmax()], "the members of this class are all at 0")
    if (off := ~bare & (np.abs(totals - 1) > 1e-3)[own]).any():
        name = list(names)[own[off.argmax()]]
        notice(f"{display_name(path)}: classes such as {name} were scaled to sum to 1")
    return WordClasses(list(names), own, weights / totals[own], sizes, words).select(weights > 0)


def write_classes(classes: WordClasses, stream: BinaryIO) -> None:
    columns = classes.classes, classes.probabilities, classes.starts, classes.lengths
    lines = (
        f"{classes.names[own]} {probability:.7g} {' '.join(classes.words[start : start + size])}\n"
        for own, probability, start, size in zip(*(c.tolist() for c in columns), strict=True)
    )
    stream.write("".join(lines).encode())
