"""A world in which everything is going on at once, and a way to follow it."""

import hashlib
import itertools
import json
import sys
from dataclasses import dataclass, field

import numpy as np
from shapely import box

from footfall.components import Body, Columns, Hearing, Team, Velocity, Vision
from footfall.game import GraphKind, Level, Simulation
from footfall.systems.navigation.system import NavigationSystem

GRAPHS = [kind.value for kind in GraphKind]


class Stamina(Columns):
    seconds: float = 10.0
    laps: int = 0


@dataclass
class Diary:
    friend: object = None
    entries: list = field(default_factory=list)


COMPONENTS = [Stamina, Diary]


def yard():
    """Two halves, joined by a gate, a link, and a gap for a crate to plug."""
    level = Level(30, 16)
    for bottom, top in ((0, 3), (4.5, 11), (12.2, 16)):
        level.add_wall(box(14.5, bottom, 15.5, top))
    level.add_door("gate", box(14.5, 3, 15.5, 4.5), open=False)
    for x, y in itertools.product((4, 9, 21, 26), (4, 8, 12)):
        level.add_box((x, y), (2, 0.6), angle=7 * x * y, see_through=x == 9)
    level.add_terrain(box(17, 0, 20, 6), 3)
    level.add_link((28, 15), (1, 15), cost=5, one_way=True)
    level.add_marker("post", box(23, 5, 25, 7))
    for point in itertools.product((1, 6.5, 12.5, 17.5, 23.5, 29), (1.5, 3.75, 6, 10, 11.6, 14.5)):
        level.add_waypoint(point)
    for room in ((0, 0, 15, 16), (15, 0, 30, 16)):
        level.add_room(box(*room))
    return level


def weather(sim, dt):
    """Changes the world, going by nothing but its state."""
    rng, tick, crowd = sim.rng, sim.tick, sim.group(Stamina)
    if tick % 170 == 169:
        sim.door("gate").toggle()
    if tick % 130 == 60:
        keeper = sim.group(Diary)[0].component(Diary)
        if keeper.entries:
            sim.remove(keeper.entries.pop())
        x, y = rng.uniform((1, 1), (27, 13))
        keeper.entries.append(sim.add_wall(box(x, y, x + 1.5, y + 0.3)))
    if tick % 45 == 0:
        sim.noise(crowd[0].position, 12)
        sim.remove(crowd[-1])
        sim.spawn(sim.random_points(1)[0], Stamina(), Vision(range=5, capacity=3)).go_to("post")
    if tick % 20 == 0 and (idle := crowd[~crowd.busy]):
        path = sim.pathfinder().find(idle[0].position, sim.random_points(1)[0], partial=True)
        idle[0].go_to(path.points[len(path.points) // 2] if len(path.points) else "post")
        idle[1:].go_to(sim.random_points(len(idle) - 1), partial=True)
    with sim.columns(Stamina, Velocity, Body) as (stamina, velocity, body):
        stamina.seconds[np.hypot(velocity.x, velocity.y) > 1] -= dt
        body.speed[stamina.seconds < 0] = 0.9


def bustle(graph="auto", count=24, **options):
    """Stopped with a search half done, a crate on the move, and memories held."""
    sim = Simulation(yard(), 3, 30, graph, cell=0.4, search_budget=40, **options)
    crate = sim.add_obstacle(box(14.6, 11.1, 15.4, 12.1))
    porter = sim.spawn((13, 11.6), Vision(), name="porter", speed=0.5)
    porter.go_to((22, 14))
    sim.spawn((12, 1), Diary(porter), speed=0)
    starts = sim.random_points(count, box(0, 0, 12, 16))
    crowd = sim.spawn_many(starts, Stamina(3), Vision(6, 120), Hearing(), Team("red"))
    sim.add_system(weather)
    desk, began = sim._world.get(NavigationSystem).queue.state, crate.position
    while crate.position == began:
        sim.step()
        assert sim.time < 60
    while desk.paused is None:
        crowd.go_to(sim.random_points(len(crowd)))
        sim.step(2)
        assert sim.time < 60
    assert any(each.last_seen(other) for each in crowd for other in crowd)
    return sim


def follow(sim, ticks=1000):
    """The hash, every event and every position, in brief, for each hundred ticks."""
    story, marks = hashlib.sha256(), []
    kinds = "spotted", "lost", "heard", "arrived", "unreachable", "touched", "entered"
    stops = [sim.on(kind, lambda event: story.update(_told(event))) for kind in kinds]
    for tick in range(1, ticks + 1):
        sim.step()
        story.update(sim.group().positions.tobytes())
        if tick % 100 == 0 or tick in (1, ticks):
            marks.append([sim.state_hash(), story.hexdigest()])
    for stop in stops:
        stop()
    return marks


def _told(event):
    other = event.other and event.other.entity
    return repr((event.kind, event.time, event.agent.entity, other, event.position)).encode()


if __name__ == "__main__":  # for a fresh process: follow each file that is named
    from tests.game.state import scenes

    for name in sys.argv[1:]:
        loaded = Simulation.load(name, components=scenes.COMPONENTS, threads=3)
        if "post" in loaded.level.markers:
            loaded.add_system(scenes.weather)
        print(json.dumps(scenes.follow(loaded)))
