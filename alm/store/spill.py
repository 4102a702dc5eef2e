"""Databases in spill files."""

import os
import tempfile
from contextlib import ExitStack, suppress
from io import BufferedRandom
from pathlib import Path

from alm.runtime.limits import temp_folder


def spill_database(cleanup: ExitStack) -> tuple[Path, BufferedRandom]:
    """An empty spill file with a name, which SQLite needs to open it. `unname` it after that."""
    handle, name = tempfile.mkstemp(".db", "alm-", temp_folder())
    cleanup.callback(Path(name).unlink, missing_ok=True)
    return Path(name), os.fdopen(handle, "r+b")


def unname(path: Path) -> None:
    with suppress(PermissionError):  # Windows cannot delete a file that is open
        path.unlink()
