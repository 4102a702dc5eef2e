"""Shards of text, and the tasks in which a cluster's workers count and combine them."""

import pickle
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from alm.ngrams.batches import BatchCounter, one_document
from alm.ngrams.casings import Casings
from alm.ngrams.counts import Counts
from alm.ngrams.partitions import partitioned
from alm.ngrams.trie import Trie
from alm.ngrams.vocabulary import Vocabulary
from alm.runtime.arrays import Array, Ints
from alm.runtime.errors import DataError
from alm.runtime.workers import check_versions, versions
from alm.text.corpus import Block

SHARD_BYTES = 1 << 25


def cut_shards(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Whole documents, or a piece of one, which goes on if the next shard opens no document.

    As `Source.blocks` gives them, a block is whole documents or a piece of one, too.
    """
    held: list[Block] = []
    size = last = 0  # `last` is where the last document starts in `held`
    for block in blocks:
        ends_pieces = bool(block.documents and held and not held[0].documents)
        if size >= SHARD_BYTES or ends_pieces:
            cut = last if last and not block.documents else len(held)
            yield held[:cut]
            held, last = held[cut:], 0
            size = sum(len(kept.text) for kept in held)
        if block.documents:
            last = len(held)
        held.append(block)
        size += len(block.text)
    if held:
        yield held


@dataclass(frozen=True)
class Job:
    """What is the same for every shard of one counting."""

    name: str
    settings: bytes
    """Pickled apart, since only a worker that counts has to load the scripts in them."""
    order: int
    partitions: int
    versions: dict[str, str]


class Parcel(NamedTuple):
    """Counts in a form that is quick to send, and whose size Dask can see so as to spill it."""

    head: bytes
    columns: tuple[Array, ...]

    @classmethod
    def of(cls, counts: Counts) -> Parcel:
        trie, casings = counts.trie, counts.casings
        head = pickle.dumps(("\n".join(counts.vocabulary.words), trie.starts, casings.mixed))
        return cls(
            head, (trie.words, trie.first, counts.counts, counts.documents, *casings.columns)
        )

    def unpack(self) -> Counts:
        vocabulary, starts, mixed = pickle.loads(self.head)
        # An array comes off the network at any address.
        words, first, counts, documents, nodes, codes, tallies = (
            np.require(column, requirements=["A", "W"]) for column in self.columns
        )
        trie, casings = Trie(words, first, starts), Casings(nodes, codes, tallies, mixed)
        shared = list(map(sys.intern, vocabulary.split("\n")))  # parcels have most words in common
        return Counts(Vocabulary(shared), trie, counts, documents, casings)

    def outline(self) -> tuple[bytes, list[tuple[int, str]]]:
        return self.head, [(len(column), column.dtype.str) for column in self.columns]

    def stretch(self, start: int, stop: int) -> list[Array]:
        return [column[start:stop] for column in self.columns]


def count_shard(shard: bytes) -> list[Ints | Parcel]:
    """From a pickled job and blocks: the documents' sizes, then the counts of each partition."""
    job, blocks = pickle.loads(shard)
    idle = _idle_counters(job.name)
    try:
        counter = idle.pop()
    except IndexError:
        counter = _new_counter(job)
    counts = counter.count([Block(blocks[0].text, blocks[0].documents or (0,)), *blocks[1:]])
    sizes = counter.document_sizes()
    idle.append(counter)
    return [sizes, *map(Parcel.of, partitioned(counts, job.partitions))]


def combine(parcels: Sequence[Parcel], are_pieces: bool) -> Parcel:
    """The sum of counts, which are of different documents or else pieces of one."""
    parts = [parcel.unpack() for parcel in parcels]
    return Parcel.of(one_document(parts) if are_pieces else Counts.total(parts))


def drop_counters() -> None:
    _idle_counters.cache_clear()


@lru_cache(maxsize=4)
def _idle_counters(job: str) -> list[BatchCounter]:
    """Kept from shard to shard, with their scripts started and their caches of tokens warm."""
    return []


def _new_counter(job: Job) -> BatchCounter:
    check_versions("a worker", versions(), job.versions)
    try:
        settings = pickle.loads(job.settings)
    except (ImportError, AttributeError) as error:
        raise DataError(
            f"a worker cannot load a script ({error}); install its module there, or give its file"
        ) from None
    return BatchCounter(settings, job.order, warm=True)
