"""Lists of edits, one a line.

remove:       n-gram
replace:      old n-gram <TAB> new n-gram
add, change:  log10 <TAB> n-gram
"""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from alm.formats.arpa_writer import ZERO
from alm.model.backoff import BackoffModel
from alm.model.reshaping.edit import Entries
from alm.ngrams.vocabulary import fold
from alm.runtime.errors import DataError
from alm.runtime.files import PathLike, display_name
from alm.text.lines import read_lines
from alm.text.speller import Speller
from alm.text.word_length import check_lengths

type EditList = PathLike | Iterable[str] | Mapping[str, Any]
"""A file; its lines; or a mapping from each n-gram to its number or its replacement."""

_WORD = re.compile(r"[^ \t\r\n\0]+")


def read_edits(kind: str, given: EditList, model: BackoffModel, encoding: str = "utf-8") -> Entries:
    words_of = _splitter(model)
    if isinstance(given, str | os.PathLike):
        text = b"".join(read_lines(given, encoding)).decode()
        entries, lines = Entries(display_name(given)), text.split("\n")
    elif isinstance(given, Mapping):
        layout = {"remove": "{0}", "replace": "{0}\t{1}"}.get(kind, "{1}\t{0}")
        entries, lines = Entries(kind), [layout.format(*item) for item in given.items()]
    else:
        entries, lines = Entries(kind), list(given)
    parse = {"remove": _parse_ngram, "replace": _parse_pair}.get(kind, _parse_valued)
    for number, line in enumerate(lines, 1):
        fields = [words for part in line.split("\t") if (words := words_of(part))]
        for words in fields:
            check_lengths(words, f"{entries.source}, line {number}")
        if fields:
            try:
                parse(fields, entries)
            except ValueError as error:
                raise DataError(f"{entries.source}, line {number}: {error}") from None
            entries.lines.append(number)
    if kind == "add":
        entries.values = [value if value > ZERO else -math.inf for value in entries.values]
    return entries


def _splitter(model: BackoffModel) -> Callable[[str], list[str]]:
    """A word that a model of raw text lacks is spelled as its text would be, as in NFC."""
    settings = model.settings
    if settings.mode != "raw":
        return _WORD.findall
    normal = Speller(settings).normal

    @cache
    def respelled(form: str) -> list[str]:
        known = model.vocabulary.number(fold([form], settings.keep_case)[0]) >= 0
        return [form] if known else [normal(part) or part for part in form.split()]

    return lambda text: [word for form in _WORD.findall(text) for word in respelled(form)]


def _parse_ngram(fields: list[list[str]], entries: Entries) -> None:
    if len(fields) > 1 and len(fields[0]) == 1 and re.fullmatch(r"-\d+\.\d+", fields[0][0]):
        raise ValueError("an n-gram to remove stands alone, with no log probability")
    entries.ngrams.append([word for words in fields for word in words])


def _parse_pair(fields: list[list[str]], entries: Entries) -> None:
    """The two are of one length, so a line without a tab can be cut in half."""
    words = [word for words in fields for word in words]
    half = len(words) // 2
    if len(words) % 2 or (len(fields) == 2 and len(fields[0]) != half):
        raise ValueError("expected an n-gram, a tab, and a new n-gram of the same length")
    entries.ngrams.append(words[:half])
    entries.replacements.append(words[half:])


def _parse_valued(fields: list[list[str]], entries: Entries) -> None:
    if len(fields) == 3 and re.fullmatch(r"-?\d+\.\d+|0", " ".join(fields[2])):
        raise ValueError("a back-off cannot be set, since it follows from the probabilities")
    number, *words = (word for words in fields for word in words)
    try:
        value = float(number.replace("−", "-").replace(",", "."))
    except ValueError:
        value = math.nan
    if not words or not value < -ZERO:
        raise ValueError("expected a log10 number such as -1.5, a tab, and an n-gram")
    entries.values.append(max(value, 2 * ZERO))
    entries.ngrams.append(words)
