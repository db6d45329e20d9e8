"""The rules of the colony: its building, its people's days, and the raids."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from shapely import box

from footfall.components import Access, Columns, Look, Team, Vision
from footfall.game import Agent, Group, Level, Simulation, Thing

Tile = tuple[int, int]
WIDTH, HEIGHT = 72, 50  # m
PLOTS = list(product((19, 28, 37, 46), (13, 22, 31)))  # the corners of huts 7 m by 6
BEDS = [(x + across, y + 4.4) for x, y in PLOTS for across in (1.6, 3.5, 5.4)]
COLOURS = {"wall": "#9fb4d0", "floor": "#8a7a5a", "door": "gold"}
BOW_RANGE, ARROW_SPEED, RELOAD = 12.0, 25.0, 2.0  # m; m/s; s
FATAL = 3  # wounds
RAIDS, RAID_LENGTH = 2, 45.0  # s


class Needs(Columns):
    """A colonist's. Each grows with time, and has to be seen to at 1."""

    hunger: float = 0.0
    tiredness: float = 0.0


class Wounds(Columns):
    count: int = 0


class Log(Columns): ...


class Berries(Columns): ...


class Claimed(Columns): ...


class Raider(Columns): ...


@dataclass
class Blueprint:
    kind: str


@dataclass
class WorkDone:
    """An event: the work on a blueprint is done."""

    blueprint: Thing


@dataclass
class Village:
    marked: dict[Tile, str] = field(default_factory=dict)
    tool: str = "wall"  # what the player marks
    built: int = 0
    meals: int = 0
    raids: int = 0


def with_places(level: Level) -> Level:
    level.add_marker("village", box(17, 11, 55, 39))
    level.add_marker("wilds", box(2, 2, 70, 48) - box(14, 8, 58, 42))
    level.add_marker("pass", box(0, 18, 2, 32))
    return level


def valley() -> Level:
    level, rng = with_places(Level(WIDTH, HEIGHT)), np.random.default_rng(5)
    for rock in product((6, 12, 60, 66), range(7, 47, 6)):
        level.add_box(rng.normal(rock, 0.7), (1.2, 2.2), rng.uniform(-30, 30))
    return level


# Building


def mark(sim: Simulation, kind: str, tiles: Iterable[Tile]) -> None:
    """Put a blueprint on each of the tiles that has had none."""
    marked = sim.resource(Village).marked
    free = [(x, y) for x, y in tiles if 2 <= x < WIDTH and 0 <= y < HEIGHT and (x, y) not in marked]
    marked |= dict.fromkeys(free, kind)
    sim.place_many(np.add(free, 0.5), Blueprint(kind), Look(COLOURS[kind]))


def mark_hut(sim: Simulation, x: int, y: int) -> None:
    mark(sim, "door", [(x + 3, y)])
    mark(sim, "floor", product(range(x + 1, x + 6), range(y + 1, y + 5)))
    mark(sim, "wall", product(range(x, x + 7), range(y, y + 6)))


def build(sim: Simulation, done: WorkDone) -> Any:
    """It is called as a tick ends, so that one update of the routes serves all who ask next.

    It gives the new wall or door, or None for a floor.
    """
    kind, (x, y) = done.blueprint.component(Blueprint).kind, done.blueprint.position
    tile, village = box(x - 0.5, y - 0.5, x + 0.5, y + 0.5), sim.resource(Village)
    name, village.built = f"door {village.built}", village.built + 1
    if kind == "floor":
        sim.add_terrain(tile, cost=1, name="floor", speed=1.2)
        return None
    if kind == "wall":
        return sim.add_wall(tile)
    return sim.add_door(name, tile, open=False, key="colony", automatic=True)


# A colonist's day


def kit(needs: Needs) -> tuple[object, ...]:
    return needs, Wounds(), Team("blue"), Access(keys="colony"), Vision(BOW_RANGE + 2, only="red")


async def fetch(me: Agent, sim: Simulation, kind: type) -> Thing | None:
    """Claim the nearest thing of a kind on foot, and pick it up."""
    if thing := me.nearest(sim.things(kind, without=Claimed), by="walk"):
        thing.add(Claimed())
        try:
            if (await me.go_to(thing, within=0.5)).status == "arrived":
                me.carry(thing)
        finally:  # also if it is called away, or killed
            if not me.carrying:
                thing.discard(Claimed)
    return me.carrying


def put_down(me: Agent) -> None:
    if thing := me.drop():
        thing.discard(Claimed)


def use_up(me: Agent, sim: Simulation, thing: Thing) -> None:
    """Have a carried thing grow again in the wilds."""
    put_down(me)
    thing.position = sim.random_points(1, "wilds")[0]


async def work(me: Agent, sim: Simulation, blueprint: Thing) -> None:
    blueprint.add(Claimed())
    try:
        log = await fetch(me, sim, Log)
        if log and (await me.go_to(blueprint, within=1.2)).status == "arrived":
            await me.wait(2)
            use_up(me, sim, log)
            sim.emit(WorkDone(blueprint))
            sim.remove(blueprint)
    finally:
        put_down(me)
        if blueprint.alive:
            blueprint.discard(Claimed)


async def daily_life(me: Agent, sim: Simulation) -> None:
    needs, beds = me.component(Needs), sim.services[0]
    while True:
        await me.wait(sim.rng.uniform(0, 1))
        if needs.hunger >= 1 and (berries := await fetch(me, sim, Berries)):
            use_up(me, sim, berries)
            sim.resource(Village).meals += 1
            needs.hunger = 0
            await me.wait(3)
        elif needs.tiredness >= 1 and await me.use(beds, seconds=15):
            needs.tiredness, me.component(Wounds).count = 0, 0
        elif blueprint := me.nearest(sim.things(Blueprint, without=Claimed), by="walk"):
            await work(me, sim, blueprint)
        else:
            await me.first(me.wander(within="village", pause=4), me.wait(8))


async def colonist(me: Agent, sim: Simulation) -> None:
    await me.wait(sim.rng.uniform(0, 1))
    while True:
        await me.first(daily_life(me, sim), me.next_event("spotted"))
        x, y = sim.rng.choice(PLOTS)
        await me.go_to(box(x + 1.5, y + 1.5, x + 5.5, y + 3.5))
        while raider := me.nearest(sim.group(Raider), within=BOW_RANGE * 2):
            await me.hide(raider, within=4)  # the hut may have no walls yet
            await me.wait(sim.rng.uniform(1, 2))


async def guard(me: Agent, sim: Simulation) -> None:
    if me not in sim.group(Look):
        me.add(Look("white"))
    while True:
        await me.first(daily_life(me, sim), sim.next_event("spotted"))  # by anyone
        await me.wait(sim.rng.uniform(0, 1))
        while raiders := sim.group(Raider):
            await fight(me, sim, raiders)


# Raids


async def fight(me: Agent, sim: Simulation, foes: Group) -> None:
    """Shoot at the nearest foe in view and reload behind cover; or else close in on one."""
    in_view = partial(me.nearest, foes, within=BOW_RANGE, visible=True)
    if foe := in_view():
        me.look_at(foe.position)
        await me.wait(0.4)
        way = np.subtract(foe.position, me.position) + sim.rng.normal(0, 0.3, 2)
        sim.shoot(me, ARROW_SPEED * way / np.linalg.norm(way), range=BOW_RANGE + 3)
        me.look_at(None)
        await me.hide(foe.position, within=4)
        await me.wait(RELOAD)
    elif foe := me.nearest(foes, by="walk"):
        await me.go_to(foe).until(in_view, timeout=3)
    else:
        await me.wait(1)


async def raider(me: Agent, sim: Simulation, until: float) -> None:
    while sim.time < until:
        await fight(me, sim, sim.group(Needs))
    await me.go_to("pass")
    sim.remove(me)


def call_raiders(sim: Simulation, count: int) -> Group:
    band = sim.spawn_many(
        sim.random_points(count, "pass"), Team("red"), Raider(), Wounds(), speed=2
    )
    band.start(raider, sim, sim.time + RAID_LENGTH)
    return band


async def raids(sim: Simulation, raiders: int, lull: float) -> None:
    village, band = sim.resource(Village), sim.group(Raider)
    while village.raids < RAIDS:
        await sim.wait(lull)
        call_raiders(sim, raiders)
        await sim.wait_until(lambda: len(band) == 0)
        village.raids += 1


def grow_needs(sim: Simulation, dt: float) -> None:
    with sim.columns(Needs) as (needs,):
        needs.hunger += dt / 100
        needs.tiredness += dt / 160


def wound(sim: Simulation, dt: float) -> None:
    if len(struck := sim.events("hit").other):
        with sim.columns(Wounds) as (wounds,):
            np.add.at(wounds.count, wounds.index(struck[wounds.has(struck)]), 1)
        sim.remove(sim.group(Wounds)[wounds.count >= FATAL])
