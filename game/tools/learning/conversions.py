"""Checks and converts actions, observations, their bounds, rewards and terminations."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from footfall.components.errors import FootfallError, brief
from footfall.components.records import POINT, Array
from footfall.systems.arguments import unknown

_NUMERIC = "biuf"  # kinds of dtype
_LARGEST_OBSERVATION = float(np.finfo(np.float32).max)
RAYS, RANGE = 16, 10.0  # of the default observation; m
_LEAST_TOP_SPEED = 10.0  # m/s


class ObservationBounds(NamedTuple):
    """The range that observations are clipped to, so that their space is true."""

    low: Array
    high: Array

    def clip(self, rows: Array) -> Array:
        """Clip in place. `np.clip` takes several times as long on a few rows."""
        clipped: Array = np.minimum(np.maximum(rows, self.low, out=rows), self.high, out=rows)
        return clipped


def default_bounds(fastest: float) -> tuple[list[float], list[float]]:
    """The default observation's, with room for twice the top speed, as a push can add to it.

    The limit goes up by doubling, so that seeds which give other speeds mostly give one space.
    """
    top = _LEAST_TOP_SPEED
    while top < 2 * fastest:
        top *= 2
    return [-top] * 2 + [0.0] * RAYS, [top] * 2 + [RANGE] * RAYS


def read_bounds(given: Any, shape: tuple[int, ...]) -> ObservationBounds:
    try:
        low, high = (np.broadcast_to(np.asarray(each, np.float32), shape) for each in given)
    except (TypeError, ValueError):
        raise FootfallError(
            "observation_bounds must be (low, high), each a number or an array that fits the "
            f"shape {shape} of an observation, not {brief(given)}"
        ) from None
    if not (low < high).all():
        raise FootfallError(f"observation_bounds must have low below high, not {brief(given)}")
    return ObservationBounds(low.copy(), high.copy())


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


def read_observations(given: Any, count: int, shape: tuple[int, ...] | None) -> Array:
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


def read_rewards(given: Any, count: int) -> list[float]:
    rewards = list(map(float, _one_each(given, count, "reward")))
    if not all(map(math.isfinite, rewards)):
        raise FootfallError(f"reward must give finite numbers, not {brief(given)}")
    return rewards


def read_terminations(given: Any, count: int) -> list[bool]:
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
