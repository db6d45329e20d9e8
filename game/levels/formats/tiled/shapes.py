"""Where Tiled draws things, in pixels with y down."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.game.levels.formats.tiled.model import Object, Tile, Tileset, Vertex

FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
TILE_BITS = (1 << 28) - 1  # the fourth flag turns hexagons, and means nothing here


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

    def stretched_over(
        self, left: float, top: float, width: float, height: float
    ) -> list[BaseGeometry]:
        """Its collision shapes, or else its whole rectangle, flipped and fitted to a box."""

        def fit(points: np.ndarray) -> np.ndarray:
            shares = points / self.size
            shares = shares[:, ::-1] if self.flips & FLIP_DIAGONAL else shares
            flipped = np.where([self.flips & FLIP_X, self.flips & FLIP_Y], 1 - shares, shares)
            return np.asarray(flipped * (width, height) + (left, top))

        offsets = (
            (self.tile.objectgroup.offsetx, self.tile.objectgroup.offsety)
            if self.tile.objectgroup
            else (0, 0)
        )
        shapes = [
            affinity.translate(place(each, plain_shape(each)), *offsets) for each in self.colliders
        ]
        return [
            shapely.transform(shape, fit) for shape in shapes or [shapely.box(0, 0, *self.size)]
        ]

    def in_cell(self, cell: tuple[float, float]) -> list[BaseGeometry]:
        """On a tile layer, relative to the cell's top left. A large tile rises from the bottom."""
        width, height = self.size[::-1] if self.flips & FLIP_DIAGONAL else self.size
        if self.tileset.tilerendersize == "grid":
            width, height = cell
        return self.stretched_over(self.offset.x, cell[1] - height + self.offset.y, width, height)

    def as_object(self, thing: Object) -> list[BaseGeometry]:
        """Relative to the object's position, before it is turned."""
        return self.stretched_over(*self.box_as_object(thing))

    def box_as_object(self, thing: Object) -> tuple[float, float, float, float]:
        """Its left, top, width and height, likewise."""
        width, height = thing.width or self.size[0], thing.height or self.size[1]
        anchor = self.tileset.objectalignment.replace("unspecified", "bottomleft")
        across = 0 if "left" in anchor else 1 if "right" in anchor else 0.5
        down = 0 if "top" in anchor else 1 if "bottom" in anchor else 0.5
        left = width * (self.offset.x / self.size[0] - across)
        top = height * (self.offset.y / self.size[1] - down)
        return left, top, width, height


def plain_shape(thing: Object) -> BaseGeometry:
    """An object that is not a tile, relative to its position and before it is turned."""
    width, height = thing.width or 0, thing.height or 0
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
