"""A level: the ground and what stands on it, its files, and its map's tile art."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from footfall.components.building import Markers
from footfall.components.errors import FootfallError, positive
from footfall.components.level_parts import Marker
from footfall.components.store import Store
from footfall.game.files import as_path, write_atomically
from footfall.game.levels.art.model import Artwork as Artwork
from footfall.game.levels.base import BaseLevel
from footfall.game.levels.formats import load_level, text_grids
from footfall.game.levels.formats.geometry import level_from_ground
from footfall.game.levels.formats.native import added_walls, level_json, level_json_with_art
from footfall.game.levels.formats.reading import LoadContext, read_selectors
from footfall.game.levels.formats.wall_selection import WallSelector
from footfall.game.levels.map_details import MapDetails
from footfall.systems.arguments import Shape, read_area
from footfall.systems.spatial.space import Space

# How a `Level` or a `Simulation` gets its picture. The viewer registers, so neither imports it.
renderers: dict[str, Callable[..., Any]] = {}  # "image" gives a Pillow image, and "png" its bytes
_ART = WeakKeyDictionary[MapDetails, Artwork]()


class Level(BaseLevel):
    """A rectangle of ground from `origin`, `width` by `height` metres. Its edge is a wall."""

    @staticmethod
    def load(
        path: str | os.PathLike[str],
        *,
        scale: float | None = None,
        walls: str | int | Sequence[str | int] | None = None,
        name: str | None = None,
        above: str | Sequence[str] | None = None,
        hide: str | Sequence[str] = (),
    ) -> "Level":
        """Read a Footfall, Tiled, LDtk, DXF, WKT, ROS, CSV, Moving AI or ASCII level, or a picture.

        `scale` is metres to a tile, pixel or drawing unit. `walls` selects by layer name or glob,
        class, property or tile number. `name` chooses a level of an LDtk project.

        For a map's art, `above` names the layers that lie over the characters. `hide` names the
        layers, and the objects or their classes, whose pictures are left out, such as those at
        which the game spawns its own.
        """
        over = None if above is None else read_selectors(above, "above")
        hidden = read_selectors(hide, "hide")
        if isinstance(path, str) and "\n" in path:
            if over is not None or hidden:
                raise FootfallError("an ASCII level has no art for above= or hide=; leave them out")
            return Level.from_ascii(path, scale=1.0 if scale is None else scale, walls=walls)
        file, metres = as_path(path), None if scale is None else positive(scale, "scale")
        context = LoadContext(file, metres, WallSelector(walls), name, over, hidden)
        return level_of(load_level(context))

    @staticmethod
    def from_ascii(
        text: str, *, scale: float = 1.0, walls: str | int | Sequence[str | int] | None = None
    ) -> "Level":
        """A level from a picture in text: `#` is a wall, `.` is floor, and a letter is a marker."""
        if not isinstance(text, str):
            raise FootfallError(f"an ASCII map must be text, not a {type(text).__name__}")
        context = LoadContext(Path(), positive(scale, "scale"), WallSelector(walls))
        return level_of(text_grids.read_ascii(text, context))

    @staticmethod
    def from_shape(polygon: Shape) -> "Level":
        """A level whose ground is `polygon`. Its holes, and all that lies round it, are walls."""
        return level_of(level_from_ground(read_area(polygon, "the ground")))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the level as JSON. The file is replaced whole or not at all.

        If the level has tile art, the file refers to the map for that.
        """
        file, has_art = as_path(path), (art := artwork_of(self)) and len(art.tiles)
        data = level_json_with_art(self, file.parent) if has_art else level_json(self)
        write_atomically(file, data)

    def copy(self) -> "Level":
        """An independent level with the same contents."""
        return level_of(self)

    __copy__ = copy

    def _repr_png_(self) -> bytes | None:
        return renderers["png"](self)  # type: ignore[no-any-return]


def level_of(base: BaseLevel) -> Level:
    """A `Level` that is an independent copy of `base`."""
    level = object.__new__(Level)
    level._layout, level._floor = base._layout.copy(), base._floor
    level.source, level._map = base.source, base._map
    return level


def space_of(level: Level, store: Store) -> Space:
    """Live geometry that starts as a copy of `level`, and keeps its state in `store`."""
    if not isinstance(level, Level):
        kind = type(level).__name__
        raise FootfallError(f"level must be a Level, not a {kind}; use Level.load to read a file")
    store.add_resource(Markers({name: Marker(name, at) for name, at in level.markers.items()}))
    return Space(level._layout.copy(), level.walkable, store)


def artwork_of(level: BaseLevel) -> Artwork | None:
    """A level's tile art, if it is from a Tiled or LDtk map. It is read at first use, and kept."""
    if (details := level._map) is None or details.file is None:
        return None
    from footfall.game.levels.art.reading import read_artwork  # and Pillow, which few runs need

    art = _ART.get(details) or read_artwork(Path(details.file), details, level.bounds)
    if not art.problems:  # which the user may yet put right
        _ART[details] = art
    return replace(art, added_walls=added_walls(level, details.walls))
