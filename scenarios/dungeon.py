"""Every stage of navigation on one small map."""

from shapely import box

from footfall.components import Team, Vision
from footfall.game import Agent, Level, Simulation, scenario


def vaults() -> Level:
    level = Level(40, 24)
    for wall in [
        (13, 0, 14, 4), (13, 6, 14, 17), (13, 19, 14, 24),  # the hall's west side, two doorways
        (27, 0, 28, 11.4), (27, 12.6, 28, 24),  # its east side, one doorway
        (0, 16, 7, 17), (6, 17, 7, 24),  # the sealed room
    ]:  # fmt: skip
        level.add_wall(box(*wall))
    for centre, size, angle in [
        ((6, 9), (4, 1.2), 35), ((20, 7), (6, 1.5), -20), ((21, 17), (5, 1.5), 50),
        ((33, 6), (3, 1), 70), ((34, 17), (4, 1.2), -40),
    ]:  # fmt: skip
        level.add_box(centre, size, angle)
    level.add_marker("treasure", (37, 21))
    level.add_marker("hall", box(15, 1, 26, 23))
    return level


async def monster(me: Agent, player: Agent) -> None:
    while True:
        await me.wander(within="hall").until(me.sees(player))
        await me.chase(player).until(me.loses(player, after=2))
        await me.wait(1)


async def adventurer(me: Agent, sim: Simulation) -> None:
    await me.go_to("treasure")
    sim.metrics["seconds_to_treasure"] = sim.time


@scenario(level=vaults, seconds=45, overlays=["vision"])
def dungeon(sim: Simulation, monsters: int = 6) -> None:
    """A player runs for the treasure, and monsters hunt it on sight."""
    player = sim.focus = sim.spawn((2, 2), Team("heroes"), speed=2.4, name="player")
    player.start(adventurer, sim)
    spared = sim.add_obstacle(box(13.1, 4.5, 13.9, 5.5))  # there is another doorway to take
    shoved = sim.add_obstacle(box(27.1, 11.6, 27.9, 12.4))  # there is not, here
    lairs = sim.random_points(monsters, within="hall")
    for hunter in sim.spawn_many(
        lairs, Vision(range=9, fov=140, only="heroes"), Team("monsters"), speed=1.2
    ):
        hunter.start(monster, player)
    escape = sim.spawn((3, 20), name="prisoner").go_to("treasure")

    sim.expect.eventually(player.at("treasure"))
    sim.expect.eventually(lambda: escape.status == "unreachable", within=0.1)
    sim.expect.eventually(lambda: shoved.position.x > 28)
    sim.expect.never(lambda: spared.position.x > 14)
