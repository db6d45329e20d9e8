"""What things are: the built-in components, and the base of your own array components."""

from footfall.components.access import Access
from footfall.components.body import Body, Intent, Position, Velocity
from footfall.components.columns import Columns
from footfall.components.level_parts import Crate, Doorway
from footfall.components.light import Light
from footfall.components.look_component import Look
from footfall.components.pedestrian import Pedestrian
from footfall.components.senses import Hearing, Team, Vision

__all__ = [
    "Access",
    "Body",
    "Columns",
    "Crate",
    "Doorway",
    "Hearing",
    "Intent",
    "Light",
    "Look",
    "Pedestrian",
    "Position",
    "Team",
    "Velocity",
    "Vision",
]
