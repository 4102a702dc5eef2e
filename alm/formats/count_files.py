"""Telling count files apart, putting together those that belong together, and reading them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from alm.formats.count_list import CountList, Imported, as_counts
from alm.formats.heads import head_of
from alm.formats.map_file import read_map
from alm.formats.ngrams_file import read_ngrams
from alm.formats.srilm_counts import read_srilm_counts
from alm.formats.vocab_file import read_vocab
from alm.ngrams.counts import Counts
from alm.ngrams.trie import MAX_ORDER, Trie
from alm.runtime.errors import DataError
from alm.runtime.files import PathLike, compression, extension
from alm.text.classes import CLASSES
from alm.text.corpus import as_paths, find_files
from alm.text.settings import TextSettings

EXTENSIONS = ("map", "vocab", "ngrams", "counts", "count", "cnt")
_CLASSES = frozenset(CLASSES)
_HEADS = {
    "map": rb"\A\s*\d+:\{",
    "vocab": rb"^[ \t]*\\words:\s*$",
    "ngrams": rb"^[ \t]*\\data\\\s*$",
}
_GOOGLE_BOOKS = re.compile(rb"[^\t\n]+\t[12]\d{3}(\t\d+\t\d+|,\d+,\d+)\s")
_WEB_1T_PART = re.compile(r"(\d)gms/(?:\1gm-\d+|vocab)(?:\.\w+)?")
_WEB_1T_OTHER = re.compile(r"\dgms/(?:vocab_cs(?:\.\w+)?|total|\dgm\.idx)")


@dataclass(frozen=True)
class CountFile:
    """The counts of one text, in one file or in several."""

    name: str
    kind: str
    """map, vocab, ngrams, counts or web1t."""
    paths: Sequence[Path]
    """For a map: itself and its vocab."""

    @property
    def location(self) -> Path:
        return (
            self.paths[0].resolve().parents[1] if self.kind == "web1t" else self.paths[0].resolve()
        )

    def listed(self, order: int | None = None) -> CountList:
        """Files that hold only n-grams above `order` are not opened."""
        if self.kind == "map":
            return read_map(self.paths[0], read_vocab(self.paths[1]), self.name)
        if self.kind == "vocab":
            return read_vocab(self.paths[0], self.name).as_list()
        if self.kind == "ngrams":
            return read_ngrams(self.paths[0], self.name)
        wanted = [path for path in self.paths if _web_1t_order(path) <= (order or MAX_ORDER)]
        return read_srilm_counts(self.name, wanted or self.paths)


def files_in(path: PathLike, extensions: Sequence[str] = EXTENSIONS) -> list[Path]:
    """The file itself or, at any depth of a folder, those so named and the parts of Web 1T."""
    files = [Path(file) for file in find_files(path, ["*"])]
    if Path(path).is_dir():
        files = [file for file in files if extension(file) in extensions or _web_1t_order(file)]
        if not files:
            raise DataError(f"{path} holds no .{', .'.join(extensions)} or Web 1T file")
    return files


def grouped(files: Iterable[Path]) -> list[CountFile]:
    """Each map with its vocab, the parts of Web 1T as one, and every other file by itself."""
    found: dict[Path, CountFile] = {}
    for path in files:
        if _web_1t_order(path):
            whole = CountFile(str(path.parent.parent), "web1t", [path])
            earlier = found.get(whole.location, whole).paths
            parts = {part.resolve(): part for part in [*earlier, path]}
            found[whole.location] = replace(whole, paths=list(parts.values()))
        elif not _WEB_1T_OTHER.fullmatch(_tail(path)):
            found.setdefault(path.resolve(), CountFile(str(path), kind_of(path), [path]))
    vocabs = [file.paths[0] for file in found.values() if file.kind == "vocab"]
    maps = [file.paths[0] for file in found.values() if file.kind == "map"]
    pairs = {path: _vocab_of(path, maps, vocabs) for path in maps}
    # A vocab beside another file of its name holds nothing that the other lacks.
    covered = {_base(f.paths[0]) for f in found.values() if f.kind != "vocab"}
    return [
        replace(file, paths=[path, pairs[path]]) if file.kind == "map" else file
        for file in found.values()
        for path in file.paths[:1]
        if file.kind != "vocab" or (path not in pairs.values() and _base(path) not in covered)
    ]


def kind_of(path: Path, name: str = "") -> str:
    """By the content or, failing that, by the name."""
    head = head_of(path)
    for kind, pattern in _HEADS.items():
        if re.search(pattern, head, re.MULTILINE | re.IGNORECASE):
            return kind
    if _GOOGLE_BOOKS.match(head):
        raise DataError(
            f"{name or path} has the years of Google Books n-grams; add up each n-gram's matches, "
            "and write lines of words, a tab and the count"
        )
    return extension(path) if extension(path) in _HEADS else "counts"


def implied_settings(listed: CountList) -> TextSettings:
    """The defaults for counts with class tokens. Without, the words are taken as they are."""
    classes = [number for number, form in enumerate(listed.forms) if form in _CLASSES]
    classed = any(np.isin(rows, classes).any() for own in listed.levels for rows in own.ngrams)
    return TextSettings() if classed else TextSettings(mode="pretokenized")


def at_order(counts: Counts, order: int, name: str) -> Counts:
    """Cut down to this order. Counts of a lower one are refused if they lack any n-gram by it.

    Short sentences may be why a file has no longer n-grams, and then it lacks none.
    """
    trie = counts.trie
    if order <= trie.order:
        return counts.truncated(order)
    top = trie.level(trie.order)
    if (counts.counts[top][trie.words[top] != counts.vocabulary.eos] > 0).any():
        raise too_low(name, trie.order, order)
    first = np.append(trie.first, np.full(trie.sizes[-1], len(trie), np.int32))
    starts = (*trie.starts, *[len(trie)] * (order - trie.order))
    return replace(counts, trie=Trie(trie.words, first, starts))


def too_low(name: str, own: int, order: int) -> DataError:
    return DataError(
        f"{name} has order {own}, too low for a store of order {order}; "
        f"merge both into a new store with --order {own}"
    )


def is_web_1t(path: Path) -> bool:
    return bool(_web_1t_order(path) or _WEB_1T_OTHER.fullmatch(_tail(path)))


def read_counts(
    paths: PathLike | Iterable[PathLike],
    settings: TextSettings | None = None,
    order: int | None = None,
) -> tuple[Counts, TextSettings]:
    """The sum of count files and folders of them, with no store and no ledger.

    `settings` and `order` default to those that the first file implies; the former are returned.
    """
    parts: list[Imported] = []
    for file in grouped(found for path in as_paths(paths) for found in files_in(path)):
        listed = file.listed(order)
        settings = settings or implied_settings(listed)
        imported = as_counts(listed, settings)
        order = order or imported.counts.order
        parts.append(replace(imported, counts=at_order(imported.counts, order, file.name)))
    if not settings or not parts:
        raise DataError("no count file was given")
    return Counts.total([part.counts for part in parts]), settings


def _tail(path: Path) -> str:
    return f"{path.absolute().parent.name}/{path.name}"


def _web_1t_order(path: Path) -> int:
    """0 for a file that is no part of Web 1T."""
    return int(found[1]) if (found := _WEB_1T_PART.fullmatch(_tail(path))) else 0


def _base(path: Path) -> Path:
    """The absolute path without its extension and its compression."""
    return (path.with_suffix("") if compression(path) else path).absolute().with_suffix("")


def _vocab_of(path: Path, maps: Sequence[Path], vocabs: Sequence[Path]) -> Path:
    base, claimed = _base(path), {_base(other).name for other in maps}
    namesakes = [vocab for vocab in vocabs if _base(vocab).name == base.name]
    beside = [vocab for vocab in namesakes if _base(vocab) == base] or sorted(
        file for file in path.parent.iterdir() if extension(file) == "vocab" and _base(file) == base
    )
    unclaimed = [vocab for vocab in vocabs if _base(vocab).name not in claimed]
    for candidates in (beside[:1], namesakes, unclaimed):
        if len(candidates) == 1:
            return candidates[0]
    raise DataError(
        f"{path} needs its vocab, and {path.with_name(base.name + '.vocab')} is missing; "
        "if it has another name, give it after the map"
    )
