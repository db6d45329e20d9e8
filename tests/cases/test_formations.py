"""Groups that go somewhere in a shape."""

import itertools

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import cdist, pdist

from footfall.components import Access, Pedestrian
from footfall.game import FootfallError, Level, Simulation, nearest
from tests.stage import Watch

DOOR = [(24.9, 0, 25.1, 9.4), (24.9, 10.6, 25.1, 20)]


def line_at(x, count=12, y=10):
    return [(x, y + n - (count - 1) / 2) for n in range(count)]


def muster(stage, sim, points, *kit, **body):
    return sim.spawn_many([stage(*point) for point in points], *kit, **body)


def east(stage):
    return np.angle(complex(*stage(1, 0)), deg=True)


def miss(squad, slots):
    """How far the emptiest slot is from anyone."""
    return cdist(slots, squad.positions).min(axis=1).max()


def out_of_shape(squad, shape):
    return miss(squad, shape - np.mean(shape, axis=0) + squad.positions.mean(axis=0))


@pytest.mark.parametrize("graph", ["auto", "grid"])
@pytest.mark.parametrize("speeds", [1.4, np.linspace(1, 2.5, 12)], ids=["alike", "mixed"])
def test_a_line_files_through_a_door_and_forms_up_again(stage, speeds, graph):
    sim, errors = stage.sim(stage.level(DOOR, size=(60, 20)), graph=graph), {}
    squad = muster(stage, sim, line_at(3), speed=speeds)
    slots = [stage(*point) for point in line_at(56)]
    moves = squad.go_to(stage(56, 10), formation="line", facing=east(stage))

    def note():
        errors[stage.back(squad.positions.mean(axis=0))[0]] = out_of_shape(squad, slots)

    assert set(Watch(sim).finish(90, *moves, each_tick=note)) == {"arrived"}
    assert miss(squad, slots) < 0.2
    assert max(error for x, error in errors.items() if not 14 < x < 36) < 1
    sim.step()
    assert np.exp(1j * np.radians(squad.facings)) == pytest.approx([complex(*stage(1, 0))] * 12)


@pytest.mark.parametrize("formation", ["line", "column", "box", "wedge"])
def test_a_rabble_falls_into_shape_on_the_way_at_the_pace_of_its_slowest(stage, formation):
    sim = stage.sim(stage.level(size=(60, 20)))
    starts = sim.random_points(12, stage.shape((2, 5, 10, 15)))
    squad = sim.spawn_many(starts, speed=np.linspace(1, 3, 12))
    moves = squad.go_to(stage(50, 10), formation=formation, spacing=1.2)
    Watch(sim).run(20)
    halfway, speeds = squad.positions, np.linalg.norm(squad.velocities, axis=1)
    assert set(Watch(sim).finish(60, *moves)) == {"arrived"}
    assert np.ptp(squad.positions - halfway, axis=0).max() < 0.3
    assert speeds == pytest.approx(1, abs=0.1)
    assert squad.positions.mean(axis=0) == pytest.approx(stage(50, 10), abs=0.01)
    assert pdist(squad.positions).min() > 1.15


@pytest.mark.parametrize(
    ("formation", "slots"),
    [
        ("line", [(-2, 0), (0, 0), (2, 0)]),
        ("column", [(0, -2), (0, 0), (0, 2)]),
        ("box", [(-1, -1), (-1, 1), (1, -1), (1, 1)]),
        ("wedge", [(0, 4 / 3), (-2, -2 / 3), (2, -2 / 3)]),
        ([(3, 0), (0, 1)], [(0, 3), (-1, 0)]),
    ],
)
def test_the_shapes_facing_north(formation, slots):
    sim = Simulation(Level(20, 20))
    squad = sim.spawn_many(line_at(2, len(slots)), turn_rate=120)
    squad.go_to((12, 10), formation=formation, spacing=2, facing=90)
    sim.run(20)
    assert miss(squad, np.add(slots, (12, 10))) < 0.01
    assert squad.facings == pytest.approx(90)


def test_a_line_lies_across_the_way_they_came():
    level = Level(20, 20)
    level.add_wall(shapely.box(0, 6, 13.7, 20))
    sim = Simulation(level)
    squad = sim.spawn_many(line_at(2, 3, y=3))
    squad.go_to((16, 18), formation="line")
    sim.run(30)
    assert np.ptp(squad.positions, axis=0) == pytest.approx((2, 0), abs=0.4)


@pytest.mark.parametrize("seed", range(5))
def test_members_take_the_slots_with_the_least_walking(seed):
    sim = Simulation(Level(30, 30), seed=seed)
    squad = sim.spawn_many(starts := sim.random_points(6))
    squad.go_to((15, 15), formation="box", spacing=2)
    sim.step()
    slots = np.array([member.route[-1] for member in squad])
    sums = [np.square(np.array(order) - starts).sum() for order in itertools.permutations(slots)]
    assert sums[0] == pytest.approx(min(sums))


@pytest.mark.parametrize(
    ("walls", "room"),
    [
        ([(10, 12.4, 30, 12.6)], (10, 0, 30, 12.4)),
        ([(8, 0, 30, 9), (8, 11, 30, 20)], (8, 9, 30, 11)),
        ([(19, 9, 21, 11)], (15, 2, 25, 18)),
    ],
    ids=["thin wall", "corridor", "pillar on the spot"],
)
def test_slots_in_or_behind_a_wall_move_to_the_near_side(stage, walls, room):
    sim = stage.sim(stage.level(walls, size=(30, 20)))
    squad = muster(stage, sim, line_at(3))
    moves = squad.go_to(stage(20, 10), formation="line", facing=east(stage))
    assert set(Watch(sim).finish(60, *moves)) == {"arrived"}
    assert shapely.contains_xy(stage.shape(room), *squad.positions.T).all()
    assert pdist(squad.positions).min() > 0.59
    assert cdist([stage(20, 10)], squad.positions).max() < 7


@pytest.mark.parametrize("wall", [(14, 0, 16, 20), (14, 0, 30, 20)], ids=["cut off", "solid"])
@pytest.mark.parametrize(("partial", "status"), [(False, "unreachable"), (True, "partial")])
def test_a_formation_out_of_reach_says_so(stage, wall, partial, status):
    sim = stage.sim(stage.level([wall], size=(30, 20)))
    moves = muster(stage, sim, line_at(3, 4)).go_to(
        stage(25, 10), partial=partial, formation="line"
    )
    assert set(Watch(sim).finish(30, *moves)) == {status}


def test_a_squad_goes_on_without_those_who_leave_it():
    sim = Simulation(Level(40, 20))
    squad = sim.spawn_many(line_at(3, 5), speed=[0.5, 0.5, 0, 2, 2])
    moves = squad.go_to((35, 10), formation="line")
    sim.run(4)
    assert squad[4].position.x == pytest.approx(5, abs=0.1)
    squad[1].go_to((1, 1))
    sim.remove(squad[0])
    sim.run(16)
    assert [move.status for move in moves] == ["cancelled"] * 2 + ["blocked"] + ["arrived"] * 2


def test_the_order_may_be_given_every_tick_to_any_sort_of_member():
    level = Level(30, 20)
    level.add_marker("flag", shapely.box(22, 8, 26, 12))
    level.add_terrain(shapely.box(12, 0, 14, 14), name="river", cost=np.inf)
    sim = Simulation(level, tick_rate=20)
    sim.spawn_many(line_at(2, 3), Pedestrian())
    sim.spawn((4, 8), Access(flies=True), layer=1, speed=4)
    sim.spawn((4, 12), radius=0.8, turn_rate=90, acceleration=1)
    squad = sim.group()
    for _ in range(45 * 20):
        squad.go_to(nearest("flag", (-50, 0)), formation="wedge", facing=0)
        sim.step()
    assert squad.positions.mean(axis=0) == pytest.approx((24, 10), abs=0.05)
    assert pdist(squad.positions).min() > 2.7


def test_a_march_is_saved(tmp_path):
    sim = Simulation(Level(30, 20))
    sim.spawn_many(line_at(3, 4), speed=[1, 2, 3, 4]).go_to((20, 10), formation="wedge", facing=45)
    sim.run(2)
    sim.save(tmp_path / "march.save")
    loaded = Simulation.load(tmp_path / "march.save")
    for each in (sim, loaded):
        each.run(20)
    assert loaded.state_hash() == sim.state_hash()
    assert loaded.group().facings == pytest.approx(45)


@pytest.mark.parametrize(
    ("goal", "options", "complaint"),
    [
        ((9, 9), {"formation": "lines"}, "did you mean 'line'"),
        ((9, 9), {"formation": [(0, 0)]}, "2 agents, but there are 1 offsets"),
        ((9, 9), {"formation": "line", "spacing": 0.5}, "the width of the widest member"),
        ((9, 9), {"formation": "line", "facing": "north"}, "facing"),
        ((9, 9), {"facing": 90}, "need a formation"),
        ([(9, 9), (8, 8)], {"formation": "line"}, "one place"),
    ],
)
def test_a_bad_formation_is_refused(goal, options, complaint):
    sim = Simulation(Level(20, 20))
    squad, before = sim.spawn_many(line_at(3, 2)), sim.state_hash()
    with pytest.raises(FootfallError, match=complaint):
        squad.go_to(goal, **options)
    assert sim.state_hash() == before
