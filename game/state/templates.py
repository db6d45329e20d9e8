"""Array components that belong to no entity: those that a source copies for its agents."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from footfall.components import Access, Columns, Look, Vision
from footfall.components.access import read_rule
from footfall.components.errors import FootfallError
from footfall.components.senses import Filter
from footfall.game.state.classes import Classes


def encode_template(component: Columns, classes: Classes) -> dict[str, Any]:
    own = component._own
    data: dict[str, Any] = {
        "class": classes.name_of(type(component)),
        "fields": {name: own[name] for name in component._fields},
        "only": encode_filters(own.get("only", ()), classes),
    }
    if isinstance(component, Access):
        data["rule"] = sorted(component.keys), dict(component.terrain), component.flies
    if isinstance(component, Look):
        data["look"] = component.color, component.image, component.label
    return data


def decode_template(data: dict[str, Any], classes: Classes) -> Columns:
    kind = classes.named(data["class"])
    if not issubclass(kind, Columns):
        raise FootfallError(f"{kind.__name__} was saved as a Columns, but is none")
    check_no_field_is_lost(kind, data["fields"])
    own = kind._defaults | decode_filters(kind, data["only"], classes)
    for name, value in data["fields"].items():
        own[name] = kind._fields[name].check_each(np.array([value]), 1).item(0)
    if issubclass(kind, Access):
        own["rule"] = read_rule(*data["rule"])
    if issubclass(kind, Look):
        own |= Look(*data["look"])._own
    component: Columns = kind._holding(own)
    return component


def check_no_field_is_lost(kind: type[Columns], saved: dict[str, Any]) -> None:
    if lost := saved.keys() - kind._fields.keys():
        raise FootfallError(f"{kind.__name__} no longer has a field {min(lost)}")


def encode_filters(only: Iterable[Filter], classes: Classes) -> list[Any]:
    return [[each] if isinstance(each, str) else classes.name_of(each) for each in only]


def decode_filters(
    kind: type[Columns], names: list[Any] | None, classes: Classes
) -> dict[str, Any]:
    if not names or not issubclass(kind, Vision):
        return {}
    return {
        "only": tuple(
            str(each[0]) if isinstance(each, list) else classes.named(each) for each in names
        )
    }
