"""The perception plugin: sight, light, hearing and memory, and their events."""

from functools import partial

from footfall.components import Hearing, Vision
from footfall.components.senses import EARS, EYES
from footfall.components.tables import Table
from footfall.systems.event_batches import EventBatch, event_batch
from footfall.systems.events import EventKind
from footfall.systems.perception.system import PerceptionSystem, VisionFilters
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase
from footfall.systems.spatial.lighting import LightIndex


def install(world: PluginHost) -> None:
    world.provide(LightIndex(world.space, world.workers))
    agents, hooks, system = world.agents, world.hooks, world.provide(PerceptionSystem(world))
    state, space = system.state, world.space
    world.provide(VisionFilters(world))

    def has_work() -> object:
        if agents.has_any(Vision) or len(state.looked):
            return True
        return state.noises or len(state.heard[0]) or space.acoustics.is_busy()

    def forget(memory: Table, entity: int, row: int) -> None:
        if entity in agents.row_of:
            agents.clear(memory, row)

    def changes_in_sight(visible: bool) -> EventBatch:
        observers, sightings = system.changes(visible=visible)
        return event_batch(observers, sightings["at"], sightings["entity"])

    world.add_system(system.update, Phase.PERCEPTION, when=has_work, needs=has_work)
    world.add_event(EventKind("spotted", partial(changes_in_sight, True), Phase.PERCEPTION))
    world.add_event(EventKind("lost", partial(changes_in_sight, False), Phase.PERCEPTION))
    world.add_event(EventKind("heard", lambda: event_batch(*state.heard), Phase.PERCEPTION))
    hooks.on_removed[Vision].append(partial(forget, EYES))
    hooks.on_removed[Hearing].append(partial(forget, EARS))
    hooks.on_crowd_grown.append(lambda _: system.make_room())
