"""Edges that coincide in a drawing are a rounding error apart once it is turned or scaled."""

from typing import Any

import shapely

TOLERANCE = 1e-6  # m


def without_cracks(areas: Any) -> Any:
    """Their union. A crack between two would let sight through."""
    return _offset(shapely.union_all(_offset(areas, TOLERANCE)), -TOLERANCE)


def without_slivers(areas: Any, width: float = 2 * TOLERANCE) -> Any:
    """A sliver, however thin, would be a wall."""
    return _offset(_offset(areas, -width / 2), width / 2)


def _offset(areas: Any, distance: float) -> Any:
    return shapely.buffer(areas, distance, join_style="mitre", mitre_limit=1000)
