"""What every handle on an entity can do: give out, take on and drop components."""

import copy
from collections.abc import Sequence
from typing import Any, TypeVar

from footfall.components import Body, Columns, Crate, Doorway, Position, Team
from footfall.components.atomic import atomic_members
from footfall.components.attributes import attributes_of, replace_attributes
from footfall.components.body import ESSENTIALS
from footfall.components.errors import FootfallError, brief
from footfall.components.interrupts import call_user_code
from footfall.game.component_checks import role_of
from footfall.game.world import World
from footfall.game.world.stations import FlowEntity

C = TypeVar("C")


@atomic_members
class Handle:
    def __init__(self, world: World, entity: int) -> None:
        self._world, self.entity = world, entity

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Handle) and other._identity == self._identity

    def __hash__(self) -> int:
        return self.entity

    def component(self, kind: type[C]) -> C:
        """Its component of this class. Raises if it has none."""
        held, _ = self._components(), read_kinds([kind])
        key = kind if kind in held else next((key for key in held if role_of(key) is kind), None)
        if key is not None:
            found: C = held[key]
            return found
        raise FootfallError(f"{self._label} has no {kind.__name__} component")

    def add(self, *components: Any) -> None:
        """Give it components. Each replaces any of the same class."""
        self._command()
        esper_sync = self._world.esper_sync
        esper_sync.admission.check(components)
        held = esper_sync.components_of(self.entity)
        esper_sync.admission.check_change(held, held | {type(each): each for each in components})
        esper_sync.add([self.entity], [components])

    def discard(self, *kinds: type) -> None:
        """Take away its components of these classes, if it has them."""
        self._command()
        self._world.esper_sync.discard([self.entity], self._discardable(kinds))

    @property
    def _identity(self) -> object:
        return self._world, self.entity

    @property
    def _label(self) -> str:
        return f"entity {self.entity}"

    def _components(self) -> dict[type, Any]:
        self._check_exists()
        return self._world.esper_sync.components_of(self.entity)

    def _discardable(self, kinds: Sequence[type]) -> tuple[type, ...]:
        return read_discards(kinds, (Crate, Doorway, FlowEntity))

    def _command(self) -> None:
        self._world.command()
        self._check_exists()

    def _check_exists(self) -> None:
        self._world.refresh()
        if not self._world.esper.exists(self.entity):
            raise FootfallError(f"{self._label} has been removed from the simulation")


def read_kinds(kinds: Any) -> tuple[type, ...]:
    """One component class, or several."""
    listed = tuple(kinds) if isinstance(kinds, list | tuple | set | frozenset) else (kinds,)
    for kind in listed:
        if not isinstance(kind, type):
            raise FootfallError(f"expected a component class, not {brief(kind)}")
    return listed


def read_discards(kinds: Any, needed: Sequence[type] = ESSENTIALS) -> tuple[type, ...]:
    for kind in read_kinds(kinds):
        if role_of(kind) in needed:
            way_out = (
                "; sim.remove takes out the whole"
                if role_of(kind) in (Position, Body, Crate, FlowEntity)
                else ""
            )
            raise FootfallError(f"it cannot do without its {kind.__name__}{way_out}")
    return read_kinds(kinds)


def copies_of(world: World, components: Sequence[Any], count: int) -> list[Sequence[Any]]:
    """A set of components for each of `count` entities. An array field gives each its own value.

    Handles in them go on naming what they did, and what two components share, each set shares.
    """
    columns = [
        each._copies(count) if isinstance(each, Columns) else [each] * count for each in components
    ]
    kits: list[Sequence[Any]] = list(zip(*columns, strict=True)) if columns else [()] * count
    if not any(map(_needs_deep_copy, components)):
        return kits
    memo = world.memo_for(world)
    return [_deep_copies(components, kit, memo.copy()) for kit in kits]


def _needs_deep_copy(component: object) -> bool:
    if isinstance(component, Columns):
        return bool(attributes_of(component))
    return not (type(component) is Team and type(component.name) is str)  # which is frozen


def _deep_copies(components: Sequence[Any], kit: Sequence[Any], memo: dict[int, Any]) -> list[Any]:
    """Complete a kit, in which only the fields of array components have been copied."""
    copies = list(kit)
    for index, component in enumerate(components):
        try:
            if isinstance(component, Columns):
                attributes = call_user_code(copy.deepcopy, attributes_of(component), memo)
                replace_attributes(copies[index], attributes)
            elif _needs_deep_copy(component):
                copies[index] = call_user_code(copy.deepcopy, component, memo)
        except (TypeError, copy.Error) as error:
            raise FootfallError(
                f"{brief(component)} cannot be copied for each agent: {error}"
            ) from None
    return copies
