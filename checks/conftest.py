"""Checks against reference data in ../shared and against other tools."""

import csv
import gzip
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    return SHARED


@pytest.fixture(scope="session")
def table():
    """Read a TSV file as {first cell: row}."""

    def read(name):
        with (SHARED / name).open(encoding="utf-8") as lines:
            rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
            return {next(iter(row.values())): row for row in rows}

    return read


@pytest.fixture(scope="session")
def golden():
    """The text of a reference ARPA file."""
    return lambda name: gzip.decompress((SHARED / f"golden/{name}.arpa.gz").read_bytes()).decode()
