"""Components that are windows onto the columns that kernels read."""

from collections.abc import Callable
from typing import Any, ClassVar, Self, overload

from footfall.components.store import Store


class Column:
    """One number of a `View`, kept in the store's column of the same meaning."""

    def __init__(self, column: str, check: Callable[[Any, str], float]) -> None:
        self.column = column
        self.check = check

    def __set_name__(self, owner: type["View"], name: str) -> None:
        self.name = name
        owner._columns = (*owner._columns, self)

    @overload
    def __get__(self, view: None, owner: type) -> Self: ...
    @overload
    def __get__(self, view: "View", owner: type) -> float: ...
    def __get__(self, view: "View | None", owner: type) -> "float | Self":
        if view is None:
            return self
        if view._store is None:
            return view._own[self.column]
        value: float = view._store.columns[self.column].item(view._row)
        return value

    def __set__(self, view: "View", value: float | None) -> None:
        checked = self.check(value, self.name)
        if view._store is None:
            view._own[self.column] = checked
        else:
            view._store.write(self.column, view._row, checked)


class View:
    """A component whose numbers live in a simulation's columns while it is on an agent.

    It keeps its own values until attached and takes them back when detached, so one that
    outlives its agent never shows the row's next tenant.
    """

    __slots__ = ("_own", "_row", "_store")
    _columns: ClassVar[tuple[Column, ...]] = ()

    def __init__(self, **values: float | None) -> None:
        self._store: Store | None = None
        self._row = 0
        self._own: dict[str, float] = {}
        for name, value in values.items():
            setattr(self, name, value)

    @classmethod
    def _onto(cls, store: Store, row: int) -> Self:
        """A view of a row that already holds its values."""
        view = object.__new__(cls)
        view._store, view._row = store, row
        return view

    def _values(self) -> dict[str, float]:
        if self._store is None:
            return dict(self._own)
        held, row = self._store.columns, self._row
        return {each.column: held[each.column].item(row) for each in self._columns}

    def _attach(self, store: Store, row: int) -> None:
        for column, value in self._values().items():
            store.columns[column][row] = value
        self._store, self._row = store, row

    def _detach(self) -> None:
        self._own = self._values()
        self._store = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles hold the values, not the simulation."""
        return object.__new__, (type(self),), (None, self._state())

    def _state(self) -> dict[str, Any]:
        return {"_store": None, "_row": 0, "_own": self._values()}

    def __repr__(self) -> str:
        values = ", ".join(f"{c.name}={getattr(self, c.name):g}" for c in self._columns)
        return f"{type(self).__name__}({values})"
