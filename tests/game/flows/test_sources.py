import itertools
import math
from dataclasses import dataclass, field
from fractions import Fraction

import esper
import numpy as np
import pytest
import shapely
from shapely import box

from footfall.components import Access, Body, Columns, Pedestrian, Position, Team, Vision
from footfall.game import FootfallError, Level, Simulation, nearest


class Ticket(Columns):
    price: float = 2.0


@dataclass
class Bag:
    owner: object = None
    things: list = field(default_factory=list)


def hall(**options):
    level = Level(20, 10)
    level.add_wall(box(9, 0, 10, 4))
    level.add_marker("in", box(1, 1, 4, 9))
    level.add_marker("out", box(18, 4, 20, 6))
    return Simulation(level, **options)


@pytest.mark.parametrize(("rate", "tick_rate"), [("2", 60), ("0.29", 1), ("33.3", 7)])
def test_the_floor_of_rate_times_time_are_due(rate, tick_rate):
    sim = hall(tick_rate=tick_rate)
    sim.step(3)
    source = sim.add_source(box(0, 0, 20, 10), rate=float(rate), count=40, radius=0.1)
    for tick in range(1, 102):
        sim.step()
        due = min(math.floor(Fraction(rate) * tick / tick_rate), 40)
        assert (source.spawned, source.waiting, len(sim.agents)) == (due, 0, due)


def test_newcomers_overlap_nothing_and_the_rest_wait_for_room():
    sim, place, bog = hall(), box(7, 1, 13, 6), box(11, 1, 13, 3)
    sim.add_terrain(bog, name="bog")
    crate = sim.add_obstacle(box(7, 4, 8, 5))
    sim.spawn((11, 5), radius=0.8, speed=0)
    ghost = sim.spawn((8, 2.5), radius=0.9, speed=0, layer=1)
    source = sim.add_source(place, Access(terrain={"bog": math.inf}), rate=1e6, count=300, speed=0)
    sim.step(20)
    people = sim.group(Access)
    centres = shapely.points(people.positions)
    solids = [box(9, 0, 10, 4), bog, crate.shape, shapely.Point(11, 5).buffer(0.8)]
    assert shapely.distance(shapely.union_all(solids), centres).min() >= 0.3 - 1e-9
    assert min(a.distance(b) for a, b in itertools.combinations(centres, 2)) >= 0.6
    assert shapely.covers(place, centres).all()
    assert shapely.distance(shapely.Point(ghost.position), centres).min() < 0.9
    assert 25 < source.spawned == len(people) == 300 - source.waiting
    before = source.spawned
    sim.remove(people)
    sim.step(3)
    assert source.spawned > before + 25


def test_they_are_spread_evenly():
    sim, shape = Simulation(Level(60, 60)), box(1, 1, 59, 59) - box(10, 10, 60, 60)
    sim.add_source(shape, rate=1e6, count=600, radius=0.01)
    sim.step()
    centres = shapely.points(sim.group().positions)
    assert len(centres) == shapely.covers(shape, centres).sum() == 600
    for part in (box(0, 0, 10, 10), box(30, 0, 60, 10), box(0, 0, 3, 60)):
        share = (shape & part).area / shape.area
        assert shapely.covers(part, centres).mean() == pytest.approx(share, abs=0.05)


def test_a_point_lets_in_one_at_a_time_and_a_line_may_lie_along_a_wall():
    sim = hall()
    point, line = sim.add_source((5, 5), rate=600), sim.add_source([(0, 2), (0, 8)], rate=60)
    sim.step(4)
    assert (point.spawned, point.waiting, line.spawned) == (1, 39, 4)
    assert sim.agents[0].position == (5, 5)
    assert sim.group().positions[1:, 0] == pytest.approx(0.3, abs=1e-3)


def test_each_has_its_own_components_and_the_options_of_spawn():
    sim = hall()
    boss, path_request = sim.spawn((15, 8)), Ticket(5)
    kit = path_request, Bag(boss), Team("red"), Vision(only="blue"), Access("staff")
    sim.add_source("in", *kit, rate=60, count=2, mass=3, layer=2, facing=90, name="guest")
    path_request.price = 9
    sim.step(2)
    _, one, two = sim.agents
    one.component(Bag).things.append("hat")
    assert (two.component(Bag), two.component(Ticket).price) == (Bag(boss), 5)
    assert (two.component(Vision).only, two.component(Access).keys) == (("blue",), {"staff"})
    assert (two.name, two.mass, two.layer, two.facing, two.turn_rate) == ("guest", 3, 2, 90, None)
    with sim.columns(Ticket) as (path_requests,):
        assert path_requests.entities.tolist() == [one.entity, two.entity]


def test_pedestrians_are_drawn_in_what_is_left_out():
    sim = hall()
    sim.add_source("in", Pedestrian(), rate=600, count=8, speed=1.4)
    sim.step()
    assert (len(set(sim.group().radii)), set(sim.group().speeds)) == (8, {1.4})


def test_they_go_to_an_agent_for_as_long_as_it_lives():
    sim = hall(tick_rate=10)
    guide = sim.spawn((5, 8))
    sim.add_source((2, 8), rate=0.5, count=2, to=nearest(guide, "out"), speed=6)
    sim.add_source((2, 2), rate=0.25, count=1, to=guide)
    sim.run(3.5)
    assert math.dist(sim.agents[1].position, guide.position) < 0.7
    sim.remove(guide)
    sim.run(5)
    assert (bool(sim.agents[1].at("out")), sim.agents[2].move) == (True, None)


def test_a_limit_that_others_use_up_holds_its_people_back():
    sim = hall()
    source = sim.add_source("in", Vision(only="mine"), rate=60)
    sim.spawn((15, 8), Vision(only=[str(number) for number in range(64)]))
    sim.step(2)
    assert (source.spawned, source.waiting) == (0, 2)


@pytest.mark.parametrize(
    ("arguments", "options", "complaint"),
    [
        (["inn"], {}, "did you mean 'in'"),
        ([(9.5, 2)], {}, "in a wall"),
        ([box(30, 0, 31, 1)], {}, "outside the level"),
        ([nearest("in")], {}, "marker, shape, line or point"),
        ([[(1, 1), (1, 1)]], {}, "two different points"),
        (["in", Ticket], {}, "not its class"),
        (["in", Ticket([1])], {}, "one value"),
        (["in", Position()], {}, "Position itself"),
        (["in", Bag(each for each in ())], {}, "cannot be copied"),
        (["in"], {"rate": 0}, "rate"),
        (["in"], {"count": 1.5}, "count"),
        (["in"], {"radius": [0.3]}, "one value"),
        (["in"], {"radius": 6}, "too narrow"),
        (["in"], {"facing": np.nan}, "facing"),
        (["in"], {"to": "nowhere"}, "unknown marker"),
    ],
)
def test_bad_input_changes_nothing(arguments, options, complaint):
    sim = hall()
    before = sim.state_hash()
    with pytest.raises(FootfallError, match=complaint):
        sim.add_source(*arguments, **{"rate": 1} | options)
    assert sim.state_hash() == before


def test_they_are_entities():
    sim = hall()
    stations = sim.add_source("in", rate=60), sim.add_sink("out"), sim.add_counter("in")
    source, sink, counter = stations
    assert (sim.sources, sim.sinks, sim.counters) == ([source], [sink], [counter])
    source.add(Ticket(7))
    assert source.component(Ticket).price == 7
    with pytest.raises(FootfallError, match="cannot be an agent"):
        sink.add(Position(1, 1), Body())
    sim.step(2)
    sim.remove([source, sink])
    with sim.active():
        esper.delete_entity(counter.entity)
    sim.step(2)
    assert (sim.sources, sim.sinks, sim.counters) == ([], [], [])
    assert (source.spawned, [each.entity for each in sim.agents]) == (2, [1, 2])
    with pytest.raises(FootfallError, match="this source has been removed"):
        source.add(Ticket())
