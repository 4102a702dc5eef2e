"""The lines of an ARPA file as arrays, before anything is made of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from alm.formats.fields import Fields
from alm.formats.listing import Level
from alm.formats.scanning import Forms, LineIndex, Scanner, scanning
from alm.ngrams.vocabulary import WORD_BYTES, WordClaim
from alm.runtime.arrays import Floats
from alm.runtime.errors import DataError
from alm.runtime.files import PathLike

ZERO_BELOW = -98.9
"""Tools spell the log of zero -99, -98.9999 or -98.96284."""
_LARGEST_BACKOFF = 99


@dataclass
class Section:
    """Blocks of the rows of one order."""

    ngrams: Level = field(default_factory=list)
    logprobs: list[Floats] = field(default_factory=list)
    backoffs: list[Floats | None] = field(default_factory=list)
    """None for a block with no back-off field."""
    lines: LineIndex = field(default_factory=LineIndex)


@dataclass
class ArpaText:
    scanner: Scanner
    forms: list[str]
    """The words that the sections number, in the order of their first lines."""
    sections: list[Section]
    """For each order from 1."""
    claim: WordClaim


def read_arpa_text(path: PathLike) -> ArpaText:
    forms, sections = Forms(WORD_BYTES), list[Section]()
    with scanning(path) as scanner:
        for heading, blocks in scanner.body():
            if "ad" in scanner.header:
                raise DataError(f"{scanner.name} holds counts; `alm merge` puts them in a store")
            n = scanner.order_of(heading)
            forms.expect(scanner.promised_words)
            sections += [Section() for _ in range(len(sections), n)]
            scanner.parse(blocks, partial(_parse, scanner, forms, sections[n - 1], n))
            forms.settle()
    if not sections or not sections[0].lines.rows:
        raise scanner.error("the file lists no unigrams")
    return ArpaText(scanner, forms.strings, sections, forms.claim)


def _parse(
    scanner: Scanner, forms: Forms, section: Section, n: int, fields: Fields
) -> Callable[[], None]:
    expected = f"a log probability, {n} word{'s' * (n > 1)} and perhaps a back-off"
    weighted = fields.sizes == n + 2
    fields.require(weighted | (fields.sizes == n + 1), expected)
    logprobs, backoffs = fields.floats(fields.first), None
    good = logprobs < np.inf
    if weighted.any():
        backoffs = np.zeros(len(fields))
        backoffs[weighted] = fields.floats(fields.first[weighted] + (n + 1))
        good &= backoffs <= _LARGEST_BACKOFF
    fields.require(good, expected)
    ngrams, complete = forms.find(fields, 1, n)
    logs = _as_logs(logprobs), None if backoffs is None else _as_logs(backoffs)

    def keep() -> None:
        complete()
        section.ngrams.append(scanner.shelf.keep(ngrams))
        section.logprobs.append(scanner.shelf.keep(logs[0]))
        section.backoffs.append(None if logs[1] is None else scanner.shelf.keep(logs[1]))
        section.lines.add(fields.lines + (scanner.line + 1))

    return keep


def _as_logs(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        logs = values.astype(np.float32)
    logs[logs < ZERO_BELOW] = -np.inf
    return logs
