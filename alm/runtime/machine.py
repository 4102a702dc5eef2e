"""Single processor instructions for kernels, each with its meaning in plain Python."""

from collections.abc import Callable
from typing import Any

lazy from llvmlite import ir
lazy from numba import types
lazy from numba.extending import intrinsic

from alm.runtime.arrays import Array
from alm.runtime.kernels import lowered


def _instruction(emit: Callable[..., Any], *, on_array: bool = False) -> Callable[[], Any]:
    """A numba intrinsic over int64 operands. `on_array` turns the first two into an address."""

    def compiler() -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if on_array:
                array = context.make_array(signature.args[0])(context, builder, values[0])
                address = builder.gep(array.data, [values[1]])
                values = [builder.bitcast(address, ir.IntType(64).as_pointer()), *values[2:]]
            return emit(ir, builder, *values) or ir.IntType(64)(0)

        def typed(first: Any, *others: Any) -> Any:
            operands = [first if on_array else types.int64, *[types.int64] * len(others)]
            return types.int64(*operands), generate

        by_arity = {
            1: lambda typing, a: typed(a),
            2: lambda typing, a, b: typed(a, b),
            3: lambda typing, a, b, c: typed(a, b, c),
        }
        return intrinsic(by_arity[emit.__code__.co_argcount - 2 + on_array])

    return compiler


def _signed(value: int) -> int:
    return (value + (1 << 63)) % (1 << 64) - (1 << 63)


@lowered(_instruction(lambda ir, builder, a, b: builder.mul(a, b)))
def wrapping_multiply(a: int, b: int) -> int:
    return _signed(a * b)


@lowered(_instruction(lambda ir, builder, value: builder.cttz(value, ir.IntType(1)(0))))
def trailing_zeros(value: int) -> int:
    return (value & -value).bit_length() - 1 if value else 64


@lowered(_instruction(lambda ir, builder, value: builder.ctlz(value, ir.IntType(1)(0))))
def leading_zeros(value: int) -> int:
    return 64 - value.bit_length() if value >= 0 else 0


@lowered(_instruction(lambda ir, builder, value: builder.bswap(value)))
def swap_bytes(value: int) -> int:
    return int.from_bytes(value.to_bytes(8, "little", signed=True), "big", signed=True)


@lowered(_instruction(lambda ir, builder, at: builder.load(at, align=1), on_array=True))
def load8(data: Array, at: int) -> int:
    """Bytes `at` to `at + 8`, which must all exist, as a little-endian integer."""
    return int.from_bytes(bytes(data[at : at + 7]) + bytes([data[at + 7]]), "little", signed=True)


def _emit_store(ir: Any, builder: Any, at: Any, value: Any) -> None:
    builder.store(value, at, align=1)


@lowered(_instruction(_emit_store, on_array=True))
def store8(data: Array, at: int, value: int) -> None:
    """The inverse of `load8`."""
    data[at : at + 8] = memoryview(value.to_bytes(8, "little", signed=True))


def _emit_prefetch(ir: Any, builder: Any, at: Any) -> None:
    int32 = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [at.type, int32, int32, int32])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(function, [at, int32(0), int32(3), int32(1)])


@lowered(_instruction(_emit_prefetch, on_array=True))
def prefetch(data: Array, at: int) -> None:
    """Hint that `data[at]` will soon be read. Any index is safe."""
