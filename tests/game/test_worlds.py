"""esper owns the entities, and plain esper calls work."""

import copy
import gc
import itertools
import pickle
import weakref
from dataclasses import dataclass

import esper
import numpy as np
import pytest

from footfall.components import Body, Crate, Position, Velocity, Vision
from footfall.game import FootfallError, Level, Simulation


@dataclass
class Health:
    points: list


class Calls(esper.Processor):
    def __init__(self, action):
        self.action = action

    def process(self, dt):
        self.action()


@pytest.fixture
def sim():
    return Simulation(Level(20, 10))


def test_every_structural_esper_call_is_noticed(sim):
    """It rests on how esper keeps its index, which is undocumented."""
    world = sim._world.esper
    with world:
        entity, bystander = (esper.create_entity(Health([])) for _ in range(2))
        for change, touched in (
            (lambda: esper.create_entity(Health([])), {3}),
            (lambda: esper.add_component(entity, Position()), {entity}),
            (lambda: esper.add_component(entity, Position(1, 1)), {entity}),
            (lambda: esper.remove_component(entity, Position), {entity}),
            (lambda: esper.try_remove_component(entity, Health), {entity}),
            (lambda: esper.get_components(Health, Position), set()),
            (lambda: esper.delete_entity(3, immediate=True), {3}),
            (lambda: esper.delete_entity(bystander), set()),
            (esper.clear_dead_entities, {bystander}),
            (lambda: esper.create_entity(Health([])), {4}),
            (esper.clear_database, {entity, 4}),
        ):
            world.changed.clear()
            change()
            assert world.changed == touched


@pytest.mark.parametrize("immediate", [True, False])
def test_deleting_an_entity_with_no_components_frees_its_row(sim, immediate):
    with sim.active():
        entity = esper.create_entity()
    with sim.active():
        esper.delete_entity(entity, immediate)
    sim.step()
    assert entity not in sim._world.store.others.row_of


def test_a_world_has_the_parts_that_esper_gives_its_own():
    ours, theirs = Simulation(Level(5, 5))._world.esper._contents, esper._context_map["default"]
    assert all(isinstance(a, type(b)) for a, b in zip(ours[1:], theirs[1:], strict=True))
    assert (next(ours[0]), type(theirs[0])) == (1, itertools.count)


def test_users_components_and_queries(sim):
    guard = sim.spawn((2, 5))
    guard.go_to((18, 5))
    with sim.active():
        esper.add_component(guard.entity, Health([10]))
    sim.run(1)
    with sim.active():
        ((entity, (position, velocity, health)),) = esper.get_components(Position, Velocity, Health)
    assert (entity, health) == (guard.entity, Health([10]))
    assert (*position, *velocity) == pytest.approx((3.4, 5, 1.4, 0))


def test_the_users_own_world_is_left_alone(sim):
    before = esper.current_world, esper.list_worlds()
    sim.spawn((2, 5))
    sim.step()
    assert (esper.current_world, esper.list_worlds()) == before
    assert esper.get_component(Position) == []


def test_plain_calls_make_change_and_delete_agents(sim):
    other = sim.spawn((8, 5))
    with sim.active():
        entity = esper.create_entity(Position(2, 5), Body(radius=0.5))
        esper.create_entity(Position(3, 3))
    agent = sim.agent(entity)
    assert (sim.agents, agent.radius) == ([other, agent], 0.5)
    with sim.active():
        esper.add_component(entity, Vision(range=7))
    sim.step()
    assert agent.can_see(other)
    with sim.active():
        esper.remove_component(entity, Vision)
        esper.delete_entity(other.entity)
    sim.step()
    assert (sim.agents, other.alive, agent.can_see(other)) == ([agent], False, False)


def test_writing_to_views(sim):
    agent = sim.spawn((2, 5))
    agent.component(Position).x = 25  # outside: it is put back on the floor
    sim.step()
    assert agent.position == pytest.approx((19.7, 5), abs=0.01)
    agent.component(Velocity).y = 3
    sim.run(2)
    assert agent.position.y > 5.5
    with pytest.raises(FootfallError, match="finite"):
        agent.component(Position).x = float("nan")


def test_a_view_outlives_its_agent_without_showing_the_next(sim):
    first = sim.spawn((2, 5), vision := Vision(range=3))
    position = first.component(Position)
    sim.spawn_many(sim.random_points(100))  # the columns grow
    position.y = 6
    assert first.position == (2, 6)
    sim.remove(first)
    second = sim.spawn((9, 9), Vision(range=8))
    position.x = 1
    assert (tuple(position), vision.range, second.position, first.position) == (
        (1, 6),
        3,
        (9, 9),
        (2, 6),
    )


def test_components_are_copied_for_each_agent(sim):
    vision = Vision(range=4)
    a, b = sim.spawn_many([(2, 2), (4, 4)], Health([1]), vision)
    c, d = sim.spawn((6, 6), vision), sim.spawn((8, 8), vision)
    a.component(Health).points.append(2)
    d.component(Vision).range = a.component(Vision).range = 9
    assert (b.component(Health).points, b.component(Vision).range, c.component(Vision).range) == (
        [1],
        4,
        4,
    )
    assert (
        pickle.loads(pickle.dumps(a.component(Vision))).range
        == copy.deepcopy(d.component(Vision)).range
        == 9
    )


@pytest.mark.parametrize("phase", ["perception", "navigation", "movement"])
def test_spawning_and_removing_inside_a_system(sim, phase):
    def churn():
        sim.spawn(sim.random_points(1)[0], Vision()).go_to((10, 5))
        if len(sim.agents) > 70:
            victim = sim.agents[0]
            esper.delete_entity(victim.entity)
            sim.remove(victim)
            esper.delete_entity(victim.entity)

    sim.add_system(Calls(churn), before=phase)
    sim.step(200)
    assert len(sim.agents) == 70
    assert np.isfinite([agent.position for agent in sim.agents]).all()


def test_a_simulation_is_freed_even_if_its_own_system_holds_it():
    sim = Simulation(Level(20, 10))
    sim.add_system(Calls(sim.stop))
    sim.step()
    gone = weakref.ref(sim)
    del sim
    gc.collect()
    assert gone() is None


def test_a_group_reads_and_writes_as_arrays(sim):
    group = sim.spawn_many([(2, 2), (4, 4), (6, 6)], radius=[0.1, 0.2, 0.3], facing=90)
    entities = group.entities
    sim.remove(group[1])
    sim.spawn((9, 9))
    group.positions += 1
    group.speeds = [1, 2]
    assert group.entities.tolist() == entities[[0, 2]].tolist()
    assert group.positions.tolist() == [[3, 3], [7, 7]]
    assert [(agent.radius, agent.speed, agent.facing) for agent in group] == [
        (0.1, 1, 90),
        (0.3, 2, 90),
    ]
    assert sim.agents_near((8, 8), 1.5) == [group[1], sim.agents[-1]]


def test_a_new_move_cancels_the_last_which_keeps_its_outcome(sim):
    agent = sim.spawn((2, 5))
    done = agent.go_to((2.5, 5))
    sim.run(1)
    replaced, last = agent.go_to((18, 5)), agent.go_to((18, 8))
    assert agent.move == last
    sim.remove(agent)
    assert [move.status for move in (done, replaced, last)] == ["arrived", "cancelled", "cancelled"]


@pytest.mark.parametrize("count", [0, 1, 200, 500])
def test_random_points_do_not_overlap_even_when_packed(sim, count):
    sim.spawn((5, 5), radius=2)
    points = sim.random_points(count)
    gaps = np.linalg.norm(points - points[:, None], axis=2) + np.eye(count)
    assert points.shape == (count, 2)
    assert (gaps >= 0.6).all()
    assert (np.linalg.norm(points - (5, 5), axis=1) >= 2.3).all()
    assert (np.abs(points - (10, 5)) <= (9.7001, 4.7001)).all()


def test_clearing_the_database_kills_every_handle(sim):
    agent, crate = sim.spawn((2, 5)), sim.add_obstacle([(5, 4), (6, 4), (6, 6)])
    move, group = agent.go_to((18, 5)), sim.spawn_many([(3, 3), (4, 8)])
    with sim.active():
        esper.clear_database()
        newcomer = esper.create_entity(Position(2, 5), Body())
    sim.agent(newcomer).go_to((9, 5))
    sim.run(5.1)
    assert (agent.alive, len(group), move.status) == (False, 0, "cancelled")
    assert [each.position for each in sim.agents] == [pytest.approx((9, 5))]
    for command in (lambda: agent.go_to((1, 1)), lambda: sim.remove(crate)):
        with pytest.raises(FootfallError):
            command()


class Bell:
    def __init__(self, rung, name):
        self.rung, self.name = rung, name

    def ring(self):
        self.rung.append(self.name)


def test_esper_handlers_run_in_order_and_go_with_their_owners(sim):
    rung = []
    bells = [Bell(rung, name) for name in range(20)]
    with sim.active():
        for index in range(20):
            esper.set_handler("noon", bells[index].ring)
        esper.set_handler("noon", bells[0].ring)
        esper.remove_handler("noon", bells[1].ring)
    del bells[2]  # while another world is current
    with sim.active():
        esper.dispatch_event("noon")
    assert rung == [0, *range(3, 20)]


def test_a_handler_of_the_users_own_world_may_die_during_a_tick(sim):
    rung = []
    bells = [Bell(rung, "kept"), Bell(rung, "lost")]
    for index in range(2):
        esper.set_handler("dusk", bells[index].ring)
    sim.add_system(Calls(bells.pop))
    sim.step()
    esper.dispatch_event("dusk")
    assert rung == ["kept"]


def test_a_component_for_an_entity_that_is_gone_leaves_queries_working(sim):
    agent = sim.spawn((2, 5))
    sim.remove(agent)
    with sim.active(), pytest.raises(KeyError):
        esper.add_component(agent.entity, Health([]))
    with sim.active():
        assert esper.get_component(Health) == []


@pytest.mark.parametrize(
    ("component", "cause"),
    [
        (Vision(only=[str(n) for n in range(65)]), "64 different"),
        (Vision(range=[1, 2]), "one value for each field"),
        (Body(radius=1e-4), "too large"),
        (Crate(), "only the simulation"),
    ],
)
def test_a_plain_call_that_cannot_stand_is_undone(component, cause):
    sim = Simulation(Level(20.5, 10), graph="grid")
    agent = sim.spawn((2, 5), Vision(range=4))
    before = sim.state_hash()
    with pytest.raises(FootfallError, match=cause), sim.active():
        esper.add_component(agent.entity, component)
    assert (sim.state_hash(), agent.component(Vision).range, agent.radius) == (before, 4, 0.3)
