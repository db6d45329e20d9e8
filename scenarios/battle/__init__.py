"""Two armies of spears and bows meet at a river, under fog of war. With `play`, you lead one.

`armies.py` has the rules, and `play.py` adds your orders, the art and the HUD.
"""

import numpy as np

from footfall.game import Level, Simulation, scenario
from footfall.scenarios.battle.armies import War, count_losses, extent, muster, take_turn, valley
from footfall.scenarios.battle.play import MOST_MEN, ODDS, river_map, take_command


def field(size: int, play: bool) -> Level:
    return (
        river_map() if play and size <= MOST_MEN else valley(round(ODDS * size) if play else size)
    )


def draw_score(sim: Simulation, dt: float) -> None:
    war = sim.resource(War)
    sim.draw.caption("     ".join(f"{army.name}: {len(army.men)}" for army in war.armies))
    if war.winner:
        sim.draw.caption(f"The {war.winner}s have won!", color="gold")


@scenario(level=field, seconds=lambda play: None if play else 300, game=lambda play: play)
def battle(sim: Simulation, size: int = 500, play: bool = False) -> None:
    """Two armies of spears and bows form a front at a river, under fog of war."""
    sim.set_hostile("blue", "red")
    reds, files, corner = size, extent(size)[1], np.zeros(2)
    if play:  # in the middle of the map, and no wider than it
        low, high = np.reshape(sim.level.bounds, (2, 2))
        reds, files = round(ODDS * size), min(files, int(high[1] - low[1]) - 10 * (size > 100))
        corner = (low + high - (0, files - 1)) / 2
    blue = muster(sim, "blue", -1, size, files, corner, attacks=not play)
    red = muster(sim, "red", 1, reds, files, corner, attacks=True)
    war = sim.add_resource(War([blue, red], size, chosen=blue.men[:0]))
    take_turn(sim, 0)  # the first loads what it needs, which would make a tick late
    sim.add_system(take_turn)
    sim.add_system(count_losses)
    sim.metrics.update(blue=lambda: len(blue.men), red=lambda: len(red.men))
    sim.metrics["winner"] = lambda: war.winner
    if play:
        take_command(sim, war)
    else:
        sim.add_system(draw_score)
        sim.expect.eventually(lambda: bool(war.winner))
