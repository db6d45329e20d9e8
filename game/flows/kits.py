"""What a source gives each of its agents: a `Body`, and then its other components."""

from collections.abc import Mapping, Sequence
from typing import Any

from footfall.components import Body, Columns, Team
from footfall.components.access import PLAIN
from footfall.components.errors import FootfallError
from footfall.components.looks import PARTS
from footfall.game.component_checks import check_is_component
from footfall.game.world import World
from footfall.game.handles.entities import copies_of
from footfall.game.handles.spawning import (
    USUAL_RADIUS,
    USUAL_SPEED,
    check_are_extras,
    check_newcomers,
)

USUAL = {"radius": USUAL_RADIUS, "speed": USUAL_SPEED}


def read_kit(
    world: World, components: Sequence[Any], build: Mapping[str, Any]
) -> tuple[Any, ...]:
    """Copies, so that what the caller goes on to do with the originals changes nothing."""
    body = check_newcomers(world, components, build)
    world.esper_sync.admission.check_change({}, {type(each): each for each in (body, *components)})
    return body, *copies_of(world, components, 1)[0]


def check_kit(kit: Sequence[Any]) -> None:
    """For one that has been read from a file."""
    if not kit or type(kit[0]) is not Body:
        raise FootfallError("a source has no Body to give")
    check_are_extras(kit[1:])
    for component in kit:
        check_is_component(component)


def left_out_of(build: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(name for name, usual in USUAL.items() if build[name] is usual)


def build_of(body: Body, left_out: Sequence[str]) -> dict[str, Any]:
    """The arguments that it was made from. A limit that was left out reads as 0."""
    given = {
        name: None if value == 0 and Body._fields[name].default is None else value
        for name, value in body._values().items()
    }
    return given | {name: USUAL[name] for name in left_out}


def contents_of(kit: Sequence[Any]) -> list[object]:
    """As much of it as a hash covers of an agent's components."""
    return [
        _values_of(each) if isinstance(each, Columns) else each.name
        for each in kit
        if isinstance(each, Columns) or (isinstance(each, Team) and isinstance(each.name, str))
    ]


def _values_of(component: Columns) -> object:
    own = component._own
    fields = [own[name] for name in component._fields]
    return (
        type(component),
        fields,
        own.get("only", ()),
        own.get("rule", PLAIN),
        [*map(own.get, PARTS)],
    )
