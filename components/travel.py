"""Navigation state: what an agent was asked to do, and how far it has got."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Annotated, NamedTuple, Self, TypeAlias

import numpy as np

from footfall.components.frame_parts import IntColumn
from footfall.components.records import (
    AGENT_ROW,
    NOBODY,
    OTHER_ROW,
    POINT,
    UNLIMITED,
    Array,
    bounded,
    record,
)
from footfall.components.tables import Rows, column, table


class Status(IntEnum):
    """The state of an agent's latest move."""

    IDLE = 0
    WAITING = 1
    MOVING = 2
    ARRIVED = 3
    PARTIAL = 4
    UNREACHABLE = 5
    BLOCKED = 6
    CANCELLED = 7


class Stage(IntEnum):
    """What a move needs from the planner."""

    NOTHING = 0
    TRIAGE = 1  # the instant checks: area IDs and line of sight
    QUEUED = 2


class Reason(IntEnum):
    """Why a move or a path is in the state it is in."""

    text: str

    def __new__(cls, number: int, text: str = "") -> Self:
        reason = int.__new__(cls, number)
        reason._value_, reason.text = number, text
        return reason

    NONE = 0, ""
    GOAL_IN_WALL = 1, "the goal is inside a wall, or the body does not fit there"
    NO_ROOM_AT_START = 2, "the start is inside a wall, or the body does not fit there"
    OTHER_AREA = 3, "no opening wide enough joins the start to the goal"
    NO_ROUTE = 4, "the search found no route"
    OUT_OF_RANGE = 5, "too far from the focus to be given a search"
    STUCK = 6, "something that will not move is in the way"
    CROWDED = 7, "other agents leave no room"
    TARGET_GONE = 8, "the agent it was going to has been removed"
    REPLACED = 9, "a newer move replaced it"
    STOPPED = 10, "it was told to stop"
    REMOVED = 11, "the agent has been removed"
    IMMOVABLE = 12, "the agent has speed 0"
    OFF_GRAPH = 13, "no node of the graph can be reached from the start or from the goal"
    UNDONE = 14, "the simulation was restored to a state without this move"
    DRIVEN = 15, "it is being driven"
    WRONG_WAY = 16, "the only way there is through a one-way door, against its direction"
    SHUT_DOOR = 17, "a shut door is in the way"
    THING_GONE = 18, "the thing it was going to has been removed"


STATUS_NAMES = np.array([status.name.lower() for status in Status])
STATUSES = IntColumn(
    "status", "a status", is_valid=lambda it: ((it >= 0) & (it < len(Status))).all()
)
REASON_TEXTS = {reason: reason.text for reason in Reason}


def reason_text(reason: int, shut_doors: Sequence[str] = ()) -> str:
    """A reason in words, with the names of the doors to blame if there are any."""
    if reason != Reason.SHUT_DOOR or not shut_doors:
        return REASON_TEXTS[Reason(reason)]
    *earlier, last = map(repr, shut_doors)
    doors = f"doors {', '.join(earlier)} and {last} are" if earlier else f"door {last} is"
    return f"the {doors} shut, and no opening wide enough leads round {'them' if earlier else 'it'}"


REASON = bounded(np.uint8, most=max(Reason))
_REGION = bounded(np.int32, NOBODY, indexes="routes.regions.table")

ORDERS = table(
    "orders",  # what it was told, and how that stands
    goal=POINT,
    within=np.float64,  # m
    onward=POINT,  # the goal that it expects to be given next, if it `has_onward`
    onward_room=bounded(np.float64, 0),  # m of braking room with which it may pass that in turn
    priority_tick=np.int64,  # the tick it counts its right of way from
    goal_velocity=POINT,  # m/s of the thing that it is going to
    thing_entity=np.int64,
    target_entity=np.int64,
    target=(AGENT_ROW, NOBODY),  # where that agent was; good while the row still holds it
    thing=(OTHER_ROW, NOBODY),  # likewise for that thing; whoever carries it is the target
    place=(_REGION, NOBODY),  # the shape or set of points that it is going to
    number=np.uint32,  # counts its moves, so that an action can tell its own from a later one
    status=bounded(np.uint8, most=max(Status)),
    reason=REASON,
    partial=np.bool_,  # the nearest reachable point will do
    waits=np.bool_,  # UNREACHABLE or PARTIAL is not its end: users see WAITING, until a way opens
    has_onward=np.bool_,  # it walks through its goal; this lasts for the tick of its arrival too
    claims_spot=np.bool_,  # its goal is its alone: it settles for no other, and stands firm there
    to_shape=np.bool_,  # the route leads into a shape
    began_immovable=np.bool_,  # it has had speed 0 since it was told
    returning=np.bool_,  # it has arrived, and the status is only that of its walk back
    is_cornered=np.bool_,  # ... out of a corner, which it can leave only if others make way
    keeps_pace=np.bool_,  # it keeps pace with its target, and arrives only when that has stopped
    in_formation=np.bool_,  # its goal is a slot in a formation
    is_driven=np.bool_,  # it has no move, and goes on wanting the velocity that it was given
    ended=np.bool_,  # the move has ended and listeners have yet to hear of it
)
PATH_REQUESTS = table(
    "path_requests",  # its place in the queue
    clearance=np.float64,  # m: the radius of the graph that serves it
    asked=np.int64,  # the tick it joined the queue
    shut_doors=np.int64,  # the key in `ShutDoors` of those to blame, while its reason is SHUT_DOOR
    stage=bounded(np.uint8, most=max(Stage)),
    searching=np.bool_,  # the search under way is for this move
    is_optional=np.bool_,  # it has a route, and asks only in case another is quicker
)
ROUTES = table(
    "routes",  # the answer that it was given
    planned_goal=POINT,  # where the goal was when the route was asked for
    end_goal=POINT,  # the goal that the route's last point stands for
    end_point=POINT,  # that last point; kept only while it is up against those settled there
    planned=np.int64,  # the tick of its last answer
    first=np.int32,  # its route is waypoints[first:last] ...
    cursor=np.int32,  # ... and it is heading for waypoints[cursor]
    last=np.int32,
    switched_at=np.float32,  # m that it had to go when it last changed route for a jam
    switches=np.uint8,  # such changes, since it last got well on
    avoids_jams=np.bool_,  # the route may go the long way on purpose
    rounds_wide=np.bool_,  # it is heading wide of the next corner
    rounds_enemies=np.bool_,  # enemies have stopped it, so its routes go round those who stand
    is_held_off=np.bool_,  # ... or there is no way round them
    optional_replans=np.uint8,  # replans made only because a shorter way may have opened
    ends_short=np.bool_,  # the route ends short of the goal
    needs_recheck=np.bool_,  # an obstacle has come near the route
)
PROGRESS = table(
    "progress",  # how the walk is going
    wanted=POINT,  # m/s that follow the route: its `Intent`, before users' systems have their say
    course=POINT,  # unit vector: the way that its route goes on, beyond the nearest corners
    advanced=np.int64,  # the tick of its last progress
    link_end=POINT,  # the far end of the link that it is ready to take
    remaining=np.float64,  # m along the route
    least_remaining=UNLIMITED,  # m: the mark to beat, to count as progress
    stalled=np.float64,  # s without progress
    blocked_time=np.float64,  # s without progress, discounted while it queues behind others
    settle_time=np.float64,  # s without progress, up against agents that have settled at its goal
    stopped_time=np.float64,  # s without progress against enemies, since it last looked for a way
    hold_radius=np.float64,  # m from the place that it keeps, beyond which it is astray
    calm_time=np.float64,  # s since it was last in the way of a walker, or the one it trails moved
    dearest_cost=np.float64,  # of a metre of any ground that it has to enter before its waypoint
    tries=np.uint8,  # at going back, since it last stayed in place for a while
    is_displaced=np.bool_,
    got_there=np.bool_,  # its move ended at the place itself, rather than in a huddle round it
    keeps_place=np.bool_,  # it has arrived, and goes back if it is jostled away
    is_settled=np.bool_,  # ... and has been calm there for as long as makes any difference
    shoving=np.bool_,
    at_link=np.bool_,
)

REROUTES = table(
    "reroutes",  # what it makes of the jams
    via=POINT,  # where it heads for while it swings wide
    via_waypoint=POINT,  # the waypoint that it does so for
    speed_share=(np.float64, 1),  # of its speed that it has been making
    to_beat=np.float64,  # the cost that an optional search has to come in under
    asked=np.int64,  # the tick at which it last asked for one
)
FORMATION_SLOTS = table(
    "formation_slots",  # its part in a formation
    facing=(POINT, 1),  # unit vector: the formation's
    turn=(POINT, 1),  # unit vector: how far the formation is turned from that, on the march
    formation_id=np.int64,  # the same for all who were sent together
    has_final_facing=np.bool_,  # it has turned that way since it last walked
)
# Which move it is. Handles go by this, so it never goes back, even when the rest is restored.
SERIALS = column("serials", np.int64, is_state=False)

WAYPOINT = record(
    at=POINT,
    cost=np.float64,  # of the leg that ends here
    to_go=np.float64,  # m of walking after this point
    is_link=np.bool_,  # the leg that ends here is a link
    shoves=np.bool_,  # the leg that ends here goes through an obstacle
)
Waypoints: TypeAlias = Annotated[Array, WAYPOINT]


class Travel(NamedTuple):
    orders: Annotated[Array, ORDERS]
    path_requests: Annotated[Array, PATH_REQUESTS]
    routes: Annotated[Array, ROUTES]
    progress: Annotated[Array, PROGRESS]


def travel_of(agents: Rows) -> Travel:
    return agents.bundle(_gather)


def _gather(agents: Rows) -> Travel:
    return Travel(agents[ORDERS], agents[PATH_REQUESTS], agents[ROUTES], agents[PROGRESS])
