"""The columns behind the built-in components: one row for each agent."""

import heapq

import numpy as np

from footfall.components.records import NOBODY, POINT, Array, grown, record
from footfall.components.travel import TRAVEL

BODY = record(
    at=POINT,
    entity=np.int64,
    velocity=POINT,  # m/s, as it really moved last tick
    push=POINT,  # m/s from outside; dies away
    facing=POINT,  # unit vector
    radius=np.float64,
    speed=np.float64,
    acceleration=np.float64,  # m/s²; 0 means no limit
    walked=np.float64,  # m
    tags=np.uint64,  # a bit for each filter of anyone's `Vision` that it passes
    aim=POINT,
    aim_entity=np.int64,
    aim_row=np.int32,  # whose position `aim` follows
    aims=np.bool_,  # it faces `aim` rather than the way it walks
    alive=np.bool_,
    displaced=np.bool_,  # moved or resized from outside since the systems last ran
)

STEERING = record(
    avoiding=POINT,  # m/s: the wanted velocity, bent round other agents
    intent=POINT,  # unit vector: the way it is trying to go, backing off included
    authority=np.int64,  # right of way, its own or lent by the agent that it makes way for
    bend=POINT,  # m/s that avoidance added to the wanted velocity when it last looked
    elbow_room=np.float64,  # m that it can count on to the nearest rim until it next looks
    horizon=np.float64,  # m within which its nearest neighbours were found on its last turn
    hindered=np.float64,  # s for which avoidance has been getting it nowhere
    pressing=np.float64,  # s for which it will go on pressing ahead
    yielding=np.float64,  # s for which it will go on making way
    was_walking=np.bool_,
    crowded=np.bool_,  # it is up against another agent
    queuing=np.bool_,  # ... that is on the move
    by_statue=np.bool_,  # ... that is immovable
    by_settled=np.bool_,  # ... that has settled at the same goal
    goal_is_full=np.bool_,  # ... and there is no room nearer to that goal
)

EYES = record(
    range=np.float64,  # m
    fov=np.float64,  # degrees
    rate=np.float64,  # looks a second; 0 means automatic
    memory=np.float64,  # s
    capacity=np.float64,  # how many agents it can keep track of
    filter=np.uint64,  # it sees only bodies with one of these tags; 0 means all
    known=np.int32,  # how many sightings it holds
    fitted=np.bool_,
    has_looked=np.bool_,
    has_news=np.bool_,  # its last look spotted or lost someone ...
    has_pinned_news=np.bool_,  # ... that has been asked about
    overwhelmed=np.bool_,  # its last look ran out of room
)

EARS = record(
    at=POINT,  # where the last noise came from ...
    tick=np.int64,  # ... and when
    acuity=np.float64,
    memory=np.float64,  # s
    fitted=np.bool_,
    has_heard=np.bool_,
)

_TABLES = {"bodies": BODY, "travel": TRAVEL, "steering": STEERING, "eyes": EYES, "ears": EARS}
_FIRST_CAPACITY = 64
_PLACEMENT_COLUMNS = frozenset({"x", "y", "radius"})


class Store:
    """Record arrays with a row for each agent. A row is reused once its agent is gone."""

    bodies: Array
    travel: Array
    steering: Array
    eyes: Array
    ears: Array

    def __init__(self) -> None:
        self.used = 0  # no row from here on has ever been taken
        self.count = 0
        self.disturbed = False  # bodies have come, gone or been changed from outside
        self._free: list[int] = []
        self._tables = {name: np.zeros(_FIRST_CAPACITY, kind) for name, kind in _TABLES.items()}
        self._expose()

    def take(self, count: int) -> Array:
        """Claim blank rows, lowest first, so that the same history gives the same rows."""
        rows = [heapq.heappop(self._free) for _ in range(min(count, len(self._free)))]
        fresh = count - len(rows)
        if fresh:
            rows.extend(range(self.used, self.used + fresh))
            self.used += fresh
            self._tables = {name: grown(table, self.used) for name, table in self._tables.items()}
            self._expose()
        taken = np.array(rows, np.int64)
        self.bodies["alive"][taken] = True
        self.bodies["facing"][taken] = 1
        self.travel["target"][taken] = self.travel["place"][taken] = NOBODY
        self.count += count
        return taken

    def release(self, row: int) -> None:
        for table in self._tables.values():
            table[row : row + 1].view(np.uint8).fill(0)  # far quicker than field by field
        heapq.heappush(self._free, row)
        self.count -= 1

    def living(self) -> Array:
        """The rows in use, in the order in which their agents were spawned."""
        rows = np.flatnonzero(self.bodies["alive"])
        return rows[np.argsort(self.bodies["entity"][rows])]

    def write(self, column: str, rows: int | Array, values: float | Array) -> None:
        """Set a column from outside the systems, and let them know what that means."""
        if column in ("vx", "vy"):
            # Movement owns the velocity, so an outside change to it becomes a shove.
            change = values - self.columns[column][rows]
            self.bodies["push"][rows] += change if column == "vx" else change * 1j
        elif column in _PLACEMENT_COLUMNS:
            self.displace(rows)
        elif column == "speed":
            self.disturbed = True  # who is immovable may have changed
        self.columns[column][rows] = values

    def displace(self, rows: int | Array) -> None:
        self.bodies["displaced"][rows] = self.disturbed = True

    def _expose(self) -> None:
        for name, table in self._tables.items():
            setattr(self, name, table[: self.used])
        bodies = self.bodies
        self.columns: dict[str, Array] = {
            "x": bodies["at"].real,
            "y": bodies["at"].imag,
            "acuity": self.ears["acuity"],
            "noise_memory": self.ears["memory"],
            "vx": bodies["velocity"].real,
            "vy": bodies["velocity"].imag,
            **{name: bodies[name] for name in ("radius", "speed", "acceleration")},
            **{name: self.eyes[name] for name in ("range", "fov", "rate", "memory", "capacity")},
        }
