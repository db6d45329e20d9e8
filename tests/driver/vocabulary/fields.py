"""The calls on fields and fogs, and the arguments that only they take."""

from tests.driver.vocabulary import junk
from tests.driver.vocabulary.table import Promise, rows
from tests.driver.vocabulary.values import kept, one_of

kept("scent")
kept("fog")
one_of("scent_name", ["scent", "heat", "threat", "density"], junk.NAMES)
one_of("fog_team", ["red", "blue"], junk.NAMES)
# A tiny one has to be refused at once, and a small one would only make the run slow.
one_of("cell", [0.7, 1, 3, 500], [0, -1, 1e-9, 1e308, "1"])
one_of("share", [0, 0.2, 0.2, 1], junk.NUMBERS)

FIELDS = [
    *rows(
        Promise.COMMAND,
        0.5,
        "scent = sim.add_field(scent_name, cell=cell)",
        "fog = sim.add_fog(fog_team, cell=cell)",
        "group.add(Team('blue'), Vision(6, 140, dark_range=2))",
        "scent.add(points, numbers)",
        "scent.add(point, number)",
        "scent.spread(share)",
    ),
    *rows(
        Promise.COMMAND,
        0.15,
        "scent.values *= 0.9",
        "scent.values[1:, ::2] = number",
        "scent.values = number",
        "sim.remove(scent)",
        "sim.remove(fog)",
        "fog.add(component)",
        "scent.discard(kind)",
        "esper.delete_entity(fog.entity, immediate=flag is True)",
    ),
    *rows(
        Promise.QUERY,
        0.2,
        "scent = sim.field(scent_name)",
        "scent = sim.field(scent.name)",
        "scent = fog.now",
        "scent = fog.ever",
        "finite = scent.at(points)",
        "finite = scent.at(point)",
        "finite = scent.values",
        "scent.name, scent.cell, scent.origin, scent.centers, fog.team",
    ),
    *rows(Promise.READING, 0.2, "sim.fields, sim.fogs", "repr(scent), hash(scent), repr(fog)"),
]
