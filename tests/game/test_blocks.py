"""Components as arrays, and live groups."""

import math
from dataclasses import dataclass

import esper
import numpy as np
import pytest
from shapely import box

from footfall.components import Body, Columns, Crate, Doorway, Position, Team, Velocity, Vision
from footfall.game import FootfallError, Level, Simulation


class Stamina(Columns):
    seconds: float = 10.0
    tired: bool = False


class Score(Columns):
    points: int = 0


@dataclass
class Name:
    text: str


@pytest.fixture
def sim():
    level = Level(20, 10)
    level.add_door("gate", box(10, 0, 11, 10))
    return Simulation(level)


@pytest.fixture
def trio(sim):
    return sim.spawn_many([(2, 2), (4, 4), (6, 6)], Stamina(seconds=[1, 2, 3]))


def seconds_of(group):
    return [agent.component(Stamina).seconds for agent in group]


def test_arrays_and_single_components_are_the_same_values(sim, trio):
    trio[0].component(Stamina).seconds -= 1
    with sim.columns(Stamina, Position) as (stamina, position):
        assert (stamina.seconds.tolist(), position.x.tolist()) == ([0, 2, 3], [2, 4, 6])
        stamina.seconds += position.y
        stamina.tired[1] = True
        assert seconds_of(trio) == [0, 2, 3], "nothing is applied until the block is left"
    assert seconds_of(trio) == [2, 6, 9]
    assert [agent.component(Stamina).tired for agent in trio] == [False, True, False]


def test_writes_to_built_ins_have_their_usual_effects(sim, trio):
    trio.go_to((8, 8))
    sim.step()
    with sim.columns(Position, Velocity, Body) as (position, velocity, body):
        position.x[0] = -5
        velocity.y[1] -= 4
        body.speed[2] = 0
    sim.step()
    assert trio[0].position.x == pytest.approx(0.3, abs=0.03), "moved clear of the edge"
    assert trio[1].velocity.y < -2, "pushed"
    assert trio[2].velocity == (0, 0), "immovable"


def test_a_block_that_changes_nothing_leaves_the_run_alone(sim, trio):
    trio.go_to((8, 8))
    sim.step()
    before = sim.state_hash()
    with sim.columns(Position, Velocity, Body) as (position, velocity, body):
        position.x += 0
        velocity.y = velocity.y.copy()
        body.radius[:] = 0.3
    with sim.columns(Score, Name) as (score, _):
        assert score.points.dtype == np.int64
    assert sim.state_hash() == before


def spoil_by_exception(stamina, body):
    raise FootfallError("stop")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda stamina, body: body.speed.fill(-1),
        lambda stamina, body: body.radius.put(1, math.nan),
        lambda stamina, body: stamina.seconds.put(2, math.nan),
        lambda stamina, body: setattr(stamina, "seconds", [1, 2]),
        lambda stamina, body: setattr(stamina, "tired", 0.5),
        lambda stamina, body: setattr(stamina, "secnds", 1),
        spoil_by_exception,
    ],
)
def test_after_a_bad_value_or_an_exception_nothing_is_applied(sim, trio, spoil):
    def write():
        with sim.columns(Stamina, Body) as (stamina, body):
            stamina.seconds += 1
            body.speed += 1
            spoil(stamina, body)

    before = sim.state_hash()
    with pytest.raises(FootfallError):
        write()
    assert (sim.state_hash(), seconds_of(trio)) == (before, [1, 2, 3])


def test_entities_may_come_and_go_inside_a_block(sim, trio):
    first, second, third = trio
    with sim.columns(Stamina) as (stamina,):
        sim.remove(first)
        newcomers = sim.spawn_many(sim.random_points(40), Stamina(5))
        second.discard(Stamina)
        stamina.seconds *= 10
    assert (seconds_of([third]), set(seconds_of(newcomers))) == ([30], {5})


def test_arrays_outside_a_block_are_read_only(sim, trio):
    (stamina,) = sim.columns(Stamina)
    assert stamina.seconds.tolist() == [1, 2, 3]
    with pytest.raises(FootfallError, match="only inside"):
        stamina.seconds = 4


@pytest.mark.parametrize(
    "change",
    [
        lambda sim, agent: sim.step(),
        lambda sim, agent: sim.remove(agent),
        lambda sim, agent: setattr(agent, "position", (8, 8)),
        lambda sim, agent: esper.add_component(agent.entity, Position(8, 8)),
    ],
)
def test_arrays_hold_the_values_from_when_they_were_asked_for(sim, trio, change):
    first, _ = trio[0], trio.go_to((9, 1))
    (position,) = sim.columns(Position)
    with sim.active():
        change(sim, first)
    assert position.x.tolist() == [2, 4, 6]


def test_a_block_does_not_undo_what_was_written_inside_it_by_other_means(sim, trio):
    own = trio[0].component(Stamina)
    with sim.columns(Stamina) as (stamina,):
        own.seconds = 7
        stamina.seconds[1:] += stamina.seconds[0]
    assert seconds_of(trio) == [7, 3, 4]


def test_crates_and_doors_are_entities(sim):
    agent, crate, gate = (
        sim.spawn((2, 2), Score(1)),
        sim.add_obstacle(box(4, 4, 6, 5)),
        sim.door("gate"),
    )
    gate.add(Score(2))
    crate.add(Score(3))
    with sim.columns(Score) as (score,):
        assert score.entities.tolist() == [agent.entity, gate.entity, crate.entity]
        score.points *= 2
    with sim.columns(Crate, Score) as (crates, score):
        assert (crates.x.tolist(), crates.y.tolist(), score.points.tolist()) == ([5], [4.5], [6])
    assert (agent.entity, gate.component(Doorway).name, sim.obstacle(crate.entity)) == (
        1,
        "gate",
        crate,
    )
    with sim.active():
        assert [entity for entity, _ in esper.get_component(Position)] == [agent.entity]
    with pytest.raises(FootfallError, match="read only"):
        crate.component(Crate).x = 1


def test_deleting_a_crates_entity_removes_it(sim):
    crate = sim.add_obstacle(box(4, 0, 5, 10))
    assert sim.pathfinder().find((2, 5), (8, 5)).cost > 1000
    with sim.active():
        esper.delete_entity(crate.entity, immediate=True)
    assert sim.pathfinder().find((2, 5), (8, 5)).cost == pytest.approx(6)


def test_a_live_group_follows_its_query(sim, trio):
    free = sim.group(Stamina, without=[Team])
    trio[:2].add(Team("red"), Score([5, 6]))
    assert list(free) == [trio[2]]
    trio[0].discard(Team, Name)
    late = sim.spawn((8, 8), Stamina())
    assert list(free) == [trio[0], trio[2], late]
    free.discard(Stamina)
    assert (len(free), list(sim.group(Stamina)), trio[1].component(Score).points) == (
        0,
        [trio[1]],
        6,
    )
    with pytest.raises(FootfallError, match="cannot do without"):
        trio.discard(Body)


def test_added_components_count_for_vision(sim, trio):
    guard = sim.spawn((8, 2), Vision(only=[Score, "red"]))
    trio[0].add(Score())
    trio[2].add(Team("red"))
    sim.step()
    assert guard.in_sight == [trio[0], trio[2]]
    trio[0].discard(Score)
    sim.step()
    assert guard.in_sight == [trio[2]]


@pytest.mark.parametrize("seed", range(8))
def test_queries_agree_with_espers_own_through_random_changes(sim, seed):
    rng, kinds = np.random.default_rng(seed), [Position, Body, Stamina, Score, Name]
    values = {}  # what each entity's score should be

    def make(kind):
        return {Position: lambda: Position(5, 5), Name: lambda: Name("")}.get(kind, kind)()

    def some(count):
        return [kinds[index] for index in rng.permutation(len(kinds))[:count]]

    for _ in range(300):
        with sim.active():
            entities = [entity for entity in esper.get_entities() if entity < 10**9]
            entity = int(rng.choice(entities)) if entities else esper.create_entity()
            action, (kind,) = rng.integers(5), some(1)
            if action == 0:
                esper.create_entity(*map(make, some(rng.integers(5))))
            elif action == 1 and rng.random() < 0.5:
                esper.delete_entity(entity, immediate=True)
            else:
                values[entity] = 0 if kind is Score else values.get(entity, 0)
                (
                    esper.try_remove_component(entity, kind)
                    if action == 2
                    else esper.add_component(entity, make(kind))
                )
        unwanted, *wanted = some(rng.integers(2, 4))
        with sim.active(), sim.columns(Score, *wanted, without=unwanted) as (score, *_):
            found = sorted(entity for entity, _ in esper.get_components(Score, *wanted))
            found = [entity for entity in found if not esper.has_component(entity, unwanted)]
            assert score.entities.tolist() == found
            assert score.points.tolist() == [values.get(entity, 0) for entity in found]
            score.points += score.entities
            values |= {entity: values.get(entity, 0) + entity for entity in found}
    assert any(values.values())
