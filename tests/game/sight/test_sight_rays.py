"""Rays and lidar that stop only at what stops sight."""

import pytest

from tests.game.sight.oracle import Clutter


@pytest.mark.parametrize("seed", range(3))
def test_they_agree_with_shapely(seed):
    assert Clutter(seed).judge_rays(1500).keys() == {"hit", "miss"}


def test_they_pass_bodies_and_whatever_is_see_through(stage):
    sim = stage.sim()
    me, _ = pair = sim.spawn_many([stage(2, 5), stage(4, 5)])
    me.look_at(stage(9, 5))
    sim.add_wall(stage.shape((6, 3, 7, 7)), see_through=True)
    sim.add_obstacle(stage.shape((8, 4, 9, 6)), see_through=True)
    crate, door = sim.add_obstacle(stage.shape((10, 4, 11, 6))), stage.shape((12, 3, 13, 7))
    door, ray = sim.add_door("door", door, open=False), (stage(2, 5), stage(19, 5))
    assert sim.raycast(*ray).thing == me
    assert sim.raycast(*ray, sight=True).thing == crate
    assert sim.raycast(*ray, 0.5, sight=True).distance == pytest.approx(7.5)
    assert sim.raycast(*ray, ignore=crate, sight=True).thing == door
    assert me.lidar(1, 20, sight=True) == pytest.approx([8])
    assert pair.lidar(4, 20, sight=True)[0] == pytest.approx([8, 5, 2, 5])
    assert me.lidar(1, 20) == pytest.approx([1.7])
