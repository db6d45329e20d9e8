"""The live geometry of one world, which perception, navigation and movement all consult."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.access import MAX_PROFILES, PLAIN, RULE, AccessRules, Rule, TerrainProfile
from footfall.components.level_parts import Layout, Terrain, Wall
from footfall.components.records import POINT, Array
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.halfplanes import new_limits
from footfall.systems.spatial.hashing import SpatialHash, fitting_frame
from footfall.systems.spatial.noises import SoundCarrier
from footfall.systems.spatial.obstacles import ObstacleSet
from footfall.systems.spatial.outlines import Blocks, joined
from footfall.systems.spatial.per_agent_geometry import CollisionWorld, RuleGeometry, RuleIndex
from footfall.systems.spatial.static_geometry import (
    Doors,
    Geometry,
    GeometryBuilder,
    ProfileGeometry,
    WallPlan,
)
from footfall.systems.spatial.thresholds import are_allowed
from footfall.systems.spatial.vectors import POINT_RADIUS
from footfall.systems.spatial.walls import check_lines, depenetrate_all

CHANGES_KEPT = 64  # a reader further behind than this starts afresh


class ChangeKind(Enum):
    WALL_ADDED = auto()
    WALL_REMOVED = auto()
    DOOR_SHUT = auto()
    DOOR_OPENED = auto()
    TERRAIN_DEARER = auto()
    TERRAIN_CHANGED = auto()  # it may be cheaper too, for some


@dataclass(frozen=True)
class GeometryChange:
    what: ChangeKind
    box: Box


@dataclass
class WallState(Resource, key="walls"):
    """How the walls and doors stand."""

    plan: WallPlan
    door_is_open: dict[str, bool]
    fitted_to: int  # how many edges there were when the plan's frame was chosen
    version: int = 0  # counts changes
    changes: list[GeometryChange] = field(default_factory=list)  # the latest

    def in_use(self, agents: Rows) -> object:
        plan, latest = self.plan, [repr(change) for change in self.changes[-1:]]
        added = [(wall.see_through, wall.shape.wkb) for wall in plan.added]
        walls = plan.removed, added, plan.frame, plan.removals, self.fitted_to
        laid = [(patch.shape.wkb, patch.cost, patch.name, patch.speed) for patch in plan.laid]
        return walls, plan.cleared, laid, self.door_is_open, self.version, latest


class Space:
    """Walls, doors, terrain and obstacles, with a log of what has changed.

    A change makes new arrays, so whoever holds the old ones has a world that stands still.
    """

    def __init__(self, layout: Layout, floor: BaseGeometry, store: Store) -> None:
        self.layout, self.store = layout, store
        self._builder = builder = GeometryBuilder(layout, floor)
        floor_edges = builder.floor.edges(())
        edges = joined([floor_edges, builder.door_edges])
        plan = WallPlan((), (), fitting_frame(layout.bounds, edges["a"]), 0)
        doors = {name: door.open for name, door in layout.doors.items()}
        self._state = self.store.add_resource(WallState(plan, doors, len(edges)))
        self._geometry = Geometry(builder, plan, builder.floor, floor_edges)
        self.obstacles = ObstacleSet(layout.bounds, self.store)
        self._limits = new_limits()
        self.acoustics: SoundCarrier  # navigation sets it
        self._access_rules = self.store.add_resource(AccessRules())
        self._rules = RuleIndex(self._access_rules.rules, layout, None)
        self._by_profile: dict[TerrainProfile | None, ProfileGeometry] = {}  # of `_geometry`
        self._rule_geometry: RuleGeometry | None = None
        self._collision_world: CollisionWorld | None = None
        self._stamp: object = None  # of `_collision_world`; quick to compare
        # Judged once, so that a grid's cells keep their size whatever is built later.
        a, b = edges["a"], edges["b"]
        is_square = (a.real == b.real) | (a.imag == b.imag)
        self.is_tiled = bool((is_square & (a == np.round(a))).all())

    @property
    def version(self) -> int:
        return self._state.version

    @property
    def plan(self) -> WallPlan:
        return self._state.plan

    @property
    def door_is_open(self) -> dict[str, bool]:
        return self._state.door_is_open

    @property
    def doors(self) -> Doors:
        return tuple(self._state.door_is_open.values())

    @property
    def geometry(self) -> Geometry:
        """The geometry of the walls as they stand."""
        if self._geometry.plan is not self._state.plan:
            self._geometry = self._geometry_of(self._state.plan)
            self._geometry.plan = self._state.plan  # an equal one is slower to compare
        return self._geometry

    def profile_geometry(
        self, profile: TerrainProfile | None = PLAIN.profile, plan: WallPlan | None = None
    ) -> ProfileGeometry:
        """The walls and terrain as one profile finds them: now, or under another plan."""
        geometry, known = self.geometry, self._by_profile.get(profile)
        if plan is not None and plan != geometry.plan:
            return ProfileGeometry(self._geometry_of(plan), profile)
        if known is None or known.geometry is not geometry:
            if known is not None or len(self._by_profile) > 2 * MAX_PROFILES:
                self._by_profile.clear()
            known = self._by_profile[profile] = ProfileGeometry(geometry, profile)
        return known

    def drop_caches(self) -> None:
        self._builder = builder = GeometryBuilder(self.layout, self._builder.floor.shape)
        self._geometry, self._collision_world = Geometry(builder, self.plan, builder.floor), None

    @property
    def all_walls(self) -> tuple[Wall, ...]:
        return self.geometry.all_walls

    def add_wall(self, wall: Wall) -> None:
        self._change_walls(self.plan._replace(added=(*self.plan.added, wall)))
        self._log(ChangeKind.WALL_ADDED, wall.shape)

    def remove_wall(self, wall: Wall) -> None:
        plan = self.plan._replace(removals=self.plan.removals + 1)
        if wall in plan.added:
            plan = plan._replace(added=tuple(each for each in plan.added if each is not wall))
        else:
            number = self.layout.walls.index(wall)
            plan = plan._replace(removed=tuple(sorted((*plan.removed, number))))
        self._change_walls(plan)
        self._log(ChangeKind.WALL_REMOVED, wall.shape)

    @property
    def terrain(self) -> tuple[Terrain, ...]:
        return self.plan.terrain(self.layout)

    @property
    def has_terrain_speeds(self) -> bool:
        """Whether any terrain changes walking speed."""
        return len(self.geometry.surface.terrain_speeds.borders) > 0

    def add_terrain(self, patch: Terrain) -> None:
        under = [each.shape for each in self.geometry.surface.patches]
        is_named = any(patch.name in dict(profile.costs) for profile in self.rules.profiles)
        may_fall = patch.cost < 1 or is_named or any(shapely.intersects(patch.shape, under))
        plan = self.plan
        self._state.plan = plan._replace(laid=(*plan.laid, patch), removals=plan.removals + 1)
        what = ChangeKind.TERRAIN_CHANGED if may_fall else ChangeKind.TERRAIN_DEARER
        self._log(what, patch.shape)

    def remove_terrain(self, patch: Terrain) -> None:
        plan, own = self.plan, [n for n, each in enumerate(self.layout.terrain) if each is patch]
        cleared = tuple(sorted((*plan.cleared, *own)))
        laid = tuple(each for each in plan.laid if each is not patch)
        self._state.plan = plan._replace(cleared=cleared, laid=laid, removals=plan.removals + 1)
        self._log(ChangeKind.TERRAIN_CHANGED, patch.shape)

    def set_door(self, name: str, is_open: bool) -> None:
        if self.door_is_open[name] != is_open:
            self.door_is_open[name] = is_open
            what = ChangeKind.DOOR_OPENED if is_open else ChangeKind.DOOR_SHUT
            self._log(what, self.layout.doors[name].shape)

    def changes_since(self, version: int) -> Sequence[GeometryChange] | None:
        """What has happened since then, or None if that is too long ago to say."""
        missed, changes = self.version - version, self._state.changes
        return changes[len(changes) - missed :] if missed <= CHANGES_KEPT else None

    @property
    def segments(self) -> Array:
        """Every edge of every wall and door."""
        return self.geometry.segments

    @property
    def walls(self) -> SpatialHash:
        """What stops a body now."""
        return self.geometry.solid.given(self.doors)

    def walls_blocking(self, blocks: Blocks) -> SpatialHash:
        """The merged edges of the walls and shut doors that now block, say, sight."""
        return self.geometry.blocking(blocks).solid.given(self.doors)

    @property
    def rules(self) -> RuleIndex:
        if self._rules.given is not self._access_rules.rules:
            self._rules = RuleIndex(self._access_rules.rules, self.layout, self._rules)
        return self._rules

    @property
    def rule_geometry(self) -> RuleGeometry:
        geometry, rules, known = self.geometry, self.rules, self._rule_geometry
        if known is None or known.geometry is not geometry or known.index is not rules:
            known = self._rule_geometry = RuleGeometry(geometry, rules)
        return known

    @property
    def collision_world(self) -> CollisionWorld:
        """What stops each agent now, and what its steps cost."""
        stamp = self._state.version, self.store.restores, self._access_rules.rules
        obstacles, known = self.obstacles.index(), self._collision_world
        if known is None or stamp != self._stamp:
            shared = self.rule_geometry
            walls, thresholds = shared.walls(self.doors), shared.geometry.thresholds
            known = CollisionWorld(walls, shared.terrain, obstacles, thresholds)
        elif known.obstacles is not obstacles:
            known = known._replace(obstacles=obstacles)
        self._stamp, self._collision_world = stamp, known
        return known

    def rule_at(self, row: int) -> Rule:
        """An agent's access rule, less what makes no difference here."""
        return self.rules.rules[int(self.store.agents.column(RULE).item(row))]

    def by_rule(self, rows: Array) -> Iterator[tuple[Rule, Array | slice]]:
        """Each rule that these agents have been given, and which of them have it."""
        rules = self.rules
        if len(rules.rules) == 1:
            yield rules.rules[0], slice(None)
            return
        canonical = rules.canonical[self.store.agents.column(RULE)[rows]]
        for number in np.unique(canonical).tolist():
            yield rules.rules[number], canonical == number

    def doors_for(self, keys: tuple[str, ...], doors: Doors) -> Doors:
        """Which doors would let a holder of `keys` through."""
        if not keys:
            return doors
        states = zip(doors, self.layout.doors.values(), strict=True)
        return tuple(is_open or door.key in keys for is_open, door in states)

    def walls_in(self, ground: ProfileGeometry, keys: tuple[str, ...], doors: Doors) -> SpatialHash:
        """What stops a holder of `keys` there, with the doors as given."""
        own = self.doors_for(keys, doors)
        return ground.solid.given(doors) if own == doors else ground.solid.unlocked(own)

    def walls_for(self, rule: Rule, *, fenced: bool = True) -> SpatialHash:
        """What stops a body with this rule now. Unless `fenced`, no terrain does."""
        return self.walls_in(self._geometry_for_rule(rule, fenced), rule.keys, self.doors)

    def lines_are_clear(
        self, starts: Array, ends: Array, radius: float, walls: SpatialHash | None = None
    ) -> Array:
        """Whether a disc fits all along each line."""
        clear = np.zeros(len(starts), np.bool_)
        starts, ends = np.array(starts, POINT), np.array(ends, POINT)
        check_lines(walls or self.walls, starts, ends, max(radius, POINT_RADIUS), clear)
        return clear

    def depenetrate(
        self, points: Array, radii: Array | float, walls: SpatialHash | None = None
    ) -> Array:
        """The nearest spots where discs fit; infinite for centres in walls or in narrow slits."""
        spots = np.array(points, POINT)
        sizes = np.maximum(np.zeros(len(spots)) + radii, POINT_RADIUS)
        depenetrate_all(walls or self.walls, spots, sizes, self._limits)
        return spots

    def floor_within(
        self, region: BaseGeometry, rule: Rule = PLAIN, *, fenced: bool = False, but_for: Any = None
    ) -> BaseGeometry:
        """The walkable part of `region` now, were the shape `but_for` not in the way."""
        if region.is_empty:
            return region
        geometry = self._geometry_for_rule(rule, fenced)
        doors = zip(self.layout.doors.values(), self.doors_for(rule.keys, self.doors), strict=True)
        shapes = [wall.shape for wall in geometry.overlays_near(region.bounds)]
        shapes += [door.shape for door, is_open in doors if not is_open]
        solids = [shape for shape in shapes if shape is not but_for and shape.intersects(region)]
        return geometry.walls.floor_within(region).difference(shapely.union_all(solids))

    def _geometry_of(self, plan: WallPlan) -> Geometry:
        known = self._geometry
        if known.plan == plan:
            return known
        edges = known.floor_edges if known.plan.removed == plan.removed else None
        return Geometry(self._builder, plan, self._builder.floor, edges)

    def _change_walls(self, plan: WallPlan) -> None:
        """Adopt a plan, and refit the hashes' cells whenever the edges have doubled."""
        state = self._state
        state.plan = plan
        if len(self.segments) > 2 * state.fitted_to:
            state.fitted_to = len(self.segments)
            state.plan = plan._replace(frame=fitting_frame(self.layout.bounds, self.segments["a"]))

    def _geometry_for_rule(self, rule: Rule, fenced: bool) -> ProfileGeometry:
        return self.profile_geometry(rule.graph_profile if fenced or rule.profile.flies else None)

    def _log(self, what: ChangeKind, shape: BaseGeometry) -> None:
        state = self._state
        state.changes = [*state.changes[1 - CHANGES_KEPT :], GeometryChange(what, shape.bounds)]
        state.version += 1


class Collider(NamedTuple):
    """A disc with an access rule, among the walls that stop it."""

    space: Space
    radius: float
    rule: Rule
    layer: int = 0

    def lines_are_clear(self, starts: Array, ends: Array) -> Array:
        """Whether it can slide along each line, which a one-way door allows only forward."""
        space = self.space
        is_clear = space.lines_are_clear(starts, ends, self.radius, space.walls_for(self.rule))
        is_clear &= are_allowed(space.geometry.one_way, starts, ends)
        return is_clear

    def nearest_fits(self, points: Array) -> Array:
        """The nearest spots where it fits; infinite for points in walls."""
        return self.space.depenetrate(points, self.radius, self.space.walls_for(self.rule))
