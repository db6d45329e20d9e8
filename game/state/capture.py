"""Snapshots in memory."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from footfall.components.errors import FootfallError, brief
from footfall.components.store import Image
from footfall.systems.arguments import read_choice
from footfall.game.world import World
from footfall.game.esper_sync import ComponentMap
from footfall.game.handles.agents import Agent
from footfall.game.handles.handle_cache import HandleCache, RemovedAgent
from footfall.game.scripts.scheduler import ScriptCall
from footfall.game.state.objects import Kept, keep, put_back
from footfall.systems.spatial.obstacles import Obstacles


class ScriptPolicy(StrEnum):
    DROP = "drop"
    RESTART = "restart"


@dataclass(frozen=True, eq=False, repr=False)
class SavedState:
    """What `Simulation.snapshot` gives. It can be restored many times."""

    _world: World
    _image: Image
    _rng: Any
    _cast: ComponentMap
    _scripts: list[ScriptCall] = field(default_factory=list)
    _kept: Kept = field(default_factory=lambda: Kept([], []))
    _remains: dict[int, RemovedAgent] = field(default_factory=dict)
    _obstacles: Obstacles | None = None  # only to save indexing them again

    def __repr__(self) -> str:
        return f"<SavedState at tick {self._image.states['clock']['tick']}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "SavedState":
        return self


def scripts_to_keep(world: World, policy: str | None) -> list[ScriptCall]:
    chosen = None if policy is None else read_choice(policy, ScriptPolicy, "scripts= value")
    world.store.check_is_whole()
    world.refresh()
    scripts = [] if chosen == ScriptPolicy.DROP else world.scheduler.running()
    for script in scripts:
        if chosen is None:
            raise FootfallError(
                f"the script {script._label} is running, and cannot be copied; "
                'pass scripts="drop" or scripts="restart"'
            )
        if not callable(script._recipe.function):
            raise FootfallError(
                f"the script {script._label} cannot be restarted, since it is a scenario's own "
                'function or was given as a coroutine; pass scripts="drop", or move its work '
                "into a function for `sim.start`"
            )
    return [script._recipe for script in scripts]


def take(directory: HandleCache[Agent], policy: str | None) -> SavedState:
    scripts = scripts_to_keep(directory.world, policy)
    return replace(bare_state(directory), _scripts=scripts, _kept=keep(directory.world))


def restore(directory: HandleCache[Agent], state: SavedState) -> None:
    world = directory.world
    if not isinstance(state, SavedState) or state._world is not world:
        raise FootfallError(f"restore takes a snapshot of this simulation, not {brief(state)}")
    world.command()
    if world.is_ticking:
        raise FootfallError(
            "a simulation cannot be restored during its own tick; "
            "call sim.stop(), and restore it once `step` or `run` has returned"
        )
    with world.esper:
        world.scheduler.end_all()
    world.refresh()
    reinstate(directory, state, put_back(world, state._kept, state._cast))
    for recipe in state._scripts:
        world.scheduler.start(recipe)


def reinstate(directory: HandleCache[Agent], state: SavedState, cast: ComponentMap) -> None:
    world = directory.world
    changed = world.esper_sync.differences(cast)
    with directory.rewinding(changed, state._remains), world.move_table.rewinding():
        world.esper_sync.let_go(changed)
        world.store.reinstate(state._image)
        world.esper_sync.take_back(cast, changed)
    world.rng.bit_generator.state = state._rng
    world.space.obstacles.reindex(state._obstacles)
    world.crowds.invalidate()
    world.events.take_stock()
    world.forget_unfinished_calls()


def bare_state(directory: HandleCache[Agent]) -> SavedState:
    """Without scripts, or the attributes of users' components."""
    world = directory.world
    image, rng, cast = (
        world.store.image(),
        world.rng.bit_generator.state,
        world.esper_sync.cast(),
    )
    remains, obstacles = directory.just_left.copy(), world.space.obstacles.index()
    return SavedState(world, image, rng, cast, _remains=remains, _obstacles=obstacles)
