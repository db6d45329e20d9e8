"""Which kernels a simulation may come to need. They are all ready before its first tick."""

from functools import cache

from footfall.systems import probing
from footfall.systems.jit.entries import BUILDS, Build
from footfall.systems.jit.preparing import prepare
from footfall.systems.navigation import sealing
from footfall.systems.navigation.graphs import grid
from footfall.systems.navigation.graphs.drawing import GraphKind
from footfall.systems.navigation.graphs.model import Grid

_OPTIONAL_QUERIES = probing.__name__, sealing.__name__


@cache
def get_ready_for(kind: GraphKind) -> None:
    """Sound travels over a network, so even a simulation on a grid needs those kernels."""
    needed = [each for each in BUILDS if not each.module.startswith(_OPTIONAL_QUERIES)]
    prepare(each for each in needed if kind == GraphKind.GRID or not _is_for_grids(each))


def _is_for_grids(build: Build) -> bool:
    return build.form is Grid or build.module.startswith(grid.__name__)
