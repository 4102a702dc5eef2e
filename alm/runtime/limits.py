"""How much of the machine alm may use. The limits hold for the whole process."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from alm.runtime.errors import UsageError

DEFAULT_MEMORY = 2_000_000_000
LEAST_MEMORY = 400_000_000
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass
class _Limits:
    memory: int | None = None
    temp: str | None = None
    threads: int | None = None


_limits = _Limits()


def configure(
    *,
    memory: int | str | None = None,
    temp: str | os.PathLike[str] | None = None,
    threads: int | None = None,
) -> None:
    """Set the memory budget (bytes, or such as "4G"), the folder for spill files, and the threads.

    What is left out goes back to its default. Results never depend on any of them.
    """
    size = _parse_size(memory) if isinstance(memory, str) else memory
    if size is not None and size < LEAST_MEMORY:
        raise UsageError(f"--memory must be at least {LEAST_MEMORY // 10**6}M")
    if temp is not None and not Path(temp).is_dir():
        raise UsageError(f"--temp {os.fspath(temp)}: no such folder")
    if threads is not None and threads < 0:
        raise UsageError("--threads must be 1 or more, or 0 for every core")
    _limits.memory, _limits.threads = size, threads
    _limits.temp = None if temp is None else os.fspath(temp)


def memory_budget() -> int:
    """By default 2 GB, or half the memory of a smaller machine or container."""
    if _limits.memory is None:
        import psutil

        cap = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
        total = min(psutil.virtual_memory().total, int(cap) if cap.isdigit() else 1 << 62)
        _limits.memory = max(LEAST_MEMORY, min(DEFAULT_MEMORY, total // 2))
    return _limits.memory


def temp_folder() -> str | None:
    return _limits.temp


def thread_count() -> int:
    if _limits.threads:
        return _limits.threads
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _parse_size(text: str) -> int:
    if found := re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmgt]?)i?b?", text.strip().lower()):
        return int(float(found[1]) * _UNITS[found[2]])
    raise UsageError(f"--memory takes a size such as 800M or 4G, not {text!r}")
