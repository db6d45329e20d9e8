"""The things plugin: moves things by their velocities and with their carriers, and flies shots."""

from functools import partial

from footfall.components import Velocity
from footfall.components.body import bodies_of
from footfall.components.things import ThingEntity, tables_of
from footfall.systems.events import EventKind
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase
from footfall.systems.things.carrying import Carrying
from footfall.systems.things.motion import move_things
from footfall.systems.things.shots import Shots


def install(world: PluginHost) -> None:
    others, carrying = world.store.others, world.provide(Carrying(world))
    shots = world.provide(Shots(world))

    def may_any_move() -> bool:
        if not (others.row_of and others.has_any(ThingEntity)):
            return False
        return others.has_any(Velocity) or carrying.has_begun()

    def move(dt: float) -> None:
        move_things(tables_of(others), bodies_of(world.agents).at, dt)

    def may_hit_shoved_crates() -> object:
        return world.space.obstacles.crates and shots.has_work()

    world.add_system(move, Phase.MOVEMENT, when=may_any_move, needs=may_any_move)
    add = partial(world.add_system, needs=shots.has_work)
    add(shots.note_crates, Phase.MOVEMENT, when=may_hit_shoved_crates, is_first=True)
    add(shots.fly, Phase.MOVEMENT, when=shots.has_work)
    add(shots.remove_ended, Phase.CLEANUP, when=lambda: shots.state.has_any_ended)
    world.add_event(EventKind("hit", lambda: shots.state.hits, Phase.MOVEMENT))
