"""Keeps the poses of those that have a sheet or flip, and when their animations began.

A pose depends on the one before, so that it does not flicker. That makes it state, which a replay
and a restored run share. A frame brings a copy up to date, since a command may have turned someone.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Annotated, TypeAlias

import numpy as np

from footfall.components import Crate, Doorway, Look
from footfall.components.body import MOTION, Bodies, bodies_of
from footfall.components.looks import ANIMATION, FLIP, STYLES
from footfall.components.poses import ACTIVE, SECTOR_MIDDLES, SECTORS
from footfall.components.records import NOBODY, Array, Ints, Points, Record, joined, put_records
from footfall.components.store import Store
from footfall.components.tables import Rows
from footfall.components.things import ThingTables, tables_of
from footfall.systems.jit.compiled import entry, inline
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Clock, Phase
from footfall.systems.spatial.vectors import TOLERANCE, cross, dot, square, unit

_Styles: TypeAlias = Annotated[Array, STYLES]
_Motions: TypeAlias = Annotated[Array, MOTION]

_HALF_SECTOR, _SLACK = 180 / SECTORS, 10.0  # degrees; it keeps its sector until that far outside
_WITHIN = round(math.cos(math.radians(_HALF_SECTOR + 0.01)), 9)
_NEARLY_WITHIN = round(math.cos(math.radians(_HALF_SECTOR + _SLACK)), 9)
_LEAST_PACE, _LEAST_SHARE = 0.1, 0.1  # m/s, or this much of a slow body's speed, counts as moving
_LONGEST_DOUBT = 0.2  # s for which it is shoved before it walks, or held up before it stands
_LONG_AGO = -(2**30)  # ticks


def install(world: PluginHost) -> None:
    agents, others = world.store.agents, world.store.others

    def update_poses(dt: float) -> None:
        if agents.has_made(STYLES):
            _pose_agents(agents[STYLES], bodies_of(agents), SECTOR_MIDDLES, dt)
        if others.has_made(STYLES):
            _pose_things(others[STYLES], tables_of(others), agents[MOTION], SECTOR_MIDDLES)
            if len(rows := others.select((Doorway, Look)).rows):
                put_records(others[STYLES], rows, door_styles(world))
            if len(rows := others.select((Crate, Look)).rows):
                _rest_crates(others[STYLES], rows, dt)

    def note_shoves(rows: Array, steps: Array) -> None:
        if others.has_made(STYLES):
            _pose_crates(others[STYLES], rows, steps, SECTOR_MIDDLES)

    has_styles = partial(_has_styles, world.store)
    world.add_system(update_poses, Phase.MOVEMENT, when=has_styles, needs=has_styles)
    world.space.obstacles.on_shoved.append(note_shoves)
    world.hooks.on_changed.append(partial(_clear_unused_styles, world.store))
    for home in (agents, others):
        home.effects[ANIMATION] = partial(_note_start, world.clock, home)


def _has_styles(store: Store) -> bool:
    return store.agents.has_made(STYLES) or store.others.has_made(STYLES)


def _clear_unused_styles(store: Store, entities: Sequence[int]) -> None:
    for entity in entities if _has_styles(store) else ():
        home = store.rows_of(entity)
        if home.has_made(STYLES) and not home.has(Look)[row := home.row_of[entity]]:
            home.clear(STYLES, row)


def _note_start(clock: Clock, home: Rows, rows: int | Array, animation: int) -> None:
    if animation:
        since, is_new = home[STYLES]["since"], home.column(ANIMATION)[rows] != animation
        since[rows] = np.where(is_new, clock.tick, since[rows])


def agent_poses(world: PluginHost) -> Array | None:
    """Each agent's pose now, in order of entity; or None if none has one."""
    if not (agents := world.agents).has_made(STYLES):
        return None
    styles = joined([agents[STYLES]])
    _pose_agents(styles, bodies_of(agents), SECTOR_MIDDLES, 0.0)
    return np.asarray(styles["pose"].take(agents.everyone().rows))


def thing_styles(world: PluginHost, rows: Array) -> Array:
    """Some things' records of `STYLES`, with their poses now."""
    others, motions = world.store.others, world.agents[MOTION]
    styles = others[STYLES].take(rows)
    _pose_copies(styles, rows, tables_of(others), motions, SECTOR_MIDDLES)
    return styles


def door_styles(world: PluginHost) -> Array:
    """The same for the doors that have a look, in order of entity."""
    others, is_open = world.store.others, world.space.door_is_open
    rows, entities, _ = others.select((Doorway, Look))
    names = (world.components_of(it)[Doorway].name for it in entities.tolist())
    styles, are_open = others[STYLES].take(rows), np.fromiter(map(is_open.get, names), np.bool_)
    poses = (1 + ACTIVE * are_open) * (styles["sheet"] != 0)
    has_swung = (poses != styles["pose"]) & (styles["animation"] == 0)
    styles["since"][has_swung] = np.where(styles["pose"][has_swung], world.clock.tick, _LONG_AGO)
    styles["pose"] = poses
    return styles


@entry
def _pose_agents(styles: _Styles, bodies: Bodies, middles: Points, dt: float) -> None:
    for row in range(len(styles)):
        style, motion = styles[row], bodies.motion[row]
        if not _has_pose(style):
            continue
        least = min(_LEAST_PACE, _LEAST_SHARE * bodies.body[row].speed)
        is_moving, is_walking = square(bodies.velocity[row]) > least * least, style.pose >= ACTIVE
        means_to = bodies.intent[row] != 0j or motion.has_written_velocity
        style.doubt = style.doubt + dt if is_moving != is_walking else 0.0
        if is_moving == means_to or style.doubt > _LONGEST_DOUBT:
            is_walking, style.doubt = is_moving, 0.0
        style.pose = _sector(middles, style.pose % ACTIVE, motion.facing) + ACTIVE * is_walking


@entry
def _pose_things(styles: _Styles, things: ThingTables, motions: _Motions, middles: Points) -> None:
    for row in range(len(styles)):
        if things.is_thing[row] and _has_pose(styles[row]):
            _pose_thing(styles[row], row, things, motions, middles)


@entry
def _pose_copies(
    styles: _Styles, rows: Ints, things: ThingTables, motions: _Motions, middles: Points
) -> None:
    for index in range(len(rows)):
        if _has_pose(styles[index]):
            _pose_thing(styles[index], rows[index], things, motions, middles)


@entry
def _pose_crates(styles: _Styles, rows: Ints, steps: Points, middles: Points) -> None:
    for index in range(len(rows)):
        style = styles[rows[index]]
        if _has_pose(style) and square(steps[index]) > TOLERANCE * TOLERANCE:
            style.pose = _sector(middles, style.pose % ACTIVE, unit(steps[index])) + ACTIVE
            style.doubt = 0.0


@entry
def _rest_crates(styles: _Styles, rows: Ints, dt: float) -> None:
    """Shoves come in fits and starts, so a crate stands only when it has had none for a while."""
    for row in rows:
        style = styles[row]
        if style.doubt > _LONGEST_DOUBT:
            style.pose, style.doubt = style.pose % ACTIVE, 0.0
        elif style.pose >= ACTIVE:
            style.doubt += dt


@inline
def _pose_thing(
    style: Record, row: int, things: ThingTables, motions: Array, middles: Array
) -> None:
    """A thing faces the way that it last moved, or that its carrier faces."""
    carrier, velocity = things.carriers[row].row, things.velocity[row]
    way = unit(velocity) if carrier == NOBODY else motions[carrier].facing
    is_moving = carrier == NOBODY and velocity != 0j
    style.pose = _sector(middles, style.pose % ACTIVE, way) + ACTIVE * is_moving


@inline
def _has_pose(style: Record) -> bool:
    return bool(style.sheet != 0 or style.turn == FLIP)


@inline
def _sector(middles: Array, sector: int, way: complex) -> int:
    """The first sector, going round from this one, that is near enough to a unit vector."""
    if way == 0j:
        return sector
    least, found = _NEARLY_WITHIN if sector else _WITHIN, max(sector, 1)
    step = 1 if cross(middles[found], way) >= 0.0 else SECTORS - 1
    for _ in range(SECTORS):
        if dot(middles[found], way) >= least:
            break
        found = (found - 1 + step) % SECTORS + 1
    return found
