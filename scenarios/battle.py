"""Two armies of spears and bows meet at a river, under fog of war. With `play`, you lead one."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from footfall.components import Columns, Look, Team, Velocity, Vision
from footfall.game import Group, Level, Simulation, scenario

SIGHT, SPEAR, BOW, ALERT = 20.0, 1.4, 18.0, 4.0  # m; one on guard goes `ALERT` out of its way
RADIUS, ARROW_SPEED = 0.3, 25.0  # m; m/s
LOOK_AHEAD = 1.6  # m
THRUST, RELOAD = 1.5, 4.0  # s
BREAKING_POINT = 0.2  # of its men, at which an army has lost
SQUADS = 8  # in an army. One squad acts in each tick, so that no tick is long
COLORS = {"blue": ("royalblue", "lightskyblue"), "red": ("crimson", "lightsalmon")}


class Soldier(Columns):
    health: float = 20.0  # a blow or an arrow takes 1
    reach: float = SPEAR
    ready_at: float = 0.0  # s
    is_marching: bool = False  # under the player's orders


@dataclass
class Army:
    name: str
    men: Group
    fog: Any
    attacks: bool  # or else it stands guard


@dataclass
class War:
    armies: list[Army]
    size: int
    chosen: Group
    winner: str = ""


def extent(size: int) -> tuple[int, int]:
    """The ranks and files of an army, which stand a metre apart."""
    ranks = round(size ** (1 / 3))
    return ranks, math.ceil(size / ranks)


def valley(size: int = 500) -> Level:
    """The river winds along x = 0, with a ford and some rocks in every 30 m."""
    ranks, files = extent(size)
    level = Level(2 * (ranks + 24), files + 4, origin=(-ranks - 24, -2))
    ys = np.arange(-5, files + 10, 5)
    river = shapely.LineString(np.column_stack([np.resize([0, 1.5, 0.5, -1.5, -1], len(ys)), ys]))
    water = river.buffer(2.5, cap_style="flat", join_style="mitre")
    for y in range(15, files, 30):
        water -= shapely.box(-9, y - 3, 9, y + 3)
        level.add_box((-10, y + 7), (2, 3), angle=20)
        level.add_box((10, y - 7), (2, 3), angle=20)
    level.add_terrain(water, name="river", speed=0.7)
    return level


def muster(sim: Simulation, name: str, side: int, size: int, attacks: bool) -> Army:
    """Draw an army up on one `side` of the river, with the last third of it as archers."""
    (rank, file), (spear, bow) = np.divmod(np.arange(size), extent(size)[1]), COLORS[name]
    spots = np.column_stack([side * (rank + 20), file + 0.5]) + sim.rng.uniform(
        -0.15, 0.15, (size, 2)
    )
    kit = Team(name), Vision(SIGHT, rate=1, capacity=1), Soldier(), Look(spear)
    men = sim.spawn_many(spots, *kit, radius=RADIUS, facing=90 + 90 * side)
    archers = men[size - size // 3 :]
    archers.add(Soldier(reach=BOW, ready_at=sim.rng.uniform(0, RELOAD, len(archers))), Look(bow))
    if attacks:
        men.go_to(spots - (side * 30, 0), partial=True)
    return Army(name, men, sim.add_fog(name), attacks)


def take_turn(sim: Simulation, dt: float) -> None:
    """Each man of one squad picks the nearest of the enemies that his army can see."""
    armies, (turn, side) = sim.resource(War).armies, divmod(sim.tick % (2 * SQUADS), 2)
    army, enemies = armies[side], armies[1 - side].men
    squad = army.men[army.men.entities % SQUADS == turn]
    with sim.columns(Soldier, Velocity) as (soldier, velocity):
        own = soldier.index(squad.entities)
        soldier.is_marching[own] &= squad.busy
        squad = squad[~soldier.is_marching[own]]
        near = squad.nearest(enemies[army.fog.now.at(enemies.positions) > 0], visible=True)
        aims = (near.position - squad.positions) / near.distance[:, None].clip(RADIUS)
        strike(sim, squad, near, aims, soldier)
        close_in(sim, squad, near, aims, soldier, velocity, math.inf if army.attacks else ALERT)
    if army.attacks and len(lost := squad[(near.entity < 0) & ~squad.busy]):
        lost.go_to(sim.rng.uniform(*np.reshape(sim.level.bounds, (2, 2))), 5, partial=True)


def strike(sim: Simulation, squad: Group, near: Any, aims: Any, soldier: Any) -> None:
    reach = soldier.reach[own := soldier.index(squad.entities)]
    strikes = (near.distance <= reach) & (soldier.ready_at[own] <= sim.time)
    thrusts, shoots = strikes & (reach == SPEAR), strikes & (reach == BOW)
    np.subtract.at(soldier.health, soldier.index(near.entity[thrusts]), 1)
    sim.shoot(squad[shoots], ARROW_SPEED * aims[shoots], range=1.5 * BOW)
    pause = np.where(shoots, RELOAD, THRUST) * sim.rng.uniform(0.6, 1.4, len(squad))
    soldier.ready_at[own[strikes]] = sim.time + pause[strikes]


def close_in(
    sim: Simulation, squad: Group, near: Any, aims: Any, soldier: Any, velocity: Any, zeal: float
) -> None:
    """The front rank goes for the enemy. The rest keep their place behind the man in front."""
    reach, at, busy = soldier.reach[soldier.index(squad.entities)], squad.positions, squad.busy
    ahead = sim.raycast_many(at + 1.1 * RADIUS * aims, at + LOOK_AHEAD * aims).entity
    ahead = np.where(soldier.has(ahead), ahead, squad.entities)
    is_short, front = near.distance > reach, soldier.index(ahead)
    is_behind = is_short & (ahead != squad.entities) & (soldier.reach[front] <= reach)
    waits = is_behind & (np.hypot(velocity.x[front], velocity.y[front]) < 0.5)
    squad[waits & busy].stop()
    goes = (near.distance <= reach + zeal) & np.where(is_behind, ~waits & ~busy, is_short | busy)
    squad[goes].go_to(near, within=0.8 * reach[goes] - 2 * RADIUS)


def count_losses(sim: Simulation, dt: float) -> None:
    """Arrows wound, the dead leave the field, and an army that is down to a fifth has lost."""
    war, struck = sim.resource(War), sim.events("hit").other
    with sim.columns(Soldier) as (soldier,):
        np.subtract.at(soldier.health, soldier.index(struck[soldier.has(struck)]), 1)
        is_dead = soldier.health <= 0
    if is_dead.any():
        sim.remove(sim.group(Soldier)[is_dead])
    sim.draw.caption("     ".join(f"{army.name}: {len(army.men)}" for army in war.armies))
    weaker, stronger = sorted(war.armies, key=lambda army: len(army.men))
    if len(weaker.men) <= BREAKING_POINT * war.size:
        war.winner = stronger.name
        sim.draw.caption(f"The {weaker.name}s break. The {war.winner}s have won!", color="gold")
        sim.stop()


def command(sim: Simulation, dt: float) -> None:
    """A drag selects, a click marches the selection there as it stands, and A attacks."""
    army = (war := sim.resource(War)).armies[0]
    army.attacks ^= sim.input.pressed("a")
    for start, end in sim.input.drags:
        war.chosen = army.men[shapely.contains_xy(shapely.box(*start, *end), army.men.positions)]
    for click in sim.input.clicks if len(war.chosen) else ():
        spots = war.chosen.positions - war.chosen.positions.mean(axis=0) + click
        war.chosen.go_to(spots.clip(*np.reshape(sim.level.bounds, (2, 2))), partial=True)
        with sim.columns(Soldier) as (soldier,):
            soldier.is_marching[soldier.index(war.chosen.entities)] = True
    if (drag := sim.input.dragging) and (area := shapely.box(*drag[0], *drag[1])).area:
        sim.draw.shape(area)
    if len(war.chosen):
        sim.draw.shape(shapely.multipoints(war.chosen.positions).convex_hull.buffer(0.6))
    stance = "attacking" if army.attacks else "on guard"
    sim.draw.caption(f"Drag to select blues. Click to march. A changes their stance: {stance}")


@scenario(level=valley, seconds=lambda play: 1800 if play else 600, tick_rate=30)
def battle(sim: Simulation, size: int = 500, play: bool = False) -> None:
    """Two armies of spears and bows form a front at a river, under fog of war."""
    sim.set_hostile("blue", "red")
    blue, red = muster(sim, "blue", -1, size, not play), muster(sim, "red", 1, size, True)
    war = sim.add_resource(War([blue, red], size, chosen=blue.men[:0]))
    sim.add_system(take_turn)
    sim.add_system(count_losses)
    sim.metrics.update(blue=lambda: len(blue.men), red=lambda: len(red.men))
    sim.metrics["winner"] = lambda: war.winner
    if play:
        sim.add_system(command)
    else:
        sim.expect.eventually(lambda: bool(war.winner))
