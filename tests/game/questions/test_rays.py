"""`raycast`, `raycast_many` and `agents_in`."""

import copy
import itertools
import math
from dataclasses import dataclass

import numpy as np
import pytest
import shapely
from shapely import affinity

from footfall.game import FootfallError, Level, Simulation
from tests.game.questions.oracle import Yard


@dataclass
class Aim:
    hit: object


def gallery():
    """Glass, a door, a later wall, a crate, a statue and the edge, in a row along y = 5."""
    level = Level(20, 10)
    glass = level.add_box((3, 5), (1, 4), see_through=True)
    level.add_door("gate", shapely.box(5, 3, 6, 7), open=False)
    level.add_marker("pen", shapely.box(0, 0, 2, 2))
    level.add_marker("spot", (1, 1))
    sim = Simulation(level)
    wall, crate = sim.add_wall(shapely.box(8, 3, 9, 7)), sim.add_obstacle(shapely.box(11, 4, 12, 6))
    return sim, [glass, sim.door("gate"), wall, crate, sim.spawn((15, 5), radius=0.5, speed=0)]


@pytest.mark.parametrize("radius", [0, 0.3])
def test_rays_agree_with_shapely(radius):
    yard = Yard(0, side=30)
    verdicts = yard.judge(*yard.random_rays(1500), radius)
    assert verdicts["wrong"] == 0
    assert min(verdicts[kind] for kind in ("hit", "miss", "inside")) > 150


@pytest.mark.parametrize("radius", [0, 0.25])
def test_each_kind_of_thing_is_named_and_can_be_ignored(radius):
    (sim, things), passed = gallery(), []
    for thing, x in zip([*things, None], [2.5, 5, 8, 11, 14.5, 20], strict=True):
        hit = sim.raycast((1, 5), (30, 5), radius, passed)
        assert (*hit.position, hit.distance) == pytest.approx((x - radius, 5, x - radius - 1))
        assert hit.normal == (-1, 0)
        assert hit.thing == thing if thing else hit.thing.shape.covers(shapely.Point(21, 5))
        many = sim.raycast_many((1, 5), [(30, 5), (1, 6)], radius, passed)
        assert many.distance.tolist() == [hit.distance, math.inf]
        is_wall = hasattr(hit.thing, "see_through")
        assert many.entity.tolist() == [-1 if is_wall else thing.entity, -1]
        inside = sim.raycast((x + 0.3, 5), (x + 0.3, 9), radius)
        assert (inside.thing, inside.distance, inside.normal) == (hit.thing, 0, (-1, 0))
        assert sim.raycast((x + 0.3, 5), (x + 0.3, 9), radius, hit.thing) is None
        passed.append(hit.thing)
    assert sim.raycast((1, 5), (30, 5), radius, passed) is None
    assert sim.raycast((13, 5), (19, 5), radius, agents=False) is None
    assert sim.raycast((13, 5), (19, 5), radius, sim.group()) is None


def test_answers_follow_every_change_at_once():
    sim, things = gallery()
    glass, door, wall, crate, statue = things
    state = sim.snapshot()

    def first():
        return sim.raycast((1, 5), (19, 5))

    changes = [lambda: sim.remove(glass), door.open, lambda: sim.remove(wall)]
    changes += [lambda: setattr(crate, "position", (11, 8)), lambda: sim.remove(statue)]
    for thing, change in zip(things, changes, strict=True):
        assert first().thing == thing
        change()
    assert first() is None
    sim.remove(crate)
    newcomer = sim.spawn((10, 2))  # it has the statue's row
    newcomer.position = 10, 5
    assert sim.raycast((1, 5), (19, 5), ignore=things).thing == newcomer
    sim.restore(state)
    other = [sim.add_wall(shapely.box(1.5 + x / 9, 4, 2, 6)) for x in range(3)]
    assert first().thing is other[0]
    sim.restore(state)
    assert first().thing is glass
    assert sim.raycast((10, 5), (19, 5)).thing == crate


def test_a_hit_is_saved_and_copied_with_its_component(tmp_path):
    sim, things = gallery()
    hits = [sim.raycast((x, 5), (30, 5)) for x in (1, 4, 7, 10, 13, 17)]
    keeper = sim.spawn((1, 1), Aim([*hits, sim.raycast_many((1, 5), (30, 5))]))
    sim.restore(sim.snapshot())
    assert [hit.thing for hit in keeper.component(Aim).hit[:5]] == things
    sim.save(tmp_path / "aim.save")
    for twin in (Simulation.load(tmp_path / "aim.save", components=[Aim]), copy.deepcopy(sim)):
        *kept, many = twin.agent(keeper.entity).component(Aim).hit
        assert kept[:5] == [twin.raycast((x, 5), (30, 5)) for x in (1, 4, 7, 10, 13)]
        assert twin.raycast((1, 5), (30, 5), ignore=[hit.thing for hit in kept]) is None
        assert many.distance.tolist() == [1.5]


@pytest.mark.parametrize("radius", [0, 0.3])
def test_a_ricochet_leaves_the_surface_and_going_on_does_not(radius):
    yard = Yard(1, side=20)
    hits = yard.sim.raycast_many(*(rays := yard.random_rays(3000)), radius)
    chosen = np.isfinite(hits.distance) & (hits.distance > 0)
    at, normal, way = hits.position[chosen], hits.normal[chosen], (rays[1] - rays[0])[chosen]
    bounce = way - 2 * normal * (way * normal).sum(axis=1, keepdims=True)
    assert yard.sim.raycast_many(at, at + bounce, radius).distance.min() > 1e-4
    assert np.isinf(yard.sim.raycast_many(at, at, radius).distance).all()
    assert yard.sim.raycast_many(at, at + way, radius).distance.max() < 1e-3


@pytest.mark.parametrize(("angle", "offset"), [(0, 0), (90, 0), (31, 0), (205, 1e6)])
def test_seams_and_corners_are_shut_but_surfaces_are_smooth(angle, offset):
    def turned(shape):
        return affinity.translate(affinity.rotate(shape, angle, (0, 0)), offset, offset)

    def cast(a, b, radius=0):
        return sim.raycast(turned(shapely.Point(a)), turned(shapely.Point(b)), radius)

    level = Level(20, 20, origin=(offset - 10, offset - 10))
    *tiles, last = [*itertools.product(range(3), range(2)), (3, 2), (-1, 1)]
    for x, y in tiles:
        level.add_wall(turned(shapely.box(x, y, x + 1, y + 1)))
    sim = Simulation(level)
    sim.add_wall(turned(shapely.box(*last, 0, 2)))
    up = -math.sin(math.radians(angle)), math.cos(math.radians(angle))
    for x, lean in itertools.product((0, 1), (0, 0.2, -1, 3)):
        hit = cast((x - lean, 3), (x + lean, 1))
        assert (hit.distance, *hit.normal) == pytest.approx((math.hypot(1, lean), *up))
    for a, b in [((1, 1), (1, 1)), ((1, 1), (1, 5)), ((0, 1.5), (0, 5)), ((1, 2), (1, -3))]:
        assert cast(a, b).distance == 0
    for end in [(4, 1), (3, 2)]:  # two tiles meet only at (3, 2)
        assert cast((2, 3), end).distance == pytest.approx(math.sqrt(2))
    for a, b in [((1, 0), (1, 0)), ((1, 0), (2, -1)), ((0, 0), (5, 0)), ((0, 1), (-1, 0))]:
        assert cast(a, b) is None
    assert cast((0.5, -0.3), (5, -0.3), 0.3) is None
    assert cast((0.5, -0.3), (5, -0.31), 0.3) is None
    assert cast((0.5, -0.3), (5, -0.29), 0.3).distance == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("add", ["add_wall", "add_obstacle"])
def test_a_body_at_rest_against_something_can_be_swept_along_it(add):
    sim = Simulation(Level(10, 10))
    thing = getattr(sim, add)(shapely.box(2, 0, 8, 2))
    body = sim.spawn((5, 2.5))
    body.push((0, -3))
    sim.step(20)
    x, y = body.position
    assert y == pytest.approx(2.3, abs=1e-3)
    ends = [(0.5, y), (9.5, y), (x, y), (x + 1, y + 1), (x, 0)]
    assert sim.raycast_many((x, y), ends, 0.3, body).distance == pytest.approx([math.inf] * 4 + [0])
    assert sim.raycast((x, y), (x, 0), 0.3, body).thing == thing


def test_asking_changes_nothing_and_threads_change_no_answer():
    quiet, asked = (Yard(2, side=20, threads=threads) for threads in (1, 3))
    rays = quiet.random_rays(1600)

    def ask(sim, dt=None):
        hits = sim.raycast_many(*rays, 0.1)
        sim.agents_in(shapely.box(0, 0, 9, 9))
        return [*vars(hits).values(), sim.group().lidar(400)]

    for phase in ("perception", "movement"):
        asked.sim.add_system(ask, before=phase)
    for yard in (quiet, asked):
        yard.crowd.go_to((10, 10), partial=True)
        yard.sim.step(8)
    assert asked.sim.state_hash() == quiet.sim.state_hash()
    assert all(map(np.array_equal, ask(asked.sim), ask(quiet.sim)))


def test_many_rays_may_share_a_start_or_an_end_or_be_none():
    sim, _ = gallery()
    points = [(1, 4), shapely.Point(2, 4)]
    assert sim.raycast_many(iter(points), np.array([4, 4])).distance.tolist() == [1.5, 0.5]
    assert sim.raycast_many(shapely.Point(4, 4), points).distance.tolist() == [0.5, 0.5]
    for starts, ends in [([], []), ((1, 1), []), (np.zeros((0, 2)), (1, 1))]:
        hits = sim.raycast_many(starts, ends)
        assert (hits.distance.shape, hits.entity.shape, hits.normal.shape) == ((0,), (0,), (0, 2))


def test_agents_in_a_shape():
    sim, _ = gallery()
    crowd = sim.spawn_many([(1, 1), (2, 1), (2.1, 1.9), (0.5, 1.8)])
    assert list(sim.agents_in("pen")) == list(crowd[[0, 1, 3]])
    assert list(sim.agents_in([(0, 0), (2.2, 0), (0, 2.2)])) == [crowd[0]]
    assert len(sim.agents_in(shapely.box(50, 50, 51, 51))) == 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda sim: sim.raycast((1, math.nan), (1, 1)), "a must be two finite"),
        (lambda sim: sim.raycast((1, 1), (2, 2), -1), "radius must be at least"),
        (lambda sim: sim.raycast((1, 1), (2, 2), ignore="gate"), "ignore takes.*'gate'"),
        (lambda sim: sim.raycast((1, 1), (2, 2), ignore=gallery()[1]), "another simulation"),
        (lambda sim: sim.raycast_many([(1, 1)] * 2, [(2, 2)] * 3), "2 starts, but 3 ends"),
        (lambda sim: sim.raycast_many(np.array(1), (2, 2)), "starts must be"),
        (lambda sim: sim.agents_in("pan"), "did you mean 'pen'"),
        (lambda sim: sim.agents_in("spot"), "is a point"),
        (lambda sim: sim.group().lidar(0), "rays must be at least 1"),
        (lambda sim: sim.group().lidar(10**9), "rays must be at most"),
        (lambda sim: sim.group()[[0] * 5000].lidar(4096), "readings at once"),
        (lambda sim: sim.group().lidar(range=math.inf), "range must be a finite"),
        (lambda sim: sim.group().lidar(fov=361), "fov must be at most"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(FootfallError, match=cause):
        call(gallery()[0])
