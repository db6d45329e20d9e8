"""What the game view looks at. It makes no difference to the run."""

from dataclasses import dataclass
from typing import NamedTuple

from footfall.components.frame_parts import WorldPart
from footfall.components.store import Resource


@dataclass
class CameraState(Resource, key="camera", is_hashed=False):
    followed: int = 0  # an entity
    center: complex | None = None  # None is the middle of the level
    height: float | None = None  # m; None shows the whole level
    fog: str | None = None  # a team


class CameraView(NamedTuple):
    """The camera in a frame."""

    followed: int = 0
    center: tuple[float, float] | None = None
    height: float | None = None
    fog: str | None = None


CAMERA = WorldPart("camera", "the camera", CameraView)  # has one, unless it was never set
