"""Bad input gets one line that names the cause, and changes nothing."""

import math

import pytest
from shapely import box

from footfall.components import Look, Vision
from footfall.game import FootfallError, Level, Pathfinder, Simulation, nearest

NAN = math.nan
BOW_TIE = [(0, 0), (2, 2), (2, 0), (0, 2)]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda sim: sim.spawn((NAN, 1)), "finite"),
        (lambda sim: sim.spawn("here"), "pair of numbers"),
        (lambda sim: sim.spawn((1, 1), radius=-1), "radius must be at least 0"),
        (lambda sim: sim.spawn((1, 1), speed=math.inf), "speed must be a finite"),
        (lambda sim: sim.spawn((1, 1), Vision), "not its class"),
        (lambda sim: sim.spawn((30, 1)), "outside the level"),
        (lambda sim: sim.spawn_many([(1, 1), (10, 5)]), "inside wall 0"),
        (lambda sim: sim.spawn_many([(1, 1), (2, 2)], radius=[1, 2, 3]), "one number or 2"),
        (lambda sim: sim.spawn_many([(1, 1), (2, 2)], speed=[1, NAN]), "speed"),
        (lambda sim: sim.agents[0].go_to((1, NAN)), "finite"),
        (lambda sim: sim.agents[0].go_to("exti"), "did you mean 'exit'"),
        (lambda sim: sim.agents[0].go_to((1, 1), within=-1), "within"),
        (lambda sim: sim.agents[0].go_to(nearest()), "at least one"),
        (lambda sim: setattr(sim.agents[0], "position", (10, 5)), "inside wall"),
        (lambda sim: sim.add_wall(BOW_TIE), "crosses itself"),
        (lambda sim: sim.add_wall([(0, 0), (1, 1), (2, 2)]), "no area"),
        (lambda sim: sim.add_obstacle(box(7, 4, 9, 5)), "clear of walls"),
        (lambda sim: sim.add_wall(box(0, 8, 1, 9), Look("red")), "see_through must be True or"),
        (lambda sim: sim.add_obstacle(box(0, 8, 1, 9), Look("red")), "see_through must be True or"),
        (lambda sim: sim.add_door("gate", box(0, 8, 1, 9), Look("red")), "open must be True or"),
        (lambda sim: sim.door("gate"), "unknown door"),
        (lambda sim: sim.remove("it"), "not in this simulation"),
        (lambda sim: sim.random_points(10_000), "no room"),
        (lambda sim: sim.random_points(650), "no room"),
        (lambda sim: sim.step(-1), "at least 0"),
        (lambda sim: sim.add_system(object()), "esper.Processor"),
        (lambda sim: sim.on("arrived", lambda: None), "takes the event"),
        (lambda sim: sim.expect.never(lambda sim: False), "without arguments"),
        (lambda sim: sim.agents[0].add(Vision(range=[1, 2])), "one value"),
        (lambda sim: sim.group()[3], "no member 3"),
        (lambda sim: sim.group(Vision()), "component class"),
        (lambda sim: Vision(fov=400), "fov"),
        (lambda sim: Level(0, 5), "width"),
        (lambda sim: Level.load("nowhere.json"), "no such file"),
        (lambda sim: Simulation("level.json"), "Level.load"),
        (lambda sim: Simulation(sim.level, graph="navmesh"), "unknown graph"),
        (lambda sim: Simulation(sim.level, search_budget=0), "search_budget"),
        (lambda sim: Pathfinder(sim.level, radius=-0.1), "radius"),
        (lambda sim: Pathfinder(sim.level, "grid", cell=1e-4), "too large for memory"),
        (lambda sim: Pathfinder(sim.level).find_many([(1, 1)], []), "1 starts but 0 goals"),
    ],
)
def test_mistake(mistake, cause):
    level = Level(20, 10)
    level.add_wall(box(8, 3, 12, 7))
    level.add_marker("exit", (18, 2))
    sim = Simulation(level)
    move = sim.spawn((2, 2)).go_to("exit")
    sim.step()
    before = sim.state_hash(), sim.rng.bit_generator.state
    with pytest.raises(FootfallError, match=cause) as caught:
        mistake(sim)
    assert "\n" not in str(caught.value)
    assert (sim.state_hash(), sim.rng.bit_generator.state, move.status) == (*before, "moving")
