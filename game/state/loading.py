"""Reads a save file into a new simulation, or into one that has its code already."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from traceback import walk_stack
from types import MethodType
from typing import Any

import numpy as np

from footfall.components.errors import FootfallError, brief
from footfall.game.closures import SIMPLE_TYPES, is_library
from footfall.game.files import prefix_errors
from footfall.game.levels.formats.native import level_json
from footfall.game.state.capture import check_may_restore
from footfall.game.state.code_lookup import CodeLookup, package_of
from footfall.game.state.container import read_file
from footfall.game.state.resource_codec import Classes
from footfall.game.state.save_reader import SaveReader, components_in, refusing_malformed
from footfall.game.state.shared_objects import get_outcomes, objects_at
from footfall.game.world import World

_OF_VALUES = *SIMPLE_TYPES, list, tuple, set, frozenset, dict, np.ndarray  # which may be components


def load(
    path: Path, components: Any, scripts: Any, restarts_changed: bool, make: Callable[..., World]
) -> World:
    """The world in a file. `make` takes a level and options, and gives a new one."""
    kinds, functions = _read_offered(components, "components"), _read_offered(scripts, "scripts")
    owners = [each.__self__ for each in functions if isinstance(each, MethodType)]
    kinds += [each for each in (*functions, *owners, *map(type, owners)) if isinstance(each, type)]
    lookup = CodeLookup([*functions, *kinds], map(package_of, [*functions, *kinds]), is_wide=False)
    with prefix_errors(path), refusing_malformed():
        document, buffer = read_file(path)
        classes = Classes(_classes_among(kinds, document))
        return SaveReader(document, buffer, classes, lookup, restarts_changed).new_world(make)


def restore_file(
    world: World, path: Path, restarts_changed: bool, make: Callable[..., World]
) -> None:
    """Make a world what it is in a file. It is read on trial first, so a refusal is harmless."""
    check_may_restore(world)
    lookup = CodeLookup(_code_of(world), packages_of(world), is_wide=True)
    with prefix_errors(path), refusing_malformed():
        document, buffer = read_file(path)
        lookup.has_other_seed = document["options"]["seed"] != world.options["seed"]
        where = "the scenario's module, or one that it imports"
        classes = Classes(_classes_among([*lookup.classes, *_OF_VALUES], document), where)
        reader = SaveReader(document, buffer, classes, lookup, restarts_changed)
        _check_is_alike(world, trial := reader.new_world(make))
        links, handles = reader.values.links(), objects_at(world, document.get("outcomes", ()))
        pairs = [
            (links[id(new)], old) for new, old in _counterparts(trial, world) if id(new) in links
        ]
        pairs += objects_at(world, document.get("shared", ())).items()
    homes = dict({id(old): (link, old) for link, old in reversed(pairs)}.values())  # one link each
    with world.esper:
        world.scripts.end_before(reader.scripts)
    world.refresh()
    reader.read_into(world, homes)
    get_outcomes(reader.code, handles)
    world.user_systems.take_on_timers()
    world.loaded.set_to(-1, (), ())
    world.options["seed"] = trial.options["seed"]
    world.is_stopped = bool(document.get("is_stopped"))


def options_in(path: Path) -> tuple[dict[str, Any], str | None, dict[str, str]]:
    """A file's arguments of `Simulation`, and the name and the settings of its scenario."""
    with prefix_errors(path), refusing_malformed():
        document, _ = read_file(path)
        name, settings = document.get("scenario") or (None, {})
        return dict(document["options"]), name, {str(k): str(it) for k, it in settings.items()}


def packages_of(world: World) -> set[str]:
    """Those of its scenario and its scripts, which count as the user's own even if installed."""
    return set(map(package_of, [*world.scripts.functions(), *(world.scenario or ())[:1]]))


def _code_of(world: World) -> list[Any]:
    """All that leads to a world's code, and last the module that has called Footfall."""
    systems = [each.given for each in world.user_systems.all()]
    listeners = [getattr(it.callback, "callback", None) for it in world.events.every_listener()]
    attributes = [each for each in vars(world.sim).values() if each is not world]
    kinds = type(world.sim), *world.esper.holders(), *world.resources, *world.events.listeners
    callers = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(None))
    caller = next((sys.modules.get(name) for name in callers if not is_library(name)), None)
    held = world.scripts.held(), world.plugins, world.metrics, attributes, kinds
    return [
        *world.scripts.functions(),
        *(world.scenario or ())[:1],
        *systems,
        *listeners,
        *held,
        caller,
    ]


def _read_offered(offered: Any, argument: str) -> list[Any]:
    """Check `components=` or `scripts=`. A scenario stands for its function."""
    is_list = isinstance(offered, Iterable) and not isinstance(offered, str)
    listed = list(offered) if is_list else [offered]
    listed = [it if isinstance(it, type) else getattr(it, "function", it) for it in listed]
    for each in listed:
        if not isinstance(getattr(each, "__name__", None), str) or not callable(each):
            raise FootfallError(f"{argument}= cannot take {brief(each)}")
    return listed


def _classes_among(offered: list[type], document: dict[str, Any]) -> dict[str, type]:
    """The classes that a file names. Of several with one name, the one in the same place."""
    places = dict.fromkeys(document["classes"], ("", "")) | document.get("modules", {})
    chosen: dict[str, type] = {}
    for name in sorted(places, key=lambda it: "." not in it):  # those that need their place first
        module, qualified = places[name]
        named = [it for it in offered if name in (it.__name__, f"{module}.{it.__qualname__}")]
        named.sort(key=lambda it: (it.__qualname__ != qualified, it.__module__ != module))
        if free := [each for each in named if each not in chosen.values()]:
            chosen[name] = free[0]
    return chosen


def _check_is_alike(world: World, loaded: World) -> None:
    """Refuse a file of another level, or with other options than the seed."""
    way_out = "set the scenario up as it was then, or use Simulation.load"
    if level_json(world.level) != level_json(loaded.level):
        raise FootfallError(f"it was saved on another level; {way_out}")
    for name, value in loaded.options.items():
        if name != "seed" and value != world.options[name]:
            raise FootfallError(
                f"it was saved with {name}={value}, not {world.options[name]}; {way_out}"
            )


def _counterparts(loaded: World, world: World) -> Iterator[tuple[Any, Any]]:
    """A loaded world's components, resources, metrics and scripts, each with the other world's."""
    present = components_in(world)
    pairs: list[tuple[Any, Any]] = [
        (its, present.get(entity, {})) for entity, its in loaded.entities.all_components().items()
    ]
    pairs += [(loaded.resources, world.resources), (loaded.metrics, world.metrics)]
    for new, old in (*pairs, (loaded.scripts.handles(), world.scripts.handles())):
        yield from ((new[key], old[key]) for key in new if key in old)
