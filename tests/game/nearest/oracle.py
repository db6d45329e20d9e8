"""Random worlds, and verdicts on what `nearest` finds in them, by shapely and by plain searches."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import shapely

from footfall.components import Access, Position, Vision
from footfall.game import Level, Simulation
from tests.game.questions.oracle import random_shape
from tests.oracles import free_points, random_level, shortest_lengths


@dataclass
class Taken:
    pass


def verdicts(found, costs, entities, within, slack=0.0, metres=1e-6):
    """Judge each answer by its row of `costs`. It may be out by a share `slack`, and `metres`."""
    most = np.inf if within is None else within
    least = costs.min(axis=1, initial=np.inf)
    own = np.where(found.entity[:, None] == entities, costs, np.inf).min(axis=1, initial=np.inf)
    has_one = found.entity >= 0
    with np.errstate(invalid="ignore"):
        is_right = np.where(
            has_one,
            (own <= least * (1 + slack) + metres)
            & (np.abs(found.distance - own) <= slack * own + metres)
            & (found.distance <= most)
            & np.isfinite(own),
            np.isinf(found.distance) & (np.isinf(least) | (least * (1 + slack) + metres > most)),
        )
    return Counter(np.select([~is_right, has_one], ["wrong", "found"], "none").tolist())


class Clutter:
    """Turned walls, doors and crates, some see-through, with agents and things that change."""

    def __init__(self, seed, side=30, agents=100, things=150):
        self.rng, self.side, level = np.random.default_rng(seed), side, Level(side, side)
        count = side * side // 50
        walls = [level.add_wall(self._shape(6), number % 4 == 0) for number in range(count)]
        for name in "abcd":
            level.add_door(name, self._shape(4), open=name in "ab")
        self.sim = sim = Simulation(level, seed)
        crates = [
            sim.add_obstacle(self._shape(1.3, at), see_through=number % 3 == 0)
            for number, at in enumerate(sim.random_points(count // 2, None, 1))
        ]
        self._solids = [wall.shape for number, wall in enumerate(walls) if number % 4]
        self._solids += [crate.shape for number, crate in enumerate(crates) if number % 3]
        eyes = Vision(range=9, fov=360, capacity=64, rate=60)
        self.crowd = sim.spawn_many(sim.random_points(agents), eyes, speed=0)
        sim.place_many(self.rng.uniform(0, side, (things, 2)))
        self.free = sim.things(without=[Taken])

    def change(self):
        """A few of each kind of change, which a tree that is kept has to take in."""
        rng, sim = self.rng, self.sim
        sim.door(rng.choice([*"abcd"])).toggle()
        taken, gone, moved, carried = (self.free[int(it)] for it in rng.permutation(20)[:4])
        taken.add(Taken())
        sim.remove(gone)
        moved.component(Position).x = rng.uniform(0, self.side)
        sim.place_many(rng.uniform(0, self.side, (2, 2)))
        carrier = self.crowd[int(rng.integers(len(self.crowd)))]
        carrier.carry(carried)
        carrier.position = sim.random_points(1)[0]

    def judge(self, candidates, within, visible):
        here, there = self.crowd.positions, candidates.positions
        costs = np.linalg.norm(here[:, None] - there, axis=2)
        costs[self.crowd.entities[:, None] == candidates.entities] = np.inf
        if visible:
            doors = [self.sim.door(name) for name in "abcd"]
            solids = [*self._solids, *(door.shape for door in doors if not door.is_open)]
            i, j = np.nonzero(costs <= (within or 2 * self.side))
            lines = shapely.linestrings(np.stack([here[i], there[j] + 1e-12], axis=1))
            _, hidden = shapely.STRtree(lines).query(solids, "intersects")
            costs[i[hidden], j[hidden]] = np.inf
        found = self.crowd.nearest(candidates, within=within, visible=visible)
        return verdicts(found, costs, candidates.entities, within)

    def judge_all(self):
        """Eight cases for each agent, and then a change."""
        counts = Counter()
        for candidates in (self.free, self.crowd[:: self.rng.integers(1, 9)]):
            for within in (None, self.rng.uniform(0.5, 9)):
                counts += self.judge(candidates, within, False)
                counts += self.judge(candidates, within, True)
        self.change()
        return counts

    def judge_by_vision(self):
        """Whether the nearest that is visible is the nearest of those that each has in sight."""
        self.sim.step()
        found, counts = self.crowd.nearest(self.crowd, within=9, visible=True), Counter()
        for agent, entity in zip(self.crowd, found.entity, strict=True):
            seen = agent.nearest(agent.in_sight)
            is_right = entity == (seen.entity if seen else -1)
            counts["wrong" if not is_right else "found" if seen else "none"] += 1
        return counts

    def _shape(self, size, at=None):
        return random_shape(self.rng, size, self.rng.uniform(0, self.side, 2) if at is None else at)


def judge_by_dijkstra(seed, askers=40, rounds=5):
    """Among walls alone, by an oracle that shares nothing with the search."""
    rng = np.random.default_rng(seed)
    level, radius = random_level(rng), rng.choice([0.15, 0.3, 0.5])
    points = free_points(rng, level, askers + 40, radius + 0.02)
    # A gap that is barely wider than the body may be open or not.
    costs, tight = (shortest_lengths(level, radius * it, points) for it in (0.99, 1.03))
    costs, tight = costs[:askers, askers:], tight[:askers, askers:]
    sim, counts = Simulation(level), Counter()
    crowd, things = sim.spawn_many(points[:askers], radius=radius), sim.place_many(points[askers:])
    for _ in range(rounds):
        some = np.sort(rng.permutation(len(things))[: rng.choice([1, 2, 4, 10, 40])])
        is_sure = np.isclose(costs[:, some], tight[:, some], rtol=0.02).all(axis=1)
        within = rng.choice([None, rng.uniform(2, 12)])
        found = crowd[is_sure].nearest(things[some], "walk", within=within)
        counts += verdicts(found, costs[is_sure][:, some], things.entities[some], within, 0.025)
    return counts


FEATURES = "doors", "terrain", "links", "crates"
# By how much a route may be dearer than another that is found a little differently.
_SLACK = {"auto": 0.0, "grid": 0.12, "quadtree": 0.1, "waypoints": 0.25, "rooms": 0.25}


def judge_by_searches(seed, graph, features, askers=20, rounds=5):
    """With doors, keys, terrain, links or crates, by one `find` for each candidate."""
    rng = np.random.default_rng(seed)
    level, access = random_level(rng, 9), Access(keys=["red"] * (seed % 2), terrain={"bog": 6})
    for at in free_points(rng, level, 60, 0.4):
        level.add_waypoint(at)
    for x in range(0, 20, 5):
        level.add_room(shapely.box(x, 0, x + 5, 14))
    if "doors" in features:
        level.add_door("locked", shapely.box(6, 0, 6.3, 14), open=False, key="red")
        level.add_door("one way", shapely.box(13, 0, 13.3, 14), one_way=(1, 0))
    for cost, name in [(0.5, None), (3, None), (1.5, "bog")] * ("terrain" in features):
        level.add_terrain(random_shape(rng, 9, rng.uniform(2, 12, 2)), cost, name=name)
    for a, b in free_points(rng, level, 4, 0.5).reshape(2, 2, 2) if "links" in features else ():
        level.add_link(a, b, rng.uniform(0, 3), one_way=rng.random() < 0.5)
    sim, counts = Simulation(level, seed, graph=graph), Counter()
    for at in sim.random_points(5 * ("crates" in features), None, 1.2):
        sim.add_obstacle(random_shape(rng, 1.5, at))
    crowd = sim.spawn_many(sim.random_points(askers), access)
    things = sim.place_many(rng.uniform(0, (20, 14), (30, 2)))
    starts, goals = crowd.positions.repeat(30, axis=0), np.tile(things.positions, (askers, 1))
    paths = sim.pathfinder(access=access).find_many(starts, goals)
    costs = np.reshape([path.cost for path in paths], (askers, 30))
    metres = 1e-6 if graph == "auto" else 0.5  # a few cells
    slack = _SLACK[graph] + 0.05 * bool({"terrain", "crates"} & set(features))
    for _ in range(rounds):
        some = np.sort(rng.permutation(30)[: rng.choice([1, 2, 4, 10, 30])])
        within = rng.choice([None, rng.uniform(2, 12)])
        found = crowd.nearest(things[some], "walk", within=within)
        counts += verdicts(found, costs[:, some], things.entities[some], within, slack, metres)
    return counts
