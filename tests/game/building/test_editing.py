"""Doors, links and carving in a running simulation."""

import esper
import numpy as np
import pytest
import shapely
from shapely import box

from footfall.components import Access, Doorway
from footfall.game import FootfallError, Level, Simulation
from tests.game.building.test_walls import Health, Plan, twins
from tests.stage import SPLIT

GAP = 10, 4, 11, 6


def test_a_door_is_dug_locked_and_taken_out(stage):
    sim = stage.sim(SPLIT)
    stranger, member = sim.spawn(stage(8, 2)), sim.spawn(stage(8, 8), Access(keys="colony"))
    moves = [it.go_to(stage(13, y), wait=True) for it, y in ((stranger, 2), (member, 8))]
    sim.run(0.5)
    sim.carve(stage.shape(GAP))
    door = sim.add_door("hut", stage.shape(GAP), open=False, key="colony")
    assert sim.raycast(stage(9, 5), stage(12, 5)).thing == door == sim.door("hut")
    assert sim.raycast_many(stage(9, 5), [stage(12, 5)]).entity.tolist() == [door.entity]
    assert door.component(Doorway).name == "hut"
    sim.run(8)
    assert [move.status for move in moves] == ["waiting", "arrived"]
    sim.remove(door)
    sim.run(8)
    assert moves[0].status == "arrived"
    with sim.active():
        assert not esper.entity_exists(door.entity)


def test_a_new_door_pushes_out_only_those_whom_it_stops(stage):
    for options, are_moved in (
        ({}, [False, False]),
        ({"open": False}, [True, True]),
        ({"open": False, "automatic": True}, [False, False]),
        ({"key": "k", "automatic": True}, [True, False]),
    ):
        sim = stage.sim()
        bodies = sim.spawn(stage(10.4, 4.4)), sim.spawn(stage(10.4, 5.6), Access(keys="k"))
        door = sim.add_door("d", stage.shape(GAP), **options)
        sim.step(2)
        assert [not door.shape.contains(shapely.Point(it.position)) for it in bodies] == are_moved


def test_a_cap_and_a_direction_come_and_go_with_their_door(stage):
    sim = stage.sim([(10, 0, 11, 4), (10, 6, 11, 10)])
    counter = sim.add_counter([stage(10.5, 4), stage(10.5, 6)])
    crowd = sim.spawn_many([stage(8 - n // 3, 4 + n % 3) for n in range(9)])
    crowd.go_to(stage.shape((14, 1, 19, 9)))
    sim.step()
    door = sim.add_door("exit", stage.shape(GAP), max_flow=0.5, one_way=stage(1, 0))
    sim.run(7)
    assert 2 <= counter.count <= 4
    assert sim.pathfinder().find(stage(15, 5), stage(5, 5)).status == "unreachable"
    sim.remove(door)
    sim.add_door("exit", stage.shape(GAP))
    sim.run(5)
    assert counter.count == 9
    assert sim.pathfinder().find(stage(15, 5), stage(5, 5)).status == "found"


def test_a_removed_doors_handle_never_names_another(tmp_path):
    level = Level(20, 10)
    level.add_door("gate", box(*GAP), open=False)
    sim = Simulation(level)
    old, state = sim.door("gate"), sim.snapshot()
    sim.remove(old)
    new = sim.add_door("gate", box(2, 2, 3, 3), open=False)
    new.add(Plan([old, new]))
    for each in (sim, *twins(sim, tmp_path)):
        assert each.state_hash() == sim.state_hash()
        gone, here = each.door("gate").component(Plan).things
        assert (gone.name, gone.shape, gone.is_open, here.is_open) == (
            "gate",
            box(*GAP),
            True,
            False,
        )
        assert each.raycast((1, 2.5), (5, 2.5), ignore=gone).thing == here
        for refused in (gone.close, lambda it=gone, own=each: own.remove(it)):
            with pytest.raises(FootfallError):
                refused()
    sim.restore(state)
    other = sim.add_door("hut", box(2, 2, 3, 3))
    assert (other.entity, old.is_open) == (new.entity, False)
    with pytest.raises(FootfallError, match="has been removed"):
        new.close()


def test_a_link_is_taken_once_it_is_there_and_not_after(stage, tmp_path):
    sim = stage.sim(SPLIT)
    walker = sim.spawn(stage(7, 5))
    move = walker.go_to(stage(14, 5), wait=True)
    sim.step(5)
    walker.add(Plan([sim.add_link(stage(8, 5), stage(13, 5), cost=1)]))
    for each in (*twins(sim, tmp_path), sim):
        each.run(3)
        own = each.agent(walker.entity)
        assert own.move.status == "arrived"
        each.remove(link := own.component(Plan).things[0])
        assert each.pathfinder().find(stage(14, 5), stage(7, 5)).status == "unreachable"
        with pytest.raises(FootfallError, match="not in this simulation"):
            each.remove(link)
    assert move.status == "arrived"


def test_a_carved_wall_shrinks_and_then_goes(stage, tmp_path):
    sim = stage.sim([(14, 0, 15, 10)])
    walls = [sim.add_wall(stage.shape(SPLIT[0])), sim.wall(sim.level.walls[-1])]
    entities = [wall.entity for wall in walls]
    for wall in walls:
        wall.add(Health(8))
    sim.carve(stage.shape((9, 4, 16, 6)))
    state = sim.snapshot()
    assert sim.raycast(stage(1, 5), stage(19, 5)) is None
    assert sim.raycast(stage(1, 2), stage(19, 2)).thing is walls[0]
    for each in (sim, *twins(sim, tmp_path)):
        for own in map(each.wall, entities):
            assert (own.shape.area, own.component(Health).points) == (pytest.approx(8), 8)
    sim.carve(stage.shape((9, 0, 16, 4)))
    sim.carve(stage.shape((9, 6, 16, 10)))
    assert [wall.is_standing for wall in walls] == [False, False]
    with sim.columns(Health) as (health,):
        assert len(health.entities) == 0
    sim.restore(state)
    assert [wall.shape.area for wall in walls] == pytest.approx([8, 8])


def test_a_level_of_tiles_is_dug_alike_after_loading(tmp_path):
    is_wall = np.random.default_rng(0).random((10, 14)) < 0.15
    sim = Simulation(Level.from_ascii("\n".join(map("".join, np.where(is_wall, "#", ".")))))
    starts = np.argwhere(~is_wall[::-1].T) + 0.5
    sim.spawn_many(starts).go_to(starts[::-1])
    hashes = set()
    for each in (*twins(sim, tmp_path), sim):
        each.run(1)
        each.carve(box(0, 4.5, 14, 5.5))
        each.remove(each.level.walls[-1])
        each.run(1)
        hashes.add(each.state_hash())
    assert len(hashes) == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda sim: sim.add_door("gate", box(1, 1, 2, 2)), "already a door named 'gate'"),
        (lambda sim: sim.add_door("d", box(1, 1, 2, 2), max_flow=0), "max_flow"),
        (lambda sim: sim.add_door("d", box(1, 1, 2, 2), one_way=(0, 0)), "one_way"),
        (lambda sim: sim.add_link((1, 1), (99, 1)), "outside the level"),
        (lambda sim: sim.carve([(0, 0), (1, 1), (2, 2)]), "no area"),
        (lambda sim: sim.room_at("hall"), "point"),
        (lambda sim: sim.remove([sim.door("gate"), sim.copy().door("gate")]), "not in this"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, cause):
    sim = Simulation(Level(20, 10))
    sim.add_door("gate", box(*GAP))
    before = sim.state_hash()
    with pytest.raises(FootfallError, match=cause):
        call(sim)
    assert sim.state_hash() == before
