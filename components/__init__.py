"""What things are: the built-in components. Data only."""

from footfall.components.body import Body, Position, Velocity
from footfall.components.senses import Vision

__all__ = ["Body", "Position", "Velocity", "Vision"]
