"""N-best lists and reference transcripts, in Kaldi's text layout or as JSON Lines."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import STANDARD_STREAM, PathLike, display_name
from alm.runtime.report import notice
from alm.text.corpus import Reading, Source
from alm.text.word_length import SAFE_LENGTH, check_lengths

_NUMBERED = re.compile(r"(.+)-\d+")
_TEXT_NAMES, _COSTS_NAME = ("text", "words_text"), "ac_cost"
_LARGEST_SCORE = 1e30


class Hypothesis(NamedTuple):
    utterance: str
    text: str
    score: float
    """The acoustic log likelihood, in nats."""


def read_nbest(
    path: PathLike, costs: PathLike | None = None, encoding: str = "utf-8"
) -> Iterator[list[Hypothesis]]:
    """Each utterance's hypotheses. `costs` goes with Kaldi's layout; a folder holds both files."""
    if path != STANDARD_STREAM and Path(path).is_dir():
        folder = Path(path)
        if not (texts := [folder / name for name in _TEXT_NAMES if (folder / name).exists()]):
            raise DataError(f"{path} holds no file named {' or '.join(_TEXT_NAMES)}")
        path, costs = texts[0], costs or folder / _COSTS_NAME
    return _grouped(_hypotheses(path, costs, encoding), display_name(path))


def as_nbest(records: Iterable[Mapping[str, Any]]) -> Iterator[list[Hypothesis]]:
    """The same from records like those of JSON Lines."""
    found = (_of_record(record, f"record {n}") for n, record in enumerate(records, 1))
    return _grouped((hypothesis for listed in found for hypothesis in listed), "the list")


def read_references(path: PathLike, encoding: str = "utf-8") -> dict[str, str]:
    references: dict[str, str] = {}
    for place, line in _lines(path, encoding):
        if line.startswith("{"):
            record = _parsed(line, place)
            key, text = _id_of(record, place), _text_of(record, place)
        else:
            key, text = _keyed(_checked(line, place))
        if references.setdefault(key, text) != text:
            raise DataError(f"{place}: a second reference for {key!r}")
    if not references:
        raise DataError(f"{display_name(path)} holds no references")
    return references


def _lines(path: PathLike, encoding: str) -> Iterator[tuple[str, str]]:
    """The lines that are not blank, each after its place for messages."""
    source = Source(path, Reading(encoding, field="text"))  # with a field, .jsonl is let through
    lines = (line for block in source.content() for line in block.splitlines())
    name = source.name
    for number, line in enumerate(lines, 1):
        if text := line.decode().replace("\0", " ").strip():
            yield f"{name}, line {number}", text


def _keyed(line: str) -> tuple[str, str]:
    key, *rest = line.split(None, 1)
    return key, "".join(rest)


def _hypotheses(path: PathLike, costs: PathLike | None, encoding: str) -> Iterator[Hypothesis]:
    scores = None if costs is None else _scores(costs, encoding)
    records = None
    for place, line in _lines(path, encoding):
        if records is None:
            records = line.startswith(("{", "["))
            if records and costs is not None:
                raise UsageError("--acoustic is for Kaldi's layout; JSON records hold their scores")
            if not records and costs is None:
                notice("no --acoustic costs were given, so the model alone ranks the hypotheses")
        if records:
            yield from _of_record(_parsed(line, place), place)
            continue
        key, text = _keyed(_checked(line, place))
        if not (numbered := _NUMBERED.fullmatch(key)):
            raise DataError(f"{place}: expected a key such as utt7-1, not {key!r:.60}")
        if scores is not None and key not in scores:
            raise DataError(f"{place}: {key!r} has no cost in {costs}, or is listed twice")
        yield Hypothesis(numbered[1], text, 0.0 if scores is None else scores.pop(key))


def _scores(costs: PathLike, encoding: str) -> dict[str, float]:
    scores: dict[str, float] = {}
    for place, line in _lines(costs, encoding):
        key, cost = _keyed(line)
        try:
            score = -float(cost)
        except ValueError:
            score = math.nan
        if not abs(score) < _LARGEST_SCORE:
            raise DataError(f"{place}: expected a key and a cost, such as `utt7-1 152.3`")
        if scores.setdefault(key, score) != score:
            raise DataError(f"{place}: a second cost for {key!r}")
    return scores


def _parsed(line: str, place: str) -> Any:
    try:
        return json.loads(line)
    except ValueError, RecursionError:
        raise DataError(f"{place}: expected one JSON record on each line") from None


def _of_record(record: Any, place: str) -> list[Hypothesis]:
    utterance = _id_of(record, place)
    listed = record.get("hypotheses", [record])
    if not isinstance(listed, list | tuple) or not listed:
        raise DataError(f'{place}: "hypotheses" must be a list of one or more')
    return [Hypothesis(utterance, _text_of(one, place), _score_of(one, place)) for one in listed]


def _id_of(record: Any, place: str) -> str:
    if not isinstance(record, Mapping) or not isinstance(record.get("id"), str | int):
        raise DataError(f'{place}: expected an object with an "id"')
    return _checked(str(record["id"]), place)


def _text_of(record: Any, place: str) -> str:
    if not isinstance(record, Mapping) or not isinstance(record.get("text"), str):
        raise DataError(f'{place}: expected an object with a string as its "text"')
    return _checked(" ".join(record["text"].split()), place)


def _score_of(record: Mapping[str, Any], place: str) -> float:
    score: Any = record.get("score")
    numeric = isinstance(score, int | float | np.number) and not isinstance(score, bool)
    if not numeric or not abs(score) < _LARGEST_SCORE:
        raise DataError(f'{place}: a hypothesis needs a finite number as its "score"')
    return float(score)


def _checked(text: str, place: str) -> str:
    if len(text) > SAFE_LENGTH:
        check_lengths(text.split(), place)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise DataError(f"{place}: half of a surrogate pair is not text") from None
    return text


def _grouped(hypotheses: Iterable[Hypothesis], name: str) -> Iterator[list[Hypothesis]]:
    seen: set[str] = set()
    for utterance, listed in groupby(hypotheses, attrgetter("utterance")):
        if utterance in seen:
            raise DataError(f"{name}: the hypotheses of {utterance!r} are apart; sort the lines")
        seen.add(utterance)
        yield list(listed)
    if not seen:
        raise DataError(f"{name} holds no hypotheses")
