"""The file that F5 saves a game to, and that F9 loads it from."""

import hashlib
import json
import os
import re
from functools import cached_property
from pathlib import Path

import platformdirs

from footfall.game.levels.formats.native import level_json
from footfall.game.outputs import unwritable
from footfall.game.simulation import Simulation, world_of

_FOLDER_VARIABLE = "FOOTFALL_SAVE_DIR"
_MOST_LETTERS = 40  # of a game's name, in its file's


class SaveSlot:
    """One game's file. `identity` is JSON data that tells the game from others of its name.

    The level and the options count too, since a file loads only where those are the same.
    """

    def __init__(self, sim: Simulation, name: str, identity: object) -> None:
        self._world, self._name, self._identity = world_of(sim), name, identity

    @cached_property
    def path(self) -> Path:
        options = {name: it for name, it in self._world.options.items() if name != "seed"}
        facts = json.dumps([self._name, self._identity, options], sort_keys=True).encode()
        digest = hashlib.sha256(facts + level_json(self._world.level)).hexdigest()[:16]
        stem = re.sub(r"\W+", "-", self._name, flags=re.ASCII)[:_MOST_LETTERS]
        return _folder() / f"{stem}-{digest}.save"

    @property
    def is_filled(self) -> bool:
        return os.path.isfile(self.path)

    def save(self, sim: Simulation) -> None:
        """Replace the file whole, or not at all."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise unwritable(self.path, error.strerror) from None
        sim.save(self.path)


def _folder() -> Path:
    usual = platformdirs.user_data_path("footfall", appauthor=False) / "saves"
    return Path(os.environ.get(_FOLDER_VARIABLE) or usual).absolute()
