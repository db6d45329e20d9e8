"""The things plugin: moves things by their velocities and with their carriers, and flies shots."""

from footfall.components import Velocity
from footfall.components.body import bodies_of
from footfall.components.things import ThingEntity
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase
from footfall.systems.things.carrying import Carrying
from footfall.systems.things.motion import move_things, tables_of


def install(world: PluginHost) -> None:
    others, carrying = world.store.others, world.provide(Carrying(world))

    def may_any_move() -> bool:
        if not (others.row_of and others.has_any(ThingEntity)):
            return False
        return others.has_any(Velocity) or carrying.has_begun()

    def move(dt: float) -> None:
        move_things(tables_of(others), bodies_of(world.agents).at, dt)

    world.add_system(move, Phase.MOVEMENT, when=may_any_move, needs=may_any_move)
