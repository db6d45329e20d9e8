"""The calls that ask about the world, and the arguments that only they take."""

from tests.driver.vocabulary import junk
from tests.driver.vocabulary.table import Promise, rows
from tests.driver.vocabulary.values import draw, one_of, value

one_of("girth", [0, 0, 1e-7, 0.3, 2], junk.NUMBERS)
one_of("rays", [1, 2, 16, 300], [*junk.NOT_COUNTS, 0, 0.5, 10**9])
one_of("fov", [360, 360, 0.001, 90, 359], junk.NUMBERS)


@value([1, (1, 1), "door 0", [None], [[]]])
def ignored(driver, drawn):
    things = [draw("thing", driver, drawn) for _ in range(driver.dice.choice([0, 1, 1, 3]))]
    return driver.dice.choice([things, things[0] if things else None])


QUESTIONS = rows(
    Promise.QUERY,
    0.7,
    "hit = sim.raycast(point, point2, girth, ignored, flag)",
    "hits = sim.raycast_many(points, points2, girth, ignored, flag)",
    "hits = sim.raycast_many(point, points)",
    "finite = group.lidar(rays, distance, fov)",
    "finite = agent.lidar(rays, distance, fov)",
    "group = sim.agents_in(region)",
)
