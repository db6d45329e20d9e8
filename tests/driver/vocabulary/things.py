"""The calls on things and shots, and the arguments that only they take."""

import math

from footfall.components import Look, Velocity
from tests.driver.vocabulary import junk
from tests.driver.vocabulary.table import Promise, rows
from tests.driver.vocabulary.values import draw, one_of, value

one_of("flight", [0, 0.5, 6, 30, math.inf], junk.NUMBERS)
one_of("calibre", [0, 0, 0.05, 1], junk.NUMBERS)


@value()
def fittings(driver, drawn):
    own = [Velocity(1, -0.5), Velocity(), Look("red", label="log")]
    return [*draw("extras", driver, drawn), *driver.dice.sample(own, driver.dice.randint(0, 2))]


@value([*junk.POINTS, *junk.POINT_LISTS])
def shooter(driver, drawn):
    kinds = ["agent", "agent", "group", "point", "points", "item", "items"]
    return draw(driver.dice.choice(kinds), driver, drawn)


THINGS = [
    *rows(
        Promise.COMMAND,
        1,
        "item = sim.place(point, *fittings)",
        "items = sim.place_many(points, *fittings)",
        "items = sim.shoot(shooter, velocity, *extras, range=flight, radius=calibre)",
        "items = sim.shoot(group, velocities, Stamina(seconds=numbers), range=numbers2)",
        "agent.carry(item)",
    ),
    *rows(
        Promise.COMMAND,
        0.3,
        "agent.drop()",
        "sim.remove(item)",
        "sim.remove([items, item])",
        "sim.things(kind).add(component)",
        "sim.things().discard(kind)",
        "sim.things().positions = sim.things().positions[::-1]",
    ),
    *rows(
        Promise.SEQUENCE,
        0.3,
        "sim.things()[-1].add(component)",
        "sim.things()[0].position = point",
        "esper.delete_entity(items[0].entity, immediate=flag is True)",
    ),
    *rows(
        Promise.QUERY,
        0.3,
        "items = sim.things(kind, without=kinds)",
        "item = items[0]",
        "item = sim.thing(entity)",
        "item = sim.thing(items[0].entity)",
        "finite = sim.events(event).position",
        "finite = sim.columns(Stamina)[0].has(sim.events('hit').other)",
    ),
    *rows(
        Promise.READING,
        0.3,
        "agent.carrying, ghost.carrying",
        "finite = items.positions, items.velocities",
        "finite = [items[0].position, items[0].velocity] if items else 0",
        "len(items), repr(items), list(map(repr, items)), items.entities",
    ),
]
