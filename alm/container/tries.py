"""A vocabulary and its trie as arrays of a container, and the checks that kernels rely on."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from operator import lt

import numpy as np

from alm.container.archive import Archive
from alm.ngrams.trie import MAX_NODES, MAX_ORDER, Trie
from alm.ngrams.vocabulary import Vocabulary, WordClaim, check_word_count
from alm.runtime import memory
from alm.runtime.arrays import Array, Bytes, Ints, offsets_of
from alm.runtime.kernels import kernel_over
from alm.runtime.threads import for_blocks, parallel_map
from alm.text.tokens import MARKERS
from alm.text.word_length import check_lengths

INT32, BYTES = ["int32"], ["uint8"]


def text_array(lines: Sequence[str]) -> Bytes:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def read_text(archive: Archive, name: str, count: int) -> list[str]:
    text = str(archive.array(name, BYTES).data, "utf-8")
    if text.count("\n") != count - 1 or any(gap in text for gap in " \t\r\0"):
        raise ValueError(f"{name} is not a list of {count} words")
    check_lengths(words := text.split("\n"), archive.name)
    return words


def trie_arrays(vocabulary: Vocabulary, trie: Trie, packed: bool) -> dict[str, Array]:
    arrays: dict[str, Array] = {
        "sizes": np.array(trie.sizes, np.int64),
        "vocabulary": text_array(vocabulary.words),
    }
    if not packed:
        arrays |= {"words": trie.words, "first": trie.first}
    for n in range(2, trie.order + 1) if packed else ():
        arrays[f"fans.{n}"], arrays[f"gaps.{n}"] = _packed_level(trie, n)
    return {f"model/{name}": array for name, array in arrays.items()}


def _packed_level(trie: Trie, n: int) -> tuple[Ints, Ints]:
    """Each context's number of followers, and the gaps between the ranks of their suffixes."""
    fans, gaps = (memory.empty(size, np.int32) for size in trie.sizes[n - 2 : n])
    suffixes, contexts, base = trie.suffixes, trie.starts[n - 1], trie.starts[n]

    def pack(start: int, stop: int) -> None:
        first, followers = trie.first[start : stop + 1], trie.followers(start, stop)
        fans[start - contexts : stop - contexts] = own_fans = np.diff(first)
        # An n-gram's suffix is a follower of its context's suffix, of which there are few.
        ranks = suffixes[followers] - trie.spread(trie.first[suffixes[start:stop]], start, stop)
        own = np.diff(ranks, prepend=np.int32(0)) - 1
        leaders = first[:-1][own_fans > 0] - first[0]
        own[leaders] = ranks[leaders]
        gaps[first[0] - base : first[-1] - base] = own

    for_blocks(pack, trie.context_blocks(n))
    return fans, gaps


def read_sizes(archive: Archive) -> list[int]:
    sizes = archive.array("model/sizes", ["int64"])
    if not 1 <= len(sizes) <= MAX_ORDER or sizes.min() < 0 or sum(sizes.tolist()) >= MAX_NODES:
        raise ValueError("its order or its number of n-grams is impossible")
    return [int(size) for size in sizes]


def read_vocabulary(archive: Archive) -> Vocabulary:
    check_word_count(count := read_sizes(archive)[0])
    claim = WordClaim(count, archive.directory["arrays"]["model/vocabulary"]["count"])
    words = read_text(archive, "model/vocabulary", count)
    if not words[0] or not all(map(lt, words, islice(words, 1, None), strict=False)):
        raise ValueError("the vocabulary is out of order")
    vocabulary = Vocabulary(words, claim)
    if min(map(vocabulary.number, MARKERS)) < 0:
        raise ValueError("the vocabulary lacks a marker")
    return vocabulary


def read_trie(archive: Archive) -> Trie:
    """A trie in which every index is in range, whatever the file holds."""
    sizes = read_sizes(archive)
    starts = tuple(offsets_of(np.array([1, *sizes])).tolist())
    if archive.directory["packed"]:
        return _unpacked(archive, sizes, starts)
    words = archive.array("model/words", INT32, starts[-1])
    first = archive.array("model/first", INT32, starts[-2] + 1)
    if (
        words.view(np.uint32).max() >= sizes[0]
        or not np.array_equal(words[1 : starts[2]], np.arange(sizes[0]))
        or first[list(starts[:-1])].tolist() != list(starts[1:])
        or not memory.ascends(first)
    ):
        raise ValueError("its n-grams do not form a trie")
    return Trie(words, first, starts)


def check_closed(trie: Trie) -> None:
    """What building on a trie needs, beyond looking n-grams up in it."""
    rising = memory.full(len(trie), True, bool)
    np.greater(trie.words[1:], trie.words[:-1], out=rising[:-1])
    for at in memory.slices(len(trie.first)):
        rising[trie.first[at] - 1] = True
    if not rising.all() or trie.suffixes.min() < 0:
        raise ValueError("its n-grams are out of order, or lack a suffix")


def _unpacked(archive: Archive, sizes: list[int], starts: tuple[int, ...]) -> Trie:
    wanted = [
        (f"model/{name}.{n}", INT32, sizes[n - back])
        for name, back in (("fans", 2), ("gaps", 1))
        for n in range(2, len(sizes) + 1)
    ]
    arrays = list(parallel_map(lambda asked: archive.array(*asked), wanted))
    fans, gaps = arrays[: len(sizes) - 1], arrays[len(sizes) - 1 :]
    for level, size in zip(fans, sizes[1:], strict=True):
        if level.min(initial=0) < 0 or level.sum(dtype=np.int64) != size:
            raise ValueError("its n-grams do not form a trie")
    words, suffixes = memory.zeros(starts[-1], np.int32), memory.zeros(starts[-1], np.int32)
    words[1 : starts[2]] = np.arange(sizes[0])
    trie = Trie.of_levels(
        words, memory.concatenate([np.array([1, sizes[0]]), *fans], np.int32), sizes
    )

    def link(level: Ints, base: int, start: int, stop: int) -> bool:
        own = level[trie.first[start] - base : trie.first[stop] - base]
        return _link(own, start, stop, trie.first, words, suffixes)

    for n, level in enumerate(gaps, 2):
        if not all(for_blocks(partial(link, level, starts[n]), trie.context_blocks(n))):
            raise ValueError("an n-gram lacks its suffix")
    vars(trie)["suffixes"] = suffixes  # what the cached property would search for
    return trie


@kernel_over(0)
def _link(gaps: Ints, start: int, stop: int, first: Ints, words: Ints, suffixes: Ints) -> bool:
    base = first[start]
    for context in range(start, stop):
        shorter = suffixes[context]
        suffix = first[shorter] - 1
        for node in range(first[context], first[context + 1]):
            suffix += gaps[node - base] + 1
            if gaps[node - base] < 0 or suffix >= first[shorter + 1]:
                return False
            suffixes[node], words[node] = suffix, words[suffix]
    return True
