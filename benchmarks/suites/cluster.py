"""Training on Dask: the rate of each stage by itself, and a whole run on loopback."""

import filecmp
import os
import pickle
import shutil
import statistics
import tempfile
import time
from functools import cached_property

import alm
from alm.api.changing import change_store
from alm.ngrams.partitions import joined
from alm.store.ledger import Entry
from alm.text.corpus import Source
from alm.text.fingerprints import Content
from alm.text.settings import TextSettings
from benchmarks.rows import Row, Timing

ONE_THREAD = "import alm; alm.configure(threads=1)"


def run(bench):
    from tests.loopback import loopback

    if bench.speed_only:
        return
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder, loopback(folder) as dask:
        stages = _Stages(bench, dask)
        for work, measure in (
            ("Stage, client: read, spool and send raw text", stages.reading),
            ("Stage, one worker thread: count and partition", stages.counting),
            ("Stage, one worker thread: combine", stages.combining),
            ("Stage, client: join the partitions", stages.joining),
            ("Store: write a new one", stages.writing),
            ("Store: add the later shards to a store of the earlier", stages.adding),
        ):
            if bench.wants(work):
                seconds, millions, unit = measure()
                figure = f"{millions / seconds:.3g} {unit} a second, of {millions:.3g}"
                bench.show(Row(work, Timing(seconds), figure=figure))
        _whole_run(bench, dask)


def _whole_run(bench, dask):
    if not bench.wants(work := "Raw English to store and ARPA on two workers of this machine"):
        return
    dask.scale(2)
    dask.client.run(exec, ONE_THREAD)
    train = f"alm train {{0}}.db {bench.raw('en')} --arpa {{0}}.arpa"
    ours, local = (f"rm -f {name}.db; {train.format(name)}" for name in ("there", "here"))
    bench.show(
        Row(work, bench.time(f"{ours} --scheduler {dask.address}"), "no cluster", bench.time(local))
    )
    assert filecmp.cmp(bench.folder / "there.arpa", bench.folder / "here.arpa", shallow=False)
    bench.shell("rm there.db there.arpa here.db here.arpa")


class _Stages:
    """Each gives its seconds, and its amount of work in millions with their unit."""

    def __init__(self, bench, dask):
        from alm.ngrams import cluster, shards
        from alm.runtime.workers import versions

        self.bench, self.dask, self.shards = bench, dask, shards
        self.path = bench.folder / bench.raw("en")
        self.megabytes = self.path.stat().st_size / 1e6
        settings = pickle.dumps(TextSettings())
        self.job = shards.Job("timing", settings, 3, cluster.FEWEST_PARTITIONS, versions())

    def reading(self):
        from alm.runtime.workers import Cluster

        self.dask.scale(1)
        cluster = Cluster(self.dask.client)
        [worker] = cluster.workers()

        def send():
            with tempfile.TemporaryFile(dir=self.dask.folder) as spool:
                for shard in self._shards():
                    spool.write(shard)
                    cluster.send(shard, worker)

        return self._time(send), self.megabytes, "MB"

    def counting(self):
        texts = list(self._shards())
        assert self._counted  # which loads the kernels

        def count():
            self.shards.drop_counters()
            for text in texts:
                self.shards.count_shard(text)

        return self._time(count, threads=1), self.megabytes, "MB"

    def combining(self):
        assert self._partitions
        taken = sum(len(parcel.columns[0]) for shard in self._counted for parcel in shard)
        return self._time(lambda: self._combine(self._counted), threads=1), taken / 1e6, "M n-grams"

    def joining(self):
        size = len(self._whole.trie) / 1e6
        return self._time(lambda: joined(self._partitions)), size, "M n-grams"

    def writing(self):
        store = self.dask.folder / "new.db"
        self._add(store, self._whole)
        seconds = self._time(lambda: self._add(store, self._whole), before=store.unlink)
        return seconds, len(self._whole.trie) / 1e6, "M n-grams"

    def adding(self):
        old, store = self.dask.folder / "old.db", self.dask.folder / "grown.db"
        cut = len(self._counted) * 2 // 3
        first, rest = (
            joined(self._combine(shards)) for shards in (self._counted[:cut], self._counted[cut:])
        )
        self._add(old, first)
        seconds = self._time(lambda: self._add(store, rest), lambda: shutil.copy(old, store))
        return seconds, len(rest.trie) / 1e6, "M n-grams"

    def _shards(self):
        source = Source(self.path)
        for blocks in self.shards.cut_shards(source.blocks(Content(source).read())):
            yield pickle.dumps((self.job, blocks))

    @cached_property
    def _counted(self):
        return [self.shards.count_shard(shard)[1:] for shard in self._shards()]

    def _combine(self, counted):
        return [self.shards.combine(own, True).unpack() for own in zip(*counted, strict=True)]

    @cached_property
    def _partitions(self):
        return self._combine(self._counted)

    @cached_property
    def _whole(self):
        return joined(self._partitions)

    def _add(self, store, counts):
        entry = Entry("counts", "text", "", "", 0, None)
        plan = lambda intake: intake.add_counts("counts", [entry], lambda: counts, 1, True)  # noqa: E731
        change_store(store, plan, {})

    def _time(self, work, before=lambda: None, threads=None):
        seconds = []
        alm.configure(threads=threads)
        for _ in range(self.bench.runs):
            before()
            os.sync()
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
        alm.configure()
        return statistics.median(seconds)
