"""State stays whole through rejected calls, reused rows, queries and long runs."""

import os
import subprocess
import sys
import tracemalloc

import esper
import numpy as np
import pytest
from shapely import box

from footfall.components import Body, Hearing, Position, Team, Vision
from footfall.game import FootfallError, GraphKind, Level, Pathfinder, Simulation
from tests import oracles
from tests.stage import TWO, Watch


@pytest.fixture
def sim():
    return Simulation(Level(20, 10))


def test_a_rejected_spawn_leaves_nothing_behind():
    sim = Simulation(Level(100, 100))
    agent = sim.spawn((2, 5))
    sim.on("touched", print)
    points, before = sim.random_points(5000), sim.state_hash()
    with pytest.raises(FootfallError, match="64 different"):
        sim.spawn_many(points, Vision(only=[f"team {n}" for n in range(65)]), radius=0.2)
    assert (sim.state_hash(), sim.agents) == (before, [agent])
    agent.go_to((3, 5))
    sim.run(1)
    assert agent.position == pytest.approx((3, 5))


@pytest.mark.parametrize("kind", ["arrived", "heard"])
def test_an_event_names_the_agent_even_if_its_row_has_changed_hands(sim, kind):
    events = []
    sim.spawn((2, 5), Hearing(), name="Ada").go_to((2, 5))
    sim.noise((2, 5), 1)

    def replace(sim, dt):
        sim.remove(sim.agents)
        sim.spawn((9, 9), Hearing(), name="Bo")

    sim.add_system(replace)
    sim.on(kind, events.append)
    sim.step()
    assert [(each.agent.name, each.agent.alive, each.position) for each in events] == [
        ("Ada", False, (2, 5))
    ]


def test_events_of_an_agent_that_a_callback_removed_are_safe_to_read(sim):
    read = []

    def on_touch(event):
        agent = event.agent
        read.append((agent.component(Team).name, agent.alive, round(agent.position.y), agent.move))
        assert (agent.in_sight, agent.last_heard, len(agent.route)) == ([], None, 0)
        sim.remove([agent, event.other])

    sim.on("touched", on_touch)
    sim.spawn((2, 5), Team("a"))
    sim.spawn((2.6, 5), Team("b"))
    sim.step()
    assert read == [("a", True, 5, None), ("b", False, 5, None)]


def test_a_slow_observer_loses_a_removed_agent_by_name(sim):
    lost = []
    sim.spawn((2, 5), Vision(rate=1)).on("lost", lost.append)
    sim.spawn((5, 5), name="Bo")
    sim.step()
    sim.remove(sim.agents[1])
    sim.run(1)
    assert [(event.other.name, event.other.position) for event in lost] == [("Bo", (5, 5))]


def test_a_wall_that_reaches_far_beyond_the_level_holds_a_point():
    sim = Simulation(Level(6, 5), tick_rate=10)
    sim.add_wall(box(-1e6, 1, 1e6, 1.5))
    agent = sim.spawn((2, 1.50001), radius=0)
    agent.push((1, -1))
    sim.step(3)
    assert agent.position.y >= 1.5


def test_the_first_move_to_a_shape_after_a_removal(sim):
    gone, agent = sim.spawn_many([(2, 2), (2, 5)])
    sim.remove(gone)
    move = agent.go_to(box(6, 4, 8, 6))
    sim.run(4)
    assert move.status == "arrived"


def ask_everything(sim):
    for radius in (0.11, 0.22, 0.3, 0.33, 0.44, 0.55, 0.66):
        finder = sim.pathfinder(radius)
        finder.find((1, 1), (19, 13))
        finder.area_at((5, 5))
    for agent in sim.agents[:3]:
        assert agent.can_see(sim.agents[-1]) == (sim.agents[-1] in agent.in_sight)
    with sim.columns(Team, Body):
        assert not sim.group(Hearing)


@pytest.mark.parametrize("graph", GraphKind)
def test_no_query_changes_the_run(graph):
    def run(ask):
        rng = np.random.default_rng(3)
        level = oracles.random_level(rng)
        level.add_door("gate", box(9, 0, 9.3, 8))
        level.add_room(box(0, 0, 20, 14))
        for point in oracles.free_points(rng, level, 60, 0.4):
            level.add_waypoint(point)
        sim, hashes = Simulation(level, graph=graph, cell=0.25, search_budget=150), []
        ask(sim)
        crowd = sim.spawn_many(sim.random_points(12), Vision(), radius=[0.29, 0.3] * 6)
        for turn in range(6):
            crowd[turn].speed = 0
            ask(sim)
            crowd[turn].speed = 1.4
            wall = sim.add_wall(box(3 * turn, 6, 3 * turn + 1, 7))
            ask(sim)
            sim.door("gate").toggle()
            sim.remove([wall] * (turn % 2))
            crowd.go_to(sim.random_points(12))
            for _ in range(3):
                ask(sim)
                sim.step(5)
                hashes.append(sim.state_hash())
        return hashes, crowd.positions.tolist()

    assert run(ask_everything) == run(lambda sim: None)


def test_acceleration_can_be_assigned(sim):
    agent = sim.spawn((2, 5))
    assert agent.acceleration is None
    agent.acceleration = 2
    agent.go_to((18, 5))
    sim.run(0.25)
    assert (agent.velocity.x, *sim.group().accelerations) == pytest.approx((0.5, 2))


@pytest.mark.parametrize(
    "edit",
    [
        lambda level: level.add_wall(box(1, 1, 2, 2)),
        lambda level: level.add_box((1, 1), (2, 2)),
        lambda level: level.add_door("gate", box(1, 1, 2, 2)),
    ],
)
@pytest.mark.filterwarnings("error")
def test_editing_a_simulations_level_warns(sim, edit):
    edit(sim.level.copy())
    with pytest.warns(UserWarning, match=r"sim\.add_wall") as caught:
        edit(sim.level)
    assert caught[0].filename == __file__


class Keen(Vision):
    label: str = "any other attribute"
    alertness: float = 0.5

    def __init__(self):
        super().__init__(range=15, only="thieves")


def test_a_subclass_of_a_built_in_stands_in_for_it(sim):
    class Giant(Body):
        radius = 1.0

    class Gang(Team):
        pass

    guard, thief = sim.spawn((2, 5), Vision(range=1)), sim.spawn((14, 5), Gang("thieves"))
    guard.add(Keen())
    with sim.active():
        giant = sim.agent(esper.create_entity(Position(8, 2), Giant()))
        assert not esper.has_component(guard.entity, Vision)
    sim.step()
    assert (guard.in_sight, giant.radius, list(sim.group(Vision))) == ([thief], 1, [guard])
    with sim.columns(Keen) as (keen,):
        keen.range -= 10 * keen.alertness
    sim.step()
    assert (guard.in_sight, guard.component(Vision).range) == ([], 10)


def test_a_subclass_of_position_is_another_component(sim):
    class Home(Position):
        pass

    agent = sim.spawn((2, 5))
    agent.add(Home(9, 9))
    assert (agent.position, tuple(agent.component(Home))) == ((2, 5), (9, 9))
    with pytest.raises(FootfallError, match="a Position itself"), sim.active():
        esper.create_entity(Home(1, 1), Body())


def test_removing_a_list_takes_all_or_nothing(sim):
    a, b, c = sim.spawn_many([(2, 2), (4, 4), (6, 6)])
    wall, crate = sim.add_wall(box(10, 0, 11, 10)), sim.add_obstacle(box(8, 8, 9, 9))
    with pytest.raises(FootfallError, match="cannot remove 'it'"):
        sim.remove([a, wall, "it"])
    assert (a.alive, sim.pathfinder().find((2, 8), (18, 8)).status) == (True, "unreachable")
    sim.remove([a, b, a, wall, crate])
    assert (sim.agents, sim.pathfinder().find((2, 8.5), (18, 8.5)).cost) == ([c], 16)


def test_old_moves_take_no_memory_unless_they_are_held():
    sim = Simulation(Level(100, 100))
    crowd = sim.spawn_many(sim.random_points(2000))
    arrived, replaced = crowd[0].go_to(crowd[0].position), crowd[1:4].go_to((50, 50))
    sim.step()

    def memory_after(rounds):
        for _ in range(rounds):
            crowd.go_to((50, 50))
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early, late = memory_after(50), memory_after(500)
    finally:
        tracemalloc.stop()
    assert late - early < 100_000, "a million moves"
    assert [move.status for move in (arrived, *replaced)] == ["arrived", *["cancelled"] * 3]
    assert replaced[2].reason == "a newer move replaced it"


def test_a_push_lands_just_after_plain_calls_have_grown_the_tables(sim):
    group = sim.spawn_many([(2, 9)])
    with sim.active():
        for x, y in np.ndindex(25, 8):
            esper.create_entity(Position(1 + 0.7 * x, 1 + 0.7 * y), Body())
        group.push((3, 0))
    sim.run(2)
    assert group[0].position.x > 2.8


def test_a_link_with_a_buried_end_is_not_used_until_the_wall_goes(stage):
    level = stage.level([(4, 1, 5, 3)])
    level.add_link(stage(2, 7), stage(4.9, 2), cost=0)
    level.add_terrain(stage.shape((5.3, 1, 6, 3)), 2)
    sim = stage.sim(level)
    path = sim.pathfinder().find(stage(2, 6), stage(8, 1))
    assert (path.status, 7.8 < path.length < 9) == ("found", True)
    _, move = stage.walker(sim, (2, 6), (8, 1))
    assert Watch(sim).finish(10, move) == ["arrived"]
    sim.remove(sim.level.walls[-1])
    assert sim.pathfinder().find(stage(2, 6), stage(8, 1)).length < 5.5


@pytest.mark.parametrize("graph", ["auto", "grid", "quadtree"])
@pytest.mark.parametrize("end", [(2, 8, 4, 10), (15, 1, 19, 5)])
@pytest.mark.parametrize("by_door", [False, True])
def test_a_link_that_is_buried_at_any_moment_is_given_up(stage, graph, end, by_door):
    level = stage.level(TWO)
    level.add_link(stage(3, 9), stage(17, 3), cost=0)
    level.add_door("lid", stage.shape(end))
    for ticks in (0, 1, 2, 3, 5, 9, 15):
        budget = 4 if graph == "auto" else 40
        sim = stage.sim(level, graph=graph, search_budget=budget, tick_rate=15)
        agent, move = stage.walker(sim, (2, 5), (18, 7))
        sim.step(ticks)
        sim.door("lid").close() if by_door else sim.add_wall(stage.shape(end))
        while not move.done and sim.time < 200:
            sim.step(20)
        assert (move.status, agent.distance_walked > 16) == ("arrived", True)


def test_a_buried_link_joins_no_areas():
    level = Level(20, 10)
    level.add_wall(box(10, 0, 11, 10))
    level.add_door("lid", box(14, 4, 16, 6), open=False)
    level.add_link((5, 5), (15, 5))
    path = Pathfinder(level).find((2, 5), (18, 5))
    assert (path.status, path.expanded) == ("unreachable", 0)


OVERRUN = """
import numpy as np
from footfall.systems.navigation.graphs.union_find import merge_labels
merge_labels(np.int32([0, 1, 2]), np.int32([1]), np.int32([3]))
"""


def test_an_overrun_in_an_inner_kernel_raises_in_the_checked_mode():
    environment = {**os.environ, "FOOTFALL_CHECKED": "1"}
    done = subprocess.run([sys.executable, "-c", OVERRUN], env=environment, capture_output=True)
    assert done.stderr.splitlines()[-1].startswith(b"IndexError")
