"""The movement plugin: from an `Intent` to a new position, and who has touched or entered what."""

from footfall.systems.events import EventKind
from footfall.systems.movement.events import MarkerEntries, Touches
from footfall.systems.movement.system import MovementSystem
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase


def install(world: PluginHost) -> None:
    system, touches, entries = MovementSystem(world), Touches(world), MarkerEntries(world)
    world.add_system(entries.note_starts, Phase.MOVEMENT, when=entries.is_tracking)
    world.add_system(world.provide(system).update, Phase.MOVEMENT)
    world.add_system(entries.note_ends, Phase.MOVEMENT, when=entries.is_tracking)
    for name, each in (("touched", touches), ("entered", entries)):
        world.add_event(EventKind(name, each.detect, Phase.MOVEMENT, each.track, each.recall))
    world.hooks.on_crowd_grown.append(lambda _: system.prewarm())
