"""Small random levels, and random options to run them with."""

import math

import shapely
from shapely import affinity

from footfall.game import GraphKind, Level

GRAPHS = [kind.value for kind in GraphKind]
KEYS, GROUNDS = ["red", "blue"], ["water", "mud"]


def any_point(dice, bounds):
    """Often on the half-metre lattice, so that points meet edges, corners and each other."""
    left, bottom, right, top = bounds
    x, y = dice.uniform(left, right), dice.uniform(bottom, top)
    return (round(2 * x) / 2, round(2 * y) / 2) if dice.random() < 0.2 else (x, y)


def any_shape(dice, bounds, size=4.0):
    x, y = any_point(dice, bounds)
    width, height = dice.uniform(0.3, size), dice.choice([0.02, 0.5, 1, dice.uniform(0.1, size)])
    box = shapely.box(x, y, x + width, y + height)
    match dice.randrange(8):
        case 0:
            return shapely.Polygon([(x, y), (x + width, y), (x + dice.uniform(-1, 1), y + height)])
        case 1:  # a ring, which shuts in a pocket of ground
            return box.buffer(0.2, join_style="mitre").difference(box)
        case 2 | 3:
            return box
    return affinity.rotate(box, dice.uniform(0, 180))


def any_level(dice):
    origin = dice.choice([(0, 0), (0, 0), (-7.5, -3), (1000, -2000)])
    level = Level(dice.randint(6, 18), dice.randint(5, 12), origin=origin)
    bounds = level.bounds
    if origin[0] < 0:
        level = Level.from_shape(shapely.box(*bounds) - shapely.Point(origin).buffer(1, 1))
    for _ in range(dice.randint(0, 7)):
        level.add_wall(
            any_shape(dice, bounds), dice.random() < 0.25, hear_through=dice.random() < 0.2
        )
    if dice.random() < 0.5:
        _divide(dice, level)
    for number in range(dice.randint(1, 2)):
        is_open, key = dice.random() < 0.6, dice.choice([None, *KEYS])
        level.add_door(
            f"door {number}", any_shape(dice, bounds, 3), is_open, key=key, **_rules(dice)
        )
    for _ in range(dice.choice([0, 0, 1, 3])):
        cost, speed = dice.choice([0.2, 2, 10, 1e6, math.inf]), dice.choice([1, 1, 0.5])
        level.add_terrain(any_shape(dice, bounds), cost, name=dice.choice(GROUNDS), speed=speed)
    for _ in range(dice.choice([0, 0, 1, 3])):
        ends = _link_end(dice, level), _link_end(dice, level)
        cost, key = dice.choice([None, 0, 0, 3]), dice.choice([None, None, KEYS[0]])
        level.add_link(*ends, cost, one_way=dice.random() < 0.3, key=key)
    level.add_marker("spot", any_point(dice, bounds))
    level.add_marker("zone", any_shape(dice, bounds))
    level.add_marker("line", shapely.LineString([bounds[:2], (bounds[2], bounds[3] - 1)]))
    _paint(dice, level)
    return level


def any_options(dice, seed):
    graph = GRAPHS[seed % len(GRAPHS)]
    return {
        "seed": seed,
        "graph": graph,
        "cell": dice.choice([None, 0.25, 0.5, 0.5, 1]) if graph in ("grid", "quadtree") else None,
        "tick_rate": dice.choice([1, 5, 5, 10, 10, 20, 60, 144]),
        "search_budget": dice.choice([1, 5, 30, 200, 7_000]),
        "search_range": dice.choice([None, None, 0, 5]),
        "obstacle_cost": dice.choice([0, 2, 1_000]),
        "heuristic_weight": dice.choice([0, 1, 1, 3]),
        "avoid_jams": dice.choice([None, True, False]),
        "threads": dice.choice([1, 2]),
    }


def _divide(dice, level):
    """A wall from edge to edge, with a door in it."""
    left, bottom, right, top = level.bounds
    x, y = dice.uniform(left + 2, right - 2), dice.uniform(bottom, top - 2)
    doorway = shapely.box(x, y, x + 0.2, y + dice.uniform(0.5, 2))
    level.add_wall(shapely.box(x, bottom - 1, x + 0.2, top + 1).difference(doorway))
    level.add_door("gate", doorway, open=dice.random() < 0.6, key=KEYS[0], **_rules(dice))


def _rules(dice):
    """A door's cap, its direction, which need not be across it, and whether it is automatic."""
    return {
        "max_flow": dice.choice([None, None, None, 0.1, 1.33, 1e6]),
        "one_way": dice.choice([None, None, None, None, (1, 0), (-1, 0), (0.3, -2)]),
        "automatic": dice.random() < 0.25,
    }


def _link_end(dice, level):
    """Some are buried in a wall, or will be when a door shuts."""
    solids = [part.shape for part in (*level.walls, *level.doors.values())]
    spot = dice.choice(solids).point_on_surface()
    if dice.random() < 0.35 and shapely.box(*level.bounds).contains(spot):
        return spot.x, spot.y
    return any_point(dice, level.bounds)


def _paint(dice, level):
    left, bottom, right, top = level.bounds
    for _ in range(dice.randint(1, 14)):
        level.add_waypoint(any_point(dice, level.bounds))
    middle = dice.uniform(left + 1, right - 1)
    level.add_room(shapely.box(left, bottom, middle, top))
    level.add_room(shapely.box(middle, bottom, right, top))
    for _ in range(dice.randint(0, 2)):
        level.add_room(any_shape(dice, level.bounds))
