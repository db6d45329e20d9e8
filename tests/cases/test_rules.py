"""Keys, forbidden ground, flight, terrain that comes and goes, and walls that would block."""

import math

import numpy as np
import pytest
import shapely
from shapely import box

from footfall.components import Access
from footfall.game import FootfallError, GraphKind, Level, Pathfinder, Simulation, nearest
from footfall.systems.navigation.graphs.cache import GraphCache
from tests.stage import Stage, Watch, square

KINDS = [kind.value for kind in GraphKind]
DRY = {"water": math.inf}


def painted(stage, walls=()):
    """A level that every kind of graph can serve."""
    level = stage.level(walls)
    for x in np.arange(0.5, 20):
        for y in np.arange(0.5, 10):
            level.add_waypoint(stage(x, y))
    level.add_room(stage.shape((0, 0, 20, 10)))
    return level


def vault(stage, has_way_round=True):
    level = painted(stage, [(10, 0, 10.5, 2), (10, 3, 10.5, 8 if has_way_round else 10)])
    level.add_door("vault", stage.shape((10, 2, 10.5, 3)), open=False, key="staff")
    return level


def river(stage, cost=5):
    level = painted(stage)
    level.add_terrain(stage.shape((8, 0, 12, 10)), cost, name="water")
    level.add_terrain(stage.shape((7.5, 7.7, 12.5, 9.3)), name="bridge")
    return level


def clearance(stage, watch, agents, shape):
    tracks = shapely.points(np.concatenate([watch.track(agent) for agent in agents]))
    return shapely.distance(stage.shape(shape), tracks).min()


@pytest.fixture(
    params=[*((kind, Stage()) for kind in KINDS), ("auto", Stage(200, True, 20))], ids=str
)
def setting(request):
    return request.param


def test_the_holder_goes_through_and_the_one_behind_goes_round(setting):
    graph, stage = setting
    sim = stage.sim(vault(stage), graph=graph)
    holder, other = sim.spawn(stage(7, 2.5), Access(keys=["staff"])), sim.spawn(stage(6.35, 2.5))
    moves, watch = [holder.go_to(stage(15, 2.5)), other.go_to(stage(14, 2.5))], Watch(sim)
    assert watch.finish(15, *moves) == ["arrived"] * 2
    assert holder.distance_walked < 8.1
    assert clearance(stage, watch, [other], (10, 2, 10.5, 3)) > 0.299


@pytest.mark.parametrize("how", ["add", "assign"])
def test_a_key_given_on_the_way_takes_effect(setting, how):
    graph, stage = setting
    sim = stage.sim(vault(stage), graph=graph)
    agent = sim.spawn(stage(5, 2.5), Access())
    move = agent.go_to(stage(15, 2.5))
    sim.run(0.5)
    if how == "add":
        agent.add(Access(keys="staff"))
    else:
        agent.component(Access).keys |= {"staff"}
    assert Watch(sim).finish(9, move) == ["arrived"]
    assert agent.distance_walked < 11


def test_one_without_the_key_learns_at_once(setting):
    graph, stage = setting
    sim = stage.sim(vault(stage, False), graph=graph, search_budget=1)
    moves = [
        sim.spawn(stage(5, y), Access(keys=[key])).go_to(stage(15, 5))
        for y, key in ((2, "staff"), (4, "guest"))
    ]
    sim.step()
    assert [move.done for move in moves] == [False, True]
    assert (moves[1].status, sim.stats.answers["by_area"]) == ("unreachable", 1)
    staff, guest = sim.pathfinder(access=Access("staff")), sim.pathfinder()
    assert staff.area_at(stage(5, 5)) == staff.area_at(stage(15, 5))
    assert guest.area_at(stage(5, 5)) != guest.area_at(stage(15, 5))
    ends = stage(5, 2.5), stage(15, 2.5)
    assert (staff.line_is_clear(*ends), guest.line_is_clear(*ends)) == (True, False)


def test_a_locked_door_holds_against_pushes_and_a_crowd_of_holders(stage):
    sim = stage.sim(vault(stage, False), seed=1)
    guest = sim.spawn(stage(9.6, 2.5))
    staff = sim.spawn_many(sim.random_points(20, stage.shape((5, 0, 9, 6))), Access("staff"))
    moves, watch = staff.go_to(stage.shape((14, 0, 20, 10))), Watch(sim)
    watch.run(2, each_tick=lambda: guest.push(stage(3, 0)))
    assert watch.finish(40, *moves) == ["arrived"] * 20
    assert clearance(stage, watch, [guest], (10, 2, 10.5, 3)) > 0.299


def test_a_door_that_shuts_spares_a_holder_until_its_key_goes():
    sim = Simulation(vault(Stage()))
    holder = sim.spawn((10.2, 2.5), Access("staff"))
    sim.door("vault").open()
    sim.door("vault").close()
    sim.step()
    assert holder.position == (10.2, 2.5)
    holder.discard(Access)
    sim.step()
    assert holder.position == pytest.approx((9.7, 2.5), abs=0.01)
    with pytest.raises(FootfallError, match="shut door"):
        holder.position = (10.2, 2.5)


def test_a_link_with_a_key_serves_only_its_holders(setting):
    graph, stage = setting
    level = painted(stage, [(10, 0, 11, 10)])
    level.add_link(stage(9, 5), stage(12, 5), key="climber")
    sim = stage.sim(level, graph=graph)
    agents = sim.spawn(stage(5, 4), Access("climber")), sim.spawn(stage(5, 6))
    moves = [agent.go_to(stage(15, 5)) for agent in agents]
    assert Watch(sim).finish(8, *moves) == ["arrived", "unreachable"]


def test_a_hundred_keys_share_one_graph():
    level = Level(104, 10)
    level.add_wall(
        box(0, 5, 104, 6) - shapely.union_all([box(x + 1.1, 5, x + 1.9, 6) for x in range(100)])
    )
    for x in range(100):
        level.add_door(str(x), box(x + 1.1, 5, x + 1.9, 6), open=False, key=str(x))
    sim = Simulation(level, tick_rate=20)
    moves = [sim.spawn((x + 1.5, 2), Access(str(x))).go_to((x + 2.4, 8)) for x in range(100)]
    assert Watch(sim).finish(8, *moves) == ["arrived"] * 100
    assert len(sim._world.get(GraphCache).versions.live) == 1


@pytest.mark.parametrize("is_level_dry", [False, True])
def test_one_swims_and_the_crowd_never_gets_wet(setting, is_level_dry):
    graph, stage = setting
    sim = stage.sim(river(stage, math.inf if is_level_dry else 5), graph=graph, seed=1)
    swimmer = sim.spawn(stage(7, 2), Access(terrain={"water": 1}))
    kit = () if is_level_dry else (Access(terrain=DRY),)
    crowd = sim.spawn_many(sim.random_points(25, stage.shape((1, 3, 7.5, 9))), *kit)
    moves = [swimmer.go_to(stage(13, 2)), *crowd.go_to(stage.shape((15, 0, 20, 10)))]
    watch = Watch(sim).run(0.5, each_tick=lambda: crowd.push(stage(1, -0.3)))
    assert watch.finish(60, *moves) == ["arrived"] * 26
    assert swimmer.distance_walked < 9  # by the bridge it is over 14
    assert clearance(stage, watch, crowd, box(8, 0, 12, 10) - box(7, 7.7, 13, 9.3)) > 0.299


def test_one_put_on_forbidden_ground_is_moved_to_the_bank():
    sim = Simulation(river(Stage()))
    placed, swimmer = sim.spawn((9, 3), Access(terrain=DRY)), sim.spawn((11, 3), Access())
    swimmer.component(Access).terrain = DRY
    sim.step()
    assert [*placed.position, *swimmer.position] == pytest.approx([7.7, 3, 12.3, 3], abs=0.01)
    xs, ys = sim.random_points(100, access=Access(terrain=DRY)).T
    assert ((abs(xs - 10) >= 2) | (ys > 7.7)).all()


def test_taking_the_bridge_away_strands_those_who_cannot_swim():
    sim = Simulation(river(Stage(), math.inf))
    on_it, behind = sim.spawn((9, 8.5)), sim.spawn((2, 2))
    move = behind.go_to((18, 2))
    sim.step()
    sim.remove(sim.level.terrain[1])
    sim.run(0.2)
    assert (move.status, on_it.position.x) == ("unreachable", pytest.approx(7.7, abs=0.01))
    sim.add_terrain(box(7, 1, 13, 3))
    assert Watch(sim).finish(12, behind.go_to((18, 2))) == ["arrived"]


def test_a_flier_crosses_glass_crates_and_terrain_but_no_solid_wall(setting):
    graph, stage = setting
    level = river(stage, math.inf)
    level.add_terrain(stage.shape((3, 0, 5, 10)), speed=0.1)
    level.add_wall(stage.shape((6, 0, 6.5, 10)), see_through=True)
    level.add_wall(stage.shape((15, 0, 16, 5.5)))
    sim = stage.sim(level, graph=graph)
    sim.add_obstacle(stage.shape((13, 3, 14, 8)))
    flier = sim.spawn(stage(2, 5), Access(flies=True, terrain=DRY), speed=1.5)
    moves = flier.go_to(stage(18, 5)), sim.spawn(stage(2, 2)).go_to(stage(18, 2))
    sim.run(11.5)
    assert [move.status for move in moves] == ["arrived", "unreachable"]
    assert 16.1 < flier.distance_walked < 17


def test_mud_halves_the_pace(stage):
    level = stage.level()
    level.add_terrain(stage.shape((7, 0, 13, 10)), name="mud", speed=0.5)
    sim = stage.sim(level)
    assert Watch(sim).finish(20, stage.walker(sim)[1]) == ["arrived"]
    assert sim.time == pytest.approx(14.67, abs=0.12)
    assert level.terrain[0].cost == 2


def test_a_crawl_through_a_bog_and_a_dash_along_a_road_both_arrive():
    sim = Simulation(Level(20, 10), tick_rate=20)
    sim.add_terrain(box(0, 0, 20, 4), 1, speed=0.01)
    road = sim.add_terrain(box(0, 6, 20, 10), speed=2)
    crawl, runner = sim.spawn((2, 2)).go_to((2.3, 2)), sim.spawn((2, 8), speed=1)
    runner.drive((5, 0))
    sim.run(2)
    sim.remove(road)
    sim.run(2)
    assert runner.position.x == pytest.approx(8)
    assert Watch(sim).finish(20, crawl) == ["arrived"]


def test_routes_go_round_a_fire_and_back_once_it_is_out(setting):
    graph, stage = setting
    sim = stage.sim(painted(stage), graph=graph)
    agent, move = stage.walker(sim, (2, 2), (18, 2))
    sim.run(1)
    fire, watch = sim.add_terrain(stage.shape((9, 0, 11, 8)), cost=50), Watch(sim)
    assert watch.finish(20, move) == ["arrived"]
    assert clearance(stage, watch, [agent], (9.2, 0, 10.8, 7.8)) > 0
    move, before = agent.go_to(stage(2, 2)), agent.distance_walked
    sim.run(1)
    sim.remove(fire)
    assert watch.finish(20, move) == ["arrived"]
    assert agent.distance_walked - before < 17
    with pytest.raises(FootfallError, match="not in this simulation"):
        sim.remove(fire)


def test_the_same_access_on_every_tick_starves_no_search():
    sim = Simulation(vault(Stage()), search_budget=5)
    agent = sim.spawn((5, 6))
    move = agent.go_to((15, 5))
    assert Watch(sim).finish(15, move, each_tick=lambda: agent.add(Access("staff"))) == ["arrived"]


def test_rules_that_nobody_has_are_forgotten_with_their_graphs():
    sim = Simulation(river(Stage()))
    agent = sim.spawn((2, 2), Access())
    agent.go_to((18, 2))
    for cost in range(2, 60):
        agent.component(Access).terrain = {"water": cost}
        sim.step()
    assert len(sim._world.get(GraphCache).versions.live) < 20


def test_too_many_terrain_tables_are_refused():
    sim = Simulation(river(Stage()))
    for cost in range(1, 256):
        sim.spawn((2, 2), Access(terrain={"water": cost}))
    before = sim.state_hash()
    with pytest.raises(FootfallError, match="256 different"):
        sim.spawn((2, 2), Access(terrain={"water": 0.5}))
    assert sim.state_hash() == before


@pytest.mark.parametrize(
    "bad",
    [{"keys": 3}, {"keys": [""]}, {"terrain": ["mud"]}, {"terrain": {"mud": 0}}, {"flies": "yes"}],
)
def test_a_bad_access_is_refused(bad):
    with pytest.raises(FootfallError):
        Access(**bad)


def test_a_tower_may_not_shut_the_last_gap(stage):
    sim = stage.sim([(10, 0, 11, 4), (10, 6, 11, 10)])
    stage.walker(sim)
    twin, ends = sim.copy(), (stage(2, 5), stage(18, 5))
    assert sim.would_block(stage.shape((10, 4, 11, 6)), *ends) is True
    assert sim.would_block(stage.shape((10, 4, 11, 5.34)), *ends) is False
    assert sim.would_block(stage.shape((10, 4, 11, 5.34)), *ends, radius=0.34) is True
    assert sim.would_block(stage.shape(square(2, 5, 1)), *ends) is True
    assert (
        sim.would_block(stage.shape((10, 4, 11, 6)), ends[0], nearest(ends[1], stage(5, 5)))
        is False
    )
    for each in (sim, twin):
        each.run(1)
    assert sim.state_hash() == twin.state_hash()


def test_a_door_a_link_or_a_swim_is_still_a_way():
    level, plug, ends = vault(Stage()), box(10, 8, 10.5, 10), ((2, 5), (18, 5))
    level.add_link((9, 5), (12, 5), key="climber")
    sim = Simulation(level)
    verdicts = [
        sim.would_block(plug, *ends, access=Access(key)) for key in ((), "staff", "climber")
    ]
    assert verdicts == [True, False, False]
    sim, plug = Simulation(river(Stage())), box(9, 7, 10, 10)
    assert [sim.would_block(plug, *ends, access=Access(terrain=it)) for it in ({}, DRY)] == [
        False,
        True,
    ]
    assert Pathfinder(river(Stage()), access=Access(terrain=DRY)).area_at((10, 2)) is None
