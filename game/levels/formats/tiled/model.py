"""The parts of a Tiled file that matter here, named as in its JSON. XML is read into the same."""

import base64
import zlib
from typing import Annotated, Any, TypeVar
from xml.etree.ElementTree import Element, ParseError

import msgspec
import numpy as np
import zstandard
from defusedxml import DefusedXmlException, ElementTree
from msgspec import Meta, Struct

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.levels.formats.reading import cast_value, checked, parse_json
from footfall.systems.arguments import MAX_NESTING

_FAR = 1e9  # pixels
Pixels = Annotated[float, Meta(ge=-_FAR, le=_FAR)]
Size = Annotated[float, Meta(ge=0, le=_FAR)]
Count = Annotated[int, Meta(ge=0, le=1 << 31)]
Cell = Annotated[int, Meta(ge=-(1 << 31), le=1 << 31)]
Gid = Annotated[int, Meta(ge=0, lt=1 << 32)]
_Empty = Annotated[list[None], Meta(max_length=0)]  # how some writers spell an empty object
_ByName = dict[str, Any] | _Empty | None

T = TypeVar("T")

_LAYER_TAGS = ("layer", "objectgroup", "group", "imagelayer")
_LISTED_TAGS = ("object", "chunk", "tile", "tileset", "wangset", "wangtile", "terrain")
_LISTS = {tag: f"{tag}s" for tag in _LISTED_TAGS} | dict.fromkeys(_LAYER_TAGS, "layers")  # in JSON
_LISTS |= {f"wang{kind}": f"{kind}s" for kind in ("color", "edgecolor", "cornercolor")}
_ANY_ZLIB_HEADER = 32 + zlib.MAX_WBITS


class Property(Struct):
    name: str
    value: Any = ""
    type: Any = ""
    propertytype: Any = ""  # the name of its class or enum
    members: Any = None  # of a class or a list in XML, whose `value` is blank

    @property
    def typed_value(self) -> Any:
        return cast_value(self.value if self.members is None else self.members, self.type)


def _as_list(properties: list[Property] | dict[str, Any] | None, types: _ByName) -> list[Property]:
    if isinstance(properties, dict):
        return [Property(name, it, _lookup(types, name) or "") for name, it in properties.items()]
    return properties or []


def _lookup(table: dict[Any, Any] | _Empty | None, key: object) -> Any:
    return table.get(key) if isinstance(table, dict) else None


class MapElement(Struct, kw_only=True):
    """What layers, tiles, objects and terrains share: a name, a class and properties."""

    name: str = ""
    type: str = ""
    class_: str = msgspec.field(default="", name="class")  # what Tiled 1.9 called `type`
    properties: list[Property] | dict[str, Any] | None = None  # by name before Tiled 1.2
    propertytypes: _ByName = None  # beside those
    # What only the tile art needs is not checked, so that a fault in it never costs the level.
    visible: Any = True
    opacity: Any = 1
    image: Any = None
    transparentcolor: Any = ""

    @property
    def property_list(self) -> list[Property]:
        """Its properties, in whichever form they were written. Of namesakes, the last counts."""
        return _as_list(self.properties, self.propertytypes)

    @property
    def kind(self) -> str:
        return self.type or self.class_


class Vertex(Struct):
    x: Pixels = 0.0
    y: Pixels = 0.0


class Object(MapElement):
    id: int = 0
    x: Pixels = 0.0
    y: Pixels = 0.0
    width: Size | None = None
    height: Size | None = None
    rotation: Pixels | None = None
    gid: Gid | None = None
    ellipse: bool | None = None
    capsule: bool | None = None
    point: bool | None = None
    polygon: list[Vertex] | None = None
    polyline: list[Vertex] | None = None
    text: Any = None
    template: str | None = None


class Chunk(Struct):
    x: Cell
    y: Cell
    width: Count
    height: Count
    data: list[Gid] | str = []


class TiledLayer(MapElement):
    offsetx: Pixels = 0.0
    offsety: Pixels = 0.0
    x: Any = 0  # tiles by which a tile layer is moved; only old or generated maps have them
    y: Any = 0
    width: Count | None = None
    height: Count | None = None
    encoding: str = "csv"
    compression: str = ""
    data: list[Gid] | str | None = None
    chunks: list[Chunk] = []
    objects: list[Object] = []
    layers: list["TiledLayer"] = []
    tintcolor: Any = ""
    draworder: Any = "topdown"
    repeatx: Any = False
    repeaty: Any = False


class Tile(MapElement):
    id: Count = 0
    width: Size = 0.0  # of the part of its image that it uses
    height: Size = 0.0
    x: Any = 0
    y: Any = 0
    imagewidth: Size = 0.0
    imageheight: Size = 0.0
    objectgroup: TiledLayer | None = None
    terrain: Any = None
    animation: Any = None


class WangTile(Struct):
    tileid: Count
    wangid: list[Count] | str
    hflip: bool = False
    vflip: bool = False
    dflip: bool = False


class WangSet(MapElement):
    colors: list[MapElement] = []
    edgecolors: list[MapElement] = []  # before Tiled 1.5, these two were numbered apart
    cornercolors: list[MapElement] = []
    wangtiles: list[WangTile] = []


class CollisionGrid(Struct):
    """The grid on which a tileset's collision shapes are drawn."""

    orientation: str = "orthogonal"
    width: Size = 0.0
    height: Size = 0.0


class Tileset(Struct):
    firstgid: Gid = 1
    source: str | None = None
    tilewidth: Size = 0.0
    tileheight: Size = 0.0
    tileoffset: Vertex | None = None
    objectalignment: str = "unspecified"
    tilerendersize: str = "tile"
    fillmode: str = "stretch"
    grid: CollisionGrid | None = None
    tiles: list[Tile] | dict[Count, Tile] | None = None  # by id before Tiled 1.2
    tileproperties: dict[Count, _ByName] | _Empty | None = None  # beside those
    tilepropertytypes: dict[Count, _ByName] | _Empty | None = None
    wangsets: Any = None  # these two are checked when they are read
    terrains: Any = None  # before Tiled 1.5
    image: Any = None
    transparentcolor: Any = ""
    margin: Any = 0
    spacing: Any = 0

    @property
    def all_tiles(self) -> list[Tile]:
        """Its tiles, each with its id and all its properties, wherever an older Tiled put them."""
        stated = self.tileproperties if isinstance(self.tileproperties, dict) else {}
        found = self.tiles if isinstance(self.tiles, dict) else {t.id: t for t in self.tiles or ()}
        listed = []
        for number, tile in (dict.fromkeys(stated, Tile()) | found).items():
            properties = tile.objectgroup.property_list if tile.objectgroup else []
            older = _as_list(_lookup(stated, number), _lookup(self.tilepropertytypes, number))
            properties = properties + older + tile.property_list
            listed.append(msgspec.structs.replace(tile, id=number, properties=properties))
        return listed


class Template(Struct):
    object: Object
    tileset: Tileset | None = None


class Map(Struct):
    width: Count
    height: Count
    tilewidth: Annotated[float, Meta(ge=1, le=_FAR)]
    tileheight: Annotated[float, Meta(ge=1, le=_FAR)]
    orientation: str = "orthogonal"
    infinite: bool = False
    layers: list[TiledLayer] = []
    tilesets: list[Tileset] = []
    renderorder: Any = "right-down"
    backgroundcolor: Any = ""


def parse(text: str, kind: type[T]) -> T:
    """Read a Tiled file's XML or JSON as the struct `kind`."""
    if not text.lstrip().startswith("<"):
        return checked(parse_json(text), kind)
    try:
        root = ElementTree.fromstring(text.lstrip())
    except DefusedXmlException:
        raise FootfallError("it declares XML entities, which Tiled never writes") from None
    except (ParseError, ValueError) as error:
        raise FootfallError(f"bad XML: {error}") from None
    return checked(_element_to_dict(root, 0), kind)


def _element_to_dict(element: Element, depth: int) -> dict[str, Any]:
    if depth > MAX_NESTING:
        raise FootfallError(f"it nests more than {MAX_NESTING} deep")
    found: dict[str, Any] = dict(element.attrib)
    if element.tag in _LAYER_TAGS:
        found["type"] = "tilelayer" if element.tag == "layer" else element.tag
    if element.tag in ("data", "chunk"):
        gids = [tile.get("gid", 0) for tile in element.iterfind("tile")]
        chunks = [_element_to_dict(chunk, depth + 1) for chunk in element.iterfind("chunk")]
        return {**found, "data": gids or element.text or "", "chunks": chunks}
    for child in element:
        _add_child(found, element.tag, child, depth + 1)
    return found


def _add_child(found: dict[str, Any], parent: str, child: Element, depth: int) -> None:
    """Put an XML child into its parent's dict, where Tiled's JSON has it."""
    tag, converted = child.tag, _element_to_dict(child, depth)
    if tag == "properties":
        found[tag] = [
            {"name": "", **it.attrib, "value": _text(it), "members": _members(it)} for it in child
        ]
    elif tag in ("data", "wangsets", "terraintypes"):
        found.update(converted)
    elif tag == "image":
        found.update(imagewidth=child.get("width", 0), imageheight=child.get("height", 0))
        found.update(image=child.get("source"), transparentcolor=child.get("trans", ""))
    elif tag == "animation":
        found[tag] = [frame.attrib for frame in child]
    elif tag in ("polygon", "polyline"):
        pairs = (pair.partition(",") for pair in child.get("points", "").split())
        found[tag] = [{"x": x, "y": y} for x, _, y in pairs]
    elif tag in ("ellipse", "capsule", "point", "text"):
        found[tag] = True
    elif parent in ("template", "tile") or tag in ("tileoffset", "grid"):
        found[tag] = converted
    elif key := _LISTS.get(tag):
        if not isinstance(found.get(key), list):
            found[key] = []
        found[key].append(converted)


def _members(element: Element, otherwise: str | None = None) -> Any:
    """What a class or a list holds, as JSON would give its value."""
    if element.get("type") == "list":
        items = element.iterfind("item")
        return [{"type": it.get("type"), "value": _members(it, _text(it))} for it in items]
    if element.get("type") == "class":
        return {
            it.get("name", ""): cast_value(_members(it, _text(it)), it.get("type"))
            for it in element.iterfind("properties/property")
        }
    return otherwise


def _text(element: Element) -> str:
    return element.get("value", element.text or "")  # several lines are not put in an attribute


def decode_tiles(chunk: Chunk, layer: TiledLayer) -> Array:
    """Decode a chunk of a layer to rows of gids. It is never decompressed past its size."""
    data, encoding, count = chunk.data, layer.encoding, chunk.width * chunk.height
    try:
        if isinstance(data, list):
            gids = np.array(data, np.uint32)
        elif encoding == "csv":
            gids = np.array(data.replace(",", " ").split(), np.uint32)
        elif encoding == "base64":
            packed = base64.b64decode(data)
            gids = np.frombuffer(_decompress(packed, layer.compression, 4 * count + 4), "<u4")
        else:
            raise ValueError(f"unknown encoding {encoding!r}")
    except (ValueError, OverflowError, zlib.error, zstandard.ZstdError) as error:
        raise FootfallError(f"bad tile data: {error}") from None
    if len(gids) != count:
        amount = "more" if len(gids) > count else f"{len(gids):,}"
        raise FootfallError(f"its size calls for {count:,} tiles, but its data holds {amount}")
    return gids.reshape(chunk.height, chunk.width)


def _decompress(data: bytes, compression: str, most: int) -> bytes:
    if compression in ("zlib", "gzip"):
        return zlib.decompressobj(_ANY_ZLIB_HEADER).decompress(data, most)
    if compression == "zstd":
        return zstandard.ZstdDecompressor().stream_reader(data).read(most)
    if compression:
        raise ValueError(f"unknown compression {compression!r}")
    return data
