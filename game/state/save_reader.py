"""Reads the document of a save file into a world. Nothing reaches a kernel unchecked."""

import copy
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from footfall.components import Body, Columns, Crate, Position, columns
from footfall.components.attributes import attributes_of, can_be_refilled, contents_of
from footfall.components.body import ESSENTIALS, GENERATIONS
from footfall.components.building import DoorEntities
from footfall.components.columns import component_key, fields_of
from footfall.components.errors import FootfallError, damaged, require, whole
from footfall.components.records import Array
from footfall.components.store import Store
from footfall.components.tables import DECLARED, ENTITIES, Rows
from footfall.game.esper_sync import ComponentMap
from footfall.game.esper_world import FIRST_FIXTURE, Numbering
from footfall.game.levels.base import layout_of, read_terrain, read_wall
from footfall.game.levels.formats.native import read_level, restore_map
from footfall.game.levels.level import Level, level_of
from footfall.game.script_host import ScriptsInState
from footfall.game.state.capture import Objects, SavedState, restore
from footfall.game.state.code_codec import CodeCodec
from footfall.game.state.code_lookup import CodeLookup
from footfall.game.state.container import ArrayBuffer
from footfall.game.state.function_codec import codec_for
from footfall.game.state.resource_codec import Classes, ResourceCodec
from footfall.game.state.value_codec import ValueCodec, check_is_columns
from footfall.game.world import World
from footfall.systems.arguments import parse_wkt
from footfall.systems.events import KeptEvents, UntoldEvents
from footfall.systems.schedule import Clock
from footfall.systems.spatial.save_file_checks import check_space
from footfall.systems.spatial.wall_state import WallState

MAX_ROWS = 5_000_000


@dataclass
class SaveReader:
    """Reads one file, into any number of worlds. The first has to be a new one."""

    document: Any
    buffer: ArrayBuffer
    classes: Classes
    lookup: CodeLookup
    restarts_changed: bool = False
    read_objects: Callable[[ValueCodec], Objects] | None = None  # if the document lacks them

    values: ValueCodec = field(init=False)  # which read the last world's objects
    code: CodeCodec = field(init=False)  # which read its scripts
    scripts: ScriptsInState = field(init=False)  # the last world's

    def new_world(self, make: Callable[..., World]) -> World:
        """`make` takes a level and options, and gives a new world."""
        self.classes.require(self.document["classes"])
        world = make(_level(self.document), **self.document["options"])
        self._blanks = {kind: copy.copy(each) for kind, each in world.store.resources.items()}
        for kind, blank in self._blanks.items():
            vars(blank).update(world.resource(kind).image())
        self.read_into(world, {})
        for check in world.hooks.after_load:
            check()
        return world

    def read_into(self, world: World, homes: dict[int, Any]) -> None:
        """Restore a world from the file. `homes` are as in `ValueCodec`."""
        document, parts = self.document, _walls_and_terrain(self.document, world, self.lookup.parts)
        self.values = ValueCodec(world, ResourceCodec(self.buffer, self.classes, *parts))
        self.values.homes, self.values.resources.shared_data = homes, document.get("ground", [])
        store, held = self._read_store(world)
        components = ComponentMap(held, frozenset(held.keys() & document["doomed"]), object())
        objects = partial(self.read_objects or self._objects, self.values)
        restore(world, SavedState(world, store.image(), document["rng"], components, objects))
        for hook in world.hooks.after_read:
            hook()
        timers = [(str(a), float(b), whole(c, "a tick")) for a, b, c in document["timers"]]
        world.loaded.set_to(world.clock.tick, timers, world.resources)

    def _read_store(self, world: World) -> tuple[Store, dict[int, dict[type, Any]]]:
        """A new store that has been checked, and each entity's array components."""
        document, store, codec = self.document, Store(), self.values.resources
        states, keys = document["states"], {each.key for each in self._blanks.values() if each.key}
        require(states.keys() <= keys, "it has state that is unknown")
        for kind, it in self._blanks.items():
            store.add_resource(
                codec.decode_fields(kind, states[it.key]) if it.key in states else it
            )
        for rows, name in ((store.agents, "agents"), (store.others, "others")):
            _read_rows(rows, document[name], codec)
        world.entities.number_generations(store)
        entities, present = (
            sorted([*store.agents.row_of, *store.others.row_of]),
            components_in(world),
        )
        held: dict[int, dict[type, Any]] = {each: {} for each in entities}
        for batch in document["columns"]:
            _read_batch(store, held, batch, self.values, present)

        codec.check_indexes(store)
        _check_entities(store, world)
        for resource in store.resources.values():
            resource.check_loaded_store(store)
        check_space(store, world.space)
        for hook in world.hooks.before_load:
            hook(store)
        return store, held

    def _objects(self, values: ValueCodec) -> Objects:
        objects, scripts = _read_objects(self.document, values), values.world.scripts
        code = self.code = codec_for(values, self.lookup)
        code.entries += self.document["entries"]
        code.functions.table += self.document["variables"]
        self.scripts = scripts.decode(self.document["scripts"], code, self.restarts_changed)
        return objects._replace(scripts=self.scripts)


@contextmanager
def refusing_malformed() -> Iterator[None]:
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


def components_in(world: World) -> dict[int, dict[type, Any]]:
    """Those of its entities, and of the removed ones that anyone has a handle on."""
    return dict(
        ChainMap(world.entities.all_components(), *(each() for each in world.hooks.list_removed))
    )


def _walls_and_terrain(document: Any, world: World, held: list[Any]) -> list[list[Any]]:
    """The level's, and then the file's. Any that the world or its code has is used again."""
    added = [read_wall(parse_wkt(text), *flags) for text, *flags in document["walls"]]
    laid = [read_terrain(parse_wkt(text), *rest) for text, *rest in document["terrain"]]
    plan, layout, known = world.space.plan, world.space.layout, defaultdict[Any, list[Any]](list)
    of_level = {*map(id, (*layout.walls, *layout.terrain))}
    for key, each in reversed({id(it): it for it in (*plan.added, *plan.laid, *held)}.items()):
        known[_likeness_of(each)] += [each] * (key not in of_level)
    pairs = (layout.walls, added), (layout.terrain, laid)
    return [[*own, *((known[_likeness_of(it)] or [it]).pop() for it in new)] for own, new in pairs]


def _likeness_of(part: Any) -> tuple[Any, ...]:
    return type(part), *(getattr(it, "wkb", it) for it in attributes_of(part).values())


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
    doors = store.resource(DoorEntities).by_name
    require(doors.keys() == store.resource(WallState).door_is_open.keys(), "its doors disagree")
    require(
        [FIRST_FIXTURE <= it < numbers.next_fixture for it in doors.values()], "a door is wrong"
    )
    kinds = {kind for kind, _ in store.resource(UntoldEvents).rows}
    kinds |= store.resource(KeptEvents).by_kind.keys()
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
    if "generations" in data:
        rows[GENERATIONS][taken] = _integers(buffer, data["generations"])
    for name, label in data["tables"].items():
        require(name in DECLARED, f"it has an unknown table, {name}")
        array = buffer.get_like(label, DECLARED[name].blank, name)
        require(array.shape == taken.shape, f"the table {name} has the wrong length")
        rows[DECLARED[name]][taken] = codec.check_numbers(array, name, DECLARED[name].blank.dtype)


def _read_batch(
    store: Store, held: dict[int, Any], batch: Any, codec: ValueCodec, present: dict[int, Any]
) -> None:
    """Put array components of one class into the tables, and into `held`.

    Users' code may be holding those in `present`, so they are used again.
    """
    key, actual = codec.classes.named(batch["key"]), codec.classes.named(batch["class"])
    check_is_columns(actual, batch["fields"])
    kind, role, marks, _ = component_key(key, actual)
    require(kind is not None and issubclass(actual, kind), "a component has the wrong class")
    entities = _integers(codec.buffer, batch["entities"]).tolist()
    home = store.rows_of(entities[0])
    rows = np.array([home.row_of[entity] for entity in entities])
    is_new = len(set(entities)) == len(entities) and not home.has(role)[rows].any()
    require(is_new, "components clash")
    options = codec.decode_attributes(batch["options"])
    first = columns.new_detached(actual, {}, **options)
    values = {name: np.full(len(rows), getattr(first, name)) for name in fields_of(actual)}
    for name, label in batch["fields"].items():
        values[name] = fields_of(actual)[name].check_each(codec.buffer.get(label), len(rows))
    for name, declared in fields_of(kind or actual).items():
        home.column(declared.column)[rows] = values.pop(name)
    for mark in marks:
        home.has(mark)[rows] = True
    for index, entity in enumerate(entities):
        old: Any = present.get(entity, {}).get(key)
        is_alike = type(old) is actual and not values and columns.options_of(old) == options
        component = held[entity][key] = old if is_alike else columns.unbound_copy(first)
        for name, each in values.items():  # those of a subclass, which its alias's tables lack
            setattr(component, name, each.item(index))


def _read_objects(document: dict[str, Any], values: ValueCodec) -> Objects:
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
    for entity, data in document.get("removed", ()):
        held = list(map(values.decode, data))
        for hook in world.hooks.on_removed_read:
            hook(entity, held)
    return Objects(contents, components, {type(r): r for r in resources}, metrics, events)


def _integers(buffer: ArrayBuffer, label: dict[str, Any]) -> Array:
    array = buffer.get_like(label, np.zeros(1, np.int64), "an index")
    require(array.ndim == 1, "an index has the wrong shape")
    return array
