"""Sends a group to a formation: lays out the slots, and decides who takes which."""

import math
from enum import StrEnum
from typing import Any

import numpy as np

from footfall.components.body import bodies_of
from footfall.components.errors import FootfallError, positive
from footfall.components.records import Array, as_points
from footfall.game.arguments import as_pair, read_choice, read_facings, read_points
from footfall.game.engine.core import Engine
from footfall.game.handles.handle_cache import AgentHandle, row_in
from footfall.game.handles.moves import Moves, OnePointEach, options_of, start_moves
from footfall.game.handles.slots import fitted
from footfall.game.pathfinder import Pathfinder
from footfall.game.places import spots_of

MOST_MEMBERS = 2000  # sharing out the slots takes time as the cube of this
_SPACING, _LEAST_GAP = 1.0, 0.4  # m between centres by default; m between rims
_WIDEST_SPACING = 1e4  # m
_THERE_ALREADY = 0.5  # m from the place, within which a group has come from no direction


class Formation(StrEnum):
    LINE = "line"
    COLUMN = "column"
    BOX = "box"
    WEDGE = "wedge"


def form_up(
    engine: Engine,
    rows: Array,
    place: Any,
    terms: tuple[float | None, bool],
    formation: Any,
    spacing: float | None,
    facing: float | None,
) -> Moves:
    """`terms` are the `within` and `partial` of each member's move."""
    if len(rows) > MOST_MEMBERS:
        raise FootfallError(f"a formation takes up to {MOST_MEMBERS:,} agents, not {len(rows):,}")
    bodies = bodies_of(engine.agents)
    radii, starts = bodies.body["radius"][rows], bodies.at[rows]
    gap = _read_spacing(spacing, 2 * radii.max(initial=0.0))
    offsets, options = _offsets(formation, len(rows), gap), _points_of(engine, place)
    way = None if facing is None else complex(np.ravel(read_facings(facing, 1))[0])
    if not len(rows):
        return start_moves(engine, rows, OnePointEach(starts), *terms)
    # The slots have to suit whoever is hardest to place.
    finder = engine.pathfinder_for(rows[np.lexsort((radii, ~bodies.motion["flies"][rows]))[-1]])
    middle, guide = complex(starts.mean()), complex(starts[np.abs(starts - starts.mean()).argmin()])
    centre = options[0]
    if len(options) > 1:
        centre = min(options, key=lambda it: finder.find(as_pair(guide), as_pair(it)).cost)
    if way is None:
        came = _way_in(finder, middle, guide, centre) or bodies.motion["facing"][rows].sum() or 1
        way = complex(came / abs(came))
    slots = fitted(finder, centre + offsets * way, centre, guide, gap)
    moves = start_moves(engine, rows, OnePointEach(_shared_out(slots, starts)), *terms)
    engine.navigation.formations.add(rows, way)
    return moves


def _read_spacing(spacing: float | None, width: float) -> float:
    if spacing is None:
        return max(_SPACING, width + _LEAST_GAP)
    if not width <= (gap := positive(spacing, "spacing")) <= max(_WIDEST_SPACING, width):
        raise FootfallError(
            f"spacing must be from {width:g} m, the width of the widest member, "
            f"to {_WIDEST_SPACING:g} m, not {gap:g}"
        )
    return gap


def _offsets(formation: Any, count: int, spacing: float) -> Array:
    """From the centre, with x ahead and y to the left."""
    if not isinstance(formation, str):
        if len(given := read_points(formation, "formation")) != count:
            raise FootfallError(f"the group has {count} agents, but there are {len(given)} offsets")
        return given
    shape, numbers = read_choice(formation, Formation, "formation"), np.arange(count)
    if shape == Formation.WEDGE:
        ranks = (numbers + 1) // 2
        files = np.where(numbers % 2, ranks, -ranks).astype(float)
    else:
        widths = {Formation.LINE: count, Formation.BOX: math.ceil(math.sqrt(count))}
        ranks, places = np.divmod(numbers, widths.get(shape) or 1)
        files = places - (np.bincount(ranks)[ranks] - 1) / 2
    offsets: Array = (-ranks + 1j * files) * spacing
    offsets -= offsets.sum() / max(count, 1)
    return offsets


def _points_of(engine: Engine, place: Any) -> list[complex]:
    """Where a formation could be centred."""
    for option in options_of(place):
        if isinstance(option, AgentHandle):
            row_in(engine, option)
    points = []
    for spot in spots_of(place, engine.space.layout.markers):
        if not isinstance(spot, complex):
            heart = spot.centroid if spot.intersects(spot.centroid) else spot.point_on_surface()
            spot = complex(heart.x, heart.y)
        points.append(spot)
    return points


def _way_in(finder: Pathfinder, middle: complex, guide: complex, centre: complex) -> complex:
    """The last leg of the way from the group's middle, or else from the member nearest to that."""
    if abs(centre - middle) < _THERE_ALREADY:
        return 0j
    if not finder.line_is_clear(as_pair(middle), as_pair(centre)):
        points = as_points(finder.find(as_pair(guide), as_pair(centre)).points)
        if len(points) > 1:
            return complex(points[-1] - points[-2])
    return centre - middle


def _shared_out(slots: Array, starts: Array) -> Array:
    """The least sum of squared distances, which keeps neighbours together and ways apart."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    # About their own middles, or the common part of the distance would swamp the rest.
    offsets = (starts - starts.mean())[:, None] - (slots - slots.mean())
    chosen: Array = slots[linear_sum_assignment(offsets.real**2 + offsets.imag**2)[1]]
    return chosen
