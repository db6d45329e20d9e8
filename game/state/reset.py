"""Takes a world back to how it was made, which is far quicker than making another.

It keeps only what changes no result: the level's geometry, the graphs and scratch space.
"""

from contextlib import suppress

import numpy as np

from footfall.components.errors import FootfallError
from footfall.game.scripts.scheduler import Scheduler
from footfall.game.state.capture import capture, restore
from footfall.game.state.objects import list_objects
from footfall.game.world import World


class Resetter:
    """Remembers a world that nothing has been done to yet."""

    def __init__(self, world: World) -> None:
        objects = list_objects(world, in_place=True)  # none, so they need no copying
        self._world, self._blank = world, capture(world, lambda: objects)
        self._attributes = set(vars(world.sim))

    def reset(self, seed: int) -> None:
        """Drop all state and users' code, so that it runs as a new one with this seed would."""
        world = self._world
        if world.is_ticking:
            raise FootfallError("a system or script cannot reset the simulation that is running it")
        with world.esper:
            world.get(Scheduler).abandon_all()
        with suppress(FootfallError):  # a plain esper call that cannot stand no longer matters
            world.command()
        world.drop_user_code()
        for name in vars(world.sim).keys() - self._attributes:
            delattr(world.sim, name)
        restore(world, self._blank)
        world.options["seed"], world.rng = seed, np.random.Generator(np.random.PCG64(seed))
