"""What stands on a level at one moment, as frames hold it, and how two such moments differ."""

from collections.abc import Sequence
from itertools import chain, compress, count, filterfalse
from operator import is_not
from typing import Any, NamedTuple

from footfall.components.building import Markers
from footfall.components.level_parts import LevelDoor, Link, Marker, Terrain, Wall
from footfall.game.levels.base import BaseLevel
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.wall_plan import CarvedWall, WallPlan


class Construction(NamedTuple):
    """The fields are named as in a level file. A part that has not changed is the same object.

    A carved wall is here as the small pieces that are left, so that a cut changes only a few.
    """

    walls: tuple[Wall, ...]
    doors: tuple[LevelDoor, ...]
    terrain: tuple[Terrain, ...]  # later patches lie on top
    links: tuple[Link, ...]
    markers: tuple[Marker, ...]


def construction_of(level: BaseLevel) -> Construction:
    markers = tuple(Marker(*each) for each in level.markers.items())
    return Construction(level.walls, (*level.doors.values(),), level.terrain, level.links, markers)


def differences(old: Sequence[Any], new: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """The parts that have gone, and those that have come, each in order. It goes by identity."""
    alike = next(compress(count(), map(is_not, old, new)), min(len(old), len(new)))
    were, are = (dict(zip(map(id, it), it, strict=True)) for it in (old[alike:], new[alike:]))
    gone, come = filterfalse(are.__contains__, were), filterfalse(were.__contains__, are)
    return [were[key] for key in gone], [are[key] for key in come]


class LiveConstruction:
    """Gives that of a running world. It is the same object for as long as nothing is edited."""

    def __init__(self, space: Space) -> None:
        self._space, self._markers = space, space.store.resource(Markers)
        self._plan: WallPlan | None = None
        self._latest = Construction((), (), (), (), ())
        self._carved: tuple[CarvedWall, ...] = ()
        self._pieces: dict[Wall, list[Wall]] = {}  # of each of those

    def now(self) -> Construction:
        space, markers = self._space, tuple(self._markers.by_name.values())
        if space.plan is not self._plan:
            geometry, self._plan = space.geometry, space.plan
            self._follow_carving(space.plan.carved)
            whole = filterfalse(self._pieces.__contains__, geometry.all_walls)
            walls = *whole, *chain.from_iterable(self._pieces.values())
            doors = tuple(filter(None, geometry.doors))
            self._latest = Construction(walls, doors, space.terrain, geometry.links, markers)
        elif markers != self._latest.markers:
            self._latest = self._latest._replace(markers=markers)
        return self._latest

    def _follow_carving(self, carved: tuple[CarvedWall, ...]) -> None:
        gone, come = differences(self._carved, carved)
        known = {(it.wall, id(old.shape)): old for it in gone for old in self._pieces.pop(it.wall)}
        for each in come:
            wall, shapes = each.wall, list[Any](part.shape for part in each.parts.members)
            self._pieces[wall] = [
                known.get((wall, id(shape))) or Wall(shape, wall.see_through, wall.hear_through)
                for shape in shapes
            ]
        self._carved = carved
