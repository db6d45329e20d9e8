"""Array components: ordinary esper components whose numbers live in a simulation's tables."""

import copy
from inspect import Parameter, Signature, get_annotations
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar, overload

import numpy as np

from footfall.components import errors
from footfall.components.atomic import NO_LOCK, SIMULATIONS, CallLock, atomic, atomic_members
from footfall.components.attributes import attributes_of, cached_by_class, replace_attributes
from footfall.components.errors import FootfallError, as_array, brief, is_several, one_each
from footfall.components.records import Array, record
from footfall.components.tables import ENTITIES, Column, Rows, Table

V = TypeVar("V", float, int, bool)
C = TypeVar("C", bound="Columns")

_KINDS: dict[object, type] = {name: it for it in errors.DTYPES for name in (it, it.__name__)}
_Check = errors.Check | None


class Field(Generic[V]):
    """One number of a `Columns`. A plain annotation makes one; built-in components say more.

    One with the default None is a limit that may be left out, and its column then holds 0.
    """

    name: str
    column: Column

    def __init__(
        self, kind: type[V], default: Any, check: _Check = None, *, keyword_only: bool = False
    ) -> None:
        self.kind: type = kind
        self.default = default
        self.keyword_only, self._is_optional = keyword_only, default is None
        self._check = check or errors.USUAL_CHECKS[kind]

    def check(self, value: Any) -> Any:
        return 0.0 if value is None and self._is_optional else self._check(value, self.name)

    def convert(self, values: Any) -> Array:
        """One value or several as an array, whose range has yet to be checked."""
        given = 0.0 if values is None and self._is_optional else values
        return as_array(given, self.kind, self.name)

    def check_range(self, values: Array) -> Array:
        tested = values[values != 0] if self._is_optional else values
        for extreme in (tested.min(), tested.max()) if tested.size else ():
            self._check(extreme.item(), self.name)
        return values

    def check_each(self, values: Any, count: int) -> Array:
        """`count` values, from one for everyone or one each."""
        if not is_several(values):
            return np.full(count, self.check(values))
        return one_each(self.check_range(self.convert(values)), count, self.name)

    @overload
    def __get__(self, component: None, owner: type) -> Self: ...
    @overload
    def __get__(self, component: "Columns", owner: type) -> V: ...
    def __get__(self, component: "Columns | None", owner: type) -> Any:
        if component is None:
            return self
        home = component._home
        if home is not None and (stored := component._kind._fields.get(self.name)):
            return home.column(stored.column).item(component._row)  # one number needs no lock
        return component._own[self.name]

    def __set__(self, component: "Columns", value: Any) -> None:
        is_shared = component._home is not None and not SIMULATIONS.is_mine()
        (self._write_atomically if is_shared else self._write)(component, value)

    def _write(self, component: "Columns", value: Any) -> None:
        if component._home is not None and (stored := component._kind._fields.get(self.name)):
            checked, home = self.check(value), component._home
            home.check(stored.column, checked)
            home.write(stored.column, component._row, checked)
        elif is_several(value):
            component._own[self.name] = self.check_range(self.convert(value))
        elif not isinstance(value, Field):  # which `@dataclass` takes for the default
            component._own[self.name] = self.check(value)

    _write_atomically = atomic(_write)


@atomic_members
class Columns:
    """The base of array components. Annotate fields as `float`, `int` or `bool`, with defaults.

    An instance is an ordinary esper component, and `Simulation.columns` gives each field as an
    array over many entities. Given to many agents at once, a field may hold one value for each.
    """

    # It holds its own values until it is attached and takes them back when it is detached, so
    # one that outlives its entity never shows the row's next tenant.
    __slots__ = ("__weakref__", "_home", "_kind", "_own", "_row")
    _home: Rows | None
    _kind: "type[Columns]"  # whose tables it is in
    _own: dict[str, Any]
    _row: int

    _fields: ClassVar[dict[str, Field[Any]]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}
    _positional: ClassVar[tuple[str, ...]] = ()
    _tables: ClassVar[dict[Table, tuple[str, ...]]] = {}  # and the fields that each holds
    _role: ClassVar["type[Columns] | None"] = None  # the built-in that a subclass stands in for

    def __init_subclass__(cls, *, is_role: bool = False, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._fields = _fields_of(cls)
        cls._defaults = {name: field.check(field.default) for name, field in cls._fields.items()}
        cls._positional = tuple(name for name, it in cls._fields.items() if not it.keyword_only)
        cls._tables = _lay_out(cls)
        cls._role = cls if is_role else cls._role
        if cls.__init__ is Columns.__init__:
            cls.__signature__ = signature_of(cls)  # type: ignore[attr-defined]

    def __new__(cls, *values: Any, **named: Any) -> Self:
        return cls._detached(cls._defaults.copy())

    def __init__(self, *values: Any, **named: Any) -> None:
        given = dict(zip(self._positional, values, strict=False)) | named if values else named
        if len(given) != len(values) + len(named) or not given.keys() <= self._fields.keys():
            raise _MisfitError(
                f"{type(self).__name__} takes {', '.join(self._fields) or 'no fields'}, each once;"
                f" it was given {brief([*values, *named])}"
            )
        for name, value in given.items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        values = self._values().items()
        shown = (f"{k}={v:g}" if isinstance(v, float) else f"{k}={brief(v)}" for k, v in values)
        return f"{type(self).__name__}({', '.join(shown)})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles hold the values, not the simulation."""
        return self._detached, (self._values(),), attributes_of(self) or None

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        replace_attributes(self, attributes)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Within a snapshot of its own simulation, a reference to it stays one."""
        if self._home is not None and memo.get(id(self._home)) is self._home:
            return self
        twin = memo[id(self)] = self._detached(copy.deepcopy(self._values(), memo))
        replace_attributes(twin, copy.deepcopy(attributes_of(self), memo))
        return twin

    @property
    def _call_lock(self) -> CallLock:
        return NO_LOCK if self._home is None else SIMULATIONS

    @classmethod
    def _detached(cls, values: dict[str, Any]) -> Self:
        """An instance that holds these values, which have been checked."""
        component = object.__new__(cls)
        component._home, component._own = None, values
        return component

    def _values(self) -> dict[str, Any]:
        values = self._own.copy()
        if (home := self._home) is not None:
            for declared, names in self._kind._tables.items():
                values.update(zip(names, home[declared].item(self._row), strict=True))
        return values

    def _options(self) -> dict[str, Any]:
        """What it holds besides its fields and outside the tables, as values for a file."""
        return {}

    def _set_options(self, **options: Any) -> None:
        """Take on what `_options` gave, with the checks that any assignment has."""
        for name, value in options.items():
            setattr(self, name, value)

    def _attach(self, home: Rows, row: int, kind: "type[Columns]") -> None:
        """Move its values into the tables of `kind`: its own class, or a base that is its alias."""
        for declared, names in kind._tables.items():
            home[declared][row] = tuple(map(self._own.__getitem__, names))
        self._home, self._row, self._kind = home, row, kind

    def _detach(self) -> None:
        """Take its values back out of the tables."""
        self._own, self._home = self._values(), None


class _MisfitError(FootfallError, TypeError):
    """Wrong arguments, for which Python itself raises a TypeError."""


def signature_of(kind: type[Columns], *more: Parameter) -> Signature:
    """What a class's constructor takes, for `help` and the manual."""
    ways = {True: Parameter.KEYWORD_ONLY, False: Parameter.POSITIONAL_OR_KEYWORD}
    own = [Parameter(k, ways[f.keyword_only], default=f.default) for k, f in kind._fields.items()]
    return Signature(sorted([*own, *more], key=lambda parameter: parameter.kind))


def _fields_of(kind: type[Columns]) -> dict[str, Field[Any]]:
    """A class's fields. Inherited ones are copied, so that it has its own table and defaults."""
    found: dict[str, Field[Any]] = {}
    for base in reversed(kind.__mro__[1:]):
        found |= vars(base).get("_fields", {})
    declared = vars(kind)
    for name, annotation in get_annotations(kind).items():
        if isinstance(declared.get(name), Field):
            found[name] = declared[name]
        elif name not in found and _is_field(kind, name, annotation):
            found[name] = Field(_KINDS[annotation], declared[name])
    for name, inherited in found.items():
        field = found[name] = copy.copy(inherited)
        if not isinstance(default := declared.get(name, field), Field):
            field.default = default
        field.name = name
        setattr(kind, name, field)
    return found


def _is_field(kind: type[Columns], name: str, annotation: object) -> bool:
    if name.startswith("_") or "ClassVar" in str(annotation):
        return False
    if name == "entities":
        problem = "cannot be so named, since the arrays of a query have an `entities` already"
    elif annotation not in _KINDS:
        problem = f"must be a float, int or bool, not {brief(annotation)}"
    elif vars(kind).get(name) is None:
        problem = "needs a default"
    else:
        return True
    if any(base.__module__.startswith(f"{__package__}.") for base in kind.__mro__[1:-2]):
        return False  # a subclass of a built-in component may have any other attributes
    raise FootfallError(f"the field {kind.__name__}.{name} {problem}")


def _lay_out(kind: type[Columns]) -> dict[Table, tuple[str, ...]]:
    """Make a class's tables. A subclass of a built-in keeps those fields where kernels look."""
    tables = dict(kind._role._tables) if kind._role else {}
    own = [field for name, field in kind._fields.items() if name not in sum(tables.values(), ())]
    if own:
        columns = {field.name: errors.DTYPES[field.kind] for field in own}
        tables[Table(kind.__name__, np.zeros(1, record(**columns)))] = tuple(columns)
    for declared, names in tables.items():
        for name in names:
            kind._fields[name].column = declared, name
    return tables


# For the engine. These are functions, since a method's name could clash with a user's field.


class ComponentKey(NamedTuple):
    """Where a component goes."""

    kind: type[Columns] | None  # in whose tables, if it is an array component
    role: type  # an entity has one component for each role
    marks: tuple[type, ...]  # the classes that queries find it by
    tables: tuple[Table, ...] = ()


@cached_by_class
def component_key(key: type, actual: type) -> ComponentKey:
    """Where a component of the class `actual` goes, when esper files it under `key`."""
    if not issubclass(actual, Columns):
        return ComponentKey(None, key, (key,))
    kind = key if issubclass(key, Columns) else actual
    marks = tuple(dict.fromkeys([key, kind, role_of(kind)]))
    return ComponentKey(kind, role_of(kind), marks, tuple(kind._tables))


@cached_by_class
def role_of(kind: type) -> type:
    """The built-in that a class stands in for; otherwise the class itself."""
    return (kind._role if issubclass(kind, Columns) else None) or kind


def fields_of(kind: type) -> dict[str, Field[Any]]:
    return kind._fields if issubclass(kind, Columns) else {}


def values_of(component: Columns) -> dict[str, Any]:
    """A new dict of its fields' values, and of whatever else it was constructed from."""
    return component._values()


def options_of(component: Columns) -> dict[str, Any]:
    """What it holds besides its fields and outside the tables, such as `Vision.only`."""
    return component._options()


def new_detached(kind: type[C], values: dict[str, Any], **options: Any) -> C:
    """A component with these checked values, or else defaults. No `__init__` is called."""
    component = kind._detached(kind._defaults | values)
    component._set_options(**options)
    return component


def new_attached(kind: type[C], home: Rows, row: int) -> C:
    """A component that shows whatever values a row holds."""
    component = object.__new__(kind)
    component._home, component._row, component._kind = home, row, kind
    component._own = kind._defaults  # never written while it is attached, so it can be shared
    return component


def unbound_copy(component: C) -> C:
    """A copy without the values that are in the tables, to `bind` to a row that has them."""
    return component._detached(component._own.copy())


def copies_of_fields(component: Any, count: int) -> list[Any]:
    """`count` copies, each with its own value of an array field. Other components are repeated."""
    if not isinstance(component, Columns):
        return [component] * count
    values = component._values()
    copies = [component._detached(values.copy()) for _ in range(count)]
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            for each, item in zip(copies, one_each(value, count, name).tolist(), strict=True):
                each._own[name] = item
    return copies


def split_off_arrays(component: Any, count: int) -> tuple[Any, dict[Column, Array]]:
    """A component with only its first values, and the columns for which it has one of `count`."""
    if not isinstance(component, Columns):
        return component, {}
    values, arrays = component._values(), {}
    for name, each in values.items():
        if isinstance(each, np.ndarray):
            arrays[component._fields[name].column] = one_each(each, count, name)
            values[name] = each.item(0) if each.size else component._defaults[name]
    return component._detached(values), arrays


def is_attached(component: Columns) -> bool:
    return component._home is not None


def entity_of(component: Columns) -> int:
    """The entity of one that is attached."""
    return int(component._home[ENTITIES].item(component._row))  # type: ignore[index]


def check_has_single_values(component: object) -> None:
    """Raise if it is an array component with a value for each of many entities."""
    if isinstance(component, Columns) and np.ndarray in map(type, component._own.values()):
        raise FootfallError(f"one entity takes one value for each field, not {brief(component)}")


def attach(component: Columns, home: Rows, row: int, kind: type[Columns]) -> None:
    """Move its values into a row of the tables of `kind`."""
    component._attach(home, row, kind)


def bind(component: Columns, home: Rows, row: int, kind: type[Columns]) -> None:
    """Have it show a row that holds its values already."""
    component._home, component._row, component._kind = home, row, kind


def detach(component: object) -> None:
    """Have an array component take its values back, so that it never shows a reused row."""
    if isinstance(component, Columns):
        component._detach()
