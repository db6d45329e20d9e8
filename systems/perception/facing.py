"""Keeps agents facing what they were told to look at."""

import numpy as np

from footfall.components.records import NOBODY, Array


def turn_heads(bodies: Array) -> None:
    rows = np.flatnonzero(bodies["aims"])
    if len(rows):
        targets = bodies["aim_row"][rows]
        is_gone = (targets != NOBODY) & (bodies["entity"][targets] != bodies["aim_entity"][rows])
        offsets = (
            np.where(targets == NOBODY, bodies["aim"][rows], bodies["at"][targets])
            - bodies["at"][rows]
        )
        turns = ~is_gone & (offsets != 0)
        bodies["facing"][rows[turns]] = offsets[turns] / np.abs(offsets[turns])
        bodies["aims"][rows[is_gone]] = False
