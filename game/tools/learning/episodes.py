"""One run of a scenario, in which the learners are driven, observed and rewarded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from footfall.components import Body, Team
from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError
from footfall.components.interrupts import call_user_code
from footfall.components.records import Array
from footfall.components.tables import ENTITIES, Rows
from footfall.components.travel import Reason
from footfall.game.handles.groups import Group, group_of, rows_of
from footfall.game.runner.runs import RunSpec
from footfall.game.simulation import Simulation, world_of
from footfall.game.tools.learning import conversions
from footfall.game.tools.learning.conversions import ObservationBounds
from footfall.systems.arguments import unknown
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.spatial.raycast.lidar import fan_of
from footfall.systems.spatial.raycast.ray_caster import RayCaster

Callback: TypeAlias = Callable[[Simulation, Group], ArrayLike]

RENDER_MODES = ("rgb_array",)
_FAN = fan_of(conversions.RAYS, conversions.RANGE, 360.0)
_SPEED = Body.speed.column


@dataclass(frozen=True, eq=False)
class Task:
    """What is to be learned: all that `learning_env` was given."""

    spec: RunSpec
    team: str
    reward: Callback
    observe: Callback | None
    done: Callback | None
    ticks_per_step: int
    observation_bounds: Any  # checked once the shape of an observation is known


class Episode:
    """Sets a task up in a blank `sim`. Without `bounds`, it is the trial that finds them."""

    def __init__(self, task: Task, sim: Simulation, bounds: ObservationBounds | None) -> None:
        self._task, self._sim, self._world, self._bounds = task, sim, world_of(sim), bounds
        self.last_tick = round(task.spec.seconds * sim.tick_rate)
        with self._world.esper:
            task.spec.scenario.set_up(sim, task.spec.values)
            self.entities = self._find_learners()
            rows = np.array([self._world.agents.row_of[it] for it in self.entities], np.int64)
            self._group = group_of(self._world, rows)
            self._acting = self.entities  # those that have not finished
            self.observations = self._observe(rows)  # the latest, of those that were acting

    def find_bounds(self) -> ObservationBounds:
        """The observations' range. That of a user's `observe` is endless, unless they give it."""
        if (given := self._task.observation_bounds) is None:
            usual = conversions.default_bounds(self._group.speeds.max())
            given = usual if self._task.observe is None else (-np.inf, np.inf)
        return conversions.read_bounds(given, self.observations.shape[1:])

    def step(self, throttles: Array) -> tuple[Array, list[float], list[bool]]:
        """Drive those still acting, and give their observations, rewards and terminations.

        `throttles` are their velocities, as shares of their speeds.
        """
        sim, world = self._sim, self._world
        with world.esper:
            rows, indices = self._rows_to_command()
            if indices is not None:
                rows, throttles = rows[indices[indices >= 0]], throttles[indices >= 0]
            velocities = throttles * world.agents.column(_SPEED)[rows]
            world.get(MoveTable).drive_within_limits(rows, velocities)
            if not world.is_stopped:
                sim.step(max(min(self._task.ticks_per_step, self.last_tick - sim.tick), 0))
            observations, rewards, endings = self._evaluate()
            if world.is_stopped:
                endings = [True] * len(endings)
            if True in endings:
                self._stop_finished(endings)
        return observations, rewards, endings

    def _find_learners(self) -> list[int]:
        if (team := self._task.team) not in (teams := self._teams()):
            self._sim.step()  # since scripts and sources spawn nobody before the first tick
            teams = self._teams()
        if team not in teams:
            problem = unknown("team", team, sorted(teams))
            raise FootfallError(f"{problem}. The scenario has to spawn agents with Team({team!r})")
        return teams[team]

    def _teams(self) -> dict[str, list[int]]:
        world, teams = self._world, dict[str, list[int]]()
        world.refresh()
        for entity in world.esper.holders().get(Team, ()):
            name = getattr(world.components_of(entity)[Team], "name", None)
            if isinstance(name, str) and entity in world.agents.row_of:
                teams.setdefault(name, []).append(entity)
        return teams

    def _group_indices(self, rows: Array) -> Array | None:
        """Where each acting learner is in the group, or -1. None if the two are the same."""
        if len(rows) == len(self._acting) == len(self.entities):
            return None
        entities = self._world.agents[ENTITIES][rows].tolist()
        index_of = dict(zip(entities, range(len(rows)), strict=True))
        return np.array([index_of.get(entity, -1) for entity in self._acting])

    def _rows_to_command(self) -> tuple[Array, Array | None]:
        self._world.command()
        return (rows := rows_of(self._group)), self._group_indices(rows)

    def _evaluate(self) -> tuple[Array, list[float], list[bool]]:
        """Observe, reward and end. One that was removed is done, with 0 and its old observation."""
        task, sim, group, rows = self._task, self._sim, self._group, rows_of(self._group)
        count, indices = len(rows), self._group_indices(rows)
        if not count:
            return self.observations.copy(), [0.0] * len(self._acting), [True] * len(self._acting)
        seen = self._observe(rows)
        rewards = conversions.read_rewards(call_user_code(task.reward, sim, group), count)
        endings = [False] * count
        if task.done:
            endings = conversions.read_terminations(call_user_code(task.done, sim, group), count)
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
            seen = conversions.read_observations(given, len(rows), shape)
        else:
            velocities = self._world.agents.bundle(_velocities).take(rows, 0)
            seen = np.concatenate((velocities, self._world.get(RayCaster).scan(rows, _FAN)), 1)
            seen = seen.astype(np.float32)
        return seen if bounds is None else bounds.clip(seen)

    def _stop_finished(self, endings: list[bool]) -> None:
        rows, indices = self._rows_to_command()
        finished = np.flatnonzero(endings) if indices is None else indices[endings]
        self._world.get(MoveTable).cancel(rows[finished[finished >= 0]], Reason.STOPPED)
        self._acting = [each for each, ends in zip(self._acting, endings, strict=True) if not ends]
        self.observations = self.observations[np.logical_not(endings)]


def _velocities(agents: Rows) -> Array:
    return bodies_of(agents).velocity.view(np.float64).reshape(-1, 2)
