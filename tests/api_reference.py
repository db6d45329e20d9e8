"""Writes docs/reference/api.md from the docstrings: `python -m tests.api_reference`."""

import enum
import inspect
from pathlib import Path

from footfall import components, game
from footfall.game.handles.base_agent import Memory
from footfall.game.handles.doors_and_crates import Door, Obstacle
from footfall.game.handles.drawing import Drawing
from footfall.game.handles.entities import Handle
from footfall.game.handles.events import Events
from footfall.game.handles.fields import Fog, ScalarField
from footfall.game.handles.flows import Counter, Sink, Source
from footfall.game.handles.input import Input
from footfall.game.handles.rays import Hit, Hits
from footfall.game.handles.rooms import Room
from footfall.game.handles.services import Service
from footfall.game.handles.targets import Found
from footfall.game.handles.walls import WallHandle
from footfall.game.levels.map_details import MapObject
from footfall.game.queries import Stats
from footfall.game.scripts.awaiting import Action, Condition
from footfall.game.scripts.expectations import Expectations
from footfall.game.scripts.scheduler import Script

PAGE = Path(__file__).resolve().parent.parent / "docs" / "reference" / "api.md"
HANDED_OUT = [
    *(Fog, ScalarField),
    Found,
    Events,
    *(Action, Condition, Counter, Door, Drawing, Expectations, Handle, Hit, Hits, Input),
    *(MapObject, Memory, Obstacle, Room, Script, Service, Sink, Source, Stats, WallHandle),
]
MADE_BY_USERS = game.Level, game.Pathfinder, game.Recording, game.Simulation


def text_of(name, thing):
    if not (text := inspect.getdoc(thing)) or text.startswith(f"{name}("):
        raise ValueError(f"{name} is public, so it needs a docstring")
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]


def cell_of(name, thing):
    return " ".join(text_of(name, thing)).replace("|", "\\|")


def call_of(name, function):
    """Without annotations, which would show internal aliases."""
    signature = inspect.signature(function)
    parameters = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    return f"`{name}{signature.replace(parameters=parameters, return_annotation=signature.empty)}`"


def members_of(kind):
    """Base classes first, and each in the order of its source. `Handle`'s are listed once."""
    own = [base for base in reversed(kind.__mro__) if base.__module__.startswith("footfall")]
    own = [base for base in own if base is not Handle or kind is Handle]
    for name in dict.fromkeys(name for base in own for name in vars(base) if name[0] != "_"):
        member = getattr(kind, name)
        if inspect.isroutine(member):
            yield f"| {call_of(name, member)} | {cell_of(name, member)} |"
        elif isinstance(member, property):
            label = f"`{name}`{', assignable' if member.fset else ''}"
            yield f"| {label} | {cell_of(name, member)} |"


def section_on(thing):
    name = thing.__name__
    yield f"### {name}"
    is_component = thing.__module__.startswith("footfall.components.") and name != "Columns"
    if (
        inspect.isfunction(thing)
        or thing in MADE_BY_USERS
        or (is_component and name != "FootfallError")
    ):
        yield call_of(name, thing)
    yield from text_of(name, thing)
    if inspect.isclass(thing) and Handle in thing.__mro__[1:]:
        yield "It is a [`Handle`](#handle)."
    if isinstance(thing, enum.EnumMeta):
        yield "Values: " + ", ".join(f'`"{member.value}"`' for member in thing) + "."
    elif inspect.isclass(thing):
        fields = [each for each in getattr(thing, "__dataclass_fields__", ()) if each[0] != "_"]
        if fields and not is_component:
            yield "Fields: " + ", ".join(f"`{field}`" for field in fields) + "."
        if rows := list(members_of(thing)):
            yield "\n".join(["| Member | Meaning |", "|---|---|", *rows])


def reference():
    parts = ["# API reference", "Generated from the docstrings by `python -m tests.api_reference`."]
    for package in (game, components):
        parts.append(f"## {package.__name__}")
        parts += [part for name in package.__all__ for part in section_on(getattr(package, name))]
    parts += ["## Objects that you are handed", "These are not imported or made by hand."]
    parts += [part for kind in HANDED_OUT for part in section_on(kind)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
