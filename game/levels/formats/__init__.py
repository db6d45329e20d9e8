"""Level files, told apart by their content."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from footfall.components.errors import FootfallError, positive
from footfall.game.files import as_path, as_text, blaming, read_bytes, read_text, referred_file
from footfall.game.levels.base import (
    BaseLevel,
    LoadReport,
    layout_of,
    map_of,
    set_floor,
    set_map,
    warn_on_edit,
)
from footfall.game.levels.formats import (
    ascii_maps,
    csv_maps,
    ldtk,
    movingai,
    native,
    pictures,
    ros,
    wkt,
)
from footfall.game.levels.formats.dxf.reader import LOOKS_LIKE_DXF, SIGNATURE, read_drawing
from footfall.game.levels.formats.reading import checked, parse_json
from footfall.game.levels.formats.tiled import model, parsing, reader
from footfall.game.levels.formats.tiled.parsing import parse
from footfall.game.levels.formats.wall_selection import Selectors, WallSelector, read_selectors
from footfall.game.outputs import is_guarding, note_input

NATIVE = "Footfall"
_HEAD = 1 << 16  # characters; a format shows itself within these
_WITH_A_CHOICE = ("Tiled", "LDtk", "ASCII", "CSV", "DXF")  # of walls

_SIGNATURES = {
    rb"AC10\d\d\0": "DWG drawings are not supported; save it as DXF",
    rb"%PDF-": "PDF is not supported; export the plan as DXF, or as a PNG and give its scale=",
    rb"PK\x03\x04": "it is a ZIP archive or a workbook; unpack it, or save the sheet as CSV",
}
_ROOTS = {
    "svg": "SVG is not supported; export it as DXF, or as a PNG and give its scale=",
    "tileset": "it is a Tiled tileset; give the map that uses it",
    "template": "it is a Tiled template; give the map that uses it",
}
_FIRST_TAG = re.compile(r"<!--.*?-->|<(?:\w+:)?(\w+)", re.DOTALL)
_GEOJSON = re.compile(r"Feature(Collection)?|GeometryCollection|(Multi)?(Polygon|LineString|Point)")

_DOCUMENTS = ("source", "template", "externalRelPath")  # keys of files that may name others
_PICTURES = ("image", "relPath", "bgRelPath", "__tilesetRelPath")


@dataclass(frozen=True)
class _Request:
    file: Path
    given_scale: float | None
    selectors: list[str] | None
    name: str | None

    @property
    def scale(self) -> float:
        return self.given_scale or 1.0

    def check_against(self, form: str) -> None:
        for option, is_idle in (
            ("walls", self.selectors is not None and form not in _WITH_A_CHOICE),
            ("name", self.name is not None and form != "LDtk"),
            ("scale", self.scale != 1 and form in (NATIVE, "ROS")),
        ):
            if is_idle:
                raise FootfallError(f"{option} means nothing to a {form} level; leave it out")


def load_level(
    path: object, scale: float | None, walls: Selectors | None, name: str | None
) -> BaseLevel:
    file = as_path(path)
    metres = None if scale is None else positive(scale, "scale")
    request = _Request(file, metres, read_selectors(walls), name)
    with blaming(file):
        level = _read_bytes(read_bytes(file), request)
        form = level.source.format if level.source else ""
        request.check_against(form)
        if (details := map_of(level)) and form in ("Tiled", "LDtk"):
            set_map(level, replace(details, file=str(file.absolute()), name=name))
        return level


def level_from_text(text: str, scale: float, walls: Selectors | None) -> BaseLevel:
    if not isinstance(text, str):
        raise FootfallError(f"an ASCII map must be text, not a {type(text).__name__}")
    return ascii_maps.read_text_map(text, positive(scale, "scale"), read_selectors(walls))


def _read_bytes(data: bytes, request: _Request) -> BaseLevel:
    refuse_by_signature(data)
    if pictures.SIGNATURE.match(data):
        return pictures.read_picture(io.BytesIO(data), request.given_scale, request.file)
    if SIGNATURE.match(data):
        return read_drawing(request.file, request.given_scale, WallSelector(request.selectors))
    text = as_text(data)
    if not text.strip():
        raise FootfallError("the file is empty")
    return _read_document(text, request) or _read_lines(text, request)


def _read_document(text: str, request: _Request) -> BaseLevel | None:
    """XML or JSON."""
    suffix, first = request.file.suffix.lower(), text.lstrip()[0]
    if first == "<" or (suffix == ".tmx" and first != "{"):
        refuse_xml(text[:_HEAD])
        return _read_tiled(parsing.parse(text, model.Map), request)
    if first not in "{[" and suffix not in (".json", ".tmj", ".ldtk", ".ldtkl"):
        return None
    if suffix in ros.SUFFIXES and ros.LOOKS_LIKE_ROS.search(text[:_HEAD]):
        return None  # YAML may have braces too
    document = parse_json(text)
    keys = document.keys() if isinstance(document, dict) else set()
    if ldtk.is_ldtk(document):
        selector = WallSelector(request.selectors)
        return ldtk.read_project(
            document, request.file.parent, request.name, request.scale, selector
        )
    if keys & {"layers", "tilesets", "orientation"}:
        return _read_tiled(checked(document, model.Map), request)
    if "format" not in keys:
        refuse_json(document)
        raise FootfallError("this JSON is not a Footfall level, a Tiled map or an LDtk project")
    level = native.read_level(document)
    level.source = LoadReport(NATIVE)
    return level


def _read_tiled(tiled: model.Map, request: _Request) -> BaseLevel:
    return reader.read_map(
        tiled, request.file.parent, request.scale, WallSelector(request.selectors)
    )


def _read_lines(text: str, request: _Request) -> BaseLevel:
    file, selectors, head = request.file, request.selectors, text[:_HEAD]
    suffix = file.suffix.lower()
    if preamble := pictures.LOOKS_LIKE_TEXT_PICTURE.match(head):
        picture = io.BytesIO(text[preamble.end() :].encode())
        return pictures.read_picture(picture, request.given_scale, file)
    if LOOKS_LIKE_DXF.match(head):
        return read_drawing(text, request.given_scale, WallSelector(selectors))
    if suffix == ".wkt" or wkt.LOOKS_LIKE_WKT.search(head):
        return wkt.read_plan(text, request.scale)
    if movingai.LOOKS_LIKE_A_MAP.search(head):
        return movingai.read_map(text, request.scale)
    if ros.LOOKS_LIKE_ROS.search(head) or (suffix in ros.SUFFIXES and ":" in head):
        return ros.read_map(text, file.parent)
    if csv_maps.is_a_table(head, suffix):
        return csv_maps.read_table(text, request.scale, WallSelector(selectors))
    if selectors is None and not any(wall in text for wall in ascii_maps.WALLS):
        raise FootfallError(
            "not a Footfall, Tiled, LDtk, DXF, WKT, ROS, CSV or Moving AI level or a picture, nor "
            "an ASCII map with '#' for walls; if it is one with other walls, name them with "
            "walls= (--walls)"
        )
    return ascii_maps.read_text_map(text, request.scale, selectors, may_have_titles=True)


def refuse_by_signature(data: bytes) -> None:
    for signature, message in _SIGNATURES.items():
        if re.match(signature, data):
            raise FootfallError(message)


def refuse_xml(text: str) -> None:
    root = next(filter(None, _FIRST_TAG.findall(text)), "")
    if message := _ROOTS.get(root.lower()):
        raise FootfallError(message)


def refuse_json(document: object) -> None:
    kind = str(document.get("type")) if isinstance(document, dict) else ""
    if _GEOJSON.fullmatch(kind):
        raise FootfallError(
            "GeoJSON is not supported; project it to metres and export it as WKT or DXF, or give "
            "its shapes to Level.from_shape"
        )
    if kind in _ROOTS:
        raise FootfallError(_ROOTS[kind])


def note_references(level: BaseLevel) -> None:
    """Count them among the inputs."""
    if not (is_guarding() and (details := map_of(level)) and details.file):
        return
    documents = [Path(details.file)]
    for document in documents:  # which grows
        with suppress(FootfallError):
            for key, name in _references(parse(read_text(document), dict[str, Any])):
                # The paths in an LDtk level's own file start from its project, one folder up.
                folder = document.parents[document.suffix == ".ldtkl"]
                with suppress(FootfallError):
                    note_input(file := referred_file(folder, name, key).resolve())
                    if key in _DOCUMENTS and file not in documents:
                        documents.append(file)


def _references(document: object) -> Iterator[tuple[str, str]]:
    parts = [document]
    for part in parts:  # which grows
        if isinstance(part, list):
            parts += [each for each in part if isinstance(each, dict)]
        elif isinstance(part, dict):
            parts += part.values()
            for key in (*_DOCUMENTS, *_PICTURES):
                if isinstance(name := part.get(key), str):
                    yield key, name
