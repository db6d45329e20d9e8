"""Which components an entity may be given. Nothing here changes anything."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from footfall.components import Body, Columns, Position
from footfall.components.binding import has_several_values, role_of
from footfall.components.errors import FootfallError, brief
from footfall.components.fixtures import ENGINE_MADE
from footfall.systems.plugin import Hooks


def make_an_agent(keys: Iterable[type]) -> bool:
    """Whether an entity with components of these classes is an agent."""
    roles = set(map(role_of, keys))
    return Position in roles and Body in roles


def check_components(hooks: Hooks, components: Sequence[Any]) -> None:
    """Raise unless agents may be given these."""
    for component in components:
        check_is_component(component)
    for check in hooks.check_components:
        check(components)


def check_change(hooks: Hooks, before: Mapping[type, Any], after: Mapping[type, Any]) -> None:
    """Raise unless one entity may go from one set of components to another."""
    new = {key: each for key, each in after.items() if before.get(key) is not each}
    for key, component in new.items():
        _check_is_not_engine_made(component)
        if issubclass(key, (Columns, *ENGINE_MADE)) and not isinstance(component, key):
            raise FootfallError(
                f"{brief(component)} is no {key.__name__}, so cannot be added as one"
            )
        check_has_single_values(component)
    if make_an_agent(after):
        for kind in filter(after.__contains__, ENGINE_MADE):
            raise FootfallError(f"an entity with a {kind.__name__} cannot be an agent too")
        for check in hooks.check_components:
            check(list((new if make_an_agent(before) else after).values()))
    elif make_an_agent([*after, *(Position for key in new if issubclass(key, Position))]):
        raise FootfallError("an agent needs a Position itself; a subclass is another component")


def check_is_component(component: object) -> None:
    if isinstance(component, type):
        name = component.__name__
        raise FootfallError(f"pass a component, not its class: {name}(...) rather than {name}")
    if isinstance(component, int | float | str | np.number):
        raise FootfallError(
            f"{brief(component)} is not a component; give radius= and speed= by name"
        )
    _check_is_not_engine_made(component)


def check_has_single_values(component: object) -> None:
    if has_several_values(component):
        raise FootfallError(f"one entity takes one value for each field, not {brief(component)}")


def _check_is_not_engine_made(component: object) -> None:
    for kind, way_out in ENGINE_MADE.items():
        if isinstance(component, kind):
            raise FootfallError(f"only the simulation gives out a {kind.__name__}; {way_out}")
