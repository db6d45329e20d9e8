"""`room_at`, against shapely on tiles that are not turned, and so have no cracks."""

import numpy as np
import pytest
import shapely
from shapely import affinity, box

from footfall.game import Level, Simulation
from tests.game.building.test_walls import Plan, twins

SIDE = 24


def tile(x, y):
    return box(x, y, x + 1, y + 1)


def hut(sim, left, bottom, side):
    """Its walls, by tile."""
    xs, ys = range(left, left + side), range(bottom, bottom + side)
    rim = [(x, y) for x in xs for y in ys if x in (xs[0], xs[-1]) or y in (ys[0], ys[-1])]
    return {at: sim.add_wall(tile(*at)) for at in rim}


def test_a_hut_is_closed_opened_and_given_a_door(tmp_path):
    sim = Simulation(Level(100, 100))
    walls = hut(sim, 10, 10, 5)
    sim.remove(walls[10, 10])  # tiles that meet at a corner close it too
    inside, outside = sim.room_at((12.5, 12.5)), sim.room_at((50, 50))
    assert inside.shape.equals(box(11, 11, 14, 14))
    assert (inside.doors, inside.touches_edge, outside.touches_edge) == ((), False, True)
    assert sim.room_at((11, 13.9)) == inside
    assert [sim.room_at(it) for it in ((10.5, 12), (-1, 5))] == [None, None]
    sim.carve(tile(12, 14))
    assert sim.room_at((12.5, 12.5)) == sim.room_at((50, 50))
    door = sim.add_door("hut", tile(12, 14))
    sim.add_door("corner", tile(10, 10))
    for _ in range(2):
        door.toggle()
        room = sim.room_at((12.5, 12.5))
        assert (room.shape, room.doors, sim.room_at((12.5, 14.5))) == (inside.shape, (door,), None)
    door.add(Plan([room]))
    for twin in twins(sim, tmp_path):
        assert twin.door("hut").component(Plan).things == [twin.room_at((13, 13))]


@pytest.mark.parametrize("seed", range(2))
def test_rooms_agree_with_shapely_through_random_edits(stage, seed):
    rng, walls, doors = np.random.default_rng(seed), set(), {}
    own = [(x, y, x + 1, y + 1) for x in range(SIDE) for y in range(SIDE) if x % 7 == 3 or y == 12]
    sim = stage.sim(stage.level(own, (SIDE, SIDE)))
    walls |= {it[:2] for it in own}
    for turn in range(3):
        for at in map(tuple, rng.integers(0, SIDE, (90, 2)).tolist()):
            if at in doors:
                sim.remove(doors.pop(at))
            elif at not in walls:
                walls.add(at)
                sim.add_wall(stage.shape(tile(*at)), see_through=rng.random() < 0.2)
            else:
                walls.remove(at)
                sim.carve(stage.shape(tile(*at)))
                if rng.random() < 0.7:
                    doors[at] = sim.add_door(f"{turn} {at}", stage.shape(tile(*at)), turn == 1)
        floor = box(0, 0, SIDE, SIDE) - shapely.union_all([tile(*at) for at in (*walls, *doors)])
        points = rng.integers(0, SIDE, (40, 2)) + 0.5
        rooms = [sim.room_at(stage(*point)) for point in points]
        for point, room in zip(shapely.points(points), rooms, strict=True):
            wanted = next((it for it in shapely.get_parts(floor) if it.contains(point)), None)
            assert (room is None) == (wanted is None)
            if room is not None:
                assert room.shape.is_valid
                assert (room.shape ^ stage.shape(wanted)).area < 1e-4
                bordering = {it for at, it in doors.items() if (tile(*at) & wanted).length}
                assert set(room.doors) == bordering
    twin = sim.copy()  # which has asked nothing yet, and asks in another order
    shapes = [room and room.shape for room in (twin.room_at(stage(*it)) for it in points[::-1])]
    assert shapes[::-1] == [room and room.shape for room in rooms]


@pytest.mark.parametrize("origin", [(0, 0), (500_000, 4_000_000)])
def test_a_narrow_gap_joins_rooms_and_rounding_does_not(origin):
    for gap, is_closed in ((0, True), (1e-3, False)):
        sim = Simulation(Level(60, 60, origin=origin))
        middle = np.add(origin, 30)
        for step in range(-4, 5):
            for x, y in ((step, -4), (step, 4), (-4, step), (4, step)):
                piece = box(x - 0.5, y - 0.5, x + 0.5 - gap * (x == 0), y + 0.5)
                sim.add_wall(affinity.translate(affinity.rotate(piece, 23, (0, 0)), *middle))
        room = sim.room_at(middle)
        assert (room.shape.area == pytest.approx(49), room.touches_edge) == (
            is_closed,
            not is_closed,
        )
