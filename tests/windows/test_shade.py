"""Light, fog and cones in the game view, by pixels, against `light_at` and the fog's fields."""

import copy
import itertools
import pickle

import numpy as np
import pytest
import shapely
from shapely import box

from footfall.components import Light, Look, Team, Vision
from footfall.components.records import as_points
from footfall.game import FootfallError, Level, Simulation, run_scenario, scenario
from footfall.game.recording.frames import frame_of
from footfall.game.recording.reading import FrameReader
from footfall.game.runner.runs import Run
from footfall.game.simulation import world_of
from footfall.systems.looks.shade.polygons import fill_outlines

pytestmark = pytest.mark.usefixtures("virtual_screen")
ZOOM, SIZE = 20, (600, 400)  # a level of 30 × 20 m fills it
WHITE = "white"


def picture(sim, overlays=(), game=True):
    return np.asarray(sim.render(SIZE, overlays, game=game), int)[::-1]


def at(pixels, points):
    x, y = (np.asarray(points) * ZOOM).astype(int).T
    return pixels[y, x]


def brightness(pixels, points):
    return at(pixels, points).max(axis=-1)


def whitened(sim):
    """It, with a white sheet on the ground, so that a pixel is as bright as its shade."""
    sim.draw.shape(box(*sim.level.bounds), color=WHITE, fill=True)
    return sim


def around(measure, points, reach):
    steps = itertools.product(np.linspace(-reach, reach, 5), repeat=2)
    return np.array([measure(np.clip(points + it, 0.01, (29.99, 19.99))) for it in steps])


def rooms(seed=0):
    level, rng = Level(30, 20), np.random.default_rng(seed)
    for _ in range(5):
        level.add_box(
            rng.uniform((3, 3), (27, 17)), rng.uniform((0.5, 3), (2, 8)), rng.uniform(0, 180)
        )
    level.add_door("gate", box(2, 10, 8, 10.6), open=False)
    return level


def on_the_floor(sim, count):
    points = sim.rng.uniform(0.5, (29.5, 19.5), (count, 2))
    floor = (sim.level.walkable - box(2, 10, 8, 10.6)).buffer(-0.3)
    return points[shapely.intersects_xy(floor, *points.T)]


@pytest.mark.parametrize("seed", range(4))
def test_polygons_cover_each_texel_as_shapely_says(seed):
    rng = np.random.default_rng(seed)
    blobs = shapely.buffer(
        shapely.points(rng.uniform(-2, 14, (6, 2))), rng.uniform(1, 4, 6), quad_segs=2
    )
    shape = shapely.orient_polygons(
        shapely.union_all([*blobs, box(3, 2, 9, 5)]) - box(4, 4, 6.5, 7)
    )
    rings = [as_points(np.array(it.coords)) for it in shapely.get_rings(shapely.get_parts(shape))]
    cover = np.zeros((10, 12), np.float32)
    fill_outlines(
        *(np.concatenate([it[part] for it in rings]) for part in (slice(-1), slice(1, None))), cover
    )
    y, x = np.indices(cover.shape)
    assert cover == pytest.approx(shapely.area(shapely.box(x, y, x + 1, y + 1) & shape), abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_what_no_light_reaches_is_black_and_the_rest_is_lit_in_order(seed):
    sim = Simulation(rooms(seed), seed=seed)
    sim.ambient = 0
    sim.place_many(sim.random_points(4), Light(7), Look(visible=False))
    points, pixels = on_the_floor(sim, 1500), picture(whitened(sim))
    levels, near = sim.light_at(points), around(sim.light_at, points, 0.4)
    found, is_even = brightness(pixels, points) / 255, np.ptp(near, axis=0) < 0.25
    is_dark = near.max(axis=0) == 0
    assert (is_dark.sum() > 300, found[is_dark].max()) == (True, 0)
    assert (levels[is_even] > 0.5).sum() > 100
    assert np.abs(found - levels)[is_even].max() < 0.13  # by which faint light is eased out


@pytest.mark.parametrize("thickness", [0.4, 1, 3])
def test_a_wall_is_lit_a_little_way_in_and_lets_nothing_through(thickness):
    level = Level(30, 20)
    level.add_wall(box(15.07, 0, 15.07 + thickness, 20))
    sim = Simulation(level)
    sim.ambient = 0
    sim.place((15.07, 10), Light(12), Look(visible=False))  # a torch on its face
    row = picture(whitened(sim))[10 * ZOOM].max(axis=1)
    assert row[int(14 * ZOOM)] > 240
    assert row[int(15.2 * ZOOM)] > 180
    assert row[int((15.07 + min(thickness + 0.15, 1.8)) * ZOOM) :].max() == 0


def test_a_shadow_has_a_soft_edge():
    level = Level(30, 20)
    level.add_wall(box(10, 0, 11, 10))
    sim = Simulation(level)
    sim.ambient = 0
    sim.place((5, 10), Light(100))
    column = picture(whitened(sim))[8 * ZOOM : 12 * ZOOM, 20 * ZOOM].max(axis=1)
    assert (column[0], column[-1] > 240) == (0, True)
    assert 0 <= np.diff(column).min() < np.diff(column).max() < 45


def test_a_lights_colour_tints_the_picture_and_nothing_else(tmp_path):
    plain, blue = Simulation(Level(30, 20)), Simulation(Level(30, 20))
    for sim, light in ((plain, Light(6)), (blue, Light(6, color=(0, 0, 128)))):
        sim.ambient, lamp = 0, sim.place_many([(5, 5), (20, 5)], light)[1]
    assert blue.light_at((6, 6)) == plain.light_at((6, 6))
    blue.save(tmp_path / "a.sav")
    for twin in (blue, copy.deepcopy(blue), Simulation.load(tmp_path / "a.sav")):
        assert twin.state_hash() == blue.state_hash()
        red, green, bright = at(picture(whitened(copy.deepcopy(twin))), [(20, 6)])[0]
        assert (red, green, bright > 240) == (0, 0, True)
    assert pickle.loads(pickle.dumps(lamp.component(Light))).color == "#000080"
    with pytest.raises(FootfallError, match="a color must be"):
        lamp.component(Light).color = "warm"
    for each in blue.things():
        each.component(Light).color = None
    assert blue.state_hash() == plain.state_hash()


def scouted(seed, cell):
    """A run whose scout has looked round from one place, and now does from another."""
    sim = Simulation(rooms(seed), seed=seed)
    first, second = on_the_floor(sim, 9)[:2]
    scout = sim.spawn(first, Team("blue"), Vision(9, 360), Look(visible=False))
    sim.camera.fog = fog = sim.add_fog("blue", cell=cell)
    scout.position = second
    sim.step(12)
    return sim, fog


@pytest.mark.parametrize(("seed", "cell"), [(0, 1), (1, 0.5), (2, 0.05)])
def test_fog_is_drawn_as_its_fields_say(seed, cell):
    sim, fog = scouted(seed, cell)
    points, reach = on_the_floor(sim, 2000), max(cell, 0.5)
    now, ever = around(fog.now.at, points, reach), around(fog.ever.at, points, reach)
    found = brightness(picture(whitened(sim)), points)
    kinds = now.all(axis=0), ever.all(axis=0) & ~now.any(axis=0), ~ever.any(axis=0)
    for is_of_kind, expected in zip(kinds, (255, 118, 7), strict=True):
        assert is_of_kind.sum() > 20
        assert np.abs(found[is_of_kind] - expected).max() < 4


def test_fogs_edge_is_round_and_soft_when_close():
    sim = Simulation(Level(30, 20))
    sim.camera.fog = fog = sim.add_fog("blue", cell=1)
    fog.now.values[:10, :15] = fog.ever.values[:10, :15] = 1
    sim.camera.center, sim.camera.height = (15, 10), 5  # 80 pixels to a cell
    pixels = picture(whitened(sim)).max(axis=-1)
    assert max(np.abs(np.diff(pixels, axis=it)).max() for it in (0, 1)) < 12
    corner, side = pixels[200 - 16, 300 - 16], pixels[10, 300 - 16]
    assert corner < side - 60


def test_a_game_has_the_cameras_fog_or_none_and_the_viewer_prefers_that():
    sim = Simulation(Level(30, 20))
    for team, x in (("blue", 5), ("red", 25)):
        sim.spawn((x, 10), Team(team), Vision(6, 360))
        fog = sim.add_fog(team)

    def seen(**options):
        return (brightness(picture(sim, **options), [(5, 12), (25, 12)]) > 30).tolist()

    assert (seen(), seen(game=False)) == ([1, 1], [1, 0])
    sim.camera.fog = fog
    assert seen() == seen(game=False) == seen(overlays=["no-fog"]) == [0, 1]
    assert seen(game=False, overlays=["fog:blue"]) == [1, 0]


@pytest.mark.parametrize("ambient", [1, 0.6])
def test_nothing_gives_away_those_whom_fog_hides(ambient):
    sim = Simulation(Level(30, 20))
    sim.ambient, sim.camera.fog = ambient, sim.add_fog("blue")
    sim.camera.fog.ever.values[10:] = 1
    before = picture(sim, ["vision"])
    for y in (4, 16):
        guard = sim.spawn((9, y), Team("red"), Vision(8), Light(5), Look("red", label="guard"))
        guard.carry(sim.place((9, y), Light(5), Look("red", label="lamp")))
        sim.shoot((20, y), (5, 0), Light(3))
    sim.place((25, 4), Light(3), Look(label="chest"))
    sim.add_obstacle(box(14, 2, 16, 4))
    sim.draw.shape(box(1, 1, 5, 5), color=WHITE, fill=True)
    assert np.abs(picture(sim, ["vision"]) - before).max() <= 1


def test_the_teams_own_show_in_its_fog():
    sim = Simulation(Level(30, 20))
    sim.camera.fog = sim.add_fog("blue")
    own = sim.spawn((5, 5), Team("blue"), Look("red"))
    shot = sim.shoot(own, (30, 0), Look("red"), radius=0.3)
    sim.step(30)
    assert at(picture(sim), [(4.95, 5), shot[0].position])[:, 0].min() > 240


@pytest.mark.parametrize(
    ("ambient", "lamp", "shows"), [(0, 0, 0), (0.1, 0, 0), (0, 4, 1), (0.5, 0, 1)]
)
def test_a_game_hides_labels_in_the_dark(ambient, lamp, shows):
    sim = Simulation(Level(30, 20))
    sim.ambient, look = ambient, sim.spawn((15, 10), Look()).component(Look)
    sim.place((13, 10), Light(lamp))
    before = picture(sim), picture(sim, game=False)
    look.label = "guard"
    assert (picture(sim) != before[0]).any() == shows
    assert (picture(sim, game=False) != before[1]).any()


def test_a_games_fog_moves_between_its_renewals():
    from footfall.game.tools.viewer.canvas import Canvas
    from footfall.game.tools.viewer.renderer import FrameRenderer

    sim = Simulation(Level(30, 20))
    scout = sim.spawn((5, 10), Team("blue"), Vision(5, 360), speed=5)
    sim.camera.fog = sim.add_fog("blue", cell=1)
    sim.camera.fog.ever.values[:] = 0
    scout.go_to((28, 10))
    sim.step(60)
    renderer, played, still = FrameRenderer(world_of(sim)), [], []
    with Canvas(sim.level.bounds, (150, 100), is_game=True) as canvas:
        for _ in range(36):
            sim.step()
            for each, pictures in ((renderer, played), (FrameRenderer(world_of(sim)), still)):
                image = canvas.picture(each, frame_of(world_of(sim)), (), None)
                pictures.append(np.asarray(image, int)[:40])
    smooth, stepped = (np.abs(np.diff(it, axis=0)).max() for it in (played, still))
    assert 0 < smooth < stepped / 2


def test_a_cone_is_a_beam_in_its_owners_colour_that_walls_cut():
    level = Level(30, 20)
    level.add_wall(box(12, 11, 13, 20))
    sim = Simulation(level)
    sim.spawn((5, 10), Vision(16, 90), Look("lime"))
    beam = picture(sim, ["vision"]) - picture(sim)
    along = at(beam, [(x, 9.5) for x in (7, 11, 15, 19)])
    assert (np.diff(along[:, 1]) < 0).all()
    assert (along[:, 1] > 2 * along[:, 0]).all()
    assert not at(beam, [(3, 10), (21.5, 9), (15, 14), (7, 13)]).any()
    side = beam[3 * ZOOM : 7 * ZOOM, 10 * ZOOM, 1]
    assert np.diff(side).max() < side.max() / 4


def test_cones_show_in_the_dark_but_not_through_a_games_fog():
    sim = Simulation(Level(30, 20))
    sim.spawn((5, 10), Team("blue"), Vision(4, 360, dark_range=4))
    sim.spawn((6, 11), Team("red"), Vision(20, 40))
    sim.ambient, sim.camera.fog = 0, sim.add_fog("blue")
    near, far = brightness(picture(sim, ["vision"]), [(7.5, 11), (15, 11)])
    assert (near > 40, far) == (True, 0)


@pytest.mark.parametrize("radius", [0.15, 0.3, 1.5])
def test_a_plain_body_shows_its_heading(radius):
    sim = Simulation(Level(30, 20))
    body = sim.spawn((15, 10), Look(WHITE), radius=radius)
    reach = np.linspace(0.3, 0.7, 3)[:, None] * radius
    for body.facing in range(10, 360, 70):
        way, pixels = np.radians(body.facing), picture(sim)
        ahead, behind = (
            np.add((15, 10), it * reach * (np.cos(way), np.sin(way))) for it in (1, -1)
        )
        assert brightness(pixels, ahead).min() < brightness(pixels, behind).min() - 50


@scenario(level=rooms, seconds=1, game=True, overlays=["vision"])
def patrol(sim):
    scout = sim.spawn((1, 1), Team("blue"), Vision(12, 120), Light(8, color="gold"))
    sim.ambient, sim.camera.fog = 0.1, sim.add_fog("blue")
    sim.place((4, 3), Light(5, color="blue"))
    scout.go_to((29, 19))


def test_a_recorded_game_is_shaded_as_the_run_was(tmp_path):
    from footfall.game.tools.viewer.canvas import Canvas
    from footfall.game.tools.viewer.renderer import FrameRenderer

    run_scenario(patrol, record=tmp_path / "a.rec")
    run, reader = Run(patrol, {}), FrameReader(tmp_path / "a.rec")
    run.sim.step(50)
    with Canvas(reader.level.bounds, SIZE, is_game=True) as canvas:
        image = canvas.picture(FrameRenderer(reader), reader.frame_at(50), ["vision"], None)
    live = picture(run.sim, ["vision"])
    assert (live.max(axis=-1) > 40).mean() > 0.02
    assert (np.abs(np.asarray(image, int)[::-1] - live) > 8).mean() < 1e-3
