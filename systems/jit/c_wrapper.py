"""The C function through which Python calls an entry's machine code.

numba's own has a branch for each field of each argument, and takes longer to compile than most
kernels do. It also comes with descriptions that take ten times as long to load as the code.
"""

import ctypes
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target

from footfall.components.errors import FootfallError
from footfall.systems.jit.lowering import Reference, by_value

_TAKES_ONE_OBJECT = 0x0008  # METH_O
_WRONG_ARRAY = "a kernel takes contiguous arrays of its own types"


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_new_function = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)
_DEFINITIONS: list[_MethodDef] = []  # Python's functions only borrow them


def build(name: str, callee: Any) -> ir.Module:
    """A C function that takes a tuple of the arguments, and calls `callee` without the GIL."""
    context, kinds = callee.target_context, callee.signature.args
    module = context.create_module(name)
    pointer = context.get_argument_type(types.pyobject)
    function = ir.Function(module, ir.FunctionType(pointer, [pointer, pointer]), name)
    builder = ir.IRBuilder(function.append_basic_block())
    python, arguments = context.get_python_api(builder), []
    for index, kind in enumerate(kinds):
        whole = by_value(kind)
        place = cgutils.alloca_once(builder, context.get_value_type(whole))
        _unbox_into(place, whole, python.tuple_getitem(function.args[1], index), python)
        arguments.append(place if isinstance(kind, Reference) else builder.load(place))
    with cgutils.if_unlikely(builder, python.c_api_error()):
        builder.ret(pointer(None))
    thread = python.save_thread()
    status, result = context.call_internal_no_propagate(
        builder, callee.fndesc, callee.signature, arguments
    )
    python.restore_thread(thread)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.raise_error(builder, python, status)
        builder.ret(pointer(None))
    builder.ret(python.from_native_return(callee.signature.return_type, result, None))
    return module


def load(name: str, code: bytes) -> Callable[[tuple[Any, ...]], Any]:
    """The function that `build` made, from its object code."""
    engine = cpu_target.target_context.codegen()._engine._ee
    if not (address := engine.get_function_address(name)):
        if parsed := binding.ObjectFileRef.from_data(code):  # null, if it is not object code
            engine.add_object_file(parsed)
            engine.finalize_object()
        address = engine.get_function_address(name)
    if not address:  # calling it would crash the process
        raise FootfallError(f"the kernel {name} cannot be loaded: its object code is damaged")
    _DEFINITIONS.append(definition := _MethodDef(name.encode(), address, _TAKES_ONE_OBJECT, None))
    function: Callable[..., Any] = _new_function(ctypes.addressof(definition), None, None)
    return function


def _unbox_into(place: Any, kind: Any, value: Any, python: Any) -> None:
    """Emit code that stores a Python `value` at `place`, as the numba type `kind`."""
    builder = python.builder
    if isinstance(kind, types.BaseNamedTuple):
        for index, member in enumerate(kind):
            inner = cgutils.gep_inbounds(builder, place, 0, index)
            _unbox_into(inner, member, python.tuple_getitem(value, index), python)
    elif isinstance(kind, types.Array):
        size = python.context.get_abi_sizeof(python.context.get_data_type(kind.dtype))
        target = builder.bitcast(place, python.voidptr)
        builder.call(_array_unboxer(kind, python), [value, target, cgutils.intp_t(size)])
    else:
        builder.store(python.to_native_value(kind, value).value, place)


def _array_unboxer(kind: Any, python: Any) -> Any:
    """The LLVM function that unboxes every array with so many dimensions."""
    form = ir.FunctionType(ir.VoidType(), [python.pyobj, python.voidptr, cgutils.intp_t])
    unboxer = cgutils.get_or_insert_function(python.module, form, f"copy_{kind.ndim}d")
    if unboxer.is_declaration:
        unboxer.linkage = "internal"
        unboxer.attributes.add("noinline")
        builder = ir.IRBuilder(unboxer.append_basic_block())
        _unbox_array(kind, python.context.get_python_api(builder), *unboxer.args)
        builder.ret_void()
    return unboxer


def _unbox_array(kind: Any, python: Any, value: Any, place: Any, item_size: Any) -> None:
    """Emit code that unboxes an array, and sets an error if it has gaps or another item size."""
    context, builder = python.context, python.builder
    is_unfit = cgutils.is_not_null(builder, python.numba_array_adaptor(value, place))
    held = builder.load(builder.bitcast(place, context.get_value_type(kind).as_pointer()))
    array, stride = context.make_array(kind)(context, builder, held), item_size
    one = item_size.type(1)
    is_unfit = builder.or_(is_unfit, builder.icmp_signed("!=", array.itemsize, item_size))
    for axis in reversed(range(kind.ndim)):
        size, step = (builder.extract_value(each, axis) for each in (array.shape, array.strides))
        matters = builder.and_(*(builder.icmp_signed(">", n, one) for n in (size, array.nitems)))
        has_gaps = builder.and_(matters, builder.icmp_signed("!=", step, stride))
        is_unfit, stride = builder.or_(is_unfit, has_gaps), builder.mul(stride, size)
    with cgutils.if_unlikely(builder, is_unfit):
        python.err_set_string("PyExc_TypeError", _WRONG_ARRAY)
