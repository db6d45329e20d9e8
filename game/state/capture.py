"""The one capture and the one restore. Snapshots, clones, files and resets are built on them."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from footfall.components.errors import FootfallError, brief
from footfall.components.store import StoreImage
from footfall.game.esper_sync import ComponentMap
from footfall.game.scripts.scheduler import Scheduler, ScriptCall
from footfall.game.state.objects import Objects, keep_objects, put_back
from footfall.game.world import World
from footfall.systems.schedule import Clock


@dataclass(frozen=True, eq=False, repr=False)
class SavedState:
    """What `Simulation.snapshot` gives. It can be restored many times."""

    _world: World
    _store: StoreImage
    _rng: Any
    _components: ComponentMap
    # Users' objects may hold handles, so they are made only once the entities are back.
    _make_objects: Callable[[], Objects]

    def __repr__(self) -> str:
        return f"<SavedState at tick {self._store.resources[Clock]['tick']}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "SavedState":
        return self


def begin_capture(world: World, policy: str | None) -> list[ScriptCall]:
    """Check that a state can be taken now, and give the scripts that it is to restart."""
    world.store.check_is_whole()
    world.refresh()
    return world.get(Scheduler).calls_to_restart(policy)


def capture(world: World, make_objects: Callable[[], Objects]) -> SavedState:
    """A copy of the world's state."""
    store, rng = world.store.image(), world.rng.bit_generator.state
    return SavedState(world, store, rng, world.entities.component_map(), make_objects)


def restore(world: World, state: SavedState) -> None:
    """Make a world that has no running scripts what it is in a state."""
    changed = world.entities.differences(state._components)
    with ExitStack() as stack:
        for hook in world.hooks.around_restore:
            stack.enter_context(hook(changed))
        world.entities.detach(changed)
        world.store.reinstate(state._store)
        world.entities.reattach(state._components, changed)
    world.rng.bit_generator.state = state._rng
    world.after_restore()
    put_back(world, state._make_objects())


def snapshot(world: World, policy: str | None) -> SavedState:
    return capture(world, keep_objects(world, begin_capture(world, policy)))


def restore_snapshot(world: World, state: SavedState) -> None:
    if not isinstance(state, SavedState) or state._world is not world:
        raise FootfallError(f"restore takes a snapshot of this simulation, not {brief(state)}")
    world.command()
    if world.is_ticking:
        raise FootfallError(
            "a simulation cannot be restored during its own tick; "
            "call sim.stop(), and restore it once `step` or `run` has returned"
        )
    with world.esper:
        world.get(Scheduler).end_all()
    world.refresh()
    restore(world, state)
