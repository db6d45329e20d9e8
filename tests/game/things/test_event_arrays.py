"""`sim.events` gives what listeners are told, and `columns` finds the entities that it names."""

import numpy as np
import pytest
from shapely import box

from footfall.components import Columns, Hearing, Vision
from footfall.game import FootfallError, Level, Simulation

KINDS = "spotted", "lost", "heard", "arrived", "blocked", "unreachable", "touched", "entered", "hit"


class Health(Columns):
    points: int = 10


def busy_world():
    level = Level(10, 10)
    level.add_wall(box(4, 3, 5, 7))
    level.add_marker("yard", box(6, 0, 8, 10))
    level.add_marker("lane", box(2, 0, 7, 10))
    sim = Simulation(level, tick_rate=10)
    crowd = sim.spawn_many(sim.random_points(25), Vision(3), Hearing(), avoids=False)

    def stir(sim, dt):
        crowd.go_to(sim.rng.uniform(0, 10, (25, 2)))
        crowd[0].go_to(crowd[0].position)
        crowd[1].go_to((4.5, 5))
        sim.noise((1, 1), 4)
        sim.shoot(crowd[:3], (9, 1))

    sim.add_system(stir, every=1.5)
    return sim


def told_by_tick(ticks):
    sim, told = busy_world(), {(kind, tick): [] for kind in KINDS for tick in range(ticks + 1)}
    for kind in KINDS:
        sim.on(kind, lambda event: told[event.kind, sim.tick].append(as_row(event)))
    sim.step(ticks)
    return told, sim.state_hash()


def as_row(event):
    entities = (getattr(each, "entity", -1) for each in (event.agent, event.other, event.shot))
    return *entities, list(event.position), event.marker or "", event.time


def rows_of(events):
    columns = events.agent, events.other, events.shot, events.position, events.marker
    return [(*row, events.time) for row in zip(*(it.tolist() for it in columns), strict=True)]


@pytest.mark.parametrize("place", [{}, {"before": "scripts"}, {"after": "perception"}])
def test_a_system_reads_each_event_once_in_the_next_tick(place):
    (told, expected), sim, read = told_by_tick(50), busy_world(), {}

    def note(sim, dt=0):
        read.update({(kind, sim.tick): rows_of(sim.events(kind)) for kind in KINDS})

    sim.add_system(note, **place)
    sim.step(50)
    note(sim)
    assert read == told
    assert sim.state_hash() == expected
    assert {kind for (kind, _), rows in told.items() if rows} >= set(KINDS) - {"blocked"}


def test_the_first_call_gives_the_last_tick_though_nobody_listened():
    told, sim = told_by_tick(40)[0], busy_world()
    for tick in range(41):
        twin = sim.copy()
        assert [rows_of(twin.events(kind)) for kind in KINDS] == [told[it, tick] for it in KINDS]
        sim.step()


def test_only_built_in_kinds_come_as_arrays():
    with pytest.raises(FootfallError, match="did you mean 'hit'"):
        busy_world().events("hits")
    with pytest.raises(FootfallError, match="use `on`"):
        busy_world().events(Health)


def test_columns_find_entities_among_agents_and_things():
    sim = Simulation(Level(10, 10))
    first, bare, last = (
        sim.place((1, 1), Health(1)),
        sim.spawn((2, 2)),
        sim.spawn((3, 3), Health(2)),
    )
    (health,) = sim.columns(Health)
    wanted = np.array([last.entity, -1, bare.entity, first.entity, 99, last.entity])
    assert health.has(wanted).tolist() == [True, False, False, True, False, True]
    assert health.points[health.index(wanted[health.has(wanted)])].tolist() == [2, 1, 2]
    assert (health.index(last), health.index([]).tolist()) == (1, [])
    with pytest.raises(FootfallError, match="no place for 3 of"):
        health.index(wanted)
    assert not sim.columns(Vision)[0].has(wanted).any()


def test_a_field_named_index_is_still_a_field():
    class Page(Columns):
        index: int = 7

    sim = Simulation(Level(10, 10))
    sim.place((1, 1), Page())
    assert sim.columns(Page)[0].index.tolist() == [7]
