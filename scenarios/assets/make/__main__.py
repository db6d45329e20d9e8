from pathlib import Path

from footfall.scenarios.assets.make import make

make(Path(__file__).parents[1])
