"""Fields: reading, writing, spreading, and being state."""

import copy
from dataclasses import dataclass

import numpy as np
import pytest
import shapely

from footfall.components import Team, Vision
from footfall.components.fields import Fields
from footfall.game import FootfallError, Level, Simulation
from tests.game.fields.fog_oracle import turned_box


@pytest.fixture
def sim():
    return Simulation(Level(6, 4, origin=(-2, 10)))


@pytest.fixture
def scent(sim):
    return sim.add_field("scent", cell=1)


def test_rows_rise_with_y_and_columns_with_x(sim, scent):
    scent.add((1.2, 10.9), 3)
    assert scent.values.shape == (4, 6)
    assert np.argwhere(scent.values).tolist() == [[0, 3]]
    assert (scent.name, scent.cell, scent.origin) == ("scent", 1, (-2, 10))
    assert scent.centers[0, 3].tolist() == [1.5, 10.5]
    assert np.array_equal(scent.at(scent.centers), scent.values)
    assert sim.field("scent") == scent
    assert sim.fields == [scent]


@pytest.mark.parametrize(("width", "cell", "columns"), [(2.1, 0.3, 7), (5, 2, 3), (5, 100, 1)])
def test_the_cells_just_cover_the_level(width, cell, columns):
    field = Simulation(Level(width, 1)).add_field("heat", cell=cell)
    field.add([(0, 0), (width, 1)])
    assert field.values.shape[1] == columns
    assert field.values.sum() == 2


def test_adding_and_reading_one_point_or_many(scent):
    scent.add([(0.1, 11.1), (0.9, 11.9), (3, 13)], [1, 2, -4])
    scent.add(np.array([(3.5, 13.5)] * 3), 0.5)
    scent.add([], 1)
    assert scent.at([(0.5, 11.5), (3.5, 13.5), (-1, 11), (50, 11)]).tolist() == [3, -2.5, 0, 0]
    assert scent.at(shapely.Point(0.5, 11.5)) == 3
    assert type(scent.at((0, 11))) is float
    assert scent.at([]).shape == (0,)
    assert scent.at([(0, 11)]).shape == (1,)


WRITES = [
    "it.values *= 0.9",
    "it.values[:] = 0",
    "it.values = 2",
    "it.values = it.values[::-1]",
    "it.values[1][2] = 7",
    "it.values[1:3].T[0] += 1",
    "it.values[it.values > 5] -= 1",
    "it.values.reshape(-1)[7] = 1",
    "held = it.values; held /= 2; held[0] = 1",
    "it.values.fill(3)",
    "it.values.put([1, 2], 9)",
    "np.add.at(it.values, ([0, 0], [1, 1]), 1)",
    "np.clip(it.values, 3, 9, out=it.values)",
    "np.negative(it.values, out=it.values, where=it.values > 9)",
]


@pytest.mark.parametrize("write", WRITES)
def test_a_write_does_what_it_would_to_an_array(scent, write):
    class Plain:
        values = np.arange(24.0).reshape(4, 6)

    scent.values = Plain.values
    for it in (scent, plain := Plain()):
        exec(write, {"it": it, "np": np})
    assert np.array_equal(scent.values, np.broadcast_to(plain.values, (4, 6)))


REFUSED = {
    "scent.values[0] = np.nan": "finite",
    "scent.values += np.inf": "finite",
    "scent.values = 'a'": "numbers",
    "scent.values = np.ones((6, 4))": "do not fit",
    "scent.values.view(np.int64)[0] = 1": "floats",
    "scent.add((0, 11), np.nan)": "amount must be finite",
    "scent.add([(0, 11), (1, 11)], [1, 2, 3])": "one number or 2",
    "scent.add([(0, 11), (99, 11)])": "outside the level",
    "scent.at('here')": "pair of numbers",
    "scent.spread(1.5)": "at most 1",
    "scent.spread(-0.1)": "at least 0",
    "sim.field('sent')": "did you mean 'scent'",
    "sim.add_field('scent')": "already a field",
    "sim.add_field('paths')": "overlay",
    "sim.add_field('a, b')": "comma",
    "sim.add_field('heat', cell=0)": "above 0",
    "sim.add_field('heat', cell=1e-4)": "too small for memory",
    "sim.add_fog('blue', cell=1e-300)": "at least",
    "sim.add_fog(3)": "name of a team",
}


@pytest.mark.parametrize("call", REFUSED)
def test_bad_input_changes_nothing(sim, scent, call):
    before = sim.state_hash()
    with pytest.raises(FootfallError, match=REFUSED[call]):
        exec(call, {"sim": sim, "scent": scent, "np": np})
    assert sim.state_hash() == before


def test_no_write_is_lost(sim, scent):
    held = scent.values
    with pytest.raises(ValueError, match="read-only"):
        np.copyto(held, 1)
    for own in (held.copy(), copy.deepcopy(held), np.zeros_like(held), held[held == 0], held + 1):
        own[0] = np.nan
    assert not held.any()
    state = sim.snapshot()
    sim.remove(scent)
    with pytest.raises(FootfallError, match="this field has been removed"):
        held[0, 0] = 1
    sim.restore(state)
    held[0, 0] = 1
    assert scent.at((-2, 10)) == 1


def spread_by_shapely(field, solid, rate):
    """The values after one step, pair by pair."""
    centres, values = field.centers.reshape(-1, 2), field.values.copy()
    numbers = np.arange(values.size).reshape(values.shape)
    ones = np.append(numbers[:, :-1], numbers[:-1])
    others = np.append(numbers[:, 1:], numbers[1:])
    lines = shapely.linestrings(np.stack([centres[ones], centres[others]], axis=1))
    flows = rate / 5 * (values.flat[others] - values.flat[ones]) * ~shapely.intersects(solid, lines)
    np.add.at(values.reshape(-1), ones, flows)
    np.subtract.at(values.reshape(-1), others, flows)
    return values


@pytest.mark.parametrize("seed", range(5))
def test_spread_agrees_with_shapely_as_the_ground_changes(seed):
    rng = np.random.default_rng(seed)
    level = Level(*rng.uniform(10, 22, 2), origin=rng.uniform(-50, 50, 2))
    walls = [level.add_wall(turned_box(rng, level), see_through=n % 3 == 0) for n in range(8)]
    sim = Simulation(level)
    field, walls = sim.add_field("heat", cell=rng.uniform(0.25, 0.8)), [*map(sim.wall, walls)]
    doors, outside = [], shapely.box(*level.bounds).buffer(5) - shapely.box(*level.bounds)
    states = [(sim.snapshot(), [*walls], [])]
    for turn in range(21):
        shape = turned_box(rng, level)
        match turn % 7:
            case 0:
                walls.append(sim.add_wall(shape))
            case 1 | 2:
                doors.append(sim.add_door(f"door {turn}", shape, open=False, automatic=turn > 7))
            case 3:
                doors[rng.integers(len(doors))].toggle()
            case 4:
                sim.remove([walls.pop(rng.integers(len(walls))), doors.pop(0)])
            case 5:
                sim.carve(shape.buffer(1))
                walls = [each for each in walls if each.is_standing]
            case 6:
                states.append((sim.snapshot(), [*walls], [*doors]))
                state, *lists = states[rng.integers(len(states))]
                sim.restore(state)
                walls, doors = map(list, lists)
        shut = [each for each in doors if not each.is_open]
        solid = shapely.union_all([outside, *(each.shape for each in walls + shut)])
        field.values, rate = rng.uniform(-1, 5, field.values.shape), rng.choice([0.2, 1])
        expected = spread_by_shapely(field, solid, rate)
        field.spread(rate)
        assert np.allclose(field.values, expected, rtol=0, atol=1e-12), turn


def test_nothing_passes_a_thin_wall_until_its_door_opens(stage):
    level = stage.level([(10, 0, 10.001, 4), (10, 6, 10.001, 10)])
    level.add_door("gate", stage.shape((10, 4, 10.001, 6)), open=False)
    sim = stage.sim(level)
    scent = sim.add_field("scent", cell=0.9)
    along = np.linspace(0.1, 9.9, 50)
    near, beyond = ([stage(x, y) for y in along] for x in (9.99, 10.01))
    scent.add(near, 2)
    assert (scent.at(near) >= 2).all()
    for _ in range(50):
        scent.spread(1)
    assert not scent.at(beyond).any()
    sim.door("gate").open()
    for _ in range(50):
        scent.spread(1)
    assert scent.at(beyond).all()
    assert scent.values.sum() == pytest.approx(100)


def test_the_fullest_rate_evens_out_a_chequerboard(scent):
    scent.values = np.indices((4, 6)).sum(axis=0) % 2
    for _ in range(300):
        scent.spread(1)
        assert scent.values.min() >= 0
        assert scent.values.max() <= 1
    assert np.allclose(scent.values, 0.5)


@dataclass
class Nose:
    field: object
    fog: object


async def lay_trail(me, scent, fog):
    corner, spare = scent.values[:2, ::-1], np.zeros_like(scent.values)
    alias = spare
    while True:
        me.go_to((3, 13) if me.position.x < 0 else (-1, 11))
        scent.add(me.position, 1 + alias.sum() + fog.now.values.sum())
        corner += 0.25
        spare += 1
        scent.spread(0.2)
        await me.wait(0.05)


def test_a_run_goes_on_alike_from_a_snapshot_a_copy_or_a_file(sim, scent, tmp_path):
    fog, path = sim.add_fog("blue", cell=0.5), tmp_path / "slot.save"
    ant = sim.spawn((-1, 11), Team("blue"), Vision(2), Nose(scent, fog))
    ant.start(lay_trail, scent, fog)
    sim.step(20)
    sim.save(path)
    loaded = Simulation.load(path, components=[Nose], scripts=[lay_trail])
    state, twins = sim.snapshot(), [sim.copy(), loaded]
    sim.step(30)
    end, values = sim.state_hash(), scent.values.copy()
    for twin in twins:
        twin.step(30)
        assert twin.agents[0].component(Nose) == Nose(twin.field("scent"), twin.fogs[0])
        assert twin.state_hash() == end == sim.state_hash()
    for start in (state, path):
        sim.restore(start)
        assert not np.array_equal(scent.values, values)
        sim.step(30)
        assert sim.state_hash() == end
        assert np.array_equal(scent.values, values)
    scent.values[0, 0] += 1
    assert sim.state_hash() != end


def test_a_plugin_that_is_added_again_after_a_load_gets_its_own(sim, tmp_path):
    def smells(sim):
        sim.made = sim.add_field("heat"), sim.add_fog("blue")

    sim.add_plugin(smells)
    sim.field("heat").values = 3
    sim.save(tmp_path / "slot.save")
    loaded = Simulation.load(tmp_path / "slot.save")
    loaded.add_plugin(smells)
    assert loaded.made == (*loaded.fields, *loaded.fogs)
    assert loaded.state_hash() == sim.state_hash()


@pytest.mark.parametrize("part", ["shown", "ground", "unseen", "maybe_lit"])
def test_a_file_whose_cells_do_not_fit_is_refused(sim, part, tmp_path):
    fog = sim.add_fog("blue")
    setattr(sim._world.resource(Fields).fogs[fog.entity], part, np.zeros((1, 1), np.int64))
    with pytest.raises(FootfallError, match="wrong cells"):
        sim.save(tmp_path / "slot.save")
