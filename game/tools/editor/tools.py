"""The editor's tools: what the left mouse button does. A drag edits only when it ends."""

import cmath
import math
from dataclasses import dataclass
from typing import Protocol

import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import FootfallError
from footfall.game.arguments import as_pair
from footfall.game.tools.editor import parts
from footfall.game.tools.editor.document import Document
from footfall.game.tools.editor.parts import Kind, Part
from footfall.game.tools.viewer.drawing.camera import Camera

SNAP_STEP = 0.25  # m
TURN_STEP = 15.0  # degrees
_REACH = 8  # pixels by which a click may miss
POLYGON_HINT = "Enter finishes the polygon. Backspace takes a corner back. Esc abandons it."
_HANDLE_GAP = 26  # pixels between a shape and the handle that turns it


@dataclass
class EditorState:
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
        if not self.snaps:
            return point
        return complex(round(point.real / SNAP_STEP), round(point.imag / SNAP_STEP)) * SNAP_STEP

    def snapped_angle(self, degrees: float) -> float:
        return round(degrees / TURN_STEP) * TURN_STEP if self.snaps else degrees

    def delete(self, part: Part | None) -> None:
        if part is not None:
            self.document.delete(part)
            self.selected = None  # the parts after it have new numbers


class Drag(Protocol):
    def preview(self, at: complex) -> tuple[BaseGeometry | None, str]:
        """What letting go here would give, as a shape and in words."""

    def drop(self, at: complex) -> None: ...


@dataclass
class _Moving:
    state: EditorState
    part: Part
    start: complex

    def preview(self, at: complex) -> tuple[BaseGeometry, str]:
        offset = self.state.snapped(at - self.start)
        shape = parts.shape_of(self.state.document.level, self.part)
        return parts.moved(shape, offset), f"Move by {offset.real:.2f}, {offset.imag:.2f} m"

    def drop(self, at: complex) -> None:
        self.state.document.move(self.part, self.state.snapped(at - self.start))


@dataclass
class _Turning:
    state: EditorState
    part: Part
    start: complex

    def preview(self, at: complex) -> tuple[BaseGeometry, str]:
        shape, degrees = parts.shape_of(self.state.document.level, self.part), self._angle(at)
        return parts.turned(shape, degrees), f"Rotate by {degrees:.1f}°"

    def drop(self, at: complex) -> None:
        self.state.document.rotate(self.part, self._angle(at))

    def _angle(self, at: complex) -> float:
        centre = parts.centre_of(parts.shape_of(self.state.document.level, self.part))
        turn = cmath.phase((at - centre) * (self.start - centre).conjugate())
        return self.state.snapped_angle(math.degrees(turn))


@dataclass
class _Boxing:
    state: EditorState
    kind: Kind
    start: complex

    def preview(self, at: complex) -> tuple[shapely.Polygon, str]:
        a, b = self.state.snapped(self.start), self.state.snapped(at)
        box = shapely.box(a.real, a.imag, b.real, b.imag)
        return box, f"{abs((b - a).real):.2f} × {abs((b - a).imag):.2f} m"

    def drop(self, at: complex) -> None:
        box = self.preview(at)[0]
        if not box.area:
            raise FootfallError(f"the {self.kind} has no area; drag from corner to opposite corner")
        self.state.selected = self.state.document.add(self.kind, box)


@dataclass
class _Linking:
    state: EditorState
    start: complex

    def preview(self, at: complex) -> tuple[shapely.LineString, str]:
        a, b = self.state.snapped(self.start), self.state.snapped(at)
        return shapely.LineString([as_pair(a), as_pair(b)]), f"{abs(b - a):.2f} m"

    def drop(self, at: complex) -> None:
        if not (line := self.preview(at)[0]).length:
            raise FootfallError("the link has no length; drag from its start to its end")
        self.state.selected = self.state.document.add(Kind.LINK, line)


@dataclass
class _Routing:
    state: EditorState
    start: complex

    def preview(self, at: complex) -> tuple[None, str]:
        self.drop(at)  # a test path is no part of the document, so it can follow the mouse
        return None, ""

    def drop(self, at: complex) -> None:
        self.state.test_path = _in_range(self.start), _in_range(at)


def _in_range(point: complex) -> complex:
    """Zoomed far out, the pointer can be beyond what a path query accepts."""
    x, y = (min(max(value, -MAX_COORDINATE), MAX_COORDINATE) for value in as_pair(point))
    return complex(x, y)


class Tool:
    name = ""
    hint = ""
    kinds: tuple[Kind, ...] = ()  # what a right click deletes
    graph = ""  # the kind of graph that is made from what this tool paints

    def __init__(self, state: EditorState) -> None:
        self.state = state
        self.corners: list[complex] = []  # of an unfinished polygon

    def click(self, at: complex) -> None:
        """A press and release with no drag between."""

    def grab(self, at: complex) -> Drag | None:
        """The drag that starts here. With none, the view pans."""
        return None

    def finish(self) -> None:
        """Enter was pressed."""

    def handle(self) -> complex | None:
        """Where to grab the selection to turn it."""
        return None

    def _move_from(self, at: complex) -> Drag | None:
        part = self.state.part_at(at, self.kinds)
        if part is None:
            return None
        self.state.selected = part
        return _Moving(self.state, part, at)


class Select(Tool):
    name = "Select"
    hint = "Drag to move. Drag the handle, or press Q or E, to rotate. Enter edits properties."
    kinds = tuple(Kind)

    def click(self, at: complex) -> None:
        if not self._is_on_handle(at):
            self.state.selected = self.state.part_at(at, self.kinds)

    def grab(self, at: complex) -> Drag | None:
        if self.state.selected is not None and self._is_on_handle(at):
            return _Turning(self.state, self.state.selected, at)
        return self._move_from(at)

    def handle(self) -> complex | None:
        part = self.state.selected
        if part is None or not parts.shape_of(self.state.document.level, part).length:
            return None
        shape, gap = parts.shape_of(self.state.document.level, part), _HANDLE_GAP
        centre, camera = parts.centre_of(shape), self.state.camera
        above = complex(centre.real, shape.bounds[3] + gap / camera.zoom)
        # A shape that reaches the top of the view would put its handle under the toolbar.
        return complex(above.real, min(above.imag, camera.box[3] - 2 * gap / camera.zoom))

    def _is_on_handle(self, at: complex) -> bool:
        handle = self.handle()
        return handle is not None and abs(at - handle) <= self.state.reach


class _Outline(Tool):
    hint = "Drag a box, or click each corner and press Enter. A right click deletes."

    def click(self, at: complex) -> None:
        corner = self.state.snapped(at)
        is_closing = len(self.corners) > 2 and (
            corner == self.corners[0] or abs(at - self.corners[0]) <= self.state.reach
        )
        if is_closing:
            self.finish()
        elif corner not in self.corners[-1:]:
            self.corners.append(corner)
            self.state.selected = None

    def grab(self, at: complex) -> Drag | None:
        return None if self.corners else _Boxing(self.state, self.kinds[0], at)

    def finish(self) -> None:
        if self.corners:
            outline = [as_pair(corner) for corner in self.corners]
            self.state.selected = self.state.document.add(self.kinds[0], outline)
            self.corners = []  # not before: a refused shape stays, to be mended


class Walls(_Outline):
    name = "Walls"
    kinds = (Kind.WALL,)


class Rooms(_Outline):
    name = "Rooms"
    kinds = (Kind.ROOM,)
    graph = "rooms"


class Doors(_Outline):
    name = "Doors"
    hint = "Drag a box, or click each corner. Enter then sets its name, its key and if it is open."
    kinds = (Kind.DOOR,)


class Ground(_Outline):
    name = "Terrain"
    hint = "Drag a box, or click each corner. Enter then sets its name, speed and cost."
    kinds = (Kind.TERRAIN,)


class _Pin(Tool):
    def click(self, at: complex) -> None:
        state, spot = self.state, self.state.snapped(at)
        state.selected = self._pin_at(at) or self._pin_at(spot)
        if state.selected is None:
            state.selected = state.document.add(self.kinds[0], shapely.Point(as_pair(spot)))

    def _pin_at(self, at: complex) -> Part | None:
        part = self.state.part_at(at, self.kinds)
        return None if part and parts.shape_of(self.state.document.level, part).area else part


class Waypoints(_Pin):
    name = "Waypoints"
    hint = "Click to paint a waypoint. Drag one to move it. A right click deletes."
    kinds = (Kind.WAYPOINT,)
    graph = "waypoints"

    def grab(self, at: complex) -> Drag | None:
        return self._move_from(at)


class Markers(_Pin):
    name = "Markers"
    hint = "Click for a point, or drag a box for an area. Enter then names it."
    kinds = (Kind.MARKER,)

    def grab(self, at: complex) -> Drag | None:
        return self._move_from(at) if self._pin_at(at) else _Boxing(self.state, Kind.MARKER, at)


class Links(Tool):
    name = "Links"
    hint = "Drag from its start to its end. Enter then sets its cost, its key and if it is one way."
    kinds = (Kind.LINK,)

    def click(self, at: complex) -> None:
        self.state.selected = self.state.part_at(at, self.kinds)

    def grab(self, at: complex) -> Drag:
        return _Linking(self.state, at)


class Route(Tool):
    name = "Test path"
    hint = "Drag from a start to a goal. G changes the graph. A click clears the path."

    def click(self, at: complex) -> None:
        self.state.test_path = None

    def grab(self, at: complex) -> Drag:
        return _Routing(self.state, at)


TOOLS = Select, Walls, Waypoints, Rooms, Route, Doors, Markers, Ground, Links
