"""Right of way: only one fits, and there is a queue at each end."""

from shapely import box

from footfall.game import Group, Level, Simulation, scenario


def passage(width: float) -> Level:
    level = Level(22, 10)
    level.add_wall(box(8, 0, 14, 5 - width / 2))
    level.add_wall(box(8, 5 + width / 2, 14, 10))
    level.add_marker("west", box(0.5, 0.5, 6, 9.5))
    level.add_marker("east", box(16, 0.5, 21.5, 9.5))
    return level


async def timekeeper(sim: Simulation, walkers: Group) -> None:
    await sim.wait_until(lambda: not walkers.busy.any())
    sim.metrics["crossing_time"] = sim.time
    sim.stop()


@scenario(level=passage, seconds=120)
def corridor(sim: Simulation, each_side: int = 8, width: float = 1.0) -> None:
    """Two groups swap ends through a corridor that only one fits in."""
    west, east = (sim.random_points(each_side, within=end, radius=0.4) for end in ("west", "east"))
    walkers = sim.spawn_many([*west, *east])
    walkers.go_to([*east, *west])
    sim.start(timekeeper, walkers)
    sim.expect.eventually(lambda: (walkers.statuses == "arrived").all())
