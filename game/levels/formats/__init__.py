"""Loads a level file: tells its format from its content, and calls that format's reader."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from footfall.components.errors import FootfallError
from footfall.game.files import as_text, prefix_errors, read_bytes, read_text, referred_file
from footfall.game.levels.base import BaseLevel, LoadReport, map_of, set_map
from footfall.game.levels.formats import ldtk, native, pictures, text_grids, wkt
from footfall.game.levels.formats.reading import LoadContext, checked, parse_json
from footfall.game.levels.formats.tiled import model, reader
from footfall.game.outputs import is_guarding, note_input

_HEAD = 1 << 16  # characters; a format shows itself within these
_WITH_ART = ("Tiled", "LDtk")
_WITH_WALL_CHOICE = (*_WITH_ART, "ASCII", "CSV", "DXF")
_DOCUMENT_KEYS = ("source", "template", "externalRelPath")  # of files that may name others
_FILE_KEYS = (*_DOCUMENT_KEYS, "image", "relPath", "bgRelPath", "__tilesetRelPath")
# Files that people may take for levels. Each is refused by name, with what to do instead.
_UNSUPPORTED_SIGNATURES = {
    rb"AC10\d\d\0": "DWG drawings are not supported; save it as DXF",
    rb"%PDF-": "PDF is not supported; export the plan as DXF, or as a PNG and give its scale=",
    rb"PK\x03\x04": "it is a ZIP archive or a workbook; unpack it, or save the sheet as CSV",
}
_UNSUPPORTED_ROOTS = {
    "svg": "SVG is not supported; export it as DXF, or as a PNG and give its scale=",
    "tileset": "it is a Tiled tileset; give the map that uses it",
    "template": "it is a Tiled template; give the map that uses it",
}
_FIRST_TAG = re.compile(r"<!--.*?-->|<(?:\w+:)?(\w+)", re.DOTALL)
_GEOJSON = re.compile(r"Feature(Collection)?|GeometryCollection|(Multi)?(Polygon|LineString|Point)")
_DXF_START = r"(?:\s*999[ \t]*[\r\n]+[^\r\n]*)*\s*0[ \t]*[\r\n]+SECTION"
_DXF_SIGNATURE = re.compile(
    rb"AutoCAD Binary DXF|(?! *[\r\n])(?![^\n]*\r[^\n])" + _DXF_START.encode() + rb"[\r\n]"
)
_LOOKS_LIKE_DXF = re.compile(_DXF_START, re.IGNORECASE)  # saved again by a text editor


def load_level(context: LoadContext) -> BaseLevel:
    """Read the context's file, and refuse any option that its format has no use for."""
    with prefix_errors(context.file):
        level = _read_file(context)
        form = level.source.format if level.source else ""
        for option, is_unused in (
            ("walls", context.walls.selectors is not None and form not in _WITH_WALL_CHOICE),
            ("name", context.name is not None and form != "LDtk"),
            ("above", context.above is not None and form not in _WITH_ART),
            ("hide", bool(context.hide) and form not in _WITH_ART),
            ("scale", context.scale != 1 and form in ("Footfall", "ROS")),
        ):
            if is_unused:
                raise FootfallError(f"{option} means nothing to a {form} level; leave it out")
    if (details := map_of(level)) and form in _WITH_ART:
        chosen = replace(details, name=context.name, above=context.above, hide=context.hide)
        set_map(level, replace(chosen, file=str(context.file.absolute()), walls=level.walls))
    if is_guarding() and (details := map_of(level)) and details.file:
        _note_referred_files(Path(details.file))
    return level


def _read_file(context: LoadContext) -> BaseLevel:
    data = read_bytes(context.file)
    for signature, message in _UNSUPPORTED_SIGNATURES.items():
        if re.match(signature, data):
            raise FootfallError(message)
    if pictures.SIGNATURE.match(data):
        return pictures.read_picture(data, context)
    if _DXF_SIGNATURE.match(data):
        return _read_dxf(context.file, context)
    text, suffix = as_text(data), context.file.suffix.lower()
    if not (first := text.lstrip()[:1]):
        raise FootfallError("the file is empty")
    if first == "<" or (suffix == ".tmx" and first != "{"):
        root = next(filter(None, _FIRST_TAG.findall(text[:_HEAD])), "")
        if root.lower() in _UNSUPPORTED_ROOTS:
            raise FootfallError(_UNSUPPORTED_ROOTS[root.lower()])
        return reader.read_map(model.parse(text, model.Map), context)
    # YAML too may be in braces.
    is_yaml = suffix in pictures.ROS_SUFFIXES and pictures.LOOKS_LIKE_ROS.search(text[:_HEAD])
    if (first in "{[" or suffix in (".json", ".tmj", ".ldtk", ".ldtkl")) and not is_yaml:
        return _read_json(parse_json(text), context)
    return _read_plain_text(text, context)


def _read_json(document: Any, context: LoadContext) -> BaseLevel:
    fields = document if isinstance(document, dict) else {}
    if ldtk.is_ldtk(fields):
        return ldtk.read_project(document, context)
    if fields.keys() & {"layers", "tilesets", "orientation"}:
        return reader.read_map(checked(document, model.Map), context)
    if "format" in fields:
        return context.finish(
            native.read_level(document, context.file.parent), LoadReport("Footfall")
        )
    if _GEOJSON.fullmatch(kind := str(fields.get("type"))):
        raise FootfallError(
            "GeoJSON is not supported; project it to metres and export it as WKT or DXF, or give "
            "its shapes to Level.from_shape"
        )
    unknown = "this JSON is not a Footfall level, a Tiled map or an LDtk project"
    raise FootfallError(_UNSUPPORTED_ROOTS.get(kind, unknown))


def _read_plain_text(text: str, context: LoadContext) -> BaseLevel:
    head, suffix = text[:_HEAD], context.file.suffix.lower()
    if preamble := pictures.LOOKS_LIKE_TEXT_PICTURE.match(head):
        return pictures.read_picture(text[preamble.end() :].encode(), context)
    if _LOOKS_LIKE_DXF.match(head):
        return _read_dxf(text, context)
    if suffix == ".wkt" or wkt.LOOKS_LIKE_WKT.search(head):
        return wkt.read_plan(text, context)
    if text_grids.LOOKS_LIKE_MOVING_AI.search(head):
        return text_grids.read_moving_ai(text, context)
    if pictures.LOOKS_LIKE_ROS.search(head) or (suffix in pictures.ROS_SUFFIXES and ":" in head):
        return pictures.read_ros_map(text, context)
    if text_grids.is_csv(head, suffix):
        return text_grids.read_csv(text, context)
    if context.walls.selectors is None and not any(wall in text for wall in text_grids.ASCII_WALLS):
        raise FootfallError(
            "not a Footfall, Tiled, LDtk, DXF, WKT, ROS, CSV or Moving AI level or a picture, nor "
            "an ASCII map with '#' for walls; if it is one with other walls, name them with "
            "walls= (--walls)"
        )
    return text_grids.read_ascii(text, context, may_have_titles=True)


def _read_dxf(source: Path | str, context: LoadContext) -> BaseLevel:
    """Read a DXF file, or its text."""
    try:
        import ezdxf  # noqa: F401
    except ImportError:
        raise FootfallError("DXF needs ezdxf: pip install 'footfall[dxf]'") from None
    from footfall.game.levels.formats.dxf.reader import level_from_drawing

    return level_from_drawing(source, context)


def _note_referred_files(map_file: Path) -> None:
    """Count as inputs all the files that a map names, even those that nothing opens."""
    documents = [map_file]
    for document in documents:  # which grows
        # The paths in an LDtk level's own file start from its project, one folder up.
        folder = document.parents[document.suffix == ".ldtkl"]
        with suppress(FootfallError):
            for key, name in _file_names(model.parse(read_text(document), dict[str, Any])):
                with suppress(FootfallError):
                    note_input(file := referred_file(folder, name, key).resolve())
                    if key in _DOCUMENT_KEYS and file not in documents:
                        documents.append(file)


def _file_names(document: object) -> Iterator[tuple[str, str]]:
    """Each key in a parsed map, at any depth, that names another file, and that name."""
    parts = [document]
    for part in parts:  # which grows
        if isinstance(part, list):
            parts += [each for each in part if isinstance(each, dict)]
        elif isinstance(part, dict):
            parts += part.values()
            yield from ((key, part[key]) for key in _FILE_KEYS if isinstance(part.get(key), str))
