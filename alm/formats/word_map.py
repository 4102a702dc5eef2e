"""SRILM's map format: on each line a word, then its alternatives, each with an optional number."""

import math
import re
from collections.abc import Iterable, Mapping

from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import PathLike, display_name, read_chunks
from alm.text.word_length import check_lengths

type WordMap = dict[str, dict[str, float]]
"""For each word, its alternatives with log10 weights."""

_NUMBER = re.compile(r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)|-inf(?:inity)?", re.I | re.A)
_DECIMAL_COMMA = re.compile(r"-?0,\d+")


def read_word_map(path: PathLike, *, logs: bool = False) -> WordMap:
    """A word's lines add up. With `logs` the numbers are log10 already."""
    found: WordMap = {}
    for number, line in enumerate(b"".join(read_chunks(path, 1 << 20)).splitlines(), 1):
        try:
            if fields := line.decode("utf-8-sig").split():
                check_lengths(fields, f"{display_name(path)}, line {number}")
                found.setdefault(fields[0], {}).update(_alternatives(fields, logs))
        except ValueError as error:
            reason = "a map must be UTF-8 text" if isinstance(error, UnicodeError) else error
            raise DataError(f"{display_name(path)}, line {number}: {reason}") from None
    if not found:
        raise DataError(f"{display_name(path)} holds no words")
    return found


def as_word_map(
    given: Mapping[str, Iterable[str] | Mapping[str, float]], *, logs: bool = False
) -> WordMap:
    """From each word's alternatives: a list, or a dict with their numbers."""
    found: WordMap = {}
    for word, listed in given.items():
        try:
            if isinstance(listed, Mapping):
                found[word] = {other: _log_weight(value, logs) for other, value in listed.items()}
            else:
                found[word] = dict.fromkeys([listed] if isinstance(listed, str) else listed, 0.0)
            if any(other.split() != [other] for other in found[word]):
                raise ValueError("each alternative must be one word")
            check_lengths([word, *found[word]], "the map")
        except (ValueError, TypeError) as error:
            raise UsageError(f"the map's entry for {word!r}: {error}") from None
    return found


def _log_weight(value: float, logs: bool) -> float:
    if not value < math.inf:
        raise ValueError(f"{value} is not a probability")
    if value < 0 and not logs:
        raise ValueError(f"{value} is negative; if the numbers are log10, add --logmap")
    return value if logs else math.log10(value) if value else -math.inf


def _alternatives(fields: list[str], logs: bool) -> dict[str, float]:
    if len(fields) == 1:
        raise ValueError(f"{fields[0]!r:.60} has no alternative; they follow it, after spaces")
    weights, last = {}, None
    for field in fields[1:]:
        if "\0" in field:
            raise ValueError("a NUL byte; save the map as UTF-8")
        if last and _DECIMAL_COMMA.fullmatch(field):
            raise ValueError(f"write {field} with a decimal point")
        if last and _NUMBER.fullmatch(field):
            weights[last], last = _log_weight(float(field), logs), None
        else:
            weights[field], last = 0.0, field
    return weights
