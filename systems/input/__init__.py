"""The input plugin: presses, clicks and drags last for one tick."""

from footfall.components.input import NO_INPUT, InputState
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase


def install(world: PluginHost) -> None:
    state = world.add_resource(InputState())

    def drop_used_input(dt: float) -> None:
        state.now, state.later = state.later, NO_INPUT

    def has_input() -> bool:
        return state.now is not NO_INPUT or state.later is not NO_INPUT

    world.add_system(drop_used_input, Phase.CLEANUP, when=has_input)
