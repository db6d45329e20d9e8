"""Turns a kernel's typed statements into LLVM's, with less code than numba's general way.

That makes compiling quicker as well as running. Above all, numba flattens a named tuple at every
call, into seven or more scalars for each array, and a search hands some thirty arrays down through
a dozen functions. So an entry copies each such tuple once, and its kernels share a `Reference`.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, lowering
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

_PRODUCTS = operator.mul, operator.imul
_CACHE_LINE = 64  # bytes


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
