"""The calls on teams."""

from tests.driver.vocabulary import junk
from tests.driver.vocabulary.table import Promise, rows
from tests.driver.vocabulary.values import TEAMS, one_of

one_of("side", list(TEAMS), junk.NAMES)

SIDES = rows(
    Promise.COMMAND,
    2,
    "sim.set_hostile(side, side2)",
    "sim.set_hostile(side, side2, hostile=flag)",
)
