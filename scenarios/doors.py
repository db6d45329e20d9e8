"""A world that changes: doors take turns, and routes follow."""

from shapely import box

from footfall.game import Agent, Level, Simulation, scenario

DOORWAYS = {"south": box(14.8, 2, 15.2, 3.6), "north": box(14.8, 12.4, 15.2, 14)}


def two_yards() -> Level:
    level = Level(30, 16)
    level.add_wall(box(14.8, 0, 15.2, 16) - DOORWAYS["south"] - DOORWAYS["north"])
    for name, doorway in DOORWAYS.items():
        level.add_door(name, doorway, open=name == "south")
    level.add_terrain(box(6, 5, 11, 11), cost=4)
    level.add_box((22, 8), (5, 1), angle=60)
    return level


async def doorman(sim: Simulation, period: float) -> None:
    while True:
        await sim.wait(period)
        for name in DOORWAYS:
            sim.door(name).toggle()


async def commuter(me: Agent, office: tuple[float, float]) -> None:
    await me.patrol([office, me.position], pause=1)


@scenario(level=two_yards, seconds=90)
def doors(sim: Simulation, agents: int = 12, period: float = 15.0) -> None:
    """Commuters cross between two yards, skirting mud, while the doors take turns."""
    homes = sim.random_points(agents, within=box(1, 1, 5, 15), radius=0.5)
    offices = sim.random_points(agents, within=box(25, 1, 29, 15), radius=0.5)
    for walker, office in zip(sim.spawn_many(homes, speed=1.6), offices, strict=True):
        walker.start(commuter, office)
        sim.expect.eventually(walker.at(office))
    sim.start(doorman, period)
