"""Writes a simulation to a file. The manual describes the format."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np

from footfall.components import Columns, columns
from footfall.components.attributes import attributes_of
from footfall.components.body import GENERATIONS
from footfall.components.columns import component_key, fields_of
from footfall.components.errors import FootfallError
from footfall.components.tables import DECLARED, ENTITIES, Rows
from footfall.game.files import prefix_errors, write_atomically
from footfall.game.levels.formats.native import level_json, map_data
from footfall.game.state.capture import begin_capture, list_objects
from footfall.game.state.code_lookup import CodeLookup
from footfall.game.state.container import ArrayBuffer, file_bytes
from footfall.game.state.function_codec import codec_for
from footfall.game.state.loading import packages_of
from footfall.game.state.resource_codec import Classes, ResourceCodec
from footfall.game.state.save_reader import SaveReader, refusing_malformed
from footfall.game.state.shared_objects import put_outcomes, ways_to_links
from footfall.game.state.value_codec import ValueCodec
from footfall.game.world import World
from footfall.systems.arguments import exact_wkt


def save(world: World, policy: str | None, path: Path, make: Callable[..., World]) -> None:
    """Write a file, once it is known to load. `make` is as for `load`."""
    scripts, writer, packages = begin_capture(world, policy), SaveWriter(world), packages_of(world)
    try:
        document = writer.store_document() | _encode_objects(world, writer.values)
        document["classes"] = list(writer.classes.offered())  # scripts ask as they are read
        code = codec_for(writer.values, CodeLookup((), packages, is_wide=False))
        document["scripts"] = world.scripts.encode(scripts, code)
        document["outcomes"], state_links = put_outcomes(code), code.next_link
        code.functions.put_enclosing_variables()
        document["shared"] = ways_to_links(code, state_links)
    except RecursionError:
        raise FootfallError("cannot save a value that nests so deeply") from None
    text, arrays = writer.finish(
        document | {"entries": code.entries, "variables": code.functions.table}
    )
    lookup = CodeLookup(code.functions.written, packages, is_wide=False)
    with prefix_errors(path):
        data = file_bytes(text.encode(), arrays)
        try:  # on trial, since only the reader knows all that it refuses
            with suppress(MemoryError), refusing_malformed():  # memory is no fault of the state
                SaveReader(json.loads(text), ArrayBuffer(arrays), writer.classes, lookup).new_world(
                    make
                )
        except FootfallError as error:
            problem = f"was left as it is, since the save would not load: {error}"
            raise FootfallError(problem) from None
    write_atomically(path, data)


class SaveWriter:
    """Makes the document of one file."""

    def __init__(self, world: World) -> None:
        self._world, self.classes = world, Classes()
        self._resources = ResourceCodec(
            ArrayBuffer(), self.classes, world.level.walls, world.level.terrain
        )
        self.values = ValueCodec(world, self._resources)

    def store_document(self) -> dict[str, Any]:
        """The part for the level and the store, without users' objects."""
        world, level, buffer = self._world, self._world.level, self._resources.buffer
        scenario, keyed = world.scenario, [it for it in world.store.resources.values() if it.key]
        return {
            "options": world.options,
            "scenario": scenario and [scenario.function.__name__, scenario.settings],
            "is_stopped": world.is_stopped,
            "level": json.loads(level_json(level)),
            "bounds": level.bounds,  # which an origin and a size give only nearly
            "map": map_data(level),
            "rng": world.rng.bit_generator.state,
            "agents": _encode_rows(world.store.agents, buffer),
            "others": _encode_rows(world.store.others, buffer),
            "doomed": sorted(world.entities.component_map().doomed),
            "states": {it.key: self._resources.encode_fields(type(it), it.image()) for it in keyed},
            "columns": _encode_columns(world, self.values),
            "timers": world.user_systems.timers(),
            "classes": [],
        }

    def finish(self, document: dict[str, Any]) -> tuple[str, bytes]:
        """Add what the values have named, and give the document's text and the arrays."""
        resources, level = self._resources, self._world.level
        added, laid = (
            resources.walls.parts[len(level.walls) :],
            resources.terrain.parts[len(level.terrain) :],
        )
        document["walls"] = [(exact_wkt(it.shape), it.see_through, it.hear_through) for it in added]
        document["ground"] = resources.shared_data
        document["terrain"] = [(exact_wkt(it.shape), it.cost, it.name, it.speed) for it in laid]
        offered = self.classes.offered().items()
        document["modules"] = {name: [it.__module__, it.__qualname__] for name, it in offered}
        arrays = b"".join(resources.buffer.parts)
        resources.buffer.parts.clear()
        return json.dumps(document, separators=(",", ":")), arrays


def _encode_rows(rows: Rows, buffer: ArrayBuffer) -> dict[str, Any]:
    """The rows that are in use, with their part of each built-in table."""
    taken = np.flatnonzero(rows[ENTITIES])
    tables = {
        declared.name: buffer.put(array.take(taken))
        for declared, array in sorted(rows.tables(), key=lambda pair: pair[0].name)
        if DECLARED.get(declared.name) is declared
    }
    generations = buffer.put(rows[GENERATIONS][taken])  # by which handles know their entities
    return {
        "size": rows.size,
        "rows": buffer.put(taken),
        "tables": tables,
        "generations": generations,
    }


def _components_of(world: World) -> Iterator[tuple[Rows, int, type, Any]]:
    """Every component in the order of entities, with its rows, its entity and its key."""
    for home in (world.store.agents, world.store.others):
        for entity in home.everyone().entities.tolist():
            yield from ((home, entity, *it) for it in world.components_of(entity).items())


def _encode_columns(world: World, values: ValueCodec) -> list[Any]:
    """The array components, in batches."""
    batches: defaultdict[tuple[Any, ...], dict[int, Columns]] = defaultdict(dict)
    for home, entity, key, each in _components_of(world):
        if isinstance(each, Columns):
            batches[home, key, type(each), *columns.options_of(each).items()][entity] = each
    return [_encode_batch(home, key, held, values) for (home, key, *_), held in batches.items()]


def _encode_objects(world: World, values: ValueCodec) -> dict[str, Any]:
    """The other components one by one, array components' other attributes, and users' objects."""
    components, name_of, objects = [], values.classes.name_of, list_objects(world, in_place=False)
    for _, entity, key, each in _components_of(world):
        if not isinstance(each, Columns):
            components.append((entity, name_of(key), values.encode(each, type(each).__name__)))
        elif extras := attributes_of(each):
            components.append(
                (entity, name_of(key), values.encode_attributes(extras, type(each).__name__))
            )
    return {
        "objects": components,
        "resources": list(map(values.encode_component, objects.resources.values())),
        "events": list(map(values.encode_component, objects.events)),
        "metrics": values.encode(objects.metrics, "a metric"),
        "removed": [
            (entity, list(map(values.encode_component, held)))
            for hook in world.hooks.removed_to_save
            for entity, held in hook().items()
        ],
    }


def _encode_batch(home: Rows, key: type, members: dict[int, Columns], values: ValueCodec) -> Any:
    """Array components of one class, with their entities."""
    rows, first = (
        np.array([home.row_of[entity] for entity in members]),
        next(iter(members.values())),
    )
    stored, kind = fields_of(component_key(key, type(first)).kind or key), type(first)
    fields = {name: home.column(field.column)[rows] for name, field in stored.items()}
    for name in filterfalse(stored.__contains__, fields_of(kind)):  # those of a subclass
        fields[name] = np.array([getattr(each, name) for each in members.values()])
    return {
        "key": values.classes.name_of(key),
        "class": values.classes.name_of(kind),
        "options": values.encode_options(first),
        "entities": values.buffer.put(home[ENTITIES][rows]),
        "fields": {name: values.buffer.put(array) for name, array in fields.items()},
    }
