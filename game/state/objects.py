"""The part of a snapshot that is outside the store: the attributes of users' components."""

import copy
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from footfall.components import Columns, Doorway, Team
from footfall.components.attributes import attributes_of, replace_attributes, slots_of
from footfall.components.errors import FootfallError
from footfall.game.world import World
from footfall.game.esper_sync import ComponentMap

_UNCHANGING = frozenset({type(None), bool, int, float, complex, str, bytes})


class Kept(NamedTuple):
    opened: list[tuple[Any, dict[str, Any]]]  # a component, and copies of its attributes
    whole: list[tuple[int, type, Any]]  # an entity, a class, and a copy of what cannot be opened


def keep(world: World) -> Kept:
    opened, closed = [], []
    for entity, key, component in _with_attributes(world):
        if not _can_be_opened(component.__class__):
            closed.append((entity, key, component))
        else:
            opened.append(component)
    memo = _memo(world, opened)
    return Kept(
        [(each, _copied(attributes_of(each), memo, each)) for each in opened],
        [(entity, key, deep_copy(each, memo, each)) for entity, key, each in closed],
    )


def put_back(world: World, kept: Kept, cast: ComponentMap) -> ComponentMap:
    """An object is changed in place where that is possible, so that references to it hold."""
    for entity, key, component in _with_attributes(world):
        if isinstance(component, Columns) and cast.held.get(entity, {}).get(key) is component:
            replace_attributes(component, {})  # it may have had none then
    memo = _memo(world, [component for component, _ in kept.opened])
    for component, attributes in kept.opened:
        replace_attributes(component, _copied(attributes, memo, component))
    replaced: dict[int, dict[type, Any]] = {}
    for entity, key, saved in kept.whole:
        if saved is not cast.held[entity][key]:
            replaced.setdefault(entity, cast.held[entity].copy())[key] = copy.deepcopy(saved, memo)
    return cast._replace(held=cast.held | replaced, stamp=object()) if replaced else cast


def deep_copy(value: Any, memo: dict[int, Any], whose: object) -> Any:
    try:
        return copy.deepcopy(value, memo)
    except (TypeError, copy.Error) as error:
        owner = getattr(whose, "__self__", whose)
        name = getattr(owner, "__name__", type(owner).__name__)
        raise FootfallError(f"{name} holds something that cannot be copied: {error}") from None


def _with_attributes(world: World) -> Iterator[tuple[int, type, Any]]:
    """The components that may change without the store knowing."""
    for key, entities in world.esper.holders().items():
        is_array = issubclass(key, Columns)
        has_slots = is_array and bool(slots_of(key))
        if key in (Team, Doorway) or (is_array and not (key.__dictoffset__ or has_slots)):
            continue
        for entity in entities:
            component = world.esper_sync.components_of(entity)[key]
            if not is_array or has_slots or getattr(component, "__dict__", None):
                yield entity, key, component


def _memo(world: World, opened: list[Any]) -> dict[int, Any]:
    """With this, a deep copy goes on naming the same handles and components."""
    return world.memo_for(world) | {id(component): component for component in opened}


def _copied(attributes: dict[str, Any], memo: dict[int, Any], whose: object) -> dict[str, Any]:
    if _UNCHANGING.issuperset(map(type, attributes.values())):
        return attributes.copy()
    return {name: deep_copy(value, memo, whose) for name, value in attributes.items()}


@lru_cache(1024)
def _can_be_opened(kind: type) -> bool:
    """False if there is more to one than its attributes, as there is to a list."""
    if issubclass(kind, Columns):
        return True
    bases = kind.__mro__[:-1]
    copies_itself = hasattr(kind, "__deepcopy__") or kind.__reduce__ is not object.__reduce__
    is_written_in_c = any(base.__module__ == "builtins" for base in bases) or not (
        kind.__dictoffset__ or all("__slots__" in vars(base) for base in bases)
    )
    return not (copies_itself or is_written_in_c)
