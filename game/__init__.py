from footfall.components.errors import FootfallError
from footfall.game.level import Level
from footfall.game.pathfinder import Pathfinder
