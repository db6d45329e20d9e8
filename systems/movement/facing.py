"""Keeps agents facing what they were told to look at."""

import numpy as np

from footfall.components.body import AIMS, MOTION, bodies_of
from footfall.components.records import NOBODY, Array
from footfall.components.tables import Rows


def turn_heads(agents: Rows, rows: Array | None = None) -> None:
    """Turn those in `rows` that are aiming at something; by default, all that are."""
    is_aiming = agents.column((MOTION, "aims"))
    rows = np.flatnonzero(is_aiming) if rows is None else rows[is_aiming[rows]]
    if len(rows):
        bodies, aims = bodies_of(agents), agents[AIMS][rows]
        follows = aims["row"] != NOBODY
        is_gone = follows & (bodies.entities[aims["row"]] != aims["entity"])
        offsets = np.where(follows, bodies.at[aims["row"]], aims["at"]) - bodies.at[rows]
        turns = ~is_gone & (offsets != 0)
        bodies.motion["facing"][rows[turns]] = offsets[turns] / np.abs(offsets[turns])
        is_aiming[rows[is_gone]] = False
