"""Reads Tiled's XML into the shape of its JSON, so that one model serves both."""

import base64
import zlib
from typing import Any, TypeVar
from xml.etree.ElementTree import Element, ParseError

import numpy as np
import zstandard
from defusedxml import DefusedXmlException, ElementTree

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.levels.formats.properties import cast_value
from footfall.game.levels.formats.reading import checked, parse_json
from footfall.systems.arguments import MAX_NESTING

T = TypeVar("T")

_LAYER_TYPES = {
    "layer": "tilelayer",
    "objectgroup": "objectgroup",
    "group": "group",
    "imagelayer": "imagelayer",
}
_LISTS = {
    "object": "objects",
    "chunk": "chunks",
    "tile": "tiles",
    "tileset": "tilesets",
    "wangset": "wangsets",
    "wangtile": "wangtiles",
    "wangcolor": "colors",
    "wangedgecolor": "edgecolors",
    "wangcornercolor": "cornercolors",
    "terrain": "terrains",
}
_ANY_ZLIB_HEADER = 32 + zlib.MAX_WBITS


def parse(text: str, kind: type[T]) -> T:
    """Read a Tiled file's XML or JSON as the struct `kind`."""
    return checked(_from_xml(text) if text.lstrip().startswith("<") else parse_json(text), kind)


def _from_xml(text: str) -> dict[str, Any]:
    try:
        return _element_to_dict(ElementTree.fromstring(text.lstrip()), 0)
    except DefusedXmlException:
        raise FootfallError("it declares XML entities, which Tiled never writes") from None
    except (ParseError, ValueError) as error:
        if isinstance(error, FootfallError):
            raise
        raise FootfallError(f"bad XML: {error}") from None


def _element_to_dict(element: Element, depth: int) -> dict[str, Any]:
    if depth > MAX_NESTING:
        raise FootfallError(f"it nests more than {MAX_NESTING} deep")
    found: dict[str, Any] = dict(element.attrib)
    if element.tag in _LAYER_TYPES:
        found["type"] = _LAYER_TYPES[element.tag]
    if element.tag in ("data", "chunk"):
        gids = [tile.get("gid", 0) for tile in element.iterfind("tile")]
        chunks = [_element_to_dict(chunk, depth + 1) for chunk in element.iterfind("chunk")]
        return {**found, "data": gids or element.text or "", "chunks": chunks}
    for child in element:
        _add_child(found, element.tag, child, _element_to_dict(child, depth + 1))
    return found


def _add_child(
    found: dict[str, Any], parent: str, child: Element, converted: dict[str, Any]
) -> None:
    """Put a converted XML child into its parent's dict, where Tiled's JSON has it."""
    tag = child.tag
    if tag == "properties":
        found[tag] = [_property_to_dict(each) for each in child]
    elif tag in ("data", "wangsets", "terraintypes"):
        found.update(converted)
    elif tag == "image":
        found.update(imagewidth=child.get("width", 0), imageheight=child.get("height", 0))
        found.update(image=child.get("source"), transparentcolor=child.get("trans", ""))
    elif tag in ("polygon", "polyline"):
        pairs = (pair.partition(",") for pair in child.get("points", "").split())
        found[tag] = [{"x": x, "y": y} for x, _, y in pairs]
    elif tag in ("ellipse", "capsule", "point", "text"):
        found[tag] = True
    elif parent in ("template", "tile") or tag in ("tileoffset", "grid"):
        found[tag] = converted
    elif key := "layers" if tag in _LAYER_TYPES else _LISTS.get(tag):
        if not isinstance(found.get(key), list):
            found[key] = []
        found[key].append(converted)


def _property_to_dict(element: Element) -> dict[str, Any]:
    return {"name": "", **element.attrib, "value": _text(element), "members": _members(element)}


def _members(element: Element) -> Any:
    """What a class or a list holds, as JSON would give its value."""
    if element.get("type") == "list":
        items = element.iterfind("item")
        return [{"type": each.get("type"), "value": _property_value(each)} for each in items]
    if element.get("type") == "class":
        members = element.iterfind("properties/property")
        return {
            it.get("name", ""): cast_value(_property_value(it), it.get("type")) for it in members
        }
    return None


def _property_value(element: Element) -> Any:
    members = _members(element)
    return _text(element) if members is None else members


def _text(element: Element) -> str:
    return element.get("value", element.text or "")  # several lines are not put in an attribute


def decode_tiles(data: list[int] | str, encoding: str, compression: str, count: int) -> Array:
    """Decode a layer's data to exactly `count` gids. It is never decompressed past that."""
    try:
        if isinstance(data, list):
            gids = np.array(data, np.uint32)
        elif encoding == "csv":
            gids = np.array(data.replace(",", " ").split(), np.uint32)
        elif encoding == "base64":
            gids = np.frombuffer(
                _decompress(base64.b64decode(data), compression, 4 * count + 4), "<u4"
            )
        else:
            raise ValueError(f"unknown encoding {encoding!r}")
    except (ValueError, OverflowError, zlib.error, zstandard.ZstdError) as error:
        raise FootfallError(f"bad tile data: {error}") from None
    if len(gids) != count:
        amount = "more" if len(gids) > count else f"{len(gids):,}"
        raise FootfallError(f"its size calls for {count:,} tiles, but its data holds {amount}")
    return gids


def _decompress(data: bytes, compression: str, most: int) -> bytes:
    if compression in ("zlib", "gzip"):
        return zlib.decompressobj(_ANY_ZLIB_HEADER).decompress(data, most)
    if compression == "zstd":
        return zstandard.ZstdDecompressor().stream_reader(data).read(most)
    if compression:
        raise ValueError(f"unknown compression {compression!r}")
    return data
