"""What a layer's name says is on it."""

import re
from collections.abc import Iterable

from footfall.game.levels.formats.wall_selection import names_a_wall, words_in

_XREF = re.compile(r".*(\$\d+\$|\|)")  # the name of the drawing that a layer came from
_GROUND = re.compile(r"walkable", re.IGNORECASE)
_NOT_GROUND = re.compile(r"(\b|_)(un|non?|not)[\W_]*walkable", re.IGNORECASE)
_WALL = re.compile(r"wall(?!paper|et|ow)|obstacle", re.IGNORECASE)
_NOT_WALL = re.compile(r"(\b|_)(non?|not|without)[\W_]*(wall|obstacle)", re.IGNORECASE)
_OBSTACLE = re.compile(r"obstacle|walkable", re.IGNORECASE)
_ANNOTATION_WORDS = {"text", "anno", "dim", "dims", "iden", "tag", "tags", "label", "labels"}

# These two are of a name's words, in lower case and joined by hyphens.
_FOUNDATION = re.compile(
    r"\b(fndn|ftng|grbm|(fdn|fnd|foundations?|footings?|grade-?beams?)(wall|\b)|stem-?wall)"
    r"|wall(fndn|ftng|-stem$)"
)
# The AIA scheme: a discipline, a major group, minor groups, and perhaps a letter for the status.
_OTHER_AIA = re.compile(
    r"^(ad|sb)-wall\b"  # demolition, and substructure
    r"|\b[a-z]-(demo|roof|clng|elev|sect|detl|lite|powr|hvac)-wall\b"
    r"|\b[a-z]-wall(-full|-prht)?-(demo|futr|head|ovhd|above|below|opng|cntr)(-[a-z])?$"
    r"|\b[a-z]-wall-(full|prht)-d$"
)
_BESIDES = {"and", "with", "above", "over", "on"}  # as in `Walls above foundation`


def is_ground(layer: str) -> bool:
    name = _without_xref(layer)
    return bool(_GROUND.search(name) and not _NOT_GROUND.search(name))


def is_wall(layer: str) -> bool:
    name = _without_xref(layer)
    return _says_wall(name) and not _is_not_this_floor(name)


def may_be_wall(layer: str) -> bool:
    """Whether its name says wall at all, even as a foundation's or an external reference's."""
    return _says_wall(_without_xref(layer)) or (_says_wall(layer) and not is_ground(layer))


def walls_among(layers: Iterable[str]) -> list[str]:
    """The layers of walls. Doubtful ones count if no other does, as in the plan of a basement."""
    named = list(filter(may_be_wall, layers))
    clear = list(filter(is_wall, named))
    return named if all(map(is_obstacle, clear)) else clear


def is_obstacle(layer: str) -> bool:
    """Of a layer of walls: whether every loop on it is solid."""
    return bool(_OBSTACLE.search(_without_xref(layer)))


def _without_xref(layer: str) -> str:
    return layer[prefix.end() :] if (prefix := _XREF.match(layer)) else layer


def _says_wall(name: str) -> bool:
    if _GROUND.search(name):
        return bool(_NOT_GROUND.search(name))
    is_named = names_a_wall(name) or (_WALL.search(name) and not _NOT_WALL.search(name))
    return bool(is_named) and _ANNOTATION_WORDS.isdisjoint(words_in(name))


def _is_not_this_floor(name: str) -> bool:
    """Whether it clearly does not stand on this floor. To lose a real wall is the worse error."""
    words = words_in(re.sub(r"[&+]", " and ", name))
    joined = "-".join(words)
    is_foundation = _FOUNDATION.search(joined) and _BESIDES.isdisjoint(words)
    return bool(is_foundation or _OTHER_AIA.search(joined))
