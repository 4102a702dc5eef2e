"""The ledger: a row for each source that was counted."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from operator import attrgetter


@dataclass(frozen=True)
class Entry:
    """See `ledger` in schema/tables.sql."""

    name: str
    kind: str
    digest: str
    head: str
    bytes: int
    field: str | None = None
    weight: int = 1
    documents: int = 0
    sentences: int = 0
    words: int = 0
    cut_off: bool = False
    added: str = ""
    entry: int | None = None


_COLUMNS = [column.name for column in fields(Entry)]


def find_entries(connection: sqlite3.Connection, **equal: str) -> list[Entry]:
    """The entries in which any of the named columns has the value given; without any, all."""
    where = " OR ".join(f"{column} = ?" for column in equal) or "1"
    query = f"SELECT {', '.join(_COLUMNS)} FROM ledger WHERE {where} ORDER BY entry"
    return [Entry(*row) for row in connection.execute(query, list(equal.values()))]


class LedgerView:
    """Looks entries up, and can tell later whether the ledger would still answer the same."""

    def __init__(self, connection: sqlite3.Connection | None) -> None:
        """Without a connection, the ledger is that of a store yet to be made."""
        self._connection = connection
        self._answers: dict[tuple[tuple[str, str], ...], list[Entry]] = {}

    def find(self, **equal: str) -> list[Entry]:
        if not self._connection:
            return []
        if (question := tuple(equal.items())) not in self._answers:
            self._answers[question] = find_entries(self._connection, **equal)
        return self._answers[question]

    def holds_for(self, connection: sqlite3.Connection) -> bool:
        return all(find_entries(connection, **dict(q)) == a for q, a in self._answers.items())


def add_entries(connection: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    names = _COLUMNS[: _COLUMNS.index("added")]
    statement = f"INSERT INTO ledger ({', '.join(names)}, added) VALUES ({'?, ' * len(names)}?)"
    now, values = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S"), attrgetter(*names)
    connection.executemany(statement, [(*values(entry), entry.added or now) for entry in entries])


def remove_entries(connection: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    connection.executemany("DELETE FROM ledger WHERE entry = ?", [[e.entry] for e in entries])
