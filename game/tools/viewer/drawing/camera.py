"""Which part of the world is on screen. Pixels count from the bottom left."""

from dataclasses import dataclass

from footfall.systems.spatial.cell_grid import Box

_ZOOM_LIMITS = 1e-6, 1e4  # pixels to a metre


@dataclass
class Camera:
    """A screen's size in pixels, and the centre and scale of the world on it."""

    width: int
    height: int
    centre: complex = 0j
    zoom: float = 1.0  # pixels to a metre

    def fit(self, box: Box, margin: float = 12.0, below: float = 0.0, above: float = 0.0) -> None:
        """Show all of `box`, leaving so many pixels free below and above it."""
        left, bottom, right, top = box
        across = max(self.width - 2 * margin, 1)
        up = max(self.height - 2 * margin - below - above, 1)
        self.zoom = min(across / (right - left), up / (top - bottom))
        self.centre = complex(left + right, bottom + top + (above - below) / self.zoom) / 2

    def to_world(self, x: float, y: float) -> complex:
        return self.centre + complex(x - self.width / 2, y - self.height / 2) / self.zoom

    def to_screen(self, point: complex) -> tuple[float, float]:
        offset = (point - self.centre) * self.zoom
        return offset.real + self.width / 2, offset.imag + self.height / 2

    def pan(self, dx: float, dy: float) -> None:
        self.centre -= complex(dx, dy) / self.zoom

    def zoom_about(self, x: float, y: float, factor: float) -> None:
        fixed = self.to_world(x, y)
        self.zoom = min(max(self.zoom * factor, _ZOOM_LIMITS[0]), _ZOOM_LIMITS[1])
        self.centre += fixed - self.to_world(x, y)

    @property
    def box(self) -> Box:
        low, high = self.to_world(0, 0), self.to_world(self.width, self.height)
        return low.real, low.imag, high.real, high.imag
