"""ANYKS ALM's `.ngrams`: sections like an ARPA file's, of words with `count | documents`."""

from collections.abc import Callable
from functools import partial
from typing import BinaryIO

import numpy as np

from alm.formats.count_lines import NUMBER, WORD, ById, write_lines
from alm.formats.count_list import CountList, Rows
from alm.formats.fields import Fields
from alm.formats.listing import joined
from alm.formats.ngram_text import WordTable
from alm.formats.scanning import Forms, scanning
from alm.formats.vocab_file import totals_header
from alm.ngrams.counts import Counts
from alm.ngrams.spelled import Spelled
from alm.ngrams.vocabulary import RESERVED_IDS, Vocabulary, fold
from alm.runtime.arrays import Ints
from alm.runtime.files import PathLike
from alm.runtime.report import notice


def read_ngrams(path: PathLike, name: str = "") -> CountList:
    forms = Forms()
    with scanning(path, name) as scanner:
        listed = CountList(scanner.name, forms.strings)
        for heading, blocks in scanner.body():
            n = scanner.order_of(heading)
            forms.expect(scanner.promised_words)
            scanner.parse(blocks, partial(_parse, forms, listed.level(n), n))
            forms.settle()
    if scanner.trailing_line:
        raise scanner.error(
            "text follows \\end\\; merge each file by itself", scanner.trailing_line
        )
    for miscount in scanner.miscounts([len(level) for level in listed.levels]):
        notice(f"{scanner.name}: {miscount}")
    listed.documents = scanner.header.get("ad", 1)
    if len(listed.level(1)):
        _fold_repeats(listed, None if scanner.is_anyks else scanner.header.get("unq"))
    return listed


def _parse(forms: Forms, level: Rows, n: int, fields: Fields) -> Callable[[], None]:
    expected = f"{n} word{'s' * (n > 1)} and then 'count | documents'"
    fields.require(fields.sizes == n + 3, expected)
    counts, documents = (fields.integers(fields.first + column) for column in (n, n + 2))
    parted = fields.is_byte(fields.first + n + 1, b"|")
    fields.require(parted & (counts >= 0) & (documents >= 0), expected)
    ngrams, complete = forms.find(fields, 0, n)

    def keep() -> None:
        complete()
        level.add(ngrams, counts, documents)

    return keep


def _fold_repeats(listed: CountList, distinct: int | None) -> None:
    """ANYKS ALM lists a word again, with the same numbers, for each of its casings.

    The casing that the bigrams use most stays. Rows are no repeats if there are as many as the
    header has `distinct` words: then the words were counted with their case.
    """
    level = listed.levels[0]
    forms = joined(level.ngrams, 1)[:, 0]
    reserved = [form in RESERVED_IDS for form in listed.forms]
    if distinct == len(forms) - np.count_nonzero(np.take(reserved, forms)):
        return
    lowered = fold(listed.forms, keep_case=False)
    words = Vocabulary.of(lowered).find(lowered)[forms]
    uses = np.zeros(len(listed.forms))
    for bigrams in listed.levels[1:2]:
        for ngrams, seen in zip(bigrams.ngrams, bigrams.counts, strict=True):
            np.add.at(uses, ngrams[:, 1], seen.astype(np.float64))
    counts, documents = np.concatenate(level.counts), np.concatenate(level.documents)
    order = np.lexsort((-uses[forms], counts, words))
    keys = np.column_stack([words, counts])[order]
    kept = order[np.diff(keys, axis=0, prepend=-1).any(axis=1)]
    listed.levels[0] = Rows([forms[kept, None]], [counts[kept]], [documents[kept]])


def write_ngrams(counts: Counts, stream: BinaryIO) -> None:
    by_id, spelled = ById.of(counts), Spelled(counts)
    trie, table = by_id.trie, WordTable(spelled.forms)

    def cells(n: int, nodes: Ints) -> list[Ints]:
        nodes = nodes[counts.counts[by_id.nodes[nodes]] > 0]
        own, words = by_id.nodes[nodes], by_id.words.take(trie.ngrams(n, nodes))
        return [spelled.numbers(words, own), counts.counts[own], counts.documents[own]]

    sizes = [np.count_nonzero(counts.word_counts), *trie.sizes[1:]]
    promised = "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1))
    stream.write(f"{totals_header(counts)}\n{promised}".encode())
    for n in range(1, trie.order + 1):
        stream.write(f"\n\\{n}-grams:\n".encode())
        layout = [*[(WORD, b" ")] * (n - 1), (WORD, b"\t"), (NUMBER, b" | "), (NUMBER, b"\n")]
        write_lines(stream, table, layout, range(*trie.starts[n : n + 2]), partial(cells, n))
    stream.write(b"\n\\end\\\n")
