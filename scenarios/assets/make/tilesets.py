"""Tiled's XML, and tilesets that grow as a map asks for tiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from footfall.scenarios.assets.make.pixels import Pixels, save, sheet

Box: TypeAlias = tuple[int, int, int, int]  # px: left, top, width, height

FRAME_TIME = 180  # ms
PROPERTY_TYPES = {bool: "bool", float: "float", str: "string"}


def child(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def save_xml(root: Element, path: Path) -> None:
    indent(root, " ")
    ElementTree(root).write(path, "UTF-8", xml_declaration=True)


def add_properties(parent: Element, values: Mapping[str, str | bool | float]) -> None:
    if values:
        properties = child(parent, "properties")
        for name, value in values.items():
            text = str(value).lower() if isinstance(value, bool) else value
            child(properties, "property", name=name, type=PROPERTY_TYPES[type(value)], value=text)


@dataclass
class DrawnTileset:
    name: str
    size: int  # px
    first_gid: int
    columns: int
    pictures: list[Pixels] = field(default_factory=list)
    ids: dict[object, int] = field(default_factory=dict)
    details: Element = field(default_factory=lambda: Element("tiles"))

    def gid(self, frames: Sequence[Pixels], solid: Box | None = None, opaque: bool = False) -> int:
        """The number of the tile with these frames and this collision shape, added if it is new."""
        key = b"".join(frame.tobytes() for frame in frames), solid, opaque
        if key not in self.ids:
            self.ids[key] = len(self.pictures)
            if solid or len(frames) > 1:
                self._describe(len(frames), solid, opaque)
            self.pictures += frames
        return self.first_gid + self.ids[key]

    def _describe(self, frames: int, solid: Box | None, opaque: bool) -> None:
        tile = child(self.details, "tile", id=(first := len(self.pictures)))
        if solid:
            add_properties(tile, {} if opaque else {"see_through": True, "hear_through": True})
            box = dict(zip(("x", "y", "width", "height"), solid, strict=True))
            child(child(tile, "objectgroup", draworder="index"), "object", id=1, **box)
        if frames > 1:
            animation = child(tile, "animation")
            for frame in range(first, first + frames):
                child(animation, "frame", tileid=frame, duration=FRAME_TIME)

    def write(self, folder: Path) -> None:
        save(picture := sheet(self.pictures, self.columns), folder / f"{self.name}.png")
        height, width = picture.shape
        tileset = child(
            Element("file"),
            "tileset",
            version="1.8",
            tiledversion="1.8.2",
            name=self.name,
            tilewidth=self.size,
            tileheight=self.size,
            tilecount=picture.size // self.size**2,
            columns=self.columns,
        )
        child(tileset, "image", source=f"{self.name}.png", width=width, height=height)
        tileset.extend(self.details)
        save_xml(tileset, folder / f"{self.name}.tsx")
