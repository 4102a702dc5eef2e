"""ANYKS ALM's `.map`: a line for each path from the root of the trie to a leaf.

Cell k of a line, `id:{count,documents,mask}`, is the n-gram of its first k words. Bit i of the
mask says that character i of the cell's word is a capital. A `.vocab` gives the ids their words.
"""

from collections.abc import Callable
from typing import BinaryIO

import numpy as np

from alm.formats.count_lines import NUMBER, WORD, ById, Walk, write_lines
from alm.formats.count_list import CountList
from alm.formats.fields import Fields
from alm.formats.ngram_text import WordTable
from alm.formats.scanning import Scanner, scanning
from alm.formats.vocab_file import Vocab
from alm.ngrams.counts import Counts
from alm.ngrams.spelled import Spelled
from alm.ngrams.trie import MAX_ORDER
from alm.ngrams.vocabulary import RESERVED_IDS, check_word_count
from alm.runtime.arrays import Array, Bools, Ints, positions_in
from alm.runtime.files import PathLike
from alm.runtime.kernels import kernel_over
from alm.runtime.machine import load8
from alm.runtime.report import notice
from alm.text.tokens import UNK

MASK_BITS = 32
_MASK = (1 << MASK_BITS) - 1
_CELLS = f"up to {MAX_ORDER} cells such as 25:{{3,1,0}}, joined by |"
_COLON, _CLOSER = b":}"


def mask_of(form: str) -> int:
    if form.islower():
        return 0
    return sum(1 << i for i, char in enumerate(form[:MASK_BITS]) if char != char.lower())


def with_mask(spelling: str, mask: int) -> str:
    """The word of this spelling, with the capitals that the mask marks and its letters allow."""
    if mask == mask_of(spelling):
        return spelling
    word = spelling.lower()
    form = "".join(c.upper() if mask >> i & 1 else c for i, c in enumerate(word)) if mask else word
    return form if form.lower() == word else word


def read_map(path: PathLike, vocab: Vocab, name: str = "") -> CountList:
    with scanning(path, name) as scanner:
        reader = _Reader(scanner, vocab)
        scanner.parse(scanner.blocks(), reader.parse, b":{,}|")
        scanner.check_length()
    return reader.finish()


class _Reader:
    def __init__(self, scanner: Scanner, vocab: Vocab) -> None:
        self.scanner, self.vocab = scanner, vocab
        reserved = np.array(list(RESERVED_IDS.values()))
        extra = ~np.isin(reserved, vocab.ids)
        ids = np.append(vocab.ids, reserved[extra])
        self.order = np.argsort(ids).astype(np.int32)
        self.ids = ids[self.order]
        self.spellings = [*vocab.spellings, *np.array(list(RESERVED_IDS))[extra].tolist()]
        # Form w is word w in lower case. Forms with a mask are added as they are met.
        self.listed = CountList(scanner.name, list(map(str.lower, self.spellings)))
        self.identities = list(range(len(ids)))
        self.masked: dict[int, int] = {}
        self.strangers: dict[int, tuple[int, int]] = {}
        """For each id that the vocab lacks: its form, and its first line."""

    def parse(self, fields: Fields) -> Callable[[], None]:
        fields.require((fields.sizes % 4 == 0) & (fields.sizes <= 4 * MAX_ORDER), _CELLS)
        room = int(fields.sizes.sum()) // 4
        cells, rows, orders = np.empty((3, room), np.int32)
        spans = fields.data, fields.starts, fields.ends
        size = _new_cells(fields.first, fields.sizes, *spans, cells, rows, orders)
        cells, rows, orders = cells[:size], rows[:size], orders[:size]
        ids, counts, documents, masks = values = [fields.integers(cells + k) for k in range(4)]
        sound = np.all([column >= 0 for column in values], axis=0)
        sound &= fields.data[fields.ends[cells]] == _COLON
        sound &= fields.data[fields.ends[cells + 3]] == _CLOSER
        fields.require(np.bincount(rows[~sound], minlength=len(fields)) == 0, _CELLS)
        places = positions_in(self.ids, ids)
        forms, masks = self.order.take(places), masks & _MASK

        def keep() -> None:
            lines = fields.lines[rows] + (self.scanner.line + 1)
            for cell in np.flatnonzero(places < 0).tolist():
                forms[cell] = self._stranger(int(ids[cell]), int(lines[cell]))
            self._add_masks(forms, masks, (masks > 0) & (places >= 0))
            path = np.empty(MAX_ORDER, np.int32)
            for n in range(1, orders.max(initial=0) + 1):
                own, level = np.flatnonzero(orders == n), self.listed.level(n)
                ngrams = np.empty((len(own), n), np.int32)
                _paths(forms, orders, n, path, ngrams.reshape(-1))
                level.add(ngrams, counts[own], documents[own])
                level.lines.add(lines[own])

        return keep

    def finish(self) -> CountList:
        listed, vocab = self.listed, self.vocab
        listed.identities, listed.documents = np.array(self.identities), vocab.all_documents
        if self.strangers:
            id, (_, line) = next(iter(self.strangers.items()))
            used = np.zeros(len(listed.forms), bool)
            for words in listed.level(1).ngrams:
                used[listed.identities[words]] = True
            # The vocab is this map's own if the map has all its words; it lists no custom class.
            if not len(vocab.ids) or not used[: len(vocab.ids)].all():
                reason = f"the id {id} is not in {vocab.name}; give the vocab that was written with"
                raise self.scanner.error(f"{reason} the map", line)
            notice(
                f"{listed.name}: {len(self.strangers)} id(s), such as {id} on line {line}, are not "
                f"in {vocab.name} and count as {UNK}; give a custom class a row there"
            )
        return listed

    def _stranger(self, id: int, line: int) -> int:
        if id not in self.strangers:
            self.strangers[id] = self._add_form(UNK, len(self.identities)), line
        return self.strangers[id][0]

    def _add_masks(self, forms: Ints, masks: Ints, chosen: Bools) -> None:
        pairs = forms[chosen].astype(np.int64) << MASK_BITS | masks[chosen]
        distinct, places = np.unique(pairs, return_inverse=True)
        for pair in distinct.tolist():
            if pair not in self.masked:
                word = pair >> MASK_BITS
                self.masked[pair] = self._add_form(
                    with_mask(self.spellings[word], pair & _MASK), word
                )
        forms[chosen] = np.array(list(map(self.masked.get, distinct.tolist())), np.int32)[places]

    def _add_form(self, form: str, word: int) -> int:
        self.listed.forms.append(form)
        self.identities.append(word)
        check_word_count(len(self.identities))
        return len(self.identities) - 1


@kernel_over(0)
def _new_cells(
    first: Array,
    sizes: Array,
    data: Array,
    starts: Array,
    ends: Array,
    cells: Array,
    rows: Array,
    orders: Array,
) -> int:
    """The first field, the row and the order of each cell that the row before does not repeat."""
    size = 0
    for row in range(len(first)):
        start, other = starts[first[row]], starts[first[max(row - 1, 0)]]
        same, shared = 0, min(sizes[row], sizes[row - 1]) // 4 if row else 0
        for k in range(sizes[row] // 4):
            cell = first[row] + 4 * k
            length = ends[cell + 3] + 1 - start
            if k < shared:
                while same + 8 <= length and load8(data, start + same) == load8(data, other + same):
                    same += 8
                while same < length and data[start + same] == data[other + same]:
                    same += 1
            if k >= shared or same < length:
                cells[size], rows[size], orders[size] = cell, row, k + 1
                size += 1
    return size


@kernel_over(0)
def _paths(forms: Array, orders: Array, n: int, path: Array, ngrams: Array) -> None:
    at = 0
    for cell in range(len(forms)):
        path[orders[cell] - 1] = forms[cell]
        if orders[cell] == n:
            for k in range(n):
                ngrams[at + k] = path[k]
            at += n


def write_map(counts: Counts, stream: BinaryIO) -> None:
    by_id = ById.of(counts)
    trie, walk, masks = by_id.trie, Walk(by_id.trie), _masks(counts).take(by_id.nodes)
    seen, documents = counts.counts.take(by_id.nodes), counts.documents.take(by_id.nodes)
    leaves = seen > 0
    leaves[: trie.contexts] &= np.diff(trie.first) == 0
    columns = [column.copy() for column in (trie.words, seen, documents, masks)]
    for column in columns:
        column[0] = -1  # the root pads the shorter paths

    def cells(nodes: Ints) -> list[Ints]:
        return [column.take(prefixes) for prefixes in walk.paths(nodes) for column in columns]

    layout = [(WORD, b":{"), (NUMBER, b","), (NUMBER, b","), (NUMBER, b"}|")] * trie.order
    table = WordTable(list(map(str, by_id.ids.tolist())))
    write_lines(stream, table, layout, walk.nodes[leaves.take(walk.nodes)], cells)


def _masks(counts: Counts) -> Ints:
    """For each node, the mask of its last word in its top-ranked casing."""
    trie, spelled = counts.trie, Spelled(counts)
    forms = np.zeros(len(trie), np.int32)
    for n in range(1, trie.order + 1):
        nodes = np.arange(*trie.starts[n : n + 2])
        forms[trie.level(n)] = spelled.last_numbers(trie.words[trie.level(n)], nodes, n)
    used = np.flatnonzero(np.bincount(forms))
    masks = np.zeros(len(spelled.forms), np.int64)
    masks[used] = [mask_of(spelled.forms[form]) for form in used.tolist()]
    return masks.take(forms)
