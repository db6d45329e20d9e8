"""The calls that find the nearest and go to things, and the arguments that only they take."""

from tests.driver.vocabulary import junk
from tests.driver.vocabulary.table import Promise, rows
from tests.driver.vocabulary.values import draw, kept, one_of, value

kept("found")
one_of("measure", ["line", "walk"], junk.NAMES)
one_of("limit", [None, None, 0, 2, 12], junk.NUMBERS)


@value([*junk.POINTS, *junk.POINT_LISTS, *junk.NAMES])
def candidates(driver, drawn):
    sim, dice = driver.world.sim, driver.dice
    kinds = dice.choices(["agent", "item"], k=dice.randint(0, 4))
    listed, drawn_set = [draw(it, driver, drawn) for it in kinds], dice.choice(["group", "items"])
    return dice.choice([sim.things(), sim.group(), listed, draw(drawn_set, driver, drawn)])


NEAREST = [
    *rows(
        Promise.QUERY,
        1,
        "agent.nearest(candidates, measure, within=limit, visible=flag)",
        "found = group.nearest(candidates, measure, within=limit, visible=flag)",
    ),
    *rows(
        Promise.QUERY,
        0.3,
        "found = group.nearest(candidates, measure, within=numbers)",
        "condition = agent.at(item, gap)",
        "condition = agent.sees(item)",
        "condition = agent.touches(item)",
        "agent.can_see(item)",
        "action = agent.flee(item)",
    ),
    *rows(
        Promise.COMMAND,
        1,
        "move = agent.go_to(item, within=gap, partial=flag, wait=flag2)",
        "moves = group.go_to(group.nearest(candidates, measure), within=numbers, wait=flag)",
    ),
    *rows(
        Promise.COMMAND,
        0.3,
        "moves = group.go_to(found, within=gap, partial=flag)",
        "moves = group.go_to(candidates)",
        "moves = group.go_to(place, within=numbers)",
        "moves = group.go_to(nearest(item, item2, agent))",
        "agent.look_at(item)",
    ),
]
