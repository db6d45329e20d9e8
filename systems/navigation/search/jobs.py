"""Requests with the world that they are answered in."""

from typing import Annotated, NamedTuple

from footfall.components.records import POINT, Array
from footfall.systems.navigation.graphs.grounds import ANYONE, Traveller
from footfall.systems.navigation.graphs.ledger import Edition, GraphKey
from footfall.systems.navigation.graphs.model import Graph, Ground
from footfall.systems.navigation.search.workspace import NO_GUIDES, REQUEST
from footfall.systems.spatial.jams import NO_JAMS, Jams
from footfall.systems.spatial.obstacles import OBSTACLE
from footfall.systems.spatial.outlines import SEGMENT


class Job(NamedTuple):
    """Requests of one party, and the world as it was when they were taken up."""

    rows: Array
    requests: Array
    other_goals: Array
    key: GraphKey
    traveller: Traveller
    edition: Edition
    graph: Graph
    ground: Ground
    guides: Array = NO_GUIDES


class Paused(NamedTuple):
    """A search under way. Its world stands still, so this is enough to do it again."""

    row: int
    request: Annotated[Array, REQUEST]  # just the one
    other_goals: Annotated[Array, POINT]
    key: GraphKey
    edition: Edition
    obstacles: Annotated[Array, OBSTACLE]
    obstacle_edges: Annotated[Array, SEGMENT]
    work: int  # so far
    traveller: Traveller = ANYONE
    jams: Jams = NO_JAMS
