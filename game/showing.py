"""The part of a simulation's public face that a player sees and works."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from footfall.components.atomic import atomic_members
from footfall.game.engine.core import Engine
from footfall.game.play.appearance import AppearanceCache
from footfall.game.play.input import Input
from footfall.game.play.marks import Drawing

if TYPE_CHECKING:
    from PIL.Image import Image


@atomic_members
class Showing:
    _engine: Engine

    @property
    def input(self) -> Input:
        """The player's keys and mouse. With no window, nothing is pressed unless a test does it."""
        return self._input

    @property
    def draw(self) -> Drawing:
        """Text, circles and lines over the world, which last until the next tick."""
        return self._drawing

    def render(
        self, size: int | tuple[int, int] = (800, 600), overlays: Iterable[str] = ()
    ) -> "Image":
        """A Pillow picture of the whole level as it is now. It needs OpenGL, but no display.

        `size` is the width and height in pixels, or one number for the longer side.
        """
        from footfall.game.tools.viewer.api import picture_of

        return picture_of(self, size, overlays)

    def _repr_png_(self) -> bytes | None:
        from footfall.game.tools.viewer.api import for_a_notebook

        return for_a_notebook(self)

    def _set_the_stage(self) -> None:
        engine = self._engine
        self._input, self._drawing, self._appearances = (
            Input(engine),
            Drawing(),
            AppearanceCache(engine),
        )
        engine.marks, engine.on_tick_ended = self._drawing._marks, self._input._end_tick
