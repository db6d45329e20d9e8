"""Requests with the world that they are answered in."""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from footfall.components.records import POINT, Array
from footfall.components.store import Resource
from footfall.components.tables import Rows
from footfall.systems.navigation.graphs.grounds import ANYONE, Traveller
from footfall.systems.navigation.graphs.model import Graph, Ground
from footfall.systems.navigation.graphs.versions import GraphKey, GraphVersion
from footfall.systems.navigation.search.workspace import NO_GUIDES, REQUEST, Answer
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
    edition: GraphVersion
    graph: Graph
    ground: Ground
    guides: Array = NO_GUIDES


class Paused(NamedTuple):
    """A search under way. Its world stands still, so this is enough to do it again."""

    row: int
    request: Annotated[Array, REQUEST]  # just the one
    other_goals: Annotated[Array, POINT]
    key: GraphKey
    edition: GraphVersion
    obstacles: Annotated[Array, OBSTACLE]
    obstacle_edges: Annotated[Array, SEGMENT]
    work: int  # so far
    traveller: Traveller = ANYONE
    jams: Jams = NO_JAMS


@dataclass
class QueueState(Resource):
    """The search in hand. Who is waiting for one is in the agents' tickets."""

    paused: Paused | None = None  # it counts while its agent's ticket says so
    walls_seen: tuple[int, int] = (0, 0)  # the serial of the plan in the last tick
    changed_at: int = -2  # the last tick in which that was new
    debt: int = 0  # work done past the budget, to be made up by doing less
    answers: list[int] = field(default_factory=lambda: [0] * len(Answer))  # in all, by kind
    expanded: int = 0  # these three are of the last tick
    work: int = 0
    queued: int = 0

    def in_use(self, agents: Rows) -> object:
        paused = self.paused and {
            **self.paused._asdict(),
            "edition": self.paused.edition.in_brief(),
        }
        return self.walls_seen, self.changed_at, self.debt, self.answers, paused
