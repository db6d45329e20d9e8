"""A crowd keeps off ground that its routes go round, and still crosses what it has to."""

import pytest
import shapely

from footfall.components import Access, Pedestrian
from tests.stage import Watch

FIELD = shapely.box(15, 10, 25, 20)


def poisoned(stage, field=FIELD, **options):
    level = stage.level(size=(40, 30))
    level.add_terrain(stage.shape(field), 100, name="poison")
    return stage.sim(level, **options)


def depth_in(field, watch, agents):
    """How far into a field the deepest of these centres ever was."""
    points = shapely.points([point for agent in agents for point in watch.track(agent)])
    return shapely.distance(field.boundary, points[shapely.contains(field, points)]).max(initial=0)


@pytest.mark.parametrize(
    ("count", "field", "kit", "body", "graph"),
    [
        (20, FIELD, (), {}, "auto"),
        (20, FIELD, (Pedestrian(),), {"speed": 2}, "auto"),
        (20, FIELD, (), {"radius": 0.5, "speed": 4, "acceleration": 6}, "grid"),
        (50, shapely.Point(20, 15).buffer(6, 4), (), {"radius": 0.2, "speed": 3}, "auto"),
    ],
    ids=["plain", "pedestrians", "fast on a grid", "many round a disc"],
)
def test_a_crowd_is_not_jostled_into_poison(stage, count, field, kit, body, graph):
    sim = poisoned(stage, field, graph=graph)
    crowd = sim.spawn_many(
        sim.random_points(count, stage.shape((3, 14, 11, 22)), 0.5), *kit, **body
    )
    watch = Watch(sim)
    assert set(watch.finish(45, *crowd.go_to(stage(32, 15)))) == {"arrived"}
    assert depth_in(stage.shape(field), watch, crowd) < 0.1


def test_poison_stops_nobody_who_is_sent_into_it_immune_to_it_driven_or_pushed(stage):
    sim = poisoned(stage)
    sent, move = stage.walker(sim, (13, 19), (15.05, 12))
    immune = sim.spawn(stage(13, 17), Access(terrain={"poison": 1}))
    immune.go_to(stage(27, 17))
    driven, (pushed, _) = sim.spawn(stage(20, 8)), stage.walker(sim, (22, 20.1), (22, 20.1))
    driven.drive(stage(0, 1))
    sim.step(2)
    pushed.push(stage(0, -5))
    watch = Watch(sim).run(7)
    assert move.status == "arrived"
    assert sent.position == pytest.approx(stage(15.05, 12), abs=0.01)
    assert min(depth_in(stage.shape(FIELD), watch, [it]) for it in (immune, driven, pushed)) > 1


@pytest.mark.parametrize("width", [0.02, 2])
def test_a_crowd_crosses_a_strip_that_it_cannot_go_round(stage, width):
    sim = poisoned(stage, shapely.box(15, 0, 15 + width, 30))
    crowd = sim.spawn_many(sim.random_points(12, stage.shape((10, 12, 14, 18))), speed=2)
    assert set(Watch(sim).finish(12, *crowd.go_to(stage(22, 15)))) == {"arrived"}


@pytest.mark.parametrize("width", [0.4, 0.8])
def test_two_pass_each_other_on_a_narrow_causeway(stage, width):
    sim = poisoned(stage, shapely.box(15, 0, 25, 30) - shapely.box(15, 15, 25, 15 + width))
    _, east = stage.walker(sim, (13, 15.2), (27, 15.2))
    _, west = stage.walker(sim, (27, 15.2), (13, 15.2))
    assert Watch(sim).finish(13, east, west) == ["arrived"] * 2
