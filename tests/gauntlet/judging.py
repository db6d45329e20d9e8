"""Runs a trial, and holds each status against what shapely and SciPy make of the world."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from footfall.game import Simulation
from tests.gauntlet.edits import CHANGES_END
from tests.gauntlet.oracle import Oracle, Walker
from tests.gauntlet.trials import LONGEST, TICK_RATE, Terms, gauntlet, ground

IN_CONTACT, IN_THE_WAY = 0.5, 1.0  # m between the rims of bodies in one huddle, or in one jam
AT_REST = 20.0  # s after the last move ends, by when everyone should be back in place
IN_PLACE = 0.3  # m
NEWCOMER = Walker(0.3)
ROOM_EACH = 1.0  # m² of the ground round a source, below which it may be too full to step off
FAILURES = [
    "jammed",  # it truly was blocked by others, but the oracle had a way for it
    "displaced",  # it truly arrived, made way, and did not get back
    "never made",  # by a source that had room round it
    "stranded",  # made where it has no way, by a source of which another part has one
    "left under way",
    "false arrived",
    "false blocked",
    "false unreachable",
    "false reason",  # it names a door that does not stop it, or leaves out those that do
]


@dataclass
class Verdict:
    trial: int
    terms: str
    seconds: float = 0.0
    counts: Counter = field(default_factory=Counter)
    first_failure: float | None = None  # s
    first_to_fail: int | None = None  # an entity

    @property
    def command(self):
        return (
            "python -m footfall.game watch tests/gauntlet/trials.py "
            f"--set trial={self.trial} --seed {self.trial} --at {self.first_failure:.2f}"
        )


class Judge:
    def __init__(self, trial, **options):
        self.sim = sim = Simulation(
            ground(trial), seed=trial, **{"tick_rate": TICK_RATE, **options}
        )
        self.terms, self.trial, self.everyone = Terms(trial), gauntlet(sim, trial), sim.group()
        self.oracle, self.verdict = Oracle(self.trial.ledger), Verdict(trial, str(self.terms))
        self._ended, self._in_place = set(), []

    def run(self):
        sim, counts = self.sim, self.verdict.counts
        for kind in ("arrived", "blocked", "unreachable"):
            sim.on(kind, self._judge)
        has_script = self.terms.changes or {"building", "tanks"} & set(self.terms.extras)
        last_busy, size = CHANGES_END if has_script else 0.0, len(self.everyone)
        while sim.time < min(last_busy + AT_REST, LONGEST):
            sim.run(1)
            if "moving" in self.everyone.statuses or size != len(self.everyone):
                last_busy, size = max(last_busy, sim.time), len(self.everyone)
        self.verdict.seconds = sim.time
        for entity in sorted(self.trial.goals.keys() - self._ended):
            self._judge_unfinished(sim.agent(entity))
        for agent in filter(self._is_displaced, self._in_place):
            self._fail("displaced", agent)
        counts["possible"] = len(self.trial.goals) - counts["impossible"]
        for supply in filter(self._has_room_round, self.trial.supplies):
            for _ in range(supply.count - supply.source.spawned):
                counts["possible"] += 1
                self._fail("never made", supply.source)
        return self.verdict

    def _judge(self, event):
        agent, counts = event.agent, self.verdict.counts
        if agent.entity not in self.trial.goals:  # a newcomer whose script has yet to run
            self.trial.goals[agent.entity] = self.trial.supplies[int(agent.name)].goal
        at, goal, walker = event.position, self.trial.goals[agent.entity], self._walker(agent)
        self._ended.add(agent.entity)
        if event.kind == "arrived":
            if is_in_place := math.dist(at, goal) < IN_PLACE:
                self._in_place.append(agent)
            if is_in_place or self._is_as_near_as_it_can_be(agent, goal):
                counts["arrived"] += 1
            else:
                self._fail("false arrived", agent)
        elif event.kind == "unreachable":
            if self.oracle.joins(at, goal, walker):
                self._fail("false unreachable", agent)
            else:
                counts["impossible"] += 1
                self._check_doors_named(agent, goal)
        elif not self.oracle.joins(at, goal, walker, parked=self._parked(agent)):
            counts["impossible"] += 1
        else:
            crowd = self.everyone
            gaps = np.hypot(*(crowd.positions - at).T) - crowd.radii - walker.radius
            near = (gaps <= IN_THE_WAY) & (crowd.entities != agent.entity)
            is_by_others = near.any() and "other agents" in agent.move.reason
            is_by_a_tank = math.inf in crowd.masses[near] and "will not move" in agent.move.reason
            self._fail("jammed" if is_by_others or is_by_a_tank else "false blocked", agent)

    def _judge_unfinished(self, agent):
        """Only a source's people may be left waiting, and only with no way."""
        goal, supplies = self.trial.goals[agent.entity], self.trial.supplies
        is_waiting = agent.name in map(str, range(len(supplies))) and agent.move.status == "waiting"
        if not is_waiting or self.oracle.joins(agent.position, goal, NEWCOMER):
            self._fail("left under way", agent)
            return
        is_as_it_began = not (self.terms.changes or "building" in self.terms.extras)
        if is_as_it_began and self.oracle.joins(supplies[int(agent.name)].place, goal, NEWCOMER):
            self._fail("stranded", agent)
        else:
            self.verdict.counts["impossible"] += 1

    def _check_doors_named(self, agent, goal):
        named, doors = re.findall("'(.+?)'", agent.move.reason), self.trial.ledger.doors
        at, walker = agent.position, self._walker(agent)
        if named:  # a body a little slimmer surely has a way once they are open
            is_true = all(name in doors and doors[name].stops(walker.has_key) for name in named)
            slim = walker._replace(radius=0.9 * walker.radius)
            is_true &= self.oracle.joins(
                at, shapely.Point(goal).buffer(2 * walker.radius), slim, named
            )
        else:
            fits = self.oracle.fits(shapely.Point(goal), walker)
            is_true = not (fits and self.oracle.joins(at, goal, walker, doors))
        if not is_true:
            self._fail("false reason", agent)

    def _is_as_near_as_it_can_be(self, agent, goal):
        """Beside a goal that a new wall has come near, or in a huddle at a shared goal."""
        is_beside = math.dist(agent.position, goal) <= 2 * agent.radius + 0.01
        if is_beside and not self.oracle.fits(shapely.Point(goal), self._walker(agent)):
            return True
        if not self._is_shared(agent):
            return False
        crowd = self.everyone
        positions, radii = crowd.positions, crowd.radii
        # Nobody can squeeze by a tank, so any gap beside one that is too narrow counts as closed.
        gaps = np.where(crowd.masses == math.inf, max(2 * agent.radius, IN_CONTACT), IN_CONTACT)
        a, b = KDTree(positions).query_pairs(2 * radii.max() + gaps.max(), output_type="ndarray").T
        reach = radii[a] + radii[b] + np.maximum(gaps[a], gaps[b])
        touch = np.hypot(*(positions[a] - positions[b]).T) <= reach
        graph = coo_matrix((np.ones(touch.sum()), (a[touch], b[touch])), (len(radii),) * 2)
        huddle = connected_components(graph, directed=False)[1]
        on_goal = np.hypot(*(positions - goal).T) <= radii + gaps
        return huddle[crowd.entities == agent.entity][0] in huddle[on_goal]

    def _is_shared(self, agent):
        """Whether another's goal is too near for both bodies to stand on their own."""
        crowd, goals = self.everyone, self.trial.goals
        theirs = np.array(
            [goals.get(entity, (math.inf,) * 2) for entity in crowd.entities.tolist()]
        )
        return np.sum(np.hypot(*(theirs - goals[agent.entity]).T) < crowd.radii + agent.radius) > 1

    def _is_displaced(self, agent):
        """Whether one who got to a point of its own could be on it still, but is not."""
        goal = self.trial.goals[agent.entity]
        if math.dist(agent.position, goal) <= IN_PLACE or self._is_shared(agent):
            return False
        places = [supply.place for supply in self.trial.supplies]
        if shapely.dwithin(places, shapely.Point(goal), agent.radius + IN_THE_WAY).any():
            return False  # it may have had to step off a source
        if shapely.dwithin(self.trial.ledger.ever_solid, shapely.Point(goal), agent.radius).any():
            return False  # its place is as near as it could get while that was there
        return self.oracle.joins(agent.position, goal, self._walker(agent), (), self._parked(agent))

    def _has_room_round(self, supply):
        """Whether some part of a source is on ground that has room for all who could be there."""
        pieces = self.oracle.room_for(NEWCOMER, (), self._parked())
        pieces = pieces[shapely.intersects(pieces, supply.place)]
        at = shapely.points(self.everyone.positions)
        return any(
            piece.area > ROOM_EACH * (1 + shapely.dwithin(piece, at, IN_PLACE).sum())
            for piece in pieces
        )

    def _parked(self, but=None):
        """The x, y and radius of each tank that has no move under way."""
        crowd = self.everyone
        is_parked = (crowd.masses == math.inf) & (crowd.statuses != "moving")
        is_parked &= crowd.entities != (but.entity if but else 0)
        return np.column_stack([crowd.positions, crowd.radii])[is_parked]

    def _walker(self, agent):
        return Walker(agent.radius, agent.entity in self.trial.key_holders)

    def _fail(self, kind, whose):
        self.verdict.counts[kind] += 1
        if self.verdict.first_failure is None:
            self.verdict.first_failure, self.verdict.first_to_fail = self.sim.time, whose.entity
