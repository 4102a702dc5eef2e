"""Counts split by the hash of each n-gram's first word, so that the parts add up apart."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from alm.ngrams.casings import Casings
from alm.ngrams.counts import Counts, check_total
from alm.ngrams.trie import ROOT, Trie
from alm.ngrams.vocabulary import Vocabulary, word_ids
from alm.runtime import memory
from alm.runtime.arrays import Array, Ints, offsets_of, ranges
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import parallel_map


def partitioned(counts: Counts, parts: int) -> list[Counts]:
    """Parts that can be added to the like parts of other counts, though they lack suffixes.

    A word that a part holds only as a follower has the count 0 there. The root's counts go
    with `<s>`, so a part whose words have no counts is empty.
    """
    owners = _owners(counts.vocabulary, parts)
    return [_starting_with(counts, np.flatnonzero(owners == i)) for i in range(parts)]


def joined(parts: Sequence[Counts]) -> Counts:
    """The inverse of `partitioned`: as `Counts.total`, but with nothing to sort or add."""
    check_total(sum(part.mass for part in parts))
    vocabulary = Vocabulary.of(chain.from_iterable(part.vocabulary.words for part in parts))
    numbers = [vocabulary.find(part.vocabulary.words) for part in parts]
    owners, order = _owners(vocabulary, len(parts)), parts[0].order
    # The whole is a row of slots: the root, then one for each order and first word.
    slots, spans = [], []
    for i, part in enumerate(parts):
        own = np.flatnonzero(owners[numbers[i]] == i)
        rows = [1 + n * len(vocabulary) + numbers[i][own].astype(np.int64) for n in range(order)]
        rootless = int(i != owners[vocabulary.bos])
        slots.append(np.concatenate([[0], *rows])[rootless:])
        spans.append(np.hstack([[[ROOT], [ROOT + 1]], *_spans(part.trie, own)])[:, rootless:])
    nodes = _Layout(slots, spans)
    entries = _Layout(slots, [_entries(p.casings, s) for p, s in zip(parts, spans, strict=True)])

    def fans(i: int) -> Ints:
        first = parts[i].trie.first
        return memory.computed(len(first) - 1, np.int32, lambda at: first[1:][at] - first[at])

    def cased_nodes(i: int) -> Ints:
        old, starts = parts[i].casings.nodes, spans[i][0]
        shifts = nodes.offsets[slots[i]] - starts
        return memory.computed(
            len(old),
            np.int32,
            lambda at: old[at] + shifts[starts.searchsorted(old[at], "right") - 1],
        )

    levels = nodes.offsets[1 :: len(vocabulary)]
    all_fans = memory.concatenate([np.ones(1), nodes.gather(fans, int(levels[-2]))], np.int32)
    all_fans[1 + ROOT] = len(vocabulary)
    words = nodes.gather(lambda i: memory.take(numbers[i], parts[i].trie.words))
    words[ROOT] = 0
    return Counts(
        vocabulary,
        Trie.of_levels(words, all_fans, np.diff(levels).tolist()),
        nodes.gather(lambda i: parts[i].counts),
        nodes.gather(lambda i: parts[i].documents),
        Casings(
            entries.gather(cased_nodes),
            entries.gather(lambda i: parts[i].casings.codes),
            entries.gather(lambda i: parts[i].casings.counts),
            {code: shapes for part in parts for code, shapes in part.casings.mixed.items()},
        ),
    )


class _Layout:
    """Slot `slots[i][k]` of the whole holds the range `spans[i][:, k]` of part i."""

    def __init__(self, slots: list[Ints], spans: list[Ints]) -> None:
        self._slots, self._spans = slots, spans
        sizes = np.zeros(sum(map(len, slots)), np.int64)
        for own, (starts, stops) in zip(slots, spans, strict=True):
            sizes[own] = stops - starts
        self.offsets = offsets_of(sizes)

    def gather(self, column: Callable[[int], Array], size: int | None = None) -> Array:
        """The first `size` values of the whole, from each part's column."""
        size = int(self.offsets[-1]) if size is None else size
        columns = [column(i) for i in range(len(self._slots))]
        whole = memory.empty(size, np.result_type(*{values.dtype for values in columns}))

        def copy(i: int) -> None:
            places = self.offsets[self._slots[i]]
            starts, stops = self._spans[i]
            _copy_ranges(columns[i], starts, stops, places[: places.searchsorted(size)], whole)

        list(parallel_map(copy, range(len(columns))))
        return whole


@kernel_over(0)
def _copy_ranges(values: Array, starts: Array, stops: Array, places: Array, whole: Array) -> None:
    for k in range(len(places)):
        source, target = values[starts[k] : stops[k]], whole[places[k] :]
        for i in range(len(source)):
            target[i] = source[i]


def _owners(vocabulary: Vocabulary, parts: int) -> Ints:
    return word_ids(vocabulary.words) % parts


def _spans(trie: Trie, words: Ints) -> list[Ints]:
    """For each order, the first nodes and the ends of the n-grams that start with each word."""
    spans: list[Ints] = [np.stack([words + 1, words + 2])]
    for _ in range(1, trie.order):
        spans.append(trie.first[spans[-1]])
    return spans


def _entries(casings: Casings, spans: Ints) -> Ints:
    return casings.nodes.searchsorted(spans.astype(casings.nodes.dtype))


def _starting_with(counts: Counts, own: Ints) -> Counts:
    trie, vocabulary, casings = counts.trie, counts.vocabulary, counts.casings
    spans = _spans(trie, own)
    starts, stops = np.hstack(spans)
    longer = ranges(starts[len(own) :], (stops - starts)[len(own) :])
    followers = trie.words[longer]

    used = np.zeros(len(vocabulary), bool)
    used[own] = used[followers] = used[[vocabulary.bos, vocabulary.eos, vocabulary.unk]] = True
    kept, numbers = np.flatnonzero(used), np.cumsum(used, dtype=np.int32) - 1
    nodes = np.concatenate([[ROOT], kept + 1, longer])
    foreign = np.flatnonzero(~np.isin(kept, own)) + 1

    sizes = [len(kept), *(int((stop - start).sum()) for start, stop in spans[1:])]
    contexts = nodes[: len(nodes) - sizes[-1]]
    fans = np.concatenate([[1], trie.first[contexts + 1] - trie.first[contexts]], dtype=np.int32)
    fans[1:][foreign[foreign < len(contexts)]] = 0
    fans[1:][ROOT] = len(kept)
    words = np.concatenate([[0], numbers[kept], numbers[followers]], dtype=np.int32)
    columns = counts.counts[nodes], counts.documents[nodes]
    for column in columns:
        column[foreign] = 0
        column[ROOT] *= vocabulary.bos in own

    low, high = _entries(casings, np.hstack(spans))
    places, codes, tallies = (column[ranges(low, high - low)] for column in casings.columns)
    mixed = {code: casings.mixed[code] for code in codes[codes < 0].tolist()}
    return Counts(
        Vocabulary(vocabulary.take(kept)),
        Trie.of_levels(words, fans, sizes),
        *columns,
        Casings(np.searchsorted(nodes, places).astype(np.int32), codes, tallies, mixed),
    )
