"""Reads the arguments of a formation, and decides which way it faces and who stands where."""

import math
from typing import Any, NamedTuple

import numpy as np
from shapely.geometry.base import BaseGeometry

from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError, positive
from footfall.components.records import Array, as_points
from footfall.game.handles.formation_shapes import Formation, open_order
from footfall.game.handles.formation_sites import FormationSite, Scout
from footfall.game.handles.targets import check_target, is_target
from footfall.game.world import World
from footfall.systems.arguments import as_pair, read_choice, read_facings, read_points
from footfall.systems.navigation.formations.march import is_deep, turn_towards
from footfall.systems.navigation.formations.slots import share_out
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.places import options_of, spots_of
from footfall.systems.spatial.vectors import dot, unit

MOST_MEMBERS = 2000  # moving the slots that do not fit takes time as the square of this
_SPACING, _LEAST_GAP = 1.0, 0.4  # m between centres by default; m between rims
_WIDEST_SPACING = 1e4  # m
_WIDTH_STEP = 0.2  # m; members whose slots are this near in width may take each other's
_THERE_ALREADY = 0.5  # m from the place, within which a group has come from no direction


class FormationPlan(NamedTuple):
    slots: Array  # one for each member
    facing: complex  # unit vector
    turn: complex  # unit vector: how far it is turned from that as it sets off


def plan_formation(
    world: World, rows: Array, place: Any, formation: Any, spacing: Any, facing: Any
) -> FormationPlan:
    """Check the arguments of a formation, and lay it out."""
    if len(rows) > MOST_MEMBERS:
        raise FootfallError(f"a formation takes up to {MOST_MEMBERS:,} agents, not {len(rows):,}")
    bodies = bodies_of(world.agents)
    starts, widths = bodies.at[rows], _read_widths(spacing, 2 * bodies.body["radius"][rows])
    gap = float(widths.max(initial=0.0))
    shape, offsets = _read_shape(formation, len(rows), gap)
    options = _centres_of(world, place)
    way = None if facing is None else complex(np.ravel(read_facings(facing, 1))[0])
    if not len(rows):
        return FormationPlan(starts, 1, 1)
    scout, middle, (centre, area) = Scout(world, rows), complex(starts.mean()), options[0]
    leader = complex(starts[np.abs(starts - middle).argmin()])
    if len(options) > 1:
        find = scout.finder.find
        centre, area = min(options, key=lambda it: find(as_pair(leader), as_pair(it[0])).cost)
    legs = _legs_to(scout, middle, leader, centre)
    if way is None:
        way = unit(complex(legs[-1] or bodies.motion["facing"][rows].sum() or 1))
    slots, sizes = centre + offsets * way, np.full(len(rows), gap)
    anchor = scout.spot_near(centre, leader)
    # A place that is out of reach keeps its slots, so that the moves fail and say why.
    if abs(anchor - centre) <= np.abs(offsets).max() + gap:
        site = FormationSite(scout, anchor, centre, way, gap)
        slots, sizes = site.fit(offsets, shape, np.sort(widths)[::-1], area)
    heading = world.get(NavigationSystem).formations.heading_of(rows)
    turn = _first_turn((slots - slots.mean()) / way, legs, heading, way)
    shares = _share_by_width(slots / way, sizes, starts / (way * turn), widths)
    return FormationPlan(slots[shares], way, turn)


def _read_widths(spacing: float | None, diameters: Array) -> Array:
    """The spacing that each member needs."""
    width = diameters.max(initial=0.0)
    if spacing is None:
        rounded = np.ceil(np.round((diameters + _LEAST_GAP) / _WIDTH_STEP, 6)) * _WIDTH_STEP
        return np.asarray(np.maximum(np.minimum(rounded, width + _LEAST_GAP), _SPACING))
    if not width <= (gap := positive(spacing, "spacing")) <= max(_WIDEST_SPACING, width):
        raise FootfallError(
            f"spacing must be from {width:g} m, the width of the widest member, "
            f"to {_WIDEST_SPACING:g} m, not {gap:g}"
        )
    return np.full(len(diameters), gap)


def _read_shape(formation: Any, count: int, spacing: float) -> tuple[Formation | None, Array]:
    """A formation's shape, if it has a name, and the offsets of its slots."""
    if isinstance(formation, str):
        shape = read_choice(formation, Formation, "formation")
        return shape, open_order(shape, count, spacing)
    if len(given := read_points(formation, "formation")) != count:
        raise FootfallError(f"the group has {count} agents, but there are {len(given)} offsets")
    return None, given


def _centres_of(world: World, place: Any) -> list[tuple[complex, BaseGeometry | None]]:
    """Where a formation could be centred, and the shape that each such point stands for."""
    for target in filter(is_target, options_of(place)):
        check_target(world, target)
    centres: list[tuple[complex, BaseGeometry | None]] = []
    for spot in spots_of(place, world.space):
        if isinstance(spot, complex):
            centres.append((spot, None))
        else:
            inner = spot.centroid if spot.intersects(spot.centroid) else spot.point_on_surface()
            centres.append((complex(inner.x, inner.y), spot))
    return centres


def _legs_to(scout: Scout, middle: complex, leader: complex, centre: complex) -> Array:
    """The legs of the way from the group's middle, or else from the member nearest to that."""
    if abs(centre - middle) < _THERE_ALREADY:
        return np.zeros(1, complex)
    if not scout.body.lines_are_clear(np.array([middle]), np.array([centre]))[0]:
        points = as_points(scout.finder.find(as_pair(leader), as_pair(centre)).points)
        if len(points) > 1:
            return np.diff(points)
    return np.array([centre - middle])


def _first_turn(offsets: Array, legs: Array, heading: complex, facing: complex) -> complex:
    """The turn with which it sets off. One that has a `heading` not far off wheels from that."""
    extent = complex(np.abs(offsets.real).max(), np.abs(offsets.imag).max())
    to_go = math.inf if len(legs) > 1 and is_deep(extent) else float(np.abs(legs).sum())
    way = unit(complex(legs[0])) or facing
    return turn_towards(heading if dot(heading, way) > 0.0 else way, facing, to_go, extent)


def _share_by_width(slots: Array, sizes: Array, starts: Array, widths: Array) -> Array:
    """The index of a slot for each start, among those of its own width if their `sizes` differ."""
    shares = np.zeros(len(slots), np.int64)
    for size in sorted(set(sizes.tolist())):
        some = np.flatnonzero(sizes == size)
        takers = some if len(some) == len(slots) else np.flatnonzero(widths == size)
        shares[takers] = some[share_out(slots[some], starts[takers])]
    return shares
