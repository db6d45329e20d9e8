"""The way in to learning. Importing it needs neither PettingZoo nor Gymnasium."""

import inspect
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from footfall.components.errors import FootfallError, brief, number, whole
from footfall.game.runner import definitions
from footfall.game.runner.definitions import Scenario, take_overrides
from footfall.game.runner.finding import find_scenario
from footfall.game.runner.parameters import resolve_parameters
from footfall.game.tools.learning.tasks import RENDER_MODES, Callback, Task
from footfall.systems.arguments import call_error, read_name, unknown

if TYPE_CHECKING:
    from footfall.game.tools.learning.environment import LearningEnv


def learning_env(
    scenario: Scenario | Callable[..., Any] | str | os.PathLike[str],
    /,
    learners: str,
    reward: Callback,
    observe: Callback | None = None,
    done: Callback | None = None,
    ticks_per_step: int = 4,
    *,
    render_mode: str | None = None,
    **settings: Any,
) -> "LearningEnv":
    """A PettingZoo `ParallelEnv`, in which actions drive the team named `learners`.

    `reward`, `observe` and `done` take `(sim, group)`, and give a row for each member. `settings`
    are the scenario's parameters, or `level`, `seconds`, `observation_bounds` or any `Simulation`
    option.
    """
    try:
        from footfall.game.tools.learning.environment import LearningEnv
    except ImportError as error:
        raise FootfallError(
            f"learning needs PettingZoo and Gymnasium ({error}): pip install 'footfall[learn]'"
        ) from None
    if render_mode not in (None, *RENDER_MODES):
        raise unknown("render_mode", render_mode, RENDER_MODES)
    _check_callback("reward", reward)
    for name, callback in (("observe", observe), ("done", done)):
        if callback is not None:
            _check_callback(name, callback)
    found = _as_scenario(scenario)
    is_parameter = "observation_bounds" in found.parameters
    bounds = None if is_parameter else settings.pop("observation_bounds", None)
    options = {name: it for name, it in take_overrides(found, settings).items() if it is not None}
    values = resolve_parameters(found.parameters, settings)
    length = found.length(values)
    task = Task(
        scenario=found,
        values=values,
        level=found.make_level(values, options.pop("level", None)).copy(),
        seconds=number(options.pop("seconds", length), "seconds", least=0),
        own_seconds=length,
        options={**found.options, **options},
        team=read_name(learners, "the team of learners"),
        reward=reward,
        observe=observe,
        observation_bounds=bounds,
        done=done,
        ticks_per_step=whole(ticks_per_step, "ticks_per_step", least=1),
    )
    return LearningEnv(task, render_mode)


def _as_scenario(given: Any) -> Scenario:
    return definitions.scenario()(given) if inspect.isfunction(given) else find_scenario(given)


def _check_callback(name: str, callback: Any) -> None:
    is_plain = callable(callback) and not inspect.iscoroutinefunction(callback)
    if not is_plain or call_error(callback, (None, None), {}):
        raise FootfallError(f"{name} must be a function of (sim, group), not {brief(callback)}")
