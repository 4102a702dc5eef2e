"""Loops written once in plain Python, interpreted on small input and compiled on large.

Loading numba takes longer than a small job does, so a kernel is compiled only once the work has
grown to be worth it. So that both ways give one result, a kernel

- takes numbers and arrays, fills arrays that the caller made, and returns numbers at most;
- only indexes, slices and takes `len` of a flat array. Interpreted, it is given memoryviews,
  whose items are Python integers and so do not overflow at 32 bits;
- keeps integers within signed 64 bits, and leaves wrap-around to `alm.runtime.machine`;
- calls only `math`, builtins and functions marked `@inline`.

Compiled kernels release the GIL and check no bounds.
"""

import os
import sys
import threading
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, partial, update_wrapper
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")

# Array elements, over all calls so far, that cost about as much interpreted as loading numba.
_budget = int(os.environ.get("ALM_INTERPRET_LIMIT", 100_000))
_lock = threading.RLock()
_compilers: dict[Any, Callable[[], Any]] = {}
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


class Kernel(Generic[P, R]):
    def __init__(self, function: Callable[P, R], measured: slice) -> None:
        self._function = function
        self._measured = measured
        self._compiled: Callable[P, R] | None = None
        update_wrapper(self, function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        global _budget
        if _budget > 0:
            arrays = [a for a in args[self._measured] if isinstance(a, np.ndarray)]
            _budget -= max((array.size for array in arrays), default=1)
            if _budget > 0:
                return self._function(*map(_view, args), **kwargs)
        if self._compiled is None:
            with _lock:
                self._compiled = self._compiled or _compile(self._function, inlined=False)
        return self._compiled(*args, **kwargs)


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """A kernel whose work follows the size of its largest array."""
    return Kernel(function, slice(None))


def kernel_over(argument: int) -> Callable[[Callable[P, R]], Kernel[P, R]]:
    """A kernel whose work follows the size of one argument, however large the others are."""
    return lambda function: Kernel(function, slice(argument, argument + 1))


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call."""
    _compilers[function] = cache(lambda: _compile(function, inlined=True))
    return function


def lowered(compiler: Callable[[], Any]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Mark a function for which compiled kernels call what `compiler` returns."""

    def mark(function: Callable[P, R]) -> Callable[P, R]:
        _compilers[function] = cache(compiler)
        return function

    return mark


def _view(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument.data if argument.ndim == 1 else argument
    return argument.item() if isinstance(argument, np.generic) else argument


def _compile(function: Any, *, inlined: bool) -> Any:
    import numba

    scope = dict(function.__globals__)
    for name in function.__code__.co_names:
        callee = scope.get(name)
        if isinstance(callee, FunctionType) and callee in _compilers:
            scope[name] = _compilers[callee]()
    twin = FunctionType(function.__code__, scope, function.__name__, function.__defaults__)
    # numba files its cache by this name, and by itself notices no change in another source file.
    twin.__qualname__ += f"_{zlib.crc32(_fingerprint(function).encode()):08x}"
    # A kernel allocates nothing, so it can do without reference counts on its arrays.
    compiled = numba.njit(twin, nogil=True, error_model="numpy", _nrt=False, forceinline=inlined)
    if not inlined:
        with suppress(RuntimeError):  # no folder is writable, so each run compiles anew
            compiled.enable_caching()
            compiled._cache.load_overload = partial(_load, compiled._cache)
    return compiled


def _load(cached: Any, signature: Any, context: Any) -> Any:
    """As numba's own, less its import of all that it can compile, which is a third of its start.

    Machine code needs only the runtime's symbols. On a miss, the compiler imports the rest.
    """
    from numba.core.runtime import rtsys

    rtsys.initialize(context)
    with cached._guard_against_spurious_io_errors():
        return cached._load_overload(signature, context)
    return None


def _fingerprint(function: Any) -> str:
    """A function's code, with that of all that it calls and the numbers that it names."""
    code = function.__code__
    numbers = [value for value in code.co_consts if isinstance(value, int | float)]
    parts = [code.co_code.hex(), repr(numbers), repr(code.co_names)]
    for value in map(function.__globals__.get, code.co_names):
        if isinstance(value, FunctionType) and value in _compilers:
            parts.append(_fingerprint(value))
        elif isinstance(value, int | float):
            parts.append(repr(value))
    return " ".join(parts)
