"""What things are: the built-in components. Data only."""

from footfall.components.body import Body, Position, Velocity
from footfall.components.senses import Hearing, Team, Vision

__all__ = ["Body", "Hearing", "Position", "Team", "Velocity", "Vision"]
