"""Snapshots in memory, and copies."""

import copy
import inspect
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from footfall.components import Columns, Doorway, Team, Vision
from footfall.components.errors import FootfallError, brief
from footfall.components.store import Image
from footfall.game.arguments import read_choice
from footfall.game.engine.core import Engine
from footfall.game.engine.roster import Cast
from footfall.game.handles.agents import Agent
from footfall.game.handles.directory import Directory, Remains
from footfall.game.scripting.scheduler import Recipe
from footfall.systems.spatial.obstacles import Obstacles


class ScriptPolicy(StrEnum):
    DROP = "drop"
    RESTART = "restart"


class _Kept(NamedTuple):
    """A component that has attributes outside the store, and a deep copy of it."""

    entity: int
    key: type
    original: Any
    saved: Any


@dataclass(frozen=True, eq=False, repr=False)
class SavedState:
    """What `Simulation.snapshot` gives. It can be restored many times."""

    _engine: Engine
    _image: Image
    _rng: Any
    _cast: Cast
    _scripts: list[Recipe]
    _kept: list[_Kept] = field(default_factory=list)
    _remains: dict[int, Remains] = field(default_factory=dict)
    _obstacles: Obstacles | None = None  # only to save indexing them again

    def __repr__(self) -> str:
        return f"<SavedState at tick {self._image.states['clock']['tick']}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "SavedState":
        return self


def scripts_to_keep(engine: Engine, policy: str | None) -> list[Recipe]:
    chosen = None if policy is None else read_choice(policy, ScriptPolicy, "way with scripts")
    engine.refresh()
    scripts = [] if chosen == ScriptPolicy.DROP else engine.scheduler.running()
    for script in scripts:
        if chosen is None:
            raise FootfallError(
                f"the script {script._label} is running, and cannot be copied; "
                'pass scripts="drop" or scripts="restart"'
            )
        if not callable(script._recipe.function):
            raise FootfallError(
                f"the script {script._label} cannot be restarted, since it was started as a "
                'coroutine; start its function instead, or pass scripts="drop"'
            )
    return [script._recipe for script in scripts]


def take(directory: Directory[Agent], policy: str | None) -> SavedState:
    engine = directory.engine
    scripts, memo = scripts_to_keep(engine, policy), engine.memo_for(engine)
    kept = [
        _Kept(entity, key, component, _deep_copy(_outside_part(component), memo, component))
        for entity, key, component in _with_attributes(engine)
    ]
    return _bare_state(directory, scripts, kept)


def restore(directory: Directory[Agent], state: SavedState) -> None:
    engine = directory.engine
    if not isinstance(state, SavedState) or state._engine is not engine:
        raise FootfallError(f"restore takes a snapshot of this simulation, not {brief(state)}")
    engine.command()
    if engine.is_ticking:
        raise FootfallError(
            "a simulation cannot be restored during its own tick; "
            "call sim.stop(), and restore it once `step` or `run` has returned"
        )
    with engine.world:
        engine.scheduler.end_all()
    engine.refresh()
    reinstate(directory, state, _with_attributes_put_back(engine, state))
    for recipe in state._scripts:
        engine.scheduler.start(recipe)


def fill_twin(
    directory: Directory[Agent], twin: Directory[Agent], scripts: list[Recipe], memo: dict[int, Any]
) -> None:
    """Make a new simulation the same as another. `memo` binds one's parts to the other's."""
    engine, state = directory.engine, _bare_state(directory, [], [])
    directory.note_names()
    twin.engine.follow(engine)
    state._image.states["register"] = directory.register.image()
    held = {
        entity: {
            key: _blank_twin(each, memo)
            for key, each in components.items()
            if isinstance(each, Columns)
        }
        for entity, components in state._cast.held.items()
    }
    reinstate(twin, state, state._cast._replace(held=held, stamp=object()))
    # The rest may hold handles, which can be bound only now.
    plain = []
    for entity, components in state._cast.held.items():
        for key, each in components.items():
            if not isinstance(each, Columns):
                plain.append((entity, key, _deep_copy(each, memo, each)))
            elif attributes := getattr(each, "__dict__", None):
                vars(held[entity][key]).update(_deep_copy(attributes, memo, each))
    twin.engine.roster.file(plain)
    for processor in engine.world.processors:
        if processor not in engine.systems.values():
            system = getattr(processor, "system", processor)
            twin.engine.schedule.add(_deep_copy(processor, memo, system), processor.priority)
    for recipe in scripts:
        twin.engine.scheduler.start(_deep_copy(recipe, memo, recipe.function))


def reinstate(directory: Directory[Agent], state: SavedState, cast: Cast) -> None:
    engine = directory.engine
    changed = engine.roster.differences(cast)
    with directory.rewinding(changed, state._remains), engine.itinerary.rewinding():
        engine.roster.let_go(changed)
        engine.store.reinstate(state._image)
        engine.roster.take_back(cast, changed)
    engine.rng.bit_generator.state = state._rng
    engine.space.obstacles.reindex(state._obstacles)
    engine.crowds.invalidate()
    engine.events.take_stock()


def _bare_state(
    directory: Directory[Agent], scripts: list[Recipe], kept: list[_Kept]
) -> SavedState:
    engine = directory.engine
    image, rng, cast = engine.store.image(), engine.rng.bit_generator.state, engine.roster.cast()
    remains, obstacles = directory.just_left.copy(), engine.space.obstacles.index()
    return SavedState(engine, image, rng, cast, scripts, kept, remains, obstacles)


def _with_attributes(engine: Engine) -> list[tuple[int, type, Any]]:
    """The components that may change without the store knowing."""
    return [
        (entity, key, engine.roster.components_of(entity)[key])
        for key, entities in engine.world.holders().items()
        if key not in (Team, Doorway) and not _is_all_columns(key)
        for entity in entities
    ]


def _is_all_columns(kind: type) -> bool:
    if not issubclass(kind, Columns):
        return False
    return kind.__init__ in (Columns.__init__, Vision.__init__) and kind._role in (None, kind)


def _outside_part(component: Any) -> Any:
    return getattr(component, "__dict__", {}) if isinstance(component, Columns) else component


def _with_attributes_put_back(engine: Engine, state: SavedState) -> Cast:
    """An object is changed in place where that is possible, so that references to it hold."""
    memo, cast = engine.memo_for(engine), state._cast
    memo |= {id(each.saved): each.original for each in state._kept if _is_plain(each.original)}
    replaced: dict[int, dict[type, Any]] = {}
    for entity, key, original, saved in state._kept:
        if isinstance(original, Columns):
            _set_attributes(original, copy.deepcopy(saved, memo), ())
        elif _is_plain(original):
            slots = _slots_of(type(original))
            values = {name: getattr(saved, name) for name in slots if hasattr(saved, name)}
            values |= getattr(saved, "__dict__", {})
            _set_attributes(original, copy.deepcopy(values, memo), slots)
        elif saved is not original:
            replaced.setdefault(entity, cast.held[entity].copy())[key] = copy.deepcopy(saved, memo)
    return cast._replace(held=cast.held | replaced, stamp=object()) if replaced else cast


def _set_attributes(thing: object, values: dict[str, Any], slots: Iterable[str]) -> None:
    getattr(thing, "__dict__", {}).clear()
    for name in slots:
        if name in values:
            object.__setattr__(thing, name, values.pop(name))
        elif hasattr(thing, name):
            object.__delattr__(thing, name)
    getattr(thing, "__dict__", {}).update(values)


def _is_plain(component: object) -> bool:
    """Whether its attributes are all that there is to it."""
    kind, bases = type(component), type(component).__mro__[:-1]
    if hasattr(kind, "__deepcopy__") or kind.__reduce__ is not object.__reduce__:
        return False
    is_open = hasattr(component, "__dict__") or all("__slots__" in vars(base) for base in bases)
    return is_open and all(base.__module__ != "builtins" for base in bases)


def _slots_of(kind: type) -> list[str]:
    members = (each for base in kind.__mro__ for each in vars(base).values())
    return [each.__name__ for each in members if inspect.ismemberdescriptor(each)]


def _blank_twin(component: Columns, memo: dict[int, Any]) -> Columns:
    """Its values come with the tables."""
    twin = memo[id(component)] = component._holding(component._own.copy())
    return twin


def _deep_copy(value: Any, memo: dict[int, Any], whose: object) -> Any:
    try:
        return copy.deepcopy(value, memo)
    except (TypeError, copy.Error) as error:
        name = getattr(whose, "__name__", type(whose).__name__)
        raise FootfallError(f"{name} holds something that cannot be copied: {error}") from None
