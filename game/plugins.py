"""The built-in plugins, which every world has, and the kernels that they need."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from footfall.game import queries
from footfall.game.handles import (
    actions,
    agents,
    fields,
    flows,
    nearest,
    questions,
    rooms,
    services,
    shooting,
    things,
    walls,
)
from footfall.game.scripts import expectations, scheduler, script_files
from footfall.game.world import World
from footfall.systems import actions as action_systems
from footfall.systems import (
    camera,
    doors,
    external_changes,
    input,
    looks,
    marks,
    movement,
    navigation,
    perception,
    teams,
)
from footfall.systems import fields as field_systems
from footfall.systems import flows as flow_systems
from footfall.systems import services as service_systems
from footfall.systems import things as thing_systems
from footfall.systems.actions import cover
from footfall.systems.jit.compiled import BUILDS
from footfall.systems.jit.precompile import prepare
from footfall.systems.movement import pedestrians
from footfall.systems.navigation import disconnection
from footfall.systems.navigation import nearest as nearest_by_walk
from footfall.systems.navigation.following import things as thing_tracking
from footfall.systems.navigation.graphs import grid, grid_search
from footfall.systems.navigation.graphs.model import GraphKind, GridGraph
from footfall.systems.navigation.graphs.network import node_sources
from footfall.systems.spatial import lighting, raycast
from footfall.systems.spatial import nearest as nearest_by_line

# Within a phase, their systems run in this order, and their events are told in it.
DEFAULT_PLUGINS: tuple[Callable[[World], None], ...] = (
    teams.install,
    perception.install,
    navigation.install,
    movement.install,
    pedestrians.install,
    doors.install,
    external_changes.install,
    thing_systems.install,
    field_systems.install,
    flow_systems.install,
    input.install,
    looks.install,
    marks.install,
    camera.install,
    action_systems.install,
    service_systems.install,
    scheduler.install,
    script_files.install,
    # What handles keep
    agents.install,
    actions.install,
    questions.install,
    expectations.install,
    fields.install,
    flows.install,
    services.install,
    things.install,
    shooting.install,
    nearest.install,
    walls.install,
    rooms.install,
    queries.install,
)
# Their kernels are compiled by the call that first needs them.
_COMPILED_WHEN_USED = (
    cover,
    disconnection,
    nearest_by_line,
    nearest_by_walk,
    thing_tracking,
    lighting,
    looks,
    field_systems,
    raycast,
    thing_systems,
)
# `np.unique` and the checks on memory import these when first used, which would stall that tick.
_LAZY_MODULES = "numpy.ma", "psutil"


@cache
def precompile(kind: GraphKind) -> None:
    """Load or compile every kernel that a world may need, before its first tick.

    Only what cannot change in a run rules one out. Sound travels over a network, so a world on a
    grid needs those kernels too.
    """
    for name in _LAZY_MODULES:
        import_module(name)
    unused = [each.__name__ for each in _COMPILED_WHEN_USED]
    unused += [grid.__name__, grid_search.__name__] * (kind != GraphKind.GRID)
    unused += [node_sources.__name__] * (kind not in (GraphKind.QUADTREE, GraphKind.ROOMS))
    builds = (each for each in BUILDS if each.form is not GridGraph or kind == GraphKind.GRID)
    prepare(each for each in builds if not each.name.startswith(tuple(unused)))
