"""What marks the entities of crates and doors. The simulation makes these; users read them."""

from dataclasses import dataclass

from footfall.components.columns import Columns, Field

# Classes that no user may give out, each with what to do instead. Their entities are no agents.
ENGINE_MADE: dict[type, str] = {}


class Crate(Columns):
    """Marks the entity of an obstacle. `x` and `y` are its centroid, and are read only."""

    __slots__ = ()
    x: Field[float] = Field(float, 0.0)
    y: Field[float] = Field(float, 0.0)


@dataclass(frozen=True)
class Doorway:
    """Marks the entity of a door. `Simulation.door` takes its `name`."""

    name: str


ENGINE_MADE |= {Crate: "use sim.add_obstacle", Doorway: "use level.add_door"}
