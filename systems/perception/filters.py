"""What `Vision(only=)` goes by: a bit for each team name or component class in use."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from footfall.components import Team, Vision
from footfall.components.columns import role_of
from footfall.components.errors import FootfallError, require
from footfall.components.senses import EYES, TAGS, Filter
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.systems.plugin import PluginHost

_MAX_FILTERS = 64


@dataclass
class FilterBits(Resource, key="filters"):
    bits: dict[Filter, int] = field(default_factory=dict)

    def in_use(self, agents: Rows) -> object:
        return list(self.bits)

    def check(self, store: Store) -> None:
        bits = [1 << n for n in range(min(len(self.bits), _MAX_FILTERS))]
        require(list(self.bits.values()) == bits, "a filter is wrong")


class VisionFilters:
    """Keeps each observer's filter, and each agent's tags, in step with their components."""

    def __init__(self, world: PluginHost) -> None:
        self._world, self._state = world, world.add_resource(FilterBits())
        self._has_new_bits = False

    def check(self, components: Sequence[Any]) -> None:
        """Raise if these components would bring more filters than there are bits."""
        only = [name for each in components if isinstance(each, Vision) for name in each.only]
        if only and len(self._state.bits.keys() | only) > _MAX_FILTERS:
            raise FootfallError(
                f"a simulation can have {_MAX_FILTERS} different only= filters at most"
            )

    def set_filter(self, entity: int, row: int) -> None:
        """Write the filter of an agent that has been given a `Vision`."""
        bits, held = self._state.bits, self._world.components_of(entity)
        if only := next(each for each in reversed(held.values()) if isinstance(each, Vision)).only:
            self._has_new_bits |= not bits.keys() >= set(only)
            mask = sum({bits.setdefault(each, 1 << len(bits)) for each in only})
            self._world.agents[EYES]["filter"][row] = mask

    def update_tags(self, changed: Sequence[int]) -> None:
        """Work out which filters these entities pass; or everyone, if there is a new filter."""
        agents, bits = self._world.agents, self._state.bits
        for entity in (agents.row_of if self._has_new_bits else changed) if bits else ():
            if (row := agents.row_of.get(entity)) is not None:
                held = self._world.components_of(entity).values()
                traits: list[Filter] = [*map(type, held), *(role_of(type(each)) for each in held)]
                names = [each.name for each in held if isinstance(each, Team)]
                traits += [name for name in names if isinstance(name, str)]
                agents[TAGS][row] = sum({bits.get(trait, 0) for trait in traits})
        self._has_new_bits = False
