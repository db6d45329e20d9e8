"""Fog: what it shows, and when."""

import numpy as np
import pytest
import shapely

from footfall.components import Light, Team, Vision
from footfall.game import FootfallError, Level, Simulation
from tests.benchmarks.harness import rectangles
from tests.game.fields.fog_oracle import Scene, check_scene
from tests.stage import TWO

BLUE = Team("blue")


def seen_by_vision(sim, viewers, points):
    """Put a speck on each point, and ask the viewers."""
    specks = sim.spawn_many(points, radius=0, layer=1)
    sim.step()
    assert np.array_equal(specks.positions, points)
    seen = {each.entity for viewer in viewers for each in viewer.in_sight}
    entities = specks.entities
    sim.remove(specks)
    return np.isin(entities, list(seen))


@pytest.mark.parametrize("seed", range(12))
def test_it_agrees_with_shapely(seed):
    tally = check_scene(seed, most=200)
    assert tally.wrong == []
    assert tally.cases > 50


@pytest.mark.parametrize("seed", range(20, 25))
def test_it_agrees_with_vision(seed):
    scene = Scene(seed)
    centres = scene.rng.permutation(scene.fog.now.centers.reshape(-1, 2))[:300]
    walls = shapely.box(*scene.sim.level.bounds) - scene.sim.level.walkable
    solids = [scene.opaque(), walls, *(it.shape for it, _ in scene.crates)]
    free = centres[~shapely.dwithin(shapely.union_all(solids), shapely.points(centres), 0.01)]
    shown = scene.fog.now.at(free)
    assert np.array_equal(shown == 1, seen_by_vision(scene.sim, scene.viewers, free))


@pytest.mark.parametrize("fov", [360, 270, 180, 90])
def test_it_agrees_with_vision_where_lines_graze_corners_and_rims(fov):
    rng, level = np.random.default_rng(fov), Level(16, 16)
    is_wall = rng.random((16, 16)) < 0.15
    for row, column in np.argwhere(is_wall):
        level.add_wall(shapely.box(column, row, column + 1, row + 1))
    sim = Simulation(level, tick_rate=10)
    fog = sim.add_fog("blue", cell=1)
    free = fog.now.centers[~is_wall]
    for facing, at in zip(range(0, 360, 45), rng.permutation(free), strict=False):
        viewer = sim.spawn(at, BLUE, Vision(5, fov, capacity=300), facing=facing)
        seen = seen_by_vision(sim, [viewer], free)
        assert np.array_equal(fog.now.at(free) == 1, seen)
        assert fog.now.at(at) == 1
        assert not fog.now.values[is_wall].any()
        sim.remove(viewer)


def test_a_speck_against_a_wall_or_a_crate_sees_along_it_and_not_through(stage):
    sim = stage.sim([(8, 0, 12, 7)])
    sim.add_obstacle(stage.shape((14, 2, 16, 8)))
    for start, goal, hidden in [((7, 3), (9, 3), (13, 3)), ((17, 5), (15, 5), (13, 5))]:
        speck = sim.spawn(stage(*start), BLUE, Vision(30), radius=0)
        edge = np.mean([start, goal], axis=0)
        speck.position = stage(*edge + np.subtract(start, goal) * 1e-6)
        sim.step()
        fog = sim.add_fog("blue", cell=0.25)
        assert fog.now.at([stage(start[0], 9), stage(*hidden)]).tolist() == [1, 0]
        sim.remove(speck)


def test_a_centre_on_the_face_of_a_wall_is_seen_from_the_front():
    level = Level(10, 3)
    level.add_wall(shapely.box(4.5, 0, 6.5, 3))
    sim = Simulation(level)
    sim.spawn((1.3, 1.1), BLUE, Vision())
    assert sim.add_fog("blue").now.values.tolist() == [[1] * 5 + [0] * 5] * 3


def test_it_follows_doors_and_walkers_and_remembers(stage):
    level = stage.level([TWO[0], (9.5, 2.5, 10.5, 10)])
    level.add_door("gate", stage.shape((9.5, 1.5, 10.5, 2.5)), open=False)
    sim = stage.sim(level)
    scout, fog = sim.spawn(stage(7, 2), BLUE, Vision(8)), sim.add_fog("blue", cell=0.25)
    points = [stage(3, 2), stage(13, 2), stage(18, 8)]
    assert fog.now.at(points).tolist() == fog.ever.at(points).tolist() == [1, 0, 0]
    sim.step()
    sim.door("gate").open()
    sim.run(0.1)
    assert fog.now.at(points).tolist() == [1, 1, 0]
    scout.go_to(stage(18, 6))
    sim.run(10)
    assert fog.now.at(points).tolist() == [0, 1, 1]
    scout.add(Team("red"))
    sim.run(0.1)
    assert not fog.now.values.any()
    assert fog.ever.at(points).tolist() == [1, 1, 1]


def test_in_the_dark_it_shows_what_is_near_or_lit(stage):
    sim = stage.sim()
    sim.spawn(stage(2, 5), BLUE, Vision(20, dark_range=2))
    fog, points = sim.add_fog("blue", cell=0.25), [stage(3, 5), stage(8, 5), stage(15, 5)]
    sim.ambient = 0.1
    sim.run(0.1)
    assert fog.now.at(points).tolist() == [1, 0, 0]
    sim.place(stage(15, 6), Light(range=3))
    sim.run(0.1)
    assert fog.now.at(points).tolist() == [1, 0, 1]


@pytest.mark.parametrize("tick_rate", [4, 10, 15, 25, 60, 144])
def test_it_is_renewed_at_least_ten_times_a_second(tick_rate):
    sim = Simulation(Level(200, 4), tick_rate=tick_rate)
    fog, scout = sim.add_fog("blue"), sim.spawn((1, 2), BLUE, Vision(2))
    sim.step()
    assert fog.now.at((1, 2)) == 1
    renewals = 0
    for tick in range(tick_rate):
        before, scout.position = fog.now.values.copy(), (5 + tick, 2)
        sim.step()
        renewals += not np.array_equal(before, fog.now.values)
    assert min(10, tick_rate) <= renewals < 20


@pytest.fixture(scope="module")
def large_team():
    sim = Simulation(rectangles(100))
    sim.spawn_many(sim.random_points(700), BLUE, Vision(12, 40), facing=np.arange(700) * 7)
    sim.add_fog("blue", cell=0.3)
    return sim


def test_a_large_team_takes_turns_and_never_shows_half_of_its_view(large_team):
    sim = large_team.copy()
    (fog,), work = sim.fogs, set()
    whole = fog.now.values.copy()
    assert 0.3 < whole.mean() < 0.95
    for _ in range(14):
        sim.step()
        work.add(fog._state.work)
        assert np.array_equal(fog.now.values, whole)
    assert len(work) > 2


def test_a_renewal_can_be_saved_at_any_tick(large_team, tmp_path):
    sim = large_team.copy()
    sim.group()[::9].push((3, 1))
    twins = []
    for tick in range(7):
        sim.step()
        sim.save(tmp_path / "slot.save")
        for twin in twins:
            twin.step()
        twins.append(sim.copy() if tick % 3 == 2 else Simulation.load(tmp_path / "slot.save"))
        assert {twin.state_hash() for twin in twins} == {sim.state_hash()}
    state, hashes = sim.snapshot(), []
    for _ in range(2):
        sim.restore(state)
        sim.step(8)
        hashes.append(sim.state_hash())
    assert hashes[0] == hashes[1]


def test_what_is_written_to_ever_stays_and_to_now_lasts_one_renewal():
    sim = Simulation(Level(20, 10))
    sim.spawn((2, 5), BLUE, Vision(3))
    fog = sim.add_fog("blue")
    seen = fog.now.values.copy()
    fog.ever.values[:], fog.now.values = 0, 1
    fog.ever.values[:, 15:] = 1
    assert (fog.ever.values.sum(), fog.now.values.sum()) == (50, 200)
    sim.run(0.1)
    assert np.array_equal(fog.now.values, seen)
    assert fog.ever.values.sum() == 50 + seen.sum()


def test_removing_one():
    sim = Simulation(Level(20, 10))
    fog, other = sim.add_fog("blue"), sim.add_fog("red", cell=2)
    now, state = fog.now, sim.snapshot()
    assert now == fog.now != fog.ever
    assert fog != now
    with pytest.raises(FootfallError, match="remove the fog itself"):
        sim.remove(now)
    sim.remove(fog)
    assert sim.fogs == [other]
    assert sim.fields == []
    with pytest.raises(FootfallError, match="this fog has been removed"):
        now.at((1, 1))
    sim.restore(state)
    assert (fog.team, now.at((1, 1))) == ("blue", 0)
