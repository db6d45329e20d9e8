"""The plugin that deals with changes to bodies and walls that are made outside the systems."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components import Access, Body, Crate, Position, Velocity
from footfall.components.access import RULE
from footfall.components.body import DISPLACED, MOTION, STEERING, bodies_of
from footfall.components.errors import FootfallError, require
from footfall.components.records import Array, as_pairs
from footfall.components.senses import EYES
from footfall.components.store import Resource, Store
from footfall.components.tables import column
from footfall.systems.movement.facing import update_facing
from footfall.systems.movement.system import update_terrain_speed
from footfall.systems.movement.walls_and_crates import list_pinned
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase
from footfall.systems.spatial.cell_grid import inside, padded
from footfall.systems.spatial.depenetration import WEDGED, nearest_fit, nearest_room
from footfall.systems.spatial.obstacles import Obstacles

_EVICTED = column("evicted", np.bool_)  # it was displaced by a new wall or a door, and no more
_PIN_INTERVAL = 0.25  # s between looks for bodies that are pinned inside obstacles


@dataclass
class PendingChanges(Resource, key="external_changes"):
    has_any: bool = False  # bodies have come, gone or been changed since `apply`

    def check_loaded_store(self, store: Store) -> None:
        require(self.has_any or not store.agents[DISPLACED].any(), "a change has been lost")


def install(world: PluginHost) -> None:
    changes, obstacles = world.provide(ExternalChanges(world)), world.space.obstacles

    def note_parked_bodies(dt: float) -> None:
        obstacles.update_immovables()

    def may_any_be_pinned() -> object:
        return obstacles.state.crates or changes.may_any_park()

    world.hooks.before_phase.append(changes.apply)
    add = partial(world.add_system, needs=may_any_be_pinned)
    add(changes.free_pinned_bodies, Phase.MOVEMENT, when=may_any_be_pinned)
    add(note_parked_bodies, Phase.NAVIGATION, when=changes.may_any_park, is_first=True)


class ExternalChanges:
    """A change is only noted when it is made. `apply` deals with it before the next phase."""

    def __init__(self, world: PluginHost) -> None:
        self._store, self._agents, self._space = world.store, world.agents, world.space
        self._navigation, self._crowds = world.get(NavigationSystem), world.neighbours
        self._clock, self.pending = world.clock, world.add_resource(PendingChanges())
        self._immovables_found: int | None = None  # after which restore; None once a speed changes
        self._has_infinite_mass, self._masses_as_of = False, -1  # after which restore
        effects, hooks = world.agents.effects, world.hooks
        effects[Position.x.column] = effects[Position.y.column] = self._on_teleport
        effects[Body.radius.column] = self.displace
        effects[Body.speed.column] = self._on_new_speed
        effects[Body.mass.column] = self._on_new_mass
        effects[RULE], effects[Body.layer.column] = self._note, self._on_new_layer
        effects[Velocity.x.column] = partial(self._on_written_velocity, 1)
        effects[Velocity.y.column] = partial(self._on_written_velocity, 1j)
        checks = world.store.others.checks
        checks[Crate.x.column] = checks[Crate.y.column] = _refuse_to_move
        for moment in (hooks.on_agent_removed, hooks.on_added[Access], hooks.on_removed[Access]):
            moment.append(self._note)
        for kind in (Position, Body):
            hooks.on_added[kind].append(lambda _, row: self.displace(row))
        hooks.on_removed[Position].append(self._on_position_removed)
        hooks.on_added[Velocity].append(self._on_velocity_added)
        hooks.on_removed[Crate].append(lambda entity, _: self._space.obstacles.remove(entity))

    def displace(self, rows: int | Array, *_: object) -> None:
        """Mark bodies as placed or resized, so that they leave walls and replan."""
        self._agents[DISPLACED][rows], self._agents[_EVICTED][rows] = True, False
        self._note()

    def teleport(self, rows: int | Array, points: complex | Array) -> None:
        bodies_of(self._agents).at[rows] = points
        self._on_teleport(rows)

    def push(self, rows: int | Array, velocities: complex | Array) -> None:
        motion = self._agents[MOTION]
        motion["push"][rows] += velocities
        motion["push_total"][rows] += np.abs(velocities)

    def retry_depenetration(self) -> None:
        """Move stuck bodies clear of walls, now that one has gone or a door has opened."""
        agents = self._agents
        if len(rows := np.flatnonzero(agents[WEDGED] & ~agents[DISPLACED])):
            at = bodies_of(agents).at
            before = at[rows]
            self._depenetrate(rows)
            self.displace(rows[at[rows] != before])

    def on_terrain_changed(self, shape: BaseGeometry) -> None:
        """Move and slow bodies after a patch has come or gone: either may bar or open ground."""
        self._evict_from(shape)
        self.retry_depenetration()
        update_terrain_speed(self._agents, self._space)

    def clear_out_of(self, shape: BaseGeometry) -> None:
        """Move agents and crates off a wall or door that has just appeared."""
        space, obstacles = self._space, self._space.obstacles
        for crate in obstacles.crates_near(shape.bounds):
            outline = obstacles.shape(crate)
            if outline.intersection(shape).area > 0 and (shift := nearest_fit(space, outline)):
                obstacles.place(crate, obstacles.position(crate) + shift)
        self._evict_from(shape)

    def free_pinned_bodies(self, dt: float) -> None:
        """Move those who are inside a crate or a parked body, and are kept from sliding out."""
        if self._clock.tick % self._clock.ticks_in(_PIN_INTERVAL):
            return
        bodies, space = bodies_of(self._agents), self._space
        rows = np.empty_like(bodies.entities)
        for row in rows[: list_pinned(bodies, space.obstacles.index(), dt, rows)].tolist():
            at, radius, rule = bodies.at[row], bodies.body["radius"][row], space.rule_at(row)
            shapes = partial(space.obstacles.shapes_near, bodies.body["layer"][row])
            if bodies.body["mass"][row] == np.inf:
                shapes = partial(space.obstacles.crate_shapes_near)  # it is one of the others
            if (spot := nearest_room(space, at, radius, None, rule, obstacles_in=shapes)) != at:
                self._evict(row, spot)
        self.apply()

    def apply(self) -> None:
        """Deal with every change that has been noted."""
        if not self.pending.has_any:
            return
        agents = self._agents
        if len(self._space.rules.rules) > 1:
            self._adopt_rules()
        if len(rows := agents[DISPLACED].nonzero()[0]):
            self._navigation.restart_routes(rows, agents[_EVICTED][rows])
            self._depenetrate(rows)
            agents[DISPLACED][rows] = agents[_EVICTED][rows] = False
            agents[EYES]["has_looked"][rows] = False
            agents[STEERING]["nearest_gap"][rows] = 0
            update_facing(agents)
            self._crowds.invalidate()
            if self._space.has_terrain_speeds:
                update_terrain_speed(agents, self._space)
            self._has_infinite_mass |= np.inf in agents.column(Body.mass.column)[rows]
        # Usually nobody can be immovable, which spares a look at everyone.
        if (
            self._immovables_found != self._store.restores
            or len(self._space.obstacles.state.immovables)
            or self.may_any_park()
            or np.count_nonzero(agents.column(Body.speed.column)[rows]) < len(rows)
        ):
            self._space.obstacles.update_immovables()
            self._immovables_found = self._store.restores
        self.pending.has_any = False

    def may_any_park(self) -> bool:
        """Whether anyone may have infinite mass, and so be an obstacle whenever it is at rest."""
        if self._masses_as_of != self._store.restores:
            self._has_infinite_mass = np.inf in self._agents.column(Body.mass.column)
            self._masses_as_of = self._store.restores
        return self._has_infinite_mass

    def obstacles_once_applied(self) -> Obstacles:
        """The obstacles for a query, which sees immovable agents at once but applies nothing."""
        obstacles, may_differ = self._space.obstacles, self.pending.has_any or self.may_any_park()
        return obstacles.index_once_updated() if may_differ else obstacles.index()

    def _note(self, *_: object) -> None:
        self.pending.has_any = True
        self._crowds.invalidate()

    def _evict_from(self, shape: BaseGeometry) -> None:
        """Move those on it who no longer have room there, each going by its own rule."""
        bodies, space = bodies_of(self._agents), self._space
        at, radii = bodies.at, bodies.body["radius"]
        is_near = inside(at, padded(shape.bounds, radii.max(initial=0.0)))
        rows = np.flatnonzero(is_near & (bodies.entities != 0))
        rows = rows[shapely.distance(shape, shapely.points(as_pairs(at[rows]))) <= radii[rows]]
        for rule, some in space.by_rule(rows) if len(rows) else ():
            own = rows[some]
            spots = space.depenetrate(at[own], radii[own], space.walls_for(rule))
            for row in own[spots != at[own]].tolist():
                find = partial(nearest_room, space, at[row], radii[row], shape, rule)
                minds_crates = bool(space.obstacles.crates) and not rule.profile.flies
                crates = space.obstacles.crate_shapes_near
                spot = find(obstacles_in=crates) if minds_crates else at[row]
                self._evict(row, find() if spot == at[row] else spot)

    def _evict(self, row: int, spot: complex) -> None:
        """Move a body through no wish of the user's, so that it goes back to a place it keeps."""
        is_only_cause = self._agents[_EVICTED][row] or not self._agents[DISPLACED][row]
        bodies_of(self._agents).at[row] = spot
        self.displace(row)
        self._agents[_EVICTED][row] = is_only_cause

    def _adopt_rules(self) -> None:
        """Pass new rules on to the kernels. One that changes nothing here drops no route."""
        agents, rules = self._agents, self._space.rules
        given, motion = agents.column(RULE), agents[MOTION]
        rows = np.flatnonzero(given != motion["rule"])
        changed = rows[rules.canonical[given[rows]] != rules.canonical[motion["rule"][rows]]]
        agents[_EVICTED][changed[~agents[DISPLACED][changed]]] = agents[DISPLACED][changed] = True
        motion["rule"][rows], motion["flies"][rows] = given[rows], rules.flies[given[rows]]

    def _on_new_speed(self, *_: object) -> None:
        self._immovables_found = None
        self._note()

    def _on_new_mass(self, *_: object) -> None:
        self._masses_as_of = -1
        self._on_new_speed()

    def _on_new_layer(self, rows: int | Array, *_: object) -> None:
        self._agents[STEERING]["nearest_gap"][rows] = 0  # it has new neighbours
        self._note()

    def _on_teleport(self, rows: int | Array, *_: object) -> None:
        """A body that is put somewhere else leaves its pushes behind."""
        self._clear_pushes(rows)
        self.displace(rows)

    def _on_position_removed(self, entity: int, row: int) -> None:
        if entity in self._agents.row_of:
            self._clear_pushes(row)

    def _clear_pushes(self, rows: int | Array) -> None:
        motion = self._agents[MOTION]
        motion["push"][rows] = motion["push_total"][rows] = motion["has_written_velocity"][rows] = 0

    def _on_written_velocity(self, axis: complex, rows: int | Array, values: Any) -> None:
        """Movement owns the velocity, so an outside change to it becomes a push."""
        bodies = bodies_of(self._agents)
        bodies.motion["push"][rows] += (values - (bodies.velocity[rows] / axis).real) * axis
        bodies.motion["has_written_velocity"][rows] = True

    def _on_velocity_added(self, entity: int, row: int) -> None:
        bodies = bodies_of(self._agents)
        bodies.motion["push"][row] = bodies.velocity[row]
        bodies.motion["has_written_velocity"][row] = bodies.velocity[row] != 0

    def _depenetrate(self, rows: Array) -> None:
        """Bodies that were put too near a wall, or inside one, step out."""
        bodies = bodies_of(self._agents)
        at, radii = bodies.at[rows], bodies.body["radius"][rows]
        space, spots = self._space, at.copy()
        for rule, some in space.by_rule(rows):
            spots[some] = space.depenetrate(at[some], radii[some], space.walls_for(rule))
        is_stuck = ~np.isfinite(spots)
        for index in is_stuck.nonzero()[0].tolist():
            rule = space.rule_at(rows[index])
            spots[index] = nearest_room(space, at[index], radii[index], None, rule)
        bodies.at[rows], self._agents[WEDGED][rows] = spots, is_stuck & (spots == at)


def _refuse_to_move(values: object) -> None:
    raise FootfallError("a Crate is read only; to move it, assign to sim.obstacle(entity).position")
