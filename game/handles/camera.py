"""What the game view looks at, as a program sets it."""

from collections.abc import Sequence
from typing import Any

from footfall.components.atomic import atomic_members
from footfall.components.camera import LEAST_HEIGHT, MOST_HEIGHT, Edges, encloses
from footfall.components.errors import FootfallError, brief, is_several, number
from footfall.game.handles.agents import Agent
from footfall.game.handles.entities import Handle, belongs_to
from footfall.game.handles.fields import Fog, fog_of
from footfall.game.handles.things import Thing
from footfall.game.world import World
from footfall.systems.arguments import Point, PointLike, as_pair, read_point
from footfall.systems.camera import CameraSystem


@atomic_members
class GameCamera:
    """`sim.camera`: what the game view shows, which at first is the whole level.

    It is saved and copied with the simulation, and makes no difference to the run.
    """

    def __init__(self, world: World) -> None:
        self._world, self._system = world, world.get(CameraSystem)
        self._state = self._system.state

    def follow(self, target: Agent | Thing | None) -> None:
        """Keep an agent or a thing in the middle. After None, or its removal, the camera stays."""
        self._begin_change()
        self._system.follow(self._entity_of(target, (Agent, Thing), "follow an agent or a thing"))

    @property
    def following(self) -> Agent | Thing | None:
        """What it follows."""
        self._world.refresh()
        if not (entity := self._state.followed):
            return None
        sim, is_agent = self._world.sim, entity in self._world.agents.row_of
        return sim.agent(entity) if is_agent else sim.thing(entity)  # type: ignore[no-any-return]

    @property
    def center(self) -> Point:
        """The point that it looks at. Assigning stops it following; None is the level's middle."""
        self._world.refresh()
        return as_pair(self._system.center)

    @center.setter
    def center(self, value: PointLike | None) -> None:
        center = None if value is None else read_point(value, "the camera's center")
        self._begin_change()
        self._system.before_change()
        self._state.center, self._state.followed = center, 0

    @property
    def height(self) -> float:
        """How many metres it shows from top to bottom. Assign None to fit the whole level in."""
        return self._system.height

    @height.setter
    def height(self, value: float | None) -> None:
        if value is not None:
            value = number(value, "the camera's height", least=LEAST_HEIGHT, most=MOST_HEIGHT)
        self._begin_change()
        self._system.before_change()
        self._state.height = value

    @property
    def bounds(self) -> Edges | None:
        """The left, bottom, right and top that the view keeps within, such as `sim.level.bounds`.

        With None, as at first, `center` is in the middle of the picture wherever it is.
        """
        return self._state.bounds

    @bounds.setter
    def bounds(self, value: Sequence[float] | None) -> None:
        edges = None if value is None else _read_edges(value)
        self._begin_change()
        self._state.bounds = edges

    @property
    def fog(self) -> Fog | None:
        """The fog that the game view shows. At first there is none."""
        self._world.refresh()
        return fog_of(self._world, self._state.fog) if self._state.fog else None

    @fog.setter
    def fog(self, value: Fog | None) -> None:
        self._begin_change()
        self._state.fog = self._entity_of(value, (Fog,), "show a fog from sim.add_fog")

    def __repr__(self) -> str:
        return "<Camera at ({:.2f}, {:.2f}), {:g} m high>".format(*self.center, self.height)

    def _begin_change(self) -> None:
        """As `World.command`, but uncounted, so that agents at rest stay asleep."""
        if self._world.store.locks:
            self._world.store.refuse_a_copy()
        self._world.refresh()

    def _entity_of(self, handle: Any, kinds: tuple[type[Handle], ...], use: str) -> int:
        """The entity of a handle that a user has given, or 0 for None."""
        if handle is None:
            return 0
        if not isinstance(handle, kinds):
            raise FootfallError(f"the camera can {use}, or None, but not {brief(handle)}")
        if not belongs_to(self._world, handle):
            raise FootfallError(f"{brief(handle)} belongs to another simulation")
        handle._check_exists()
        return handle.entity


def _read_edges(value: Any) -> Edges:
    sides = [number(it, "the camera's bounds") for it in value] if is_several(value) else []
    if len(sides) != 4 or not encloses(edges := (sides[0], sides[1], sides[2], sides[3])):
        raise FootfallError(
            "the camera's bounds must be (left, bottom, right, top), such as sim.level.bounds, "
            f"not {brief(value)}"
        )
    return edges
