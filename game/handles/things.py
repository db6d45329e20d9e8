"""The handles on one thing and on many, and putting things into a world."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from footfall.components import Body, Position, Velocity
from footfall.components.atomic import atomic_members
from footfall.components.attributes import can_be_refilled, contents_of, refill
from footfall.components.columns import check_has_single_values, role_of, split_off_arrays
from footfall.components.errors import FootfallError, brief
from footfall.components.records import Array, as_pairs
from footfall.components.things import THING, ThingEntity, points_of, velocities_of
from footfall.game.esper_sync import check_are_components
from footfall.game.handles.entities import Handle, copies_of, generation_of, is_flat, put_backs
from footfall.game.handles.entity_sets import EntitySet, FixedMembers, LiveMembers, read_only
from footfall.game.handles.spawning import checking_memory
from footfall.game.world import World
from footfall.systems.arguments import Point, PointLike, as_pair, read_point
from footfall.systems.jit.precompile import prepare_package
from footfall.systems.things import motion
from footfall.systems.things.carrying import Carrying


@atomic_members
class Thing(Handle):
    """An entity with a position and no body, from `place` or `shoot`. It blocks nothing.

    Once it has been removed it can still be read, but refuses commands.
    """

    _essentials = THING
    _last_held: dict[type, Any]  # its components as it was removed

    @property
    def alive(self) -> bool:
        """False once it has been removed."""
        return self._is_there

    @property
    def position(self) -> Point:
        """Where it is. Assigning puts it there, and takes it from whoever carries it."""
        if not self._is_there:
            return Point(*self._last_held.get(Position, (0.0, 0.0)))
        return as_pair(self._world.get(Carrying).positions(np.array([self._row])).item())

    @position.setter
    def position(self, value: PointLike) -> None:
        self._command()
        _put(self._world, self._row, read_point(value, "position"))

    @property
    def velocity(self) -> Point:
        """That of its `Velocity`, in m/s; (0, 0) if it has none."""
        return Point(*self._components().get(Velocity, (0.0, 0.0)))

    def add(self, *components: Any) -> None:
        """Give it components. Each replaces any of the same class."""
        _check_components(components)
        super().add(*components)

    def __repr__(self) -> str:
        where = "at ({:.2f}, {:.2f})".format(*self.position) if self.alive else "removed"
        return f"<Thing {self.entity} {where}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "Thing":
        if (world := copy.deepcopy(self._world, memo)) is self._world:
            return self
        if self._is_there:
            return thing_of(world, self.entity)
        twin = memo[id(self)] = Thing(world, self.entity, self._generation)
        twin._last_held = copy.deepcopy(self._last_held, memo)
        return twin

    def _components(self) -> dict[type, Any]:
        return self._world.components_of(self.entity) if self._is_there else self._last_held


@atomic_members
class Things(EntitySet[Thing]):
    """Things in the order of making. Removed ones drop out, and every array lines up.

    As with a `Group`, the arrays are read-only copies, and `len`, iteration and indexing work.
    """

    _noun, _essentials = "thing", THING

    @property
    @read_only
    def positions(self) -> Array:
        """An (n, 2) array. Assigning puts them there, and takes them from their carriers."""
        return as_pairs(self._world.get(Carrying).positions(self._rows))

    @positions.setter
    def positions(self, values: Sequence[PointLike] | Array) -> None:
        points = self._one_each(values, "positions")
        _put(self._world, self._rows_to_command(), points)

    @property
    @read_only
    def velocities(self) -> Array:
        """An (n, 2) array in m/s, with zeros for those that have no `Velocity`."""
        rows = self._rows
        return as_pairs(velocities_of(self._home)[rows])

    def __contains__(self, thing: object) -> bool:
        is_here = isinstance(thing, Thing) and thing._world is self._world and thing.alive
        return is_here and thing._row in self._rows  # type: ignore[attr-defined]

    def __repr__(self) -> str:
        return f"<{len(self)} things>"

    def _handle_on(self, entity: int) -> Thing:
        return thing_of(self._world, entity)

    def _check_components(self, components: Sequence[Any]) -> None:
        _check_components(components)


class ThingHandles(WeakValueDictionary[int, Thing]):
    """The handles that anyone holds, by generation."""

    def __init__(self) -> None:
        super().__init__()
        self.awaiting_events: dict[int, Thing] = {}  # removed shots whose hits may yet be told


def install(world: World) -> None:
    """The plugin that leaves the handle on a removed thing its components."""
    handles = world.provide(ThingHandles())

    def keep(entity: int, row: int = 0) -> None:
        if handles and (handle := handles.get(generation_of(world, entity))):
            handle._last_held = world.components_of(entity)

    @contextmanager
    def around_restore(changed: list[int]) -> Iterator[None]:
        for entity in changed if handles else ():
            keep(entity)
        yield

    def on_snapshot() -> Iterator[Callable[[], None]]:
        removed = [it for it in list(handles.values()) if it._last_held and not it._is_there]
        yield from put_backs(removed, "_last_held")
        for component in (it for handle in removed for it in handle._last_held.values()):
            if can_be_refilled(component):  # another branch may bring it back and change it
                yield partial(refill, component, contents_of(component))

    def components_of_removed() -> dict[int, dict[type, Any]]:
        return {each.entity: each._last_held for each in list(handles.values())}

    world.hooks.on_removed[ThingEntity].append(keep)
    world.hooks.around_restore.append(around_restore)
    world.hooks.on_snapshot.append(on_snapshot)
    world.hooks.list_removed.append(components_of_removed)


def thing_of(world: World, entity: int) -> Thing:
    """The handle on a thing that is there."""
    generation, handles = generation_of(world, entity), world.get(ThingHandles)
    if (handle := handles.get(generation)) is None or handle.entity != entity:
        handle = handles[generation] = Thing(world, entity, generation)
        handle._last_held = {}
    return handle


def thing_in_event(world: World, entity: int) -> Thing:
    """The handle on a shot that has hit, which an earlier listener may have removed."""
    if entity in world.store.others.row_of:
        return thing_of(world, entity)
    return world.get(ThingHandles).awaiting_events.get(entity) or removed_thing(world, entity, ())


def removed_thing(world: World, entity: int, components: Sequence[Any]) -> Thing:
    """A handle on a thing that was removed before the simulation was saved."""
    handle = Thing(world, entity, 0)
    handle._last_held = {type(each): each for each in components}
    return handle


def things_in(world: World, rows: Array) -> Things:
    """The things that are in these rows now."""
    return Things(world, FixedMembers(world.store.others, rows))


def live_things(world: World, kinds: tuple[type, ...], without: tuple[type, ...]) -> Things:
    return Things(world, LiveMembers(world.store.others, (*THING, *kinds), without))


def thing_row_in(world: World, thing: Any) -> int:
    """The row of a thing that a user has named, which has to be there and of this world."""
    if not isinstance(thing, Thing):
        raise FootfallError(f"expected a thing from sim.place, not {brief(thing)}")
    if thing._world is not world:
        raise FootfallError(f"{brief(thing)} belongs to another simulation")
    return thing._row


def place_things(
    world: World, points: Array, components: Sequence[Any], *, copies: bool, moves: bool = False
) -> Array:
    """Make a thing at each point, and give their rows.

    Without `copies`, the one thing gets the very components given. With `moves`, each has a
    `Velocity`, for the caller to fill in.
    """
    world.command()
    _check_components(components)
    for component in components:
        if type(component) is Position:
            raise FootfallError("a thing's Position is made for it, from its point")
        if not copies:
            check_has_single_values(component)
    count, others, own = len(points), world.store.others, THING + (Velocity,) * moves
    components = list({role_of(type(each)): each for each in components}.values())
    are_alike = copies and count > 1 and all(map(is_flat, components))
    split = [split_off_arrays(each, count) for each in components] if are_alike else []
    world.esper.check_can_number(count)
    with checking_memory(world, count, components, "thing", are_new=True):
        if are_alike:
            sets = copies_of(world, [first for first, _ in split], 1)
        else:
            sets = copies_of(world, components, count) if copies else [components]
        others.reserve(count)
    prepare_package(motion.__name__)

    # Nothing can go wrong from here on.
    rows = world.entities.create_others([[*(kind() for kind in own), *each] for each in sets])
    if are_alike:
        rows = np.append(rows, world.entities.create_like(rows.item(), count - 1))
        for column, values in (pair for _, arrays in split for pair in arrays.items()):
            others.column(column)[rows] = values
    points_of(others)[rows] = points
    return rows


def _put(world: World, rows: int | Array, points: complex | Array) -> None:
    world.get(Carrying).release(rows)
    points_of(world.store.others)[rows] = points


def _check_components(components: Sequence[Any]) -> None:
    check_are_components(components)
    if any(isinstance(each, Body) for each in components):
        raise FootfallError("a thing has no Body; sim.spawn makes an agent, which has")
