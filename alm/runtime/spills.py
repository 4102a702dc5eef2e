"""Spill files, and keeping their mapped pages within the memory budget.

A spill file has no name, and so never outlives the process. Whenever the process nears its budget,
the mapped pages are handed back to the system's file cache, which keeps or writes them out as it
can afford.
"""

import ctypes
import mmap
import os
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np
lazy import psutil

from alm.runtime.arrays import Array
from alm.runtime.errors import DataError
from alm.runtime.limits import temp_folder, whole_budget

_FULL = 0.85  # the share of the budget at which pages are handed back
_LEAST_MAPPED, _LIBRARY_BYTES = 0.02, 80_000_000
_WATCH_SECONDS, _TRIM_SECONDS = 0.002, 0.5
# Windows has no madvise, and trims a process's mapped pages by itself.
_CAN_HAND_BACK = hasattr(mmap, "MADV_DONTNEED")

_mapped: weakref.WeakSet[mmap.mmap] = weakref.WeakSet()
_lock = threading.Lock()
_watcher: threading.Thread | None = None

if hasattr(os, "register_at_fork"):  # or a child could inherit the lock, held by the watcher
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@contextmanager
def spilling() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = temp_folder() or tempfile.gettempdir()
        raise DataError(f"cannot spill to {folder}: {error.strerror}; see --temp") from error


@contextmanager
def spill_path() -> Iterator[Path]:
    """A spill file for those who must open it by a path. On Linux it still has no name."""
    with ExitStack() as stack:
        with spilling():
            if sys.platform == "linux" and (handles := Path("/proc/self/fd")).exists():
                file = stack.enter_context(tempfile.TemporaryFile(dir=temp_folder()))
                path = handles / str(file.fileno())
            else:
                folder = stack.enter_context(tempfile.TemporaryDirectory(dir=temp_folder()))
                path = Path(folder, "spill")
        yield path


def in_file(size: int, dtype: np.dtype[np.generic]) -> Array:
    with spilling(), tempfile.TemporaryFile(dir=temp_folder()) as file:
        file.truncate(size * dtype.itemsize)
        # With its blocks reserved, a full disk is an error now, and no SIGBUS later.
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), 0, size * dtype.itemsize)
        return mapped(file, size, dtype)


def mapped(file: IO[bytes], size: int, dtype: np.dtype[np.generic]) -> Array:
    mapping = mmap.mmap(file.fileno(), size * dtype.itemsize)
    with suppress(AttributeError, OSError):  # a hint, which only Linux takes
        mapping.madvise(mmap.MADV_HUGEPAGE)
    watch(mapping)
    return np.frombuffer(mapping, dtype)


def watch(mapping: mmap.mmap) -> None:
    """Let the pages of a shared or unchanged mapping be handed back when memory is short."""
    global _watcher
    with _lock:
        _mapped.add(mapping)
        if _CAN_HAND_BACK and not (_watcher and _watcher.is_alive()):
            _watcher = threading.Thread(target=_keep_within_budget, name="alm-memory", daemon=True)
            _watcher.start()


def has_mappings() -> bool:
    return bool(_mapped)


@cache
def _process(pid: int) -> psutil.Process:
    return psutil.Process(pid)


def own_bytes() -> int:
    """The memory that no file backs; 0 where the system does not tell, which only Linux does."""
    usage = _process(os.getpid()).memory_info()
    return int(usage.rss - getattr(usage, "shared", usage.rss))


def relieve() -> bool:
    """Hand the mapped pages back if the process is near its budget. Returns whether it was."""
    usage, budget = _process(os.getpid()).memory_info(), whole_budget()
    # If the rest of the process fills the budget, handing back every page would stall the work.
    paged = getattr(usage, "shared", usage.rss) - _LIBRARY_BYTES
    if not _CAN_HAND_BACK or usage.rss <= _FULL * budget or paged <= _LEAST_MAPPED * budget:
        return False
    with _lock:
        mappings = list(_mapped)
    for mapping in mappings:
        mapping.madvise(mmap.MADV_DONTNEED)
    return True


def _keep_within_budget() -> None:
    global _watcher
    trimmed = 0.0
    while True:
        with _lock:
            if not _mapped:
                _watcher = None
                return
        if relieve() and time.monotonic() > trimmed + _TRIM_SECONDS:
            trimmed = trim_heap()
        time.sleep(_WATCH_SECONDS)


def trim_heap() -> float:
    """glibc keeps hundreds of megabytes that have been freed, unless asked to return them."""
    with suppress(AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
    return time.monotonic()
