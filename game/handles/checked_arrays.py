"""Arrays that raise where a plain one would lose a write, or part of one, in silence."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from footfall.components.errors import USUAL_CHECKS, FootfallError
from footfall.components.records import Array

_IN_PLACE = (
    *("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow"),
    *("and", "or", "xor", "lshift", "rshift"),
)
_EXACT_KINDS = {"i": int, "b": bool}  # of dtype, into which numpy would round


class CheckedArray(np.ndarray[Any, Any]):
    """Checks what is written to it, or to a view of it. Arithmetic on it gives plain arrays."""

    _label = ""  # for messages

    @classmethod
    def of(cls, array: Array, label: str) -> Self:
        """A checked view of an array."""
        checked = array.view(cls)
        checked._label = label
        return checked

    def __array_finalize__(self, source: Any) -> None:
        self._label = getattr(source, "_label", "")

    def __setitem__(self, index: Any, values: Any) -> None:
        self._check(values)
        super().__setitem__(index, values)

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *inputs: Any, **options: Any) -> Any:
        outputs, plain = options.get("out", ()), list(map(_plain, inputs))
        options = {name: _plain(value) for name, value in options.items()}
        for target in inputs[:1] if method == "at" else outputs:
            if isinstance(target, CheckedArray):
                target._check_ufunc(ufunc, method, plain, options)
        if outputs:
            options["out"] = tuple(map(_plain, outputs))
        result = getattr(ufunc, method)(*plain, **options)
        return outputs[0] if len(outputs) == 1 else result

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.copy().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(_plain(self))

    def copy(self, order: Any = "C") -> Any:
        """A plain array."""
        return _plain(self).copy(order)

    def fill(self, value: Any) -> None:
        self._check(value)
        super().fill(value)

    def put(self, indices: Any, values: Any, mode: Any = "raise") -> None:
        self._check(values)
        super().put(indices, values, mode)

    def _check(self, values: Any) -> None:
        """Raise unless these values may be written."""
        raise NotImplementedError

    def _check_ufunc(
        self, ufunc: np.ufunc, method: str, inputs: list[Any], options: dict[str, Any]
    ) -> None:
        """Raise unless this call may write here. It may add to the call's options."""
        self._check(0)


class ExactArray(CheckedArray):
    """An `int` or `bool` field, which refuses a value that it cannot hold as it is."""

    def _check(self, values: Any) -> None:
        given, kind = np.asarray(values), _EXACT_KINDS.get(self.dtype.kind)
        if kind is None or given.dtype == self.dtype or given.dtype.kind not in "iufO":
            return
        with np.errstate(invalid="ignore"):
            is_changed = np.asarray(given.astype(self.dtype) != given)
        try:
            for value in given[is_changed][:1].tolist():
                USUAL_CHECKS[kind](value, self._label)
        except FootfallError as error:
            way_out = "round it, or make the field a float" if kind is int else "compare it first"
            raise FootfallError(f"{error}; {way_out}") from None

    def _check_ufunc(
        self, ufunc: np.ufunc, method: str, inputs: list[Any], options: dict[str, Any]
    ) -> None:
        if method == "at":
            self._check(ufunc(inputs[0][inputs[1]], *inputs[2:]))
        elif method == "__call__" and ufunc.nout == 1:
            with np.errstate(all="ignore"):
                self._check(np.where(options.get("where", True), ufunc(*inputs), False))
            options.setdefault("casting", "unsafe")  # which has just been found to lose nothing


class ReadOnlyCopy(CheckedArray):
    """A copy of a simulation's values, to which a write would change nothing there."""

    _whole: Array | None = None  # that operators such as `*=` may write to

    @classmethod
    def of(cls, array: Array, label: str, *, has_operators: bool = True) -> Self:
        """`label` is the complaint. Operators are for `group.speeds *= 2`, which assigns back."""
        copy = super().of(array, label)
        copy.flags.writeable, copy._whole = False, array if has_operators else None
        return copy

    def _check(self, values: Any) -> None:
        if not self.flags.writeable:  # a selection by mask is the user's own
            raise FootfallError(self._label)


def _in_place(name: str) -> Callable[[ReadOnlyCopy, Any], ReadOnlyCopy]:
    def operate(self: ReadOnlyCopy, other: Any) -> ReadOnlyCopy:
        getattr(np.ndarray, name)(self if self._whole is None else self._whole, other)
        return self

    return operate


for _name in _IN_PLACE:
    setattr(ReadOnlyCopy, f"__i{_name}__", _in_place(f"__i{_name}__"))


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, CheckedArray) else value
