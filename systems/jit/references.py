"""Lets kernels pass named tuples of arrays by address.

numba flattens a tuple into its scalars at every call, seven or more for each array. A search
hands some thirty arrays down through a dozen small functions, which makes both compiling and
calling them slow. An entry kernel therefore wraps such tuples with `by_reference`; the result
has the same attributes, and is valid until that kernel returns.
"""

from typing import Any, TypeVar

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

T = TypeVar("T")


def by_reference(value: T) -> T:
    """The same named tuple, but cheap to pass between kernels."""
    return value


def tuple_class(numba_type: Any) -> type:
    """The Python class of a named tuple's numba type, or of a reference to one."""
    found: type = getattr(numba_type, "target", numba_type).instance_class
    return found


class Reference(types.Type):  # type: ignore[misc]
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target.instance_class.__name__}")

    @property
    def key(self) -> Any:
        return self.target

    def member(self, name: str) -> Any:
        """The type of an attribute. Nested tuples that hold arrays stay by reference."""
        kind = self.target[self.target.fields.index(name)]
        nested = isinstance(kind, types.BaseNamedTuple)
        return Reference(kind) if nested and any(isinstance(k, types.Array) for k in kind) else kind


class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return kind.member(name) if name in kind.target.fields else None


def _read_attribute(context: Any, builder: Any, kind: Reference, address: Any, name: str) -> Any:
    member = cgutils.gep_inbounds(builder, address, 0, kind.target.fields.index(name))
    return member if isinstance(kind.member(name), Reference) else builder.load(member)


def _take_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return cgutils.alloca_once_value(builder, arguments[0])


register_model(Reference)(_Model)
infer_getattr(_Attributes)
lower_getattr_generic(Reference)(_read_attribute)
type_callable(by_reference)(lambda context: lambda value: Reference(value))
lower_builtin(by_reference, types.BaseNamedTuple)(_take_address)
