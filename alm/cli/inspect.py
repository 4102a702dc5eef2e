import csv as csv_format
import shlex
import sys
from typing import Annotated, Any

from typer import Argument, Option
lazy from tabulate import tabulate

import alm
from alm.api.opening import form_of
from alm.cli.app import command
from alm.cli.options import JsonOption, ModelArgument
from alm.cli.terminal import print_json, print_line, printable
from alm.container.passwords import PasswordNeededError
from alm.runtime.errors import DataError, UsageError
from alm.runtime.files import display_name
from alm.runtime.report import notice
from alm.store.query import run_query


@command(example="alm info lm.db")
def info(model: ModelArgument, json: JsonOption = False) -> None:
    """Describe a model: its order, its size and its settings."""
    try:
        facts = alm.open(model).info()
    except PasswordNeededError as locked:
        notice(f"{model} is encrypted; without its password, only the header is shown, unverified")
        facts = {"path": model, **locked.facts}
    if json:
        print_json(facts)
        return
    if "text_options" in facts:
        facts["text_options"] = shlex.join(facts["text_options"])
    facts["ngrams"] = ", ".join(f"{size} of order {n}" for n, size in enumerate(facts["ngrams"], 1))
    for key, value in facts.items():
        print_line(f"{key.replace('_', ' ') + ':':<14}{value}")


@command(example="alm verify lm.db")
def verify(model: ModelArgument, json: JsonOption = False) -> None:
    """Test a model for damage, and for probabilities that do not sum to 1.

    The exit status is 1 if there is a problem.
    """
    result = alm.verify(model)
    if json:
        print_json({"ok": result.ok, **vars(result)})
    else:
        for label, lines in (("problem", result.problems), ("note", result.notes)):
            for line in lines:
                print(f"{label}: {printable(line)}")
        if result.ok:
            print("ok")
    if not result.ok:
        raise DataError(f"{display_name(model)} has {len(result.problems)} problem(s)")


@command(example="alm sql lm.db \"select * from bigrams where w1 = 'the' limit 5\"")
def sql(
    store: Annotated[str, Argument(metavar="STORE", help="The store, such as lm.db.")],
    query: Annotated[str, Argument(metavar="QUERY", help="One SQL statement.")],
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    json: JsonOption = False,
) -> None:
    """Run a read-only SQL query on a store, and print a table."""
    if csv and json:
        raise UsageError("choose --csv or --json")
    if form_of(store) != "db":
        raise DataError(f"{store} is not a store; make one with `alm export MODEL model.db`")
    with run_query(store, query) as (names, found):
        rows = ([cell.hex() if isinstance(cell, bytes) else cell for cell in row] for row in found)
        if json:
            print_json([dict(zip(names, row, strict=True)) for row in rows])
        elif csv:
            writer = csv_format.writer(sys.stdout, lineterminator="\n")
            writer.writerow(names)
            writer.writerows(rows)
        else:
            table = [[_cell(cell) for cell in row] for row in rows]
            print(tabulate(table, [printable(name) for name in names], disable_numparse=True))


def _cell(value: Any) -> str:
    return (
        f"{value:.6g}"
        if isinstance(value, float)
        else printable(str("" if value is None else value))
    )
