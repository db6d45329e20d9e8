"""A guard patrols, spots a thief, gives chase, loses him, searches, and goes back to his round.

With `play`, you are the thief.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from shapely import box

from footfall.components import Access, Hearing, Look, Team, Vision
from footfall.game import Agent, Level, Simulation, scenario

ROUND = [(3, 3), (3, 13), (9, 13), (9, 3)]
CORRIDOR = [(18.3, 13), (18.3, 5.5), (21.1, 5.5), (21.1, 13)]
GUARD, THIEF = "tomato", "skyblue"
SNEAK, RUN = 1.7, 3.6  # m/s
EARSHOT, FOOTFALL = 7.0, 0.4  # m that running carries; s between its noises


@dataclass
class Burglary:
    thief: Agent
    key: bool = False
    jewels: bool = False
    won: bool = False
    caught: bool = False
    seen: bool = False


def manor(play: bool = False) -> Level:
    level = Level(30, 16)
    level.add_wall(box(5, 5.5, 7, 10.5))
    level.add_wall(box(12, 0, 12.4, 11))
    level.add_wall(box(17, 5, 17.4, 16))
    level.add_wall(box(22, 0, 22.4, 11))
    level.add_box((26, 9), (3, 1), angle=-30)
    level.add_marker("jewels", (14.7, 1.1) if play else (14.5, 13.5))
    level.add_marker("way out", (28, 2))
    if play:
        vault, doorway = box(12, 0, 17.4, 2.6) - box(12.4, 0, 17, 2.2), box(13.9, 2.2, 15.5, 2.6)
        level.add_wall(vault - doorway)
        level.add_door("vault", doorway, open=False, key="brass")
        level.add_wall(box(19.3, 6.5, 20.1, 11.5))
        level.add_wall(box(14.2, 7, 15.2, 11))
        level.add_marker("key", (1.2, 8))
    return level


async def watchman(me: Agent, thief: Agent) -> None:
    while True:
        await me.patrol(ROUND).until(me.sees(thief))
        await me.chase(thief).until(me.loses(thief, after=1.0))
        if trail := me.last_seen(thief):
            await me.search(trail.position, radius=3).until(me.sees(thief), timeout=8)


async def burglar(me: Agent, guard: Agent, nerve: float) -> None:
    await me.go_to("jewels")
    await me.wait(30).until(me.at(guard, within=nerve))
    await me.go_to("way out")


async def sentry(me: Agent, thief: Agent, beat: list[tuple[float, float]]) -> None:
    """A watchman who also goes to see about noises, and shows what he is thinking."""
    look, alarm = me.component(Look), me.sees(thief) | me.hears()
    while True:
        look.label, me.speed = "guard", 1.3
        await me.patrol(beat).until(alarm)
        while alarm:
            look.label, me.speed, trail = "?", 2.1, me.last_heard
            if me.can_see(thief):
                look.label = "!"
                await me.chase(thief).until(me.loses(thief, after=1.0))
                trail = me.last_seen(thief)
            if trail:
                look.label = "?"
                await me.search(trail.position, radius=2).until(me.sees(thief), timeout=7)


def steer(sim: Simulation, dt: float) -> None:
    thief, is_running = sim.resource(Burglary).thief, sim.input.held("shift")
    thief.drive(np.multiply(sim.input.direction, RUN if is_running else SNEAK))
    if is_running and np.hypot(*thief.velocity) > SNEAK:
        ticks = max(round(FOOTFALL / dt), 1)
        sim.draw.circle(thief.position, EARSHOT * (sim.tick % ticks + 1) / ticks, color="#fff4")
        if sim.tick % ticks == 0:
            sim.noise(thief.position, EARSHOT)


def referee(sim: Simulation, dt: float) -> None:
    job = sim.resource(Burglary)
    if not job.key and job.thief.at("key", within=0.7):
        job.key, job.thief.component(Access).keys = True, "brass"
    if job.key and job.thief.at(sim.level.doors["vault"].shape, within=1):
        sim.door("vault").open()
    job.jewels |= bool(job.thief.at("jewels", within=0.7))
    job.caught = any(guard.touches(job.thief) for guard in sim.group(Vision))
    job.won = job.jewels and not job.caught and bool(job.thief.at("way out", within=1))
    if job.won or job.caught:
        sim.draw.caption("You got away with the jewels!" if job.won else "Caught!", color="gold")
        sim.stop()
        return
    goal = "way out" if job.jewels else "jewels" if job.key else "key"
    sim.draw.caption(f"Get to the {goal}", color="gold")
    if job.thief.distance_walked < 3:
        sim.draw.caption("WASD or the arrows to sneak. Shift runs, but the guards can hear it.")
    sim.draw.circle(sim.level.markers[goal], 0.5, color="gold")


def set_up_the_game(sim: Simulation, sight: float) -> None:
    thief = sim.spawn((28, 2), Team("thieves"), Access(), Look(THIEF), speed=RUN, name="thief")
    eyes = Vision(range=0.75 * sight, fov=100, only="thieves")
    guards = sim.spawn_many([ROUND[0], CORRIDOR[0]], eyes, Hearing(), Look(GUARD))
    for guard, beat in zip(guards, (ROUND, CORRIDOR), strict=True):
        guard.start(sentry, thief, beat)
    job = sim.add_resource(Burglary(thief))
    sim.metrics |= {it: partial(getattr, job, it) for it in ("key", "jewels", "won", "caught")}
    sim.add_system(steer, before="navigation")
    sim.add_system(referee)


@scenario(level=manor, seconds=lambda play: 600 if play else 60, overlays=["vision"])
def heist(
    sim: Simulation, sight: float = 8.0, thief_speed: float = 3.0, play: bool = False
) -> None:
    """A guard patrols, spots a thief, gives chase, loses him, searches, and resumes."""
    if play:
        set_up_the_game(sim, sight)
        return
    guard = sim.spawn(ROUND[0], Vision(range=sight, fov=100), Look(GUARD), speed=1.8, name="guard")
    pace = thief_speed * sim.rng.uniform(0.9, 1.1)
    thief = sim.spawn((28, 2), Look(THIEF), speed=pace, name="thief")
    guard.start(watchman, thief)
    thief.start(burglar, guard, nerve=sim.rng.uniform(2, 3))

    story = guard.sees(thief), guard.loses(thief, after=1.0), guard.at(ROUND[0])
    sim.expect.in_order(guard.at(ROUND[1]), *story)
    sim.expect.in_order(thief.at("jewels"), thief.at("way out"))
    sim.expect.never(guard.touches(thief))

    job = sim.add_resource(Burglary(thief))
    guard.on("touched", lambda _: setattr(job, "caught", True))
    guard.on("spotted", lambda _: setattr(job, "seen", True))
    sim.metrics.update(caught=lambda: job.caught, seen=lambda: job.seen)
