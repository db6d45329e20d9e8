"""Where Tiled draws things, in pixels with y down."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError, brief
from footfall.game.levels.formats.object_import import Rectangle
from footfall.game.levels.formats.tiled.model import Map, Object, Tile, TiledLayer, Tileset, Vertex
from footfall.game.levels.map_details import IsoProjection

FLIPS = FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
TILE_BITS = (1 << 28) - 1  # the fourth flag turns hexagons, and means nothing here


@dataclass(frozen=True)
class PlacedTile:
    """A tile as a gid calls for it."""

    tileset: Tileset
    tile: Tile
    flips: int
    folder: Path = Path()  # of its tileset's file
    listed: Mapping[int, Tile] = field(default_factory=dict)  # its tileset's tiles, by id

    def sibling(self, number: int) -> "PlacedTile":
        """Another tile of its tileset."""
        return replace(self, tile=self.listed.get(number) or Tile(id=number))

    @property
    def size(self) -> tuple[float, float]:
        width = self.tile.width or self.tile.imagewidth or self.tileset.tilewidth
        height = self.tile.height or self.tile.imageheight or self.tileset.tileheight
        return width or 1, height or 1

    @property
    def colliders(self) -> list[Object]:
        return self.tile.objectgroup.objects if self.tile.objectgroup else []

    def shapes_in(self, box: Rectangle) -> list[BaseGeometry]:
        """Its collision shapes, or else its whole rectangle, when it is drawn in `box`."""
        shapes = list(map(self._on_image, self.colliders)) or [shapely.box(0, 0, *self.size)]
        return list(shapely.transform(shapes, lambda at: self.fit_points(at / self.size, box)))

    def fit_points(self, shares: np.ndarray, box: Rectangle) -> np.ndarray:
        """Where points of its image, as shares of its size, are when it is drawn in `box`."""
        shares = shares[:, ::-1] if self.flips & FLIP_DIAGONAL else shares
        flipped = np.where([self.flips & FLIP_X, self.flips & FLIP_Y], 1 - shares, shares)
        return np.asarray(flipped * box[2:] + box[:2])

    def box_in_cell(self, cell: tuple[float, float]) -> Rectangle:
        """Where it is drawn, from its cell's top left. A large tile rises from the bottom."""
        room = cell if self.tileset.tilerendersize == "grid" else self.size
        return self._drawn_in(0, cell[1], *room)

    def box_as_object(self, obj: Object, is_isometric: bool = False) -> Rectangle:
        """Where it is drawn as an object, from that object's position, before it is turned."""
        width, height = obj.width or self.size[0], obj.height or self.size[1]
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
        offset = self.tileset.tileoffset or Vertex()
        return (*(corner + scales * (offset.x, offset.y)).tolist(), *size.tolist())

    def _on_image(self, collider: Object) -> BaseGeometry:
        """A collision shape in the pixels of the tile's image."""
        grid, group = self.tileset.grid, self.tile.objectgroup or TiledLayer()
        offset = complex(group.offsetx, group.offsety)
        if grid and grid.orientation == "isometric" and grid.width and grid.height:
            iso = IsoProjection(grid.width / grid.height, grid.width / 2)
            shape = _place_projected(collider, iso)
            offset += 1j * (self.size[1] - grid.height)
        else:
            shape = _place(collider, local_shape(collider))
        return affinity.translate(shape, offset.real, offset.imag)


def local_shape(obj: Object) -> BaseGeometry:
    """The shape of an object that is not a tile, from its position and before it is turned."""
    width, height = (0, 0) if obj.point else (obj.width or 0, obj.height or 0)
    if vertices := obj.polygon or obj.polyline:
        points = [(vertex.x, vertex.y) for vertex in vertices]
        if obj.polygon and len(set(points)) > 2 and shapely.multipoints(points).convex_hull.area:
            return shapely.Polygon(points)
        return shapely.LineString(points) if len(set(points)) > 1 else shapely.Point(points[0])
    if not (width and height):
        return shapely.multipoints([(0, 0), (width, height)]).convex_hull
    if obj.ellipse:
        circle = shapely.Point(1, 1).buffer(1, quad_segs=8)
        return affinity.scale(circle, width / 2, height / 2, origin=(0, 0))
    if obj.capsule:
        radius = min(width, height) / 2
        spine = shapely.LineString([(radius, radius), (width - radius, height - radius)])
        return spine.buffer(radius, quad_segs=8)
    return shapely.box(0, 0, width, height)


def drawn_at(obj: Object, iso: IsoProjection | None) -> complex:
    """An object's position in the map's picture."""
    return complex(*iso.project(np.array([[obj.x, obj.y]]))[0]) if iso else complex(obj.x, obj.y)


def _place(obj: Object, shape: BaseGeometry, iso: IsoProjection | None = None) -> BaseGeometry:
    """Turn and move an upright shape as its object is. With y down, that is clockwise."""
    turned = affinity.rotate(shape, obj.rotation, origin=(0, 0)) if obj.rotation else shape
    return affinity.translate(turned, (at := drawn_at(obj, iso)).real, at.imag)


def _place_projected(obj: Object, iso: IsoProjection) -> BaseGeometry:
    """Put a shape on the ground into the picture of an isometric map, where Tiled turns it."""
    project = IsoProjection(iso.aspect, 0).project
    return _place(obj, shapely.transform(local_shape(obj), project), iso)


class OrthogonalView:
    """Gives the flat ground that the tiles and objects of an orthogonal map cover."""

    iso: IsoProjection | None = None

    def __init__(self, tiled: Map) -> None:
        self.drawn_cell = self.cell = tiled.tilewidth, tiled.tileheight

    def ground_offset(self, drawn: complex) -> complex:
        """How far the ground moves with a layer's offset."""
        return drawn

    def tile_shapes(self, tile: PlacedTile, is_wall: bool) -> list[BaseGeometry]:
        """All that a tile covers, or a wall's collision shapes, from its cell's corner."""
        x, y, width, height = box = tile.box_in_cell(self.cell)
        return tile.shapes_in(box) if is_wall else [shapely.box(x, y, x + width, y + height)]

    def tile_part(self, tile: PlacedTile, part: BaseGeometry) -> BaseGeometry:
        """Place a part of a square of side 1, which stands for all that the tile covers."""
        box = tile.box_in_cell(self.cell) if tile.tileset.tilewidth else (0, 0, *self.cell)
        return shapely.transform(part, lambda at: tile.fit_points(at, box))

    def object_shapes(self, obj: Object, tile: PlacedTile | None) -> list[BaseGeometry]:
        drawn = tile.shapes_in(tile.box_as_object(obj)) if tile else [local_shape(obj)]
        return [_place(obj, each) for each in drawn]


class IsometricView(OrthogonalView):
    """The same for an isometric map, whose flat tile is a square as wide as a tile is high.

    An image stands upright, so without collision shapes it covers only the ground at its foot.
    """

    iso: IsoProjection

    def __init__(self, tiled: Map) -> None:
        super().__init__(tiled)
        self.cell = tiled.tileheight, tiled.tileheight
        aspect = tiled.tilewidth / tiled.tileheight
        self.iso = IsoProjection(aspect, tiled.height * tiled.tilewidth / 2)

    def ground_offset(self, drawn: complex) -> complex:
        flat = IsoProjection(self.iso.aspect, 0).flatten(np.array([[drawn.real, drawn.imag]]))
        return complex(*flat[0])

    def tile_shapes(self, tile: PlacedTile, is_wall: bool) -> list[BaseGeometry]:
        if not (is_wall and tile.colliders):
            return [shapely.box(0, 0, *self.cell)]
        flatten = IsoProjection(self.iso.aspect, self.drawn_cell[0] / 2).flatten
        return list(shapely.transform(tile.shapes_in(tile.box_in_cell(self.drawn_cell)), flatten))

    def tile_part(self, tile: PlacedTile, part: BaseGeometry) -> BaseGeometry:
        """Place a part of a tile's ground. It is the picture that is flipped, not the ground."""
        diamond, picture = IsoProjection(1, 0.5), (0, 0, 1, 1)
        drawn = shapely.transform(part, lambda at: tile.fit_points(diamond.project(at), picture))
        return shapely.transform(drawn, lambda at: diamond.flatten(at) * self.cell)

    def object_shapes(self, obj: Object, tile: PlacedTile | None) -> list[BaseGeometry]:
        if tile is None and not obj.rotation:
            return [affinity.translate(local_shape(obj), obj.x, obj.y)]
        if tile is None:
            drawn = [_place_projected(obj, self.iso)]
        else:
            box = tile.box_as_object(obj, is_isometric=True)
            upright = tile.shapes_in(box) if tile.colliders else [self._foot(box)]
            drawn = [_place(obj, each, self.iso) for each in upright]
        return [shapely.transform(each, self.iso.flatten) for each in drawn]

    def _foot(self, box: Rectangle) -> BaseGeometry:
        """The diamond as wide as an image, at the bottom of it."""
        left, top, width, height = box
        side = width / self.iso.aspect
        iso = IsoProjection(self.iso.aspect, left + width / 2)
        diamond = shapely.transform(shapely.box(0, 0, side, side), iso.project)
        return affinity.translate(diamond, 0, top + height - side)


def view_of(tiled: Map) -> OrthogonalView:
    """The view for a map's orientation. Raises for one that is not supported."""
    views = {"orthogonal": OrthogonalView, "isometric": IsometricView}
    if (orientation := tiled.orientation.lower()) not in views:
        name = orientation if orientation.isalpha() else brief(orientation)
        raise FootfallError(
            f"{name} maps are not supported, only orthogonal and isometric ones; draw its walls "
            "as objects on an orthogonal map, or export them as a picture"
        )
    return views[orientation](tiled)
