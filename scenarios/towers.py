"""Tower defence: each tower is a wall that shoots, and none may seal the maze.

With `play`, you build them.
"""

from dataclasses import dataclass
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
class Tower:
    centre: tuple[float, float]
    wall: Any


def field() -> Level:
    level = Level(28, 14)
    level.add_marker("gate", box(0, 4, 4, 10))
    level.add_marker("keep", box(26, 5, 28, 9))
    return level


def plot_at(centre: tuple[float, float]) -> Polygon:
    x, y = centre
    return box(x - SIDE / 2, y - SIDE / 2, x + SIDE / 2, y + SIDE / 2)


def build(sim: Simulation, towers: list[Tower], centre: tuple[float, float]) -> bool:
    """Put up a tower, unless that would leave a creep, or the next wave, no way to the keep."""
    plot, starts = plot_at(centre), ["gate", *sim.group(Health)]
    if any(sim.would_block(plot, start, "keep", CREEP_RADIUS) for start in starts):
        sim.metrics["refused"] += 1
        return False
    towers.append(Tower(centre, sim.add_wall(plot)))
    sim.metrics["built"] += 1
    return True


def shoot(sim: Simulation, towers: list[Tower], dt: float) -> None:
    """Each tower hits the nearest creep that it has a clear shot at."""
    creeps = sim.group(Health)
    positions = creeps.positions
    for tower in towers:
        sim.draw.circle(tower.centre, SIDE / 5, color="gold", fill=True)
        in_range = positions[np.linalg.norm(positions - tower.centre, axis=1) <= REACH]
        if len(in_range):
            hits = sim.raycast_many(tower.centre, in_range, ignore=tower.wall)
            ranges = np.where(hits.entity >= 0, hits.distance, np.inf)
            if ranges.min() < np.inf:
                creep = sim.agent(hits.entity[ranges.argmin()])
                creep.component(Health).points -= DAMAGE * dt
                creep.component(Look).label = f"{max(creep.component(Health).points, 0):.0f}"
                sim.draw.line(tower.centre, creep.position, color="gold")
    with sim.columns(Health) as (health,):
        dead = creeps[health.points <= 0]
    sim.metrics["killed"] += len(dead)
    sim.remove(dead)
    leaked = sim.agents_in("keep")
    sim.metrics["leaked"] += len(leaked)
    sim.remove(leaked)


async def builder(sim: Simulation, towers: list[Tower]) -> None:
    for centre in PLOTS:
        build(sim, towers, centre)
        await sim.wait(0.8)


def take_orders(sim: Simulation, towers: list[Tower]) -> None:
    """Towers stand on a lattice, between the gate and the keep."""
    score = sim.metrics

    def gold() -> int:
        return int(GOLD + BOUNTY * score["killed"] - PRICE * score["built"])

    def free_plot(point: tuple[float, float]) -> tuple[float, float] | None:
        x, y = (SIDE * (each // SIDE + 0.5) for each in point)
        is_free = 4 < x < 26 and 0 < y < 14 and all(tower.centre != (x, y) for tower in towers)
        return (x, y) if is_free and gold() >= PRICE else None

    for click in sim.input.clicks:
        if centre := free_plot(click):
            score["sealing"] = not build(sim, towers, centre)
    if centre := free_plot(sim.input.mouse):
        sim.draw.shape(plot_at(centre))
        sim.draw.circle(centre, REACH, color="#fff4")
    lives = max(LIVES - score["leaked"], 0)
    if not lives or score["won"]:
        sim.draw.caption("The keep stands!" if lives else "The keep has fallen.", color="gold")
        sim.stop()
    else:
        sim.draw.caption(f"Wave {score['wave']}     {gold()} gold     {lives} lives", color="gold")
        hint = f"Click to build a tower, for {PRICE} gold."
        sim.draw.caption("That would seal the maze." if score["sealing"] else hint)


async def attack(sim: Simulation, waves: int, creeps: int, lull: float = 4) -> None:
    await sim.wait(lull)
    for wave in range(waves):
        spots = sim.random_points(creeps, "gate", CREEP_RADIUS)
        kit = Health(12.0 * (1 + wave)), Look("tomato")
        horde = sim.spawn_many(spots, *kit, radius=CREEP_RADIUS, speed=2.0)
        sim.metrics["wave"] = wave + 1
        horde.go_to("keep")
        await sim.wait(2 * lull)
    await sim.wait_until(lambda: len(sim.group(Health)) == 0)
    await sim.wait(0)
    sim.metrics["won"] = sim.metrics["leaked"] < LIVES
    sim.stop()


@scenario(level=field, seconds=lambda play: 1800 if play else 120, tick_rate=30)
def towers(sim: Simulation, waves: int = 3, creeps: int = 12, play: bool = False) -> None:
    """Waves of creeps wind past towers that shoot by ray, and that may not seal the maze."""
    sim.metrics.update(built=0, refused=0, killed=0, leaked=0, wave=0, won=False)
    standing: list[Tower] = []
    sim.add_system(lambda sim, dt: shoot(sim, standing, dt))
    if play:
        sim.metrics["sealing"] = False
        sim.start(attack, waves, creeps, lull=10)
        sim.add_system(lambda sim, dt: take_orders(sim, standing))
        return
    sim.start(builder, standing)
    sim.start(attack, waves, creeps)
    sim.expect.never(lambda: "unreachable" in sim.group(Health).statuses)
    sim.expect.eventually(lambda: sim.metrics["killed"] + sim.metrics["leaked"] >= waves * creeps)
