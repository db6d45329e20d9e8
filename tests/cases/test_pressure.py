"""Dense and odd conditions: agents still arrive, and every status is true."""

import itertools
import math

import numpy as np
import pytest

from footfall.components import Intent
from tests.gauntlet.judging import FAILURES, Judge
from tests.stage import NECK, Watch


def plain(stage, group):
    return np.array([stage.back(point) for point in group.positions]).reshape(-1, 2)


def scatter(sim, stage, count, area, radius=0.3, **options):
    points = sim.random_points(count, stage.shape(area), radius)
    return sim.spawn_many(points, **{"radius": radius, "speed": 1.5, **options})


def test_counter_flow_forms_lanes(stage):
    sim = stage.sim(stage.level(size=(100, 4)), tick_rate=min(stage.tick_rate, 30))
    east, west = (scatter(sim, stage, 400, (x, 0, x + 25, 4), 0.2) for x in (0, 75))
    moves = [*east.go_to(stage.shape((99, 0, 100, 4))), *west.go_to(stage.shape((0, 0, 1, 4)))]
    sim.on("arrived", lambda event: sim.remove(event.agent))
    sim.run(40)
    sides = [np.mean([y for x, y in plain(stage, crowd) if 45 < x < 55]) for crowd in (east, west)]
    assert abs(sides[0] - sides[1]) > 1, "each keeps to one side where they pass"
    while (east or west) and sim.time < 300:
        sim.run(5)
    assert {move.status for move in moves} == {"arrived"}


@pytest.mark.parametrize(("pitch", "speeds"), [(1.0, (1.5, 1.5)), (0.75, (0.8, 2.2))])
def test_a_block_of_slots_fills_and_everyone_ends_on_their_own(stage, pitch, speeds):
    sim = stage.sim(stage.level(size=(50, 24)))
    slots = [stage(27 + pitch * x, 7 + pitch * y) for x, y in np.ndindex(20, 10)]
    crowd = scatter(sim, stage, 200, (1, 1, 20, 23), speed=sim.rng.uniform(*speeds, 200))
    crowd.go_to(slots)
    arrivals = []
    sim.on("arrived", arrivals.append)
    while crowd.busy.any() and sim.time < 150:
        sim.run(1)
    sim.run(20)
    assert (set(crowd.statuses), len(arrivals), sim.stats.arrived) == ({"arrived"}, 200, 200)
    assert np.linalg.norm(crowd.positions - slots, axis=1).max() < 0.3


@pytest.mark.parametrize("width", [0.7, 0.85])
def test_one_carried_round_a_corner_finds_its_way_back_and_stays_arrived(stage, width):
    sim = stage.sim([(0, width, 12, 10), (12 + width, 0, 20, 7)])
    sentry, post = stage.walker(sim, (8, 0.35), (9, 0.35))
    _, through = stage.walker(sim, (1, 0.35), (19, 9))
    statuses = set()
    sim.run(1)
    watch = Watch(sim).run(
        45, each_tick=lambda: statuses.update([post.status, *sim.group()[:1].statuses])
    )
    assert max(stage.back(point)[1] for point in watch.track(sentry)) > 6
    assert (statuses, through.status) == ({"arrived"}, "arrived")
    assert math.dist(sentry.position, stage(9, 0.35)) < 0.01


@pytest.mark.parametrize("release", ["stop", "steer"])
def test_one_that_is_stopped_or_steered_gives_up_its_place(stage, release):
    sim = stage.sim(NECK)
    sentry, _ = stage.walker(sim, (7.5, 5), (8, 5))
    stage.walker(sim)
    sim.run(7)

    def nudge(sim, dt):
        sentry.component(Intent).y += 0.1
        sim.remove_system(nudge)

    sentry.stop() if release == "stop" else sim.add_system(nudge, after="navigation")
    sim.run(25)
    assert (sentry.move.status, stage.back(sentry.position)[0] > 12) == ("arrived", True)


@pytest.mark.parametrize("both_ways", [False, True])
def test_agents_queue_for_a_busy_link(stage, both_ways):
    level = stage.level([(10, 0, 11.5, 10), (11.5, 0, 24, 4.5), (11.5, 5.5, 24, 10)], (32, 10))
    level.add_link(stage(9, 5), stage(12, 5))
    sim = stage.sim(level, tick_rate=min(stage.tick_rate, 30) if both_ways else stage.tick_rate)
    crowd = scatter(sim, stage, 40, (0, 0, 8, 10), speed=sim.rng.uniform(0.3, 2.5, 40))
    moves = [*crowd.go_to(stage.shape((27, 0, 32, 10)))]
    moves += scatter(sim, stage, 5 * both_ways, (26, 0, 32, 10)).go_to(stage(1, 5))
    watch = Watch(sim)
    assert set(watch.finish(400, *moves)) == {"arrived"}
    assert watch.worst_overlap < 0.05
    for agent in crowd:
        track = watch.track(agent)
        (jump,) = np.flatnonzero(np.linalg.norm(np.diff(track, axis=0), axis=1) > 1)
        assert math.dist(track[jump + 1], stage(12, 5)) < 1


@pytest.mark.parametrize("way", [1.0, 1.6])
def test_the_flow_resumes_after_each_wall_of_a_tower_maze(stage, way):
    sim = stage.sim(stage.level(size=(40, 8)))
    crowd = scatter(sim, stage, 100, (0, 0, 14, 8))
    crowd.go_to(stage.shape((38, 0, 40, 8)))
    sim.on("arrived", lambda event: sim.remove(event.agent))
    finder, goal, paces = sim.pathfinder(), stage(39, 4), []

    def to_go():
        paths = finder.find_many(crowd.positions, [goal] * len(crowd))
        return dict(zip(crowd.entities, (path.length for path in paths), strict=True))

    for turn in itertools.takewhile(lambda _: crowd and sim.time < 240, itertools.count()):
        if 1 <= turn <= 7:
            x = 14 + (way + 0.4) * turn
            sim.add_wall(
                stage.shape((x, 0, x + 0.4, 8 - way) if turn % 2 else (x, way, x + 0.4, 8))
            )
        before = to_go()
        sim.run(4)
        after = to_go()
        paces.append(np.mean([before[each] - after.get(each, 0) for each in before]) / 4)
    assert (len(crowd), min(paces) > 0.15) == (0, True)


@pytest.mark.parametrize("walls", [(), [(8, 0, 12, 7)]])
@pytest.mark.parametrize(
    ("acceleration", "tick_rate"), [(0.001, 5), (0.02, 20), (None, 0.1), (1, 0.1)]
)
def test_slow_motion_arrives(stage, walls, acceleration, tick_rate):
    sim = stage.sim(walls, tick_rate=tick_rate)
    _, move = stage.walker(sim, acceleration=acceleration)
    while not move.done and sim.time < 2000:
        sim.step()
    assert move.status == "arrived"


def test_a_stunned_agent_waits_and_carries_on(stage):
    sim = stage.sim()
    (first, brief), (second, long) = (stage.walker(sim, (2, y), (18, y)) for y in (3, 7))
    _, never = stage.walker(sim, (2, 5), speed=0)
    sim.step()
    assert never.status == "blocked"
    first.speed = second.speed = 0
    sim.run(2)
    first.speed = 1.5
    sim.run(7)
    assert (brief.status, long.status) == ("moving", "moving")
    sim.run(5)
    assert (brief.status, long.status, long.reason) == ("arrived", "blocked", never.reason)


def test_nobody_gives_up_at_the_back_of_a_slow_queue(stage):
    sim = stage.sim([(10, 0, 11, 4.6), (10, 5.4, 11, 10)], tick_rate=10)
    stage.walker(sim, (9.6, 5), (19, 5), speed=0.006)
    crowd = scatter(sim, stage, 30, (0, 0, 8, 10))
    moves = crowd.go_to(stage.shape((15, 0, 20, 10)))
    while crowd.busy.any() and sim.time < 600:
        sim.run(5)
    assert {move.status for move in moves} == {"arrived"}


def test_nobody_settles_against_those_beyond_a_thin_wall(stage):
    sim = stage.sim([(10, 0, 10.02, 9)])
    stage.walker(sim, (11, 5), (10.32, 5))
    sim.run(2)
    crowd = scatter(sim, stage, 12, (7, 1, 10, 4))
    Watch(sim).finish(40, *crowd.go_to(stage(10.32, 5)))
    assert (set(crowd.statuses), plain(stage, crowd)[:, 0].min() > 10) == ({"arrived"}, True)


def test_one_driven_into_a_corner_gets_out_and_both_end_in_place(stage):
    sim = stage.sim([(5, 0, 20, 10), (0, 1.3, 5, 10)], tick_rate=30)
    sentry, _ = stage.walker(sim, (3, 0.65), (3.5, 0.65))
    walker, move = stage.walker(sim, (0.5, 0.9), (4.4, 0.6))
    sim.run(60)
    assert move.status == "arrived"
    assert math.dist(walker.position, stage(4.4, 0.6)) < 0.3
    assert math.dist(sentry.position, stage(3.5, 0.65)) < 0.3


@pytest.mark.parametrize("is_teleported", [False, True])
def test_one_moved_by_a_wall_goes_back_unless_it_was_teleported_too(stage, is_teleported):
    sim = stage.sim()
    sentry, _ = stage.walker(sim, (2, 5), (3, 5))
    sim.run(1)
    if is_teleported:
        sentry.position = stage(3, 5.5)
    sim.remove(sim.add_wall(stage.shape((2.8, 3, 3.4, 7))))
    assert math.dist(sentry.position, stage(3, 5)) > 0.4
    sim.run(3)
    assert (math.dist(sentry.position, stage(3, 5)) < 0.01) != is_teleported


def test_nobody_arrives_by_those_that_a_target_has_left_behind(stage):
    sim = stage.sim([(0, 0, 14, 4.6), (0, 5.4, 14, 10)])
    target = sim.spawn(stage(9, 5))
    first, second = (sim.spawn(stage(x, 5), speed=1.5) for x in (7, 1))
    Watch(sim).finish(5, first.go_to(target))
    target.position = stage(18, 5)
    assert Watch(sim).finish(60, second.go_to(target)) == ["arrived"]
    assert math.dist(second.position, target.position) < 1.5


def test_a_move_goes_all_the_way_once_the_wall_by_its_goal_has_gone(stage):
    sim = stage.sim()
    wall = sim.add_wall(stage.shape((18.05, 4, 19, 6)))
    agent, move = stage.walker(sim)
    sim.run(2)
    sim.remove(wall)
    assert Watch(sim).finish(15, move) == ["arrived"]
    assert math.dist(agent.position, stage(18, 5)) < 0.01


@pytest.mark.parametrize("trial", [1, 2, 6, 16, 22, 52, 170, 189, 1178, 1420, 1537])
def test_a_few_trials_of_the_gauntlet(trial):
    counts = Judge(trial).run().counts
    assert counts["arrived"] == counts["possible"] > 0
    assert not any(counts[kind] for kind in FAILURES)
