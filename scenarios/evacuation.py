"""How door width changes the time to clear a hall. Sweep `door` to see."""

from shapely import box

from footfall.game import Group, Level, Simulation, nearest, scenario


def hall(door: float) -> Level:
    level = Level(32, 18)
    building = box(4, 0, 28, 18) - box(4.4, 0, 27.6, 18)
    doorways = box(3, 5 - door / 2, 5, 5 + door / 2) | box(27, 13 - door / 2, 29, 13 + door / 2)
    level.add_wall(building - doorways)
    for x in (10, 16, 22):
        for y in (5, 13):
            level.add_box((x, y), (1, 1), angle=45)
    level.add_marker("west exit", box(0, 0, 2, 18))
    level.add_marker("east exit", box(30, 0, 32, 18))
    return level


async def warden(sim: Simulation, people: Group) -> None:
    await sim.wait_until(lambda: not people)
    sim.metrics["evacuation_time"] = sim.time
    sim.stop()


@scenario(level=hall, seconds=240)
def evacuation(sim: Simulation, agents: int = 150, door: float = 1.2) -> None:
    """A full hall empties through whichever of two doors is nearer."""
    points = sim.random_points(agents, within=box(5, 0, 27, 18))
    people = sim.spawn_many(
        points,
        radius=sim.rng.choice([0.22, 0.25, 0.3], agents),
        speed=sim.rng.uniform(1, 1.6, agents),
    )
    people.go_to(nearest("west exit", "east exit"))
    sim.on("arrived", lambda event: sim.remove(event.agent))
    sim.start(warden, people)
    sim.expect.eventually(lambda: not people)
