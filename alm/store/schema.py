"""Creating a store's tables and views, and bringing an older store up to date."""

import re
import sqlite3
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

lazy from sqlite_utils import Database, Migrations

from alm.ngrams.vocabulary import WORD_BITS
from alm.runtime.errors import DataError
from alm.store.recent import current

type Kind = Literal["counts", "probabilities"]

APPLICATION_ID = int.from_bytes(b"alm1")
PAGE_SIZE = 4096
SEVERAL = -1
"""The casing of a row whose casings are in the rank table."""

COUNT_COLUMNS = ("count", "documents", "casing")
FOLLOWER_COLUMNS = ("total", "ones", "twos", "more")

_MIGRATION_SET = "alm"


def columns(kind: Kind, n: int, order: int) -> tuple[str, ...]:
    """Those of the rows of order n, after the key."""
    if kind == "probabilities":
        return ("logprob", "node", "backoff") if n < order else ("logprob",)
    return (*COUNT_COLUMNS, "node", "preceders", *FOLLOWER_COLUMNS) if n < order else COUNT_COLUMNS


def view_name(n: int) -> str:
    return {1: "unigrams", 2: "bigrams", 3: "trigrams"}.get(n, f"ngrams_{n}")


def folder(name: str) -> Path:
    """Where the wheel keeps `schema` or `migrations`."""
    return Path(import_module(f"alm.{name}").__path__[0])


def migration_steps() -> list[Path]:
    return sorted(folder("migrations").glob("[0-9]*.sql"))


def is_current(connection: sqlite3.Connection, name: str) -> bool:
    """Whether no migration is pending. A store that has had unknown ones is refused."""
    query = "SELECT name FROM _sqlite_migrations WHERE migration_set = ?"
    applied = {step for (step,) in connection.execute(query, [_MIGRATION_SET])}
    known = {step.stem for step in migration_steps()}
    if unknown := sorted(applied - known):
        raise DataError(
            f"{name} was written by a newer version of alm (migration {unknown[0]}): upgrade alm"
        )
    return applied == known


def migrate(connection: sqlite3.Connection) -> None:
    """Apply the pending steps, each with its record in one transaction."""

    def run(step: Path, database: Any) -> None:
        database.executescript(step.read_text("utf-8"))

    steps = Migrations(_MIGRATION_SET)
    for step in migration_steps():
        steps(name=step.stem)(partial(run, step))  # type: ignore[type-var]
    steps.apply(_database(connection))


def create(connection: sqlite3.Connection, kind: Kind, order: int) -> None:
    connection.executescript(
        f"PRAGMA page_size = {PAGE_SIZE}; PRAGMA auto_vacuum = NONE;"
        f"PRAGMA application_id = {APPLICATION_ID};"
    )
    migrate(connection)
    _database(connection).executescript(order_statements(kind, order))


def order_statements(kind: Kind, order: int) -> str:
    """The sections of `schema/<kind>.sql`, filled in for a store of this order."""
    parts = re.split(r"-- section: (\w+)\n", (folder("schema") / f"{kind}.sql").read_text("utf-8"))
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    statements = []
    for n in range(order + 1):
        context = sections["context_columns"].lstrip() if n < order else ""
        statements.append(sections["rows"].format(n=n, context_columns=context))
        if n:
            backoff = f"c{n}.backoff" if n < order else "NULL"
            statements.append(sections["order"].format(backoff=backoff, **_fragments(kind, n)))
    ranked = [f"SELECT {n} AS n, * FROM ranked_casings_{n}" for n in range(1, order + 1)]
    union = " UNION ALL ".join(ranked[1:]) or f"{ranked[0]} WHERE 0"
    return "".join([*statements, sections["store"].format(ranked_casings=union)])


def _database(connection: sqlite3.Connection) -> Any:
    return Database(connection, execute_plugins=False, recursive_triggers=False)


def _fragments(kind: Kind, n: int) -> dict[str, Any]:
    places = range(1, n + 1)
    # CROSS JOIN holds SQLite to this order, in which every step is a look-up or two ranges.
    chain = [f"words AS w1 CROSS JOIN {kind}_1 AS c1 ON c1.key = w1.number"]
    for k in places[1:]:
        low, mask = f"c{k - 1}.node << {WORD_BITS}", (1 << WORD_BITS) - 1
        followers = current(f"{kind}_{k}", f"c{k}", low, mask + 1)
        chain.append(
            f"CROSS JOIN {kind}_{k} AS c{k} ON {followers}\n"
            f"CROSS JOIN words AS w{k} ON w{k}.number = c{k}.key & {mask}"
        )
    casing = "coalesce(s.casing, 0)"
    listed = [f"json_extract(m.shapes, '$[{k - 1}]')" for k in places]
    shapes = [f"coalesce({listed[k - 1]}, {casing} >> {2 * k - 2} & 3)" for k in places]
    spellings = [
        f"CASE {shapes[k - 1]} WHEN 0 THEN w{k}.word WHEN 1 THEN w{k}.title "
        f"WHEN 2 THEN w{k}.upper WHEN 3 THEN w{k}.title ELSE {listed[k - 1]} END"
        for k in places
    ]
    return {
        "n": n,
        "view": view_name(n),
        "key": f"c{n}.key & ~(1 << 62)",
        "chain": "\n".join(chain),
        "word_columns": ", ".join(f"w{k}.word AS w{k}" for k in places),
        "ngram": " || ' ' || ".join(f"w{k}.word" for k in places),
        "spelling": " || ' ' || ".join(spellings),
        "opens": f"3 IN ({', '.join(shapes)})",
    }
