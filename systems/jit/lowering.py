"""Emits LLVM code, less of it than numba's general way: for kernels, and for Python to call them.

That makes compiling quicker as well as running. Above all, numba flattens a named tuple at every
call, into seven or more scalars for each array, and a search hands some thirty arrays down through
a dozen functions. So an entry copies each such tuple once, and its kernels share a `Reference`.
"""

import ctypes
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, lowering
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

from footfall.components.errors import FootfallError

_PRODUCTS = operator.mul, operator.imul
_CACHE_LINE = 64  # bytes
_TAKES_ONE_OBJECT = 0x0008  # METH_O
_WRONG_ARRAY = "a kernel takes contiguous arrays of its own types"


def by_value(kind: Any) -> Any:
    """The numba type that a reference points to. Any other type is returned as it is."""
    return getattr(kind, "target", kind)


def as_passed(kind: Any) -> Any:
    """The type in which kernels pass a value: a reference, for a named tuple that holds arrays."""
    is_named = isinstance(kind, types.BaseNamedTuple)
    if is_named and any(isinstance(as_passed(each), types.Array | Reference) for each in kind):
        return Reference(kind)
    return kind


class Reference(types.Type):  # type: ignore[misc]
    """numba's type for the address of a named tuple."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target.instance_class.__name__}")

    @property
    def key(self) -> Any:
        return self.target

    def field_type(self, name: str) -> Any:
        return as_passed(self.target[self.target.fields.index(name)])


@register_model(Reference)
class _ReferenceModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@infer_getattr
class _ReferenceAttributes(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return kind.field_type(name) if name in kind.target.fields else None


@lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _read_attribute(context: Any, builder: Any, kind: Reference, address: Any, name: str) -> Any:
    member = cgutils.gep_inbounds(builder, address, 0, kind.target.fields.index(name))
    return member if isinstance(kind.field_type(name), Reference) else builder.load(member)


def emit_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit a prefetch instruction for each cache line of a record."""
    word, size = ir.IntType(32), signature.args[0].size
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    start = builder.bitcast(arguments[0], cgutils.voidptr_t)
    for offset in (*range(0, size - 1, _CACHE_LINE), size - 1):
        # For reading, into every level of the cache, as data.
        builder.call(hint, [builder.gep(start, [word(offset)]), word(0), word(3), word(1)])
    return context.get_dummy_value()


class KernelLowering(lowering.Lower):  # type: ignore[misc]
    """numba's lowering, with shorter code for indexing and arithmetic."""

    def pre_lower(self) -> None:
        """Mark references `noalias`: nothing writes to a tuple, so reads hold across writes."""
        super().pre_lower()
        for kind, value in zip(self.fndesc.argtypes, self.fnargs, strict=True):
            if isinstance(kind, Reference) and not self.flags.forceinline:
                value.attributes.add("noalias")

    def delvar(self, name: str) -> None:
        """Emit nothing for `del`, since nothing is reference counted."""

    def lower_getitem(self, kind: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if (address := self._address(array, index)) is None:
            return super().lower_getitem(kind, expr, array, index, signature)
        item = self.typeof(array.name).dtype
        value = self.context.unpack_value(self.builder, item, address)
        return self.context.cast(self.builder, value, item, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (address := self._address(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        item = self.typeof(array.name).dtype
        return self.context.pack_value(self.builder, item, self._cast_var(value, item), address)

    def lower_binop(self, kind: Any, expr: Any, operation: Any) -> Any:
        """Emit a binary operation. Scaling a vector takes two products, rather than four."""
        left, right = self.typeof(expr.lhs.name), self.typeof(expr.rhs.name)
        if operation in _PRODUCTS and left == types.complex128 and isinstance(right, types.Float):
            return self._scale_vector(expr)
        if operation is operator.pow:  # the one that has a quicker form for a constant
            return super().lower_binop(kind, expr, operation)
        context, signature = self.context, self.fndesc.calltypes[expr]
        operands = tuple(map(self._cast_var, (expr.lhs, expr.rhs), signature.args))
        function = context.typing_context.resolve_value_type(operation)
        exact = context.typing_context.resolve_function_type(function, signature.args, {})
        result = context.get_function(function, exact)(self.builder, operands)
        return context.cast(self.builder, result, signature.return_type, kind)

    def _scale_vector(self, expr: Any) -> Any:
        builder, vector = self.builder, self.loadvar(expr.lhs.name)
        factor = self._cast_var(expr.rhs, types.float64)
        for axis in range(2):
            scaled = builder.fmul(builder.extract_value(vector, axis), factor)
            vector = builder.insert_value(vector, scaled, axis)
        return vector

    def _address(self, array: Any, index: Any) -> Any:
        """The address of one item, never counted from the end. None if the index is no integer."""
        kind, index_kind = self.typeof(array.name), self.typeof(index.name)
        is_tuple = isinstance(index_kind, types.BaseTuple)
        kinds = list(index_kind) if is_tuple else [index_kind]
        if not (isinstance(kind, types.Array) and kind.layout == "C" and len(kinds) == kind.ndim):
            return None
        if not all(isinstance(each, types.Integer) for each in kinds):
            return None
        context, builder, held = self.context, self.builder, self.loadvar(array.name)
        value, model = self.loadvar(index.name), context.data_model_manager[kind]
        offset = None
        for axis, each in enumerate(kinds):
            step = builder.extract_value(value, axis) if is_tuple else value
            step = context.cast(builder, step, each, types.intp)
            if offset is not None or context.enable_boundscheck:
                size = builder.extract_value(model.get(builder, held, "shape"), axis)
            if context.enable_boundscheck:
                cgutils.do_boundscheck(context, builder, step, size, axis)
            offset = step if offset is None else builder.add(builder.mul(offset, size), step)
        return builder.gep(model.get(builder, held, "data"), [offset], inbounds=True)


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_prototype = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)
_new_function = _prototype(("PyCFunction_NewEx", ctypes.pythonapi))
_DEFINITIONS: list[_MethodDef] = []  # Python's functions only borrow them


def build_wrapper(name: str, callee: Any) -> ir.Module:
    """A C function that takes a tuple of the arguments, and calls `callee` without the GIL.

    numba's own has a branch for each field of each argument, and takes longer to compile than most
    kernels do. It also comes with descriptions that take ten times as long to load as the code.
    """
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


def load_wrapper(name: str, code: bytes) -> Callable[[tuple[Any, ...]], Any]:
    """The function that `build_wrapper` made, from its object code."""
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
