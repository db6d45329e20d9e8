"""Doors with a `max_flow`: each tick, those whose turn it is get a pass for the threshold.

A pass has a speed, at which its holder gets there no sooner than is due. So crossings are spaced
alike at any tick rate, and unused time is never made up.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from footfall.components.body import MAX_SPEED, STEERING, Bodies
from footfall.components.doors import DOOR_WAITS, DoorTimes
from footfall.components.records import NOBODY, Array, Floats, Ints, Record, grown, record
from footfall.components.travel import Status, Travel, Waypoints
from footfall.systems.agents import BodyRow, body_row, walkers_of
from footfall.systems.doors.timing import resized
from footfall.systems.jit.compiled import entry, inline, kernel
from footfall.systems.navigation.moves import RouteBuffer
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.thresholds import HOLD_GAP, Thresholds, crossing, depth_past
from footfall.systems.spatial.vectors import dot, length, offset_from_segment

# Of the cap. People draw apart and bunch after a door, and a flow measured there has to keep to it.
_SHARE_USED = 0.975
_AT_THE_LINE = 0.05  # m
_LEAST_SPEED = 1e-9  # m/s of a pass, since one of 0 is none
_BLOCKED_AFTER = 0.5  # s of blocked time, at which it is asked whether a door is the cause
_PRESSING_RANGE = 3.0  # radii from a threshold, within which one may press on to it
_IN_USE_FOR = 5.0  # s after a turn that nobody has taken
_QUEUE_MOVES_WITHIN = 10.0  # s

# Someone who could cross a threshold in this tick.
_CANDIDATE = record(
    depth=np.float64,  # m past it
    since=np.int64,  # as in DOOR_WAITS
    entity=np.int64,
    row=np.int32,
    threshold=np.int32,
    rank=np.uint8,  # the lowest go first: those who mean to cross, and of those, who is at the line
)
_Candidates: TypeAlias = Annotated[Array, _CANDIDATE]
_UNWILLING, _NO_RANK = 2, 4


class DoorScene(NamedTuple):
    """What the kernels here are given for one tick."""

    bodies: Bodies
    travel: Travel
    steering: Annotated[Array, STEERING]
    waypoints: Waypoints
    thresholds: Thresholds
    tick: int
    dt: float


class DoorMeter:
    """Gives out passes before movement, and takes them back after it."""

    def __init__(self, world: PluginHost, times: DoorTimes) -> None:
        self._world, self._agents = world, world.agents
        self._times, self._room = times, np.zeros(0, _CANDIDATE)
        self._candidates = self._room  # held only within the movement phase

    def has_caps(self) -> bool:
        thresholds = self._world.space.geometry.thresholds
        return len(thresholds) > 0 and bool(thresholds["max_flow"].any())

    def has_candidates(self) -> int:
        return len(self._candidates)

    def give_passes(self, dt: float) -> None:
        scene, slots = self._scene(dt), len(self._world.space.geometry.doors)
        next_pass = self._times.next_pass = resized(self._times.next_pass, slots)
        room = self._room = grown(self._room, self._agents.size)
        near = room[: _list_candidates(scene, next_pass, self._agents[DOOR_WAITS], room)]
        if len(near):
            near = near[np.lexsort((near["entity"], near["since"], near["rank"]))]
            _give_passes(scene, next_pass.copy(), near)
        self._candidates = near

    def note_crossings(self, dt: float) -> None:
        near, self._candidates = self._candidates, self._candidates[:0]
        _take_passes(self._scene(dt), self._times.next_pass, self._agents[DOOR_WAITS], near)

    def _scene(self, dt: float) -> DoorScene:
        world = self._world
        ground = world.resource(RouteBuffer).waypoints, world.space.geometry.thresholds
        return DoorScene(*self._agents.bundle(walkers_of), *ground, world.clock.tick, dt)


@entry
def _list_candidates(scene: DoorScene, next_pass: Floats, waits: Ints, out: _Candidates) -> int:
    """List those near a capped threshold, and return how many. Those in its queue stay patient."""
    count = 0
    for row in range(len(waits)):
        body, candidate = body_row(scene.bodies, row), out[count]
        if body.entity == 0 or not _find_threshold(scene, body, row, candidate):
            waits[row] = 0
            is_pressing = scene.steering[row].press_timer > 0.0
            if is_pressing or scene.travel.progress[row].blocked_time > _BLOCKED_AFTER:
                _excuse_if_queuing(scene, next_pass, row)
            continue
        waits[row] = waits[row] or scene.tick + 1
        candidate.since, candidate.entity, candidate.row = waits[row], body.entity, row
        is_held = next_pass[scene.thresholds[candidate.threshold].door] > scene.tick * scene.dt
        if is_held and candidate.rank < _UNWILLING:
            _excuse(scene.travel.progress[row])
            scene.travel.progress[row].advanced = scene.tick  # which tells those behind it
        count += 1
    return count


@inline
def _find_threshold(scene: DoorScene, body: BodyRow, row: int, candidate: Record) -> bool:
    """Fill in the capped threshold that an agent has most claim to. False if none is in reach."""
    thresholds, steering = scene.thresholds, scene.steering[row]
    reach = (body.speed + length(body.push)) * scene.dt + 2.0 * HOLD_GAP
    way = (steering.heading if steering.yield_timer > 0.0 else scene.bodies.intent[row]) + body.push
    candidate.threshold, candidate.rank, nearest = NOBODY, _NO_RANK, math.inf
    for index in range(len(thresholds) if body.speed > 0.0 else 0):
        threshold = thresholds[index]
        depth = depth_past(threshold, body.at)
        if threshold.max_flow == 0.0 or abs(depth) > reach or (threshold.is_one_way and depth > 0):
            continue
        gap = length(offset_from_segment(body.at, threshold.a, threshold.b))
        is_closing = dot(way, threshold.forward) * (-1.0 if depth > 0.0 else 1.0) > 0.0
        is_willing = is_closing or (way == 0j and steering.crowded)  # or it would plug the door
        rank = (0 if is_willing else _UNWILLING) + (gap > _AT_THE_LINE)
        if gap <= reach and (rank < candidate.rank or (rank == candidate.rank and gap < nearest)):
            candidate.threshold, candidate.rank, candidate.depth, nearest = index, rank, depth, gap
    return bool(candidate.threshold != NOBODY)


@inline
def _excuse(progress: Record) -> None:
    progress.blocked_time = progress.stalled = 0.0


@kernel
def _excuse_if_queuing(scene: DoorScene, next_pass: Array, row: int) -> None:
    """Have one wait patiently, if it is in a crowd on its way to a door that is in use."""
    route, steering, behind = scene.travel.routes[row], scene.steering[row], scene.bodies.at[row]
    is_moving = (scene.tick - steering.group_progress_tick) * scene.dt < _QUEUE_MOVES_WITHIN
    if not (is_moving and scene.travel.orders[row].status == Status.MOVING):
        return
    for leg in scene.waypoints[route.cursor : route.last]:
        for threshold in scene.thresholds:
            is_capped = threshold.max_flow > 0.0 and not leg.is_link
            if is_capped and crossing(threshold, behind, leg.at) != 0:
                _wait_for(scene, threshold, next_pass[threshold.door], row)
        behind = leg.at


@inline
def _wait_for(scene: DoorScene, threshold: Record, next_pass: float, row: int) -> None:
    """Keep one from giving up or pressing. A crowd that presses packs into an arch."""
    now, body, steering = scene.tick * scene.dt, body_row(scene.bodies, row), scene.steering[row]
    if next_pass > now:
        _excuse(scene.travel.progress[row])
    gap = length(offset_from_segment(body.at, threshold.a, threshold.b))
    if next_pass > max(now - _IN_USE_FOR, 0.0) and gap > _PRESSING_RANGE * body.radius:
        steering.press_timer = steering.hindered_time = 0.0


@entry
def _give_passes(scene: DoorScene, due: Floats, candidates: _Candidates) -> None:
    """Give passes in order, for as long as a door has turns in this tick. `due` is scratch."""
    now = scene.tick * scene.dt
    for candidate in candidates:
        threshold, steering = scene.thresholds[candidate.threshold], scene.steering[candidate.row]
        delay = max(due[threshold.door] - now, 0.0)
        if delay < scene.dt:
            speed = min(abs(candidate.depth) / delay, MAX_SPEED) if delay > 0.0 else MAX_SPEED
            steering.pass_door, speed = threshold.door, max(speed, _LEAST_SPEED)
            steering.pass_speed = -speed if candidate.depth > 0.0 else speed
            due[threshold.door] = now + delay + _headway(threshold)


@entry
def _take_passes(scene: DoorScene, next_pass: Floats, waits: Ints, candidates: _Candidates) -> None:
    """Put off a door's next turn for each who has crossed. One who has not lets others try."""
    for candidate in candidates:
        row, threshold = candidate.row, scene.thresholds[candidate.threshold]
        if scene.steering[row].pass_speed == 0.0:
            continue
        before, after = candidate.depth, depth_past(threshold, scene.bodies.at[row])
        if (before > 0.0) != (after > 0.0):
            time = (scene.tick + before / (before - after)) * scene.dt
            next_pass[threshold.door] = max(next_pass[threshold.door], time) + _headway(threshold)
        scene.steering[row].pass_door, scene.steering[row].pass_speed = 0, 0.0
        waits[row] = scene.tick + 2


@inline
def _headway(threshold: Record) -> float:
    """Seconds from one crossing to the next."""
    return float(1.0 / (_SHARE_USED * threshold.max_flow))
