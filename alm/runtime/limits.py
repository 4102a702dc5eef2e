"""How much of the machine alm may use. The limits hold for the whole process."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
lazy import resource

lazy import psutil

from alm.runtime.errors import UsageError

DEFAULT_MEMORY = 2_000_000_000
LEAST_MEMORY = 400_000_000
# The least budget has room for claims of this size, as for a usual vocabulary.
_FREE_CLAIMS = 200_000_000
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass
class _Limits:
    memory: int | None = None
    temp: str | None = None
    threads: int | None = None
    half_of_machine: int | None = None
    claimed: int = 0
    has_risen: bool = False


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
    _limits.half_of_machine, _limits.has_risen = None, False


def is_memory_given() -> bool:
    return _limits.memory is not None


def whole_budget() -> int:
    """What was given. By default 2 GB, or more once the claims leave too little of that."""
    crowded = budget_for(_limits.claimed) > DEFAULT_MEMORY
    wanted = _limits.claimed + DEFAULT_MEMORY // 2 if crowded else DEFAULT_MEMORY
    return _limits.memory or min(wanted, most_memory())


def memory_budget() -> int:
    """What `alm.runtime.claims` leave of the budget, for batches, arrays, threads and caches."""
    return max(LEAST_MEMORY, whole_budget() - max(_limits.claimed - _FREE_CLAIMS, 0))


def most_memory() -> int:
    """The budget that was given, or half of what the machine, container and process may use."""
    if _limits.memory is None and _limits.half_of_machine is None:
        _limits.half_of_machine = _machine_memory() // 2
    return _limits.memory or max(_limits.half_of_machine or 0, LEAST_MEMORY)


def budget_for(claims: int) -> int:
    return LEAST_MEMORY - _FREE_CLAIMS + claims


def set_aside(claims: int) -> bool:
    """Note the sum of the claims. Returns whether it is the first to raise the default budget."""
    _limits.claimed = claims
    if _limits.memory or _limits.has_risen or budget_for(claims) <= DEFAULT_MEMORY:
        return False
    _limits.has_risen = whole_budget() > DEFAULT_MEMORY
    return _limits.has_risen


def temp_folder() -> str | None:
    return _limits.temp


def thread_count() -> int:
    return _limits.threads or os.process_cpu_count() or 1


def _machine_memory() -> int:
    sizes = [int(psutil.virtual_memory().total)]
    if _CONTAINER_LIMIT.exists() and (cap := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        sizes.append(int(cap))
    if sys.platform != "win32":
        sizes.append(resource.getrlimit(resource.RLIMIT_AS)[0])  # negative or huge if unlimited
    return min(size for size in sizes if size > 0)


def _parse_size(text: str) -> int:
    if found := re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmgt]?)i?b?", text.strip().lower()):
        return int(float(found[1]) * _UNITS[found[2]])
    raise UsageError(f"--memory takes a size such as 800M or 4G, not {text!r}")
