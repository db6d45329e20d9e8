"""How a map's ground lies in its picture. All shapes come out flat, in pixels with y down."""

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError, brief
from footfall.game.levels.formats.tiled import shapes
from footfall.game.levels.formats.tiled.model import Map, Object
from footfall.game.levels.formats.tiled.shapes import PlacedTile
from footfall.game.levels.pixels import Slant


class Orthogonal:
    slant: Slant | None = None

    def __init__(self, tiled: Map) -> None:
        self.drawn_cell = self.cell = tiled.tilewidth, tiled.tileheight

    def shift(self, drawn: complex) -> complex:
        """How far the ground moves with a layer's offset."""
        return drawn

    def tile_area(self, tile: PlacedTile) -> BaseGeometry:
        """All that a tile covers, relative to its cell's corner."""
        left, top, width, height = tile.box_in_cell(self.cell)
        return shapely.box(left, top, left + width, top + height)

    def tile_walls(self, tile: PlacedTile) -> list[BaseGeometry]:
        return tile.outlined_in(tile.box_in_cell(self.cell))

    def tile_part(self, tile: PlacedTile, part: BaseGeometry) -> BaseGeometry:
        """`part` is of a square of side 1, which stands for all that the tile covers."""
        box = tile.box_in_cell(self.cell) if tile.tileset.tilewidth else (0, 0, *self.cell)
        return shapely.transform(part, lambda at: tile.fitted(at, box))

    def object_shapes(self, thing: Object, tile: PlacedTile | None) -> list[BaseGeometry]:
        drawn = tile.outlined_in(tile.box_as_object(thing)) if tile else [shapes.plain_shape(thing)]
        return [shapes.place(thing, each) for each in drawn]


class Isometric(Orthogonal):
    """Objects count a tile's height along both sides of the ground, so a flat tile is that square.

    An image stands upright, so without collision shapes it covers only the ground at its foot.
    """

    slant: Slant

    def __init__(self, tiled: Map) -> None:
        super().__init__(tiled)
        self.cell = tiled.tileheight, tiled.tileheight
        self.slant = Slant(tiled.tilewidth / tiled.tileheight, tiled.height * tiled.tilewidth / 2)

    def shift(self, drawn: complex) -> complex:
        return complex(
            *Slant(self.slant.aspect, 0).flatten(np.array([[drawn.real, drawn.imag]]))[0]
        )

    def tile_area(self, tile: PlacedTile) -> BaseGeometry:
        return shapely.box(0, 0, *self.cell)

    def tile_walls(self, tile: PlacedTile) -> list[BaseGeometry]:
        if not tile.colliders:
            return [self.tile_area(tile)]
        flatten = Slant(self.slant.aspect, self.drawn_cell[0] / 2).flatten
        drawn = tile.outlined_in(tile.box_in_cell(self.drawn_cell))
        return [shapely.transform(each, flatten) for each in drawn]

    def tile_part(self, tile: PlacedTile, part: BaseGeometry) -> BaseGeometry:
        """It is the picture of a tile that is flipped, and not its ground."""
        diamond = Slant(1, 0.5)  # in a picture of side 1
        drawn = shapely.transform(part, lambda at: tile.fitted(diamond.project(at), (0, 0, 1, 1)))
        return shapely.transform(drawn, lambda at: diamond.flatten(at) * self.cell)

    def object_shapes(self, thing: Object, tile: PlacedTile | None) -> list[BaseGeometry]:
        if tile is None and not thing.rotation:
            return [affinity.translate(shapes.plain_shape(thing), thing.x, thing.y)]
        if tile is None:
            drawn = [shapes.projected(thing, shapes.plain_shape(thing), self.slant)]
        else:
            box = tile.box_as_object(thing, is_isometric=True)
            upright = tile.outlined_in(box) if tile.colliders else [self._foot(box)]
            drawn = [shapes.standing(thing, each, self.slant) for each in upright]
        return [shapely.transform(each, self.slant.flatten) for each in drawn]

    def _foot(self, box: shapes.Rectangle) -> BaseGeometry:
        """The diamond as wide as an image, at the bottom of it."""
        left, top, width, height = box
        side = width / self.slant.aspect
        diamond = shapely.transform(
            shapely.box(0, 0, side, side), Slant(self.slant.aspect, left + width / 2).project
        )
        return affinity.translate(diamond, 0, top + height - side)


def view_of(tiled: Map) -> Orthogonal:
    views = {"orthogonal": Orthogonal, "isometric": Isometric}
    if (orientation := tiled.orientation.lower()) not in views:
        name = orientation if orientation.isalpha() else brief(orientation)
        raise FootfallError(
            f"{name} maps are not supported, only orthogonal and isometric ones; draw its walls "
            "as objects on an orthogonal map, or export them as a picture"
        )
    return views[orientation](tiled)
