"""Taking cover."""

import math

import numpy as np
import pytest
import shapely

from footfall.components import Access, Pedestrian, Vision
from footfall.game import FootfallError, Level, Simulation, nearest
from tests.game.sight.oracle import Clutter
from tests.stage import Watch, square

PILLAR = [(9, 4, 11, 6)]
TWO_PILLARS = [(9, 1, 10, 3), (9, 7, 10, 9)]


async def hide(me, threat, results, **options):
    results.append(await me.hide(threat, **options))


def take_cover(sim, hiders, threat, **options):
    """What `hide` gives each."""
    results = []
    scripts = [each.start(hide, threat, results, **options) for each in hiders]
    Watch(sim).run(20, until=lambda: all(script.done for script in scripts))
    assert len(results) == len(hiders)
    return results


def guard_at(sim, point):
    return sim.spawn(point, Vision(50, bodies=True))


@pytest.mark.parametrize(
    ("graph", "count"), [("auto", 12), ("grid", 3), ("quadtree", 3), ("rooms", 3)]
)
def test_no_point_of_a_lattice_is_better_cover(graph, count):
    ground = Clutter(6, graph=graph, tick_rate=20)
    verdicts = {verdict for _ in range(count) for verdict in ground.judge_hiding()}
    assert "hid" in verdicts
    assert "wrong" not in verdicts


@pytest.mark.parametrize("cover", ["add_wall", "add_obstacle"])
@pytest.mark.parametrize(
    ("kit", "body"),
    [((), {}), ((), {"radius": 0.7, "speed": 6, "acceleration": 4}), ((Pedestrian(),), {})],
)
def test_it_is_out_of_sight_as_it_arrives_and_stays_so(stage, cover, kit, body):
    sim = stage.sim()
    getattr(sim, cover)(stage.shape(PILLAR[0]))
    guard, me = guard_at(sim, stage(2, 5)), sim.spawn(stage(7, 6.5), *kit, **body)
    (move,) = take_cover(sim, [me], guard)
    assert move.status == "arrived"
    Watch(sim).run(1, each_tick=lambda: guard.can_see(me) and pytest.fail("it is seen"))
    spot = me.position
    assert math.dist(spot, stage(11, 6)) < 1.5
    assert take_cover(sim, [me], guard)[0].status == "arrived"
    assert me.position == pytest.approx(spot, abs=0.01)


def test_with_no_cover_it_gives_none_and_walks_on(stage):
    sim = stage.sim([(15, 4, 16, 6), (6, 4.9, 6.1, 5.1)])  # too far, and too slim
    sim.add_wall(stage.shape((4, 1, 5, 4)), see_through=True)
    sim.add_obstacle(stage.shape((4, 6, 5, 9)), see_through=True)
    guard, me = sim.spawn(stage(1, 5), Vision(3)), sim.spawn(stage(3, 6))
    move = me.go_to(stage(3, 9))
    assert take_cover(sim, [me], guard, within=4) == [None]
    assert not move.done
    assert take_cover(sim, [me], guard, within=math.inf)[0].status == "arrived"


def test_one_that_is_hidden_stops_where_it_is(stage):
    sim = stage.sim(PILLAR)
    me = sim.spawn(stage(15, 5))
    me.go_to(stage(15, 9))
    assert take_cover(sim, [me], stage(2, 5), within=0)[0].status == "arrived"
    assert me.position == pytest.approx(stage(15, 5))


@pytest.mark.parametrize(("access", "y"), [(Access(), 7), (Access(terrain={"mud": 1}), 3)])
def test_it_goes_by_its_own_costs(stage, access, y):
    level = stage.level(TWO_PILLARS)
    level.add_terrain(stage.shape((0, 0, 20, 4.4)), cost=9, name="mud")
    sim = stage.sim(level)
    me = sim.spawn(stage(11, 4.5), access)
    take_cover(sim, [me], stage(1, 5))
    assert stage.back(me.position)[1] == pytest.approx(y, abs=1)


def test_it_takes_a_link_or_unlocks_a_door_to_get_to_cover(stage):
    level = stage.level([(10, 0, 10.3, 4), (10, 6, 10.3, 10)])
    level.add_door("gate", stage.shape((10, 4, 10.3, 6)), open=False, key="brass")
    sim = stage.sim(level)
    guard = guard_at(sim, stage(2, 5))
    holder, other = sim.spawn(stage(8, 5), Access(keys=["brass"])), sim.spawn(stage(8, 8))
    assert take_cover(sim, [other], guard) == [None]
    sim.add_link(stage(7, 8), stage(14, 8))
    take_cover(sim, [holder, other], guard)
    sim.step()
    assert guard.in_sight == []


def test_it_does_not_count_on_a_door_that_opens_for_it(stage):
    level = stage.level([(10, 0, 10.3, 4), (10, 6, 10.3, 10)])
    level.add_door("hut", stage.shape((10, 4, 10.3, 6)), open=False, automatic=True)
    sim = stage.sim(level)
    guard, me = guard_at(sim, stage(2, 5)), sim.spawn(stage(6, 5))
    take_cover(sim, [me], guard)
    seen = shapely.Polygon([stage(2, 5), stage(18.6, 3), stage(18.6, 7)])
    assert seen.distance(shapely.Point(me.position)) > me.radius
    assert not guard.can_see(me)


@pytest.mark.parametrize(
    "walls", [PILLAR, [(9, 4.6, 9.5, 5.4)], [(9, 0, 9.3, 4.4), (9, 5.6, 9.3, 10)]]
)
def test_each_of_several_has_a_spot_of_its_own(stage, walls):
    sim = stage.sim(walls)
    guard = guard_at(sim, stage(2, 5))
    hiders = list(sim.spawn_many([stage(6 + n % 2, 6 + n // 2 * 0.8) for n in range(6)]))
    assert {move.status for move in take_cover(sim, hiders, guard)} == {"arrived"}
    sim.run(3)
    assert guard.in_sight == []


@pytest.mark.parametrize("make", ["spawn", "place"])
def test_it_moves_on_if_the_threat_has_come_round(stage, make):
    sim = stage.sim(PILLAR)
    guard, me, results = getattr(sim, make)(stage(2, 5)), sim.spawn(stage(7, 7)), []
    me.start(hide, guard, results)
    sim.run(0.5)
    guard.position = stage(10, 9.5)
    Watch(sim).run(15, until=lambda: results)
    assert results[0].status == "arrived"
    assert sim.visible_from(guard.position, 30).distance(shapely.Point(me.position)) > me.radius


@pytest.mark.parametrize("kind", ["thing", "crate", "shape", "marker", "nearest", "removed"])
def test_any_place_is_a_threat(stage, kind):
    sim, at, results = stage.sim(PILLAR), stage(2, 5), []
    make = {
        "thing": lambda: sim.place(at),
        "crate": lambda: sim.add_obstacle(stage.shape(square(2, 5, 1))),
        "shape": lambda: stage.shape(square(2, 5, 1)),
        "marker": lambda: [sim.add_marker("tower", at), "tower"][1],
        "nearest": lambda: nearest(stage(19, 5), at),
        "removed": lambda: sim.spawn(at),
    }
    me, threat = sim.spawn(stage(7, 7)), make[kind]()
    me.start(hide, threat, results)
    sim.step(3)
    if kind in ("crate", "removed"):
        sim.remove(threat)
    Watch(sim).run(10, until=lambda: results)
    assert results[0].status == "arrived"
    assert sim.visible_from(at, 30).distance(shapely.Point(me.position)) > me.radius


def test_another_order_ends_it(stage):
    sim, results = stage.sim(PILLAR), []
    me = sim.spawn(stage(5, 7))
    me.start(hide, stage(2, 5), results)
    sim.step(5)
    move = me.go_to(stage(5, 9))
    sim.step(2)
    assert (results[0].status, move.done) == ("cancelled", False)


async def keep_hiding(me, threat):
    while True:
        plan = me.hide(threat, within=8)
        await plan


def test_it_is_saved_and_carries_on(tmp_path):
    level = Level(20, 10)
    level.add_wall(shapely.box(*PILLAR[0]))
    sim = Simulation(level, tick_rate=20)
    guard, hiders = sim.spawn((2, 5)), sim.spawn_many([(7, 7), (7, 3), (6, 8)])
    hiders[:2].start(keep_hiding, guard)
    hiders[2].start(keep_hiding, sim.place((3, 3)))
    guard.go_to((18, 9))
    sim.run(1)
    sim.save(tmp_path / "hiding.save")
    runs = sim, sim.copy(), Simulation.load(tmp_path / "hiding.save", scripts=[keep_hiding])
    for each in runs:
        each.run(9)
    assert len({each.state_hash() for each in runs}) == 1
    assert np.all([each.distance_walked > 4 for each in hiders])


def test_bad_arguments_are_refused():
    sim = Simulation(Level(5, 5))
    me, stranger = sim.spawn((1, 1)), Simulation(Level(5, 5)).spawn((2, 2))
    for threat, within, cause in [
        (me, 5, "itself"),
        (stranger, 5, "another simulation"),
        ("nowhere", 5, "marker"),
        ((2, 2), -1, "within"),
        ((2, 2), math.nan, "within"),
    ]:
        with pytest.raises(FootfallError, match=cause):
            _ = me.hide(threat, within)
