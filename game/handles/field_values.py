"""The array that a field's `values` gives: a view of its cells, which checks what is written."""

import copy
from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np

from footfall.components.errors import FootfallError, brief, require
from footfall.components.fields import MAX_VALUE
from footfall.components.records import Array
from footfall.game.handles.arrays import CheckedArray


class _Owner(Protocol):
    @property
    def values(self) -> Any: ...

    def _write(self, cells: Array, write: Callable[[], object]) -> None: ...


class _OwnArray(CheckedArray):
    """What numpy makes in the likeness of a field's values, which acts as a plain array."""

    def _check(self, values: Any) -> None:
        """It takes anything."""


class FieldValues(CheckedArray):
    """It is marked read only, so a way of writing that would get round the checks raises."""

    _field: Any
    _cells: Array  # the whole array that it views

    @classmethod
    def on(cls, field: _Owner, cells: Array, part: Array | None = None) -> Self:
        values = (cells if part is None else part).view(cls)
        values._field, values._cells, values.flags.writeable = field, cells, False
        return values

    def __array_finalize__(self, source: Any) -> None:
        if not isinstance(source, FieldValues):
            return
        if np.may_share_memory(self, source._cells) if self.size else not self.flags.writeable:
            self._field, self._cells = source._field, source._cells
        else:
            self.__class__ = _OwnArray  # type: ignore[assignment]

    def __setitem__(self, index: Any, values: Any) -> None:
        checked = read_values(values)
        try:
            self._write(lambda: self._writable().__setitem__(index, checked))
        except FootfallError:
            raise
        except ValueError:
            shapes = f"{checked.shape}, and the cells {np.asarray(self)[index].shape}"
            raise FootfallError(f"the values do not fit: they have the shape {shapes}") from None

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *inputs: Any, **options: Any) -> Any:
        """Write to copies, and take those on once they are known to be sound."""
        targets = inputs[:1] if method == "at" else options.get("out", ())
        if not any(isinstance(it, FieldValues) for it in targets):
            return super().__array_ufunc__(ufunc, method, *inputs, **options)
        trials = tuple(it.copy() if isinstance(it, FieldValues) else it for it in targets)
        if method == "at":
            ufunc.at(*trials, *inputs[1:])
        else:
            getattr(ufunc, method)(*inputs, **options | {"out": trials})
        for target, trial in zip(targets, trials, strict=True):
            if target is not trial:
                target[...] = trial
        return None if method == "at" else targets[0] if len(targets) == 1 else targets

    def __deepcopy__(self, memo: Any) -> Any:
        """In a copy of the simulation, it views the twin's cells."""
        if (place := self._place()) is None or id(self._field._world) not in memo:
            return self.copy()
        field = copy.deepcopy(self._field, memo)
        return self if field is self._field else values_within(field, *place)

    def fill(self, value: Any) -> None:
        self[...] = value

    def put(self, indices: Any, values: Any, mode: Any = "raise") -> None:
        (trial := self.copy()).put(indices, values, mode)
        self[...] = trial

    def _write(self, write: Callable[[], object]) -> None:
        if self.size and self.dtype != np.float64:
            raise FootfallError(f"a field's values are floats, and not {self.dtype}")
        self._field._write(self._cells, write)

    def _writable(self) -> Array:
        view = self.view(np.ndarray)
        view.flags.writeable = True
        return view

    def _place(self) -> tuple[int, tuple[int, ...], tuple[int, ...]] | None:
        """Its offset, shape and strides among a field's cells; None if it is no view of those."""
        if self.dtype != np.float64 or not self.size:
            return None
        if not self._field._is_there or self._field.values._cells is not self._cells:
            return None
        return self.ctypes.data - self._cells.ctypes.data, self.shape, self.strides


def values_within(field: _Owner, offset: int, shape: Any, strides: Any) -> FieldValues:
    """A view of a field's cells. numpy refuses one that goes beyond them, short of an overflow."""
    cells = field.values._cells
    reach = sum(abs(stride * (size - 1)) for size, stride in zip(shape, strides, strict=True))
    is_aligned = all(it % cells.itemsize == 0 for it in (offset, *strides))
    require(is_aligned and reach < cells.nbytes, "a view of a field is wrong")
    return FieldValues.on(field, cells, np.ndarray(shape, np.float64, cells, offset, strides))


def read_values(values: Any, name: str = "a field's values") -> Array:
    """Check a number, or an array of any shape, and give it as floats."""
    try:
        given = np.asarray(values)
    except (TypeError, ValueError):
        given = np.asarray(None)
    if given.dtype.kind not in "biuf":
        raise FootfallError(f"{name} must be numbers, not {brief(values)}")
    floats = given.astype(np.float64, copy=False)
    for extreme in (floats.min(initial=0.0), floats.max(initial=0.0)):
        if not abs(extreme) <= MAX_VALUE:
            raise FootfallError(f"{name} must be finite and within ±{MAX_VALUE:g}, not {extreme:g}")
    return floats
