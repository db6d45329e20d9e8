"""The calls that have to do with light, and with what can be seen from where."""

from tests.driver.vocabulary import junk
from tests.driver.vocabulary.table import Promise, rows
from tests.driver.vocabulary.values import one_of

one_of("ambient", [0, 0, 0.1, 0.49, 0.5, 1], [*junk.NUMBERS, 1.5])

SIGHT = [
    *rows(Promise.COMMAND, 1, "sim.ambient = ambient"),
    *rows(Promise.COMMAND, 0.5, "sim.place(point, Light(distance))"),
    *rows(Promise.READING, 0.3, "sim.ambient"),
    *rows(
        Promise.QUERY,
        0.5,
        "hit = sim.raycast(point, point2, girth, ignored, sight=flag)",
        "hits = sim.raycast_many(points, points2, sight=flag)",
        "finite = group.lidar(rays, distance, sight=flag)",
        "sim.visible_from(point, distance)",
        "finite = sim.light_at(point)",
        "finite = sim.light_at(points)",
    ),
]
