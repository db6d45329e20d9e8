"""Fits a formation to the ground at its place: closes it up, and moves the slots that are left."""

import math
from functools import cached_property

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.access import RULE
from footfall.components.body import bodies_of
from footfall.components.records import Array, as_pairs
from footfall.game.handles.formation_shapes import Formation, breadth_of, in_ranks, solid_wedge
from footfall.game.pathfinder import Pathfinder, pathfinder_for
from footfall.game.world import World
from footfall.systems.arguments import as_pair
from footfall.systems.navigation.formations.slots import SlotGround, are_fit, moved_to_free_ground
from footfall.systems.spatial.hashing import SpatialHash, hash_to_fit
from footfall.systems.spatial.outlines import outline, trimmed
from footfall.systems.spatial.space import Collider
from footfall.systems.spatial.vectors import POINT_RADIUS

_DETOUR = 1.25  # times the straight line, and one spacing more: round a pillar, but not a wall
_ROOMY = 1.5  # times the ground that the slots cover, with which a shape can hold them all


class Scout:
    """The member of a group who is hardest to place. Its graph is built only if it is needed."""

    def __init__(self, world: World, rows: Array) -> None:
        self.world, index = world, world.space.rules
        radii = bodies_of(world.agents).body["radius"][rows]
        rules = index.canonical[world.agents.column(RULE)[rows]]
        order = np.lexsort((radii, ~index.flies[rules]))[::-1]
        self._row, self.rules = rows[order[0]], np.array([*dict.fromkeys(rules[order].tolist())])
        self.body = Collider(world.space, float(radii[order[0]]), world.space.rule_at(self._row))

    @cached_property
    def finder(self) -> Pathfinder:
        return pathfinder_for(self.world, self._row)

    def spot_near(self, centre: complex, start: complex) -> complex:
        """The nearest spot to `centre` at which it fits or, failing that, that it can get to."""
        if np.isfinite(spot := self.body.nearest_fits(np.array([centre]))[0]):
            return complex(spot)
        ends = self.finder.find(as_pair(start), as_pair(centre), partial=True).points
        return complex(*ends[-1]) if len(ends) else complex(math.inf)


class FormationSite:
    """The ground round `anchor`, for a formation with this centre, facing and spacing."""

    def __init__(
        self, scout: Scout, anchor: complex, centre: complex, facing: complex, gap: float
    ) -> None:
        self._scout, self._centre, self._facing, self._gap = scout, centre, facing, gap
        space, radius = scout.world.space, max(scout.body.radius, POINT_RADIUS)
        area = self._hashed(shapely.box(*space.layout.bounds))
        site = SlotGround(space.collision_world, area, scout.rules, anchor, radius)
        # Those who may not stand there at all have no say.
        has_say = [
            are_fit(site._replace(rules=it), np.array([anchor]))[0] for it in site.rules[1:, None]
        ]
        self._site = site._replace(rules=site.rules[[True, *has_say]])

    def fit(
        self, offsets: Array, shape: Formation | None, widths: Array, area: BaseGeometry | None
    ) -> tuple[Array, Array]:
        """Slots on good ground, and the width of each.

        A named `shape` that does not fit closes up to these `widths`, within `area` if it can.
        """
        slots, sizes = self._placed(offsets), np.full(len(offsets), self._gap)
        if (is_good := self._are_good(slots)).all():
            return slots, sizes
        if shape is not None:
            if area is not None and self._can_hold(area, widths):
                self._site = self._site._replace(area=self._hashed(area))
                is_good &= are_fit(self._site, slots)
            closed = self._placed(self._closed_up(shape, widths))
            if (is_better := self._are_good(closed)).sum() > is_good.sum():
                slots, sizes, is_good = closed, widths, is_better
        if not is_good.all():
            nudged = self._scout.body.nearest_fits(slots[~is_good])
            nudged = nudged[np.isfinite(nudged) & (nudged != slots[~is_good])]
            spots = np.append(self._site.anchor, nudged[self._are_good(nudged)])
            slots = moved_to_free_ground(self._site, slots, sizes, is_good, spots)
        return slots, sizes

    def _closed_up(self, shape: Formation, widths: Array) -> Array:
        """The shape in as many ranks as the ground calls for, moved back from the walls."""
        if shape == Formation.WEDGE:
            offsets = solid_wedge(widths)
        else:
            area, breadth = np.square(widths).sum(), breadth_of(shape, widths)
            depth = area / breadth
            if (room := self._room_within(1, depth, widths)) < depth - widths[-1]:
                breadth = math.ceil(area / room / widths[-1]) * widths[-1]
            offsets = in_ranks(widths, self._room_within(1j, breadth, widths))
        for axis in (1, 1j):
            along = (offsets / axis).real
            least, most = self._ends(axis, 2 * np.ptp(along), widths[-1] / 4)
            back, on = max(along.max() - most, 0.0), max(least - along.min(), 0.0)
            offsets = offsets + axis * (on - back) / (2 if back and on else 1)
        return offsets

    def _room_within(self, axis: complex, span: float, widths: Array) -> float:
        """How many metres of a rank or file through the centre, `span` long, are of use."""
        least, most = self._ends(axis, span - widths[-1], widths[-1])
        return float(most - least + widths[-1])

    def _ends(self, axis: complex, span: float, step: float) -> tuple[float, float]:
        """Where good ground begins and ends, along `span` metres of an axis about the centre."""
        marks = np.linspace(-span / 2, span / 2, math.ceil(span / step) + 1)
        good = marks[self._are_good(self._placed(marks * axis))]
        return (good[0], good[-1]) if len(good) else (0.0, 0.0)

    def _placed(self, offsets: Array) -> Array:
        return np.asarray(self._centre + offsets * self._facing)

    def _are_good(self, points: Array) -> Array:
        """A mask of those where any member could stand, on the anchor's side of any wall."""
        anchors, is_good = np.full(len(points), self._site.anchor), are_fit(self._site, points)
        if len(
            hidden := np.flatnonzero(is_good & ~self._scout.body.lines_are_clear(anchors, points))
        ):
            paths = self._scout.finder.find_many(
                as_pairs(anchors[hidden]), as_pairs(points[hidden])
            )
            longest = _DETOUR * np.abs(points - anchors)[hidden] + self._gap
            is_good[hidden] = [path.length for path in paths] <= longest
        return is_good

    def _can_hold(self, area: BaseGeometry, widths: Array) -> bool:
        floor = self._scout.world.space.floor_within(area, self._scout.body.rule, fenced=True)
        is_roomy = floor.area >= _ROOMY * np.square(widths).sum()
        return bool(is_roomy and shapely.contains_xy(area, *as_pair(self._site.anchor)))

    def _hashed(self, area: BaseGeometry) -> SpatialHash:
        bounds = self._scout.world.space.layout.bounds
        return hash_to_fit(bounds, outline(trimmed(area, bounds)))
