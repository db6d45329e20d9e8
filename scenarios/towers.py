"""Tower defence: each tower is a wall that shoots, and none may seal the maze.

With `play`, you build them.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from shapely import Polygon, box

from footfall.components import Columns, Look
from footfall.game import Level, Simulation, scenario

SIDE, REACH, DAMAGE = 2.0, 5.0, 4.0  # m; m; hit points a second
CREEP_RADIUS = 0.3  # m
GOLD, PRICE, BOUNTY, LIVES = 100, 10, 4, 10
# Fences across the field, each built from alternate sides. The last of each would seal it.
PLOTS = [(x, y if x % 12 == 7 else 14 - y) for x in (7, 13, 19) for y in range(1, 14, 2)]


class Health(Columns):
    points: float = 10.0


@dataclass
class Defence:
    towers: dict[tuple[float, float], Any] = field(default_factory=dict)  # walls, by centre
    gold: int = GOLD
    refused: int = 0
    killed: int = 0
    leaked: int = 0
    wave: int = 0
    won: bool = False
    sealing: bool = False  # the player's last tower would have sealed the maze


def meadow() -> Level:
    level = Level(28, 14)
    level.add_marker("gate", box(0, 4, 4, 10))
    level.add_marker("keep", box(26, 5, 28, 9))
    return level


def plot_at(centre: tuple[float, float]) -> Polygon:
    return box(*np.subtract(centre, SIDE / 2), *np.add(centre, SIDE / 2))


def build(sim: Simulation, centre: tuple[float, float]) -> bool:
    """Put up a tower, unless that would leave a creep, or the next wave, no way to the keep."""
    defence, plot, starts = sim.resource(Defence), plot_at(centre), ["gate", *sim.group(Health)]
    if any(sim.would_block(plot, start, "keep", CREEP_RADIUS) for start in starts):
        defence.refused += 1
        return False
    defence.towers[centre] = sim.add_wall(plot)
    defence.gold -= PRICE
    return True


def shoot(sim: Simulation, dt: float) -> None:
    """Each tower hits the nearest creep that it has a clear shot at."""
    defence, creeps = sim.resource(Defence), sim.group(Health)
    positions = creeps.positions
    for centre, wall in defence.towers.items():
        sim.draw.circle(centre, SIDE / 5, color="gold", fill=True)
        in_range = positions[np.linalg.norm(positions - centre, axis=1) <= REACH]
        if len(in_range):
            hits = sim.raycast_many(centre, in_range, ignore=wall)
            ranges = np.where(hits.entity >= 0, hits.distance, np.inf)
            if ranges.min() < np.inf:
                creep = sim.agent(hits.entity[ranges.argmin()])
                creep.component(Health).points -= DAMAGE * dt
                creep.component(Look).label = f"{max(creep.component(Health).points, 0):.0f}"
                sim.draw.line(centre, creep.position, color="gold")
    with sim.columns(Health) as (health,):
        dead = creeps[health.points <= 0]
    defence.killed += len(dead)
    defence.gold += BOUNTY * len(dead)
    sim.remove(dead)
    leaked = sim.agents_in("keep")
    defence.leaked += len(leaked)
    sim.remove(leaked)


async def builder(sim: Simulation) -> None:
    for centre in PLOTS:
        build(sim, centre)
        await sim.wait(0.8)


def free_plot(defence: Defence, point: tuple[float, float]) -> tuple[float, float] | None:
    """Towers stand on a lattice, between the gate and the keep."""
    x, y = (SIDE * (each // SIDE + 0.5) for each in point)
    is_free = 4 < x < 26 and 0 < y < 14 and (x, y) not in defence.towers
    return (x, y) if is_free and defence.gold >= PRICE else None


def take_orders(sim: Simulation, dt: float) -> None:
    defence = sim.resource(Defence)
    for click in sim.input.clicks:
        if centre := free_plot(defence, click):
            defence.sealing = not build(sim, centre)
    if centre := free_plot(defence, sim.input.mouse):
        sim.draw.shape(plot_at(centre))
        sim.draw.circle(centre, REACH, color="#fff4")
    lives, gold = max(LIVES - defence.leaked, 0), defence.gold
    if not lives or defence.won:
        sim.draw.caption("The keep stands!" if lives else "The keep has fallen.", color="gold")
        sim.stop()
    else:
        sim.draw.caption(f"Wave {defence.wave}     {gold} gold     {lives} lives", color="gold")
        hint = f"Click to build a tower, for {PRICE} gold."
        sim.draw.caption("That would seal the maze." if defence.sealing else hint)


async def attack(sim: Simulation, waves: int, creeps: int, lull: float = 4) -> None:
    await sim.wait(lull)
    for wave in range(waves):
        spots = sim.random_points(creeps, "gate", CREEP_RADIUS)
        kit = Health(12.0 * (1 + wave)), Look("tomato")
        sim.spawn_many(spots, *kit, radius=CREEP_RADIUS, speed=2.0).go_to("keep")
        sim.resource(Defence).wave = wave + 1
        await sim.wait(2 * lull)
    await sim.wait_until(lambda: len(sim.group(Health)) == 0)
    await sim.wait(0)
    sim.resource(Defence).won = sim.resource(Defence).leaked < LIVES
    sim.stop()


def defences(sim: Simulation) -> None:
    """The plugin that has the towers shoot, and reports the score."""
    sim.add_system(shoot)
    sim.metrics["built"] = lambda: len(sim.resource(Defence).towers)
    for name in ("refused", "killed", "leaked", "wave", "won"):
        sim.metrics[name] = partial(getattr, sim.resource(Defence), name)


@scenario(level=meadow, seconds=lambda play: 1800 if play else 120, tick_rate=30)
def towers(sim: Simulation, waves: int = 3, creeps: int = 12, play: bool = False) -> None:
    """Waves of creeps wind past towers that shoot by ray, and that may not seal the maze."""
    sim.add_plugin(defences)
    defence = sim.resource(Defence)
    if play:
        sim.metrics["sealing"] = lambda: defence.sealing
        sim.start(attack, waves, creeps, lull=10)
        sim.add_system(take_orders)
        return
    sim.start(builder)
    sim.start(attack, waves, creeps)
    sim.expect.never(lambda: "unreachable" in sim.group(Health).statuses)
    sim.expect.eventually(lambda: defence.killed + defence.leaked >= waves * creeps)
