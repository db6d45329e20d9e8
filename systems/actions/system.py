"""The action system: steps the rows that are due."""

import numpy as np

from footfall.components.actions import ActionKind
from footfall.components.records import NOBODY
from footfall.components.tables import ENTITIES
from footfall.systems.actions.fleeing import step_flee
from footfall.systems.actions.hiding import step_hide
from footfall.systems.actions.patrolling import step_patrols
from footfall.systems.actions.pursuit import step_chase, step_follow
from footfall.systems.actions.table import ActionRow, ActionTable
from footfall.systems.actions.wandering import step_search, step_wanderers

_STEPS = {
    ActionKind.CHASE.value: step_chase,
    ActionKind.FOLLOW.value: step_follow,
    ActionKind.SEARCH.value: step_search,
    ActionKind.FLEE.value: step_flee,
    ActionKind.HIDE.value: step_hide,
}
_BATCH_STEPS = {ActionKind.PATROL.value: step_patrols, ActionKind.WANDER.value: step_wanderers}


class ActionSystem:
    """Steps an action that can end in its script's turn, and the endless ones after all scripts."""

    def __init__(self, table: ActionTable) -> None:
        self._table = table

    def begin(self, action: ActionRow) -> None:
        """Have an endless action, whose row has been filled in, take its first step this tick."""
        if action.kind in _BATCH_STEPS:
            action.set_alarm()
            action.record["is_due"] = True
            self._table.state.due.append(action.index)

    def step(self, action: ActionRow) -> bool:
        """Go on with an action as far as it can now. Says whether it has ended."""
        step = _STEPS.get(action.kind)
        return action.row is None or (step is not None and step(action))

    def step_endless(self, dt: float) -> None:
        """Step the patrols and wanderings that are due, and that their scripts have not ended."""
        state = self._table.state
        due, state.due = np.unique(state.due), []
        due = due[state.table["is_due"][due]]
        state.table["is_due"][due] = False
        actions, entities = state.table[due], self._table.world.agents[ENTITIES]
        is_there = (actions["row"] != NOBODY) & (entities[actions["row"]] == actions["agent"])
        order = np.lexsort((actions["agent"], actions["script"]))
        due, kinds = due[order][is_there[order]], actions["kind"][order][is_there[order]]
        for kind, step in _BATCH_STEPS.items():
            if len(some := due[kinds == kind]):
                step(self._table, some)
