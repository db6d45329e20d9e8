"""Formations on roads and causeways, in passages, round bends, and where they do not fit."""

import numpy as np
import pytest
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist
from shapely import box

from footfall.components import Access
from footfall.game import set_up
from footfall.scenarios.skirmish import Army
from footfall.systems.navigation.formations.slots import MOST_MATCHED, share_out
from footfall.systems.navigation.requests.planner import Planner
from tests.cases.test_dear_ground import FIELD, depth_in, poisoned
from tests.cases.test_formations import east, line_at, muster
from tests.stage import Watch

SHAPES = ["line", "column", "box", "wedge"]
SWAMP = box(12, 0, 38, 30) - box(12, 14, 38, 16)
PASSAGE = [(12, 0, 38, 14.25), (12, 15.75, 38, 30)]


def seconds_taken(sim, moves, limit=90):
    while not all(move.done for move in moves) and sim.time < limit:
        sim.run(0.5)
    assert {move.status for move in moves} == {"arrived"}
    return sim.time


def beside_a_crowd(sim, goal, formation):
    """The time that everyone takes in formation, by the time that they take in none."""
    twin = sim.copy()
    in_formation = seconds_taken(sim, sim.group().go_to(goal, formation=formation))
    return in_formation / seconds_taken(twin, twin.group().go_to(goal))


def plain(stage, squad):
    return np.array([stage.back(point) for point in squad.positions])


@pytest.mark.parametrize(
    ("formation", "ground", "tick_rate"),
    [("line", 2, 60), ("column", 2, 10), ("box", 2, 5), ("wedge", 0.5, 20)],
)
def test_a_formation_goes_at_the_pace_of_its_ground(stage, formation, ground, tick_rate):
    level = stage.level(size=(70, 20))
    level.add_terrain(stage.shape((0, 0, 70, 20)), speed=ground)
    sim = stage.sim(level, tick_rate=tick_rate)
    squad = muster(stage, sim, line_at(3, 9), speed=np.linspace(1.4, 2, 9))
    squad.go_to(stage(64, 10), formation=formation)
    sim.run(26 / ground)
    assert np.linalg.norm(squad.velocities, axis=1) == pytest.approx(1.4 * ground, rel=0.03)


@pytest.mark.parametrize(
    ("formation", "count", "body"),
    [
        ("line", 9, {}),
        ("column", 9, {}),
        ("box", 16, {"radius": 0.2, "speed": 3}),
        ("wedge", 7, {"radius": 0.4, "speed": np.linspace(2, 3, 7)}),
    ],
)
@pytest.mark.parametrize("narrows", ["causeway", "passage"])
def test_a_formation_files_along_a_narrow_way(stage, narrows, formation, count, body):
    level = stage.level(PASSAGE * (narrows == "passage"), size=(54, 30))
    if narrows == "causeway":
        level.add_terrain(stage.shape(SWAMP), speed=0.25)
    sim = stage.sim(level)
    muster(stage, sim, line_at(5, count, y=15), **body)
    assert beside_a_crowd(sim, stage(46, 15), formation) < 1.5


@pytest.mark.parametrize("formation", ["line", "box", "wedge"])
def test_a_formation_goes_round_poison(stage, formation):
    sim = poisoned(stage)
    squad, watch = muster(stage, sim, line_at(8, 8, y=16), speed=3), Watch(sim)
    # Some of its slots would be in the field, too.
    moves = squad.go_to(stage(25.5, 15), formation=formation, facing=east(stage))
    assert set(watch.finish(30, *moves)) == {"arrived"}
    assert depth_in(stage.shape(FIELD), watch, squad) < 0.1


def test_a_line_goes_round_poison_that_is_laid_in_its_way(stage):
    sim = stage.sim(stage.level(size=(40, 30)))
    squad, watch = muster(stage, sim, line_at(3, 8, y=15), speed=3), Watch(sim)
    moves = squad.go_to(stage(36, 15), formation="line")
    sim.run(2)
    sim.add_terrain(stage.shape(FIELD), 100)
    assert set(watch.finish(25, *moves)) == {"arrived"}
    assert depth_in(stage.shape(FIELD), watch, squad) < 0.1


def test_slots_keep_off_ground_that_any_member_may_not_enter(stage):
    level = stage.level(size=(30, 20))
    level.add_terrain(stage.shape((15, 11, 30, 20)), name="lawn")
    sim = stage.sim(level)
    muster(stage, sim, line_at(12, 3, y=7), radius=0.4, speed=3)
    muster(stage, sim, line_at(12, 3, y=12), Access(terrain={"lawn": np.inf}), speed=3)
    seconds_taken(sim, sim.group().go_to(stage(20, 10), formation="line", facing=east(stage)))
    assert plain(stage, sim.group())[:, 1].max() < 11


def test_ranks_do_not_each_wait_for_the_rest_to_wade(stage):
    level = stage.level(size=(50, 20))
    level.add_terrain(
        stage.shape(shapely.Polygon([(10, 0), (13, 0), (33, 20), (30, 20)])), speed=0.3
    )
    sim = stage.sim(level)
    muster(stage, sim, line_at(3, 9), speed=3)
    assert beside_a_crowd(sim, stage(46, 10), "line") < 1.5


@pytest.mark.parametrize("formation", SHAPES)
def test_a_formation_faces_the_way_it_goes_on_both_sides_of_a_bend(stage, formation):
    sim = stage.sim(stage.level([(0, 16, 30, 60)], size=(46, 60)))
    squad, shapes = muster(stage, sim, line_at(3, 7, y=12), speed=2.5), []
    moves = squad.go_to(stage(35, 54), formation=formation)
    while not all(move.done for move in moves) and sim.time < 60:
        sim.run(0.5)
        at = plain(stage, squad) @ (1, 1j)
        shapes.append((at.mean(), at - at.mean()))
    assert {move.status for move in moves} == {"arrived"}
    # Each has the same place, once the shape is turned from east to north.
    final = shapes[-1][1]
    for spot, turn in ((20 + 12j, -1j), (35 + 36j, 1)):
        shape = min(shapes, key=lambda it: abs(it[0] - spot))[1]
        assert np.abs(shape - final * turn).max() < 0.8
    if formation == "line":  # and it is a line all the way round, but for the one at the pivot
        errors = np.abs([np.abs(shape) - np.abs(final) for _, shape in shapes[6:]])
        assert np.sort(errors.max(axis=0))[-2] < 1


def test_a_line_forms_up_again_beyond_a_link_that_leads_back(stage):
    level = stage.level([(0, 9.5, 40, 10.5)], size=(40, 20))
    level.add_link(stage(36, 5), stage(3, 15))
    sim = stage.sim(level)
    muster(stage, sim, line_at(26, 6, y=5), speed=4)
    assert beside_a_crowd(sim, stage(30, 15), "line") < 1.5


def is_a_wedge(points, facing):
    """Whether they fill a triangle whose tip is ahead."""
    at = points @ (1, 1j) / np.exp(1j * np.radians(facing))
    behind, aside = at.real.max() - at.real, at.imag - at.imag[at.real.argmax()]
    hull = shapely.MultiPoint(np.column_stack([behind, aside])).convex_hull
    is_triangle = hull.area < 0.6 * np.ptp(behind) * np.ptp(aside)
    is_even = abs(aside.max() + aside.min()) < 1 and np.ptp(aside) > 0.8 * np.ptp(behind)
    return is_triangle and is_even and (np.abs(aside) <= 0.8 * behind + 0.2).all()


@pytest.mark.parametrize("formation", SHAPES)
def test_the_whole_army_of_skirmish_fits_on_the_hill(formation):
    sim = set_up("skirmish", play=True)
    army = sim.resource(Army)
    army.chosen, army.formation = sim.group(), formation
    army.chosen.positions = sim.random_points(33, box(27, 9, 43, 23) - box(33, 0, 44, 17), 0.8)
    sim.input.click((38.5, 8.5))
    sim.run(60)
    assert sim.metrics["won"]


@pytest.mark.parametrize("formation", ["box", "wedge"])
def test_a_mixed_army_closes_up_where_it_does_not_fit(stage, formation):
    sim = stage.sim(stage.level(size=(27.5, 18)))
    radii = np.repeat([0.8, 0.4, 0.3], [4, 5, 24])
    army = sim.spawn_many(
        sim.random_points(33, stage.shape((1, 1, 14, 17)), 0.8), radius=radii, speed=3
    )
    seconds_taken(sim, army.go_to(stage(22.5, 9), formation=formation, facing=east(stage)))
    sim.run(3)
    assert shapely.contains_xy(stage.shape((17.5, 1.5, 27.5, 16.5)), *army.positions.T).all()
    assert is_a_wedge(army.positions, east(stage)) == (formation == "wedge")
    assert (cdist(army.positions, army.positions) + 9 * np.eye(33) > radii + radii[:, None]).all()


@pytest.mark.parametrize("formation", SHAPES)
def test_2000_too_many_for_the_level_get_slots_without_a_search(stage, formation, monkeypatch):
    sim = stage.sim(stage.level(size=(90, 70)))
    crowd = sim.spawn_many(sim.random_points(2000))
    with monkeypatch.context() as patch:
        patch.setattr(Planner, "prepare", None)
        crowd.go_to(stage(45, 35), formation=formation, facing=east(stage))
    sim.step(3)
    slots = np.array([stage.back(member.route[-1]) for member in crowd])
    assert pdist(slots).min() > 0.79
    depth, breadth = np.ptp(slots, axis=0)
    assert {"line": breadth > 2 * depth, "column": depth > 2 * breadth}.get(formation, depth > 40)


@pytest.mark.parametrize(("count", "slack"), [(1, 0), (7, 0), (MOST_MATCHED, 0), (500, 0.05)])
def test_slots_are_shared_out_as_scipy_would(count, slack):
    rng = np.random.default_rng(count)
    slots, starts = (
        rng.integers(0, (30, 10), (count, 2)) @ (1, 1j),
        rng.uniform(0, 30, (count, 2)) @ (1, 1j),
    )
    shares, costs = share_out(slots, starts), np.abs(starts[:, None] - slots) ** 2
    assert sorted(shares) == list(range(count))
    least = costs[linear_sum_assignment(costs)].sum()
    assert costs[np.arange(count), shares].sum() == pytest.approx(least, rel=slack + 1e-9)
