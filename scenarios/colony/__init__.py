"""A colony: people haul logs, build huts, eat and sleep, while raiders take cover and shoot.

`village.py` has the rules. With `play`, `play.py` adds your orders, the art and the HUD.
"""

from functools import partial

from footfall.components import Look
from footfall.game import Simulation, scenario
from footfall.scenarios.colony import village as rules
from footfall.scenarios.colony.play import clearing, take_charge
from footfall.scenarios.colony.village import PLOTS, RAIDS, Berries, Log, Needs, Village


@scenario(
    level=lambda play: clearing() if play else rules.valley(),
    seconds=lambda play: None if play else 300,
    tick_rate=30,
    game=lambda play: play,
)
def colony(
    sim: Simulation,
    colonists: int = 100,
    items: int = 600,
    raiders: int = 10,
    lull: float = 45,
    play: bool = False,
) -> None:
    """Colonists haul logs, build huts, eat and sleep, while raiders take cover and shoot."""
    sim.set_hostile("blue", "red")
    sim.add_system(rules.grow_needs)
    sim.add_system(rules.wound)
    beds = sim.add_service(rules.BEDS)
    sim.place_many(sim.random_points(items - items // 8, "wilds"), Log(), Look("peru"))
    sim.place_many(sim.random_points(items // 8, "wilds"), Berries(), Look("orchid"))
    kit = rules.kit(Needs(*sim.rng.random((2, colonists))))
    people = sim.spawn_many(sim.random_points(colonists, "village"), *kit, speed=2)
    guards = colonists // (25 if play else 8)
    people[:guards].start(rules.guard, sim)
    people[guards:].start(rules.colonist, sim)
    village = sim.resource(Village)
    for name in ("built", "meals", "raids"):
        sim.metrics[name] = partial(getattr, village, name)
    sim.metrics |= {"sleeps": lambda: beds.served, "colonists": lambda: len(sim.group(Needs))}
    if play:
        take_charge(sim, guards, raiders, lull)
        return
    sim.on(rules.WorkDone, partial(rules.build, sim))
    sim.start(rules.raids, raiders, lull)
    for plot in PLOTS:
        rules.mark_hut(sim, *plot)
    sim.expect.eventually(lambda: village.built == len(village.marked) and village.raids == RAIDS)
