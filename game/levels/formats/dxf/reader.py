"""Turns a DXF drawing into a level, by the names of its layers."""

import re
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.levels.base import BaseLevel, LoadReport
from footfall.game.levels.formats import geometry
from footfall.game.levels.formats.dxf import layer_shapes
from footfall.game.levels.formats.dxf.entities import DxfDrawing, Stroke, read_entities
from footfall.game.levels.formats.dxf.layer_shapes import LayerShapes, shapes_of
from footfall.game.levels.formats.reading import LoadContext, add_numbered_marker
from footfall.game.levels.formats.wall_selection import Labels, WallSelector, names_a_wall, words_in

_ANNOTATIONS = {"TEXT", "MTEXT", "ATTDEF", "DIMENSION", "LEADER", "MULTILEADER", "POINT"}
_MIN_SIZE, _MAX_SIZE = 2.0, 2000.0  # m across; outside these, a plan's unit is likely wrong

_Layers = dict[str, list[Stroke]]
_Shapes = dict[str, LayerShapes]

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


def level_from_drawing(source: Path | str, context: LoadContext) -> BaseLevel:
    """Take the ground, walls and markers from the layers of a DXF file, or of its text."""
    is_default = context.walls.selectors is None

    def has_bands(layer: str) -> bool:
        is_picked = context.walls.selects(Labels((layer,)))
        return _may_be_wall(layer) if is_default else is_picked

    drawing = read_entities(source, context.given_scale, has_bands)
    floors, walls, others = _classify_layers(drawing, context.walls)
    if is_default:
        _report_doubtful(list(walls), list(others), context)
    floor = _floor(floors, context)
    markers = {layer: _marker_shapes(strokes) for layer, strokes in others.items()}
    level = _build_level(floor, walls, np.concatenate([[], *markers.values()]), context)
    for layer, shapes in markers.items():
        for shape in shapes:
            add_numbered_marker(level, layer, shape)
    _check_size(level, drawing.unit, context)
    _report_unread(drawing, {*floors, *walls}, context)
    taken = {*floors, *walls, *(layer for layer, shapes in markers.items() if len(shapes))}
    layers = dict.fromkeys([*drawing.strokes, *(layer for layer, _ in drawing.unread)])
    unused = tuple(layer for layer in layers if layer not in taken)
    report = LoadReport("DXF", tuple(walls), is_default and bool(walls), unused)
    return context.finish(level, report)


def _classify_layers(drawing: DxfDrawing, selector: WallSelector) -> tuple[_Layers, ...]:
    """The layers of ground, of walls and of the rest. A hidden one counts only if asked for."""
    floors, walls, others = _Layers(), _Layers(), _Layers()
    named = {it for it in drawing.strokes if it not in drawing.hidden and _may_be_wall(it)}
    clear = set(filter(_is_wall, named))
    # Doubtful layers count if no other does, as in the plan of a basement.
    obvious = named if all(map(_is_obstacle, clear)) else clear
    for layer, strokes in drawing.strokes.items():
        if layer in obvious if selector.selectors is None else selector.selects(Labels((layer,))):
            walls[layer] = strokes
        elif layer not in drawing.hidden:
            (floors if _is_ground(layer) else others)[layer] = strokes
    selector.check(found_walls=bool(floors or walls))
    return floors, walls, others


def _report_doubtful(walls: list[str], others: list[str], context: LoadContext) -> None:
    """Warn of layers, taken or left, whose names may mean walls of another floor."""
    doubt = "by name may be no walls of this floor"
    if left := list(filter(_may_be_wall, others)):
        context.warnings.append(
            f"left out layers that {doubt}: {', '.join(map(repr, left))}; "
            f"walls={walls + left!r} (--walls) takes them, and walls={walls!r} does not"
        )
    if taken := [layer for layer in walls if not _is_wall(layer)]:
        context.warnings.append(
            f"for want of others, took layers that {doubt}: {', '.join(map(repr, taken))}; "
            "walls= (--walls) chooses"
        )


def _floor(layers: _Layers, context: LoadContext) -> BaseGeometry | None:
    """The ground that these layers enclose, or None if there is none."""
    areas = []
    for layer, strokes in layers.items():
        drawn = shapes_of(strokes, layer_shapes.polygonize_lines)
        loops = np.concatenate([drawn.loops, drawn.joins])
        area = [*drawn.fills, layer_shapes.area_with_holes(loops)]
        if len(loose := drawn.lines):
            x, y = shapely.get_coordinates(shapely.line_merge(shapely.union_all(loose)))[0]
            message = f"a line on the layer {layer!r} is not closed: it ends at ({x:g}, {y:g}) m"
            if not shapely.area(area).any():
                raise FootfallError(message)
            context.warnings.append(message)
        areas += area
    lines = _lines_on(layers)
    spans = np.array([shapely.LineString(line[:, :2]).convex_hull for line in lines], object)
    geometry.check_one_storey(spans, np.array([(it[:, 2].min(), it[:, 2].max()) for it in lines]))
    floor = shapely.union_all(areas)
    if floor.area:
        context.notes.append(f"took the ground from {', '.join(layers)}")
    return floor if floor.area else None


def _lines_on(layers: _Layers) -> list[Array]:
    return [
        line
        for stroke in chain(*layers.values())
        for line in stroke.lines
        if stroke.clip is None or stroke.clip.intersects(shapely.LineString(line).convex_hull)
    ]


def _marker_shapes(strokes: list[Stroke]) -> Array:
    drawn = shapes_of(strokes, layer_shapes.chain_lines)
    closed = np.concatenate([drawn.loops["shown"], drawn.fills, drawn.joins["shown"]])
    return np.take(closed, layer_shapes.distinct_indices(closed))


def _build_level(
    floor: BaseGeometry | None, layers: _Layers, markers: Array, context: LoadContext
) -> BaseLevel:
    """A level with the walls on `layers`. With no `floor`, it is the rectangle round them."""
    drawn = {}
    for layer, strokes in layers.items():
        join = layer_shapes.polygonize_lines if _is_obstacle(layer) else None
        drawn[layer] = shapes_of(strokes, join, has_bands=True)
    everything = np.concatenate([[], *(each.everything for each in drawn.values())])
    if floor is not None:
        level = geometry.level_from_ground(whole := floor)
    else:
        everything = everything if len(everything) else markers
        whole = shapely.GeometryCollection(list(everything)).envelope
        if not whole.area:
            raise FootfallError(
                f"it has no ground: no layer is named like 'walkable', and the walls enclose "
                f"nothing; {context.walls.choices()}"
            )
        within = markers[~shapely.covers(markers, whole)]  # not the frame of the sheet
        level = geometry.level_with_bounds(shapely.GeometryCollection([whole, *within]).bounds)
        context.notes.append("no layer is named like 'walkable', so all that is not wall is ground")
    geometry.add_walls(level, _wall_shapes(drawn, markers, whole, floor is not None, context))
    if geometry.is_too_small(level.walkable) and not geometry.is_too_small(whole):
        raise FootfallError(
            f"the shapes on {', '.join(map(repr, layers))} cover all its ground; draw the ground "
            "as a closed line on a layer named 'walkable', and only what is solid on those"
        )
    if np.ptp([line[:, 2].min() for line in _lines_on(layers)] or [0]) > geometry.STOREY:
        context.warnings.append("its walls are at several heights, and were all taken")
    return level


def _wall_shapes(
    layers: _Shapes, markers: Array, whole: BaseGeometry, has_ground: bool, context: LoadContext
) -> Array:
    """All that is solid on the wall layers of a plan that covers `whole`."""
    shapes, loops, lines = [], [], []
    for layer, drawn in layers.items():
        shapes += [*drawn.fills, *drawn.bands]
        lines += list(drawn.lines)
        if _is_obstacle(layer):  # which is never a room
            shapes += [*drawn.loops["shown"], *drawn.rings, *drawn.joins["shown"]]
        else:
            loops += list(drawn.loops)
    shapes += list(geometry.thicken_lines(np.array(lines, object)))
    closed, contents = np.array(loops, layer_shapes.LOOP), np.array([*shapes, *markers], object)
    walls, blocks, outlines = layer_shapes.classify_wall_loops(closed, contents, whole, has_ground)
    if thin := len(lines) + len(outlines):
        context.notes.append(f"took open lines, and outlines of rooms, as thin walls: {thin}")
    if len(blocks):
        spot = blocks[0].point_on_surface()
        (context.notes if has_ground else context.warnings).append(
            f"took large empty loops as solid, not as rooms: {len(blocks)}, such as at "
            f"({spot.x:g}, {spot.y:g}) m"
        )
    edgings = (each.edgings for each in layers.values())
    return np.concatenate([np.array(shapes, object), walls, blocks, outlines, *edgings])


def _check_size(level: BaseLevel, unit: str | None, context: LoadContext) -> None:
    """Warn or raise if the level's size suggests that its unit is wrong."""
    size = f"{level.width:g} × {level.height:g} m"
    advice = "scale= (--scale) gives the metres to a unit, such as 1 or 0.001"
    if context.given_scale is not None:
        if geometry.is_too_small(level.walkable):
            context.warnings.append(f"at {size}, it has no room to stand in; {advice}")
        return
    claim = f"it says that it is in {unit}" if unit else "it states no unit, so metres were taken"
    if geometry.is_too_small(level.walkable):
        raise FootfallError(f"{claim}, and at {size} it has no room to stand in; {advice}")
    if _MIN_SIZE <= max(level.width, level.height) <= _MAX_SIZE:
        context.notes.append(claim)
    else:
        context.warnings.append(f"{claim}, which makes it {size}; {advice}")


def _report_unread(drawing: DxfDrawing, structural: set[str], context: LoadContext) -> None:
    harmless: Counter[str] = Counter()
    for (layer, kind), count in drawing.unread.items():
        is_structural = layer in structural or _is_wall(layer) or _is_ground(layer)
        if is_structural and kind not in _ANNOTATIONS and layer not in drawing.hidden:
            context.warnings.append(
                f"left out {count} × {kind} on the layer {layer!r}; explode it into lines"
            )
        else:
            harmless[kind] += count
    if harmless:
        context.notes.append("left out " + ", ".join(f"{n} × {it}" for it, n in harmless.items()))
    for layer in (each for each in drawing.strokes if each in drawing.hidden - structural):
        listed = context.warnings if _is_wall(layer) or _is_ground(layer) else context.notes
        advice = "; walls= (--walls) can take it" if _may_be_wall(layer) else ""
        listed.append(f"left out the layer {layer!r}, which is off or frozen{advice}")


def _is_ground(layer: str) -> bool:
    name = _without_xref(layer)
    return bool(_GROUND.search(name) and not _NOT_GROUND.search(name))


def _is_wall(layer: str) -> bool:
    """Whether it says wall, and not clearly of another floor. Losing a wall is the worse error."""
    name = _without_xref(layer)
    words = words_in(re.sub(r"[&+]", " and ", name))
    is_foundation = _FOUNDATION.search("-".join(words)) and _BESIDES.isdisjoint(words)
    return _says_wall(name) and not (is_foundation or _OTHER_AIA.search("-".join(words)))


def _may_be_wall(layer: str) -> bool:
    """Whether its name says wall at all, even as a foundation's or an external reference's."""
    return _says_wall(_without_xref(layer)) or (_says_wall(layer) and not _is_ground(layer))


def _is_obstacle(layer: str) -> bool:
    """Of a layer of walls: whether every loop on it is solid."""
    return bool(_OBSTACLE.search(_without_xref(layer)))


def _without_xref(layer: str) -> str:
    return layer[prefix.end() :] if (prefix := _XREF.match(layer)) else layer


def _says_wall(name: str) -> bool:
    if _GROUND.search(name):
        return bool(_NOT_GROUND.search(name))
    is_named = names_a_wall(name) or (_WALL.search(name) and not _NOT_WALL.search(name))
    return bool(is_named) and _ANNOTATION_WORDS.isdisjoint(words_in(name))
