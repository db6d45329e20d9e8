"""The experiments that `Pedestrian` is held to. Each runs once, and gives what was measured."""

from dataclasses import dataclass

import numpy as np
import shapely
from shapely import box

from footfall.components import Body, Pedestrian
from footfall.game import Level, Simulation, nearest

ROOM = 0.2  # m: the radius of the free spots that people start on


def level_of(ground):
    left, bottom, right, top = ground.bounds
    level = Level(right - left, top - bottom, origin=(left, bottom))
    if not (walls := ground.envelope - ground).is_empty:
        level.add_wall(walls)
    return level


@dataclass(frozen=True)
class Trial:
    seed: int = 0
    tick_rate: int = 20
    moved: str = ""  # a default to multiply by `factor`: a field of `Pedestrian`, speed or radius
    factor: float = 1.0

    def sim(self, ground, **options):
        return Simulation(level_of(ground), self.seed, self.tick_rate, threads=1, **options)

    def people(self, sim, points, **given):
        people = sim.spawn_many(points, Pedestrian(), **given)
        if self.moved and self.moved not in given:
            with sim.columns(Body if self.moved in ("speed", "radius") else Pedestrian) as (
                arrays,
            ):
                setattr(arrays, self.moved, getattr(arrays, self.moved) * self.factor)
        return people

    def scatter(self, sim, count, area):
        return self.people(sim, sim.random_points(count, area, ROOM))


def times_out(sim, people, is_out, seconds=900, each=None):
    """When each was first where `is_out(x, y)`; in order. They are removed there."""
    times, stride = [], round(sim.tick_rate / 10)
    while len(people) and sim.time < seconds:
        sim.step(stride)
        if each:
            each()
        if (out := is_out(*people.positions.T)).any():
            times += [sim.time] * out.sum()
            sim.remove(people[out])
    return np.array(times + [np.inf] * len(people))


def corridor_speed(trial, density, width=1.8):
    """The mean speed in the middle of a long, evenly filled corridor, before its ends are felt."""
    sim = trial.sim(box(0, 0, 130, width))
    people = trial.scatter(sim, round(density * width * 100), box(0, 0, 100, width))
    people.go_to(np.column_stack([np.full(len(people), 129), people.positions[:, 1]]))
    sim.run(4)
    before = people.positions[:, 0]
    sim.run(8)
    return float((people.positions[:, 0] - before)[(before > 30) & (before < 65)].mean() / 8)


def exit_flow(trial, width):
    """People a second from a full corridor 1.8 m wide, leaving out the first and last tenths."""
    opening = box(30, 0.9 - width / 2, 30.2, 0.9 + width / 2)
    sim = trial.sim(box(0, 0, 30, 1.8) | opening | box(30.2, -2, 36, 3.8))
    people = trial.scatter(sim, 130, box(0, 0, 30, 1.8))
    people.go_to(box(34, -2, 36, 3.8))
    times = times_out(sim, people, lambda x, y: x > 33)
    return 104 / (times[117] - times[13])


def gate_ground(width=0.5):
    """A waiting area 5.6 m wide, and a passage 1.1 m long with a bevelled mouth."""
    half = width / 2
    mouth = shapely.Polygon([(-half - 0.15, 0), (half + 0.15, 0), (half, -0.15), (-half, -0.15)])
    return box(-2.8, 0, 2.8, 6.7) | mouth | box(-half, -1.1, half, 0) | box(-3.5, -3, 3.5, -1.1)


def real_gate(data):
    """The ground, and where each of the 75 stood."""
    starts = np.loadtxt(data / "crowds" / "gate.csv", delimiter=",", skiprows=1)[:, :2]
    return shapely.from_wkt((data / "crowds" / "gate.wkt").read_text()), starts


def gate(trial, data=None, width=0.5):
    """When the last of 75 is through, and the most that any walked for each metre of its route."""
    ground, starts = real_gate(data) if data else (gate_ground(width), None)
    sim = trial.sim(ground)
    if starts is None:
        starts = sim.random_points(75, box(-2.8, 0.1, 2.8, 5), ROOM)
    people, goal = trial.people(sim, starts), box(-3, -2, 3, -1.5)
    routes = {each.entity: sim.pathfinder(ROOM).find(each.position, goal).length for each in people}
    people.go_to(goal)
    last, walked = np.inf, {}
    while len(people) and sim.time < 300:
        sim.step(round(sim.tick_rate / 10))
        walked.update(zip(people.entities.tolist(), people.distances_walked, strict=True))
        if (people.positions[:, 1] < 0).all():
            last = min(last, sim.time)
        sim.remove(people[people.positions[:, 1] < -1.5])
    return last, max(walked[entity] / route for entity, route in routes.items())


def two_way_speed(trial, density=1.0, width=4.0):
    """As `corridor_speed`, with a random half going each way."""
    sim = trial.sim(box(-30, 0, 130, width))
    people = trial.scatter(sim, round(density * width * 100), box(0, 0, 100, width))
    ways = sim.rng.choice([-1, 1], len(people))
    people.go_to(np.column_stack([50 + 79 * ways, people.positions[:, 1]]))
    sim.run(8)
    before = people.positions[:, 0]
    sim.run(12)
    return float(((people.positions[:, 0] - before) * ways)[abs(before - 50) < 15].mean() / 12)


def round_a_corner(trial, width=20.0, count=500):
    """Where its time to clear lies between those of straight corridors as long as its edges."""
    leg, times = max(22.0, count / width / 2 + 8), []
    for length in (2 * leg, None, 2 * leg + 2 * width):
        if length is None:
            ground = box(0, 0, leg + width, width) | box(leg, 0, leg + width, width + leg)
            goal = box(leg, width + leg - 1, leg + width, width + leg)
        else:
            ground, goal = box(0, 0, length, width), box(length - 1, 0, length, width)
        sim = trial.sim(ground)
        people = trial.scatter(sim, count, box(0, 0, min(count / width / 2, leg), width))
        people.go_to(goal)
        near = goal.buffer(0.5)
        times.append(
            times_out(sim, people, lambda x, y, near=near: shapely.contains_xy(near, x, y))[-1]
        )
    inner, corner, outer = times
    return (corner - inner) / (outer - inner)


def second_door(trial, as_pedestrians=True, graph="auto"):
    """The share of 120 who take the further of two doors, and the most turns back that any made."""
    walls = box(15, 0, 15.2, 20) - box(14, 9.5, 16, 10.5) - box(14, 13, 16, 14)
    sim = trial.sim(
        box(0, 0, 30, 20) - walls, graph=graph, avoid_jams=None if as_pedestrians else True
    )
    starts = sim.random_points(120, box(2, 4, 12, 14), 0.25)
    crowd = (
        trial.people(sim, starts, radius=0.25)
        if as_pedestrians
        else sim.spawn_many(starts, radius=0.25)
    )
    crowd.go_to((28, 10))
    choices = {agent.entity: [] for agent in crowd}

    def note_choices():
        for agent in crowd:
            xs, ys = np.vstack([agent.position, agent.route]).T
            if xs[0] < 15.1 < xs[-1]:
                leg = slice((xs > 15.1).argmax() - 1, (xs > 15.1).argmax() + 1)
                is_far, seen = np.interp(15.1, xs[leg], ys[leg]) > 12, choices[agent.entity]
                seen += [is_far] * (seen[-1:] != [is_far])

    far = []

    def is_out(x, y):
        far.extend(y[x > 15.3] > 12)
        return x > 15.3

    times_out(sim, crowd, is_out, each=lambda: sim.tick % sim.tick_rate or note_choices())
    return np.mean(far), max(map(len, choices.values())) - 1


def leave_a_hall(trial, doors, count, start=None):
    """From 30 × 20 m by 1 m doors, given as (x, y) on its long walls. Also how many took each."""
    ways = [box(x - 0.5, y - 0.3, x + 0.5, y + 0.3) for x, y in doors]
    yards = box(-2, -4, 32, -0.3) | box(-2, 20.3, 32, 24)
    sim = trial.sim(shapely.union_all([box(0, 0, 30, 20), yards, *ways]))
    people = trial.scatter(sim, count, start or box(0, 0, 30, 20))
    people.go_to(
        nearest(*(box(x - 1, y + (2 if y else -3), x + 1, y + (3 if y else -2)) for x, y in doors))
    )
    taken = np.zeros(len(doors), int)

    def is_out(x, y):
        out = abs(y - 10) > 11.5
        np.add.at(taken, abs((x + 1j * y)[out, None] - np.array(doors) @ (1, 1j)).argmin(axis=1), 1)
        return out

    return times_out(sim, people, is_out)[-1], taken


def half_the_exits(trial, count=1000):
    doors = [(7.5, 0), (22.5, 0), (7.5, 20), (22.5, 20)]
    return leave_a_hall(trial, doors[:2], count)[0] / leave_a_hall(trial, doors, count)[0]


def near_and_far_exits(trial, count=1000):
    """The further is nearer for hardly anyone."""
    return leave_a_hall(trial, [(24, 20), (29, 20)], count, start=box(0, 0, 24, 20))[1][1] / count


def forty_metres(trial):
    sim = trial.sim(box(0, 0, 42, 2))
    walker = trial.people(sim, [(0.5, 1)], speed=1.33)
    walker.go_to((41.5, 1))
    return times_out(sim, walker, lambda x, y: x > 40.5)[0]


def right_angle(trial):
    """How far anyone gets into a wall. Infinite unless they all get round."""
    ground = box(0, 0, 12, 2) | box(10, 0, 12, 12)
    sim, depths = trial.sim(ground), [-np.inf]
    people = trial.scatter(sim, 20, box(0, 0, 6, 2))
    people.go_to(box(10, 11, 12, 12))

    def note_depths():
        depths.extend(
            people.radii - shapely.distance(ground.boundary, shapely.points(people.positions))
        )

    return (
        max(depths)
        if times_out(sim, people, lambda x, y: y > 10.5, 60, note_depths)[-1] < np.inf
        else np.inf
    )


def two_bottlenecks(trial):
    """The greatest density, over 5 s, in front of the corridor and in front of the door."""
    rooms = box(0, 0, 10, 10) | box(15, 0, 25, 10) | box(25.2, 0, 30, 10)
    sim = trial.sim(rooms | box(10, 4.5, 15, 5.5) | box(25, 4.5, 25.2, 5.5))
    people = trial.scatter(sim, 150, box(0, 0, 5, 10))
    people.go_to(box(28, 0, 30, 10))
    counters, series = [sim.add_counter(box(x - 2, 4, x, 6)) for x in (10, 25)], []
    times_out(
        sim,
        people,
        lambda x, y: x > 27,
        each=lambda: series.append([it.density for it in counters]),
    )
    return np.lib.stride_tricks.sliding_window_view(series, 50, axis=0).mean(axis=2).max(axis=0)
