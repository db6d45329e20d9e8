"""What a `Group` of agents and a set of `Things` share: members, indexing and components."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np

from footfall.components.atomic import atomic_members
from footfall.components.body import GENERATIONS
from footfall.components.errors import FootfallError, brief
from footfall.components.look_component import set_animations
from footfall.components.records import Array
from footfall.components.tables import ENTITIES, Rows
from footfall.game.handles.arrays import ReadOnlyCopy
from footfall.game.handles.entities import copies_of, read_discards
from footfall.game.handles.spawning import checking_memory
from footfall.game.world import World
from footfall.systems.arguments import is_point, read_point, read_points

H = TypeVar("H")


def read_only(getter: Callable[[Any], Array]) -> Callable[[Any], Array]:
    """Make a property's array refuse writes, which would change only the copy."""
    name, complaints = getter.__name__, dict[type, str]()

    def read(members: Any) -> Array:
        if (kind := type(members)) not in complaints:
            complaints[kind] = _complaint_about(kind, name)
        return ReadOnlyCopy.of(getter(members), complaints[kind])

    return wraps(getter)(read)


def _complaint_about(kind: Any, name: str) -> str:
    array = f"{kind.__name__.lower()}.{name}"
    then = f", and then assign `{array} = values`" * bool(getattr(kind, name).fset)
    way_out = f"edit `values = {array}.copy()`{then}"
    return f"{array} is a copy, so writing to it would change no {kind._noun}; {way_out}"


@atomic_members
class EntitySet(Generic[H]):
    """Some entities of one set of rows. `members` gives their rows now."""

    _is_handle: ClassVar[bool] = True
    _noun: ClassVar[str]  # for one member
    _essentials: ClassVar[tuple[type, ...]]  # the components that none can do without

    def __init__(self, world: World, members: "Members") -> None:
        self._world, self._home, self._members = world, members.home, members

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[H]:
        rows = self._rows
        return iter(list(map(self._handle_on, self._home[ENTITIES][rows].tolist())))

    @overload
    def __getitem__(self, index: int) -> H: ...
    @overload
    def __getitem__(self, index: slice | Array | list[int] | list[bool]) -> Self: ...
    def __getitem__(self, index: Any) -> Any:
        rows = self._rows
        try:
            chosen = rows[index]
        except (IndexError, TypeError, ValueError, OverflowError):
            chosen = None
        if chosen is None or chosen.ndim > 1:
            whole = f"a group of {len(rows)} {self._noun}s"
            raise _BadIndexError(f"{whole} has no member {brief(index)}")
        if chosen.ndim == 0:
            return self._handle_on(self._home[ENTITIES].item(chosen))
        return type(self)(self._world, FixedMembers(self._home, chosen))

    @property
    @read_only
    def entities(self) -> Array:
        """The members' esper entities."""
        rows = self._rows
        return self._home[ENTITIES][rows]

    def add(self, *components: Any) -> None:
        """Give each its own copy of the components. A `Columns` field may hold one value each."""
        self._world.command()
        entities = self.entities.tolist()
        self._check_components(components)
        with checking_memory(self._world, len(entities), components, self._noun, are_new=False):
            copies = copies_of(self._world, components, len(entities))
        self._world.entities.add(entities, copies)

    def discard(self, *kinds: type) -> None:
        """Take components of these classes away from those that have them."""
        self._world.command()
        self._world.entities.discard(self.entities.tolist(), read_discards(kinds, self._essentials))

    def animate(self, animation: str | None) -> None:
        """Set `animation` in the `Look` of each that has one, with no Python for each."""
        set_animations(self._home, self._rows_to_command(), animation)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The same members in a copy of the simulation."""
        return type(self)(copy.deepcopy(self._world, memo), copy.deepcopy(self._members, memo))

    def _handle_on(self, entity: int) -> H:
        raise NotImplementedError

    def _check_components(self, components: Sequence[Any]) -> None:
        """Raise unless its members may be given these."""
        raise NotImplementedError

    @property
    def _rows(self) -> Array:
        """The members' rows. Tables may move in working these out, so get them first."""
        self._world.refresh()
        return self._members()

    def _rows_to_command(self) -> Array:
        self._world.command()
        return self._members()

    def _vectors(self, values: Any, one: str, many: str) -> Array | complex:
        is_one = is_point(values) and not (len(self) == 0 == np.size(values))
        return read_point(values, one) if is_one else self._one_each(values, many)

    def _one_each(self, values: Any, name: str) -> Array:
        if len(points := read_points(values, name)) != (count := len(self)):
            whole = f"the group has {count} {self._noun}s"
            raise FootfallError(f"{whole}, but there are {len(points)} {name}")
        return points


class _BadIndexError(FootfallError, IndexError):
    """Python's own sequences raise an IndexError."""


class FixedMembers:
    """The rows of those among some entities that are there now. A restore may bring some back."""

    def __init__(self, home: Rows, rows: Array) -> None:
        self.home, self._version = home, -1
        self._rows = self._present = np.ascontiguousarray(rows, np.int64)
        self._generations = home[GENERATIONS][rows]

    def __call__(self) -> Array:
        if self._version != self.home.version:
            generations, self._version = self.home[GENERATIONS], self.home.version
            exists = self._rows < len(generations)
            rows = self._rows[exists]
            self._present = rows[generations[rows] == self._generations[exists]]
        return self._present

    def __deepcopy__(self, memo: dict[int, Any]) -> "FixedMembers":
        twin = copy.copy(self)
        twin.home, twin._version = memo[id(self.home)], -1
        return twin


@dataclass(frozen=True)
class LiveMembers:
    """The rows of the entities that have some components, and lack others."""

    home: Rows
    kinds: tuple[type, ...]
    without: tuple[type, ...]

    def __call__(self) -> Array:
        return self.home.select(self.kinds, self.without).rows


Members = FixedMembers | LiveMembers


def rows_of(members: EntitySet[Any]) -> Array:
    """Their rows: among the agents for a `Group`, and among the others for `Things`."""
    return members._rows
