"""Compiling a kernel with numba, to object code that runs without numba."""

from functools import cache
from types import FunctionType
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types

from alm.runtime.kernels import CALLABLE
from alm.runtime.loader import ENTRY, ArrayType, Compiled, Signature, target_machine

# Numpy's C API fixes where an array object has these, in pointers after Python's own header.
_DATA, _SHAPE, _STRIDES = 0, 2, 3
_POINTER = ir.IntType(8).as_pointer()


def compile_kernel(function: FunctionType, signature: Signature) -> Compiled:
    arguments = tuple(map(_numba_type, signature))
    jitted = _jitted(function, inlined=False)
    jitted.compile(arguments)
    result = jitted.overloads[arguments]
    module = binding.parse_assembly(jitted.inspect_llvm(arguments))
    module.link_in(binding.parse_assembly(str(_entry(result))))
    imports = [each.name for each in module.functions if each.is_declaration]
    return Compiled(
        target_machine().emit_object(module),
        [name for name in imports if not name.startswith("llvm.")],
        _result_format(result.signature.return_type),
    )


def _jitted(function: FunctionType, *, inlined: bool) -> Any:
    scope = dict(function.__globals__)
    for name in function.__code__.co_names:
        if isinstance(callee := scope.get(name), FunctionType) and callee in CALLABLE:
            scope[name] = _callee(callee)
    twin = FunctionType(function.__code__, scope, function.__name__, function.__defaults__)
    # A kernel allocates nothing, so it can do without reference counts on its arrays.
    bare = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(twin, error_model="numpy", forceinline=inlined, **bare)


@cache
def _callee(function: FunctionType) -> Any:
    lowering = CALLABLE[function]
    return lowering() if lowering else _jitted(function, inlined=True)


def _numba_type(kind: ArrayType | type) -> Any:
    if isinstance(kind, type):
        return numba.typeof(kind())
    dtype, dimensions, contiguous = kind
    return types.Array(numba.from_dtype(dtype), dimensions, "C" if contiguous else "A")


def _result_format(kind: Any) -> str:
    """As the `struct` module writes it."""
    if isinstance(kind, types.BaseTuple):
        return "".join(map(_result_format, kind))
    return "" if kind == types.none else str(numba.np.numpy_support.as_dtype(kind).char)


def _entry(result: Any) -> Any:
    """A module with `int entry(void *result, arguments...)`, which takes arrays as objects."""
    context, signature = result.target_context, result.signature
    module = context.create_module(ENTRY)
    parameters = [
        _POINTER if isinstance(kind, types.Array) else context.get_data_type(kind)
        for kind in signature.args
    ]
    entry = ir.Function(module, ir.FunctionType(ir.IntType(32), [_POINTER, *parameters]), ENTRY)
    builder = ir.IRBuilder(entry.append_basic_block())
    values = [
        _array(context, builder, kind, value)
        if isinstance(kind, types.Array)
        else context.data_model_manager[kind].from_data(builder, value)
        for kind, value in zip(signature.args, entry.args[1:], strict=True)
    ]
    kernel = context.declare_function(module, result.fndesc)
    status, value = context.call_conv.call_function(
        builder, kernel, signature.return_type, signature.args, values
    )
    place = context.get_data_type(signature.return_type).as_pointer()
    context.pack_value(builder, signature.return_type, value, builder.bitcast(entry.args[0], place))
    builder.ret(builder.zext(status.is_error, ir.IntType(32)))
    return module


def _array(context: Any, builder: Any, kind: Any, array_object: Any) -> Any:
    size = context.get_value_type(types.intp)
    fields = builder.gep(array_object, [size(object.__basicsize__)])
    fields = builder.bitcast(fields, size.as_pointer().as_pointer())

    def at(pointer: Any, index: int) -> Any:
        return builder.load(builder.gep(pointer, [size(index)]))

    array = context.make_array(kind)(context, builder)
    item = context.get_data_type(kind.dtype)
    context.populate_array(
        array,
        data=builder.bitcast(at(fields, _DATA), item.as_pointer()),
        shape=[at(at(fields, _SHAPE), axis) for axis in range(kind.ndim)],
        strides=[at(at(fields, _STRIDES), axis) for axis in range(kind.ndim)],
        itemsize=context.get_abi_sizeof(item),
        meminfo=None,
    )
    return array._getvalue()
