"""ANYKS ALM's `.vocab`: each word with its id, its counts and its ratings; and its word list."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

import numpy as np

from alm.formats.count_list import CountList, Rows
from alm.formats.fields import Fields
from alm.formats.scanning import Forms, LineIndex, Scanner, scanning
from alm.ngrams.counts import Counts
from alm.ngrams.ratings import rated_words, ratings
from alm.ngrams.vocabulary import word_ids
from alm.runtime.arrays import Bools, Ints, run_starts
from alm.runtime.files import PathLike
from alm.runtime.threads import blocks

_COLUMNS = "an id, a word, and then 'count | documents'"


@dataclass(frozen=True, eq=False)
class Vocab:
    name: str
    ids: Ints
    """Ascending."""
    spellings: list[str]
    counts: Ints
    documents: Ints
    all_documents: int

    def as_list(self) -> CountList:
        words = np.arange(len(self.ids), dtype=np.int32)[:, None]
        level = Rows([words], [self.counts], [self.documents])
        return CountList(self.name, self.spellings, [level], self.all_documents)


def read_vocab(path: PathLike, name: str = "") -> Vocab:
    forms, lines = Forms(), LineIndex()
    found: list[Ints] = [np.zeros((4, 0), np.int64)]
    with scanning(path, name) as scanner:
        for heading, texts in scanner.body():
            if heading != "words":
                raise scanner.error(f"expected the words of a vocab, found a section of {heading}")
            forms.expect(scanner.promised_words)
            scanner.parse(texts, partial(_parse, scanner, forms, lines, found))
    rows = np.hstack(found)
    order = np.argsort(rows[0], kind="stable")
    ids, words, counts, documents = rows[:, order]
    first = run_starts(ids)
    if len(clashes := np.flatnonzero(~first & ~np.append(False, words[1:] == words[:-1]))):
        other, line = (lines[row] for row in order[clashes[0] - 1 : clashes[0] + 1])
        raise scanner.error(f"the id {ids[clashes[0]]} is another word's on line {other}", line)
    spellings = list(map(forms.strings.__getitem__, words[first].tolist()))
    columns = counts[first], documents[first]
    return Vocab(scanner.name, ids[first], spellings, *columns, scanner.header.get("ad", 1))


def _parse(
    scanner: Scanner, forms: Forms, lines: LineIndex, found: list[Ints], fields: Fields
) -> Callable[[], None]:
    fields.require(fields.sizes >= 5, _COLUMNS)
    ids, counts, documents = (fields.integers(fields.first + column) for column in (0, 2, 4))
    parted = fields.is_byte(fields.first + 3, b"|")
    fields.require(parted & (ids >= 0) & (counts >= 0) & (documents >= 0), _COLUMNS)
    words, complete = forms.find(fields, 1, 1)

    def keep() -> None:
        complete()
        found.append(np.stack([ids, words[:, 0], counts, documents]))
        lines.add(fields.lines + (scanner.line + 1))

    return keep


def proper_words(counts: Counts) -> Bools:
    """The words that occur, but for markers and built-in classes."""
    return rated_words(counts.vocabulary) & (counts.word_counts > 0)


def totals_header(counts: Counts) -> str:
    """Documents, running words and distinct words, as `.vocab` and `.ngrams` files open."""
    own = counts.word_counts[proper_words(counts)]
    return f"\\data\\\nad={counts.counts[0]}\ncw={own.sum(dtype=np.int64)}\nunq={len(own)}\n"


def write_vocab(counts: Counts, stream: BinaryIO) -> None:
    words, ids = _words_by_id(counts)
    seen, documents = counts.word_counts[words], counts.documents[words + 1]
    # Most words share their counts with others, so each distinct pair is formatted once.
    _, ranks = np.unique(seen, return_inverse=True)
    _, others = np.unique(documents, return_inverse=True)
    _, some, pairs = np.unique(ranks << 32 | others, return_index=True, return_inverse=True)
    tf, wltf = ratings(seen, documents)
    idf = np.log(counts.counts[0] / documents)
    columns = (column[some].tolist() for column in (seen, documents, tf, idf, wltf))
    tails = list(map("{} | {} | {:.6f} | {:.6f} | {:.6f}".format, *columns, strict=True))
    spellings = counts.spellings()
    stream.write(f"{totals_header(counts)}\n\\words:\n".encode())
    for at in (slice(*span) for span in blocks(0, len(ids))):
        rows = zip(ids[at].tolist(), words[at].tolist(), pairs[at].tolist(), strict=True)
        lines = [f"{id}\t{spellings[word]}\t{tails[pair]}\n" for id, word, pair in rows]
        stream.write("".join(lines).encode())
    stream.write(b"\n\\end\\\n")


def write_words(counts: Counts, stream: BinaryIO) -> None:
    """A word a line, highest wltf first, and then in the order of the vocabulary."""
    words = np.flatnonzero(proper_words(counts))
    rating = counts.word_counts[words].astype(np.float64) * counts.documents[words + 1]
    spellings, ranked = counts.spellings(), words[np.argsort(-rating, kind="stable")]
    stream.write("\n".join([*map(spellings.__getitem__, ranked.tolist()), ""]).encode())


def _words_by_id(counts: Counts) -> tuple[Ints, Ints]:
    words = np.flatnonzero(proper_words(counts))
    ids = word_ids(counts.vocabulary.take(words))
    order = np.argsort(ids)
    return words[order], ids[order]
