"""What `Vision(only=)` goes by: a bit for each team name or component class in use."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from footfall.components import Team
from footfall.components.errors import FootfallError
from footfall.components.senses import Filter
from footfall.components.store import Resource
from footfall.components.tables import Rows

_MAX_FILTERS = 64


@dataclass
class Filters(Resource):
    bits: dict[Filter, int] = field(default_factory=dict)

    def in_use(self, agents: Rows) -> object:
        return list(self.bits)

    def check(self, only: Iterable[Filter]) -> None:
        if len(self.bits.keys() | only) > _MAX_FILTERS:
            raise FootfallError(
                f"a simulation can have {_MAX_FILTERS} different only= filters at most"
            )

    def mask_of(self, only: Iterable[Filter]) -> int:
        """Gives new bits to those that have none."""
        return sum({self.bits.setdefault(each, 1 << len(self.bits)) for each in only})

    def tags_of(self, components: Iterable[Any]) -> int:
        """The filters that an agent with these components passes."""
        traits: list[Any] = []
        for component in components:
            traits += type(component), getattr(component, "_role", None)
            if isinstance(component, Team) and isinstance(component.name, str):
                traits.append(component.name)
        return sum({self.bits.get(trait, 0) for trait in traits})
