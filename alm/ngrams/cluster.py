"""Counting on a Dask cluster: shards out, and partitions of the summed counts back.

The cluster drops a shard's text once it is counted, and keeps its counts to the end. So Dask can
redo any sum by itself, and what a dead worker had counted is sent again from a spool file here.
"""

import pickle
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from operator import getitem
from typing import IO
from uuid import uuid4

import numpy as np
lazy import cloudpickle

from alm.ngrams.counts import Counts
from alm.ngrams.partitions import joined
from alm.ngrams.shards import Job, Parcel, combine, count_shard, cut_shards, drop_counters
from alm.runtime import memory
from alm.runtime.arrays import Ints, offsets_of
from alm.runtime.errors import DataError, UsageError
from alm.runtime.limits import temp_folder
from alm.runtime.report import notice, progress
from alm.runtime.threads import ahead, blocks
from alm.runtime.workers import POLL_SECONDS, Cluster, Future, LostError
from alm.text.corpus import Block
from alm.text.settings import TextSettings

FEWEST_PARTITIONS, MOST_PARTITIONS = 8, 64
_FAN_IN = 8
_SHARDS_PER_THREAD = 2
_TRIES = 5
_FETCHED_NODES = 1 << 21


class ClusterCounter:
    """The `TextCounter` of a cluster, whose workers run a `BatchCounter` on their shards."""

    def __init__(self, cluster: Cluster, settings: TextSettings, order: int) -> None:
        self._cluster, self._order = cluster, order
        self._sizes: list[Ints] = []
        try:
            self._settings = cloudpickle.dumps(settings)
        except (pickle.PicklingError, TypeError) as error:
            raise UsageError(f"a script cannot be sent to workers ({error}); give a file") from None

    def count(self, blocks: Iterable[Block]) -> Counts:
        cluster = self._cluster
        partitions = min(max(2 * cluster.threads, FEWEST_PARTITIONS), MOST_PARTITIONS)
        job = Job(uuid4().hex, self._settings, self._order, partitions, cluster.versions)
        with _spooling():
            spool = tempfile.TemporaryFile(dir=temp_folder())  # noqa: SIM115 - closed just below
        run = _Run(cluster, job, spool)
        try:
            for shard in ahead(cut_shards(blocks)):
                run.add(shard)
            parts = run.finish()
        finally:
            run.close()
        with suppress(DataError, LostError):  # the counts are safe by now
            cluster.everywhere(drop_counters)
        self._sizes = run.document_sizes()
        return joined(parts) if parts else Counts.empty(self._order)

    def document_sizes(self) -> Ints:
        return np.vstack([np.zeros((0, 2), np.int64), *self._sizes])


@dataclass(eq=False)
class _Shard:
    offset: int
    size: int
    """With `offset`, its place in the spool."""
    tries: int = 0
    worker: str = ""
    parts: list[Future] = field(default_factory=list)
    sizes: Ints = field(default_factory=lambda: np.zeros((0, 2), np.int64))


class _Run:
    def __init__(self, cluster: Cluster, job: Job, spool: IO[bytes]) -> None:
        self._cluster, self._job, self._spool = cluster, job, spool
        self._spooled = 0
        self._groups: list[list[_Shard]] = []
        """A shard of whole documents, or the shards of one document."""
        self._running: dict[_Shard, Future] = {}
        self._unsent: list[_Shard] = []
        self._told = False

    def add(self, text: list[Block]) -> None:
        """Returns once the workers had room for it."""
        with _spooling():
            self._spool.seek(self._spooled)
            pickle.dump((self._job, text), self._spool)
            self._spool.flush()
        shard = _Shard(self._spooled, self._spool.tell() - self._spooled)
        self._spooled += shard.size
        if text[0].documents or not self._groups:
            self._groups.append([])
        self._groups[-1].append(shard)
        self._unsent.append(shard)
        self._work(to_the_end=False)

    def finish(self) -> list[Counts]:
        """The sum of each partition."""
        parts: list[Counts] = []
        setbacks = 0
        while self._groups and len(parts) < self._job.partitions:
            self._work(to_the_end=True)
            try:
                if not self._queue_lost():
                    sums = [self._sum(i) for i in range(len(parts), self._job.partitions)]
                    with progress("combining", len(sums)) as advance:
                        for total, outline in sums:
                            parts.append(self._fetch(total, outline))
                            advance(1)
            except LostError as error:
                setbacks += 1
                self._note_loss(setbacks, error)
        return parts

    def document_sizes(self) -> list[Ints]:
        return [np.sum([shard.sizes for shard in group], axis=0) for group in self._groups]

    def close(self) -> None:
        """Let go of all work, even if a traceback keeps this object alive."""
        self._running.clear()
        for shard in self._shards():
            shard.parts.clear()
        with suppress(OSError):
            self._spool.close()

    def _shards(self) -> Iterator[_Shard]:
        return (shard for group in self._groups for shard in group)

    def _work(self, to_the_end: bool) -> None:
        """Send the unsent shards as workers have room, and perhaps wait until all are counted."""
        while self._unsent or (to_the_end and self._running):
            for shard in [shard for shard, sizes in self._running.items() if sizes.done()]:
                with self._sending_again_if_lost(shard):
                    shard.sizes = self._cluster.result(self._running.pop(shard))
            if self._unsent and (worker := self._worker_with_room()):
                with self._sending_again_if_lost(shard := self._unsent.pop()):
                    self._send(shard, worker)
            else:
                time.sleep(POLL_SECONDS)

    def _worker_with_room(self) -> str | None:
        threads = self._cluster.workers()
        busy = Counter(shard.worker for shard in self._running)
        worker = min(threads, key=lambda address: busy[address] / threads[address])
        return worker if busy[worker] < _SHARDS_PER_THREAD * threads[worker] else None

    def _send(self, shard: _Shard, worker: str) -> None:
        shard.worker, shard.tries = worker, shard.tries + 1
        with _spooling():
            self._spool.seek(shard.offset)
            text = self._spool.read(shard.size)
        counted = self._cluster.submit(count_shard, self._cluster.send(text, worker))
        items = list(range(1 + self._job.partitions))
        self._running[shard], *shard.parts = self._cluster.map(
            getitem, [counted] * len(items), items
        )

    @contextmanager
    def _sending_again_if_lost(self, shard: _Shard) -> Iterator[None]:
        try:
            yield
        except LostError as error:
            self._note_loss(shard.tries, error)
            self._unsent.append(shard)

    def _queue_lost(self) -> bool:
        """Queue the shards whose counts went with a worker, and tell whether there are any."""
        for shard in self._shards():
            with self._sending_again_if_lost(shard):
                for part in shard.parts:
                    if part.status not in ("pending", "finished"):
                        raise LostError("a worker left")
        return bool(self._unsent)

    def _note_loss(self, tries: int, error: LostError) -> None:
        if tries >= _TRIES:
            raise DataError(
                f"the same work was lost {tries} times ({error}); see the workers' logs, "
                "and whether they have enough memory"
            ) from error
        if not self._told:
            self._cluster.workers()  # an error if it is the scheduler that was lost
            notice("a worker was lost; its work is being done again")
        self._told = True

    def _sum(self, partition: int) -> tuple[Future, Future]:
        """A partition's `Parcel`, and its outline."""
        pieces = ([shard.parts[partition] for shard in group] for group in self._groups)
        total = self._combined([self._combined(own, True) for own in pieces], False)
        return total, self._cluster.submit(Parcel.outline, total)

    def _combined(self, parcels: list[Future], are_pieces: bool) -> Future:
        while len(parcels) > 1:
            sums = -(-len(parcels) // _FAN_IN)
            groups = [parcels[i::sums] for i in range(sums)]
            parcels = self._cluster.map(combine, groups, [are_pieces] * sums)
        return parcels[0]

    def _fetch(self, total: Future, outline: Future) -> Counts:
        """A stretch at a time, into one array, which spills past the memory budget."""
        head, shapes = self._cluster.result(outline)
        cells = offsets_of(np.array([-(-n * np.dtype(kind).itemsize // 8) for n, kind in shapes]))
        room = np.split(memory.empty(cells[-1], np.int64), cells[1:-1])
        columns = [own.view(kind)[:n] for own, (n, kind) in zip(room, shapes, strict=True)]
        for start, stop in blocks(0, max(map(len, columns)), _FETCHED_NODES):
            stretch = self._cluster.result(self._cluster.submit(Parcel.stretch, total, start, stop))
            for column, values in zip(columns, stretch, strict=True):
                column[start:stop] = values
        return Parcel(head, tuple(columns)).unpack()


@contextmanager
def _spooling() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(
            f"cannot keep the text in {temp_folder() or tempfile.gettempdir()} while it is "
            f"counted: {error.strerror}; see --temp"
        ) from error
