"""Loops written once in plain Python, interpreted on small input and compiled on large.

Loading LLVM takes longer than a small job does, so a kernel is compiled only once the work has
grown to be worth it. So that both ways give one result, a kernel

- takes numbers and arrays, by position, fills arrays that the caller made, and returns numbers
  at most;
- only indexes, slices and takes `len` of a flat array. Interpreted, it is given memoryviews,
  whose items are Python integers and so do not overflow at 32 bits;
- keeps integers within signed 64 bits, and leaves wrap-around to `alm.runtime.machine`;
- calls only `math`, builtins and functions marked `@inline`.

Compiled kernels release the GIL and check no bounds.
"""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import update_wrapper
from types import FunctionType
from typing import Any, cast

import numpy as np

lazy from alm.runtime.loader import load

CALLABLE: dict[Any, Callable[[], Any] | None] = {}
"""The functions that kernels may call, each with what makes its compiled form, if not numba."""

# Array elements that may be interpreted, over all calls, before kernels are compiled.
_budget = int(os.environ.get("ALM_INTERPRET_LIMIT", 100_000))
# Below this much of it, as long has been spent as loading LLVM takes, and cached code is used.
_CACHED_BELOW = 85_000
_lock = threading.RLock()
_forking = ExitStack()


def _before_fork() -> None:
    """Wait for other threads to finish compiling, or the child would inherit their locks, held."""
    _forking.enter_context(_lock)
    if locks := getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None):
        _forking.enter_context(locks)


def _after_fork() -> None:
    _forking.pop_all().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )


class Kernel[**P, R]:
    def __init__(self, function: Callable[P, R], measured: slice) -> None:
        self._function = function
        self._measured = measured
        self._compiled: dict[tuple[Any, ...], Callable[P, R] | None] = {}
        update_wrapper(self, function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        global _budget
        if _budget > 0:
            arrays = [a for a in args[self._measured] if isinstance(a, np.ndarray)]
            size = max((array.size for array in arrays), default=1)
            _budget -= size
        if _budget < _CACHED_BELOW:
            kinds = tuple(
                [
                    (a.dtype, a.ndim, a.flags.c_contiguous)
                    if isinstance(a, np.ndarray)
                    else type(a)
                    for a in args
                ]
            )
            if compiled := self._compiled.get(kinds) or self._load(kinds):
                return compiled(*args, **kwargs)
        return self._function(*map(_view, args), **kwargs)

    def _load(self, kinds: tuple[Any, ...]) -> Callable[P, R] | None:
        with _lock:
            needed = _budget <= 0
            if kinds not in self._compiled or (needed and not self._compiled[kinds]):
                # A numpy scalar goes in as the Python number that it is when interpreted.
                signature = tuple(type(_view(k())) if isinstance(k, type) else k for k in kinds)
                self._compiled[kinds] = load(cast(FunctionType, self._function), signature, needed)
            return self._compiled[kinds]


def kernel[**P, R](function: Callable[P, R]) -> Kernel[P, R]:
    """A kernel whose work follows the size of its largest array."""
    return Kernel(function, slice(None))


def kernel_over[**P, R](argument: int) -> Callable[[Callable[P, R]], Kernel[P, R]]:
    """A kernel whose work follows the size of one argument, however large the others are."""
    return lambda function: Kernel(function, slice(argument, argument + 1))


def inline[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call."""
    CALLABLE[function] = None
    return function


def lowered[**P, R](compiler: Callable[[], Any]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Mark a function for which compiled kernels call what `compiler` returns."""

    def mark(function: Callable[P, R]) -> Callable[P, R]:
        CALLABLE[function] = compiler
        return function

    return mark


def _view(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument.data if argument.ndim == 1 else argument
    return argument.item() if isinstance(argument, np.generic) else argument
