"""Makes a simulation from a file. Nothing reaches a kernel until `checks.py` has passed it."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from footfall.components import Columns
from footfall.components.errors import FootfallError
from footfall.components.level_parts import Wall
from footfall.components.records import Array
from footfall.components.store import Store
from footfall.components.tables import DECLARED, ENTITIES, Rows
from footfall.game.arguments import read_area
from footfall.game.engine.component_checks import component_key
from footfall.game.engine.esper_sync import ComponentMap
from footfall.game.files import prefix_errors
from footfall.game.handles.agents import Agent
from footfall.game.handles.handle_cache import HandleCache
from footfall.game.levels.base import layout_of, read_terrain
from footfall.game.levels.formats.native import parse_wkt, read_level, restore_map
from footfall.game.levels.level import Level, level_of
from footfall.game.scripts.scheduler import ScriptCall
from footfall.game.state.checks import MAX_ROWS, check_store
from footfall.game.state.classes import Classes
from footfall.game.state.container import ArrayBuffer, damaged, read_file, require
from footfall.game.state.flows import check_flows
from footfall.game.state.snapshots import SavedState, reinstate
from footfall.game.state.states import StateCodec, check_numbers
from footfall.game.state.templates import check_no_field_is_lost, decode_filters
from footfall.game.state.values import ValueCodec

S = TypeVar("S")
# What a document of the wrong shape makes Python raise.
_MALFORMED = AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError


def load(path: Path, classes: Classes, functions: Classes, make: Callable[..., S]) -> S:
    """`make` takes a level and options, and gives a new simulation."""
    with prefix_errors(path), _refusing_malformed():
        return build(*read_file(path), classes, functions, make)


def build(
    document: Any, buffer: ArrayBuffer, classes: Classes, functions: Classes, make: Callable[..., S]
) -> S:
    """The simulation that a file's document and arrays describe."""
    with _refusing_malformed():
        classes.require(document["classes"])
        sim = make(_level(document), **document["options"])
        _fill(vars(sim)["_directory"], document, buffer, classes, functions)
    return sim


@contextmanager
def _refusing_malformed() -> Iterator[None]:
    try:
        yield
    except FootfallError:
        raise
    except _MALFORMED as error:
        raise damaged(f"{type(error).__name__}: {error}") from None


def _level(document: dict[str, Any]) -> Level:
    level = level_of(read_level(document["level"]))
    left, bottom, right, top = map(float, document["bounds"])
    require(
        np.allclose(level.bounds, (left, bottom, right, top), 1e-12, 1e-9), "its bounds disagree"
    )
    layout_of(level).bounds = left, bottom, right, top
    restore_map(level, document["map"])
    return level


def _fill(
    directory: HandleCache[Agent],
    document: dict[str, Any],
    buffer: ArrayBuffer,
    classes: Classes,
    functions: Classes,
) -> None:
    engine, store = directory.engine, Store()
    added = [
        Wall(read_area(parse_wkt(text), "a wall"), bool(clear)) for text, clear in document["walls"]
    ]
    laid = [read_terrain(parse_wkt(text), *rest) for text, *rest in document["terrain"]]
    layout = engine.space.layout
    states = StateCodec(buffer, classes, [*layout.walls, *added], [*layout.terrain, *laid])
    require(document["states"].keys() <= engine.store.states.keys(), "it has state that is unknown")
    for name, fresh in engine.store.states.items():
        data = document["states"].get(name)
        store.register(name, fresh if data is None else states.decode_fields(type(fresh), data))
    _lay_out(store.agents, document["agents"], buffer)
    _lay_out(store.others, document["others"], buffer)
    held: dict[int, dict[type, Any]] = {
        each: {} for each in sorted([*store.agents.row_of, *store.others.row_of])
    }
    for batch in document["columns"]:
        _add_columns(store, held, batch, buffer, classes)
    check_store(store, engine)
    engine.move_table.number_moves(store.agents)
    engine.esper_sync.number_lives(store.agents)
    cast = ComponentMap(
        held, frozenset(each for each in document["doomed"] if each in held), object()
    )
    reinstate(directory, SavedState(engine, store.image(), document["rng"], cast), cast)
    values = ValueCodec(directory, buffer, classes, states)
    _add_objects(directory, document["objects"], classes, values)
    check_flows(engine)
    for script in document["scripts"]:
        _start(directory, script, functions, values)


def _lay_out(rows: Rows, data: dict[str, Any], buffer: ArrayBuffer) -> None:
    size, taken = data["size"], _integers(buffer, data["rows"])
    require(type(size) is int and 0 <= size <= MAX_ROWS, "it has too many rows")
    require(
        (taken >= 0) & (taken < size) & (np.diff(taken, prepend=-1) > 0), "a row is out of range"
    )
    entities = _integers(buffer, data["tables"][ENTITIES.name])
    require(len(np.unique(entities[entities > 0])) == len(entities) == len(taken), "entities clash")
    rows.seat(size, taken, entities)
    for name, label in data["tables"].items():
        require(name in DECLARED, f"it has an unknown table, {name}")
        array = buffer.get_like(label, DECLARED[name].blank, name)
        require(array.shape == taken.shape, f"the table {name} has the wrong length")
        rows[DECLARED[name]][taken] = check_numbers(array, name)


def _add_columns(
    store: Store,
    held: dict[int, dict[type, Any]],
    batch: dict[str, Any],
    buffer: ArrayBuffer,
    classes: Classes,
) -> None:
    key, actual = classes.named(batch["key"]), classes.named(batch["class"])
    kind, role, marks = component_key(key, actual)
    if kind is None or not issubclass(actual, kind):
        raise FootfallError(f"{actual.__name__} was saved as a Columns, but is none")
    entities = _integers(buffer, batch["entities"]).tolist()
    home = store.home_of(entities[0])
    rows = np.array([home.row_of[entity] for entity in entities])
    require(
        len(set(entities)) == len(entities) and not home.has(role)[rows].any(), "components clash"
    )
    check_no_field_is_lost(actual, batch["fields"])
    values = {name: np.full(len(rows), default) for name, default in actual._defaults.items()}
    for name, label in batch["fields"].items():
        values[name] = actual._fields[name].check_each(buffer.get(label), len(rows))
    for name, field in kind._fields.items():
        home.column(field.column)[rows] = values.pop(name)
    for mark in marks:
        home.has(mark)[rows] = True
    own = actual._defaults | decode_filters(actual, batch["only"], classes)
    for index, entity in enumerate(entities):
        held[entity][key] = actual._holding(
            own | {name: each.item(index) for name, each in values.items()}
        )


def _add_objects(
    directory: HandleCache[Agent], objects: list[Any], classes: Classes, values: ValueCodec
) -> None:
    esper_sync, plain = directory.engine.esper_sync, []
    for entity, name, data in objects:
        key = classes.named(name)
        require(directory.engine.world.exists(entity), "a component has no entity")
        if isinstance(data, dict):
            values.set_attributes(esper_sync.components_of(entity)[key], data)
        elif issubclass(key, Columns):
            raise FootfallError(f"{name} was saved as an ordinary dataclass, but is a Columns")
        else:
            plain.append((entity, key, values.decode(data)))
    esper_sync.file(plain)


def _start(
    directory: HandleCache[Agent], data: dict[str, Any], functions: Classes, values: ValueCodec
) -> None:
    function, owner = functions.named(data["function"]), data["owner"]
    require(owner is None or owner in directory.engine.agents.row_of, "a script has no agent")
    if not inspect.iscoroutinefunction(function):
        raise FootfallError(
            f"scripts= takes `async def` functions, which {function.__name__} is not"
        )
    arguments = tuple(values.decode(data["arguments"]))
    keywords = {name: values.decode(item) for name, item in data["keywords"].items()}
    directory.engine.scheduler.start(
        ScriptCall(function, arguments, keywords, owner, str(data["whose"]))
    )


def _integers(buffer: ArrayBuffer, label: dict[str, Any]) -> Array:
    array = buffer.get_like(label, np.zeros(1, np.int64), "an index")
    require(array.ndim == 1, "an index has the wrong shape")
    return array
