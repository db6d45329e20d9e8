"""Putting agents into a world."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from footfall.components import Body, Vision
from footfall.components.access import rule_among
from footfall.components.body import ESSENTIALS, MOTION, bodies_of
from footfall.components.columns import check_has_single_values, fields_of, values_of
from footfall.components.errors import FootfallError, OutOfMemoryError, one_each
from footfall.components.records import Array
from footfall.game.esper_sync import check_components
from footfall.game.handles.entities import copies_of
from footfall.game.world import World
from footfall.systems.agents import WalkingModels
from footfall.systems.arguments import read_facings
from footfall.systems.external_changes import ExternalChanges
from footfall.systems.memory_limits import require_memory
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.perception.system import PerceptionSystem
from footfall.systems.placement import check_on_floor

_FIELDS, _FACING = fields_of(Body), (MOTION, "facing")
_CROWD = 256  # agents; each time that so many more have come, the next tick is prepared for
_WORTH_THREADS = 1000  # agents
# Bytes of address space, measured through the first tick and rounded up by a fifth.
_AGENT_BYTES = 3500  # its rows, its four components in esper, and the kernels' scratch space
_COMPONENT_BYTES = 1000  # for each other component, without what that holds
_REGROWTH_BYTES = 2500  # for each agent there is already, as its tables move to larger ones
_THING_BYTES = 1500  # its rows, and its two components in esper
_FEW = 100  # agents, which are not worth asking the system about
_FEW_BYTES = 10_000_000  # for things, which may be made in every tick


def spawn_agents(
    world: World,
    points: Array,
    components: Sequence[Any],
    body_arguments: Mapping[str, Any],
    facing: ArrayLike,
    *,
    copies: bool,
) -> Array:
    """Add an agent at each point, and give their rows.

    Without `copies`, the one agent gets the very components given.
    """
    count, body = len(points), check_newcomers(world, components, body_arguments)
    model = world.get(WalkingModels).among(components)
    check_on_floor(world.space, points, "spawn", rule_among(components))
    facings = read_facings(facing, count)
    values: dict[str, Any] = {  # that a blank row does not hold already: one for all, or one each
        name: one_each(value, count, name) if type(value) is np.ndarray else value
        for name, value in values_of(body).items()
        if type(value) is np.ndarray or value or name == "radius"
    }
    for component in () if copies else {type(each): each for each in components}.values():
        check_has_single_values(component)
    with checking_memory(world, count, components, "agent", are_new=True):
        extras = copies_of(world, components, count) if copies else [components]
        world.agents.reserve(count)

    # Nothing can go wrong from here on.
    sizes = world.get(NavigationSystem).sizes
    if isinstance(values["radius"], np.ndarray):
        sizes.assign(model.route_radius(values["radius"]))
    elif count:
        sizes.assign_one(float(model.route_radius(values["radius"])))
    for name, draw in model.draws.items():
        if body_arguments[name] is None:
            values[name] = draw(world.rng, count)
    rows = np.array(world.entities.create_agents(extras), np.int64)
    if count == 1 and np.ndarray not in map(type, (facings, *values.values())):
        # numpy is several times as quick with a plain index.
        _fill_in(world, rows.item(), points.item(), facings, values)
    elif count:
        _fill_in(world, rows, points, facings, values)
    if len(world.agents) % _CROWD < count:
        with suppress(MemoryError):  # they are there, and the next tick may find the memory
            _prewarm(world, components)
    return rows


def check_newcomers(
    world: World, components: Sequence[Any], body_arguments: Mapping[str, Any]
) -> Body:
    """Check what `spawn` was given, and make the `Body`: at its broadest, if it is to be drawn."""
    left_out = left_out_of(body_arguments)
    given = (it for it in body_arguments.items() if it[1] is not _FIELDS[it[0]].default)
    body = Body(**{name: value for name, value in given if name not in left_out})
    model = world.get(WalkingModels).among(components)
    if "radius" in left_out and "radius" in model.draws:
        body.radius = model.room_radius
    world.command()
    check_components(world.hooks, [body, *components])
    for component in components:
        if isinstance(component, ESSENTIALS):
            name = type(component).__name__
            raise FootfallError(f"spawn makes the agent's {name} itself, from its other arguments")
    return body


def left_out_of(body_arguments: Mapping[str, Any]) -> tuple[str, ...]:
    """Which of radius and speed were not given."""
    return tuple(name for name in ("radius", "speed") if body_arguments[name] is None)


@contextmanager
def checking_memory(
    world: World, count: int, components: Sequence[Any], noun: str, *, are_new: bool
) -> Iterator[None]:
    """Raise unless `count` agents or things, new or not, will fit in memory with these components.

    The block copies the components and must change nothing, so it may run out of memory too.
    """
    what = f"one more {noun}" if count == 1 else f"a group of {count:,} {noun}s"
    what += " with these components" * (not are_new)
    way_out = f"use fewer {noun}s, or give the process more memory"
    size = count * (len(components) * _COMPONENT_BYTES + are_new * _THING_BYTES)
    if noun == "agent" and count > _FEW:
        size = _bytes_for(world, count, components, are_new)
    elif count <= _FEW or size < _FEW_BYTES:
        size = 0
    require_memory(size, what, way_out)  # a container's limit raises nothing: it kills the process
    try:
        yield
    except MemoryError:
        raise OutOfMemoryError(f"{what} is too large for memory; {way_out}") from None
    if components:  # which may have been far larger than usual
        require_memory(size - count * len(components) * _COMPONENT_BYTES // 2, what, way_out)


def _bytes_for(world: World, count: int, components: Sequence[Any], are_new: bool) -> int:
    rows, sightings = world.agents.size, world.get(PerceptionSystem).state.sightings
    size = count * len(components) * _COMPONENT_BYTES
    if are_new:
        size += count * _AGENT_BYTES + rows * _REGROWTH_BYTES
        rows = max(len(world.agents) + count, rows)
    for vision in (each for each in components if isinstance(each, Vision)):
        width = max(int(np.max(vision.capacity)), sightings.shape[1])
        if rows > len(sightings) or width > sightings.shape[1]:
            size += max(rows, 2 * len(sightings)) * width * sightings.itemsize
    return size


def _prewarm(world: World, components: Sequence[Any]) -> None:
    """Make the scratch arrays that a crowd's next tick needs; before the first, its graphs too."""
    for hook in world.hooks.on_crowd_grown:
        hook(components)
    if len(world.agents) > _WORTH_THREADS:
        world.workers.start()


def _fill_in(
    world: World, rows: Array | int, points: Any, facings: Any, values: Mapping[str, Any]
) -> None:
    """Write the bodies of new agents into their rows."""
    for name, each in values.items():
        world.agents.column(_FIELDS[name].column)[rows] = each
    bodies_of(world.agents).at[rows], world.agents.column(_FACING)[rows] = points, facings
    world.get(ExternalChanges).displace(rows)
