"""The rules of the battle: how the armies are drawn up, advance, strike and break."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from footfall.components import Columns, Look, Team, Velocity, Vision
from footfall.game import Group, Level, Simulation

SIGHT, SPEAR, BOW = 20.0, 1.4, 18.0  # m
CHARGE, STRIDE, LOOK_AHEAD = 3.5, 8.0, 1.6  # m: to an enemy; of an order; to a friend in the way
THRUST, RELOAD, ARROW_SPEED = 1.5, 5.0, 25.0  # s; s; m/s
BREAKING_POINT = 0.3  # of `War.size`: an army that is down to so many has lost
SQUADS = 16  # in a large army. One squad acts in each tick, so that no tick is long
COLORS = {"blue": ("royalblue", "lightskyblue"), "red": ("crimson", "lightsalmon")}


class Soldier(Columns):
    health: int = 10  # a blow or an arrow takes 1
    reach: float = SPEAR
    ready_at: float = 0.0  # s
    has_orders: bool = False  # from the player, until he has carried them out


@dataclass
class Side:
    name: str
    men: Group
    fog: Any
    attacks: bool  # or else it stands guard


@dataclass
class War:
    armies: list[Side]
    size: int
    chosen: Group
    winner: str = ""


def extent(size: int) -> tuple[int, int]:
    """The ranks and files of an army, which stand a metre apart."""
    return (ranks := round(max(size, 1) ** (1 / 3))), math.ceil(size / ranks)


def valley(size: int = 500) -> Level:
    """The river winds along x = 0, with a ford and two rocks in every 30 m."""
    ranks, files = extent(size)
    level, ys = Level(2 * ranks + 40, files + 4, origin=(-ranks - 20, -2)), range(-5, files + 10, 5)
    course = np.column_stack([np.resize([0, 1.5, 0.5, -1.5, -1], len(ys)), ys])
    water: Any = shapely.LineString(course).buffer(2.5, cap_style="flat", join_style="mitre")
    for y in range(15, files - 10, 30):
        water -= shapely.box(-9, y - 3, 9, y + 3)
        for side in (-1, 1):
            level.add_box((9 * side, y + 7 * side), (2, 2), angle=45)
    level.add_terrain(water, name="river", speed=0.7)
    return level


def muster(
    sim: Simulation, name: str, side: int, size: int, files: int, corner: Any, attacks: bool
) -> Side:
    """Draw an army up on one `side` of the river, with the last third of it as archers.

    `corner` is the point of the river that is level with its first file.
    """
    (rank, file), (spear, bow) = np.divmod(np.arange(size), files), COLORS[name]
    spots = np.column_stack([side * (rank + 15), file]) + sim.rng.uniform(-0.1, 0.1, (size, 2))
    kit = Team(name), Vision(SIGHT, rate=1, capacity=1), Soldier(), Look(spear)
    men = sim.spawn_many(spots + corner, *kit, facing=90 + 90 * side)
    men[size - size // 3 :].add(Soldier(reach=BOW), Look(bow))
    return Side(name, men, sim.add_fog(name), attacks)


def take_turn(sim: Simulation, dt: float) -> None:
    """Each man of one squad picks the nearest of the enemies that his army can see."""
    war, (turn, side) = sim.resource(War), divmod(sim.tick % (2 * SQUADS), 2)
    army, enemies = war.armies[side], war.armies[1 - side].men
    squad = army.men[army.men.entities // max(war.size / SQUADS, 125) % SQUADS == turn]
    if not len(squad):
        return
    near = squad.nearest(enemies[army.fog.now.at(enemies.positions) > 0], visible=True)
    with sim.columns(Soldier, Velocity) as (soldier, velocity):
        soldier.has_orders[soldier.index(squad.entities)] &= squad.busy
        strike(sim, squad, near, soldier)
        advance(sim, army, squad, near, soldier, velocity)


def strike(sim: Simulation, squad: Group, near: Any, soldier: Any) -> None:
    reach = soldier.reach[own := soldier.index(squad.entities)]
    strikes = (near.distance <= reach) & (soldier.ready_at[own] <= sim.time)
    thrusts, shoots = strikes & (reach == SPEAR), strikes & (reach == BOW)
    np.subtract.at(soldier.health, soldier.index(near.entity[thrusts]), 1)
    aims = (near.position - squad.positions)[shoots] / near.distance[shoots, None]
    sim.shoot(squad[shoots], ARROW_SPEED * aims, range=1.5 * BOW)
    pause = np.where(shoots, RELOAD, THRUST) * sim.rng.uniform(0.6, 1.4, len(squad))
    soldier.ready_at[own[strikes]] = sim.time + pause[strikes]


def advance(sim: Simulation, army: Side, squad: Group, near: Any, soldier: Any, speed: Any) -> None:
    """Those at the front close in, and the rest step up when there is room.

    With no enemy in sight, they make for the river, and then for the middle of the field.
    """
    at, busy, own = squad.positions, squad.busy, soldier.index(squad.entities)
    reach, is_free = soldier.reach[own], ~soldier.has_orders[own]
    middle = np.reshape(sim.level.bounds, (2, 2)).mean(axis=0)
    rally = np.where(abs(at[:, :1] - middle[0]) > 5, at * (0, 1) + middle * (1, 0), middle)
    ways = np.where(near.entity[:, None] < 0, rally, near.position) - at
    aims = ways / (distance := np.linalg.norm(ways, axis=1).clip(0.1))[:, None]
    starts = at + 0.56 * aims  # just clear of his own body
    ahead = sim.raycast_many(starts, at + LOOK_AHEAD * aims, radius=0.25).entity
    front = soldier.index(np.where(is_behind := soldier.has(ahead), ahead, squad.entities))
    is_behind &= (ahead != near.entity) & (soldier.reach[front] <= reach)
    waits = is_behind & (speed.x[front] ** 2 + speed.y[front] ** 2 < 0.5**2)  # he has stopped
    waits |= near.distance <= 0.75 * reach
    charges = is_free & ~(waits | is_behind) & (near.distance <= CHARGE)
    steps = army.attacks & ~(waits | charges | busy)
    squad[is_free & waits & busy].stop()
    squad[charges].go_to(near, within=0.4)
    squad[steps].go_to((at + aims * distance.clip(max=STRIDE)[:, None])[steps], 0.3, partial=True)


def count_losses(sim: Simulation, dt: float) -> None:
    """Arrows wound, the dead leave the field, and an army at its breaking point has lost."""
    war, struck = sim.resource(War), sim.events("hit").other
    with sim.columns(Soldier) as (soldier,):
        np.subtract.at(soldier.health, soldier.index(struck[soldier.has(struck)]), 1)
    sim.remove(sim.group(Soldier)[soldier.health <= 0])
    weaker, stronger = sorted(war.armies, key=lambda army: len(army.men))
    if len(weaker.men) <= BREAKING_POINT * war.size:
        war.winner = stronger.name
        sim.stop()
