"""What is done to a trial's ground: before it starts, and for a while as it runs."""

import math

import numpy as np
import shapely

from tests.gauntlet.ledger import KEY

CHANGES_END = 40.0  # s
_GROUNDS = [{"cost": 3}, {"cost": 100}, {"speed": 0.4}, {"speed": 2}, {"cost": 0.5}]
_WATER = {"cost": math.inf, "name": "water"}


def _bar(rng, centre, half_lengths, thickness):
    turn = np.exp(1j * rng.uniform(0, np.pi)) * rng.uniform(*half_lengths)
    line = shapely.LineString([centre + way * np.array([turn.real, turn.imag]) for way in (1, -1)])
    return line.buffer(thickness / 2, cap_style="flat")


def _tiles(corner, columns, rows):
    x, y = np.floor(corner)
    return [shapely.box(x + i, y + j, x + i + 1, y + j + 1) for i, j in np.ndindex(columns, rows)]


def lay_dear_ground(ledger, rng, area):
    for _ in range(2 + round(area / 200)):
        options = _WATER if rng.random() < 0.15 else rng.choice(_GROUNDS)
        ledger.add_terrain(_bar(rng, ledger.spot(rng), (1, 4), rng.uniform(1, 5)), **options)


async def meddle(sim, ledger):
    """The level's doors swing, and thin walls come and go at any angle."""
    doors = list(ledger.doors)
    while sim.time < CHANGES_END:
        await sim.wait(sim.rng.uniform(0.5, 4))
        for name in doors:
            if sim.rng.random() < 0.15 and name in ledger.doors:
                ledger.toggle(name)
        if ledger.walls and sim.rng.random() < 0.4:
            ledger.remove(ledger.walls, 0)
        ledger.add_wall(_bar(sim.rng, sim.random_points(1, radius=0)[0], (0.5, 2), 0.3))


async def build(sim, ledger):
    """Someone builds as in a colony game, with no thought for those who are walking."""
    while sim.time < CHANGES_END:
        await sim.wait(sim.rng.uniform(0.05, 1.2))
        sim.rng.choice(_EDITS)(ledger, sim.rng)


def _lay_wall_tiles(ledger, rng):
    for tile in _tiles(ledger.spot(rng), *rng.permutation([1, rng.integers(1, 5)])):
        ledger.add_wall(tile)


def _lay_floor_tiles(ledger, rng):
    options = rng.choice([{"speed": 1.3}, {"speed": 0.6}, {"cost": 5}])
    for tile in _tiles(ledger.spot(rng), *rng.integers(1, 4, 2)):
        ledger.add_terrain(tile, **options)


def _carve(ledger, rng):
    spot = ledger.spot(rng)
    ledger.carve(_bar(rng, spot, (1, 3), 1.2) if rng.random() < 0.5 else _tiles(spot, 1, 1)[0])


def _hang_a_door(ledger, rng):
    """In a wall of three tiles, so that it is a way through something."""
    near, doorway, far = _tiles(ledger.spot(rng), *rng.permutation([1, 3]))
    ledger.add_wall(near | doorway | far)
    ledger.carve(doorway)
    is_open, has_key, is_automatic = (rng.random(3) < 0.5).tolist()
    ledger.add_door(doorway, is_open and not is_automatic, KEY if has_key else None, is_automatic)


def _build_a_hut(ledger, rng):
    """Four metres square, round whoever is there, with one door."""
    tiles = _tiles(ledger.spot(rng), 4, 4)
    doorway = tiles[rng.choice([1, 4, 11, 14])]
    for number, tile in enumerate(tiles):
        if number not in (5, 6, 9, 10) and tile is not doorway:
            ledger.add_wall(tile)
    ledger.add_door(doorway, False, KEY if rng.random() < 0.3 else None, bool(rng.random() < 0.7))


def _swing_a_door(ledger, rng):
    if names := [name for name, door in ledger.doors.items() if not door.is_automatic]:
        ledger.toggle(names[rng.integers(len(names))])


def _add_a_link(ledger, rng):
    key = KEY if rng.random() < 0.3 else None
    ledger.add_link(ledger.spot(rng), ledger.spot(rng), bool(rng.random() < 0.3), key)


def _remove_something(ledger, rng):
    entries = (ledger.walls, ledger.walls, ledger.patches, ledger.links, ledger.doors)[
        rng.integers(5)
    ]
    if entries is ledger.doors and entries:
        ledger.remove_door(list(entries)[rng.integers(len(entries))])
    elif entries:
        ledger.remove(entries, rng.integers(len(entries)))


_SHARES = {
    _lay_wall_tiles: 4,
    _lay_floor_tiles: 3,
    _carve: 4,
    _hang_a_door: 2,
    _build_a_hut: 1,
    _swing_a_door: 3,
    _add_a_link: 1,
    _remove_something: 6,
}
_EDITS = [edit for edit, share in _SHARES.items() for _ in range(share)]
