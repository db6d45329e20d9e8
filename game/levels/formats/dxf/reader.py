"""Turns a DXF drawing into a level, by the names of its layers."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.errors import FootfallError
from footfall.components.records import Array
from footfall.game.levels.base import Blueprint
from footfall.game.levels.formats import geometry
from footfall.game.levels.formats.dxf import layer_names, layer_shapes
from footfall.game.levels.formats.dxf.entities import Drawing, Stroke, drawing_in
from footfall.game.levels.formats.dxf.layer_shapes import Figures, figures_of
from footfall.game.levels.formats.reading import Remarks, unused_name
from footfall.game.levels.formats.wall_selection import Chooser, Labels

_START = r"(?:\s*999[ \t]*[\r\n]+[^\r\n]*)*\s*0[ \t]*[\r\n]+SECTION"
SIGNATURE = re.compile(
    rb"AutoCAD Binary DXF|(?! *[\r\n])(?![^\n]*\r[^\n])" + _START.encode() + rb"[\r\n]"
)
LOOKS_LIKE_DXF = re.compile(_START, re.IGNORECASE)  # saved again by a text editor
_LETTERING = {"TEXT", "MTEXT", "ATTDEF", "DIMENSION", "LEADER", "MULTILEADER", "POINT"}
_CRAMPED, _VAST = 2.0, 2000.0  # m; a plan's unit is likely wrong if it is not between these across

_Layers = dict[str, list[Stroke]]


def read_drawing(source: Path | str, scale: float | None, chooser: Chooser) -> Blueprint:
    def may_be_wall(layer: str) -> bool:
        is_picked = chooser.picks(Labels((layer,)))
        return layer_names.may_be_wall(layer) if chooser.selectors is None else is_picked

    drawing, remarks = drawing_in(source, scale, may_be_wall), Remarks()
    floors, walls, others = _sorted_layers(drawing, chooser)
    if chooser.selectors is None:
        _report_doubtful(list(walls), list(others), remarks)
    floor = _floor(floors, remarks)
    marks = {layer: _marks(strokes) for layer, strokes in others.items()}
    level = _walled(floor, walls, np.concatenate([[], *marks.values()]), chooser, remarks)
    for layer, shapes in marks.items():
        for shape in shapes:
            level.add_marker(unused_name(layer, level.markers, len(level.markers)), shape)
    _check_size(level, drawing.unit, scale, remarks)
    _report_unread(drawing, {*floors, *walls}, remarks)
    taken = {*floors, *walls, *(layer for layer, shapes in marks.items() if len(shapes))}
    layers = dict.fromkeys([*drawing.strokes, *(layer for layer, _ in drawing.unread)])
    level.source = remarks.source(
        "DXF",
        walls,
        guessed=chooser.selectors is None and bool(walls),
        left_out=(layer for layer in layers if layer not in taken),
    )
    return level


def _sorted_layers(drawing: Drawing, chooser: Chooser) -> tuple[_Layers, _Layers, _Layers]:
    """Ground, walls and the rest. A hidden layer counts only if it is asked for."""
    floors: _Layers = {}
    walls: _Layers = {}
    others: _Layers = {}
    obvious = set(layer_names.walls_among(it for it in drawing.strokes if it not in drawing.hidden))
    for layer, strokes in drawing.strokes.items():
        if layer in obvious if chooser.selectors is None else chooser.picks(Labels((layer,))):
            walls[layer] = strokes
        elif layer not in drawing.hidden:
            (floors if layer_names.is_ground(layer) else others)[layer] = strokes
    chooser.check(found_walls=bool(floors or walls))
    return floors, walls, others


def _report_doubtful(walls: list[str], others: list[str], remarks: Remarks) -> None:
    doubt = "by name may be no walls of this floor"
    if left := list(filter(layer_names.may_be_wall, others)):
        remarks.warnings.append(
            f"left out layers that {doubt}: {', '.join(map(repr, left))}; "
            f"walls={walls + left!r} (--walls) takes them, and walls={walls!r} does not"
        )
    if taken := [layer for layer in walls if not layer_names.is_wall(layer)]:
        remarks.warnings.append(
            f"for want of others, took layers that {doubt}: {', '.join(map(repr, taken))}; "
            "walls= (--walls) chooses"
        )


def _is_structural(layer: str) -> bool:
    return layer_names.is_wall(layer) or layer_names.is_ground(layer)


def _floor(layers: _Layers, remarks: Remarks) -> BaseGeometry | None:
    areas = []
    for layer, strokes in layers.items():
        drawn = figures_of(strokes, layer_shapes.joined)
        area = [
            *drawn.fills,
            layer_shapes.alternating(layer_shapes.all_of([drawn.loops, drawn.joins])),
        ]
        if len(loose := drawn.lines):
            x, y = shapely.get_coordinates(shapely.line_merge(shapely.union_all(loose)))[0]
            complaint = f"a line on the layer {layer!r} is not closed: it ends at ({x:g}, {y:g}) m"
            if not shapely.area(area).any():
                raise FootfallError(complaint)
            remarks.warnings.append(complaint)
        areas += area
    _check_storeys(layers)
    floor = shapely.union_all(areas)
    if floor.area:
        remarks.notes.append(f"took the ground from {', '.join(layers)}")
    return floor if floor.area else None


def _check_storeys(layers: _Layers) -> None:
    lines = _lines_on(layers)
    spans = [shapely.LineString(line[:, :2]).convex_hull for line in lines]
    heights = [(line[:, 2].min(), line[:, 2].max()) for line in lines]
    geometry.check_one_storey(np.array(spans, object), np.array(heights))


def _lines_on(layers: _Layers) -> list[Array]:
    return [
        line
        for strokes in layers.values()
        for stroke in strokes
        for line in stroke.lines
        if stroke.clip is None or stroke.clip.intersects(shapely.LineString(line).convex_hull)
    ]


def _marks(strokes: list[Stroke]) -> Array:
    drawn = figures_of(strokes, layer_shapes.chained)
    closed = np.concatenate([drawn.loops.shown, drawn.fills, drawn.joins.shown])
    return np.take(closed, layer_shapes.distinct(closed))


def _walled(
    floor: BaseGeometry | None, layers: _Layers, marks: Array, chooser: Chooser, remarks: Remarks
) -> Blueprint:
    drawn = {
        layer: figures_of(
            strokes, layer_shapes.joined if layer_names.is_obstacle(layer) else None, has_bands=True
        )
        for layer, strokes in layers.items()
    }
    everything = np.concatenate([[], *(each.everything for each in drawn.values())])
    if floor is not None:
        level = geometry.level_round(whole := floor)
    else:
        everything = everything if len(everything) else marks
        whole = shapely.GeometryCollection(list(everything)).envelope
        if not whole.area:
            raise FootfallError(
                f"it has no ground: no layer is named like 'walkable', and the walls enclose "
                f"nothing; {chooser.choices()}"
            )
        within = marks[~shapely.covers(marks, whole)]  # not the frame of the sheet
        level = geometry.level_within(shapely.GeometryCollection([whole, *within]).bounds)
        remarks.notes.append("no layer is named like 'walkable', so all that is not wall is ground")
    geometry.add_walls(level, _wall_shapes(drawn, marks, whole, floor is not None, remarks))
    if geometry.is_too_small(level.walkable) and not geometry.is_too_small(whole):
        raise FootfallError(
            f"the shapes on {', '.join(map(repr, layers))} cover all its ground; draw the ground "
            "as a closed line on a layer named 'walkable', and only what is solid on those"
        )
    if np.ptp([line[:, 2].min() for line in _lines_on(layers)] or [0]) > geometry.STOREY:
        remarks.warnings.append("its walls are at several heights, and were all taken")
    return level


def _wall_shapes(
    layers: dict[str, Figures],
    marks: Array,
    whole: BaseGeometry,
    has_ground: bool,
    remarks: Remarks,
) -> Array:
    shapes, loops, lines = [], [], []
    for layer, drawn in layers.items():
        shapes += [*drawn.fills, *drawn.bands]
        lines += list(drawn.lines)
        if layer_names.is_obstacle(layer):  # which is never a room
            shapes += [*drawn.loops.shown, *drawn.rings, *drawn.joins.shown]
        else:
            loops.append(drawn.loops)
    shapes += list(geometry.thickened(np.array(lines, object)))
    contents = np.array([*shapes, *marks], object)
    built = layer_shapes.masonry_of(layer_shapes.all_of(loops), contents, whole, has_ground)
    if thin := len(lines) + len(built.outlines):
        remarks.notes.append(f"took open lines, and outlines of rooms, as thin walls: {thin}")
    if len(built.blocks):
        spot = built.blocks[0].point_on_surface()
        (remarks.notes if has_ground else remarks.warnings).append(
            f"took large empty loops as solid, not as rooms: {len(built.blocks)}, such as at "
            f"({spot.x:g}, {spot.y:g}) m"
        )
    return np.concatenate(
        [np.array(shapes, object), *built, *(it.edgings for it in layers.values())]
    )


def _check_size(level: Blueprint, unit: str | None, scale: float | None, remarks: Remarks) -> None:
    size = f"{level.width:g} × {level.height:g} m"
    way_out = "scale= (--scale) gives the metres to a unit, such as 1 or 0.001"
    if scale is not None:
        if geometry.is_too_small(level.walkable):
            remarks.warnings.append(f"at {size}, it has no room to stand in; {way_out}")
        return
    claim = f"it says that it is in {unit}" if unit else "it states no unit, so metres were taken"
    if geometry.is_too_small(level.walkable):
        raise FootfallError(f"{claim}, and at {size} it has no room to stand in; {way_out}")
    if _CRAMPED <= max(level.width, level.height) <= _VAST:
        remarks.notes.append(claim)
    else:
        remarks.warnings.append(f"{claim}, which makes it {size}; {way_out}")


def _report_unread(drawing: Drawing, structural: set[str], remarks: Remarks) -> None:
    harmless: Counter[str] = Counter()
    for (layer, kind), count in drawing.unread.items():
        is_structural = layer in structural or _is_structural(layer)
        if is_structural and kind not in _LETTERING and layer not in drawing.hidden:
            remarks.warnings.append(
                f"left out {count} × {kind} on the layer {layer!r}; explode it into lines"
            )
        else:
            harmless[kind] += count
    if harmless:
        remarks.notes.append("left out " + ", ".join(f"{n} × {it}" for it, n in harmless.items()))
    hidden = [layer for layer in drawing.strokes if layer in drawing.hidden - structural]
    for layer in hidden:
        listed = remarks.warnings if _is_structural(layer) else remarks.notes
        way_out = "; walls= (--walls) can take it" if layer_names.may_be_wall(layer) else ""
        listed.append(f"left out the layer {layer!r}, which is off or frozen{way_out}")
