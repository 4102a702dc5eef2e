"""Printing results that come by the million, one a line."""

from collections.abc import Iterable

from alm.cli.terminal import print_blocks
from alm.text.batches import Records
from alm.text.columns import Column, json_objects, json_strings, numbers, row


def print_rows(batches: Iterable[Column]) -> None:
    print_blocks(row(rows, "\n").tobytes() for rows in batches)


def one_line(texts: Column) -> Column:
    return texts.replaced(lambda text: text.replace(b"\n", b" "))


def record_objects(records: Records, **fields: Column | str) -> Column:
    """JSON for each record: where it stands, these fields, and its text."""
    source, text = json_strings(records.sources), json_strings(records.texts)
    return json_objects(source=source, line=numbers(records.numbers), **fields, text=text)
