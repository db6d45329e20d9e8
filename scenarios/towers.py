"""Tower defence: each tower is a wall that shoots, and none may seal the maze.

With `play`, you build them, and they shoot arrows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from shapely import Polygon, box

from footfall.components import Columns, Look
from footfall.game import Agent, Group, Level, Sheet, Simulation, scenario

SIDE, REACH, DAMAGE = 2.0, 5.0, 4.0  # m; m; hit points a second
CREEP_RADIUS, TOUGHNESS = 0.3, 12.0  # m; hit points more in each wave
GOLD, PRICE, BOUNTY, LIVES = 100, 10, 4, 10
RELOAD, ARROW_SPEED = 0.5, 16.0  # s between a tower's arrows; m/s
LULL = 20.0  # s before each of the game's waves, unless the player calls it
FIELD = box(4, 0, 26, 14)  # where the player may build
NOTICE = 15, 15  # on the cliff above that
YELLOW, RED = "#ffd45e", "#e0654c"
# Fences across the field, each built from alternate sides. The last of each would seal it.
PLOTS = [(x, y if x % 12 == 7 else 14 - y) for x in (7, 13, 19) for y in range(1, 14, 2)]


class Health(Columns):
    points: float = 10.0


class FullHealth(Columns):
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


@dataclass
class Siege:
    """What only the game has."""

    waves: int
    creeps: int  # in each
    countdown: float = LULL  # s until the next


def meadow(play: bool = False) -> Level:
    if play:
        return Level.load(Path(__file__).parent / "assets/meadow.tmx")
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


def targets(sim: Simulation) -> Iterator[tuple[tuple[float, float], Agent]]:
    """Each tower's centre, with the nearest creep that it has a clear shot at."""
    positions = sim.group(Health).positions
    for centre, wall in sim.resource(Defence).towers.items():
        in_range = positions[np.linalg.norm(positions - centre, axis=1) <= REACH]
        if len(in_range):
            hits = sim.raycast_many(centre, in_range, ignore=wall)
            ranges = np.where(hits.entity >= 0, hits.distance, np.inf)
            if ranges.min() < np.inf:
                yield centre, sim.agent(hits.entity[ranges.argmin()])


def settle(sim: Simulation) -> tuple[int, int]:
    """Count and remove the creeps that have died, and those that have reached the keep."""
    defence, creeps = sim.resource(Defence), sim.group(Health)
    with sim.columns(Health) as (health,):
        dead = creeps[health.points <= 0]
    killed = len(dead)
    sim.remove(dead)
    leaked = len(inside := sim.agents_in("keep"))
    sim.remove(inside)
    defence.killed += killed
    defence.gold += BOUNTY * killed
    defence.leaked += leaked
    return killed, leaked


def send_wave(sim: Simulation, creeps: int, look: Look) -> Group:
    defence, spots = sim.resource(Defence), sim.random_points(creeps, "gate", CREEP_RADIUS)
    defence.wave += 1
    wave = sim.spawn_many(
        spots, Health(TOUGHNESS * defence.wave), look, radius=CREEP_RADIUS, speed=2.0
    )
    wave.go_to("keep")
    return wave


def report(sim: Simulation) -> None:
    sim.metrics["built"] = lambda: len(sim.resource(Defence).towers)
    for name in ("refused", "killed", "leaked", "wave", "won"):
        sim.metrics[name] = partial(getattr, sim.resource(Defence), name)


def shoot(sim: Simulation, dt: float) -> None:
    for centre in sim.resource(Defence).towers:
        sim.draw.circle(centre, SIDE / 5, color="gold", fill=True)
    for centre, creep in targets(sim):
        creep.component(Health).points -= DAMAGE * dt
        creep.component(Look).label = f"{max(creep.component(Health).points, 0):.0f}"
        sim.draw.line(centre, creep.position, color="gold")
    settle(sim)


async def builder(sim: Simulation) -> None:
    for centre in PLOTS:
        build(sim, centre)
        await sim.wait(0.8)


async def attack(sim: Simulation, waves: int, creeps: int) -> None:
    await sim.wait(4)
    for _ in range(waves):
        send_wave(sim, creeps, Look("tomato"))
        await sim.wait(8)
    await sim.wait_until(lambda: len(sim.group(Health)) == 0)
    await sim.wait(0)
    sim.resource(Defence).won = sim.resource(Defence).leaked < LIVES
    sim.stop()


def defences(sim: Simulation) -> None:
    """The plugin that has the towers shoot, and reports the score."""
    sim.add_system(shoot)
    report(sim)


def free_plot(defence: Defence, point: tuple[float, float]) -> tuple[float, float] | None:
    """Towers stand on a lattice, between the gate and the keep."""
    x, y = (SIDE * (each // SIDE + 0.5) for each in point)
    is_free = FIELD.covers(plot_at((x, y))) and (x, y) not in defence.towers
    return (x, y) if is_free and defence.gold >= PRICE else None


def take_orders(sim: Simulation, dt: float) -> None:
    defence = sim.resource(Defence)
    for click in sim.input.clicks:
        if centre := free_plot(defence, click):
            defence.sealing = not build(sim, centre)
            if not defence.sealing:
                defence.towers[centre].add(Look(image="assets/tower.png"))
            sim.draw.sound("assets/shove.wav" if defence.sealing else "assets/build.wav")
    if centre := free_plot(defence, sim.input.mouse):
        sim.draw.image(centre, "assets/tower.png", size=SIDE, opacity=0.5)
        sim.draw.circle(centre, REACH, color="#fff8")


def call_waves(sim: Simulation, dt: float) -> None:
    siege = sim.resource(Siege)
    if sim.resource(Defence).wave < siege.waves:
        siege.countdown -= dt
        sim.draw.bar((-12, 46), siege.countdown / LULL, color=RED, size=(130, 10), screen=True)
        is_called = sim.draw.button((-12, 10), "Next wave", size=18, width=130)
        if sim.input.pressed("space") or is_called or siege.countdown <= 0:
            sheet = Sheet("assets/creep.png", frame=16, walk=range(4))
            wave = send_wave(sim, siege.creeps, Look(image=sheet, size=1, turn="flip"))
            wave.add(FullHealth(TOUGHNESS * sim.resource(Defence).wave))
            sim.draw.sound("assets/growl.wav")
            siege.countdown = LULL


def loose_arrows(sim: Simulation, dt: float) -> None:
    """An arrow starts just outside its tower, and flies at where the creep will be."""
    struck = sim.events("hit").other
    with sim.columns(Health) as (health,):
        np.subtract.at(health.points, health.index(struck[health.has(struck)]), DAMAGE * RELOAD)
    for centre, creep in targets(sim) if sim.tick % max(round(RELOAD / dt), 1) == 0 else ():
        way = np.subtract(creep.position, centre)
        start = centre + way / np.abs(way).max() * (SIDE / 2 + 0.01)
        way = creep.position - start
        velocity = way / np.hypot(*way) * ARROW_SPEED + creep.velocity
        sim.shoot(start, velocity, Look(image="assets/arrow.png", size=1), range=REACH)
        sim.draw.sound("assets/bow.wav", at=centre, volume=0.4)


def referee(sim: Simulation, dt: float) -> None:
    defence, (killed, leaked) = sim.resource(Defence), settle(sim)
    if killed or leaked:
        sim.draw.sound("assets/hit.wav" if leaked else "assets/pick_up.wav")
    if defence.leaked >= LIVES:
        sim.draw.banner("The keep has fallen.", color=RED)
        sim.draw.sound("assets/lose.wav")
        sim.stop()
    elif defence.wave >= sim.resource(Siege).waves and not len(sim.group(Health)):
        defence.won = True
        sim.draw.banner("The keep stands!", color=YELLOW)
        sim.draw.sound("assets/win.wav")
        sim.stop()


def draw_hud(sim: Simulation, dt: float) -> None:
    defence, waves = sim.resource(Defence), sim.resource(Siege).waves
    sim.draw.shape(box(0, 0, 340, 52), color="#120f1cd0", fill=True, screen=True)
    sim.draw.image((8, 10), "assets/heart.png", size=32, screen=True)
    sim.draw.text((44, 13), max(LIVES - defence.leaked, 0), screen=True)
    sim.draw.text((92, 13), f"{defence.gold} gold", color=YELLOW, screen=True)
    sim.draw.text((204, 13), f"Wave {defence.wave} of {waves}", screen=True)
    for creep in sim.group(Health):
        if (share := creep.component(Health).points / creep.component(FullHealth).points) < 1:
            sim.draw.bar(creep, share, size=0.8)
    if defence.sealing:
        sim.draw.text(NOTICE, "That would seal the maze.", color=YELLOW, size=20)
    elif not defence.wave:
        sim.draw.text(NOTICE, f"Click to build a tower, for {PRICE} gold.", size=20)


def set_up_the_game(sim: Simulation, waves: int, creeps: int) -> None:
    sim.add_resource(Siege(waves, creeps))
    report(sim)
    sim.metrics["sealing"] = partial(getattr, sim.resource(Defence), "sealing")
    sim.input.describe("clicks", f"build a tower, for {PRICE} gold")
    sim.input.describe("space", "call the next wave")
    for system in (take_orders, call_waves, loose_arrows, referee, draw_hud):
        sim.add_system(system)


@scenario(
    level=meadow, seconds=lambda play: None if play else 120, tick_rate=30, game=lambda play: play
)
def towers(sim: Simulation, waves: int = 3, creeps: int = 12, play: bool = False) -> None:
    """Waves of creeps wind past towers that shoot by ray, and that may not seal the maze."""
    if play:
        set_up_the_game(sim, waves, creeps)
        return
    sim.add_plugin(defences)
    defence = sim.resource(Defence)
    sim.start(builder)
    sim.start(attack, waves, creeps)
    sim.expect.never(lambda: "unreachable" in sim.group(Health).statuses)
    sim.expect.eventually(lambda: defence.killed + defence.leaked >= waves * creeps)
