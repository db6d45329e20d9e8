"""The one capture and the one restore, and the snapshots and resets that are made of them.

Clones and files are built on them too. Most state is in the store. The rest is in `Objects`:
ordinary components, and users' resources, metrics and events.
"""

import copy
import gc
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, is_dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from footfall.components import Columns, Doorway, Team, attributes
from footfall.components.attributes import can_be_refilled, contents_of, refill, replace_attributes
from footfall.components.errors import FootfallError, brief
from footfall.components.store import StoreImage
from footfall.game.closures import SIMPLE_TYPES
from footfall.game.esper_sync import ComponentMap
from footfall.game.script_host import ScriptsInState
from footfall.game.state.code_image import CodeImage
from footfall.game.state.object_image import ObjectImage
from footfall.game.state.shared_objects import held_by_code
from footfall.game.state.value_codec import ValueCodec
from footfall.game.world import World
from footfall.systems.arguments import name_of
from footfall.systems.schedule import Clock

_OBJECT_BYTES = 300  # a rough figure for a copy of one
_CONTAINERS = list, dict, set, np.ndarray


class Objects(NamedTuple):
    """One state's objects, ready to be put into a world."""

    contents: list[tuple[Any, dict[str, Any]]]  # an object that stays, and what it is to hold
    components: list[tuple[int, type, Any]]  # an entity, a class, and an object that replaces one
    resources: dict[type, Any]
    metrics: dict[Any, Any]
    events: list[Any]  # that have been emitted, and not yet told
    scripts: ScriptsInState | None = None  # unless they are put back separately


def list_objects(world: World, *, in_place: bool) -> Objects:
    """A world's own objects, uncopied and without scripts.

    With `in_place`, each that can be is listed by its contents, so that it survives a restore.
    """
    metrics = dict(it for it in world.metrics.items() if _is_data(world, *it))
    objects = Objects([], [], world.resources.copy(), metrics, list(world.events.emitted))
    frozen = (Team, Doorway) if in_place else ()
    for entity, key, each in components_outside_the_store(world, lambda key: key not in frozen):
        if isinstance(each, Columns) or (in_place and attributes.is_plain_class(each.__class__)):
            objects.contents.append((each, contents_of(each)))
        else:
            objects.components.append((entity, key, each))
    if in_place:
        # A program may be holding on to a metric's container.
        held = (it for it in metrics.values() if isinstance(it, _CONTAINERS) or is_dataclass(it))
        staying = {id(it): it for it in (*world.resources.values(), *filter(can_be_refilled, held))}
        objects.contents.extend((each, contents_of(each)) for each in staying.values())
    return objects


def deep_copy(value: Any, memo: dict[int, Any], whose: object) -> Any:
    """`copy.deepcopy`, with an error that names the component or system that holds the value."""
    try:
        return value if type(value) in SIMPLE_TYPES else copy.deepcopy(value, memo)
    except (AttributeError, RecursionError, TypeError, copy.Error) as error:
        name = name_of(getattr(whose, "__self__", whose))
        raise FootfallError(f"{name} holds something that cannot be copied: {error}") from None


def copied(objects: Objects, memo: dict[int, Any]) -> Objects:
    """A deep copy. `memo` says what each object that is listed by its contents becomes."""
    contents = [
        (memo[id(each)], {name: deep_copy(it, memo, each) for name, it in held.items()})
        for each, held in objects.contents
    ]
    return Objects(
        contents,
        [(entity, key, deep_copy(each, memo, each)) for entity, key, each in objects.components],
        {kind: deep_copy(each, memo, each) for kind, each in objects.resources.items()},
        {name: deep_copy(each, memo, each) for name, each in objects.metrics.items()},
        [deep_copy(each, memo, each) for each in objects.events],
        objects.scripts,
    )


def _put_back(world: World, objects: Objects) -> None:
    """Make these a world's objects, once its store and entities have been restored."""
    for _, _, each in components_outside_the_store(world, lambda key: issubclass(key, Columns)):
        replace_attributes(each, {})  # it may have had none then
    for each, contents in objects.contents:
        refill(each, contents)
    if objects.components:
        world.entities.put_back(objects.components)

    # One that has been made since goes back to how a first use finds it.
    resources = objects.resources.copy()
    for kind, each in world.resources.items():
        if kind not in resources and (default := default_of(kind)) is not None:
            refill(resources.setdefault(kind, each), contents_of(default))
    world.resources = resources

    metrics = objects.metrics.copy()
    for name, value in world.metrics.items():  # those that are no part of the state stay
        if callable(value) or not (name in metrics or _is_data(world, name, value)):
            metrics[name] = value
    in_order = {name: metrics[name] for name in world.metrics if name in metrics}
    refill(world.metrics, contents_of(in_order | metrics))

    world.events.emitted = deque(objects.events)
    if objects.scripts is not None:
        world.scripts.put_back(objects.scripts)


def default_of(kind: type) -> object:
    """What a resource's class makes with no arguments; or None, if it cannot."""
    with suppress(Exception):  # it is the user's to raise, when they ask for one
        return kind()
    return None


def _is_data(world: World, *values: object) -> bool:
    """Whether a file can hold these values. Those that it cannot are no part of the state."""
    try:
        for value in values:
            if not isinstance(value, int | float | str) or type(value).__module__ != "builtins":
                ValueCodec.on(world).encode(value, "")
    except (FootfallError, RecursionError):
        return False
    return not any(map(callable, values))


def components_outside_the_store(
    world: World, is_wanted: Callable[[type], bool] = lambda key: True
) -> Iterator[tuple[int, type, Any]]:
    """Ordinary components, and array components that have other attributes too."""
    for key, entities in world.esper.holders().items():
        is_array = issubclass(key, Columns)
        has_slots = is_array and bool(attributes.slots_of(key))
        if (is_array and not (key.__dictoffset__ or has_slots)) or not is_wanted(key):
            continue
        for entity in entities:
            component = world.components_of(entity)[key]
            if not is_array or has_slots or getattr(component, "__dict__", None):
                yield entity, key, component


@dataclass(frozen=True, eq=False, repr=False)
class SavedState:
    """What `Simulation.snapshot` gives. It can be restored many times."""

    _world: World
    _store: StoreImage
    _rng: Any
    _components: ComponentMap
    # Users' objects may hold handles, so they are made only once the entities are back.
    _make_objects: Callable[[], Objects]
    _scripts: ScriptsInState | None = None
    _bytes_of_objects: int = 0

    def __repr__(self) -> str:
        return f"<SavedState at tick {self._store.resources[Clock]['tick']}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "SavedState":
        return self


def begin_capture(world: World, policy: str | None, *, with_code: bool = False) -> ScriptsInState:
    """Check that a state can be taken now, and give its scripts."""
    world.store.check_is_whole()
    world.refresh()
    return world.scripts.listed(policy, with_code=with_code)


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
    _put_back(world, state._make_objects())


@contextmanager
def _without_collector() -> Iterator[None]:
    """Pause Python's garbage collector, which would go through the new objects many times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collector()
def snapshot(world: World, policy: str | None, *, with_code: bool = False) -> SavedState:
    """Capture a world with copies of its objects. Each restore gets fresh copies of those.

    `with_code`, it also holds every system, listener and expectation, and the state within them.
    """
    scripts = begin_capture(world, policy, with_code=with_code)
    objects = list_objects(world, in_place=True)._replace(scripts=scripts)
    own = world.memo_for(world)
    image = (CodeImage if with_code else ObjectImage)(
        own | {id(it): it for it, _ in objects.contents}
    )
    scripts.add_to(image)
    if isinstance(image, CodeImage):
        code = *scripts.code(), vars(world.sim), world.scenario, *world.metrics.values()
        image.add_code([*code, objects._replace(scripts=None)])
    kept, memo = _copied_beside(objects, image, held_by_code(world))
    image.copy_the_rest(memo)
    put_backs = [each for hook in world.hooks.on_snapshot for each in hook()]

    def make_objects() -> Objects:
        for put_back in put_backs:
            put_back()
        memo = image.staying | world.memo_for(world)
        image.put_back(memo)
        return copied(kept, memo)

    size = image.size + _OBJECT_BYTES * len(memo) if with_code else 0
    state = replace(capture(world, make_objects), _scripts=scripts, _bytes_of_objects=size)
    scripts.state = state if world.is_ticking else None
    return state


def _copied_beside(objects: Objects, image: ObjectImage, code: dict[int, Any]) -> tuple[Any, Any]:
    """`copied`, and its memo. What `code` or a script's global holds too goes to the image."""
    outside = {key: it for key, it in code.items() if key not in image.staying}
    outside |= {key: it for key, it in image.left_alone.items() if key in image.globals}
    memo = {key: it for key, it in image.staying.items() if key not in outside}
    kept = copied(objects, memo)
    if shared := [it for key, it in outside.items() if key in memo and can_be_refilled(it)]:
        image.claim(shared)
        kept = copied(objects, memo := image.staying.copy())
    return kept, memo | image.staying


def size_of(state: SavedState) -> int:
    """About how many bytes a snapshot takes."""
    store = state._store
    tables = (len(it) for rows in (store.agents, store.others) for it in rows.cells.values())
    arrays = (_bytes_in(it) for each in store.resources.values() for it in each.values())
    return sum(tables) + sum(arrays) + state._bytes_of_objects


def _bytes_in(value: Any) -> int:
    """Those of the arrays that a snapshot has copied, in one field of a resource."""
    if is_dataclass(value) and not attributes.is_frozen(type(value)):
        return sum(map(_bytes_in, vars(value).values()))
    if type(value) is dict and is_dataclass(next(iter(value.values()), None)):
        return sum(map(_bytes_in, value.values()))
    return getattr(value, "nbytes", 0)


def restore_snapshot(world: World, state: SavedState) -> None:
    """Check a user's call to `restore`, end the running scripts, and restore."""
    if not isinstance(state, SavedState) or state._world is not world:
        raise FootfallError(
            f"restore takes a snapshot of this simulation, or a save's path, not {brief(state)}"
        )
    check_may_restore(world)
    with world.esper:
        world.scripts.end_before(state._scripts)
    world.refresh()
    restore(world, state)


def check_may_restore(world: World) -> None:
    world.command()
    if world.is_ticking:
        raise FootfallError(
            "a simulation cannot be restored during its own tick; "
            "call sim.stop(), and restore it once `step` or `run` has returned"
        )


class Resetter:
    """Takes a world back to how it was made, which is far quicker than making another.

    It keeps only what changes no result: the level's geometry, the graphs and scratch space.
    """

    def __init__(self, world: World) -> None:
        objects = list_objects(world, in_place=True)  # none, so they need no copying
        self._world, self._blank = world, capture(world, lambda: objects)
        self._attributes = set(vars(world.sim))

    def reset(self, seed: int) -> None:
        """Drop all state and users' code, so that it runs as a new one with this seed would."""
        world = self._world
        if world.is_ticking:
            raise FootfallError("a system or script cannot reset the simulation that is running it")
        with world.esper:
            world.scripts.end_before(None)
        with suppress(FootfallError):  # a plain esper call that cannot stand no longer matters
            world.command()
        world.drop_user_code()
        for name in vars(world.sim).keys() - self._attributes:
            delattr(world.sim, name)
        restore(world, self._blank)
        world.options["seed"], world.rng = seed, np.random.Generator(np.random.PCG64(seed))
