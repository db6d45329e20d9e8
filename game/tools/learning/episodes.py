"""One run of a scenario, in which the learners are driven. They are known by number."""

from typing import Any, NamedTuple

import numpy as np

from footfall.components import Body, Team
from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError
from footfall.components.interrupts import call_user_code
from footfall.components.records import Array
from footfall.components.tables import ENTITIES, Rows
from footfall.components.travel import Reason
from footfall.game.handles.groups import group_of, rows_of
from footfall.game.runner.results import jsonable
from footfall.game.scripts.expectations import ExpectationChecker, Verdict
from footfall.game.simulation import Simulation, world_of
from footfall.game.tools.learning.bounds import (
    RANGE,
    RAYS,
    ObservationBounds,
    default_bounds,
    read_bounds,
)
from footfall.game.tools.learning.conversions import (
    read_observations,
    read_rewards,
    read_terminations,
)
from footfall.game.tools.learning.tasks import Task
from footfall.systems.arguments import unknown
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.probing.ray_caster import RayCaster
from footfall.systems.probing.ray_fan import fan_of

_FAN = fan_of(RAYS, RANGE, 360.0)
_SPEED = Body.speed.column


class StepOutcome(NamedTuple):
    """Of a step, for each learner that acted in it."""

    observations: Array
    rewards: list[float]
    terminations: list[bool]
    is_out_of_time: bool


class Episode:
    def __init__(self, task: Task, sim: Simulation, bounds: ObservationBounds | None) -> None:
        """`sim` is blank. Without `bounds`, this is the trial that is to find them."""
        self._task, self._sim, self._world, self._bounds = task, sim, world_of(sim), bounds
        self._last_tick = round(task.seconds * sim.tick_rate)
        with self._world.esper:
            task.scenario.set_up(sim, task.values)
            self._entities, rows = self._find_learners()
            self._group = group_of(self._world, rows)
            self._acting = list(range(len(rows)))
            self.observations = self._observe(rows)  # the latest, of those that were acting

    def __len__(self) -> int:
        return len(self._entities)

    def find_bounds(self) -> ObservationBounds:
        """Nothing can be known of the range of a user's `observe`, unless they say."""
        given = self._task.observation_bounds
        if given is None and self._task.observe is None:
            given = default_bounds(self._group.speeds.max())
        elif given is None:
            given = -np.inf, np.inf
        return read_bounds(given, self.observations.shape[1:])

    def step(self, throttles: Array) -> StepOutcome:
        """`throttles` are the velocities of those still acting, as shares of their speeds."""
        sim, world = self._sim, self._world
        with world.esper:
            self._drive(throttles)
            if not world_of(sim).is_stopped:
                sim.step(max(min(self._task.ticks_per_step, self._last_tick - sim.tick), 0))
            observations, rewards, endings = self._evaluate()
            if world_of(sim).is_stopped:
                endings = [True] * len(endings)
            if True in endings:
                self._stop_finished(endings)
        return StepOutcome(observations, rewards, endings, sim.tick >= self._last_tick)

    def report(self) -> dict[str, Any]:
        """For the end. If it was cut short, open expectations stay undecided."""
        sim = self._sim
        if world_of(sim).is_stopped or sim.tick >= round(self._task.own_seconds * sim.tick_rate):
            world_of(sim).get(ExpectationChecker).close()
        with self._world.esper:
            metrics = {
                name: call_user_code(it) if callable(it) else it for name, it in sim.metrics.items()
            }
        has_passed = all(
            each.verdict != Verdict.FAILED for each in world_of(sim).get(ExpectationChecker).all
        )
        return {"metrics": jsonable(metrics), "passed": has_passed}

    def _find_learners(self) -> tuple[list[int], Array]:
        team, teams = self._task.team, self._teams()
        if team not in teams:
            self._sim.step()  # since scripts and sources spawn nobody before the first tick
            teams = self._teams()
        if team not in teams:
            problem = unknown("team", team, sorted(teams))
            raise FootfallError(f"{problem}. The scenario has to spawn agents with Team({team!r})")
        row_of = self._world.agents.row_of
        return teams[team], np.array([row_of[entity] for entity in teams[team]], np.int64)

    def _teams(self) -> dict[str, list[int]]:
        world = self._world
        teams: dict[str, list[int]] = {}
        world.refresh()
        for entity in world.esper.holders().get(Team, ()):
            name = getattr(world.components_of(entity)[Team], "name", None)
            if isinstance(name, str) and entity in world.agents.row_of:
                teams.setdefault(name, []).append(entity)
        return teams

    def _group_indices(self, rows: Array) -> Array | None:
        """Where each acting learner is in the group, or -1. None if the two are the same."""
        if len(rows) == len(self._acting) == len(self._entities):
            return None
        entities = self._world.agents[ENTITIES][rows].tolist()
        index_of = dict(zip(entities, range(len(rows)), strict=True))
        return np.array([index_of.get(self._entities[each], -1) for each in self._acting])

    def _rows_to_command(self) -> Array:
        self._world.command()
        return rows_of(self._group)

    def _drive(self, throttles: Array) -> None:
        rows = self._rows_to_command()
        if (indices := self._group_indices(rows)) is not None:
            rows, throttles = rows[indices[indices >= 0]], throttles[indices >= 0]
        speeds = self._world.agents.column(_SPEED)[rows]
        self._world.get(MoveTable).drive_within_limits(rows, throttles * speeds)

    def _evaluate(self) -> tuple[Array, list[float], list[bool]]:
        """One that has been removed is done, with no reward and the observation that it had."""
        task, sim, group, rows = self._task, self._sim, self._group, rows_of(self._group)
        count, indices = len(rows), self._group_indices(rows)
        if not count:
            return self.observations.copy(), [0.0] * len(self._acting), [True] * len(self._acting)
        seen = self._observe(rows)
        rewards = read_rewards(call_user_code(task.reward, sim, group), count)
        endings = [False] * count
        if task.done:
            endings = read_terminations(call_user_code(task.done, sim, group), count)
        if indices is not None:
            seen = seen[indices]
            seen[indices < 0] = self.observations[indices < 0]
            rewards = [rewards[index] if index >= 0 else 0.0 for index in indices.tolist()]
            endings = [index < 0 or endings[index] for index in indices.tolist()]
        self.observations = seen
        return seen.copy(), rewards, endings

    def _observe(self, rows: Array) -> Array:
        bounds = self._bounds
        if (observe := self._task.observe) is not None:
            shape = None if bounds is None else bounds.low.shape
            given = call_user_code(observe, self._sim, self._group)
            seen = read_observations(given, len(rows), shape)
        else:
            velocities = self._world.agents.bundle(_velocities).take(rows, 0)
            seen = np.concatenate((velocities, self._world.get(RayCaster).scan(rows, _FAN)), 1)
            seen = seen.astype(np.float32)
        return seen if bounds is None else bounds.clip(seen)

    def _stop_finished(self, endings: list[bool]) -> None:
        rows = self._rows_to_command()
        indices = self._group_indices(rows)
        finished = np.flatnonzero(endings) if indices is None else indices[endings]
        self._world.get(MoveTable).cancel(rows[finished[finished >= 0]], Reason.STOPPED)
        self._acting = [each for each, ends in zip(self._acting, endings, strict=True) if not ends]
        self.observations = self.observations[np.logical_not(endings)]


def _velocities(agents: Rows) -> Array:
    return bodies_of(agents).velocity.view(np.float64).reshape(-1, 2)
