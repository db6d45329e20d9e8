"""A write to an array is applied as it is, or raises."""

import copy
import pickle
from dataclasses import dataclass

import numpy as np
import pytest

from footfall.components import Body, Columns
from footfall.game import FootfallError, Group, Level, Simulation


class Health(Columns):
    hp: int = 100
    is_down: bool = False


@dataclass
class Kept:
    values: object


@pytest.fixture
def sim():
    sim = Simulation(Level(10, 10))
    sim.spawn_many([(1, 1), (2, 2), (3, 3)], Health()).go_to((8, 8))
    sim.step()
    return sim


def edit(sim, source):
    with sim.columns(Health) as (health,):
        exec(source, {"np": np, "health": health, "hp": health.hp, "down": health.is_down})
    return [agent.component(Health).hp for agent in sim.agents]


@pytest.mark.parametrize(
    "source",
    [
        "hp[:] = np.maximum(hp - 5 / 60, 0)",
        "hp[0] -= 0.5",
        "hp[hp > 0] -= 0.5",
        "hp[1:][0] = 2.5",
        "hp[[0, 1]] = [1, 2.5]",
        "hp -= 0.5",
        "health.hp /= 3",
        "hp[0] = np.nan",
        "hp[:] = np.inf",
        "hp[:] = 1e30",
        "hp.fill(0.5)",
        "np.put(hp, [0], [0.5])",
        "np.subtract.at(hp, [0, 0], 0.25)",
        "np.multiply(hp, 0.333, out=hp, casting='unsafe')",
        "np.clip(hp, 0, 2.5, out=hp)",
        "down[0] = 0.5",
        "down[:] = hp",
    ],
)
def test_a_value_that_a_field_cannot_hold_raises_and_names_it(sim, source):
    before = sim.state_hash()
    with pytest.raises(FootfallError, match=r"Health\.(hp|is_down) must"):
        edit(sim, source)
    assert sim.state_hash() == before


@pytest.mark.parametrize(
    "source",
    [
        "hp[:] = np.floor(np.maximum(hp - 5 / 60, 0))",
        "hp[hp > 0] -= 1",
        "hp[1:] = 7.0",
        "hp //= 3; down |= hp < 50; hp[down] = 0",
        "np.subtract.at(hp, [0, 0, 2], 3)",
        "np.add(hp, 1, out=hp, where=~down)",
        "np.clip(hp, 0, 20, out=hp)",
        "shares = hp / 200; shares[0] = 0.25; hp[:] = shares * 4",
        "shares = hp.astype(float); shares[0] = 0.5; shares *= 2; hp[:] = shares",
    ],
)
def test_whole_values_are_written_as_numpy_would(sim, source):
    hp = np.full(3, 100)
    exec(source, {"np": np, "hp": hp, "down": np.zeros(3, bool)})
    assert edit(sim, source) == hp.tolist()


def test_an_operator_may_take_a_whole_float(sim):
    assert edit(sim, "hp -= 2.0") == [98] * 3


def test_columns_refuse_writes_before_and_after_their_block(sim):
    (before,) = sim.columns(Body)
    with sim.columns(Body) as (after,):
        after.speed[0] = 2
    for body in (before, after):
        for source in ("body.speed[0] = 9", "speed = body.speed; speed *= 2", "body.speed = 9"):
            with pytest.raises(FootfallError, match="only inside `with"):
                exec(source, {"body": body})
    assert after.speed.tolist() == sim.group().speeds.tolist() == [2, 1.4, 1.4]


@pytest.mark.parametrize("name", [n for n, it in vars(Group).items() if isinstance(it, property)])
def test_no_array_of_a_group_takes_a_write_in_silence(sim, name):
    if not name.startswith("_"):
        values = getattr(sim.group(), name)
        with pytest.raises(FootfallError, match=rf"group\.{name}\.copy\(\)"):
            values[0] = values[1]
        values = values.copy()
        values[0] = values[1]
        assert type(values) is np.ndarray


@pytest.mark.parametrize(
    "source",
    [
        "group.speeds[0] *= 2",
        "group.positions[:, 0] += 1",
        "group.positions[0][1] = 4",
        "x = group.positions[:, 0]; x += 1",
        "group.speeds.fill(2)",
        "np.add.at(group.speeds, [0], 1)",
        "np.clip(group.speeds, 0, 1, out=group.speeds)",
        "group[0].route[0] = 5, 5",
    ],
)
def test_other_ways_of_writing_to_a_copy_raise(sim, source):
    with pytest.raises(FootfallError, match=r"is a copy.*\.copy\(\)"):
        exec(source, {"np": np, "group": sim.group()})


def test_operators_and_assignment_change_the_agents(sim):
    group = sim.group()
    group.speeds *= 2
    group.avoids &= np.array([True, False, True])
    before, moved = group.positions, group.positions
    alias = moved
    moved += (1, 0)
    group.positions = alias
    assert group.speeds.tolist() == [2.8] * 3
    assert group.avoids.tolist() == [True, False, True]
    assert np.allclose(group.positions - before, (1, 0))


def test_what_is_made_from_a_groups_array_is_the_users_own(sim, tmp_path):
    speeds = sim.group().speeds
    for made in (
        *(speeds * 2, speeds[speeds > 0], speeds.astype(int), np.sort(speeds), np.array(speeds)),
        *(copy.copy(speeds), copy.deepcopy(speeds), pickle.loads(pickle.dumps(speeds, 5))),
    ):
        made[0] = 4
        made *= 2
        assert made[0] == 8
    assert repr(speeds) == "array([1.4, 1.4, 1.4])"
    assert type(speeds.max()) is np.float64
    sim.agents[0].add(Kept(speeds))
    sim.save(tmp_path / "slot.save")
    loaded = Simulation.load(tmp_path / "slot.save", components=[Health, Kept])
    assert loaded.agents[0].component(Kept).values.tolist() == [1.4] * 3
