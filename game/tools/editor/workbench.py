"""The state that the tools share."""

from dataclasses import dataclass

from footfall.game.tools.editor import parts
from footfall.game.tools.editor.document import Document
from footfall.game.tools.editor.parts import Kind, Part
from footfall.game.tools.viewer.drawing.camera import Camera

SNAP_STEP = 0.25  # m
TURN_STEP = 15.0  # degrees
_REACH = 8  # pixels by which a click may miss


@dataclass
class Workbench:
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
