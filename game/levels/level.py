"""A level: the ground, and what stands on it."""

import os
from collections.abc import Sequence

from footfall.components.errors import FootfallError
from footfall.components.store import Store
from footfall.game.arguments import Shape, read_area
from footfall.game.levels.blueprint import Blueprint
from footfall.game.levels.formats import level_from_text, load_level
from footfall.game.levels.formats.ground import level_round
from footfall.game.levels.formats.native import save_level
from footfall.game.levels.references import note_references
from footfall.systems.spatial.space import Space


class Level(Blueprint):
    """A rectangle of ground from `origin`, `width` by `height` metres. Its edge is a wall."""

    @staticmethod
    def load(
        path: str | os.PathLike[str],
        *,
        scale: float | None = None,
        walls: str | int | Sequence[str | int] | None = None,
        name: str | None = None,
    ) -> "Level":
        """Read a Footfall, Tiled, LDtk, DXF, WKT, ROS, CSV, Moving AI or ASCII level, or a picture.

        `scale` is metres to a tile, pixel or drawing unit. `walls` selects by layer name or glob,
        class, property or tile number. `name` chooses a level of an LDtk project.
        """
        if isinstance(path, str) and "\n" in path:
            return Level.from_ascii(path, scale=1.0 if scale is None else scale, walls=walls)
        level = level_of(load_level(path, scale, walls, name))
        note_references(level)
        return level

    @staticmethod
    def from_ascii(
        text: str, *, scale: float = 1.0, walls: str | int | Sequence[str | int] | None = None
    ) -> "Level":
        """A level from a picture in text: `#` is a wall, `.` is floor, and a letter is a marker."""
        return level_of(level_from_text(text, scale, walls))

    @staticmethod
    def from_shape(polygon: Shape) -> "Level":
        """A level whose ground is `polygon`. Its holes, and all that lies round it, are walls."""
        return level_of(level_round(read_area(polygon, "the ground")))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the level as JSON. The file is replaced whole or not at all."""
        save_level(self, path)

    def copy(self) -> "Level":
        """An independent level with the same contents."""
        return level_of(self)

    __copy__ = copy

    def _repr_png_(self) -> bytes | None:
        from footfall.game.tools.viewer.stills import for_a_notebook

        return for_a_notebook(self)


def level_of(blueprint: Blueprint) -> Level:
    level = object.__new__(Level)
    level._layout, level._floor = blueprint._layout.copy(), blueprint._floor
    level.source, level._map = blueprint.source, blueprint._map
    return level


def space_of(level: Level) -> Space:
    """Live geometry that starts as a copy of `level`."""
    if not isinstance(level, Level):
        kind = type(level).__name__
        raise FootfallError(f"level must be a Level, not a {kind}; use Level.load to read a file")
    return Space(level._layout.copy(), level.walkable, Store())
