"""What a layer's name says is on it."""

import re

from footfall.game.levels.formats.selection import is_obvious, words_in

_XREF = re.compile(r".*(\$\d+\$|\|)")  # the name of the drawing that a layer came from
_GROUND = re.compile(r"walkable", re.IGNORECASE)
_NOT_GROUND = re.compile(r"(\b|_)(un|non?|not)[\W_]*walkable", re.IGNORECASE)
_WALL = re.compile(r"wall(?!paper|et|ow)|obstacle", re.IGNORECASE)
_NOT_WALL = re.compile(r"(\b|_)(non?|not|without)[\W_]*(wall|obstacle)", re.IGNORECASE)
_OBSTACLE = re.compile(r"obstacle|walkable", re.IGNORECASE)
_LETTERED = {"text", "anno", "dim", "dims", "iden", "tag", "tags", "label", "labels"}

# The AIA scheme: a discipline, groups such as WALL and HEAD, and perhaps a letter for the status.
_AIA = re.compile(r"(?P<discipline>[A-Z]{1,2})[-_ ]+(?P<fields>.+)")
_NOT_ON_THE_FLOOR = re.compile(
    # Beneath it
    r"FNDN?|FDN|FOUND(ATIONS?)?|FTNG|FTGS?|FOOT(ERS?|INGS?)?|STEM(WALLS?)?|FROST|PILES?|GRBM"
    r"|BELOW|BELW|BLOW|BLW"
    # Above it
    r"|HEAD(ERS?)?|HDR|LINTELS?|LNTL|OVHD|OVERHEAD|ABOVE?|ABV|CLNG|CEILING|SOFF(ITS?)?|ROOF"
    # Not built, or not there
    r"|DEMO(LISH(ED)?|LITION)?|FUTR|FUTURE|OPNG|OPENINGS?|DOORS?"
    # Other views, and drafting aids
    r"|ELEV|SECT|DETL|CNTR|CENT(ER|RE)(LINES?)?|GRID|HID[DN]|HIDDEN|HDLN|NPLT|NOTES?|SYMB|KEYN"
    # Fixed to a wall, or within it
    r"|LITE|POWR|HVAC|COMM|DATA|ALRM|SPRN|FIXT|FURN|EQPM|CASE|SIGN|RBAR|REBAR"
)
_OTHER_DISCIPLINES = {"AD", "CD", "ID", "LD", "SD", "SB"}  # demolition, and substructure
_OTHER_STATUSES = {"D", "F"}  # to be demolished, and future work


def is_ground(layer: str) -> bool:
    name = _own(layer)
    return bool(_GROUND.search(name) and not _NOT_GROUND.search(name))


def is_wall(layer: str) -> bool:
    name = _own(layer)
    if _GROUND.search(name):
        return not is_ground(layer)
    is_named = is_obvious(name) or (_WALL.search(name) and not _NOT_WALL.search(name))
    return bool(is_named) and _LETTERED.isdisjoint(words_in(name)) and not _is_elsewhere(name)


def is_obstacle(layer: str) -> bool:
    """Of a layer of walls: whether every loop on it is solid."""
    return bool(_OBSTACLE.search(_own(layer)))


def _own(layer: str) -> str:
    return layer[prefix.end() :] if (prefix := _XREF.match(layer)) else layer


def _is_elsewhere(name: str) -> bool:
    """Whether an AIA name is of something that does not stand on this floor, as footings do not."""
    if not (parts := _AIA.fullmatch(name.upper())):
        return False
    fields = re.findall(r"[A-Z]+", parts["fields"])
    return (
        parts["discipline"] in _OTHER_DISCIPLINES
        or not _OTHER_STATUSES.isdisjoint(fields[-1:])
        or any(map(_NOT_ON_THE_FLOOR.fullmatch, fields))
    )
