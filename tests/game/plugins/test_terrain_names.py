"""A terrain's name is a place wherever a marker's name is."""

import numpy as np
import pytest
from shapely import box

from footfall.game import FootfallError, Level, Pathfinder, Simulation, nearest
from tests.game.plugins.economy import reloaded

MEADOW = box(6, 3, 9, 7)


def level_with(kind):
    """The same ground either way; "it" is the name of a marker, or of the terrain."""
    level = Level(20, 10)
    level.add_terrain(MEADOW, 1, name="it" if kind == "terrain" else "grass")
    if kind == "marker":
        level.add_marker("it", MEADOW)
    return level


def acting(action):
    async def script(me):
        await action(me)

    return lambda sim, me: me.start(script) and None


USES = {
    "go_to": lambda sim, me: me.go_to("it").status,
    "group": lambda sim, me: sim.group().go_to("it", formation="line") and None,
    "nearest": lambda sim, me: me.go_to(nearest("it", (19, 9))).status,
    "at": lambda sim, me: (bool(me.at("it")), bool(me.at("it", within=9)), str(me.at("it"))),
    "look_at": lambda sim, me: me.look_at("it"),
    "patrol": acting(lambda me: me.patrol(["it", (1, 1)])),
    "wander": acting(lambda me: me.wander(within="it")),
    "search": acting(lambda me: me.search("it", 2)),
    "flee": acting(lambda me: me.flee("it", 7)),
    "random_points": lambda sim, me: sim.random_points(3, "it").tolist(),
    "agents_in": lambda sim, me: (sim.spawn((7, 5)), len(sim.agents_in("it")))[1],
    "source": lambda sim, me: sim.add_source("it", rate=2, count=2).shape.area,
    "source's goal": lambda sim, me: sim.add_source((1, 1), rate=2, count=2, to="it") and None,
    "sink": lambda sim, me: sim.add_sink("it").shape.area,
    "counter": lambda sim, me: sim.add_counter("it").shape.area,
    "would_block": lambda sim, me: sim.would_block(box(12, 0, 13, 10), "it", (19, 9)),
    "would_block's goal": lambda sim, me: sim.would_block(box(4, 0, 5, 10), me, "it"),
    "pathfinder": lambda sim, me: sim.pathfinder().find((1, 1), "it").length,
    "level's pathfinder": lambda sim, me: Pathfinder(sim.level).find((1, 1), "it").length,
}


@pytest.mark.parametrize("use", USES)
def test_it_does_what_a_marker_of_its_shape_does(use):
    def outcome(kind):
        sim = Simulation(level_with(kind), tick_rate=10)
        result = USES[use](sim, sim.spawn((3, 5)))
        sim.run(3)
        return result, sim.group().positions.tolist(), sim.group().facings.tolist()

    assert outcome("terrain") == outcome("marker")


def test_the_path_command_takes_one(footfall, tmp_path):
    level_with("terrain").save(tmp_path / "level.json")
    status, _, error = footfall("path", tmp_path / "level.json", "--from", "1,1", "--to", "it")
    assert (status, error) == (0, "")


def test_a_marker_wins():
    (level := level_with("terrain")).add_marker("it", box(15, 1, 17, 3))
    assert (Simulation(level).random_points(5, "it")[:, 0] > 15).all()


@pytest.mark.parametrize("cost", [None, 1, 3])
def test_it_is_all_the_patches_of_that_name_that_lie_there_now(cost, tmp_path):
    def area(sim):
        return sim.copy().add_counter("it").shape.area, sim.add_counter("it").shape.area

    sim = Simulation(level_with("terrain"))
    state = sim.snapshot()
    assert area(sim) == (12, 12)
    sim.add_terrain(box(15, 1, 17, 3), cost, name="it")
    assert area(sim) == area(reloaded(sim, tmp_path)) == (16, 16)
    sim.remove(sim.level.terrain[0])
    assert area(sim) == (4, 4)
    sim.restore(state)
    assert area(sim) == (12, 12)


def test_an_unknown_name_is_refused_with_those_that_are_known():
    sim = Simulation(level_with("marker"))
    with pytest.raises(FootfallError, match="grass"):
        sim.spawn((1, 1)).go_to("gras")
    assert np.isfinite(sim.random_points(1, "grass")).all()
    sim.remove(sim.level.terrain[0])
    with pytest.raises(FootfallError, match="grass"):
        sim.random_points(1, "grass")
