"""Fleeing: looking for the threat, choosing a refuge, and running, until `distance` away.

A row keeps the threat in `other`, and where that was last known to be in `anchor`.
"""

import cmath
import math
from enum import IntEnum

from footfall.components import Vision
from footfall.components.body import MOTION, bodies_of
from footfall.systems.actions.refuges import FASTEST_THREAT, SAFE_GAP, choose_refuge
from footfall.systems.actions.table import ActionRow

_REPLAN = 0.5  # s between choices of where to flee
_LONGEST_LOOK = 0.5  # s that it waits for its eyes
_MOST_GLANCES = 8  # in a look all round
_TURNS_TO_LOOK = 2.0  # full turns that a look may take: to face back, look round and face away
_FACING = 1e-6  # degrees within which it faces a way
_HARMLESS_AFTER = 1.0  # s for which a threat has been still
_STILL = 0.05  # m that a threat may move from `last_threat`, and count as still `since` then
_LOOKAHEAD = 20.0  # radii: the shortest run that it weighs up, or it could not see a trap


class _FleeStage(IntEnum):
    RUNNING = 0
    BETWEEN_GLANCES = 1  # it has `count` more to take, the next towards `angle`
    TURNING = 2
    GLANCING = 3  # for up to `ticks_left` more


def step_flee(action: ActionRow) -> bool:
    """Run from a place, an agent or a thing, choosing afresh where to as it goes."""
    record = action.record
    if (danger := action.other_position) is not None:
        record["anchor"] = danger
    if action.is_waiting:
        action.set_alarm(tick=record["tick"])
        return False
    if record["stage"] == _FleeStage.RUNNING:
        record["stage"], record["count"] = _FleeStage.BETWEEN_GLANCES, _plan_glances(action)
    if _go_on_looking(action):
        action.pause(0)
        return False
    here, danger = action.position, _believed_position(action)
    if abs(here - danger) >= record["distance"]:
        return True
    _run(action, here, danger)
    return False


def _run(action: ActionRow, here: complex, danger: complex) -> None:
    record, clock, body = action.record, action.world.clock, action.body
    if not record["has_move"] or abs(danger - record["last_threat"]) > _STILL:
        record["last_threat"], record["since"] = danger, clock.tick
    is_active = clock.tick - record["since"] < _HARMLESS_AFTER * clock.rate
    hunter = action.other_row if is_active else None
    reach = max(float(record["distance"]), _LOOKAHEAD * body["radius"] * (hunter is not None))
    refuge, speed = choose_refuge(action, hunter, danger, reach), float(body["speed"])
    action.go_to(refuge, partial=True)
    action.pause(min(_REPLAN, abs(refuge - here) / (speed or 1) or _REPLAN))
    record["stage"] = _FleeStage.RUNNING


def _believed_position(action: ActionRow) -> complex:
    """Where it last saw the threat; failing that, where the threat is.

    One with a turn rate cannot look back as it runs, so it takes a moving threat to keep coming.
    """
    memory = action.table.perception.last_seen(action.row, int(action.record["other"]))
    if memory is None:
        return complex(action.record["anchor"])
    seen, clock = complex(memory["at"]), action.world.clock
    if not action.body["turn_rate"] or memory["visible"]:
        return seen
    offset, age = action.position - seen, (clock.tick - memory["tick"]) / clock.rate
    gained = min(_pace_of_threat(action) * age, max(abs(offset) - SAFE_GAP, 0))
    return seen + cmath.rect(gained, cmath.phase(offset))


def _pace_of_threat(action: ActionRow) -> float:
    """How fast it takes the threat to be coming: never too fast to outrun, so that flight ends."""
    if (row := action.other_row) is None:
        return 0.0
    speed = abs(bodies_of(action.world.agents).velocity[row])
    return float(min(speed, FASTEST_THREAT * action.body["speed"]))


def _glances_all_round(action: ActionRow) -> int:
    fov = action.world.agents.column(Vision.fov.column).item(action.row)
    return min(math.ceil(360 / (fov or 360)), _MOST_GLANCES)


def _plan_glances(action: ActionRow) -> int:
    """Aim at where the threat was, and give how many glances to take: more for one that stands."""
    agents, row, turns_slowly = action.world.agents, action.row, bool(action.body["turn_rate"])
    if action.other_row is None or not agents.has(Vision)[row]:
        return 0
    offset = _believed_position(action) - action.position
    lost = _pace_of_threat(action) * _TURNS_TO_LOOK * 360 / (action.body["turn_rate"] or math.inf)
    is_near = abs(offset) < max(action.record["distance"], lost)
    if agents[MOTION]["faces_aim"][row] or (turns_slowly and is_near):
        return 0  # it has to face where it was told to, or has no time to turn
    if turns_slowly:
        action.stop()
    action.record["angle"], glances = math.degrees(cmath.phase(offset)), _glances_all_round(action)
    return 0 if glances == 1 else 1 if action.is_moving else glances


def _go_on_looking(action: ActionRow) -> bool:
    """Take this tick's part of its glances. Says whether they go on into the next."""
    record, perception = action.record, action.table.perception
    if record["stage"] == _FleeStage.GLANCING and (
        not record["ticks_left"] or action.row in perception.state.looked
    ):
        record["stage"], record["count"] = _FleeStage.BETWEEN_GLANCES, record["count"] - 1
        record["angle"] += 360 / _glances_all_round(action)
    if record["stage"] == _FleeStage.BETWEEN_GLANCES:
        threat = int(record["other"])
        if not record["count"] or (
            action.other_row is not None and perception.can_see(action.row, threat)
        ):
            return False
        record["stage"] = _FleeStage.TURNING
    _glance(action)
    return True


def _glance(action: ActionRow) -> None:
    """Turn towards `angle`, and hold that. Walking turns it back at the end of each tick."""
    record, clock, facing = action.record, action.world.clock, action.facing
    if record["stage"] == _FleeStage.TURNING:
        turn, step = (
            (record["angle"] - facing + 180) % 360 - 180,
            action.body["turn_rate"] / clock.rate,
        )
        if step and abs(turn) > _FACING:
            action.face(facing + math.copysign(min(abs(turn), step), turn))
            return
        record["stage"], record["ticks_left"] = _FleeStage.GLANCING, clock.ticks_in(_LONGEST_LOOK)
    action.face(float(record["angle"]))
    record["ticks_left"] -= 1
