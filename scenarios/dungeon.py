"""Every stage of navigation on one small map."""

import esper
from shapely import box

from footfall.components import Vision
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
    return level


class Hunt(esper.Processor):
    def __init__(self, monsters: list[Agent], player: Agent) -> None:
        self.monsters, self.player = monsters, player

    def process(self, dt: float) -> None:
        for monster in self.monsters:
            if monster.can_see(self.player) and (monster.move is None or monster.move.done):
                monster.go_to(self.player, within=1)


@scenario(level=vaults, seconds=40)
def dungeon(sim: Simulation, monsters: int = 6) -> None:
    """A player runs for the treasure, and monsters hunt it on sight."""
    player = sim.focus = sim.spawn((2, 2), speed=2.2, name="player")
    sim.add_obstacle(box(13.1, 4.5, 13.9, 5.5))  # there is another doorway to take
    sim.add_obstacle(box(27.1, 11.6, 27.9, 12.4))  # there is not, so this one gets shoved
    hunters = sim.spawn_many(
        sim.random_points(monsters, within=box(15, 1, 26, 23)), Vision(range=9)
    )
    sim.add_system(Hunt(list(hunters), player), before="navigation")
    sim.spawn((3, 20), name="prisoner").go_to(player)
    player.go_to("treasure")
