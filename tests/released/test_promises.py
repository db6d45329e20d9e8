"""What has been released keeps working. Add to the files here; never change or remove a line."""

import enum
import inspect
import re
from pathlib import Path

import pytest
import typer

from footfall import components, game
from footfall.game import Level, Recording, Simulation
from footfall.game.recording.reading import FrameReader
from footfall.game.tools.cli import app
from tests.game.formats.test_native_and_moving_ai import contents, furnished

HERE = Path(__file__).parent


def reachable_classes():
    """Those that users get hold of without importing them."""
    level = Level(5, 5)
    level.add_door("d", [(0, 0), (1, 0), (1, 1)])
    sim = Simulation(level)
    things = sim.stats, sim.expect, sim.door("d"), sim.add_obstacle([(3, 3), (4, 3), (4, 4)])
    return [type(thing) for thing in things]


def arguments_of(name, function):
    """A line for each argument, with its position if it has one."""
    parameters = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for position, each in enumerate(parameters):
        yield f"{name}({each.name}{'' if each.kind == each.KEYWORD_ONLY else f' @{position}'})"


def members_of(name, thing):
    yield name
    if isinstance(thing, enum.EnumMeta):
        yield from (f"{name}.{member.name}" for member in thing)
    elif inspect.isfunction(thing):
        yield from arguments_of(name, thing)
    elif inspect.isclass(thing) and not issubclass(thing, Exception):
        fields = getattr(thing, "__dataclass_fields__", ())
        for member in sorted({*dir(thing), *fields}):
            if not member.startswith("_"):
                yield from members_of(f"{name}.{member}", getattr(thing, member, None))
        if (
            thing in (Level, Recording, Simulation, game.Pathfinder)
            or "components" in thing.__module__
        ):
            yield from arguments_of(name, thing)


def public_surface():
    for package in (game, components):
        for name in package.__all__:
            yield from members_of(f"{package.__name__}.{name}", getattr(package, name))
    sim = Simulation(Level(5, 5))
    for thing in (sim, sim.level, sim.spawn((1, 1)), Recording(HERE / "recording-1.rec")):
        yield from (
            f"{type(thing).__name__}().{name}" for name in vars(thing) if not name.startswith("_")
        )
    for kind in reachable_classes():
        yield from members_of(kind.__name__, kind)
    for name, command in typer.main.get_command(app).commands.items():
        yield from (f"footfall {name} {flag}" for option in command.params for flag in option.opts)


def test_public_names_are_exactly_those_listed():
    listed, found = set((HERE / "public_names.txt").read_text().splitlines()), set(public_surface())
    properties = {re.sub(r"^footfall\.game\.(\w+)\.", r"\1().", name) for name in found}
    assert sorted(listed - found - properties) == [], "these were released, and must keep working"
    assert sorted(found - listed) == [], "list these, if they are meant to be kept for good"


def test_level_format_1():
    assert contents(Level.load(HERE / "level-1.json")) == contents(furnished())


def test_recording_format_1():
    recording = FrameReader(HERE / "recording-1.rec")
    ann, last = recording.tracks("ann"), recording.frame_at(360)
    assert (recording.seconds, ann.x[60], ann.x[-1], ann.radius[0]) == pytest.approx(
        (6, 3.4, 6, 0.3)
    )
    assert recording.events().kind.tolist() == ["entered", "arrived"]
    assert (last.doors, last.crates.at.tolist(), len(last.walls)) == (
        {"gate": False},
        [15.5 + 5.5j],
        1,
    )
