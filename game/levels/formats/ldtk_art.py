"""Paints the visible tile layers and auto-layers of an LDtk level."""

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from footfall.game.levels.formats.ldtk import layers_of
from footfall.game.levels.formats.ldtk_model import FLIP_X, FLIP_Y, Tile
from footfall.game.levels.formats.native import checked
from footfall.game.levels.formats.tile_canvas import Easel, cut, flipped

_Whole = Annotated[int, Meta(ge=-(1 << 30), le=1 << 30)]
_Share = Annotated[float, Meta(ge=0, le=1)]


class _Tile(Tile, kw_only=True):
    src: tuple[_Whole, _Whole]
    a: _Share = 1.0  # opacity


def paint(easel: Easel, document: Any, folder: Path, name: str | None) -> None:
    for layer in reversed(layers_of(document, folder, name)):
        # An external level's paths start from its project, one folder up.
        sheet = easel.sheet(folder, str(layer.image)) or easel.sheet(
            folder.parent, str(layer.image)
        )
        if not (layer.visible and sheet):
            continue
        origin, opacity = complex(layer.left, layer.top), checked(layer.opacity, float)
        for listed in (layer.auto_layer_tiles, layer.grid_tiles):
            for tile in checked(listed, list[_Tile]):
                image = cut(sheet, *tile.src, layer.cell, layer.cell)
                image = flipped(image, tile.f & FLIP_X, tile.f & FLIP_Y)
                easel.stamp(image, origin + complex(*tile.px), opacity=opacity * tile.a)
