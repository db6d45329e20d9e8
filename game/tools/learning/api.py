"""`learning_env`. Importing it needs neither PettingZoo nor Gymnasium."""

import os
from collections.abc import Callable
from inspect import iscoroutinefunction, isfunction
from typing import TYPE_CHECKING, Any

from footfall.components.errors import FootfallError, brief, whole
from footfall.game.runner import definitions
from footfall.game.runner.definitions import Scenario, take_overrides
from footfall.game.runner.finding import find_scenario
from footfall.game.runner.runs import RunSpec
from footfall.game.tools.learning.episodes import RENDER_MODES, Callback, Task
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
    optional = [it for it in (("observe", observe), ("done", done)) if it[1] is not None]
    for name, it in (("reward", reward), *optional):
        if not callable(it) or iscoroutinefunction(it) or call_error(it, (None, None), {}):
            raise FootfallError(f"{name} must be a function of (sim, group), not {brief(it)}")
    given: Any = definitions.scenario()(scenario) if isfunction(scenario) else scenario
    overrides = take_overrides(found := find_scenario(given), settings, "observation_bounds")
    bounds = overrides.pop("observation_bounds", None)
    spec = RunSpec(found, settings, **overrides)
    spec.level = spec.level.copy()  # for copies of the environment, whatever becomes of the user's
    team = read_name(learners, "the team of learners")
    ticks = whole(ticks_per_step, "ticks_per_step", least=1)
    return LearningEnv(Task(spec, team, reward, observe, done, ticks, bounds), render_mode)
