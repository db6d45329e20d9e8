"""Runs a trial, and holds each status against what shapely and SciPy make of the world."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from footfall.game import Simulation
from tests.gauntlet.trials import CHANGES_END, LONGEST, TICK_RATE, Terms, gauntlet, ground

SURE_FIT = 1.06  # radii; a gap between this and 1 may count as open or as shut
IN_CONTACT, IN_THE_WAY = 0.5, 1.0  # m between the rims of bodies in one huddle, or in one jam
AT_REST = 20.0  # s after the last move ends, by when everyone should be back in place
IN_PLACE = 0.3  # m
FAILURES = [
    "jammed",  # it truly was blocked by others, but the oracle had a way for it
    "displaced",  # it truly arrived, made way, and did not get back
    "left under way",
    "false arrived",
    "false blocked",
    "false unreachable",
]


@dataclass
class Verdict:
    trial: int
    terms: str
    seconds: float = 0.0
    counts: Counter = field(default_factory=Counter)
    first_failure: float | None = None

    @property
    def command(self):
        return (
            "python -m footfall.game watch tests/gauntlet/trials.py "
            f"--set trial={self.trial} --seed {self.trial} --at {self.first_failure:.2f}"
        )


class Oracle:
    def __init__(self, sim, added):
        self._sim, self._added, self._world, self._pieces = sim, added, None, {}

    def joins(self, start, goal, radius):
        """Whether a disc that is a little wider than the body could get there now."""
        pieces = self._room_for(radius * SURE_FIT)
        start, goal = shapely.Point(start), shapely.Point(goal)
        from_start = pieces[shapely.dwithin(pieces, start, 0.07 * radius)]
        return bool(shapely.intersects(from_start, goal).any())

    def near_a_wall(self, goal, radius):
        return not shapely.intersects(self._room_for(radius * SURE_FIT), shapely.Point(goal)).any()

    def _room_for(self, radius):
        sim = self._sim
        shut = [door.shape for name, door in sim.level.doors.items() if not sim.door(name).is_open]
        solids = [*shut, *(wall.shape for wall in self._added)]
        if solids != self._world:
            self._world, self._pieces = solids, {}
        if radius not in self._pieces:
            floor = sim.level.walkable.difference(shapely.union_all(solids))
            self._pieces[radius] = shapely.get_parts(floor.buffer(-radius, quad_segs=6))
        return self._pieces[radius]


class Judge:
    def __init__(self, trial, **options):
        self.sim = sim = Simulation(
            ground(trial), seed=trial, **{"tick_rate": TICK_RATE, **options}
        )
        self.crowd, self.goals, self.moves, added = gauntlet(sim, trial)
        self.oracle, self.verdict = Oracle(sim, added), Verdict(trial, str(Terms(trial)))
        self.radii, self.is_shared = self.crowd.radii, Terms(trial).goals == "shared"
        self._is_open = np.ones(len(self.crowd), bool)
        self._in_place = np.zeros(len(self.crowd), bool)

    def run(self):
        sim, counts = self.sim, self.verdict.counts
        for kind in ("arrived", "blocked", "unreachable"):
            sim.on(kind, self._judge)
        while self._is_open.any() and sim.time < LONGEST:
            sim.run(1)
        self.verdict.seconds = sim.time
        for _ in np.flatnonzero(self._is_open):
            self._fail("left under way")
        if sim.time > CHANGES_END or not Terms(self.verdict.trial).changes:
            sim.run(AT_REST)
            for _ in range(self._displaced()):
                self._fail("displaced")
        counts["possible"] = len(self.crowd) - counts["impossible"]
        return self.verdict

    def _judge(self, event):
        index = event.agent.entity - 1
        at, goal, radius = event.position, self.goals[index], self.radii[index]
        self._is_open[index] = False
        if event.kind == "arrived":
            self._in_place[index] = np.hypot(*(goal - at)) < IN_PLACE
            if self._in_place[index] or self._is_as_near_as_it_can_be(index, at):
                self.verdict.counts["arrived"] += 1
            else:
                self._fail("false arrived")
        elif not self.oracle.joins(at, goal, radius):
            self.verdict.counts["impossible"] += 1
        elif event.kind == "unreachable":
            self._fail("false unreachable")
        else:
            gaps = np.hypot(*(self.crowd.positions - at).T) - self.radii - radius
            is_crowded = np.partition(gaps, 1)[1] <= IN_THE_WAY
            is_true = is_crowded and "other agents" in self.moves[index].reason
            self._fail("jammed" if is_true else "false blocked")

    def _is_as_near_as_it_can_be(self, index, at):
        """Beside a goal that a new wall has come near, or in a huddle that reaches the goal."""
        goal, radius = self.goals[index], self.radii[index]
        if np.hypot(*(goal - at)) <= 2 * radius + 0.01 and self.oracle.near_a_wall(goal, radius):
            return True
        if not self.is_shared:
            return False
        positions, radii = self.crowd.positions, self.radii
        a, b = KDTree(positions).query_pairs(2 * radii.max() + IN_CONTACT, output_type="ndarray").T
        touch = np.hypot(*(positions[a] - positions[b]).T) <= radii[a] + radii[b] + IN_CONTACT
        graph = coo_matrix((np.ones(touch.sum()), (a[touch], b[touch])), (len(radii),) * 2)
        huddle = connected_components(graph, directed=False)[1]
        on_goal = np.hypot(*(positions - goal).T) <= radii + IN_CONTACT
        return huddle[index] in huddle[on_goal]

    def _displaced(self):
        """Those who got to a point of their own, and could be on it still, but are not."""
        is_off = np.hypot(*(self.crowd.positions - self.goals).T) > IN_PLACE
        strays = [] if self.is_shared else np.flatnonzero(self._in_place & is_off)
        at = self.crowd.positions
        return sum(self.oracle.joins(at[i], self.goals[i], self.radii[i]) for i in strays)

    def _fail(self, kind):
        self.verdict.counts[kind] += 1
        if self.verdict.first_failure is None:
            self.verdict.first_failure = self.sim.time
