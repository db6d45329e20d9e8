"""All that a ray can stop at, as the kernels see it.

Every thing has a number: first the solids of each layer in turn, and then the bodies by row.
"""

from typing import NamedTuple

from footfall.components.records import Flags, Ints
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.spatial.hashing import SpatialHash
from footfall.systems.spatial.neighbours import Crowd


class Layer(NamedTuple):
    """Solids that change at the same times. Their outlines are not merged, so each has an owner."""

    edges: SpatialHash
    is_there: Flags  # by owner; an open door is not, nor is a wall that has been removed
    first: int  # the number of owner 0
    give: float  # m by which a disc may start in one of them, and be only touching it


class Scene(NamedTuple):
    level: Layer  # its edge, its own walls and its doors
    added: Layer  # walls
    crates: Layer
    crowd: Crowd
    first_body: int
    ignored: Ints  # numbers, sorted


@inline
def layers_of(scene: Scene) -> tuple[Layer, Layer, Layer]:
    return scene.level, scene.added, scene.crates


@inline
def is_solid(scene: Scene, layer: Layer, owner: int) -> bool:
    return bool(layer.is_there[owner]) and not is_ignored(scene, layer.first + owner)


@kernel
def is_ignored(scene: Scene, thing: int) -> bool:
    low, high = 0, len(scene.ignored)
    while low < high:
        middle = (low + high) // 2
        if scene.ignored[middle] == thing:
            return True
        if scene.ignored[middle] < thing:
            low = middle + 1
        else:
            high = middle
    return False
