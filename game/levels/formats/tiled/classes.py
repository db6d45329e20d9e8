"""Custom classes. A map leaves out their members' defaults, which are in the project file."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from footfall.components.errors import FootfallError
from footfall.game.levels.formats.properties import cast_value, is_a_cost, merge_properties
from footfall.game.levels.formats.reading import LoadContext, read_json
from footfall.game.levels.formats.tiled.model import MapElement, Property
from footfall.game.levels.formats.wall_selection import normal_name
from footfall.systems.arguments import MAX_NESTING

MAX_MEMBERS = 10_000  # of a class, with those of the classes in it
_SUFFIX = ".tiled-project"


class _Member(Struct, rename="camel"):
    name: str
    type: Any = ""
    property_type: str = ""
    value: Any = ""


class _ClassDefinition(Struct, rename="camel"):
    name: str
    members: list[_Member] = []


class _TiledProject(Struct, rename="camel"):
    property_types: list[_ClassDefinition] = []


class CustomClasses:
    """A project's classes, which give the properties of things in a map their defaults."""

    def __init__(self, defined: list[_ClassDefinition]) -> None:
        self._defined = {each.name: each for each in defined}
        self._defaults: dict[str, dict[str, Any]] = {}
        self._sizes: dict[str, int] = {}
        for name in self._defined:
            self._resolve(name, ())

    def typed_values(self, kind: str, *sources: MapElement) -> dict[str, Any]:
        """The properties of each source over the last's, over the defaults of the class `kind`."""
        stated = {
            each.name: self._value(each) for source in sources for each in source.property_list
        }
        return self._defaults.get(kind, {}) | stated

    def defaults(self, kind: str) -> dict[str, Any]:
        """A class's defaults for selectors, with nested members flattened. A zero cost is none."""
        members = _flatten_members(self._defaults.get(kind, {}))
        return {k: v for k, v in members.items() if normal_name(k) != "cost" or is_a_cost(v)}

    def stated(self, source: MapElement) -> dict[str, Any]:
        """An element's own properties for selectors, flattened and as they are written."""
        return _flatten_members(
            {each.name: self._value(each, as_written=True) for each in source.property_list}
        )

    def _value(self, stated: Property, as_written: bool = False) -> Any:
        """A property's value. One of a class has that class's defaults filled in."""
        value = stated.typed_value
        if isinstance(value, dict):
            return _deep_merge(self._defaults.get(str(stated.propertytype), {}), value)
        return stated.value if as_written else value

    def _resolve(self, name: str, chain: tuple[str, ...]) -> dict[str, Any]:
        """Work out and keep a class's defaults. `chain` is the classes that hold it."""
        if name in chain or len(chain) > MAX_NESTING // 4:
            raise FootfallError(f"the class {name!r} holds itself, or is nested too deep")
        if name in self._defined and name not in self._defaults:
            defaults, size = {}, 0
            for member in self._defined[name].members:
                defaults[member.name] = value = cast_value(member.value, member.type)
                if member.type == "class" and isinstance(value, dict):
                    inner = self._resolve(member.property_type, (*chain, name))
                    defaults[member.name] = _deep_merge(inner, value)
                size += 1 + self._sizes.get(member.property_type, 0)
            if size > MAX_MEMBERS:
                raise FootfallError(f"the class {name!r} has over {MAX_MEMBERS:,} members")
            self._defaults[name], self._sizes[name] = defaults, size
        return self._defaults.get(name, {})


def load_classes(context: LoadContext) -> CustomClasses:
    """Read the nearest project file at or above the map. A bad one gives only a warning."""
    file = next(_project_files(context.file.parent.resolve()), None)
    if file is None:
        return CustomClasses([])
    try:
        defined = read_json(file, _TiledProject).property_types
        classes = CustomClasses(defined)
    except FootfallError as error:
        context.warnings.append(f"left out the classes in {file.name}: {error}")
        return CustomClasses([])
    if any(each.members for each in defined):
        context.notes.append(f"took the defaults of classes from {file.name}")
    return classes


def _project_files(folder: Path) -> Iterator[Path]:
    for each in (folder, *folder.parents):
        with suppress(OSError):
            yield from sorted(it for it in each.iterdir() if it.name.lower().endswith(_SUFFIX))


def _deep_merge(defaults: dict[str, Any], stated: dict[str, Any]) -> dict[str, Any]:
    merged = defaults | stated
    for name, value in stated.items():
        if isinstance(value, dict) and isinstance(defaults.get(name), dict):
            merged[name] = _deep_merge(defaults[name], value)
    return merged


def _flatten_members(values: Mapping[str, Any], depth: int = 0) -> dict[str, Any]:
    """List each nested member as `body.solid`, and as `solid` unless a nearer one is so named."""
    nested: dict[str, Any] = {}
    for name, value in values.items() if depth < MAX_NESTING // 4 else ():
        if isinstance(value, dict):
            members = _flatten_members(value, depth + 1)
            nested |= {key: it for key, it in members.items() if it != "" and "." not in key}
            nested |= {f"{name}.{key}": it for key, it in members.items()}
    own = {name: "{...}" if isinstance(it, dict) else it for name, it in values.items()}
    return merge_properties(nested, own) if nested else own
