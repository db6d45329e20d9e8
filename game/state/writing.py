"""Puts a simulation into a file. The manual describes the format."""

import json
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from footfall.components import Columns
from footfall.components.attributes import attributes_of
from footfall.components.binding import component_key, fields_of, options_of
from footfall.components.errors import FootfallError
from footfall.components.tables import DECLARED, ENTITIES, Rows
from footfall.game.files import prefix_errors, write_atomically
from footfall.game.levels.formats.native import level_json, map_data
from footfall.game.scripts.scheduler import ScriptCall
from footfall.game.state.capture import begin_capture
from footfall.game.state.container import ArrayBuffer, file_bytes
from footfall.game.state.objects import list_objects
from footfall.game.state.reading import build
from footfall.game.state.resource_codec import Classes, ResourceCodec
from footfall.game.state.value_codec import ValueCodec
from footfall.game.world import World
from footfall.systems.arguments import exact_wkt


def save(world: World, policy: str | None, path: Path, make: Callable[..., World]) -> None:
    """Write a file, once it is known to load. `make` is as for `reading.load`."""
    scripts, level = begin_capture(world, policy), world.level
    buffer, classes, functions = ArrayBuffer(), Classes(), Classes((), "scripts")
    resources = ResourceCodec(buffer, classes, level.walls, level.terrain)
    values, objects = ValueCodec(world, resources), list_objects(world, in_place=False)
    try:
        document = {
            "options": world.options,
            "level": json.loads(level_json(level)),
            "bounds": level.bounds,  # which an origin and a size give only nearly
            "map": map_data(level),
            "rng": world.rng.bit_generator.state,
            "agents": _rows(world.store.agents, buffer),
            "others": _rows(world.store.others, buffer),
            "doomed": sorted(world.entities.component_map().doomed),
            "states": {
                each.key: resources.encode_fields(kind, each.image())
                for kind, each in world.store.resources.items()
                if each.key
            },
            **_components(world, values),
            "resources": list(map(values.encode_component, objects.resources.values())),
            "events": list(map(values.encode_component, objects.events)),
            "metrics": values.encode(objects.metrics, "a metric"),
            "timers": world.user_systems.timers(),
            "scripts": [_script(call, functions, values) for call in scripts],
        }
    except RecursionError:
        raise FootfallError("cannot save a component that nests so deeply") from None
    added = resources.walls.parts[len(level.walls) :]
    document["walls"] = [(exact_wkt(wall.shape), wall.see_through) for wall in added]
    laid = resources.terrain.parts[len(level.terrain) :]
    document["terrain"] = [(exact_wkt(it.shape), it.cost, it.name, it.speed) for it in laid]
    document["classes"] = classes.names()
    with prefix_errors(path):
        text, arrays = json.dumps(document, separators=(",", ":")).encode(), b"".join(buffer.parts)
        buffer.parts.clear()
        data = file_bytes(text, arrays)
        _check_loads(text, arrays, classes, functions, make)
    write_atomically(path, data)


def _check_loads(
    text: bytes, arrays: bytes, classes: Classes, functions: Classes, make: Callable[..., World]
) -> None:
    """Load the state on trial, since only the reader knows all that it refuses."""
    try:
        with suppress(MemoryError):  # no fault of the state, and no reason to lose it
            build(json.loads(text), ArrayBuffer(arrays), classes, functions, make)
    except FootfallError as error:
        raise FootfallError(f"was left as it is, since the save would not load: {error}") from None


def _rows(rows: Rows, buffer: ArrayBuffer) -> dict[str, Any]:
    taken = np.flatnonzero(rows[ENTITIES])
    tables = {
        declared.name: buffer.put(array.take(taken))
        for declared, array in sorted(rows.tables(), key=lambda pair: pair[0].name)
        if DECLARED.get(declared.name) is declared
    }
    return {"size": rows.size, "rows": buffer.put(taken), "tables": tables}


def _components(world: World, values: ValueCodec) -> dict[str, Any]:
    """Every entity's components: array components in batches, and the rest one by one."""
    batches: defaultdict[tuple[Any, ...], list[tuple[int, Columns]]] = defaultdict(list)
    objects, classes = [], values.classes
    for home in (world.store.agents, world.store.others):
        for entity in home.everyone().entities.tolist():
            for key, each in world.components_of(entity).items():
                kind = type(each)
                if not isinstance(each, Columns):
                    objects.append(
                        (entity, classes.name_of(key), values.encode(each, kind.__name__))
                    )
                    continue
                batches[home, key, kind, *options_of(each).items()].append((entity, each))
                if attributes := attributes_of(each):
                    data = values.encode_attributes(attributes, kind.__name__)
                    objects.append((entity, classes.name_of(key), data))
    columns = [_batch(home, key, members, values) for (home, key, *_), members in batches.items()]
    return {"columns": columns, "objects": objects}


def _batch(
    home: Rows, key: type, members: list[tuple[int, Columns]], values: ValueCodec
) -> dict[str, Any]:
    """Array components of one class, with their entities."""
    rows, first = np.array([home.row_of[entity] for entity, _ in members]), members[0][1]
    stored, kind = fields_of(component_key(key, type(first)).kind or key), type(first)
    fields = {
        name: home.column(stored[name].column)[rows]
        if name in stored
        else np.array([getattr(each, name) for _, each in members])
        for name in fields_of(kind)
    }
    return {
        "key": values.classes.name_of(key),
        "class": values.classes.name_of(kind),
        "options": values.encode_options(first),
        "entities": values.buffer.put(home[ENTITIES][rows]),
        "fields": {name: values.buffer.put(array) for name, array in fields.items()},
    }


def _script(call: ScriptCall, functions: Classes, values: ValueCodec) -> dict[str, Any]:
    if not hasattr(call.function, "__name__") or hasattr(call.function, "__self__"):
        raise FootfallError(f"cannot save the script of {call.whose}: it is not a plain function")
    name = functions.name_of(call.function)
    return {
        "function": name,
        "arguments": values.encode(call.arguments, f"an argument of the script {name}"),
        "keywords": {
            k: values.encode(v, f"the script {name}.{k}") for k, v in call.keywords.items()
        },
        "owner": call.owner,
        "whose": call.whose,
    }
