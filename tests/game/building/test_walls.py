"""Walls as entities, and markers that come and go."""

from dataclasses import dataclass

import esper
import pytest
from shapely import box

from footfall.components import Columns
from footfall.game import FootfallError, Level, Simulation


class Health(Columns):
    points: float = 100


@dataclass
class Plan:
    things: list


@pytest.fixture
def level():
    level = Level(20, 10)
    level.add_wall(box(14, 0, 15, 10))
    level.add_marker("home", (1, 1))
    return level


def twins(sim, folder):
    sim.save(folder / "slot.save")
    return sim.copy(), Simulation.load(folder / "slot.save", components=[Health, Plan])


def first_hit(sim):
    return sim.raycast((1, 5), (30, 5), agents=False).thing


def test_a_wall_holds_components_and_is_what_a_ray_hits(level):
    sim = Simulation(level)
    wall = sim.add_wall(box(8, 0, 9, 10), hear_through=True)
    wall.add(Health(300))
    assert first_hit(sim) is wall is sim.wall(wall.entity) is sim.wall(wall)
    assert (wall.hear_through, wall.see_through, wall.shape.area) == (True, False, 10)
    assert sim.raycast_many((1, 5), [(19, 5)]).entity.tolist() == [-1]
    with sim.columns(Health) as (health,):
        assert health.entities.tolist() == [wall.entity]
        health.points -= 50
    assert wall.component(Health).points == 250
    wall.discard(Health)
    with pytest.raises(FootfallError, match="this wall has no Health"):
        wall.component(Health)


def test_a_levels_wall_has_no_entity_until_it_is_asked_for(level):
    sim, (plain,) = Simulation(level), level.walls
    with sim.active():
        assert list(esper.get_entities()) == []
    before = sim.snapshot()
    (wall := sim.wall(plain)).add(Health(7))
    assert first_hit(sim) is plain
    assert {plain: "found"}[wall] == "found"
    assert sim.wall(first_hit(sim)).component(Health).points == 7
    assert sim.spawn((1, 1)).entity == 1
    sim.restore(before)
    crate = sim.add_obstacle(box(3, 3, 4, 4))
    wall.add(Health(9))
    assert wall.entity != crate.entity
    assert sim.wall(wall.entity).component(Health).points == 9


@pytest.mark.parametrize("way", ["remove", "delete", "delete later"])
@pytest.mark.parametrize("is_own", [True, False])
def test_a_wall_and_its_entity_go_together(level, way, is_own):
    sim = Simulation(level if is_own else Level(20, 10))
    wall = sim.wall(level.walls[0]) if is_own else sim.add_wall(box(14, 0, 15, 10))
    wall.add(Health(5))
    move, entity = sim.spawn((12, 5)).go_to((17, 5), wait=True), wall.entity
    state, before = sim.snapshot(), sim.state_hash()
    if way == "remove":
        sim.remove(level.walls[0] if is_own else wall)
    else:
        with sim.active():
            esper.delete_entity(entity, immediate=way == "delete")
    sim.run(6)
    assert (move.status, wall.is_standing, wall.entity) == ("arrived", False, entity)
    with sim.active():
        assert not esper.entity_exists(entity)
    for refused in (sim.remove, sim.wall, lambda it: it.add(Health())):
        with pytest.raises(FootfallError):
            refused(wall)
    sim.restore(state)
    assert (sim.state_hash(), wall.component(Health).points) == (before, 5)
    assert first_hit(sim) == wall


def test_walls_in_components_are_the_twins_own(level, tmp_path):
    sim = Simulation(level)
    built, gone = sim.add_wall(box(8, 0, 9, 10), hear_through=True), sim.add_wall(box(3, 0, 4, 1))
    built.add(Health(1), Plan([built, sim.wall(level.walls[0]), level.walls[0], gone]))
    sim.remove(gone)
    for twin in twins(sim, tmp_path):
        assert twin.state_hash() == sim.state_hash()
        wall, asked, plain, removed = twin.wall(built.entity).component(Plan).things
        assert (first_hit(twin), wall.hear_through) == (wall, True)
        assert first_hit(twin) is wall
        assert (twin.wall(plain) is asked, plain is twin.level.walls[0]) == (True, True)
        assert (removed.is_standing, removed.entity) == (False, gone.entity)
        wall.component(Health).points = 2
        assert built.component(Health).points == 1
    (twin := sim.copy()).remove(built)
    assert (first_hit(twin), first_hit(sim)) == (level.walls[0], built)


def test_a_handle_is_good_again_after_a_file_is_restored(level, tmp_path):
    sim = Simulation(level)
    (wall := sim.add_wall(box(8, 0, 9, 10))).add(Health(4))
    sim.add_system(lambda sim, dt: wall)
    sim.save(tmp_path / "slot.save")
    sim.remove(wall)
    sim.restore(tmp_path / "slot.save")
    assert first_hit(sim) is wall
    assert wall.component(Health).points == 4


def test_what_is_no_wall_is_refused(level):
    sim = Simulation(level)
    edge, before = sim.raycast((1, 5), (-1, 5)).thing, sim.state_hash()
    for thing in (edge, 1, None, "home", Simulation(level).add_wall(box(1, 1, 2, 2))):
        with pytest.raises(FootfallError, match="is not a wall that stands"):
            sim.wall(thing)
    with pytest.raises(FootfallError, match="'nowhere': it is not in this simulation"):
        sim.remove([level.walls[0], "home", "nowhere"])
    assert sim.state_hash() == before


def test_a_marker_added_in_a_run_is_a_place_and_is_entered(stage, tmp_path):
    sim, entered = stage.sim(), []
    walker = sim.spawn(stage(2, 5))
    sim.on("entered", lambda event: entered.append(event.marker))
    sim.step()
    before = sim.snapshot()
    depot = sim.add_marker("depot", stage.shape((6, 4, 8, 6)))
    sim.add_marker("post", stage(4, 5))
    with pytest.raises(FootfallError, match="already a marker named 'post'"):
        sim.add_marker("post", stage(1, 1))
    move = walker.go_to(depot)
    others = twins(sim, tmp_path)
    for each in (sim, *others):
        each.run(5)
        assert each.state_hash() == sim.state_hash()
        assert len(each.agents_in("depot")) == 1
    assert (move.status, entered) == ("arrived", ["post", "depot"])
    sim.remove(depot)
    assert sim.state_hash() != others[0].state_hash()
    for _ in range(2):
        with pytest.raises(FootfallError, match="unknown marker 'depot'"):
            walker.go_to("depot")
        sim.restore(before)


def test_a_levels_marker_can_be_moved(level):
    sim = Simulation(level)
    sim.remove("home")
    sim.add_marker("home", (5, 5))
    (walker := sim.spawn((3, 5))).go_to("home")
    sim.run(3)
    assert walker.position == pytest.approx((5, 5), abs=0.01)
    assert sim.level.markers["home"] == (1, 1)
