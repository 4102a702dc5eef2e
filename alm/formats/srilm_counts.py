"""Count files of SRILM and of Web 1T: lines of words, and then their count."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, islice
from typing import BinaryIO

import numpy as np

from alm.formats.count_lines import NUMBER, WORD, Walk, write_lines
from alm.formats.count_list import CountList
from alm.formats.fields import Fields
from alm.formats.ngram_text import WordTable
from alm.formats.scanning import Forms, scanning
from alm.ngrams.counts import Counts
from alm.ngrams.trie import MAX_ORDER
from alm.runtime.arrays import Ints
from alm.runtime.files import PathLike

_BLOCKS_A_ROUND = 16


def read_srilm_counts(name: str, paths: Sequence[PathLike]) -> CountList:
    """The files together hold the counts of one text. Orders may be mixed, and repeats add up."""
    forms = Forms()
    listed = CountList(name, forms.strings)
    for path in paths:
        with scanning(path, name if len(paths) == 1 else "") as scanner:
            blocks = scanner.blocks()
            for block in blocks:
                some = chain([block], islice(blocks, _BLOCKS_A_ROUND - 1))
                scanner.parse(some, partial(_parse, forms, listed))
                forms.settle()
            scanner.check_length()
    return listed


def _parse(forms: Forms, listed: CountList, fields: Fields) -> Callable[[], None]:
    counts = fields.integers(fields.first + fields.sizes - 1)
    fields.require((counts >= 0) & (fields.sizes > 1), "words and then a count in whole numbers")
    fields.require(fields.sizes <= MAX_ORDER + 1, f"at most {MAX_ORDER} words")
    found = []
    for size in np.flatnonzero(np.bincount(fields.sizes)).tolist():
        rows = np.flatnonzero(fields.sizes == size)
        found.append((*forms.find(fields.select(rows), 0, size - 1), counts[rows]))

    def keep() -> None:
        for ngrams, complete, own in found:
            complete()
            listed.level(ngrams.shape[1]).add(ngrams, own)

    return keep


def write_srilm_counts(counts: Counts, stream: BinaryIO) -> None:
    """Each word has one spelling at every order, since SRILM tells words apart by case."""
    walk = Walk(counts.trie)

    def cells(nodes: Ints) -> list[Ints]:
        nodes = nodes[counts.counts[nodes] > 0]
        paths = walk.paths(nodes)
        return [*np.where(paths > 0, counts.trie.words.take(paths), -1), counts.counts[nodes]]

    layout = [*[(WORD, b" ")] * (counts.order - 1), (WORD, b"\t"), (NUMBER, b"\n")]
    write_lines(stream, WordTable(counts.spellings()), layout, walk.nodes, cells)
