"""Where Tiled draws things, in pixels with y down."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.game.levels.formats.tiled.model import Layer, Object, Tile, Tileset, Vertex
from footfall.game.levels.pixels import Slant

FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
TILE_BITS = (1 << 28) - 1  # the fourth flag turns hexagons, and means nothing here

Rectangle = tuple[float, float, float, float]  # left, top, width and height


@dataclass(frozen=True)
class PlacedTile:
    """A tile as a gid calls for it."""

    tileset: Tileset
    tile: Tile
    flips: int
    folder: Path = Path()  # of its tileset's file

    @property
    def size(self) -> tuple[float, float]:
        tile, tileset = self.tile, self.tileset
        return (
            tile.width or tile.imagewidth or tileset.tilewidth or 1,
            tile.height or tile.imageheight or tileset.tileheight or 1,
        )

    @property
    def colliders(self) -> list[Object]:
        return self.tile.objectgroup.objects if self.tile.objectgroup else []

    @property
    def offset(self) -> Vertex:
        return self.tileset.tileoffset or Vertex()

    def outlined_in(self, box: Rectangle) -> list[BaseGeometry]:
        """Its collision shapes, or else its whole rectangle, when it is drawn in `box`."""
        shapes = [self._on_image(each) for each in self.colliders]
        shapes = shapes or [shapely.box(0, 0, *self.size)]
        return [shapely.transform(it, lambda at: self.fitted(at / self.size, box)) for it in shapes]

    def fitted(self, shares: np.ndarray, box: Rectangle) -> np.ndarray:
        """Where points of its image, as shares of its size, are when it is drawn in `box`."""
        shares = shares[:, ::-1] if self.flips & FLIP_DIAGONAL else shares
        flipped = np.where([self.flips & FLIP_X, self.flips & FLIP_Y], 1 - shares, shares)
        return np.asarray(flipped * box[2:] + box[:2])

    def box_in_cell(self, cell: tuple[float, float]) -> Rectangle:
        """On a tile layer, relative to the cell's top left. A large tile rises from the bottom."""
        room = cell if self.tileset.tilerendersize == "grid" else self.size
        return self._drawn_in(0, cell[1], *room)

    def box_as_object(self, thing: Object, is_isometric: bool = False) -> Rectangle:
        """Relative to the object's position, before it is turned."""
        width, height = thing.width or self.size[0], thing.height or self.size[1]
        usual = "bottom" if is_isometric else "bottomleft"
        anchor = self.tileset.objectalignment.replace("unspecified", usual)
        across = 0 if "left" in anchor else 1 if "right" in anchor else 0.5
        down = 0 if "top" in anchor else 1 if "bottom" in anchor else 0.5
        return self._drawn_in(-width * across, height * (1 - down), width, height)

    def _drawn_in(self, left: float, bottom: float, width: float, height: float) -> Rectangle:
        """Where its image goes, given this much room. Its offset is scaled as it is."""
        scales = np.divide((width, height), self.size)
        if self.tileset.fillmode == "preserve-aspect-fit":
            scales[:] = scales.min()
        size, room = scales * self.size, np.array((width, height))
        if self.flips & FLIP_DIAGONAL:
            size, room = size[::-1], room[::-1]
        corner = (left, bottom - room[1]) + (room - size) / 2
        x, y = (corner + scales * (self.offset.x, self.offset.y)).tolist()
        return x, y, float(size[0]), float(size[1])

    def _on_image(self, collider: Object) -> BaseGeometry:
        grid, group = self.tileset.grid, self.tile.objectgroup or Layer()
        shape, offset = plain_shape(collider), complex(group.offsetx, group.offsety)
        if grid and grid.orientation == "isometric" and grid.width and grid.height:
            slant = Slant(grid.width / grid.height, grid.width / 2)
            shape = projected(collider, shape, slant)
            offset += 1j * (self.size[1] - grid.height)
        else:
            shape = place(collider, shape)
        return affinity.translate(shape, offset.real, offset.imag)


def plain_shape(thing: Object) -> BaseGeometry:
    """An object that is not a tile, relative to its position and before it is turned."""
    width, height = (0, 0) if thing.point else (thing.width or 0, thing.height or 0)
    if (vertices := thing.polygon or thing.polyline) is not None and vertices:
        points = [(vertex.x, vertex.y) for vertex in vertices]
        if thing.polygon and len(set(points)) > 2 and shapely.multipoints(points).convex_hull.area:
            return shapely.Polygon(points)
        return shapely.LineString(points) if len(set(points)) > 1 else shapely.Point(points[0])
    if not (width and height):
        return shapely.multipoints([(0, 0), (width, height)]).convex_hull
    if thing.ellipse:
        return affinity.scale(
            shapely.Point(1, 1).buffer(1, quad_segs=8), width / 2, height / 2, origin=(0, 0)
        )
    if thing.capsule:
        radius = min(width, height) / 2
        return shapely.LineString([(radius, radius), (width - radius, height - radius)]).buffer(
            radius, quad_segs=8
        )
    return shapely.box(0, 0, width, height)


def place(thing: Object, shape: BaseGeometry) -> BaseGeometry:
    """With y down, a positive angle is clockwise on screen, as Tiled means it."""
    turned = affinity.rotate(shape, thing.rotation, origin=(0, 0)) if thing.rotation else shape
    return affinity.translate(turned, thing.x, thing.y)


def projected(thing: Object, shape: BaseGeometry, slant: Slant) -> BaseGeometry:
    """In the picture of an isometric map, where Tiled turns it."""
    return standing(thing, shapely.transform(shape, Slant(slant.aspect, 0).project), slant)


def standing(thing: Object, shape: BaseGeometry, slant: Slant) -> BaseGeometry:
    """Likewise, for a shape that is drawn upright."""
    ((x, y),) = slant.project(np.array([[thing.x, thing.y]])).tolist()
    return place(msgspec.structs.replace(thing, x=x, y=y), shape)
