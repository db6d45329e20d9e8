"""Hostile teams: shield walls, ways round them, and fronts."""

import math

import numpy as np
import pytest

from footfall.components import Pedestrian, Team
from footfall.game import FootfallError, Simulation
from tests.stage import TWO, Stage, Watch

BLUE, RED = Team("blue"), Team("red")


def corridor(stage, width=4, **options):
    sim = stage.sim(stage.level(size=(20, width)), **options)
    sim.set_hostile("blue", "red")
    return sim


def line(stage, sim, count=5, radius=0.4, bottom=0, team=BLUE, more=(), **options):
    ys = bottom + radius * (1 + 2 * np.arange(count))
    return sim.spawn_many([stage(10, y) for y in ys], team, *more, radius=radius, **options)


def block(stage, sim, xs, ys, *components, **options):
    points = np.array([(x, y) for x in xs for y in ys], float)
    points += sim.rng.uniform(-0.03, 0.03, points.shape)
    return sim.spawn_many([stage(*point) for point in points], *components, **options)


def xs_of(stage, group):
    return np.array([stage.back(point)[0] for point in group.positions])


def moved(group, before):
    return np.linalg.norm(group.positions - before, axis=1).max()


def worst_overlap(one, other):
    distances = np.linalg.norm(one.positions[:, None] - other.positions, axis=2)
    return (one.radii[:, None] + other.radii - distances).max()


def test_a_shield_wall_stops_an_enemy_and_lets_a_friend_by(stage):
    sim = corridor(stage)
    before = (wall := line(stage, sim)).positions
    enemy, watch = sim.spawn(stage(6, 2.1), RED), Watch(sim)
    assert watch.finish(15, enemy.go_to(stage(18, 2))) == ["blocked"]
    assert moved(wall, before) < 1e-3
    assert watch.worst_overlap < 1e-3
    assert watch.finish(15, sim.spawn(stage(6, 1), BLUE).go_to(stage(14, 2))) == ["arrived"]


ATTACKERS = {
    "heavy": {"mass": 1e4, "radius": 0.9},
    "unstoppable": {"mass": math.inf},
    "small": {"radius": 0.02},
    "pointlike": {"radius": 0},
    "fast": {"speed": 30},
    "heedless": {"avoids": False},
    "sluggish": {"acceleration": 1, "turn_rate": 180},
}


@pytest.mark.parametrize("kind", ATTACKERS)
@pytest.mark.parametrize("rate", [5, 30])
def test_it_holds_against_one_who_is(kind, rate):
    sim = corridor(stage := Stage(37, tick_rate=rate))
    before = (wall := line(stage, sim)).positions
    enemy = sim.spawn(stage(7, 1.6), RED, **ATTACKERS[kind])
    assert Watch(sim).finish(30, enemy.go_to(stage(18, 1.6))) == ["blocked"]
    enemy.drive(stage(enemy.speed, 0))
    for _ in range(5):
        enemy.push(stage(20, 3))
        sim.run(1)
    assert moved(wall, before) < 1e-3
    assert stage.back(enemy.position)[0] < 10


@pytest.mark.parametrize("more", [(), (Pedestrian(),)], ids=["agents", "pedestrians"])
def test_it_holds_against_a_crowd(stage, more):
    sim = corridor(stage, tick_rate=20)
    before = (wall := line(stage, sim, more=more)).positions
    crowd = block(stage, sim, np.arange(2, 9, 0.7), np.arange(0.5, 4, 0.75), RED, *more)
    moves, overlaps = crowd.go_to(stage(18, 2)), []
    statuses = Watch(sim).finish(
        60, *moves, each_tick=lambda: overlaps.append(worst_overlap(wall, crowd))
    )
    assert statuses == ["blocked"] * len(crowd)
    assert moved(wall, before) < 1e-3
    assert max(overlaps) < 1e-3


def test_a_giant_does_not_tread_on_small_enemies_that_it_has_too_many_neighbours_to_heed():
    sim = Stage().sim()
    sim.set_hostile("blue", "red")
    giant = sim.spawn((10, 5), RED, radius=2)
    ring = [(10 + 2.1 * math.cos(turn), 5 + 2.1 * math.sin(turn)) for turn in np.arange(2, 4, 0.12)]
    sim.spawn_many(ring, RED, radius=0.1)
    victim = sim.spawn((12.105, 5), BLUE, radius=0.1)
    sim.run(1)
    giant.drive((1.4, 0))
    sim.run(1)
    assert victim.position == (12.105, 5)
    assert giant.position[0] < 10.006


@pytest.mark.parametrize("graph", ["auto", "grid"])
@pytest.mark.parametrize("count", [1, 2, 9])
@pytest.mark.parametrize("more", [(), (Pedestrian(),)], ids=["agent", "pedestrian"])
def test_an_enemy_with_room_walks_round(stage, graph, count, more):
    sim = stage.sim(graph=graph, tick_rate=20)
    sim.set_hostile("red", "blue")
    before = (wall := line(stage, sim, count, bottom=5 - 0.4 * count)).positions
    enemy = sim.spawn(stage(6, 5), RED, *more, speed=1.4)
    assert Watch(sim).finish(13, enemy.go_to(stage(14, 5))) == ["arrived"]
    assert moved(wall, before) < 1e-3


def test_a_crowd_takes_another_door_if_one_is_held(stage):
    sim = stage.sim(TWO, tick_rate=20)
    sim.set_hostile("red", "blue")
    guard = sim.spawn(stage(10, 2), BLUE)
    crowd = block(stage, sim, [4, 5, 6, 7], [1, 2, 3], RED)
    assert Watch(sim).finish(40, *crowd.go_to(stage(15, 2))) == ["arrived"] * 12
    assert guard.position == pytest.approx(stage(10, 2))


@pytest.mark.parametrize("more", [(), (Pedestrian(),)], ids=["agents", "pedestrians"])
def test_two_enemies_who_meet_in_the_open_pass(stage, more):
    sim = stage.sim()
    sim.set_hostile("red", "red")
    one, other = (sim.spawn(stage(x, 5), RED, *more, speed=1.4) for x in (7, 13))
    moves = one.go_to(stage(14, 5)), other.go_to(stage(6, 5))
    assert Watch(sim).finish(8, *moves) == ["arrived"] * 2


@pytest.mark.parametrize("more", [(), (Pedestrian(),)], ids=["agents", "pedestrians"])
def test_two_crowds_form_a_front(stage, more):
    sim = corridor(stage, tick_rate=20)
    ranks, files = np.arange(0, 5, 0.7), np.arange(0.5, 4, 0.75)
    blues = block(stage, sim, 7 - ranks, files, BLUE, *more, radius=0.3)
    reds = block(stage, sim, 13 + ranks, files, RED, *more, radius=0.3)
    moves = [*blues.go_to(stage(19, 2)), *reds.go_to(stage(1, 2))]
    assert Watch(sim).finish(60, *moves) == ["blocked"] * len(moves)
    assert xs_of(stage, blues).max() < 12
    assert xs_of(stage, reds).min() > 8
    assert worst_overlap(blues, reds) < 1e-3


def test_a_chaser_catches_an_enemy_who_walks_away_and_does_not_push_it(stage):
    sim = corridor(stage)
    prey, hunter = sim.spawn(stage(5, 2), BLUE, speed=1), sim.spawn(stage(3, 2), RED, speed=3)
    prey.go_to(stage(19, 2))
    assert Watch(sim).finish(2, hunter.go_to(prey)) == ["arrived"]
    hunter.drive(stage(3, 0))
    sim.run(3)
    assert stage.back(prey.position)[0] <= 5 + sim.time + 1e-6


def test_enemies_that_are_put_inside_each_other_come_apart():
    sim = corridor(Stage())
    one, other = sim.spawn((5, 2), BLUE), sim.spawn((5.1, 2), RED)
    sim.run(1)
    assert math.dist(one.position, other.position) > 0.599


def gets_by(sim, *components):
    """Whether a newcomer passes those at x = 10."""
    walker = sim.spawn((8, 0.4), *components)
    walker.go_to((10.8, 0.4))
    sim.run(4)
    has_passed = walker.position[0] > 10.5
    sim.remove(walker)
    return has_passed


def test_hostility_is_mutual_and_follows_teams_and_is_state(tmp_path):
    sim = Stage().sim(Stage().level(size=(20, 0.8)), tick_rate=20)
    guard, at_peace = sim.spawn((10, 0.4), BLUE), sim.state_hash()
    for other in ("red", "green", "red"):
        sim.set_hostile(other, "blue")
    sim.save(tmp_path / "war.save")
    at_war, state = sim.state_hash(), sim.snapshot()
    assert at_war != at_peace
    for twin in (sim.copy(), Simulation.load(tmp_path / "war.save")):
        assert twin.state_hash() == at_war
        assert not gets_by(twin, RED)
        assert not gets_by(twin, Team("green"))
        assert gets_by(twin)
    sim.set_hostile("blue", "red", hostile=False)
    assert not gets_by(sim, Team("green"))
    assert gets_by(sim, RED)
    sim.restore(state)
    guard.add(RED)
    assert not gets_by(sim, BLUE)
    assert gets_by(sim, Team("green"))


def test_a_search_round_enemies_can_be_saved_half_done(tmp_path):
    sim = Stage().sim(search_budget=40, tick_rate=20)
    sim.set_hostile("red", "blue")
    line(Stage(), sim, 8, bottom=1.8)
    move = sim.spawn((9, 5), RED).go_to((12, 5))
    while not sim.stats.queued:
        sim.step()
        assert sim.time < 3
    sim.save(tmp_path / "slot.save")
    twin = Simulation.load(tmp_path / "slot.save")
    for each in (sim, twin):
        each.run(14)
    assert move.status == "arrived"
    assert twin.state_hash() == sim.state_hash()


@pytest.mark.parametrize("names", [("blue", ""), (None, "red"), (BLUE, 3)])
def test_a_team_needs_a_name(names):
    sim = Stage().sim()
    before = sim.state_hash()
    with pytest.raises(FootfallError, match="the name of a team"):
        sim.set_hostile(*names)
    assert sim.state_hash() == before
