"""Text options as users give them, checked and put in the one form that settings hold."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import PathLike
from alm.text.classes import CLASSES, ROMAN, SPACE
from alm.text.lines import read_lines
from alm.text.scripts import Script
from alm.text.tokens import MARKERS, UNK
from alm.text.word_length import check_lengths

MODES = ("raw", "pretokenized", "chars")
MIXED_SCRIPTS = ("repair", "keep", "unknown")
ALL_CLASSES = (*CLASSES, ROMAN)
# Epsilon and Kaldi's disambiguation symbols, which a grammar must not have as words.
_FST_SYMBOL = re.compile(r"<eps>|#[0-9]+")

type Listed = PathLike | Iterable[str]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of `TextSettings` that the options set. None stands for an option not given."""
    for name in options:
        if name not in _PARSERS and name not in MODES:
            raise UsageError(f"unknown option {name!r}")
    given = {name: value for name, value in options.items() if value is not None}
    modes = [mode for mode in MODES if given.pop(mode, False)]
    if len(modes) > 1:
        raise UsageError(f"{' and '.join(map(flag, modes))} exclude each other")
    values = {name: _PARSERS[name](value) for name, value in given.items()}
    if modes:
        values["mode"] = modes[0]
    if both := set(values.get("spell_classes", ())) & set(values.get("unk_classes", ())):
        wide = [name for name in ("spell_classes", "unk_classes") if values[name] == ALL_CLASSES]
        if len(wide) != 1:
            raise UsageError(f"{min(both)} is in both --spell-classes and --unk-classes")
        values[wide[0]] = tuple(name for name in ALL_CLASSES if name not in both)
    return values


def _entries(listed: Listed) -> Iterator[tuple[str, list[str]]]:
    """The fields of each entry of a list, and where it stands."""
    if isinstance(listed, str | os.PathLike):
        try:
            lines = b"".join(read_lines(listed)).decode().split("\n")
        except DataError as error:
            # --encoding is for the text, so advice to give it would lead nowhere.
            advised = re.sub(r";[^;]*--encoding.*", "; save the list as UTF-8", str(error))
            raise DataError(advised) from None
        where = f"{listed}, line"
    else:
        lines, where = list(listed), "entry"
    for number, line in enumerate(lines, 1):
        if "\0" in line:
            raise DataError(f"{where} {number}: holds a NUL; a list must be UTF-8 text")
        if fields := unicodedata.normalize("NFC", line).split():
            check_lengths(fields, place := f"{where} {number}")
            yield place, fields


def listed_words(listed: Listed) -> tuple[str, ...]:
    """From a word a line, or from a table in which each word has a count or a symbol's number."""
    entries = list(_entries(listed))
    is_table = all(len(fields) == 2 and fields[1].isdecimal() for _, fields in entries)
    for where, fields in () if is_table else entries:
        if len(fields) > 1:
            raise DataError(
                f"{where}: expected one word, found {' '.join(fields)[:60]!r}; "
                "of a pronouncing lexicon, give the first column"
            )
    words = {fields[0] for _, fields in entries if fields[0].lower() not in MARKERS}
    if is_table and "<eps>" in words:
        words = {word for word in words if not _FST_SYMBOL.fullmatch(word)}
    return tuple(sorted(words))


def _dotless(listed: Listed) -> tuple[str, ...]:
    return tuple(sorted({word.strip(".").lower() for word in listed_words(listed)} - {""}))


def _letter_pairs(listed: Listed | Mapping[str, str]) -> tuple[str, ...]:
    """Each pair as a string of two letters: the wrong one and the right one."""
    if isinstance(listed, Mapping):
        listed = [f"{wrong} {right}" for wrong, right in listed.items()]
    pairs = set()
    for where, fields in _entries(listed):
        letters = re.findall(r"""[^\s,;"→]+""", " ".join(fields))
        if len(letters) != 2 or not all(len(f) == 1 and f.isalpha() for f in letters):
            raise DataError(f"{where}: expected a wrong letter, a tab and the right letter")
        pairs.add("".join(letters))
    return tuple(sorted(pairs))


def _alphabet(letters: str) -> str:
    def spelled_out(span: re.Match[str]) -> str:
        return "".join(map(chr, range(ord(span[1]), ord(span[2]) + 1)))

    text = re.sub(r"(\w)-(\w)", spelled_out, unicodedata.normalize("NFC", letters))
    alphabet = "".join(sorted(set(filter(str.isalpha, text.lower()))))
    if letters and not alphabet:
        raise UsageError("--alphabet holds no letter")
    return alphabet


def _class_names(names: str | Iterable[str]) -> list[str]:
    text = names if isinstance(names, str) else ",".join(names)
    return [f"<{name}>" for name in re.findall(r"[^\s,|<>]+", text.lower())]


def _classes(names: str | Iterable[str]) -> tuple[str, ...]:
    chosen = set(_class_names(names)) - {"<none>"}
    if "<all>" in chosen:
        return ALL_CLASSES
    if unknown := chosen - set(ALL_CLASSES):
        known = ", ".join(name[1:-1] for name in ALL_CLASSES)
        raise UsageError(f"no class is named {min(unknown)[1:-1]}; choose from all, {known}")
    return tuple(name for name in ALL_CLASSES if name in chosen)


def _user_classes(names: str | Iterable[str]) -> tuple[str, ...]:
    classes = tuple(dict.fromkeys(_class_names(names)))
    check_lengths(classes, "--user-classes")
    if taken := set(classes) & {*MARKERS, *ALL_CLASSES, SPACE}:
        raise UsageError(f"{min(taken)} is built in; give the class another name")
    return classes


def _unknown_word(word: str) -> str:
    check_lengths([word], "--unknown-word")
    if word.split() != [word] or "\0" in word or word.lower() in MARKERS[:2]:
        raise UsageError(f"--unknown-word must be one word, not {word!r}")
    return UNK if word.lower() == UNK else unicodedata.normalize("NFC", word)


def _mixed_scripts(choice: str) -> str:
    if choice not in MIXED_SCRIPTS:
        raise UsageError(f"--mixed-scripts must be one of {', '.join(MIXED_SCRIPTS)}")
    return choice


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "keep_case": bool,
    "paragraphs": bool,
    "alphabet": _alphabet,
    "abbrs": _dotless,
    "domain_zones": _dotless,
    "keep_stress": bool,
    "spell_classes": _classes,
    "unk_classes": _classes,
    "drop_punctuation": bool,
    "break_at_punctuation": bool,
    "good_words": listed_words,
    "bad_words": listed_words,
    "only_good": bool,
    "unknown_word": _unknown_word,
    "mixed_scripts": _mixed_scripts,
    "look_alikes": _letter_pairs,
    "word_script": Script.of,
    "class_script": Script.of,
    "user_classes": _user_classes,
}
