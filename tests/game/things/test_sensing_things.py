"""Things where agents are usual: being seen and touched, and handles given by mistake."""

import numpy as np
import pytest
import shapely

from footfall.components import Light, Velocity, Vision
from footfall.game import FootfallError, Level, Simulation
from tests.stage import square


@pytest.mark.parametrize("ambient", [1, 0.1])
def test_a_thing_is_seen_where_an_agent_would_be(stage, ambient):
    sim = stage.sim([square(8, 6, 1.5), square(12, 3, 1)])
    sim.add_obstacle(stage.shape(square(4, 3, 1)))
    sim.ambient = ambient
    sim.place(stage(12, 7), Light(6))
    me = sim.spawn(stage(6, 4.5), Vision(9, fov=250, dark_range=3, capacity=300), layer=1)
    me.look_at(stage(20, 5))
    spots = [stage(*it) for it in np.random.default_rng(0).uniform((1, 1), (19, 9), (200, 2))]
    spots = [it for it in spots if sim.pathfinder(radius=0.05).area_at(it) is not None]
    agents = sim.spawn_many(spots, radius=0.01, avoids=False)
    sim.run(1)
    seen = [me.can_see(each) for each in sim.place_many(agents.positions)]
    assert seen == [me.can_see(each) for each in agents]
    assert 10 < sum(seen) < len(seen) - 10


async def fetch(me, coin):
    await me.sees(coin)
    me.go_to(coin)
    await me.touches(coin)
    me.carry(coin)


def test_a_script_waits_to_see_and_touch_a_thing_across_a_save(tmp_path):
    sim = Simulation(Level(20, 10))
    me, coin = sim.spawn((2, 5), Vision(4)), sim.place((12, 6), Velocity(-2, 0))
    me.start(fetch, coin)
    sim.run(2)
    assert me.position == (2, 5)
    sim.save(tmp_path / "slot.save")
    loaded = Simulation.load(tmp_path / "slot.save", scripts=[fetch])
    for each in (sim, loaded):
        each.run(5)
    assert me.carrying == coin
    assert loaded.state_hash() == sim.state_hash()


def test_a_removed_thing_is_not_seen_and_the_blind_see_none():
    sim = Simulation(Level(20, 10))
    me, blind, coin = sim.spawn((2, 5), Vision()), sim.spawn((2, 7)), sim.place((4, 5))
    assert me.can_see(coin)
    assert not blind.can_see(coin)
    with pytest.raises(FootfallError, match="no Vision"):
        bool(blind.sees(coin))
    with pytest.raises(FootfallError, match="another simulation"):
        sim.copy().agent(me.entity).can_see(coin)
    sim.remove(coin)
    assert not me.sees(coin)


def test_a_handle_is_no_component():
    sim = Simulation(Level(20, 10))
    me, wall = sim.spawn((2, 5)), sim.add_wall(shapely.box(8, 1, 9, 2))
    before = sim.state_hash()
    for handle in (me, wall, sim.things()):
        for give in (me.add, sim.group().add, lambda it: sim.shoot(me, (1, 0), it)):
            with pytest.raises(FootfallError, match="is not a component"):
                give(handle)
    assert sim.state_hash() == before


def test_what_a_group_found_is_not_taken_for_a_polygon():
    sim = Simulation(Level(20, 10))
    crowd = sim.spawn_many([(2, 2), (18, 2), (10, 8)])
    found = crowd.nearest(sim.place_many([(3, 2), (17, 2), (10, 7)]))
    with pytest.raises(FootfallError, match="a Found has many"):
        crowd[0].go_to(found)


@pytest.mark.parametrize("by", ["line", "walk"])
def test_each_member_may_have_its_own_reach(by):
    sim = Simulation(Level(20, 10))
    crowd, (log,) = sim.spawn_many([(2, 2), (2, 4), (2, 6)]), sim.place_many([(8, 4)])
    found = crowd.nearest([log], by, within=[np.inf, 6, 6])
    assert found.entity.tolist() == [log.entity, log.entity, -1]
    assert found.distance[2] == np.inf
    assert found.position[2].tolist() == [2, 6]
    assert len(crowd[:0].nearest([log], by, within=[])) == 0
    for wrong in ([1, 2], [1, -1, 1], [1, np.nan, 1]):
        with pytest.raises(FootfallError, match="within"):
            crowd.nearest([log], by, within=wrong)
