"""What the custom properties of a thing in a map mean."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from footfall.components.errors import FootfallError, brief
from footfall.game.levels.base import FASTEST, SLOWEST
from footfall.game.levels.formats.wall_selection import is_true, normal_name
from footfall.systems.arguments import read_name


def cast_value(value: Any, kind: object) -> Any:
    """A value as the Tiled type `kind`. One that does not fit its type is left as it is."""
    with suppress(TypeError, ValueError, OverflowError, KeyError, AttributeError, RecursionError):
        if kind == "float":
            return float(value)
        if kind in ("int", "object") and isinstance(value, str):
            return int(value)
        if kind == "bool":
            return {"true": True, "1": True, "false": False, "0": False}[str(value).lower()]
        if kind == "list" and isinstance(value, list):
            return [cast_value(item["value"], item.get("type")) for item in value]
    return value


def merge_properties(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merge dicts, whatever the case of their keys. A later value wins, and is listed later."""
    latest: dict[str, tuple[str, Any]] = {}
    for name, value in (pair for layer in layers for pair in layer.items()):
        latest.pop(normal_name(name), None)
        latest[normal_name(name)] = name, value
    return dict(latest.values())


def is_a_cost(value: Any) -> bool:
    return 0 < _float_or_nan(value) < math.inf


def by_normal_name(values: Mapping[str, Any]) -> dict[str, Any]:
    return {normal_name(name): value for name, value in values.items()}


@dataclass(frozen=True)
class Properties:
    """Reads one thing's properties. A bad key, name or speed only warns: it may be the game's."""

    values: Mapping[str, Any]  # by normal name, and as they are written: in XML, all are text
    own_name: str
    owner: str  # what to call the thing in a warning
    warnings: list[str]

    def flag(self, name: str, default: bool = False) -> bool:
        return is_true(self.values.get(normal_name(name), default))

    def cost(self, may_be_infinite: bool = False) -> float | None:
        if "cost" not in self.values:
            return None
        cost = _float_or_nan(self.values["cost"])
        if math.isfinite(cost) or (may_be_infinite and cost == math.inf):
            return cost
        hint = "; only terrain with a name may cost that" if cost == math.inf else ""
        raise FootfallError(f"its cost must be a number, not {brief(self.values['cost'])}{hint}")

    def speed(self) -> float | None:
        value = self.values.get("speed")
        if _is_blank(value):
            return None
        if not isinstance(value, bool) and SLOWEST <= (speed := _float_or_nan(value)) <= FASTEST:
            return speed
        self._ignore("speed", value, f"a number from {SLOWEST:g} to {FASTEST:g}")
        return None

    def key(self) -> str | None:
        return self._text("key", self.values.get("key"))

    def name(self) -> str | None:
        return self._text("name", self.own_name or self.values.get("name"))

    def _text(self, what: str, value: Any) -> str | None:
        """A key or a name as text. None if it is blank or unusable."""
        # A flag names nothing, and in XML it is text.
        if _is_blank(value) or value is False or value == "false":
            return None
        if value is not True and value != "true":
            if isinstance(value, int | float):
                return str(value).removesuffix(".0")
            with suppress(FootfallError):
                return read_name(value, what)
        self._ignore(what, value, "text or a number")
        return None

    def _ignore(self, what: str, value: Any, wanted: str) -> None:
        self.warnings.append(f"ignored the {what} of {self.owner}: {brief(value)} is not {wanted}")


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _float_or_nan(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
