"""Tower defence: each tower is a wall that shoots, and none may seal the maze."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from shapely import box

from footfall.components import Columns
from footfall.game import Level, Simulation, scenario

SIDE, REACH, DAMAGE = 2.0, 5.0, 4.0  # m; m; hit points a second
CREEP_RADIUS = 0.3  # m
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


def build(sim: Simulation, towers: list[Tower], centre: tuple[float, float]) -> bool:
    """Put up a tower, unless that would leave a creep, or the next wave, no way to the keep."""
    x, y = centre
    plot = box(x - SIDE / 2, y - SIDE / 2, x + SIDE / 2, y + SIDE / 2)
    starts = ["gate", *sim.group(Health)]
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
        in_range = positions[np.linalg.norm(positions - tower.centre, axis=1) <= REACH]
        if len(in_range):
            hits = sim.raycast_many(tower.centre, in_range, ignore=tower.wall)
            ranges = np.where(hits.entity >= 0, hits.distance, np.inf)
            if ranges.min() < np.inf:
                sim.agent(hits.entity[ranges.argmin()]).component(Health).points -= DAMAGE * dt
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


async def attack(sim: Simulation, waves: int, creeps: int) -> None:
    await sim.wait(4)
    for wave in range(waves):
        spots = sim.random_points(creeps, "gate", CREEP_RADIUS)
        horde = sim.spawn_many(spots, Health(12.0 * (1 + wave)), radius=CREEP_RADIUS, speed=2.0)
        horde.go_to("keep")
        await sim.wait(8)
    await sim.wait_until(lambda: len(sim.group(Health)) == 0)
    await sim.wait(0)
    sim.stop()


@scenario(level=field, seconds=120, tick_rate=30)
def towers(sim: Simulation, waves: int = 3, creeps: int = 12) -> None:
    """Waves of creeps wind past towers that shoot by ray, and that may not seal the maze."""
    sim.metrics.update(built=0, refused=0, killed=0, leaked=0)
    standing: list[Tower] = []
    sim.start(builder, standing)
    sim.start(attack, waves, creeps)
    sim.add_system(lambda sim, dt: shoot(sim, standing, dt))
    sim.expect.never(lambda: "unreachable" in sim.group(Health).statuses)
    sim.expect.eventually(lambda: sim.metrics["killed"] + sim.metrics["leaked"] >= waves * creeps)
