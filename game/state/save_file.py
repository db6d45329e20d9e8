"""Writes a simulation to a file, and reads one back. Nothing reaches a kernel unchecked.

The manual describes the format.
"""

import inspect
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np

from footfall.components import Body, Columns, Crate, Position, columns
from footfall.components.attributes import attributes_of, can_be_refilled, contents_of
from footfall.components.body import ESSENTIALS
from footfall.components.columns import component_key, fields_of
from footfall.components.errors import FootfallError, damaged, require, whole
from footfall.components.level_parts import Wall
from footfall.components.records import Array
from footfall.components.store import Store
from footfall.components.tables import DECLARED, ENTITIES, Rows
from footfall.game.esper_sync import ComponentMap
from footfall.game.esper_world import FIRST_FIXTURE, Numbering
from footfall.game.files import prefix_errors, write_atomically
from footfall.game.levels.base import layout_of, read_terrain
from footfall.game.levels.formats.native import level_json, map_data, read_level, restore_map
from footfall.game.levels.level import Level, level_of
from footfall.game.scripts.scheduler import ScriptCall
from footfall.game.state.capture import Objects, SavedState, begin_capture, list_objects, restore
from footfall.game.state.container import ArrayBuffer, file_bytes, read_file
from footfall.game.state.resource_codec import Classes, ResourceCodec
from footfall.game.state.value_codec import ValueCodec, check_is_columns
from footfall.game.world import World
from footfall.systems.arguments import exact_wkt, parse_wkt, read_area
from footfall.systems.events import UntoldEvents
from footfall.systems.schedule import Clock
from footfall.systems.spatial.save_file_checks import check_space

MAX_ROWS = 5_000_000


def save(world: World, policy: str | None, path: Path, make: Callable[..., World]) -> None:
    """Write a file, once it is known to load. `make` is as for `load`."""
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
            "agents": _encode_rows(world.store.agents, buffer),
            "others": _encode_rows(world.store.others, buffer),
            "doomed": sorted(world.entities.component_map().doomed),
            "states": {
                each.key: resources.encode_fields(kind, each.image())
                for kind, each in world.store.resources.items()
                if each.key
            },
            **_encode_components(world, values),
            "resources": list(map(values.encode_component, objects.resources.values())),
            "events": list(map(values.encode_component, objects.events)),
            "metrics": values.encode(objects.metrics, "a metric"),
            "timers": world.user_systems.timers(),
            "scripts": [_encode_script(call, functions, values) for call in scripts],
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
        try:  # on trial, since only the reader knows all that it refuses
            with suppress(MemoryError), _refusing_malformed():  # memory is no fault of the state
                _build(json.loads(text), ArrayBuffer(arrays), classes, functions, make)
        except FootfallError as error:
            problem = f"was left as it is, since the save would not load: {error}"
            raise FootfallError(problem) from None
    write_atomically(path, data)


def _encode_rows(rows: Rows, buffer: ArrayBuffer) -> dict[str, Any]:
    """The rows that are in use, with their part of each built-in table."""
    taken = np.flatnonzero(rows[ENTITIES])
    tables = {
        declared.name: buffer.put(array.take(taken))
        for declared, array in sorted(rows.tables(), key=lambda pair: pair[0].name)
        if DECLARED.get(declared.name) is declared
    }
    return {"size": rows.size, "rows": buffer.put(taken), "tables": tables}


def _encode_components(world: World, values: ValueCodec) -> dict[str, Any]:
    """Every entity's components: array components in batches, and the rest one by one."""
    batches: defaultdict[tuple[Any, ...], dict[int, Columns]] = defaultdict(dict)
    objects, name_of = [], values.classes.name_of
    for home in (world.store.agents, world.store.others):
        for entity in home.everyone().entities.tolist():
            for key, each in world.components_of(entity).items():
                name = type(each).__name__
                if not isinstance(each, Columns):
                    objects.append((entity, name_of(key), values.encode(each, name)))
                    continue
                batches[home, key, type(each), *columns.options_of(each).items()][entity] = each
                if extras := attributes_of(each):
                    objects.append((entity, name_of(key), values.encode_attributes(extras, name)))
    arrays = [_encode_batch(home, key, held, values) for (home, key, *_), held in batches.items()]
    return {"columns": arrays, "objects": objects}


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


def _encode_script(call: ScriptCall, functions: Classes, values: ValueCodec) -> dict[str, Any]:
    if not hasattr(call.function, "__name__") or hasattr(call.function, "__self__"):
        raise FootfallError(f"cannot save the script of {call.whose}: it is not a plain function")
    name = functions.name_of(call.function)
    arguments = values.encode(call.arguments, f"an argument of the script {name}")
    keywords = {k: values.encode(v, f"the script {name}.{k}") for k, v in call.keywords.items()}
    return call._replace(function=name, arguments=arguments, keywords=keywords)._asdict()


def load(path: Path, components: Any, scripts: Any, make: Callable[..., World]) -> World:
    """The world in a file. `make` takes a level and options, and gives a new one."""
    classes, functions = Classes(components), Classes(scripts, "scripts")
    with prefix_errors(path), _refusing_malformed():
        return _build(*read_file(path), classes, functions, make)


@contextmanager
def _refusing_malformed() -> Iterator[None]:
    """Report the errors that a document of the wrong shape leads to as damage."""
    try:
        yield
    except FootfallError:
        raise
    except (
        AttributeError,
        LookupError,
        OverflowError,
        RecursionError,
        TypeError,
        ValueError,
    ) as it:
        raise damaged(f"{type(it).__name__}: {it}") from None


def _level(document: dict[str, Any]) -> Level:
    """A file's level, with its exact bounds and its map."""
    level = level_of(read_level(document["level"]))
    left, bottom, right, top = bounds = tuple(map(float, document["bounds"]))
    require(np.allclose(level.bounds, bounds, 1e-12, 1e-9), "its bounds disagree")
    layout_of(level).bounds = left, bottom, right, top
    restore_map(level, document["map"])
    return level


def _build(
    document: Any, buffer: ArrayBuffer, classes: Classes, functions: Classes, make: Any
) -> World:
    """Read a file into a new store, check that, and then restore a new world from it."""
    classes.require(document["classes"])
    world: World = make(_level(document), **document["options"])
    layout, store = world.space.layout, Store()
    added = [Wall(read_area(parse_wkt(a), "a wall"), bool(b)) for a, b in document["walls"]]
    laid = [read_terrain(parse_wkt(text), *rest) for text, *rest in document["terrain"]]
    codec = ResourceCodec(buffer, classes, [*layout.walls, *added], [*layout.terrain, *laid])
    values, states = ValueCodec(world, codec), document["states"]
    keys = {each.key for each in world.store.resources.values() if each.key}
    require(states.keys() <= keys, "it has state that is unknown")
    for kind, new in world.store.resources.items():
        store.add_resource(codec.decode_fields(kind, states[new.key]) if new.key in states else new)
    for rows, name in ((store.agents, "agents"), (store.others, "others")):
        _read_rows(rows, document[name], codec)
        world.entities.number_generations(rows)
    entities = sorted([*store.agents.row_of, *store.others.row_of])
    held: dict[int, dict[type, Any]] = {each: {} for each in entities}
    for batch in document["columns"]:
        _read_batch(store, held, batch, values)

    codec.check_indexes(store)
    _check_entities(store, world)
    for resource in store.resources.values():
        resource.check_loaded_store(store)
    check_space(store, layout)
    for hook in world.hooks.before_load:
        hook(store)

    components = ComponentMap(held, frozenset(held.keys() & document["doomed"]), object())
    objects = partial(_read_objects, document, values, functions)
    restore(world, SavedState(world, store.image(), document["rng"], components, objects))
    timers = [(str(a), float(b), whole(c, "a tick")) for a, b, c in document["timers"]]
    world.loaded.set_to(world.clock.tick, timers, world.resources)
    for check in world.hooks.after_load:
        check()
    return world


def _check_entities(store: Store, world: World) -> None:
    """Refuse a store whose entities, clock or events do not fit together."""
    agents, others, numbers = store.agents, store.others, store.resource(Numbering)
    require(store.resource(Clock).rate == world.clock.rate, "its tick rates disagree")
    require(not agents.row_of.keys() & others.row_of.keys(), "entities clash")
    for entities in (agents[ENTITIES], others[ENTITIES]):
        ends = np.where(entities >= FIRST_FIXTURE, numbers.next_fixture, numbers.next_entity)
        require(entities < ends, "an entity is too new")
    require(len(agents.select(ESSENTIALS, (Crate,)).rows) == len(agents), "an agent is incomplete")
    require(not len(others.select((Position, Body)).rows), "an agent is misplaced")
    kinds = {kind for kind, _ in store.resource(UntoldEvents).rows}
    require(kinds <= world.events.kinds.keys(), "an event is of no known kind")


def _read_rows(rows: Rows, data: dict[str, Any], codec: ResourceCodec) -> None:
    """Fill an empty set of rows with a file's entities and built-in tables."""
    buffer, size, taken = codec.buffer, data["size"], _integers(codec.buffer, data["rows"])
    require(type(size) is int and 0 <= size <= MAX_ROWS, "it has too many rows")
    is_rising = np.diff(taken, prepend=-1) > 0
    require(is_rising & (taken >= 0) & (taken < size), "a row is out of range")
    entities = _integers(buffer, data["tables"][ENTITIES.name])
    require(len(np.unique(entities[entities > 0])) == len(entities) == len(taken), "entities clash")
    rows.assign(size, taken, entities)
    for name, label in data["tables"].items():
        require(name in DECLARED, f"it has an unknown table, {name}")
        array = buffer.get_like(label, DECLARED[name].blank, name)
        require(array.shape == taken.shape, f"the table {name} has the wrong length")
        rows[DECLARED[name]][taken] = codec.check_numbers(array, name, DECLARED[name].blank.dtype)


def _read_batch(store: Store, held: dict[int, Any], batch: Any, codec: ValueCodec) -> None:
    """Put array components of one class into the tables, and into `held`."""
    key, actual = codec.classes.named(batch["key"]), codec.classes.named(batch["class"])
    check_is_columns(actual, batch["fields"])
    kind, role, marks, _ = component_key(key, actual)
    require(kind is not None and issubclass(actual, kind), "a component has the wrong class")
    entities = _integers(codec.buffer, batch["entities"]).tolist()
    home = store.rows_of(entities[0])
    rows = np.array([home.row_of[entity] for entity in entities])
    is_new = len(set(entities)) == len(entities) and not home.has(role)[rows].any()
    require(is_new, "components clash")
    first = columns.new_detached(actual, {}, **codec.decode_attributes(batch["options"]))
    values = {name: np.full(len(rows), getattr(first, name)) for name in fields_of(actual)}
    for name, label in batch["fields"].items():
        values[name] = fields_of(actual)[name].check_each(codec.buffer.get(label), len(rows))
    for name, field in fields_of(kind or actual).items():
        home.column(field.column)[rows] = values.pop(name)
    for mark in marks:
        home.has(mark)[rows] = True
    for index, entity in enumerate(entities):
        component = held[entity][key] = columns.unbound_copy(first)
        for name, each in values.items():  # those of a subclass, which its alias's tables lack
            setattr(component, name, each.item(index))


def _read_objects(document: dict[str, Any], values: ValueCodec, functions: Classes) -> Objects:
    """A file's `Objects`. Values link to earlier ones, so this goes in the order of writing."""
    world, contents, components = values.world, [], []
    for entity, name, data in document["objects"]:
        key = values.classes.named(name)
        require(world.esper.exists(entity), "a component has no entity")
        if isinstance(data, dict):
            values.set_attributes(each := world.components_of(entity)[key], data)
            contents.append((each, contents_of(each)))
        elif issubclass(key, Columns):
            raise FootfallError(f"{name} was saved as an ordinary dataclass, but is a Columns")
        else:
            components.append((entity, key, values.decode(data)))
            require(not isinstance(components[-1][2], Columns), "a component has the wrong class")
    resources, events = ([*map(values.decode, document[it])] for it in ("resources", "events"))
    require(all(map(can_be_refilled, resources)), "a resource is wrong")
    metrics = dict(values.decode(document["metrics"]))
    scripts = [_read_script(each, values, functions) for each in document["scripts"]]
    return Objects(contents, components, {type(r): r for r in resources}, metrics, events, scripts)


def _read_script(data: dict[str, Any], values: ValueCodec, functions: Classes) -> ScriptCall:
    function, owner = functions.named(name := data["function"]), data["owner"]
    require(owner is None or owner in values.world.agents.row_of, "a script has no agent")
    if not inspect.iscoroutinefunction(function):
        raise FootfallError(f"scripts= takes `async def` functions, which {name} is not")
    arguments = tuple(values.decode(data["arguments"]))
    keywords = {name: values.decode(item) for name, item in data["keywords"].items()}
    return ScriptCall(function, arguments, keywords, owner, str(data["whose"]))


def _integers(buffer: ArrayBuffer, label: dict[str, Any]) -> Array:
    array = buffer.get_like(label, np.zeros(1, np.int64), "an index")
    require(array.ndim == 1, "an index has the wrong shape")
    return array
