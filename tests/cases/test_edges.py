"""Thin walls, tight spots, long strides and half-hidden bodies."""

import math

import esper
import numpy as np
import pytest
import shapely
from shapely import affinity

from footfall.components import Body, Position, Velocity, Vision
from footfall.game import FootfallError
from tests.stage import square


def listen(sim, kind):
    events = []
    sim.on(kind, events.append)
    return events


def place(stage, sim, x, y, *components, **options):
    return sim.spawn(stage(x, y), *components, **options)


def parted(stage, kind, shape, size=(20, 10)):
    """A simulation with something in the way, and the function that takes it away."""
    level = stage.level(size=size)
    if kind == "door":
        level.add_door("gate", stage.shape(shape), open=False)
        sim = stage.sim(level)
        return sim, sim.door("gate").open
    wall = level.add_wall(stage.shape(shape), see_through=kind == "glass")
    sim = stage.sim(level)
    return sim, lambda: sim.remove(wall)


# Wedged body


@pytest.mark.parametrize("kind", ["wall", "door"])
@pytest.mark.parametrize("radius", [0.3, 1.1])
def test_a_wedged_body_moves_clear_once_there_is_room(stage, kind, radius):
    sim, take_away = parted(stage, kind, (-0.5, -0.5, 5.6, 6.5), size=(6, 6))
    agent = place(stage, sim, 5.9, 3, radius=0.05)
    agent.radius = radius
    sim.run(0.5)
    take_away()
    sim.step()
    assert stage.back(agent.position) == pytest.approx((6 - radius, 3), abs=0.01)


def test_a_wedged_body_moves_clear_when_it_shrinks(stage):
    sim, _ = parted(stage, "wall", (0, 0, 5.6, 6), size=(6, 6))
    agent = place(stage, sim, 5.9, 3, radius=0.05)
    for radius in (0.5, 0.15):
        agent.radius = radius
        sim.step()
    assert stage.back(agent.position) == pytest.approx((5.85, 3), abs=0.01)


# Thin wall


@pytest.mark.parametrize("kind", ["wall", "glass", "door"])
@pytest.mark.parametrize("radius", [0.05, 0.3])
def test_nobody_touches_through_a_thin_wall(stage, kind, radius):
    sim, take_away = parted(stage, kind, (10, 0, 10.02, 10))
    events, woken = listen(sim, "touched"), []
    me, other = (place(stage, sim, x, 5, radius=radius) for x in (9.999 - radius, 10.021 + radius))

    async def wait(me):
        await me.touches(other)
        woken.append("touching")
        await (~me.touches(other))
        woken.append("apart")

    me.start(wait)
    sim.run(0.5)
    assert not (me.touches(other))
    assert not (me.at(other))
    assert not events
    assert not woken
    assert me.at(other, within=1)
    take_away()
    sim.run(0.2)
    assert me.touches(other)
    assert me.at(other)
    assert len(events) == 2
    assert woken == ["touching"]
    sim.add_wall(stage.shape((10, 0, 10.02, 10)))
    sim.run(0.2)
    assert woken == ["touching", "apart"]


# Partial goal


@pytest.mark.parametrize("graph", ["auto", "grid"])
@pytest.mark.parametrize("glass", [(8.5, 3, 10, 5), (4, 0, 10, 8)])
@pytest.mark.parametrize("radius", [0.15, 0.45])
def test_a_partial_move_ends_on_the_goals_side_of_solid_walls(stage, graph, glass, radius):
    level = stage.level([(10, 0, 10.2, 8)])
    level.add_wall(stage.shape(glass), see_through=True)
    sim = stage.sim(level, graph=graph)
    agent, move = stage.walker(sim, (2, 4), (9.9, 4), partial=True, radius=radius)
    sim.run(12)
    x, y = stage.back(agent.position)
    assert move.status == "partial"
    assert x < 10.01
    assert math.dist((x, y), (9.9, 4)) < glass[3] - 4 + radius + 0.1


def test_a_goal_that_is_nowhere_in_view_gives_way_to_the_nearest_spot(stage):
    room = shapely.box(8, 2, 14, 8).difference(shapely.box(8.2, 2.2, 13.8, 7.8))
    path = stage.path([room], goal=(13, 5), partial=True, radius=0.3)
    assert stage.back(path.points[-1]) == pytest.approx((14.3, 5), abs=0.01)


# Conveyor


def by_component(sim, velocity):
    for agent in sim.agents:
        agent.component(Velocity).x, agent.component(Velocity).y = velocity


def by_columns(sim, velocity):
    with sim.columns(Velocity) as (columns,):
        columns.x, columns.y = velocity


@pytest.mark.parametrize("write", [by_component, by_columns])
@pytest.mark.parametrize("count", [1, 30])
def test_a_conveyor_never_gives_more_than_its_speed(stage, write, count):
    sim, take_away = parted(stage, "wall", (6, 0, 7, 10))
    crowd = sim.spawn_many([stage(5 - n // 6 * 0.7, 3 + n % 6 * 0.7) for n in range(count)])
    crowd[0].go_to(stage(5, 9))
    sim.add_system(lambda sim, dt: write(sim, stage(3, 0)), before="movement")
    for tick in range(4 * stage.tick_rate):
        if tick == 3 * stage.tick_rate:
            take_away()
        sim.step()
        assert max(math.hypot(*agent.velocity) for agent in crowd) <= 3 + 1e-9
    paces = [stage.back(agent.velocity)[0] for agent in crowd]
    assert np.median(paces) > 2, "they are still carried along"


def test_a_conveyor_that_writes_one_axis_speeds_no_crowd_up(stage):
    sim, take_away = parted(stage, "wall", (9, 0, 10, 10))
    crowd = sim.spawn_many([stage(8 - n // 8 * 0.7, 2 + n % 8 * 0.7 + n / 99) for n in range(64)])
    for tick in range(5 * stage.tick_rate):
        if tick == 3 * stage.tick_rate:
            take_away()
        with sim.columns(Velocity) as (velocity,):
            velocity.x = math.copysign(3, stage(1, 0)[0])
        sim.step()
        assert max(math.hypot(*agent.velocity) for agent in crowd) <= 3 + 1e-9


def test_an_immovable_agent_stores_up_no_push(stage):
    sim = stage.sim()
    agent = place(stage, sim, 2, 5, speed=0)
    for _ in range(30):
        by_component(sim, stage(3, 0))
        sim.step()
    agent.speed = 1
    sim.step()
    assert math.hypot(*agent.velocity) <= 3


def test_one_write_pushes_by_the_difference_and_adds_to_other_pushes(stage):
    sim = stage.sim()
    agent = place(stage, sim, 2, 5)
    agent.push(stage(2, 0))
    by_component(sim, stage(3, 0))
    sim.step()
    assert stage.back(agent.velocity) == pytest.approx((5, 0), abs=1e-6)


@pytest.mark.parametrize("how", ["handle", "group", "field", "component"])
def test_a_teleport_clears_pushes(stage, how):
    sim, there = stage.sim(), stage(10, 5)
    agent = place(stage, sim, 2, 5)
    agent.push(stage(9, 0))
    sim.step()
    if how == "handle":
        agent.position = there
    elif how == "group":
        sim.group().positions = [there]
    elif how == "field":
        agent.component(Position).x, agent.component(Position).y = there
    else:
        with sim.active():
            esper.add_component(agent.entity, Position(*there))
    sim.run(1)
    assert agent.position == pytest.approx(there)


def test_a_velocity_given_along_with_a_position_is_kept(stage):
    sim = stage.sim()
    agent = place(stage, sim, 2, 5)
    with sim.columns(Velocity, Position) as (velocity, position):
        (velocity.x, velocity.y), (position.x, position.y) = stage(3, 0), stage(10, 5)
    with sim.active():
        entity = esper.create_entity(Velocity(*stage(3, 0)), Position(*stage(2, 2)), Body())
    sim.step()
    for each in (agent, sim.agent(entity)):
        assert stage.back(each.velocity) == pytest.approx((3, 0), abs=1e-6)


# Wedged crate


@pytest.mark.parametrize("angle", [10, 25, 45, 70])
@pytest.mark.parametrize(
    "form", [square(6, 1, 1.2), shapely.Polygon([(5.5, 0.4), (6.8, 1), (5.5, 1.6)])]
)
def test_a_crate_can_be_put_wherever_it_was_shoved(stage, angle, form):
    sim = stage.sim(stage.level(size=(9, 2)))
    crate = sim.add_obstacle(stage.shape(affinity.rotate(form, angle)))
    start = crate.position
    stage.walker(sim, (2, 1), (8.6, 1), radius=0.4)
    visited = []
    for _ in range(16):
        sim.run(0.5)
        crate.position = crate.position
        visited.append(crate.position)
    assert math.dist(start, crate.position) > 0.2
    for position in visited:
        crate.position = start
        crate.position = position
    with pytest.raises(FootfallError, match="clear of walls"):
        crate.position = stage(8.8, 1)


# Turnstile

MARKERS = {
    "point": (10, 5),
    "line": shapely.LineString([(10, 0), (10, 10)]),
    "strip": shapely.box(10, 0, 10.01, 10),
}


def turnstile(stage, kind):
    level, marker = stage.level(), MARKERS[kind]
    level.add_marker("gate", stage(*marker) if kind == "point" else stage.shape(marker))
    return level


@pytest.mark.parametrize("kind", MARKERS)
@pytest.mark.parametrize("rate", [1, 5, 60])
def test_each_crossing_is_one_event(stage, kind, rate):
    sim = stage.sim(turnstile(stage, kind), tick_rate=rate)
    events = listen(sim, "entered")
    for speed, radius in [(1, 0.3), (1.5, 0), (4, 0.1), (7, 0.3), (90, 0.2), (2000, 0.3)]:
        agent = place(stage, sim, 7, 5, speed=speed, radius=radius)
        for count, x in enumerate([13, 7], 1):
            move = agent.go_to(stage(x, 5))
            while not move.done:
                sim.step()
            assert sum(event.agent == agent for event in events) == count
        sim.remove(agent)


@pytest.mark.parametrize("kind", ["line", "strip"])
def test_a_crowd_is_counted_through_a_turnstile(stage, kind):
    sim = stage.sim(turnstile(stage, kind), tick_rate=5)
    events = listen(sim, "entered")
    starts = [(1 + n // 10 * 1.3, 0.5 + n % 10) for n in range(50)]
    crowd = sim.spawn_many([stage(*start) for start in starts], speed=5, radius=0.2)
    crowd.go_to([stage(x + 12, y) for x, y in starts])
    sim.run(15)
    assert sorted(event.agent.entity for event in events) == crowd.entities.tolist()


@pytest.mark.parametrize("kind", ["point", "line"])
def test_being_jostled_on_a_marker_is_one_crossing(stage, kind):
    sim = stage.sim(turnstile(stage, kind))
    events = listen(sim, "entered")
    agent = place(stage, sim, 8, 5)
    for x in (9.8, 9.55, 9.8, 9.55, 12):
        agent.go_to(stage(x, 5))
        sim.run(2)
    assert len(events) == 1


@pytest.mark.parametrize("kind", MARKERS)
def test_a_jump_across_a_marker_is_no_crossing(stage, kind):
    level = turnstile(stage, kind)
    level.add_link(stage(8, 5), stage(12, 5), cost=0)
    sim = stage.sim(level, tick_rate=5)
    events = listen(sim, "entered")
    agent, move = stage.walker(sim)
    sim.run(12)
    assert move.status == "arrived"
    assert agent.distance_walked < 13
    agent.position = stage(2, 5)
    sim.step()
    sim.add_system(lambda sim, dt: setattr(agent, "position", stage(18, 5)))
    sim.step()
    assert not events


def test_a_crossing_counts_whatever_a_system_does_afterwards(stage):
    sim = stage.sim(turnstile(stage, "line"), tick_rate=1)
    events = listen(sim, "entered")
    agent, _ = stage.walker(sim, (8, 5), speed=4)
    sim.add_system(lambda sim, dt: setattr(agent, "position", stage(8, 5)))
    sim.run(3)
    assert len(events) == 3


# Half hidden


@pytest.mark.parametrize(
    ("walls", "target", "options", "shows"),
    [
        ([(9, 0, 10, 5)], (12, 4.8), {}, True),
        ([(9, 0, 10, 5)], (12, 3.9), {}, False),
        ([(9, 0, 10, 5.3), (9, 5.36, 10, 10)], (12, 5), {}, True),
        ([(9, 0, 10, 5.3), (9, 5.3, 10, 10)], (12, 5), {}, False),
        ([], (12, 5), {"range": 9.1}, True),
        ([], (12, 5), {"range": 8.9}, False),
        ([], (12, 5.9), {"fov": 1}, True),
        ([], (12, 6.2), {"fov": 1}, False),
    ],
)
def test_part_of_a_body_is_enough(stage, walls, target, options, shows):
    sim = stage.sim(walls)
    me = place(stage, sim, 2, 5, Vision(**{"range": 15, **options}))
    me.look_at(stage(20, 5))
    other = place(stage, sim, *target, radius=1)
    sim.step()
    assert not me.can_see(other)
    me.component(Vision).bodies = True
    for _ in range(2):  # as a stranger, and then as one that it knows
        sim.step()
        assert me.in_sight == [other] * shows
        assert me.can_see(other) == shows


def test_a_rim_is_seen_beyond_capacity(stage):
    sim = stage.sim([(9, 0, 10, 5)])
    me = place(stage, sim, 2, 5, Vision(15, bodies=True, capacity=1))
    sim.spawn_many([stage(3, y) for y in (6, 7, 8)])
    shown, hidden = (place(stage, sim, 12, y, radius=1) for y in (4.8, 2))
    sim.step()
    assert me.can_see(shown)
    assert not me.can_see(hidden)


def test_rims_agree_with_a_dense_fan_of_rays(stage):
    dice = np.random.default_rng(3)
    blocks = [square(x, y, dice.uniform(0.3, 1)) for x in (5, 8, 11) for y in (1.5, 3.5, 6, 8.5)]
    sim = stage.sim(blocks[::2])
    for block in blocks[1::2]:
        sim.add_obstacle(stage.shape(block))
    me = place(stage, sim, 2, 5, Vision(13, 35, bodies=True))
    me.look_at(stage(20, 5))
    other, solid = place(stage, sim, 15, 5), shapely.union_all(blocks)
    for _ in range(60):
        centre = complex(dice.uniform(13, 16), dice.uniform(1, 9))
        other.position, other.radius = stage(centre.real, centre.imag), dice.uniform(0.1, 0.9)
        sim.step()
        rays = centre - (2 + 5j) + other.radius * np.exp(1j * np.linspace(0, math.tau, 1500))
        rays = rays[(abs(rays) <= 13) & (abs(np.angle(rays, deg=True)) <= 17.5)]
        lines = [shapely.LineString([(2, 5), (2 + ray.real, 5 + ray.imag)]) for ray in rays]
        assert me.can_see(other) == (not shapely.intersects(solid, lines).all())
