"""The order of a tick. Each phase ends for everyone before the next begins."""

from enum import StrEnum


class Phase(StrEnum):
    SCRIPTS = "scripts"
    PERCEPTION = "perception"
    NAVIGATION = "navigation"
    MOVEMENT = "movement"


BEFORE, DURING, AFTER = 1, 0, -1


def priority(phase: Phase, when: int = DURING) -> int:
    """esper runs high priorities first. Its default, 0, comes after all of these."""
    return 100 * (len(Phase) - list(Phase).index(phase)) + when
