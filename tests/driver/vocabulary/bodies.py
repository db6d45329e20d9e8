"""The calls on bodies and their rules, and the arguments that only they take."""

import math

from footfall.components import Access
from tests.driver.levels import GROUNDS, KEYS
from tests.driver.vocabulary import junk
from tests.driver.vocabulary.table import Promise, attributes, rows
from tests.driver.vocabulary.values import one_each, one_of, value

one_of("mass", [None, None, 0.01, 5, math.inf], junk.NUMBERS)
one_of("heft", [0.01, 5, math.inf], junk.NUMBERS)
one_of("turn_rate", [None, None, 20, 720], junk.NUMBERS)
one_of("layer", [0, 0, 0, 1, -7], junk.NUMBERS)
one_of("cost", [None, 0.3, 5, math.inf, math.inf], junk.NUMBERS)
one_of("pace", [1, 1, 0.2, 3], junk.NUMBERS)
one_of("ground", [*GROUNDS, *GROUNDS, None], junk.NAMES)
one_of("keys", [(), KEYS, KEYS[0], KEYS[1:], "to no door"], junk.NAMES)
one_of(
    "costs",
    [None, None, {GROUNDS[0]: math.inf}, dict.fromkeys(GROUNDS, 1)],
    [{"mud": 0}, {"mud": math.nan}, {1: 1}, ["mud"]],
)
one_each("hefts", "heft", junk.NUMBERS)
one_each("layers", "layer", junk.NUMBERS)


@value(junk.COMPONENTS)
def access(driver, drawn):
    dice = driver.dice
    costs = dice.choice([None, None, {GROUNDS[0]: math.inf}, dict.fromkeys(GROUNDS, 1)])
    return Access(dice.sample(KEYS, dice.randint(0, 2)), costs, dice.random() < 0.25)


BODIES = [
    *rows(Promise.READING, 0.2, *attributes("agent", "mass turn_rate layer avoids")),
    *rows(Promise.READING, 0.2, *attributes("group", "masses turn_rates layers avoids")),
    *rows(
        Promise.COMMAND,
        0.6,
        "agent.drive(velocity)",
        "group.drive(velocities)",
        "agent.mass = mass",
        "agent.turn_rate = turn_rate",
        "agent.layer = layer",
        "agent.avoids = flag",
        "group.masses = hefts",
        "group.turn_rates = limits",
        "group.layers = layers",
        "group.avoids = flag",
        "agent.component(Access).keys = keys",
        "agent.component(Access).terrain = costs",
        "agent.component(Access).flies = flag",
        "agent.discard(Access)",
        "finite = sim.random_points(count, access=access)",
    ),
    *rows(
        Promise.COMMAND,
        1.5,
        "agent.add(access)",
        "group.add(Access(keys, costs, flag))",
        "agent = sim.spawn(spot, access, mass=mass, turn_rate=turn_rate, layer=layer, avoids=flag)",
        "patch = sim.add_terrain(shape, cost, name=ground, speed=pace)",
    ),
    *rows(Promise.COMMAND, 1, "sim.remove(patch)"),
    *rows(
        Promise.QUERY,
        0.7,
        "finder = sim.pathfinder(radius, access=access)",
        "sim.would_block(shape, spot, place, radius, access=access)",
    ),
]
