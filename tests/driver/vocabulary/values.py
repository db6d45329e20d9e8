"""The arguments of calls. A name in `calls.py` is drawn by the function of that name here.

Each is given the driver, and the values already drawn for the same call. Now and then one of its
junk values, or a handle of another simulation, takes its place.
"""

import math

import esper
import numpy as np
import shapely

from footfall.components import (
    Body,
    Crate,
    Doorway,
    Hearing,
    Intent,
    Light,
    Pedestrian,
    Position,
    Team,
    Velocity,
    Vision,
)
from footfall.game import nearest
from tests.driver.levels import GRAPHS, GROUNDS, KEYS, any_point, any_shape
from tests.driver.vocabulary import junk
from tests.driver.world import ESSENTIALS, EXTRAS, FIELDS, KINDS, KeenVision, Marked, Note, Stamina

VALUES = {}
EVENTS = ["spotted", "lost", "heard", "arrived", "blocked", "unreachable", "touched", "entered"]
EVENTS += ["hit"]
PHASES = ["scripts", "perception", "navigation", "movement"]
TEAMS = ["red", "blue"]


class NoneToHandError(Exception):
    """The call needs a kind of handle that the driver has yet to be given."""


def draw(name, driver, drawn):
    make, bad = VALUES[name.rstrip("0123456789")]
    dice = driver.dice
    if bad is not None and dice.random() < driver.junk_rate:
        return dice.choice(dice.choice([bad, bad, bad, junk.ANYTHING, driver.world.strangers]))
    return make(driver, drawn)


def value(bad=None):
    def register(make):
        VALUES[make.__name__] = make, bad
        return make

    return register


def one_of(name, good, bad=None):
    VALUES[name] = lambda driver, drawn: driver.dice.choice(good), bad


def kept(name, kind=None, bad=None):
    VALUES[name] = lambda driver, drawn: pick(driver, driver.world.kept[kind or name]), bad


def one_each(name, single, bad):
    """One value for a whole group or list of points, or one for each of them."""

    def make(driver, drawn):
        make_one = VALUES[single][0]
        if driver.dice.random() < 0.4:
            return make_one(driver, drawn)
        values = [make_one(driver, drawn) for _ in range(_members(drawn))]
        if values and driver.dice.random() < driver.junk_rate:
            values[-1] = driver.dice.choice(bad)
        return values + values[:1] if driver.dice.random() < driver.junk_rate else values

    VALUES[name] = make, bad


def pick(driver, options):
    if not options:
        raise NoneToHandError
    return driver.dice.choice(options)


def _members(drawn):
    try:
        return len(drawn["group"] if "group" in drawn else drawn["points"])
    except TypeError:  # the points are junk
        return 2


# Numbers and names

one_of("flag", [False, True], [0, 1, math.nan, np.array([True, False])])
one_of("ticks", [0, 1, 1, 1, 1, 2, 3, 5, 20], [*junk.NOT_COUNTS, 0.5, "1"])
one_of("moment", [0, 0.02, 0.1], [*junk.NOT_COUNTS, 1e308, "1"])
one_of("count", [0, 1, 3, 8], [*junk.NOT_COUNTS, 0.5, 1e18, 10**400, 3000])
one_of("seconds", [0, 0.1, 0.5, 2], junk.NUMBERS)
one_of("timeout", [None, 0, 0.3, 1, 4], junk.NUMBERS)
one_of("distance", [0.5, 2, 6, 30], junk.NUMBERS)
one_of("gap", [None, None, None, 0, 0.5, 3], junk.NUMBERS)
one_of("speed", [0, 0.3, 1.4, 1.4, 3, 3, 8, 50], junk.NUMBERS)
one_of("angle", [0, 45, 90, 180, -170.5, 360, 720], junk.NUMBERS)
one_of("acceleration", [None, None, 0.5, 4, 100], junk.NUMBERS)
one_of("limit", [0.5, 4, 100], junk.NUMBERS)
one_of("number", [0.3, 1, 1, 2, 4], junk.NUMBERS)
one_of("velocity", [(0, 0), (1, 0), (-2, 3), (0.1, -8), (60, 45)], junk.POINTS)
one_of("name", [None, "Ada", "Bo"], junk.NAMES)
one_of("graph", GRAPHS, junk.NAMES)
one_of("event", EVENTS, junk.NAMES)
one_of("phase", PHASES, junk.NAMES)
one_of("policy", [None, "drop", "drop", "restart"], junk.NAMES)
one_of("door_name", ["door 0", "door 1", "gate", "hut", "shed", "yard"], junk.NAMES)
one_of("lock", [None, None, *KEYS], junk.NAMES)
one_of("cap", [None, 0.1, 1.33, 1e6], junk.NUMBERS)
one_of("way", [None, (1, 0), (-1, 0), (0.3, -2)], [*junk.POINTS, (0, 0)])
one_of("marker_name", ["depot", "depot", "spot", "zone", "line"], junk.NAMES)
one_of("filters", [(), "red", Stamina, ["blue", Note, Hearing]], junk.NAMES)
one_of(
    "index", [0, 0, 1, -1, np.int64(0), slice(2), slice(None, None, -1), [0], [0, 0]], junk.INDICES
)
one_of("kind", [*KINDS, *EXTRAS], [*junk.COMPONENTS, Note(), KeenVision])
one_of("good_kind", [*KINDS, *EXTRAS])
one_of("essential", ESSENTIALS)


@value(junk.NUMBERS)
def radius(driver, drawn):
    dice = driver.dice
    return dice.choice(driver.world.radii) if dice.random() < 0.97 else dice.uniform(0.15, 3)


@value([*junk.COMPONENTS, Note, [Note()]])
def kinds(driver, drawn):
    return driver.dice.sample(KINDS, driver.dice.choice([0, 0, 1, 2]))


@value()
def mask(driver, drawn):
    return np.array([driver.dice.random() < 0.5 for _ in range(_members(drawn))], bool)


# Geometry


@value(junk.POINTS)
def point(driver, drawn):
    dice, world = driver.dice, driver.world
    spot = any_point(dice, world.level.bounds)
    if world.level.links and dice.random() < 0.15:
        link = dice.choice(world.level.links)
        spot = dice.choice([link.start, link.end])
    return dice.choice([tuple, tuple, tuple, list, np.array, shapely.Point])(spot)


@value(junk.POINTS)
def spot(driver, drawn):
    """A point that is nearly always on the ground."""
    for _ in range(6):
        x, y = any_point(driver.dice, driver.world.level.bounds)
        if shapely.contains_xy(driver.ground.floor, x, y):
            break
    return x, y


VALUES["good_spot"] = spot, None


@value(junk.POINT_LISTS)
def points(driver, drawn):
    count = _members(drawn) if drawn.keys() & {"group", "points"} else driver.dice.randint(0, 6)
    return driver.dice.choice([list, np.array])([spot(driver, drawn) for _ in range(count)])


@value(junk.SHAPES)
def shape(driver, drawn):
    """Now and then it covers a link's end."""
    dice, world = driver.dice, driver.world
    bounds = world.level.bounds
    if world.level.links and dice.random() < 0.25:
        return shapely.Point(dice.choice(world.level.links).end).buffer(0.4, quad_segs=1)
    area = any_shape(dice, bounds, dice.choice([1, 1, 4]))
    return list(area.exterior.coords) if dice.random() < 0.2 else area


@value(junk.SHAPES)
def cut(driver, drawn):
    """Often all of a wall, or a part of one."""
    dice, walls = driver.dice, driver.world.walls
    if not walls or dice.random() < 0.4:
        return any_shape(dice, driver.world.level.bounds)
    whole = dice.choice([*walls.values()]).shape
    return dice.choice([whole.envelope, whole.point_on_surface().buffer(0.7, quad_segs=1)])


@value([*junk.SHAPES, *junk.NAMES, "spot", "line"])
def region(driver, drawn):
    return driver.dice.choice([None, "zone", driver.dice.choice(GROUNDS), shape(driver, drawn)])


@value([*junk.POINTS, *junk.SHAPES, *junk.NAMES])
def place(driver, drawn):
    make = driver.dice.choice([point, spot, spot, shape, agent, marker, choice_of_places])
    return make(driver, drawn)


@value(junk.NAMES)
def marker(driver, drawn):
    """Or the name of a terrain, which there may be none of."""
    return driver.dice.choice(["spot", "zone", "line", "depot", driver.dice.choice(GROUNDS)])


def choice_of_places(driver, drawn):
    return nearest(*(draw("place", driver, drawn) for _ in range(driver.dice.randint(1, 3))))


@value(junk.POINT_LISTS)
def places(driver, drawn):
    return [draw("place", driver, drawn) for _ in range(driver.dice.randint(1, 3))]


one_each("radii", "radius", junk.NUMBERS)
one_each("speeds", "speed", junk.NUMBERS)
one_each("angles", "angle", junk.NUMBERS)
one_each("limits", "limit", junk.NUMBERS)
one_each("numbers", "number", junk.NUMBERS)
one_each("velocities", "velocity", junk.POINTS)

# Handles. The one that a call is made on is never junk, but it may be dead.

for handle in ("group", "move", "crate", "door", "finder", "script", "action", "unlisten", "view"):
    kept(handle)
kept("state")
kept("item", bad=junk.COMPONENTS)
kept("items")
kept("wall", bad=junk.COMPONENTS)
kept("patch", bad=junk.COMPONENTS)
kept("test", "condition")
kept("old_system", bad=junk.COMPONENTS)


@value()
def agent(driver, drawn):
    world = driver.world
    is_recent = world.agents and driver.dice.random() < 0.9
    return pick(driver, world.agents if is_recent else world.kept["agent"])


VALUES["other"] = agent, [1, (1, 1)]


@value()
def ghost(driver, drawn):
    return pick(driver, [agent for agent in driver.world.kept["agent"] if not agent.alive])


@value()
def built(driver, drawn):
    """A wall's handle. Not one that a restore has left without an entity, which reading gives."""
    walls = driver.world.walls
    handles = [each for each in driver.world.kept["wall"] if hasattr(each, "discard")]
    return pick(driver, [each for each in handles if each not in walls or walls[each].entity])


@value()
def holder(driver, drawn):
    """Something that has components."""
    return draw(driver.dice.choice(["agent", "agent", "crate", "door", "built"]), driver, drawn)


@value([1, (1, 1)])
def thing(driver, drawn):
    kinds = ["agent", "agent", "group", "crate", "wall", "wall", "wall", "door", "new_marker"]
    kind = driver.dice.choice([*kinds, "link"])
    return agent(driver, drawn) if kind == "agent" else pick(driver, driver.world.kept[kind])


@value([True, 1, lambda wanted: wanted])
def condition(driver, drawn):
    world = driver.world
    tick = world.sim.tick + driver.dice.randint(0, 20)
    return driver.dice.choice([*world.kept["condition"], lambda: world.sim.tick >= tick])


@value()
def good_entity(driver, drawn):
    """An entity that exists, or once did."""
    if driver.world.kept["entity"] and driver.dice.random() < 0.3:
        return pick(driver, driver.world.kept["entity"])
    return holder(driver, drawn).entity


VALUES["entity"] = good_entity, junk.ENTITIES

# Components


@value()
def extra(driver, drawn):
    dice = driver.dice
    if dice.random() < 0.4:
        return Vision(
            dice.choice([0, 3, 10, 1e6]),
            dice.choice([1, 90, 360]),
            only=dice.choice([(), (), "red", Stamina, ["blue", Note, Hearing]]),
            rate=dice.choice([None, None, 2]),
            memory=dice.choice([0, 1, math.inf]),
            capacity=dice.choice([1, 2, 64, 64, 200]),
            bodies=dice.random() < 0.3,
            dark_range=dice.choice([0, 2, math.inf]),
        )
    if dice.random() < 0.1:
        return Light(dice.choice([0, 2, 6, 1e6]))
    if dice.random() < 0.3:
        return Pedestrian(
            time_gap=dice.choice([0.01, 0.8, 10]), look_ahead=dice.choice([0.1, 2, 20])
        )
    stamina = Stamina(seconds=dice.choice([0, 2.5, math.inf]), laps=dice.randrange(3))
    return dice.choice([stamina, Marked(), Note(), Team(dice.choice(TEAMS)), Hearing(2, memory=1)])


@value()
def any_component(driver, drawn):
    """Besides the ordinary ones, some that are in use already and some that have to be refused."""
    dice = driver.dice
    if dice.random() < 0.7:
        return extra(driver, drawn)
    makers = [
        lambda: Position(*any_point(dice, driver.world.level.bounds)),
        lambda: Position(-500, 500),
        lambda: Body(radius(driver, drawn), dice.choice([0, 2])),
        lambda: Body(1e-9),
        lambda: Velocity(3, -1),
        lambda: Intent(x=1, y=1),
        lambda: Vision(only=[f"team {number}" for number in range(dice.choice([40, 65]))]),
        lambda: Stamina(seconds=[1, 2, 3]),
        lambda: Doorway("door 0"),
        lambda: pick(driver, driver.world.kept["view"]),
        KeenVision,
        Crate,
    ]
    return dice.choice(makers)()


VALUES["component"] = any_component, [*junk.COMPONENTS, Stamina]


@value()
def extras(driver, drawn):
    count = driver.dice.randint(0, 3)
    return [
        draw("component" if driver.dice.random() < 0.2 else "extra", driver, drawn)
        for _ in range(count)
    ]


@value()
def field(driver, drawn):
    return pick(driver, FIELDS.get(type(drawn["view"]), []))


# Code


@value(junk.COMPONENTS)
def listener(driver, drawn):
    return driver.meddler.listener()


@value([lambda me: None, math.sin])
def routine(driver, drawn):
    return driver.meddler.script


@value([lambda: None, esper.Processor])
def system(driver, drawn):
    return driver.meddler.system("added system", as_processor=driver.dice.random() < 0.5)
