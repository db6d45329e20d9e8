"""What a search does about parked bodies that are at either of its ends.

At the start, it may be wedged between two, and so cut off from the corners of their outlines. At
the goal they cannot be avoided, and it would try every other way before it paid their toll.
"""

import math

from footfall.components.records import Record
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.navigation.graphs.model import Ground
from footfall.systems.navigation.search.workspace import Search
from footfall.systems.spatial.cell_grid import rows_along
from footfall.systems.spatial.hashing import entries_along
from footfall.systems.spatial.obstacles import disc_radius
from footfall.systems.spatial.vectors import length, unit

WAYS_OUT = 4  # from beside each body: two lengths of each tangent
_SHORT_WAY_OUT = 0.35  # of the distance between their centres


@kernel
def list_parked_near(ground: Ground, search: Search, at: complex, gap: float, count: int) -> int:
    """Add those with rims within `gap` of a point to the `count` in `search.met`, once a mark."""
    obstacles, mark = ground.obstacles, search.state[0].mark
    centres, margin = obstacles.centres, obstacles.reach + gap
    for row in range(*rows_along(centres.frame, at, at, margin)):
        for index in range(*entries_along(centres, row, at, at, margin)):
            number = centres.entries[index].owner
            body = obstacles.table[number]
            is_new = body.is_parked and search.obstacle_marks[number] != mark
            if is_new and body.layer == ground.layer and length(body.at - at) < body.reach + gap:
                search.obstacle_marks[number], search.met[count] = mark, number
                count += 1
    return count


@inline
def way_out(body: Record, at: complex, way: int) -> complex:
    """A point on the tangent to a body from beside it. One of the two leads out of any wedge."""
    offset = at - body.at
    distance = length(offset) * (1.0 if way < 2 else _SHORT_WAY_OUT)
    return at + unit(offset) * complex(0.0, distance if way % 2 else -distance)


@kernel
def mark_huddle(ground: Ground, search: Search) -> None:
    """If parked bodies cover every goal, stamp them and all who are too close to pass between."""
    state, count = search.state[0], 0
    state.huddle_size = 0
    for goal in search.goals[: state.goal_count]:
        state.mark += 1
        if not list_parked_near(ground, search, goal.at, state.radius, 0):
            return
    state.mark += 1
    for goal in search.goals[: state.goal_count]:
        count = list_parked_near(ground, search, goal.at, state.radius, count)
    while state.huddle_size < count:
        number, state.huddle_size = search.met[state.huddle_size], state.huddle_size + 1
        body, search.huddle_stamps[number] = ground.obstacles.table[number], state.stamp
        count = list_parked_near(ground, search, body.at, body.reach + 2.0 * state.radius, count)


@inline
def toll_in_huddle(body: Record, penalties: float) -> float:
    """What those penalties cost there: for each body, as much as going all round it."""
    return float(penalties / body.penalty * math.tau * disc_radius(body))
