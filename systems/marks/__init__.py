"""The marks plugin: keeps what a program has drawn until the next tick, and puts it in frames."""

from footfall.components.marks import MARKS, Marks
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase


def install(world: PluginHost) -> None:
    marks = world.add_resource(Marks())
    world.add_system(lambda dt: marks.drawn.clear(), Phase.START, when=lambda: marks.drawn)
    world.hooks.frame[MARKS] = lambda: tuple(marks.drawn)
