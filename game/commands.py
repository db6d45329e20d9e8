"""The part of a simulation's public face that lets people in, lets them out, and counts them."""

from typing import Any

from footfall.components.atomic import atomic_members
from footfall.systems.arguments import PointLike, Shape
from footfall.game.world import World
from footfall.game.flows import founding
from footfall.game.handles.flows import Counter, Sink, Source
from footfall.systems.flows import Flows
from footfall.game.handles.spawning import USUAL_RADIUS, USUAL_SPEED
from footfall.systems.places import Place


@atomic_members
class Traffic:
    _world: World

    def add_source(
        self,
        place: PointLike | Shape | str,
        *components: Any,
        rate: float,
        count: int | None = None,
        to: Place | None = None,
        radius: float = USUAL_RADIUS,
        speed: float = USUAL_SPEED,
        facing: float = 0.0,
        acceleration: float | None = None,
        name: str | None = None,
        mass: float | None = None,
        turn_rate: float | None = None,
        layer: int = 0,
        avoids: bool = True,
    ) -> Source:
        """Spawn `rate` agents a second, up to `count`, on free spots of a place, and send them `to`
        another. Each has its own copy of the components. The other options are those of `spawn`.
        """
        build = {"radius": radius, "speed": speed, "layer": layer, "avoids": avoids}
        limits = {"acceleration": acceleration, "mass": mass, "turn_rate": turn_rate}
        return founding.add_source(
            self._world,
            place,
            components,
            build | limits,
            rate=rate,
            count=count,
            to=to,
            facing=facing,
            name=name,
        )

    def add_sink(self, place: PointLike | Shape | str) -> Sink:
        """Remove whoever enters a marker, shape, line or point, at the end of that tick."""
        return founding.add_sink(self._world, place)

    def add_counter(self, place: Shape | str) -> Counter:
        """Count who crosses a line, which may be given as two points, or who is in an area."""
        return founding.add_counter(self._world, place)

    @property
    def sources(self) -> list[Source]:
        """Every source, in the order of adding."""
        return Source._all(self._world)

    @property
    def sinks(self) -> list[Sink]:
        """Every sink, in the order of adding."""
        return Sink._all(self._world)

    @property
    def counters(self) -> list[Counter]:
        """Every counter, in the order of adding."""
        return Counter._all(self._world)

    def _stations_for(self, world: World) -> Flows:
        """The engine asks for this as it is built, since it cannot import what lies above it."""
        self._flows = Flows(world)
        return self._flows
