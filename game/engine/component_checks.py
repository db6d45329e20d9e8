"""Which components an entity may be given. Nothing here changes anything."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from footfall.components import Access, Body, Columns, Crate, Doorway, Position, Vision
from footfall.components.access import Rule, check_profile_count, rule_of
from footfall.components.errors import FootfallError, brief
from footfall.components.records import Array
from footfall.components.senses import Filter
from footfall.game.engine.filters import Filters
from footfall.game.engine.stations import Station
from footfall.systems.navigation.graphs.cache import GraphCache

F = TypeVar("F", bound=Callable[..., Any])
_CLASSES_KEPT, _RADII_KEPT = 1024, 16
_SIMPLE_VALUES = int, float, str, np.number
_FIXTURES = Crate, Doorway


def _remembered(function: F) -> F:
    """`lru_cache`, whose own type does not take a class for hashable."""
    return cast(F, lru_cache(_CLASSES_KEPT)(function))


class ComponentKey(NamedTuple):
    """Where a component goes."""

    kind: type[Columns] | None  # in whose tables, if it is an array component
    role: type  # an entity has one component for each role
    marks: tuple[type, ...]  # the classes that queries find it by


@_remembered
def component_key(key: type, actual: type) -> ComponentKey:
    """For a component of the class `actual`, which esper files under `key`."""
    if not issubclass(actual, Columns):
        return ComponentKey(None, key, (key,))
    kind = key if issubclass(key, Columns) else actual
    return ComponentKey(kind, role_of(kind), tuple(dict.fromkeys([key, kind, role_of(kind)])))


@_remembered
def role_of(kind: type) -> type:
    """The built-in that a class stands in for; otherwise the class itself."""
    return (kind._role if issubclass(kind, Columns) else None) or kind


def make_an_agent(keys: Iterable[type]) -> bool:
    roles = set(map(role_of, keys))
    return Position in roles and Body in roles


class ComponentChecks:
    def __init__(self, filters: Filters, graphs: GraphCache) -> None:
        self._filters, self._graphs = filters, graphs
        self._passed: set[tuple[object, ...]] = set()  # radii, each with what it was judged on

    def check(self, components: Sequence[Any]) -> None:
        """For components that are about to be given to agents."""
        only: list[Filter] = []
        for component in components:
            check_is_component(component)
            if isinstance(component, Body):
                self._check_radius(component.radius)
            elif isinstance(component, Access):
                radii = next((each.radius for each in components if isinstance(each, Body)), None)
                self.check_rule(rule_of(component), radii)
            elif isinstance(component, Vision):
                only += component.only
        if only:
            self._filters.check(only)

    def check_rule(self, rule: Rule, radii: Array | float | None = None) -> None:
        """For bodies of these radii; by default, of the sizes that there are."""
        graphs = self._graphs
        check_profile_count(graphs.space.store, rule)
        graphs.check_profile(
            rule.graph_profile,
            np.array(graphs.sizes.clearances) if radii is None else radii,
        )

    def check_change(self, before: Mapping[type, Any], after: Mapping[type, Any]) -> None:
        """For what plain esper calls have made of one entity."""
        new = {key: each for key, each in after.items() if before.get(key) is not each}
        for key, component in new.items():
            _check_is_not_a_fixture(component)
            _check_fits_its_tables(key, component)
        is_agent = make_an_agent(after)
        if is_agent and (Crate in after or Doorway in after):
            raise FootfallError("a crate or a door cannot be an agent too")
        if is_agent and Station in after:
            raise FootfallError("a source, a sink or a counter cannot be an agent too")
        if is_agent:
            joining = new if make_an_agent(before) else after
            self.check(
                [each for each in joining.values() if isinstance(each, Access | Body | Vision)]
            )
        elif make_an_agent([*after, *(Position for key in new if issubclass(key, Position))]):
            raise FootfallError("an agent needs a Position itself; a subclass is another component")

    def _check_radius(self, radius: Array | float) -> None:
        graphs = self._graphs
        if isinstance(radius, np.ndarray):
            graphs.check(radius)
            return
        case = radius, graphs.space.plan, *graphs.sizes.clearances
        if case not in self._passed:
            graphs.check(radius)
            if len(self._passed) == _RADII_KEPT:
                self._passed.clear()
            self._passed.add(case)


def check_is_component(component: object) -> None:
    if isinstance(component, type):
        name = component.__name__
        raise FootfallError(f"pass a component, not its class: {name}(...) rather than {name}")
    if isinstance(component, _SIMPLE_VALUES):
        raise FootfallError(
            f"{brief(component)} is not a component; give radius= and speed= by name"
        )
    _check_is_not_a_fixture(component)


def _check_is_not_a_fixture(component: object) -> None:
    if isinstance(component, Station):
        raise FootfallError(
            "only the simulation gives out a Station, with a source, sink or counter"
        )
    if isinstance(component, _FIXTURES):
        raise FootfallError(
            f"only the simulation gives out a {type(component).__name__}; "
            "use sim.add_obstacle or level.add_door"
        )


def _check_fits_its_tables(key: type, component: object) -> None:
    if issubclass(key, Columns | Doorway | Station) and not isinstance(component, key):
        raise FootfallError(f"{brief(component)} is no {key.__name__}, so cannot be added as one")
    check_has_single_values(component)


def check_has_single_values(component: object) -> None:
    if isinstance(component, Columns) and np.ndarray in map(type, component._own.values()):
        raise FootfallError(f"one entity takes one value for each field, not {brief(component)}")
