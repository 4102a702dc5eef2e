"""Caching and running the object code of kernels.

This needs llvmlite alone, which loads in a tenth of numba's time.
"""

import ctypes
import marshal
import os
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import llvmlite
import numpy as np
from llvmlite import binding
from platformdirs import user_cache_path
from xxhash import xxh3_128, xxh3_128_digest

from alm.runtime.errors import DataError
from alm.runtime.files import writing
lazy from alm.runtime.compiler import compile_kernel

ENTRY = "entry"
type ArrayType = tuple[np.dtype[Any], int, bool]
"""An array's dtype, its dimensions, and whether it is contiguous."""
type Signature = tuple[ArrayType | type, ...]

_C_TYPES: dict[type, Any] = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}
_DIGEST_BYTES = 16


class Compiled(NamedTuple):
    code: bytes
    imports: list[str]
    result_format: str


def cache_folder() -> Path | None:
    """None for an account with no home."""
    if given := os.environ.get("ALM_CACHE_DIR"):
        return Path(given)
    with suppress(RuntimeError):
        if (folder := user_cache_path("alm", appauthor=False)).is_absolute():
            return folder
    return None


def load(function: FunctionType, signature: Signature, needed: bool) -> Callable[..., Any] | None:
    """The kernel for these types of argument, from the cache; or else, if `needed`, compiled."""
    key = xxh3_128(f"{_platform()} {signature} {_fingerprint(function)}".encode()).hexdigest()
    path = (folder := cache_folder()) and folder / f"{function.__name__.strip('_')}-{key}.kernel"
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), target_machine())
    compiled = _cached(path) if path else None
    # numba may have called on a library that only it loads, such as Intel's SVML.
    if compiled is None or not all(map(binding.address_of_symbol, compiled.imports)):
        if not needed:
            return None
        compiled = compile_kernel(function, signature)
        if path:
            _keep(compiled, path)
    return _Linked(engine, compiled, signature)


def _keep(compiled: Compiled, path: Path) -> None:
    with suppress(OSError, DataError):  # the folder is not writable, so each run compiles
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with writing(path) as stream:
            data = marshal.dumps(tuple(compiled))
            stream.write(xxh3_128_digest(data) + data)


def _cached(path: Path) -> Compiled | None:
    with suppress(OSError):
        data = path.read_bytes()
        if xxh3_128_digest(data[_DIGEST_BYTES:]) == data[:_DIGEST_BYTES]:
            return Compiled(*marshal.loads(data[_DIGEST_BYTES:]))
    return None


class _Linked:
    def __init__(self, engine: Any, compiled: Compiled, signature: Signature) -> None:
        engine.add_object_file(binding.ObjectFileRef.from_data(compiled.code))
        engine.finalize_object()
        self._engine = engine  # which owns the code's memory
        self._result = struct.Struct(compiled.result_format)
        self._buffer = ctypes.c_int64 * max(1, len(compiled.result_format))
        parameters = [_C_TYPES[k] if isinstance(k, type) else ctypes.py_object for k in signature]
        prototype = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, *parameters)
        self._entry = prototype(engine.get_function_address(ENTRY))

    def __call__(self, *args: Any) -> Any:
        if self._entry(buffer := self._buffer(), *args):
            raise RuntimeError("a compiled kernel raised an exception")
        values = self._result.unpack_from(buffer)
        return values[0] if len(values) == 1 else values or None


def target_machine() -> Any:
    """This very processor, set up as numba sets it up. An engine takes the result for its own."""
    processor, features = _processor()
    target = binding.Target.from_triple(binding.get_process_triple())
    relocation = {"x86": "static", "ppc": "pic"}.get(target.name[:3], "default")
    return target.create_target_machine(processor, features, 3, relocation, jit=True)


@cache
def _processor() -> tuple[str, str]:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    with suppress(RuntimeError):  # LLVM cannot list the features of every processor
        return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    return binding.get_host_cpu_name(), ""


@cache
def _platform() -> str:
    """All that object code depends on, besides the kernel and its signature."""
    sources = map(Path(__file__).with_name, ("compiler.py", "loader.py", "machine.py"))
    own = xxh3_128(b"".join(map(Path.read_bytes, sources))).hexdigest()
    python = sys.implementation.cache_tag, object.__basicsize__
    return f"{own} {python} {llvmlite.__version__} {binding.get_process_triple()} {_processor()}"


def _fingerprint(value: Any) -> str:
    """A function's code, with that of all that it calls and the constants that it names."""
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.tolist()}"
    if not isinstance(value, FunctionType):
        return value.__name__ if isinstance(value, ModuleType) else repr(value)
    code = value.__code__
    named = map(_fingerprint, map(value.__globals__.get, code.co_names))
    own = code.co_code.hex(), code.co_consts, code.co_names, value.__defaults__
    return " ".join([*map(str, own), *named])
