"""A store on disk. Each use opens it anew, so it is never stale and is safe in any thread."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from alm.runtime.errors import DataError
from alm.store import connection, header
from alm.store.counts import CountStore
from alm.store.probabilities import ProbabilityStore
from alm.store.source import StoreSource


@dataclass(frozen=True)
class StoreFile:
    path: Path

    @contextmanager
    def snapshot(self) -> Iterator[StoreSource]:
        with connection.reading(self.path) as opened:
            yield _source(opened)

    @contextmanager
    def counts_snapshot(self) -> Iterator[CountStore]:
        with self.snapshot() as source:
            if not isinstance(source, CountStore):
                raise DataError(
                    f"{self.path} holds fixed probabilities and no counts to add to: "
                    "train a new store, and combine the two with `alm mix`"
                )
            yield source

    @contextmanager
    def transaction(self) -> Iterator[CountStore]:
        with self.counts_snapshot():
            pass
        with connection.writing(self.path) as opened:
            yield CountStore(opened)


def _source(opened: sqlite3.Connection) -> StoreSource:
    counted = header.read_settings(opened)["kind"] == CountStore.kind
    return CountStore(opened) if counted else ProbabilityStore(opened)
