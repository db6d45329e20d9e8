"""Checks and converts what passes between a policy and the world."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from footfall.components.errors import FootfallError, brief
from footfall.components.records import POINT, Array
from footfall.systems.arguments import unknown

_NUMERIC = "biuf"  # kinds of dtype
_LARGEST_OBSERVATION = float(np.finfo(np.float32).max)


def read_actions(actions: Any, acting: Sequence[str], known: Collection[str]) -> Array:
    """A point within the action space for each of `acting`. The others have finished."""
    if type(actions) is not dict and not isinstance(actions, Mapping):
        raise FootfallError(f"actions must be a dict by agent, not {brief(actions)}")
    if len(actions) != len(acting) or not all(map(actions.__contains__, acting)):
        _check_names(actions, acting, known)
    return np.array([_read_action(actions[name], name) for name in acting], POINT)


def read_observations(given: Any, count: int, shape: tuple[int, ...] | None) -> Array:
    """A fresh array. `shape` is that of one member's, once it is known."""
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


def _check_names(actions: Mapping[Any, Any], acting: Sequence[str], known: Collection[str]) -> None:
    for name in actions:
        if name not in known:
            raise unknown("agent", name, acting)
    for name in acting:
        if name not in actions:
            raise FootfallError(f"there is no action for {name}; each of env.agents needs one")


def _read_action(action: Any, name: str) -> complex:
    """In plain Python, since numpy is slower on two numbers."""
    pair = action if type(action) is np.ndarray else _as_numbers(action)
    if pair is not None and pair.shape == (2,) and pair.dtype.kind in _NUMERIC:
        x, y = pair.tolist()
        if -1.0 <= x <= 1.0 and -1.0 <= y <= 1.0:
            return complex(x, y)
        if math.isfinite(x) and math.isfinite(y):
            return complex(min(max(x, -1.0), 1.0), min(max(y, -1.0), 1.0))
    raise FootfallError(f"the action of {name} must be two finite numbers, not {brief(action)}")


def _one_each(given: Any, count: int, whose: str) -> list[Any]:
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
