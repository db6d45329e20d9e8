"""The movement system, and the stages of its tick: load, plan steps, solve contacts, step."""

import math
from functools import partial

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.records import Record, new_named_tuple, touch
from footfall.components.tables import Rows
from footfall.components.teams import TEAM_NUMBERS, Hostility
from footfall.components.travel import PROGRESS, travel_of
from footfall.systems.agents import SleepMask, WalkingModels, walkers_of
from footfall.systems.jit.compiled import LOOK_AHEAD, entry, inline, kernel, prefetch
from footfall.systems.jit.workers import PerWorker
from footfall.systems.movement import right_of_way
from footfall.systems.movement.avoidance import avoid, bearing_right, update_keep_right
from footfall.systems.movement.buffers import MovementScene, Scratch, clear_plan, new_buffers
from footfall.systems.movement.contact_solver import (
    safe_step,
    safe_step_in_formation,
    solve_contacts,
)
from footfall.systems.movement.facing import face_motion, turn_to_walk, update_facing
from footfall.systems.movement.group_arrival import may_settle
from footfall.systems.movement.link_traversal import take_links
from footfall.systems.movement.neighbours import MARGIN, NEAR, find_neighbours, scan_neighbours
from footfall.systems.movement.sleep import list_awake, load_movers
from footfall.systems.movement.walls_and_crates import push_crates, slide_step
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.per_agent_geometry import CollisionWorld
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.terrain import read_values
from footfall.systems.spatial.vectors import capped, length, square

LOAD, LIST, CHOOSE, SOLVE, STEP = (1 << stage for stage in range(5))
_EVERY_STAGE = LOAD | LIST | CHOOSE | SOLVE | STEP
_PLANS_PER_THREAD, _COPIES_PER_THREAD = 300, 2500
_AT_LINK = PROGRESS, "at_link"
_NO_TEAMS = np.zeros(0, np.int64)
_FAR_AHEAD = 256  # agents: a few strips of the crowd, so that their neighbours are at hand too
_LONGEST_SUBSTEP = 1.5  # times the one that a walking model asks for
_PUSH_HALF_LIFE = 0.2  # s
_SLOWEST_PUSH = 0.01  # m/s; a push that has died down to this is over
# Of a written speed. Reaching it exactly would make the next write look like no change.
_NEARLY_ALL = 1 - 1e-9


class MovementSystem:
    """Moves crates and then agents, takes agents through links, and turns those that aim."""

    def __init__(self, world: PluginHost) -> None:
        self._agents, self._space, self._crowds = world.agents, world.space, world.neighbours
        self._clock, self._workers = world.clock, world.workers
        self._sleep_mask, self._models = world.get(SleepMask), world.get(WalkingModels)
        self._before_substep, self._hostility = (
            world.hooks.before_substep,
            world.resource(Hostility),
        )
        self._seen: CollisionWorld | None = None  # in the last scene
        self._has_terrain_speeds = self._has_links = False  # in that
        self._allocate(0)

    def update(self, dt: float) -> None:
        agents, space = self._agents, self._space
        if not agents.row_of:
            return
        if space.obstacles.state.crates:
            self._move_crates(dt)
        scene = self._scene(dt)
        if dt > _LONGEST_SUBSTEP * self._models.substep:
            scene = self._move_in_substeps(dt, round(dt / self._models.substep))
        elif self._models.steerers or agents.size >= 2 * _PLANS_PER_THREAD:
            self._move_in_stages(scene)
        else:
            run_stages(scene, _EVERY_STAGE, self._scratch[0], 0, agents.size)
        if self._has_links and len(ready := agents.column(_AT_LINK).nonzero()[0]):
            waited = np.lexsort((scene.bodies.entities[ready], agents[PROGRESS]["advanced"][ready]))
            if take_links(scene, ready[waited]):  # whoever has waited longest first
                scene.steering["nearest_gap"] = 0  # anyone may have a new neighbour
                self._sleep_mask.forget()
        update_facing(agents, None, dt)
        if self._has_terrain_speeds:
            update_terrain_speed(agents, space)
        self._crowds.invalidate()

    def prewarm(self) -> None:
        """Allocate the buffers for all agents now, so that the next tick does not have to."""
        if self._capacity < self._agents.size:
            scene = self._scene(1 / self._clock.rate)
            touch(scene.movers, scene.plans, scene.neighbours)

    def _move_in_substeps(self, dt: float, count: int) -> MovementScene:
        """Walk a long tick in several steps, and leave each velocity at its mean over them."""
        bodies = bodies_of(self._agents)
        starts = bodies.at.copy()
        for index in range(count):
            for hook in self._before_substep:
                hook(dt / count)
            self._move_in_stages(scene := self._scene(dt, count, index))
            self._crowds.invalidate()
        bodies.velocity[:] = (bodies.at - starts) * (1.0 / dt)
        self._sleep_mask.forget()  # some who moved have since fallen asleep
        return scene

    def _move_in_stages(self, scene: MovementScene) -> None:
        """Run each stage in a call of its own, shared among threads where it can be."""
        share, rows, scratch = self._workers.share, self._agents.size, self._scratch
        share(run_stages, (scene, LOAD), rows, _COPIES_PER_THREAD, scene.is_asleep, scratch)
        awake = run_stages(scene, LIST, scratch[0], 0, rows)
        for number, steer in self._models.steerers:
            steer(scene, number, awake)
        share(run_stages, (scene, CHOOSE), awake, _PLANS_PER_THREAD, None, scratch)
        run_stages(scene, SOLVE, scratch[0], 0, awake)
        share(run_stages, (scene, STEP), rows, _COPIES_PER_THREAD, scene.is_asleep, scratch)

    def _allocate(self, rows: int) -> None:
        self._buffers, self._capacity = new_buffers(rows), rows
        self._scratch = PerWorker(partial(Scratch.for_rows, rows))
        self._sleep_mask.forget()  # a sleeper's mover is in the old buffers

    def _scene(self, dt: float, substeps: int = 1, index: int = 0) -> MovementScene:
        """A step's scene, without whatever a change of walls or crates has made stale."""
        agents, world, seen = self._agents, self._space.collision_world, self._seen
        if self._capacity < agents.size:
            self._allocate(agents.size + agents.size // 2)
        if seen is None or world.obstacles is not seen.obstacles:
            self._sleep_mask.forget()
        self._models.refresh()
        solids = world.walls, world.terrain, world.obstacles, world.thresholds
        state = self._sleep_mask.mask(), self._crowds.index(), *solids
        tick, step = self._clock.tick, dt / substeps
        timing = step, dt, tick, tick * substeps + index, self._models.scan_periods(step)
        hostile = self._hostility.pairs
        traits = *self._models.tables, agents[TEAM_NUMBERS] if len(hostile) else _NO_TEAMS, hostile
        fields = agents.bundle(walkers_of) + traits + state + timing + self._buffers
        scene: MovementScene = new_named_tuple(MovementScene, fields)
        if seen is None or world.walls is not seen.walls:
            scene.free_discs["radius"], self._has_terrain_speeds = 0, self._space.has_terrain_speeds
            self._has_links = len(self._space.geometry.links) > 0
        self._seen = world
        return scene

    def _move_crates(self, dt: float) -> None:
        travel, before = travel_of(self._agents), self._space.obstacles.index().table
        rows = (travel.progress["shoving"] | travel.orders["is_driven"]).nonzero()[0]
        if len(rows) or np.count_nonzero(before["shove"]):
            table = before.copy()
            push_crates(self._scene(dt), table, rows, self._scratch[0])
            if not (table == before).all():
                self._space.obstacles.take_moves(table)


def update_terrain_speed(agents: Rows, space: Space) -> None:
    """Set each agent's speed factor from the terrain where it stands."""
    bodies, terrain_speeds = bodies_of(agents), np.ones(agents.size)
    if space.has_terrain_speeds:
        read_values(space.geometry.surface.terrain_speeds.hashed, bodies.at, terrain_speeds)
        terrain_speeds[bodies.motion["flies"] | (bodies.entities == 0)] = 1.0
    bodies.motion["terrain_speed"] = terrain_speeds


@entry
def run_stages(scene: MovementScene, stages: int, scratch: Scratch, first: int, last: int) -> int:
    """Run the stages whose bits are set, so that a small world needs only one call.

    Returns how many are awake, if it lists them. `first` and `last` are rows for LOAD and STEP,
    and places in that list for the others.
    """
    awake = last
    if stages & LOAD:
        load_movers(scene, first, last)
    if stages & LIST:
        awake = list_awake(scene)
    if stages & CHOOSE:
        _plan_steps(scene, scratch, first, awake)
    if stages & SOLVE:
        solve_contacts(scene, scratch, awake)
    if stages & STEP:
        fade = math.exp(-math.log(2.0) * scene.dt / _PUSH_HALF_LIFE)
        for row in range(first, last):
            if not scene.is_asleep[row]:
                _take_step(scene, scene.movers[row], scene.plans[row].step, fade)
    return awake


@kernel
def _plan_steps(scene: MovementScene, scratch: Scratch, first: int, last: int) -> None:
    for index in range(first, last):
        row, ahead = scene.awake[index], scene.awake[min(index + LOOK_AHEAD, last - 1)]
        prefetch(scene.movers[scene.awake[min(index + _FAR_AHEAD, last - 1)]])
        prefetch(scene.steering[ahead])
        prefetch(scene.plans[ahead])
        prefetch(scene.free_discs[ahead])
        if scene.movers[ahead].scans:
            prefetch(scene.travel.orders[ahead])
        _plan_step(scene, row, scratch)
        scene.in_solver[row] = scene.plans[row].near > 0


@inline
def _plan_step(scene: MovementScene, row: int, scratch: Scratch) -> None:
    """Write the step that an agent would take if it touched nobody."""
    me, plan, steering = scene.movers[row], scene.plans[row], scene.steering[row]
    gaps, dt = scratch.gaps, scene.dt
    clear_plan(plan)
    if me.speed == 0.0:
        steering.moves_inward = False
        if steering.nearest_gap == 0.0:  # it may have been put down on a sleeper
            plan.near = find_neighbours(scene, row, 0.0, scratch)  # so the solver wakes those
            steering.nearest_gap = 0.0 if plan.near > 0 and gaps[0] < -MARGIN else MARGIN
        return
    scans = me.scans or steering.nearest_gap == 0.0
    scan_neighbours(scene, row, scans, scratch)
    right_of_way.flag_neighbours(scene, row, gaps, scans)
    if scans or scene.dt == scene.tick_length:  # navigation hears only what the last substep says
        steering.may_settle = scans and steering.by_settled and may_settle(scene, me, scratch)
    velocity = _choose_velocity(scene, row, scans, scratch)
    is_hindered = right_of_way.is_hindered(scene, row, velocity, gaps)
    right_of_way.update_stall_timers(me, steering, is_hindered, dt)
    if me.has_turn_rate:
        velocity = turn_to_walk(scene, me, velocity)
    if me.acceleration > 0.0:
        before = steering.own_velocity
        velocity = before + capped(velocity - before, me.acceleration * dt)
    steering.own_velocity = velocity
    push = _limit_push(scene, me, velocity) if me.is_pushed else 0j
    step, plan.max_step = (velocity + push) * dt, me.speed * dt
    if plan.touching > 0:
        safe = safe_step(me, gaps[0])
        if safe < plan.max_step and scene.travel.orders[row].in_formation:
            safe = safe_step_in_formation(scene, me, gaps)
        step, plan.max_step = capped(step, safe), min(plan.max_step, safe)
    if step != 0j or len(scene.obstacles.table):
        plan.step = slide_step(scene, me, step, scratch.limits)


@inline
def _choose_velocity(scene: MovementScene, row: int, scans: bool, scratch: Scratch) -> complex:
    """The velocity with which it makes way, presses ahead, or steers round the others."""
    me, steering = scene.movers[row], scene.steering[row]
    traits = scene.traits[me.model]
    if traits.steers or not me.avoids:
        steering.keep_right = 0.0
    elif scans and me.is_walking:
        update_keep_right(scene, row, scratch.gaps)
    keep_right = steering.keep_right
    wanted: complex = bearing_right(scene, me, keep_right) if keep_right > 0.0 else me.wanted
    right_of_way.update_right_of_way(scene, row, wanted, scratch.gaps)
    if steering.yield_timer > 0.0:
        # One at rest steps aside, and does not leap.
        speed = me.speed if me.is_walking else min(me.speed, max(me.radius, NEAR) / scene.dt)
        return complex(steering.heading * min(speed, traits.nudge_speed))
    if steering.press_timer > 0.0:
        return capped(wanted, traits.nudge_speed)
    if traits.steers:
        return complex(wanted * (1.0 + steering.deflection))
    if not me.is_walking or me.is_driven:
        return wanted
    if scans:
        is_alone = scene.plans[row].count == 0
        steering.deflection = 0j if is_alone else avoid(scene, row, wanted, scratch.limits) - wanted
    return capped(wanted + steering.deflection, me.speed) if steering.deflection != 0j else wanted


@inline
def _limit_push(scene: MovementScene, me: Record, own: complex) -> complex:
    """Update and return the push to add to an agent's `own` velocity.

    A write to `Velocity` pushes by the difference, which walls and crowds can keep open for ever.
    So the push is cut to what gives the written speed.
    """
    motion = scene.bodies.motion[me.row]
    if me.mass == math.inf:
        motion.push = 0j
    elif motion.has_written_velocity:
        written, total = scene.bodies.velocity[me.row], own + motion.push
        # An axis that was not written still holds last tick's jostling, which earns it no speed.
        x, y = min(abs(written.real), abs(total.real)), min(abs(written.imag), abs(total.imag))
        most = max(length(complex(x, y)) * _NEARLY_ALL + motion.push_total, length(own))
        if length(total) > most:
            motion.push = capped(total, most) - own
    return complex(motion.push)


@inline
def _take_step(scene: MovementScene, me: Record, step: complex, fade: float) -> None:
    """Write an agent's new position, velocity and facing, and scale its push by `fade`."""
    bodies, steering = scene.bodies, scene.steering[me.row]
    motion, velocity = bodies.motion[me.row], step * (1.0 / scene.dt)
    if me.speed == 0.0:
        _limit_push(scene, me, 0j)  # it planned no step, but its push must not build up either
    motion.has_written_velocity, motion.push_total = False, 0.0  # a write holds for one step
    bodies.at[me.row], bodies.velocity[me.row] = me.at + step, velocity
    motion.walked += length(step)
    motion.push = motion.push * fade if square(motion.push) > _SLOWEST_PUSH**2 else 0j
    if (me.wanted != 0j or motion.faces_target) and not (motion.faces_aim or me.has_turn_rate):
        face_motion(scene, me, velocity)
    if me.acceleration > 0.0 and motion.push == 0j:
        # It keeps no momentum that a wall or a crowd has stopped.
        steering.own_velocity = capped(velocity, length(steering.own_velocity))
