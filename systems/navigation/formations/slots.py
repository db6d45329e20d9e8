"""Kernels that find ground for a formation's slots, and share them out."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from footfall.components.records import POINT, Array, Flags, Floats, Ints, Points, record
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.spatial.dear_ground import cost_at, dearest_along, is_far_dearer
from footfall.systems.spatial.halfplanes import LIMIT, new_limits
from footfall.systems.spatial.hashing import RuleEdges, SpatialHash
from footfall.systems.spatial.per_agent_geometry import CollisionWorld
from footfall.systems.spatial.vectors import square
from footfall.systems.spatial.walls import NOWHERE, is_free, is_on_ground, line_is_clear, step_out

MOST_MATCHED = 128  # slots shared out exactly, which takes time as the cube of their number
_DIRECTIONS = 12  # from a slot, in which the next is looked for
_STEP_ROUND = complex(math.sqrt(3) / 2, 0.5)  # from one of those to the next
_SQUEEZE = 0.8  # of the spacing, that a slot may be from the next once it has been moved ...
_LEAST_APART = 2.2  # ... unless that is under so many radii

# A slot, as the Hungarian method sees it. The last of an array stands for the start being placed.
_COLUMN = record(
    price=np.float64, slack=np.float64, before=np.int64, holder=np.int64, is_seen=np.bool_
)
_FREE = -1


class SlotGround(NamedTuple):
    """The ground on which a formation is to stand."""

    world: CollisionWorld
    area: SpatialHash  # the outline that the slots keep within
    rules: Ints  # the numbers of the members' access rules, the strictest first
    anchor: complex  # the spot nearest its centre at which the widest member fits
    radius: float  # of that member


def are_fit(site: SlotGround, points: Array) -> Array:
    """A mask of the points at which any member could stand."""
    _check_spots(site, np.array(points, POINT), out := np.zeros(len(points), np.bool_))
    return out


def moved_to_free_ground(
    site: SlotGround, slots: Array, widths: Array, is_good: Array, spots: Array
) -> Array:
    """The slots, with each that is not good moved to the nearest free ground.

    That is one of `spots`, or a step from another slot. `widths` is the spacing that each needs.
    """
    order = np.lexsort((np.abs(slots - site.anchor), ~is_good))
    moved, widths = slots[order], np.where(is_good, widths, widths[~is_good].max())[order]
    radii = site.radius * widths / widths.max()  # narrower slots are for narrower members
    rooms = np.maximum(_SQUEEZE * widths, np.minimum(widths, _LEAST_APART * radii)) / 2
    free = np.concatenate([spots, np.zeros(_DIRECTIONS * len(slots), POINT)])
    _move_slots(site, moved, widths, rooms, int(is_good.sum()), free, len(spots), new_limits())
    return np.asarray(moved[np.argsort(order)])


def share_out(slots: Array, starts: Array) -> Array:
    """The index of a slot for each start. The least sum of squared distances keeps ways apart.

    Too many for that are first halved across the slots' longer side, as often as it takes.
    """
    shares = np.zeros(len(slots), np.int64)
    if len(slots) <= MOST_MATCHED:
        # About their own middles, or the common part of the distance would swamp the rest.
        columns, prices = np.zeros(len(slots) + 1, _COLUMN), np.zeros(len(slots))
        _match(slots - slots.mean(), starts - starts.mean(), columns, prices)
        shares[columns["holder"][:-1]] = np.arange(len(slots))
        return shares
    side = np.real if np.ptp(slots.real) > np.ptp(slots.imag) else np.imag
    halves = (np.array_split(np.argsort(side(it), kind="stable"), 2) for it in (slots, starts))
    for some_slots, some_starts in zip(*halves, strict=True):
        shares[some_starts] = some_slots[share_out(slots[some_slots], starts[some_starts])]
    return shares


@entry
def _check_spots(site: SlotGround, points: Points, out: Flags) -> None:
    for index in range(len(points)):
        out[index] = _is_fit(site, points[index])


@kernel
def _is_fit(site: SlotGround, point: complex) -> bool:
    """Whether it is in the area and, for every rule, clear of walls and of far dearer ground."""
    reach = 0.0 if point == site.anchor else site.radius
    for rule in site.rules:
        terrain = RuleEdges(site.world.terrain, rule)
        if not is_free(RuleEdges(site.world.walls, rule), point, site.radius):
            return False
        for arm in (complex(reach, 0.0), complex(0.0, reach)):
            dearest = dearest_along(terrain, point - arm, point + arm)
            if is_far_dearer(dearest, cost_at(terrain, site.anchor)):
                return False
    return is_on_ground(site.area, point)


@entry
def _move_slots(
    site: SlotGround,
    slots: Points,
    widths: Floats,
    rooms: Floats,
    good: int,
    free: Points,
    count: int,
    limits: Annotated[Array, LIMIT],
) -> None:
    """Move all but the first `good` slots. `free` holds `count` spots, and has room for more."""
    walls, last = RuleEdges(site.world.walls, site.rules[0]), len(slots) - 1
    for index in range(len(slots)):
        if index >= good:  # with no room left, the rest share the middle and settle round it
            slots[index] = _nearest_of(free[:count], slots[index]) if count else site.anchor
        slot, taken = slots[index], slots[: max(index + 1, good)]
        count = _drop_near(free[:count], slot, rooms[index] + rooms[last])
        step = complex((widths[index] + widths[last]) / 2.0)
        for _ in range(_DIRECTIONS):
            spot = step_out(walls, slot + step, site.radius, limits)  # so a file follows a corridor
            is_free_spot = spot != NOWHERE and _is_apart(spot, taken, rooms) and _is_fit(site, spot)
            if is_free_spot and line_is_clear(walls, slot, spot, site.radius):
                free[count], count = spot, count + 1
            step *= _STEP_ROUND


@inline
def _nearest_of(spots: Array, point: complex) -> complex:
    nearest = spots[0]
    for spot in spots:
        nearest = spot if square(spot - point) < square(nearest - point) else nearest
    return complex(nearest)


@inline
def _drop_near(spots: Array, point: complex, distance: float) -> int:
    """Drop the spots within `distance` of a point. Returns how many are left."""
    count = 0
    for spot in spots:
        spots[count] = spot
        count += square(spot - point) >= distance * distance
    return count


@inline
def _is_apart(spot: complex, taken: Array, rooms: Array) -> bool:
    """Whether a slot with the last of `rooms` could go there."""
    for index in range(len(taken) - 1, -1, -1):
        if square(spot - taken[index]) < (rooms[index] + rooms[len(rooms) - 1]) ** 2:
            return False
    return True


@entry
def _match(
    slots: Points, starts: Points, columns: Annotated[Array, _COLUMN], prices: Floats
) -> None:
    """Give each column its `holder`, by the Hungarian method with shortest augmenting paths."""
    root = len(slots)
    for column in columns:
        column.holder = _FREE
    for start in range(len(starts)):
        for column in columns:
            column.slack, column.is_seen = math.inf, False
        columns[root].holder, last = start, root
        while columns[last].holder != _FREE:
            last = _reach_nearest(slots, starts, columns, prices, last)
        while last != root:
            columns[last].holder, last = columns[columns[last].before].holder, columns[last].before


@inline
def _reach_nearest(slots: Array, starts: Array, columns: Array, prices: Array, last: int) -> int:
    """Look on from the holder of the `last` column, and give the cheapest that is not yet seen."""
    holder, nearest = columns[last].holder, _FREE
    columns[last].is_seen = True
    for index in range(len(slots)):
        column = columns[index]
        if not column.is_seen:
            slack = square(slots[index] - starts[holder]) - prices[holder] - column.price
            if slack < column.slack or last == len(slots):
                column.slack, column.before = slack, last
            if nearest == _FREE or column.slack < columns[nearest].slack:
                nearest = index
    least = columns[nearest].slack
    for column in columns:
        if column.is_seen:
            prices[column.holder] += least
            column.price -= least
        else:
            column.slack -= least
    return nearest
