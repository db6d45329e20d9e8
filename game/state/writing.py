"""Puts a simulation into a file. `docs/saving.md` describes the format."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from footfall.components import Columns
from footfall.components.attributes import attributes_of
from footfall.components.errors import FootfallError
from footfall.components.senses import Filter
from footfall.components.tables import DECLARED, ENTITIES, Rows
from footfall.game.engine.core import Engine
from footfall.game.files import prefix_errors, write_atomically
from footfall.game.handles.agents import Agent
from footfall.game.handles.handle_cache import HandleCache
from footfall.game.levels.formats.native import exact_wkt, level_json, map_data
from footfall.game.levels.level import Level
from footfall.game.scripts.scheduler import ScriptCall
from footfall.game.state.classes import Classes
from footfall.game.state.container import ArrayBuffer, file_bytes
from footfall.game.state.reading import build
from footfall.game.state.states import StateCodec
from footfall.game.state.templates import encode_filters
from footfall.game.state.values import ValueCodec


def save(
    directory: HandleCache[Agent],
    level: Level,
    options: dict[str, Any],
    scripts: list[ScriptCall],
    path: Path,
    make: Callable[..., object],
) -> None:
    """Write a file, once it is known to load. `make` is as for `reading.load`."""
    engine, buffer, classes, functions = (
        directory.engine,
        ArrayBuffer(),
        Classes(),
        Classes((), "scripts"),
    )
    states = StateCodec(buffer, classes, level.walls, level.terrain)
    values = ValueCodec(directory, buffer, classes, states)
    directory.note_names()
    try:
        document = {
            "options": options,
            "level": json.loads(level_json(level)),
            "bounds": level.bounds,  # which an origin and a size give only nearly
            "map": map_data(level),
            "rng": engine.rng.bit_generator.state,
            "agents": _rows(engine.store.agents, buffer),
            "others": _rows(engine.store.others, buffer),
            "doomed": sorted(engine.esper_sync.cast().doomed),
            "states": {
                name: states.encode_fields(type(state), state.image())
                for name, state in engine.store.states.items()
            },
            **_components(directory, buffer, classes, values),
            "scripts": [_script(recipe, functions, values) for recipe in scripts],
        }
    except RecursionError:
        raise FootfallError("cannot save a component that nests so deeply") from None
    added = states.walls.parts[len(level.walls) :]
    document["walls"] = [(exact_wkt(wall.shape), wall.see_through) for wall in added]
    laid = states.terrain.parts[len(level.terrain) :]
    document["terrain"] = [(exact_wkt(it.shape), it.cost, it.name, it.speed) for it in laid]
    document["classes"] = classes.names()
    with prefix_errors(path):
        text, arrays = json.dumps(document, separators=(",", ":")).encode(), b"".join(buffer.parts)
        buffer.parts.clear()
        data = file_bytes(text, arrays)
        _check_loads(text, arrays, classes, functions, make)
    write_atomically(path, data)


def _check_loads(
    text: bytes, arrays: bytes, classes: Classes, functions: Classes, make: Callable[..., object]
) -> None:
    """Only the reader knows all that it refuses, so it is given the state on trial."""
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


class _Batch(NamedTuple):
    """What the array components that are written together have in common."""

    home: Rows
    key: type
    kind: type[Columns]
    only: tuple[Filter, ...]


def _components(
    directory: HandleCache[Agent], buffer: ArrayBuffer, classes: Classes, values: ValueCodec
) -> dict[str, Any]:
    """Array components go in batches, and the rest one by one."""
    batches: defaultdict[_Batch, list[Columns]] = defaultdict(list)
    objects = []
    for home, entity, key, each in _every_component(directory.engine):
        kind = type(each)
        if not isinstance(each, Columns):
            objects.append((entity, classes.name_of(key), values.encode(each, kind.__name__)))
            continue
        batches[_Batch(home, key, kind, each._own.get("only", ()))].append(each)
        if attributes := attributes_of(each):
            data = values.encode_attributes(attributes, kind.__name__)
            objects.append((entity, classes.name_of(key), data))
    columns = [_columns(batch, members, buffer, classes) for batch, members in batches.items()]
    return {"columns": columns, "objects": objects}


def _every_component(engine: Engine) -> Iterator[tuple[Rows, int, type, Any]]:
    for home in (engine.store.agents, engine.store.others):
        for entity in home.everyone().entities.tolist():
            for key, component in engine.esper_sync.components_of(entity).items():
                yield home, entity, key, component


def _columns(
    batch: _Batch, members: list[Columns], buffer: ArrayBuffer, classes: Classes
) -> dict[str, Any]:
    rows, stored = np.array([each._row for each in members]), members[0]._kind._fields
    fields = {
        name: batch.home.column(stored[name].column)[rows]
        if name in stored
        else np.array([each._own[name] for each in members])
        for name in batch.kind._fields
    }
    return {
        "key": classes.name_of(batch.key),
        "class": classes.name_of(batch.kind),
        "only": encode_filters(batch.only, classes),
        "entities": buffer.put(batch.home[ENTITIES][rows]),
        "fields": {name: buffer.put(array) for name, array in fields.items()},
    }


def _script(recipe: ScriptCall, functions: Classes, values: ValueCodec) -> dict[str, Any]:
    if not hasattr(recipe.function, "__name__") or hasattr(recipe.function, "__self__"):
        raise FootfallError(f"cannot save the script of {recipe.whose}: it is not a plain function")
    name = functions.name_of(recipe.function)
    return {
        "function": name,
        "arguments": values.encode(recipe.arguments, f"an argument of the script {name}"),
        "keywords": values.encode_each(recipe.keywords, f"the script {name}"),
        "owner": recipe.owner,
        "whose": recipe.whose,
    }
