"""Passes named tuples of arrays by address.

numba flattens a tuple into its scalars at every call, seven or more for each array. A search
hands some thirty arrays down through a dozen small functions, which makes both compiling and
calling them slow. So an entry copies each such tuple once, and its kernels share the address.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
)


def tuple_class(numba_type: Any) -> type:
    """The Python class of a named tuple's numba type, or of a reference to one."""
    found: type = getattr(numba_type, "target", numba_type).instance_class
    return found


def as_passed(kind: Any) -> Any:
    """A reference, if it is a named tuple that holds arrays."""
    is_named = isinstance(kind, types.BaseNamedTuple)
    if is_named and any(isinstance(as_passed(each), types.Array | Reference) for each in kind):
        return Reference(kind)
    return kind


class Reference(types.Type):  # type: ignore[misc]
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target.instance_class.__name__}")

    @property
    def key(self) -> Any:
        return self.target

    def member(self, name: str) -> Any:
        return as_passed(self.target[self.target.fields.index(name)])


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


register_model(Reference)(_Model)
infer_getattr(_Attributes)
lower_getattr_generic(Reference)(_read_attribute)
