"""A guard patrols, spots a thief, gives chase, loses him, searches, and goes back to his round."""

from shapely import box

from footfall.components import Vision
from footfall.game import Agent, Level, Simulation, scenario

ROUND = [(3, 3), (3, 13), (9, 13), (9, 3)]


def manor() -> Level:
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


@scenario(level=manor, seconds=60)
def heist(sim: Simulation, sight: float = 8.0, thief_speed: float = 3.0) -> None:
    """A guard patrols, spots a thief, gives chase, loses him, searches, and resumes."""
    guard = sim.spawn(ROUND[0], Vision(range=sight, fov=100), speed=1.8, name="guard")
    thief = sim.spawn((28, 2), speed=thief_speed * sim.rng.uniform(0.9, 1.1), name="thief")
    guard.start(watchman, thief)
    thief.start(burglar, guard, nerve=sim.rng.uniform(2, 3))

    story = guard.sees(thief), guard.loses(thief, after=1.0), guard.at(ROUND[0])
    sim.expect.in_order(guard.at(ROUND[1]), *story)
    sim.expect.in_order(thief.at("jewels"), thief.at("way out"))
    sim.expect.never(guard.touches(thief))

    sim.metrics["caught"] = False
    guard.on("touched", lambda _: sim.metrics.update(caught=True))
    sim.metrics["seen"] = False
    guard.on("spotted", lambda _: sim.metrics.update(seen=True))
