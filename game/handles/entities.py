"""What every handle on an entity can do: give out, take on and drop components."""

import copy
from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

from footfall.components import Body, Columns, Crate, Position, Team
from footfall.components.atomic import atomic_members
from footfall.components.attributes import attributes_of, replace_attributes
from footfall.components.body import ESSENTIALS, GENERATIONS
from footfall.components.columns import copies_of_fields, role_of
from footfall.components.errors import FootfallError, brief
from footfall.components.flows import FlowEntity
from footfall.components.interrupts import call_user_code
from footfall.components.level_parts import ENGINE_MADE
from footfall.game.esper_sync import check_change, check_components
from footfall.game.world import World

C = TypeVar("C")


@atomic_members
class Handle:
    """Stands for one entity of one world. A restore may give its number to another."""

    _is_agent: ClassVar[bool] = False

    def __init__(self, world: World, entity: int, generation: int = 0) -> None:
        self._world, self.entity, self._generation = world, entity, generation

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
        hooks, held = self._world.hooks, self._world.components_of(self.entity)
        check_components(hooks, components)
        check_change(hooks, held, held | {type(each): each for each in components})
        self._world.entities.add([self.entity], [components])

    def discard(self, *kinds: type) -> None:
        """Take away its components of these classes, if it has them."""
        self._command()
        needed = ESSENTIALS if self._is_agent else tuple(ENGINE_MADE)
        self._world.entities.discard([self.entity], read_discards(kinds, needed))

    @property
    def _identity(self) -> object:
        return self._world, self.entity, self._generation

    @property
    def _label(self) -> str:
        """What messages call it."""
        return f"this {type(self).__name__.lower()}"

    @property
    def _is_there(self) -> bool:
        """Whether its entity is still in the world."""
        self._world.refresh()
        return generation_of(self._world, self.entity) == self._generation

    @property
    def _row(self) -> int:
        """Its row. Tables may move in working that out, so get it before them."""
        self._check_exists()
        return self._world.store.rows_of(self.entity).row_of[self.entity]

    def _components(self) -> dict[type, Any]:
        self._check_exists()
        return self._world.components_of(self.entity)

    def _command(self) -> None:
        """Begin a command, which it has to be there for."""
        self._world.command()
        self._check_exists()

    def _check_exists(self) -> None:
        if not self._is_there:
            raise FootfallError(f"{self._label} has been removed from the simulation")


def generation_of(world: World, entity: int) -> int:
    """What tells an entity from any other that a restore gives its number; -1 if it is gone."""
    rows = world.store.rows_of(entity)
    return -1 if (row := rows.row_of.get(entity)) is None else int(rows[GENERATIONS].item(row))


def is_agent(thing: object) -> bool:
    return isinstance(thing, Handle) and thing._is_agent


def check_agent(world: World, agent: Any) -> None:
    """Raise unless it is an agent of this world, living or not."""
    if not is_agent(agent):
        raise FootfallError(f"expected an agent, not {brief(agent)}")
    if agent._world is not world:
        raise FootfallError(f"{agent.name} belongs to another simulation")


def row_in(world: World, agent: Any) -> int:
    """The row of an agent that a user has named, which has to be alive and of this world."""
    check_agent(world, agent)
    return int(agent._row)


def read_kinds(kinds: Any) -> tuple[type, ...]:
    """Check one component class, or several, and give them as a tuple."""
    listed = tuple(kinds) if isinstance(kinds, list | tuple | set | frozenset) else (kinds,)
    for kind in listed:
        if not isinstance(kind, type):
            raise FootfallError(f"expected a component class, not {brief(kind)}")
    return listed


def read_discards(kinds: Any, needed: Sequence[type] = ESSENTIALS) -> tuple[type, ...]:
    """Check classes of component that are to be taken away. None may be among the `needed`."""
    for kind in read_kinds(kinds):
        if role_of(kind) in needed:
            can_go_whole = role_of(kind) in (Position, Body, Crate, FlowEntity)
            way_out = "; sim.remove takes out the whole" * can_go_whole
            raise FootfallError(f"it cannot do without its {kind.__name__}{way_out}")
    return read_kinds(kinds)


def copies_of(world: World, components: Sequence[Any], count: int) -> list[Sequence[Any]]:
    """A set of components for each of `count` entities. An array field gives each its own value.

    Handles in them go on naming what they did, and what two components share, each set shares.
    """
    columns = [
        copies_of_fields(each, count) if isinstance(each, Columns) else [each] * count
        for each in components
    ]
    sets: list[Sequence[Any]] = list(zip(*columns, strict=True)) if columns else [()] * count
    if not any(map(_needs_deep_copy, components)):
        return sets
    memo = world.memo_for(world)
    return [_deep_copies(components, each, memo.copy()) for each in sets]


def _needs_deep_copy(component: object) -> bool:
    if isinstance(component, Columns):
        return bool(attributes_of(component))
    return not (type(component) is Team and type(component.name) is str)  # which is frozen


def _deep_copies(
    components: Sequence[Any], begun: Sequence[Any], memo: dict[int, Any]
) -> list[Any]:
    """Finish a set of copies, in which only the fields of array components have been copied."""
    copies = list(begun)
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
