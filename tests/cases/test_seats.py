"""Many agents, each sent to a small shape of its own."""

import numpy as np
import pytest
import shapely
from shapely import affinity

from footfall.game import Simulation
from footfall.systems.navigation.moves import RouteBuffer
from tests.stage import Watch, square

SEATS = {
    "square": square(0, 0, 0.5),
    "disc": shapely.Point(0, 0).buffer(0.3),
    "triangle": shapely.Polygon([(-0.3, -0.2), (0, 0.4), (0.3, -0.2)]),
    "sliver": shapely.box(-0.3, 0, 0.3, 0.015),
    "bent": square(0, 0, 0.6) - square(0.2, 0.2, 0.4),
    "ring": square(0, 0, 0.8) - square(0, 0, 0.5),
}


def test_each_gets_to_its_own_seat_whatever_its_shape(stage):
    sim, kinds = stage.sim(), list(SEATS.values())
    spots = [(11 + 1.6 * (n % 5), 1 + 1.6 * (n // 5)) for n in range(30)]
    seats = [stage.shape(affinity.translate(kinds[n % 6], *at)) for n, at in enumerate(spots)]
    crowd = sim.spawn_many([stage(x - 10, y) for x, y in spots], radius=0.2)
    moves = [agent.go_to(seat) for agent, seat in zip(crowd, seats, strict=True)]
    assert Watch(sim).finish(30, *moves) == ["arrived"] * 30
    sim.run(3)
    assert shapely.distance(seats, shapely.points(crowd.positions)).max() < 2e-3


@pytest.mark.parametrize("wall", [(9, 0, 10, 10), (9, 0, 10.4, 9), (10.3, 4.9, 10.5, 5.1)])
def test_a_path_ends_on_the_part_of_a_seat_that_is_no_wall(stage, wall):
    seat, level = (10, 4.5, 11, 5.5), stage.level([wall])
    path = stage.sim(level).pathfinder(radius=0).find(stage(18, 5), stage.shape(seat))
    assert stage.back(path.points[-1]) == pytest.approx((10.99, 5), abs=0.01)


def test_seats_that_are_done_with_are_dropped_and_the_run_goes_on_alike(stage, tmp_path):
    sim = stage.sim()
    sim.spawn_many([stage(1, y) for y in range(1, 9)])

    def shuffle(sim, seed):
        for x, y in np.random.default_rng(seed).uniform((3, 1), (19, 9), (60, 2)):
            sim.group()[int(x * 100) % 7].go_to(stage.shape(square(x, y, 0.5)))
            sim.step()
        return sim.state_hash()

    far = sim.group()[7].go_to(seat := stage.shape(square(18, 9, 0.5)))
    shuffle(sim, 0)
    snapshot = sim.snapshot()
    sim.save(tmp_path / "seats.save")
    expected = shuffle(sim, 1)
    sim.restore(snapshot)
    shuffle(sim, 2)
    sim.restore(snapshot)
    assert shuffle(sim, 1) == shuffle(Simulation.load(tmp_path / "seats.save"), 1) == expected
    assert len(sim._world.resource(RouteBuffer).regions.table) <= 32
    assert Watch(sim).finish(20, far) == ["arrived"]
    assert seat.distance(shapely.Point(sim.group()[7].position)) < 1e-3
