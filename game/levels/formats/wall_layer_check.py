"""Notices when a layer called `Walls` is only paint, and the game collides with something else."""

from footfall.components.level_parts import Wall
from footfall.game.levels.formats.selection import words_in
from footfall.systems.spatial.cell_grid import Box
from footfall.systems.spatial.static_geometry.floors import floor_of

_WIDELY = 0.1  # the share of the ground that the painted walls alone take away


def disagreement(bounds: Box, walls: dict[str, list[Wall]]) -> list[str]:
    """A warning, or none. `walls` is by the name that made them obvious."""
    words = {name: words_in(name) for name in walls}
    real = [name for name in walls if any(word.startswith("colli") for word in words[name])]
    painted = [name for name in walls if {"wall", "walls"} & {*words[name]} and name not in real]
    if not (real and painted):
        return []
    others = [name for name in walls if name not in painted]
    alone, together = (
        floor_of(bounds, (wall for name in names for wall in walls[name])).area
        for names in (others, list(walls))
    )
    if alone - together <= _WIDELY * alone:
        return []
    return [
        f"{' and '.join(map(repr, painted))} and {' and '.join(map(repr, real))} disagree: "
        f"both were taken as walls, which leaves {together:,.0f} m² of ground; "
        f"walls={others!r} (--walls) leaves {alone:,.0f} m²"
    ]
