"""The live geometry of one world, which perception, navigation and movement all consult."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from cachetools import LRUCache
from shapely.geometry.base import BaseGeometry

from footfall.components.access import MAX_PROFILES, PLAIN, RULE, AccessRules, Rule, TerrainProfile
from footfall.components.level_parts import Layout, LevelDoor, Link, Terrain, Wall
from footfall.components.records import POINT, Array
from footfall.components.store import Store
from footfall.systems.spatial import editing
from footfall.systems.spatial.cell_grid import Box, padded
from footfall.systems.spatial.door_set import Doors, DoorSet, flags_of
from footfall.systems.spatial.halfplanes import new_limits
from footfall.systems.spatial.hashing import SpatialHash, fitting_frame
from footfall.systems.spatial.islands import IslandSort
from footfall.systems.spatial.noises import SoundCarrier
from footfall.systems.spatial.obstacles import ObstacleSet
from footfall.systems.spatial.outlines import Blocks, box_round, joined, without_all
from footfall.systems.spatial.per_agent_geometry import CollisionWorld, RuleGeometry, RuleIndex
from footfall.systems.spatial.static_geometry import (
    Geometry,
    GeometryBuilder,
    ProfileGeometry,
)
from footfall.systems.spatial.terrain import sort_of
from footfall.systems.spatial.thresholds import WIDEST_GAP, are_allowed
from footfall.systems.spatial.vectors import POINT_RADIUS
from footfall.systems.spatial.wall_plan import WallPlan
from footfall.systems.spatial.wall_state import CHANGES_KEPT, ChangeKind, GeometryChange, WallState
from footfall.systems.spatial.walls import check_lines, depenetrate_all

_DOOR_STATES_KEPT = 8


class Space:
    """Walls, doors, terrain and obstacles, with a log of what has changed.

    A change makes new arrays, so whoever holds the old ones has a world that stands still.
    """

    def __init__(self, layout: Layout, floor: BaseGeometry, store: Store) -> None:
        self.layout, self.store = layout, store
        self._builder = builder = GeometryBuilder(layout, floor)
        edges = joined([builder.floor(Blocks.WALKING).edges, builder.doors.edges])
        plan = WallPlan((), (), fitting_frame(layout.bounds, edges["a"]), 0)
        doors = {name: door.open for name, door in layout.doors.items()}
        self._state = self.store.add_resource(WallState(plan, doors, len(edges)))
        self._geometry = Geometry(builder, plan)
        self.obstacles = ObstacleSet(layout.bounds, self.store)
        self._limits = new_limits()
        self.acoustics: SoundCarrier  # navigation sets it
        self._access_rules = self.store.add_resource(AccessRules())
        self._rules = RuleIndex(self._access_rules.rules, self._geometry.locks, None)
        self._by_profile: dict[TerrainProfile | None, ProfileGeometry] = {}  # of `_geometry`
        self._door_states: LRUCache[object, Doors] = LRUCache(_DOOR_STATES_KEPT)
        self._switches = 0  # of the doors, as bodies find them; only to tell when those are stale
        self._rule_geometry: RuleGeometry | None = None
        self._collision_world: CollisionWorld | None = None
        self._stamp: object = None  # of `_collision_world`; quick to compare
        # Judged once, so that a grid's cells keep their size whatever is built later.
        a, b = edges["a"], edges["b"]
        is_square = (a.real == b.real) | (a.imag == b.imag)
        self.is_tiled = bool((is_square & (a == np.round(a))).all())

    @property
    def version(self) -> int:
        """It counts the changes that bodies feel."""
        return self._state.version

    @property
    def view_version(self) -> int:
        """It counts the swings of automatic doors too, which only sight and sound go by."""
        return self._state.version + self._state.swings

    @property
    def plan(self) -> WallPlan:
        return self._state.plan

    @property
    def door_is_open(self) -> dict[str, bool]:
        return self._state.door_is_open

    @property
    def doors(self) -> Doors:
        """How the doors stand for bodies."""
        return self.doors_in(self._state.plan)

    def doors_in(self, plan: WallPlan, *, for_bodies: bool = True) -> Doors:
        """How a plan's doors stand now, by its own slots: for bodies, or for sight and sound."""
        if not (door_set := self.door_set_of(plan)).members:
            return ()
        # A door that has gone stands as its namesake does, which may be an automatic one.
        counts_swings = not for_bodies or door_set is not self.door_set_of(self._state.plan)
        switches = self.view_version if counts_swings else self._switches
        key = door_set, for_bodies, counts_swings, switches, self.store.restores
        if (states := self._door_states.get(key)) is None:
            states = door_set.states(self.door_is_open, for_bodies=for_bodies)
            self._door_states[key] = states
        return states

    def door_set_of(self, plan: WallPlan) -> DoorSet:
        return self._builder.doors if plan.doors is None else plan.doors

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

    def sound_geometry(self, plan: WallPlan) -> ProfileGeometry:
        """The walls of a plan that stop sound."""
        geometry = self.geometry if plan == self.plan else self._geometry_of(plan)
        return ProfileGeometry(geometry.blocking(Blocks.SOUND), None)

    def drop_caches(self) -> None:
        self._builder = GeometryBuilder(self.layout, self._builder.floor(Blocks.WALKING).shape)
        self._geometry, self._collision_world = Geometry(self._builder, self.plan), None

    @property
    def all_walls(self) -> tuple[Wall, ...]:
        return self.geometry.all_walls

    def has_wall(self, wall: Wall) -> bool:
        number = self._builder.wall_numbers.get(wall)
        return wall in self.plan.added if number is None else number not in self.plan.removed

    def shape_of(self, wall: Wall) -> BaseGeometry:
        """What carving has left of it."""
        return self.geometry.carved.get(wall, wall).shape

    @property
    def terrain(self) -> tuple[Terrain, ...]:
        return self.plan.terrain(self.layout)

    def has_terrain(self, patch: Terrain) -> bool:
        number = self._builder.patch_numbers.get(id(patch))
        if number is None:
            return id(patch) in map(id, self.plan.laid)
        return number not in self.plan.cleared

    @property
    def has_terrain_speeds(self) -> bool:
        """Whether any terrain changes walking speed."""
        return any(sort.speed != 1.0 for sort in self.geometry.surface.sorts)

    def add_wall(self, wall: Wall) -> None:
        self._adopt(
            editing.with_wall(self.geometry, wall), ChangeKind.WALL_ADDED, wall.shape.bounds
        )

    def remove_wall(self, wall: Wall) -> None:
        plan = editing.without_wall(self.geometry, wall)
        self._adopt(plan, ChangeKind.WALL_REMOVED, wall.shape.bounds)

    def carve(self, shape: BaseGeometry) -> list[Wall]:
        """Take an area out of every wall. Returns those that are gone, and so removed."""
        plan, gone = editing.carved(self.geometry, shape)
        if plan is not self.plan:
            self._adopt(plan, ChangeKind.WALL_REMOVED, shape.bounds)
        return gone

    def add_terrain(self, patch: Terrain) -> None:
        under = self._sorts_near(patch) - {sort_of(patch)}
        is_named = any(patch.name in dict(profile.costs) for profile in self.rules.profiles)
        may_fall = patch.cost < 1 or is_named or under
        what = ChangeKind.TERRAIN_CHANGED if may_fall else ChangeKind.TERRAIN_DEARER
        plan = editing.with_terrain(self.geometry, patch)
        self._adopt(plan, what, patch.shape.bounds, may_open=self._is_any_barred(under))

    def remove_terrain(self, patch: Terrain) -> None:
        plan = editing.without_terrain(self.geometry, patch)
        may_open = self._is_any_barred([sort_of(patch)])
        self._adopt(plan, ChangeKind.TERRAIN_CHANGED, patch.shape.bounds, may_open=may_open)

    def add_door(self, door: LevelDoor) -> None:
        plan = self.plan._replace(doors=self.geometry.door_set.with_door(door))
        self._adopt(plan, ChangeKind.DOOR_SHUT, door.shape.bounds)
        self.door_is_open[door.name] = door.open

    def remove_door(self, name: str) -> None:
        doors = self.geometry.door_set
        plan = self.plan._replace(doors=doors.without_door(name))
        self._adopt(plan, ChangeKind.DOOR_OPENED, doors.named(name).shape.bounds, may_open=True)
        del self.door_is_open[name]

    def set_door(self, name: str, is_open: bool) -> None:
        if self.door_is_open[name] != is_open:
            self.door_is_open[name] = is_open
            if (door := self.geometry.door_set.named(name)).automatic:
                self._state.swings += 1
            else:
                what = ChangeKind.DOOR_OPENED if is_open else ChangeKind.DOOR_SHUT
                self._log(what, door.shape.bounds)

    def add_link(self, link: Link) -> None:
        plan = self.plan._replace(links=(*self.geometry.links, link))
        self._adopt(plan, ChangeKind.LINK_ADDED, _box_of(link), may_open=True)

    def remove_link(self, link: Link) -> None:
        """Take out one that is equal to it."""
        (links := list(self.geometry.links)).remove(link)
        self._adopt(self.plan._replace(links=tuple(links)), ChangeKind.LINK_REMOVED, _box_of(link))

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
        """The merged edges of the walls and shut doors that now block sight, sound or rays."""
        return self.geometry.blocking(blocks).solid.given(
            self.doors_in(self.plan, for_bodies=False)
        )

    @property
    def rules(self) -> RuleIndex:
        given, known = self._access_rules.rules, self._rules
        if known.given is not given or (len(given) > 1 and known.locks != self.geometry.locks):
            self._rules = RuleIndex(given, self.geometry.locks, known)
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

    def doors_for(self, keys: tuple[str, ...], doors: Doors, plan: WallPlan | None = None) -> Doors:
        """Which doors would let a holder of `keys` through: today's, or those of a plan."""
        door_set = self.door_set_of(plan or self.plan)
        if door_set.locks.isdisjoint(keys):
            return doors
        return tuple((flags_of(doors) | door_set.opened_by(keys)).tolist())

    def walls_in(self, ground: ProfileGeometry, keys: tuple[str, ...], doors: Doors) -> SpatialHash:
        """What stops a holder of `keys` there, with the doors as given."""
        own = self.doors_for(keys, doors, ground.plan)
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
        geometry, box = self._geometry_for_rule(rule, fenced), region.bounds
        is_open, walls = self.doors_for(rule.keys, self.doors), geometry.walls
        solids: list[Any] = [*walls.added_near(box, but_for), *geometry.fences_near(box)]
        solids += [door for slot, door in walls.door_set.near(box).items() if not is_open[slot]]
        shapes = [
            it.shape for it in solids if it.shape is not but_for and it.shape.intersects(region)
        ]
        return without_all(walls.own_floor_within(region), shapes)

    def _geometry_of(self, plan: WallPlan) -> Geometry:
        return self._geometry if self._geometry.plan == plan else Geometry(self._builder, plan)

    def _adopt(self, plan: WallPlan, what: ChangeKind, box: Box, may_open: bool = False) -> None:
        """Make an edited plan the present one, and log the edit.

        Thresholds near it are placed again, and the hashes' cells whenever the edges have doubled.
        """
        state, before = self._state, self.geometry
        plan = plan._replace(merged=plan.merged or before.merged)
        after = Geometry(self._builder, plan)
        doors = after.door_set.refitted(box, lambda near: after.floor_within(shapely.box(*near)))
        has_turned = doors is not after.door_set and len(before.one_way) > 0
        plan = plan if doors is after.door_set else plan._replace(doors=doors)
        if may_open or has_turned or what is ChangeKind.WALL_REMOVED:
            plan = plan._replace(removals=plan.removals + 1)
        elif what is not ChangeKind.WALL_ADDED:
            plan = plan._replace(other_edits=plan.other_edits + 1)
        if after.edge_count > 2 * state.fitted_to:
            state.fitted_to = after.edge_count
            plan = plan._replace(frame=fitting_frame(self.layout.bounds, after.segments["a"]))
        state.plan, self._geometry = plan, Geometry(self._builder, plan)
        self._log(what, box)
        if has_turned:
            self._log(ChangeKind.DOOR_OPENED, padded(box, WIDEST_GAP))

    def _sorts_near(self, patch: Terrain) -> set[IslandSort]:
        return {each.sort for each in self.geometry.merged.terrain.islands.near(patch.shape.bounds)}

    def _is_any_barred(self, sorts: Collection[IslandSort]) -> bool:
        """Whether some rule may not enter terrain of one of these sorts."""
        return any(math.inf in profile.costs_of(sorts) for profile in self.rules.profiles)

    def _geometry_for_rule(self, rule: Rule, fenced: bool) -> ProfileGeometry:
        return self.profile_geometry(rule.graph_profile if fenced or rule.profile.flies else None)

    def _log(self, what: ChangeKind, box: Box) -> None:
        state = self._state
        self._switches += what in (ChangeKind.DOOR_SHUT, ChangeKind.DOOR_OPENED)
        state.changes = [*state.changes[1 - CHANGES_KEPT :], GeometryChange(what, box)]
        state.version += 1


def _box_of(link: Link) -> Box:
    return box_round(np.array([complex(*link.start), complex(*link.end)]))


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
