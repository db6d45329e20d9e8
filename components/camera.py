"""What the game view looks at. It makes no difference to the run."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple, TypeAlias

from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import require
from footfall.components.fields import Fields
from footfall.components.frame_parts import WorldPart
from footfall.components.records import Bounds
from footfall.components.store import Resource, Store
from footfall.components.things import thing_row

LEAST_HEIGHT, MOST_HEIGHT = 0.1, 2 * MAX_COORDINATE  # m
_FURTHEST = 1e15  # m, as for any point in a save; a thing may fly far beyond the level

Edges: TypeAlias = tuple[float, float, float, float]  # left, bottom, right and top


class CameraMotion(NamedTuple):
    """Where the last tick left the camera, and how far it had come in that tick."""

    center: complex
    height: Annotated[float, Bounds(LEAST_HEIGHT)]  # m
    pan: Annotated[float, Bounds(0)] = 0.0  # m
    zoom: Annotated[float, Bounds(0)] = 0.0  # the logarithm of the factor, either way


@dataclass
class CameraState(Resource, key="camera", is_hashed=False):
    followed: int = 0  # an entity
    center: complex | None = None  # if nobody is followed; None is the middle of the level
    height: Annotated[float, Bounds(LEAST_HEIGHT, MOST_HEIGHT)] | None = None  # m; None fits all
    fog: int = 0  # an entity
    bounds: Edges | None = None
    motion: CameraMotion | None = None
    cuts: int = 0  # so far

    def check_loaded_store(self, store: Store) -> None:
        is_there = can_be_followed(store, self.followed)
        require(is_there or not self.followed, "the camera follows what is not there")
        require(self.fog in (0, *store.resource(Fields).fogs), "the camera's fog is missing")
        require(self.bounds is None or encloses(self.bounds), "the camera's bounds are wrong")


class CameraView(NamedTuple):
    """The camera in a frame."""

    followed: int = 0
    center: tuple[float, float] | None = None
    height: float | None = None
    fog: str | None = None  # a team
    bounds: Edges | None = None
    cuts: int = 0  # it moves smoothly between two frames that have the same number

    @property
    def is_valid(self) -> bool:
        """Whether one from a file can be looked through."""
        return (
            0 <= self.followed < 1 << 62
            and all(abs(it) <= _FURTHEST for it in self.center or ())
            and (self.height is None or LEAST_HEIGHT <= self.height <= MOST_HEIGHT)
            and (self.bounds is None or encloses(self.bounds))
        )


def can_be_followed(store: Store, entity: int) -> bool:
    return entity in store.agents.row_of or thing_row(store.others, entity) is not None


def encloses(edges: Edges) -> bool:
    """Whether edges are in range, and have some ground between them."""
    left, bottom, right, top = edges
    return left < right and bottom < top and max(map(abs, edges)) <= MOST_HEIGHT


# A frame has one, unless the camera was never set.
CAMERA = WorldPart(
    "camera", "the camera", CameraView, is_valid=lambda views: all(it.is_valid for it in views)
)
