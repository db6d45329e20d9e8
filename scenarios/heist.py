"""A guard patrols, spots a thief, gives chase, loses him, searches, and goes back to his round.

With `play`, you are the thief, by night. A guard sees just what his beam falls on.
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from shapely import box

from footfall.components import Access, Hearing, Light, Look, Team, Vision
from footfall.game import Agent, Level, Sheet, Simulation, scenario
from footfall.scenarios.shared.figures import figure_from

ROUND = [(3, 3), (3, 13), (9, 13), (9, 3)]
BEATS: list[
    list[tuple[float, float]]
] = [  # of the game's guards: in the hall, the gallery and the garden
    [(10.5, 13.5), (10.5, 6), (3.5, 6), (3.5, 13.5)],
    [(15, 9), (15, 13.8), (25, 13.8), (25, 9)],
    [(35.5, 13.5), (30.5, 12), (32.5, 9.5)],
]
GUARD, THIEF, GOLD = "tomato", "skyblue", "#ffd45e"
SNEAK, RUN = 1.7, 3.6  # m/s
EARSHOT, FOOTFALL = 7.0, 0.4  # m that running carries; s between its noises
GOALS = {
    "key": "Find the key, in the west hall",
    "jewels": "Take the jewels from the vault",
    "way out": "Get out by the garden path",
}


@dataclass
class Burglary:
    thief: Agent
    key: bool = False
    jewels: bool = False
    won: bool = False
    caught: bool = False
    seen: bool = False


@dataclass
class Loot:
    name: str  # of its marker, and of what it makes true of the `Burglary`


def manor(play: bool = False) -> Level:
    if play:
        return Level.load(Path(__file__).parent / "assets/manor.tmx")
    level = Level(30, 16)
    level.add_wall(box(5, 5.5, 7, 10.5))
    level.add_wall(box(12, 0, 12.4, 11))
    level.add_wall(box(17, 5, 17.4, 16))
    level.add_wall(box(22, 0, 22.4, 11))
    level.add_box((26, 9), (3, 1), angle=-30)
    level.add_marker("jewels", (14.5, 13.5))
    level.add_marker("way out", (28, 2))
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


@dataclass
class Mood:
    bubble: str = ""  # the picture over a guard's head


async def sentry(me: Agent, sim: Simulation, thief: Agent, beat: list[tuple[float, float]]) -> None:
    """A watchman who also goes to see about noises, and shows what he is thinking."""
    mood, alarm = me.component(Mood), me.sees(thief) | me.hears()
    while True:
        mood.bubble, me.speed = "", 1.3
        await me.patrol(beat).until(alarm)
        while alarm:
            me.speed, trail = 2.1, me.last_heard
            if me.can_see(thief):
                mood.bubble = "assets/alarm.png"
                sim.draw.sound("assets/growl.wav", at=me)
                await me.chase(thief).until(me.loses(thief, after=1.0))
                trail = me.last_seen(thief)
            if trail:
                mood.bubble = "assets/doubt.png"
                await me.search(trail.position, radius=2).until(me.sees(thief), timeout=7)


def steer(sim: Simulation, dt: float) -> None:
    thief, is_running = sim.resource(Burglary).thief, sim.input.held("shift")
    thief.drive(np.multiply(sim.input.direction, RUN if is_running else SNEAK))
    if is_running and np.hypot(*thief.velocity) > SNEAK:
        ticks = max(round(FOOTFALL / dt), 1)
        spread = (sim.tick % ticks + 1) / ticks
        sim.draw.circle(thief, EARSHOT * spread, color=(1.0, 1.0, 1.0, 0.5 - 0.4 * spread))
        if sim.tick % ticks == 0:
            sim.noise(thief.position, EARSHOT)
            sim.draw.sound("assets/step.wav")


def referee(sim: Simulation, dt: float) -> None:
    job, vault = sim.resource(Burglary), sim.door("vault")
    for thing in sim.things(Loot):
        if job.thief.at(thing, within=0.7):
            setattr(job, thing.component(Loot).name, True)
            sim.draw.sound("assets/pick_up.wav")
            sim.remove(thing)
            job.thief.component(Access).keys = "brass" if job.key else ()
    if not vault.is_open and job.thief.at(sim.level.doors["vault"].shape, within=1):
        if job.key:
            vault.open()
            sim.draw.sound("assets/door.wav")
        else:
            sim.draw.text(job.thief, "Locked")
    job.caught = any(guard.touches(job.thief) for guard in sim.group(Vision))
    job.won = job.jewels and not job.caught and bool(job.thief.at("way out", within=1))
    if job.won or job.caught:
        sim.draw.banner("You got away with the jewels!" if job.won else "Caught!", color=GOLD)
        sim.draw.sound("assets/win.wav" if job.won else "assets/lose.wav")
        sim.stop()


def draw_hud(sim: Simulation, dt: float) -> None:
    job = sim.resource(Burglary)
    for x, picture, is_held in ((8, "key", job.key), (56, "jewel", job.jewels)):
        opacity = 1.0 if is_held else 0.3
        sim.draw.image((x, -8), f"assets/{picture}.png", size=48, opacity=opacity, screen=True)
    for guard in sim.group(Mood):
        if bubble := guard.component(Mood).bubble:
            sim.draw.image(guard, bubble, size=4)
    if not (job.won or job.caught):
        goal = "way out" if job.jewels else "jewels" if job.key else "key"
        sim.draw.caption(GOALS[goal], color=GOLD)
        sim.draw.circle(sim.level.markers[goal], 0.7 + 0.1 * np.sin(4 * sim.time), color=GOLD)
        if job.thief.distance_walked < 3:
            sim.draw.caption("Keep out of the beams. WASD sneaks. Shift runs, but is heard.")


def furnish(sim: Simulation) -> None:
    sim.ambient = 0.35
    for lamp in sim.level.objects:
        if lamp.kind == "light":
            sim.place(lamp.shape.coords[0], Light(lamp.properties["range"]), Look(visible=False))
    for name, picture, glow in (("key", "key", GOLD), ("jewels", "jewel", "skyblue")):
        look = Look(image=f"assets/{picture}.png", size=1)
        sim.place(sim.level.markers[name], Loot(name), look, Light(2, color=glow))
    sim.door("vault").add(Look(image=Sheet("assets/door.png", 32, shut=0, open=1), size=2))


def set_up_the_game(sim: Simulation, sight: float) -> None:
    kit = (
        Team("thieves"),
        Access(),
        figure_from("assets/thief.png"),
        Light(2.5, color="lightsteelblue"),
    )
    thief = sim.spawn(sim.level.markers["way out"], *kit, speed=RUN, facing=90, name="thief")
    for beat in BEATS:
        senses = Vision(range=0.75 * sight, fov=70, only="thieves"), Hearing()
        guard = sim.spawn(beat[0], *senses, Mood(), figure_from("assets/guard.png"), Light(2))
        guard.start(sentry, sim, thief, beat)
    furnish(sim)
    job = sim.add_resource(Burglary(thief))
    sim.metrics |= {it: partial(getattr, job, it) for it in ("key", "jewels", "won", "caught")}
    sim.camera.follow(thief)
    sim.camera.height, sim.camera.bounds = 14, sim.level.bounds
    sim.input.describe("direction", "sneak")
    sim.input.describe("shift", "run, which the guards hear")
    sim.add_system(steer, before="navigation")
    sim.add_system(referee)
    sim.add_system(draw_hud)


@scenario(
    level=manor,
    seconds=lambda play: None if play else 60,
    overlays=["vision"],
    game=lambda play: play,
)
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
