"""Two armies of spears and bows meet at a river, under fog of war. With `play`, you lead one."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from footfall.components import Columns, Look, Team, Velocity, Vision
from footfall.game import Group, Level, Simulation, scenario

SIGHT, SPEAR, BOW = 20.0, 1.4, 18.0  # m
CHARGE, STRIDE, LOOK_AHEAD = 3.5, 8.0, 1.6  # m: to an enemy; of an order; to a friend in the way
THRUST, RELOAD, ARROW_SPEED = 1.5, 5.0, 25.0  # s; s; m/s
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


def muster(sim: Simulation, name: str, side: int, size: int, attacks: bool) -> Side:
    """Draw an army up on one `side` of the river, with the last third of it as archers."""
    (rank, file), (spear, bow) = np.divmod(np.arange(size), extent(size)[1]), COLORS[name]
    spots = np.column_stack([side * (rank + 15), file]) + sim.rng.uniform(-0.1, 0.1, (size, 2))
    kit = Team(name), Vision(SIGHT, rate=1, capacity=1), Soldier(), Look(spear)
    men = sim.spawn_many(spots, *kit, facing=90 + 90 * side)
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
    rally = np.where(abs(at[:, :1]) > 5, at * (0, 1), middle)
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
    """Arrows wound, the dead leave the field, and an army that is down to 30% has lost."""
    war, struck = sim.resource(War), sim.events("hit").other
    with sim.columns(Soldier) as (soldier,):
        np.subtract.at(soldier.health, soldier.index(struck[soldier.has(struck)]), 1)
    sim.remove(sim.group(Soldier)[soldier.health <= 0])
    sim.draw.caption("     ".join(f"{army.name}: {len(army.men)}" for army in war.armies))
    weaker, stronger = sorted(war.armies, key=lambda army: len(army.men))
    if len(weaker.men) <= 0.3 * war.size:
        war.winner = stronger.name
        sim.draw.caption(f"The {weaker.name}s break. The {war.winner}s have won!", color="gold")
        sim.stop()


def command(sim: Simulation, dt: float) -> None:
    """A drag selects, a click marches the selection there as it stands, and A attacks."""
    army = (war := sim.resource(War)).armies[0]
    army.attacks ^= sim.input.pressed("a")
    for start, end in sim.input.drags:
        war.chosen = army.men[shapely.contains_xy(shapely.box(*start, *end), army.men.positions)]
    for click in sim.input.clicks:
        if not len(war.chosen):
            break
        war.chosen.go_to(war.chosen.positions - war.chosen.positions.mean(0) + click, partial=True)
        with sim.columns(Soldier) as (soldier,):
            soldier.has_orders[soldier.index(war.chosen.entities)] = True
    if (drag := sim.input.dragging) and (area := shapely.box(*drag[0], *drag[1])).area:
        sim.draw.shape(area)
    if len(war.chosen):
        sim.draw.shape(shapely.MultiPoint(war.chosen.positions).convex_hull.buffer(0.6))
    stance = "attacking" if army.attacks else "on guard"
    sim.draw.caption(f"Drag to select blues. Click to march. A changes their stance: {stance}")


@scenario(level=valley, seconds=lambda play: 1800 if play else 300)
def battle(sim: Simulation, size: int = 500, play: bool = False) -> None:
    """Two armies of spears and bows form a front at a river, under fog of war."""
    sim.set_hostile("blue", "red")
    blue, red = muster(sim, "blue", -1, size, not play), muster(sim, "red", 1, size, True)
    war = sim.add_resource(War([blue, red], size, chosen=blue.men[:0]))
    take_turn(sim, 0)  # the first loads what it needs, which would make a tick late
    sim.add_system(take_turn)
    sim.add_system(count_losses)
    sim.metrics.update(blue=lambda: len(blue.men), red=lambda: len(red.men))
    sim.metrics["winner"] = lambda: war.winner
    if play:
        sim.add_system(command)
    else:
        sim.expect.eventually(lambda: bool(war.winner))
