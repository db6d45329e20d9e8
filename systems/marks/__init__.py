"""The marks plugin: keeps what a program has drawn until the next tick, and puts it in frames."""

from footfall.components.marks import MARKS, SOUNDS, Marks
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase


def install(world: PluginHost) -> None:
    marks = world.add_resource(Marks())

    def clear_marks(dt: float) -> None:
        marks.drawn, marks.sounds, marks.next_sounds = [], marks.next_sounds, []

    def has_marks() -> object:
        return marks.drawn or marks.sounds or marks.next_sounds

    world.add_system(clear_marks, Phase.START, when=has_marks)
    world.hooks.frame[MARKS] = lambda: tuple(marks.drawn)
    world.hooks.frame[SOUNDS] = lambda: tuple(marks.sounds) or None
