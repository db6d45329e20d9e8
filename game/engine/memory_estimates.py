"""Refuses agents and components that will not fit in memory, before any is added."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from footfall.components import Vision
from footfall.components.errors import OutOfMemoryError
from footfall.game.world import World
from footfall.systems.memory import require_memory

# Bytes of address space, measured through the first tick and rounded up by a fifth.
_AGENT_BYTES = 3500  # its rows, its four components in esper, and the kernels' scratch space
_COMPONENT_BYTES = 1000  # for each other component, without what that holds
_REGROWTH_BYTES = 2500  # for each agent there is already, as its tables move to larger ones
_FEW = 100  # agents, which are not worth asking the system about
_WAY_OUT = "use fewer agents, or give the process more memory"


@contextmanager
def checking_memory(
    world: World, count: int, components: Sequence[Any], *, are_new: bool
) -> Iterator[None]:
    """Raise unless `count` agents, new or not, can have these components.

    The block copies the components and must change nothing, so it may run out of memory too.
    """
    what = "one more agent" if count == 1 else f"a group of {count:,} agents"
    what += " with these components" * (not are_new)
    size = _bytes_for(world, count, components, are_new) if count > _FEW else 0
    require_memory(size, what, _WAY_OUT)  # a container's limit raises nothing: it kills the process
    try:
        yield
    except MemoryError:
        raise OutOfMemoryError(f"{what} is too large for memory; {_WAY_OUT}") from None
    if components:  # which may have been far larger than usual
        require_memory(size - count * len(components) * _COMPONENT_BYTES // 2, what, _WAY_OUT)


def _bytes_for(world: World, count: int, components: Sequence[Any], are_new: bool) -> int:
    rows, sightings = world.agents.size, world.perception.state.sightings
    size = count * len(components) * _COMPONENT_BYTES
    if are_new:
        size += count * _AGENT_BYTES + rows * _REGROWTH_BYTES
        rows = max(len(world.agents) + count, rows)
    for vision in (each for each in components if isinstance(each, Vision)):
        width = max(int(np.max(vision.capacity)), sightings.shape[1])
        if rows > len(sightings) or width > sightings.shape[1]:
            size += max(rows, 2 * len(sightings)) * width * sightings.itemsize
    return size
