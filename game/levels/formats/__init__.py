"""Level files, told apart by their content."""

import re
from dataclasses import replace
from pathlib import Path

from footfall.components.errors import FootfallError, positive
from footfall.game.files import as_path, blaming, read_text
from footfall.game.levels.blueprint import Blueprint, Source
from footfall.game.levels.formats import floor_plans, ldtk, movingai, native, text_maps
from footfall.game.levels.formats.selection import Chooser, Selectors, read_selectors
from footfall.game.levels.formats.tiled import maps, model, parsing

NATIVE = "Footfall"
_MOVING_AI_HEADER = re.compile(r"\s*(type|height|width)[ \t]+\w+\s*\n", re.IGNORECASE)


def load_level(
    path: object, scale: float | None, walls: Selectors | None, name: str | None
) -> Blueprint:
    file = as_path(path)
    metres, selectors = 1.0 if scale is None else positive(scale, "scale"), read_selectors(walls)
    with blaming(file):
        text = read_text(file)
        if not text.strip():
            raise FootfallError("the file is empty")
        level = _read(file, text, metres, selectors, name)
        form = level.source.format if level.source else ""
        for option, is_given, forms in (
            ("walls", selectors is not None, ("Tiled", "LDtk", "ASCII")),
            ("name", name is not None, ("LDtk",)),
            ("scale", metres != 1, ("Tiled", "LDtk", "ASCII", "WKT", "Moving AI")),
        ):
            if is_given and form not in forms:
                raise FootfallError(f"{option} means nothing to a {form} level; leave it out")
        if level._map is not None:
            level._map = replace(level._map, file=str(file.absolute()), name=name)
        return level


def level_from_text(text: str, scale: float, walls: Selectors | None) -> Blueprint:
    if not isinstance(text, str):
        raise FootfallError(f"an ASCII map must be text, not a {type(text).__name__}")
    selectors = read_selectors(walls)
    characters = text_maps.WALLS if selectors is None else "".join(selectors)
    return _marked(text_maps.read_text_map(text, positive(scale, "scale"), characters), "ASCII")


def _read(
    file: Path, text: str, scale: float, selectors: list[str] | None, name: str | None
) -> Blueprint:
    suffix, first = file.suffix.lower(), text.lstrip()[0]
    if first == "<" or (suffix == ".tmx" and first != "{"):
        return maps.read_map(parsing.parse(text, model.Map), file.parent, scale, Chooser(selectors))
    if first in "{[" or suffix in (".json", ".tmj", ".ldtk", ".ldtkl"):
        return _read_json(file, native.parse_json(text), scale, Chooser(selectors), name)
    if suffix == ".wkt" or floor_plans.LOOKS_LIKE_WKT.match(text):
        return _marked(floor_plans.read_plan(text, scale), "WKT")
    if _MOVING_AI_HEADER.match(text):
        return _marked(movingai.read_map(text, scale), "Moving AI")
    if selectors is None and not any(wall in text for wall in text_maps.WALLS):
        raise FootfallError(
            "not a Footfall, Tiled, LDtk, WKT or Moving AI level, nor an ASCII map with '#' for "
            "walls; if it is one with other walls, name them with walls= (--walls)"
        )
    return level_from_text(text, scale, selectors)


def _read_json(
    file: Path, document: object, scale: float, chooser: Chooser, name: str | None
) -> Blueprint:
    keys = document.keys() if isinstance(document, dict) else set()
    if ldtk.is_ldtk(document):
        return ldtk.read_project(document, file.parent, name, scale, chooser)
    if keys & {"layers", "tilesets", "orientation"}:
        return maps.read_map(native.checked(document, model.Map), file.parent, scale, chooser)
    if "format" not in keys:
        raise FootfallError("this JSON is not a Footfall level, a Tiled map or an LDtk project")
    return _marked(native.read_level(document), NATIVE)


def _marked(level: Blueprint, form: str) -> Blueprint:
    level.source = Source(form)
    return level
