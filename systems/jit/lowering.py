"""Turns a kernel's typed statements into LLVM's, with less code than numba's general way.

That makes compiling quicker as well as running.
"""

import operator
from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import cgutils, lowering


class KernelLowering(lowering.Lower):  # type: ignore[misc]
    def delvar(self, name: str) -> None:
        """Nothing is reference counted, so nothing needs releasing."""

    def lower_getitem(self, kind: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if (address := self._address(array, index)) is None:
            return super().lower_getitem(kind, expr, array, index, signature)
        item = self.typeof(array.name).dtype
        return self.context.cast(
            self.builder, self.context.unpack_value(self.builder, item, address), item, kind
        )

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (address := self._address(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        item = self.typeof(array.name).dtype
        return self.context.pack_value(self.builder, item, self._cast_var(value, item), address)

    def lower_binop(self, kind: Any, expr: Any, operation: Any) -> Any:
        """Scaling a vector takes two products, where a complex product takes four."""
        is_scaling = (
            operation in (operator.mul, operator.imul)
            and self.typeof(expr.lhs.name) == types.complex128
            and isinstance(self.typeof(expr.rhs.name), types.Float)
        )
        if not is_scaling:
            return super().lower_binop(kind, expr, operation)
        builder, vector = self.builder, self.loadvar(expr.lhs.name)
        factor = self._cast_var(expr.rhs, types.float64)
        for axis in range(2):
            scaled = builder.fmul(builder.extract_value(vector, axis), factor)
            vector = builder.insert_value(vector, scaled, axis)
        return vector

    def _address(self, array: Any, index: Any) -> Any:
        """Of one item, with no counting from the end. None if the index is not whole numbers."""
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


class EntryLowering(KernelLowering):
    def pre_lower(self) -> None:
        """Refuse an array with gaps between its items, which would be misread in silence."""
        super().pre_lower()
        builder, has_gaps = self.builder, cgutils.false_bit
        for kind, array in self._arrays_among(self.fndesc.argtypes, self.fnargs):
            model = self.context.data_model_manager[kind]
            shape, strides, stride = (
                model.get(builder, array, part) for part in ("shape", "strides", "itemsize")
            )
            for axis in reversed(range(kind.ndim)):
                size = builder.extract_value(shape, axis)
                differs = builder.icmp_signed("!=", builder.extract_value(strides, axis), stride)
                stride = builder.mul(stride, size)
                matters = builder.and_(
                    builder.icmp_signed(">", size, size.type(1)),
                    builder.icmp_signed(">", model.get(builder, array, "nitems"), size.type(0)),
                )
                has_gaps = builder.or_(has_gaps, builder.and_(differs, matters))
        with cgutils.if_unlikely(builder, has_gaps):
            message = f"{self.fndesc.qualname} takes only contiguous arrays"
            self.call_conv.return_user_exc(builder, TypeError, (message,))

    def _arrays_among(self, kinds: Any, values: Any) -> Iterator[tuple[Any, Any]]:
        for kind, value in zip(kinds, values, strict=True):
            if isinstance(kind, types.Array):
                yield kind, value
            elif isinstance(kind, types.BaseNamedTuple):
                yield from self._arrays_among(kind, cgutils.unpack_tuple(self.builder, value))
