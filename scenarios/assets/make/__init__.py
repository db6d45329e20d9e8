"""Makes the art, the sounds and the maps in the folder above, the same every time.

Run it with `python -m footfall.scenarios.assets.make`.
"""

from pathlib import Path

from footfall.scenarios.assets.make import creatures, items, people, sounds, tiled_map
from footfall.scenarios.assets.make.pixels import save


def make(folder: Path) -> None:
    for name, picture in (people.sheets() | creatures.sheets() | items.sheets()).items():
        save(picture, folder / f"{name}.png")
    sounds.write(folder)
    tiled_map.write(folder)
