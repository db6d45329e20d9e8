"""The doors plugin: meters capped doors, keeps routes true to one-way ones, works automatic ones.

Movement holds bodies at thresholds, and searches know which way a door leads.
"""

from functools import partial

from footfall.components.body import bodies_of
from footfall.components.doors import DoorTimes
from footfall.components.travel import travel_of
from footfall.systems.doors.automatic import DoorOpener
from footfall.systems.doors.metering import DoorMeter
from footfall.systems.doors.timing import DoorTimers
from footfall.systems.navigation.following.one_way import mend_routes
from footfall.systems.navigation.moves import RouteBuffer
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase


def install(world: PluginHost) -> None:
    space, times = world.space, world.add_resource(DoorTimes())
    meter, routes = DoorMeter(world, times), world.resource(RouteBuffer)
    world.hooks.after_load.append(world.provide(DoorTimers(space, times)).check_loaded)

    def mend(dt: float) -> None:
        walkers = travel_of(world.agents), bodies_of(world.agents).at
        mend_routes(*walkers, routes.waypoints, space.geometry.one_way, world.clock.tick)

    def has_rules() -> int:
        return len(space.geometry.thresholds) + len(times.shuts_in)

    add = partial(world.add_system, needs=has_rules)
    add(mend, Phase.NAVIGATION, is_first=True, when=lambda: len(space.geometry.one_way))
    add(meter.give_passes, Phase.MOVEMENT, is_first=True, when=meter.has_caps)
    add(meter.note_crossings, Phase.MOVEMENT, when=meter.has_candidates)
    add(DoorOpener(world, times).decide, Phase.MOVEMENT, when=lambda: len(times.shuts_in))
