"""Fires random shots among turned walls, doors, crates and bodies, and judges them with shapely."""

import numpy as np
import shapely
from shapely import affinity

from footfall.components import Team
from footfall.game import FootfallError, Level, Simulation

SIDE, SLACK = 30, 1e-5  # m
CRATE_SLACK = 5e-4  # m by which a disc may start in a crate, and be only touching it


def turned_box(rng, longest):
    x, y = rng.uniform(3, SIDE - 3, 2)
    width, thickness = rng.uniform(0.5, longest), 10 ** rng.uniform(-3, 0.3)
    return affinity.rotate(shapely.box(x, y, x + width, y + thickness), rng.uniform(0, 180))


def random_world(rng):
    """A simulation, and the shapes that stop a shot, by what a hit's `other` is."""
    level, stops = Level(SIDE, SIDE), {}
    for is_clear in rng.random(8) < 0.25:
        wall = level.add_wall(turned_box(rng, 8), see_through=is_clear)
        stops |= {} if is_clear else {wall: wall.shape}
    sim = Simulation(level, tick_rate=rng.choice([1, 5, 20, 60, 240]))
    for is_clear in rng.random(4) < 0.25:
        wall = sim.add_wall(turned_box(rng, 8), see_through=is_clear)
        stops |= {} if is_clear else {wall: wall.shape}
    for name, is_open in zip("abcd", rng.random(4) < 0.4, strict=True):
        door = sim.add_door(name, turned_box(rng, 3), open=is_open)
        stops |= {} if is_open else {door: door.shape}
    for is_clear in rng.random(8) < 0.25:
        try:
            crate = sim.add_obstacle(turned_box(rng, 2), see_through=is_clear)
        except FootfallError:  # it is in a wall
            continue
        stops |= {} if is_clear else {crate: crate.shape}
    for team in ("blue", "red"):
        sim.spawn_many(
            sim.random_points(15, radius=0.6), Team(team), radius=rng.uniform(0, 0.5, 15)
        )
    sim.run(1)
    return sim, stops


def count_wrong(seed, count):
    """How many of `count` shots pass through something, or stop for no reason; and how many hit."""
    rng = np.random.default_rng(seed)
    sim, stops = random_world(rng)
    reds, edge = sim.group()[15:], shapely.box(-9, -9, 99, 99) - shapely.box(0, 0, SIDE, SIDE)
    starts, ways = rng.uniform(0, SIDE, (count, 2)), rng.normal(size=(count, 2))
    ways /= np.hypot(*ways.T)[:, None]
    radii, ranges = rng.choice([0, 0, 0.01, 0.3], count), rng.uniform(0.1, 25, count)
    speeds = ranges * sim.tick_rate / 10 ** rng.uniform(-3, 1.3, count)  # up to 20 ticks each
    speeds = speeds.clip(max=1e6)  # which is the limit
    fired = sim.shoot(starts, ways * speeds[:, None], Team("blue"), range=ranges, radius=radii)
    shots, hits = list(fired), {}
    sim.on("hit", lambda event: hits.setdefault(event.shot, event))
    sim.step(21)

    ends = np.array([shot.position for shot in shots])
    flown = np.hypot(*(ends - starts).T)
    is_wrong = np.hypot(*(starts + ways * flown[:, None] - ends).T) > SLACK
    is_wrong |= (flown > ranges + SLACK) | [shot.alive for shot in shots]
    paths = shapely.linestrings(np.stack([starts, ends - ways * 10 * SLACK], axis=1))
    has_flown = flown > 10 * SLACK
    gaps = shapely.distance(paths, shapely.union_all([edge, *stops.values()]))
    is_wrong |= has_flown & ((gaps == 0) | (gaps < radii - CRATE_SLACK))
    to_reds = shapely.distance(paths[:, None], shapely.points(reds.positions)) - reds.radii
    is_wrong |= has_flown & (to_reds.min(axis=1) < radii - SLACK)
    for index, shot in enumerate(shots):
        if (hit := hits.get(shot)) is None:
            is_wrong[index] |= abs(flown[index] - ranges[index]) > SLACK
        elif hit.other in list(reds):
            gap = np.hypot(*np.subtract(hit.position, hit.other.position)) - hit.other.radius
            is_wrong[index] |= gap > radii[index] + SLACK
        else:
            gap = stops.get(hit.other, edge).distance(shapely.Point(hit.position))
            is_wrong[index] |= gap > radii[index] + SLACK
    return int(is_wrong.sum()), len(hits)
