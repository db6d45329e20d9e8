"""One run of a scenario: driving, observing and rewarding learners, and checking those values."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from footfall.components import Body, Team
from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError, brief
from footfall.components.interrupts import call_user_code
from footfall.components.records import POINT, Array
from footfall.components.tables import ENTITIES, Rows
from footfall.components.travel import Reason
from footfall.game.handles.entity_sets import rows_of
from footfall.game.handles.groups import Group, group_of
from footfall.game.runner.runs import RunSpec
from footfall.game.simulation import Simulation, world_of
from footfall.systems.arguments import unknown
from footfall.systems.navigation.moves import MoveTable
from footfall.systems.spatial.raycast.lidar import fan_of
from footfall.systems.spatial.raycast.ray_caster import RayCaster

Callback: TypeAlias = Callable[[Simulation, Group], ArrayLike]
ObservationBounds: TypeAlias = tuple[Array, Array]  # clipping to them keeps the space true

RENDER_MODES = ("rgb_array",)
_SPEED = Body.speed.column
_NUMERIC = "biuf"  # kinds of dtype
_LARGEST_OBSERVATION = float(np.finfo(np.float32).max)
_RAYS, _RANGE = 16, 10.0  # of the default observation; m
_FAN = fan_of(_RAYS, _RANGE, 360.0)
_LEAST_TOP_SPEED = 10.0  # m/s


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


@dataclass(eq=False, init=False)  # so that a clone looks into it, as it does not into a handle
class Episode:
    """Sets a task up in a blank `sim`. Without `bounds`, it is the trial that finds them."""

    def __init__(self, task: Task, sim: Simulation, bounds: ObservationBounds | None) -> None:
        self.task, self._sim, self._world, self._bounds = task, sim, world_of(sim), bounds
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
        given, shape = self.task.observation_bounds, self.observations.shape[1:]
        if given is None:
            # Room for twice the top speed, as a push can add to it. The limit goes up by doubling,
            # so that seeds which give other speeds mostly give one space.
            top, fastest = _LEAST_TOP_SPEED, self._group.speeds.max()
            while top < 2 * fastest:
                top *= 2
            usual = [-top] * 2 + [0.0] * _RAYS, [top] * 2 + [_RANGE] * _RAYS
            given = usual if self.task.observe is None else (-np.inf, np.inf)
        try:
            low, high = (np.broadcast_to(np.asarray(each, np.float32), shape) for each in given)
        except (TypeError, ValueError):
            raise FootfallError(
                "observation_bounds must be (low, high), each a number or an array that fits the "
                f"shape {shape} of an observation, not {brief(given)}"
            ) from None
        if not (low < high).all():
            raise FootfallError(f"observation_bounds must have low below high, not {brief(given)}")
        return low.copy(), high.copy()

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
                sim.step(max(min(self.task.ticks_per_step, self.last_tick - sim.tick), 0))
            observations, rewards, endings = self._evaluate()
            if world.is_stopped:
                endings = [True] * len(endings)
            if True in endings:
                self._stop_finished(endings)
        return observations, rewards, endings

    def _find_learners(self) -> list[int]:
        if (team := self.task.team) not in (teams := self._teams()):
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
        index_of = {entity: index for index, entity in enumerate(entities)}
        return np.array([index_of.get(entity, -1) for entity in self._acting])

    def _rows_to_command(self) -> tuple[Array, Array | None]:
        self._world.command()
        return (rows := rows_of(self._group)), self._group_indices(rows)

    def _evaluate(self) -> tuple[Array, list[float], list[bool]]:
        """Observe, reward and end. One that was removed is done, with 0 and its old observation."""
        task, sim, group, rows = self.task, self._sim, self._group, rows_of(self._group)
        count, indices = len(rows), self._group_indices(rows)
        if not count:
            return self.observations.copy(), [0.0] * len(self._acting), [True] * len(self._acting)
        seen = self._observe(rows)
        rewards = _read_rewards(call_user_code(task.reward, sim, group), count)
        endings = [False] * count
        if task.done:
            endings = _read_terminations(call_user_code(task.done, sim, group), count)
        if indices is not None:
            seen = seen[indices]
            seen[indices < 0] = self.observations[indices < 0]
            rewards = [rewards[index] if index >= 0 else 0.0 for index in indices.tolist()]
            endings = [index < 0 or endings[index] for index in indices.tolist()]
        self.observations = seen
        return seen.copy(), rewards, endings

    def _observe(self, rows: Array) -> Array:
        bounds = self._bounds
        if (observe := self.task.observe) is not None:
            shape = None if bounds is None else bounds[0].shape
            given = call_user_code(observe, self._sim, self._group)
            seen = _read_observations(given, len(rows), shape)
        else:
            velocities = self._world.agents.bundle(_velocities).take(rows, 0)
            seen = np.concatenate((velocities, self._world.get(RayCaster).scan(rows, _FAN)), 1)
            seen = seen.astype(np.float32)
        if bounds is not None:  # `np.clip` takes several times as long on a few rows
            np.minimum(np.maximum(seen, bounds[0], out=seen), bounds[1], out=seen)
        return seen

    def _stop_finished(self, endings: list[bool]) -> None:
        rows, indices = self._rows_to_command()
        finished = np.flatnonzero(endings) if indices is None else indices[endings]
        self._world.get(MoveTable).cancel(rows[finished[finished >= 0]], Reason.STOPPED)
        self._acting = [each for each, ends in zip(self._acting, endings, strict=True) if not ends]
        self.observations = self.observations[np.logical_not(endings)]


def _velocities(agents: Rows) -> Array:
    return bodies_of(agents).velocity.view(np.float64).reshape(-1, 2)


def read_actions(actions: Any, acting: Sequence[str], known: Collection[str]) -> Array:
    """A point within the action space for each of `acting`. The others have finished."""
    if type(actions) is not dict and not isinstance(actions, Mapping):
        raise FootfallError(f"actions must be a dict by agent, not {brief(actions)}")
    if len(actions) != len(acting) or not all(map(actions.__contains__, acting)):
        if others := [name for name in actions if name not in known]:
            raise unknown("agent", others[0], acting)
        if idle := [name for name in acting if name not in actions]:
            raise FootfallError(f"there is no action for {idle[0]}; each of env.agents needs one")
    return np.array([_read_action(actions[name], name) for name in acting], POINT)


def _read_observations(given: Any, count: int, shape: tuple[int, ...] | None) -> Array:
    """What `observe` gave, as a fresh array. `shape` is one member's, once it is known."""
    rows = _read_numbers(given, "observe")
    if rows.shape[:1] != (count,) or not rows.size:
        raise _wrong_shape("observe", "a row", rows, count)
    rows = rows[:, None] if rows.ndim == 1 else rows
    if shape is not None and rows.shape[1:] != shape:
        raise FootfallError(
            f"observe gave rows of shape {rows.shape[1:]}, but the observation space has the "
            f"shape {shape} that it gave at first"
        )
    if np.count_nonzero(np.abs(rows) <= _LARGEST_OBSERVATION) < rows.size:
        raise FootfallError(f"observe must give numbers that are finite as float32: {brief(given)}")
    return rows.astype(np.float32, order="C")


def _read_rewards(given: Any, count: int) -> list[float]:
    rewards = list(map(float, _one_each(given, count, "reward")))
    if not all(map(math.isfinite, rewards)):
        raise FootfallError(f"reward must give finite numbers, not {brief(given)}")
    return rewards


def _read_terminations(given: Any, count: int) -> list[bool]:
    values = _one_each(given, count, "done")
    if not {0, 1}.issuperset(values):
        raise FootfallError(f"done must give True or False for each member, not {brief(given)}")
    return list(map(bool, values))


def _read_action(action: Any, name: str) -> complex:
    """An action, clipped to its space. In plain Python, since numpy is slower on two numbers."""
    pair = action if type(action) is np.ndarray else _as_numbers(action)
    if pair is not None and pair.shape == (2,) and pair.dtype.kind in _NUMERIC:
        x, y = pair.tolist()
        if -1.0 <= x <= 1.0 and -1.0 <= y <= 1.0:
            return complex(x, y)
        if math.isfinite(x) and math.isfinite(y):
            return complex(min(max(x, -1.0), 1.0), min(max(y, -1.0), 1.0))
    raise FootfallError(f"the action of {name} must be two finite numbers, not {brief(action)}")


def _one_each(given: Any, count: int, whose: str) -> list[Any]:
    """A value for each member, from the callback `whose`. A single one serves for all."""
    values = _read_numbers(given, whose)
    if values.ndim == 0:
        return [values.item()] * count
    if values.shape not in ((count,), (count, 1)):
        raise _wrong_shape(whose, "one value", values, count)
    listed: list[Any] = values.ravel().tolist()
    return listed


def _read_numbers(given: Any, whose: str) -> Array:
    if (values := _as_numbers(given)) is None:
        raise FootfallError(f"{whose} must give an array of numbers, not {brief(given)}")
    return values


def _as_numbers(given: Any) -> Array | None:
    try:
        values = np.asarray(given)
    except (TypeError, ValueError):
        return None
    return values if values.dtype.kind in _NUMERIC else None


def _wrong_shape(whose: str, wanted: str, values: Array, count: int) -> FootfallError:
    return FootfallError(
        f"{whose} must give {wanted} for each of the group's {count} members, "
        f"not an array of shape {values.shape}"
    )
