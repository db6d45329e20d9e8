"""What a reader has to tell the user, and the names that it gives to namesakes."""

import itertools
import warnings
from collections.abc import Container, Iterable

from footfall.components.errors import brief
from footfall.game.levels.blueprint import Source

MOST_TITLE_LINES = 50


class Remarks:
    """Notes say what was taken or left. A warning is a note that the level may be wrong."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def skipped(self, number: int, line: str) -> None:
        self.warnings.append(f"left out line {number}, taking it for a title: {brief(line)}")

    def source(
        self,
        form: str,
        walls: Iterable[str] = (),
        *,
        guessed: bool = False,
        left_out: Iterable[str] = (),
    ) -> Source:
        """Gives the warnings, once the level is known to load."""
        distinct = list(dict.fromkeys(self.warnings))
        for warning in distinct:
            warnings.warn(warning, stacklevel=2)
        return Source(form, tuple(walls), guessed, tuple(left_out), (*self.notes, *distinct))


def unused_name(name: str, taken: Container[str], crowd: int = 0) -> str:
    """Namesakes are numbered from 2. Among very many, counting starts high, to stay quick."""
    numbers: Iterable[int] = itertools.count(2 if crowd < 1000 else crowd)
    return next(
        each
        for each in itertools.chain([name], (f"{name}_{n}" for n in numbers))
        if each not in taken
    )
