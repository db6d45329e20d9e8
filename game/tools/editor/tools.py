"""The editor's tools: what the left mouse button does. A drag edits only when it ends."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import FootfallError
from footfall.game.tools.editor import parts
from footfall.game.tools.editor.document import Document
from footfall.game.tools.editor.parts import Kind, Part
from footfall.game.tools.viewer.drawing.camera import Camera
from footfall.systems.arguments import as_pair
from footfall.systems.navigation.graphs.model import GraphKind

SNAP_STEP = 0.25  # m
TURN_STEP = 15.0  # degrees
_REACH = 8  # pixels by which a click may miss
_HANDLE_GAP = 26  # pixels between a shape and the handle that turns it
_OUTLINE = "Drag a box, or click each corner"
_HINTS = {
    "Select": "Drag to move. Drag the handle, or press Q or E, to rotate. Enter edits properties.",
    "Walls": f"{_OUTLINE} and press Enter. A right click deletes.",
    "Waypoints": "Click to paint a waypoint. Drag one to move it. A right click deletes.",
    "Rooms": f"{_OUTLINE} and press Enter. A right click deletes.",
    "Test path": "Drag from a start to a goal. G changes the graph. A click clears the path.",
    "Doors": f"{_OUTLINE}. Enter then sets its name, its key and if it is open.",
    "Markers": "Click for a point, or drag a box for an area. Enter then names it.",
    "Terrain": f"{_OUTLINE}. Enter then sets its name, speed and cost.",
    "Links": "Drag from its start to its end. "
    "Enter then sets its cost, its key and if it is one way.",
}
_POLYGON_HINT = "Enter finishes the polygon. Backspace takes a corner back. Esc abandons it."


class DragResult(NamedTuple):
    """What ending a drag here would give, as a shape and in words, and the call that does it."""

    shape: BaseGeometry | None
    words: str
    commit: Callable[[], object]


Drag: TypeAlias = Callable[[complex], DragResult]  # given where the pointer is now


@dataclass
class EditorState:
    """What the tools share: the document, the selection, the test path and snapping."""

    document: Document
    camera: Camera
    selected: Part | None = None
    test_path: tuple[complex, complex] | None = None
    snaps: bool = True

    @property
    def reach(self) -> float:
        """How near counts as a hit, in metres."""
        return _REACH / self.camera.zoom

    def part_at(self, point: complex, kinds: tuple[Kind, ...]) -> Part | None:
        return parts.part_at(self.document.level, point, self.reach, kinds)

    def snapped(self, point: complex) -> complex:
        steps = complex(round(point.real / SNAP_STEP), round(point.imag / SNAP_STEP))
        return steps * SNAP_STEP if self.snaps else point

    def delete(self, part: Part | None) -> None:
        if part is not None:
            self.document.delete(part)
            self.selected = None  # the parts after it have new numbers

    def drag_part(self, part: Part, start: complex, at: complex) -> DragResult:
        offset = self.snapped(at - start)
        shape = parts.moved(self.document.shape_of(part), offset)
        words = f"Move by {offset.real:.2f}, {offset.imag:.2f} m"
        return DragResult(shape, words, lambda: self.document.move(part, offset))

    def drag_rotation(self, part: Part, start: complex, at: complex) -> DragResult:
        centre = parts.centre_of(self.document.shape_of(part))
        angle = math.degrees(cmath.phase((at - centre) * (start - centre).conjugate()))
        angle = round(angle / TURN_STEP) * TURN_STEP if self.snaps else angle
        shape, words = parts.turned(self.document.shape_of(part), angle), f"Rotate by {angle:.1f}°"
        return DragResult(shape, words, lambda: self.document.rotate(part, angle))

    def drag_new(self, kind: Kind, start: complex, at: complex) -> DragResult:
        """A new link from `start` to `at`, or for any other kind, a box between them."""
        a, b = self.snapped(start), self.snapped(at)
        shape: BaseGeometry = shapely.box(a.real, a.imag, b.real, b.imag)
        words = f"{abs((b - a).real):.2f} × {abs((b - a).imag):.2f} m"
        if kind == Kind.LINK:
            shape, words = shapely.LineString([as_pair(a), as_pair(b)]), f"{abs(b - a):.2f} m"
        return DragResult(shape, words, lambda: self._add_dragged(kind, shape))

    def drag_test_path(self, start: complex, at: complex) -> DragResult:
        """Set the test path at once. It is no part of the document, so it can follow the mouse."""
        # Zoomed far out, the pointer can be beyond what a path query accepts.
        ends = np.clip([as_pair(start), as_pair(at)], -MAX_COORDINATE, MAX_COORDINATE)
        self.test_path = complex(*ends[0]), complex(*ends[1])
        return DragResult(None, "", lambda: None)

    def _add_dragged(self, kind: Kind, shape: BaseGeometry) -> None:
        if kind == Kind.LINK and not shape.length:
            raise FootfallError("the link has no length; drag from its start to its end")
        if kind != Kind.LINK and not shape.area:
            raise FootfallError(f"the {kind} has no area; drag from corner to opposite corner")
        self.selected = self.document.add(kind, shape)


@dataclass
class Tool:
    """A tool that selects parts of some kinds with a click, and adds one with a drag."""

    state: EditorState
    name: str
    kinds: tuple[Kind, ...]  # what a right click deletes
    graph: GraphKind | None = None  # the one that is made from what this tool paints
    corners: list[complex] = field(default_factory=list)  # of an unfinished polygon

    @property
    def hint(self) -> str:
        return _POLYGON_HINT if self.corners else _HINTS[self.name]

    def click(self, at: complex) -> None:
        self.state.selected = self.state.part_at(at, self.kinds)

    def grab(self, at: complex) -> Drag | None:
        """The drag that starts here. With none, the view pans."""
        return None if self.corners else partial(self.state.drag_new, self.kinds[0], at)

    def finish_polygon(self) -> None:
        outline = [as_pair(corner) for corner in self.corners]
        self.state.selected = self.state.document.add(self.kinds[0], outline)
        self.corners = []  # not before: a refused shape stays, to be corrected

    def handle(self) -> complex | None:
        """Where to grab the selection to turn it."""
        return None

    def _grab_part(self, at: complex) -> Drag | None:
        if (part := self.state.part_at(at, self.kinds)) is None:
            return None
        self.state.selected = part
        return partial(self.state.drag_part, part, at)


class _SelectTool(Tool):
    """Moves and rotates any part."""

    def click(self, at: complex) -> None:
        if not self._is_on_handle(at):
            super().click(at)

    def grab(self, at: complex) -> Drag | None:
        if self.state.selected is not None and self._is_on_handle(at):
            return partial(self.state.drag_rotation, self.state.selected, at)
        return self._grab_part(at)

    def handle(self) -> complex | None:
        part, camera = self.state.selected, self.state.camera
        if part is None or not (shape := self.state.document.shape_of(part)).length:
            return None
        gap = _HANDLE_GAP / camera.zoom
        # A shape that reaches the top of the view would put its handle under the toolbar.
        return complex(shape.centroid.x, min(shape.bounds[3] + gap, camera.box[3] - 2 * gap))

    def _is_on_handle(self, at: complex) -> bool:
        handle = self.handle()
        return handle is not None and abs(at - handle) <= self.state.reach


class _PolygonTool(Tool):
    """Adds a corner with each click, until one lands on the first."""

    def click(self, at: complex) -> None:
        corner, corners = self.state.snapped(at), self.corners
        if len(corners) > 2 and (corner == corners[0] or abs(at - corners[0]) <= self.state.reach):
            self.finish_polygon()
        elif corner not in corners[-1:]:
            corners.append(corner)
            self.state.selected = None


class _PointTool(Tool):
    """Adds a point with a click, and moves one with a drag. A marker may be a box instead."""

    def click(self, at: complex) -> None:
        state, spot = self.state, self.state.snapped(at)
        state.selected = self._point_at(at) or self._point_at(spot)
        if state.selected is None:
            state.selected = state.document.add(self.kinds[0], shapely.Point(as_pair(spot)))

    def grab(self, at: complex) -> Drag | None:
        is_box = Kind.MARKER in self.kinds and not self._point_at(at)
        return super().grab(at) if is_box else self._grab_part(at)

    def _point_at(self, at: complex) -> Part | None:
        part = self.state.part_at(at, self.kinds)
        return None if part and self.state.document.shape_of(part).area else part


class _TestPathTool(Tool):
    """Sets the test path with a drag, and clears it with a click."""

    def click(self, at: complex) -> None:
        self.state.test_path = None

    def grab(self, at: complex) -> Drag:
        return partial(self.state.drag_test_path, at)


def make_tools(state: EditorState) -> list[Tool]:
    """The tools, in the toolbar's order."""
    return [
        _SelectTool(state, "Select", tuple(Kind)),
        _PolygonTool(state, "Walls", (Kind.WALL,)),
        _PointTool(state, "Waypoints", (Kind.WAYPOINT,), GraphKind.WAYPOINTS),
        _PolygonTool(state, "Rooms", (Kind.ROOM,), GraphKind.ROOMS),
        _TestPathTool(state, "Test path", ()),
        _PolygonTool(state, "Doors", (Kind.DOOR,)),
        _PointTool(state, "Markers", (Kind.MARKER,)),
        _PolygonTool(state, "Terrain", (Kind.TERRAIN,)),
        Tool(state, "Links", (Kind.LINK,)),
    ]
