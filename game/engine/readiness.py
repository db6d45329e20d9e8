"""Which kernels a simulation may come to need. They are all ready before its first tick."""

from functools import cache

from footfall.systems import probing
from footfall.systems.jit.entries import BUILDS
from footfall.systems.jit.preparing import prepare
from footfall.systems.movement import link_traversal
from footfall.systems.navigation import cut_test
from footfall.systems.navigation.graphs import grid
from footfall.systems.navigation.graphs.model import GraphKind, GridGraph
from footfall.systems.navigation.graphs.network import node_sources

_OPTIONAL_QUERIES = probing.__name__, cut_test.__name__


@cache
def get_ready_for(kind: GraphKind, has_links: bool) -> None:
    """Only what cannot change in a run rules a kernel out. Sound travels over a network, so a
    simulation on a grid needs those kernels too."""
    unused = [*_OPTIONAL_QUERIES]
    unused += [grid.__name__] * (kind != GraphKind.GRID)
    unused += [node_sources.__name__] * (kind not in (GraphKind.QUADTREE, GraphKind.ROOMS))
    unused += [link_traversal.__name__] * (not has_links)
    builds = (each for each in BUILDS if each.form is not GridGraph or kind == GraphKind.GRID)
    prepare(each for each in builds if not each.name.startswith(tuple(unused)))
