"""The outline of a level's own walls, and how it is taken apart where they are edited."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.level_parts import Layout
from footfall.components.records import Array
from footfall.systems.spatial.cell_grid import Box, inside, padded
from footfall.systems.spatial.islands import NO_ISLANDS, Island, Islands, IslandSort, in_parts
from footfall.systems.spatial.outlines import Blocks, blocks_of, outline, polygons_of, without_all

# What some walls let through, so that each has a floor. Flight is stopped by what stops sight.
FLOOR_KINDS = Blocks.WALKING, Blocks.SIGHT, Blocks.SOUND
OWN_SORT = IslandSort(int(Blocks.WALL))  # of a floor's islands, whatever walls they are made of

_RIM = 1.0  # m of wall that the level's edge is taken to have round it


def floor_of(bounds: Box, walls: Iterable[Any]) -> BaseGeometry:
    """The ground inside `bounds` that is not wall. Each of `walls` has a `shape`."""
    return without_all(shapely.box(*bounds), [wall.shape for wall in walls])


class FloorEdits(NamedTuple):
    """The masses of wall that have been edited, and the islands that stand in their place."""

    opened: tuple[int, ...] = ()
    islands: Islands = NO_ISLANDS


class _Rings(NamedTuple):
    """A floor's rings. Each mass of wall fills a hole in the floor, but for the last: the rim."""

    shells: Array  # by mass: all that is within its outer ring
    tree: shapely.STRtree  # of those
    pieces: Array  # the same for each piece of floor
    hosts: Array  # by piece: the mass that it lies in
    edge_masses: Array  # by edge: the mass that it borders


class LevelFloor:
    """The ground between those of a level's own walls that block one thing, such as sight."""

    def __init__(self, layout: Layout, blocks: Blocks, shape: BaseGeometry | None = None) -> None:
        self._bounds, self.blocks = layout.bounds, blocks
        if shape is None:
            shape = floor_of(layout.bounds, [it for it in layout.walls if blocks in blocks_of(it)])
        self.shape, self.edges = shape, outline(shape)
        self._latest: tuple[tuple[int, ...], Array] = (), self.edges
        self._masses: dict[int, BaseGeometry] = {}

    @property
    def mass_count(self) -> int:
        return len(self._rings.shells)

    def fixed_edges(self, edits: FloorEdits) -> Array:
        """Those of the masses that have not been edited."""
        if edits.opened != self._latest[0]:
            is_kept = ~np.isin(self._rings.edge_masses, edits.opened)
            self._latest = edits.opened, self.edges.compress(is_kept)
        return self._latest[1]

    def loose_edges(self, edits: FloorEdits) -> Array:
        """Those of the rest. The rim's outside is left out, so the floor winds once round."""
        if not len(edges := edits.islands.edges):
            return edges
        middles = (edges["a"] + edges["b"]) / 2
        return edges.compress(inside(middles, padded(self._bounds, _RIM * (1 - 1e-6))))

    def opened(self, edits: FloorEdits, area: BaseGeometry) -> FloorEdits:
        """`edits` with every mass that meets an area made into islands, ready to be edited."""
        if not (numbers := self._masses_meeting(edits, area)):
            return edits
        new = [Island(it, OWN_SORT) for n in numbers for it in polygons_of(self._mass(n))]
        islands = edits.islands.replaced([], in_parts(new))
        return FloorEdits(tuple(sorted((*edits.opened, *numbers))), islands)

    def within(self, edits: FloorEdits, region: BaseGeometry) -> BaseGeometry:
        """The part of a region that the walls leave."""
        if not edits.opened:
            return self.shape.intersection(region)
        solids = [self._mass(number) for number in self._masses_meeting(edits, region)]
        solids += [each.shape for each in edits.islands.near(region.bounds)]
        ground = shapely.box(*self._bounds).intersection(region)
        return without_all(ground, solids)

    def _masses_meeting(self, edits: FloorEdits, area: BaseGeometry) -> list[int]:
        near = set(self._rings.tree.query(area).tolist()).difference(edits.opened)
        return [number for number in sorted(near) if self._mass(number).intersects(area)]

    def _mass(self, number: int) -> BaseGeometry:
        if number not in self._masses:
            mass, inner = (
                self._rings.shells[number],
                self._rings.pieces[self._rings.hosts == number],
            )
            mass = self._masses[number] = mass.difference(shapely.MultiPolygon([*inner]))
            shapely.prepare(mass)
        return self._masses[number]

    @cached_property
    def _rings(self) -> _Rings:
        pieces = polygons_of(self.shape)
        rings, piece_of = shapely.get_rings(pieces, return_index=True)
        filled: Array = np.asarray(shapely.polygons(rings))
        is_outer = np.diff(piece_of, prepend=-1) != 0
        # Files hold these numbers, so they must not depend on the order of the floor's rings.
        holes = np.flatnonzero(~is_outer)
        keys = np.round(shapely.get_coordinates(shapely.centroid(filled[holes])), 6)
        holes = holes[np.lexsort((*keys.T, *shapely.bounds(filled[holes]).T))]
        shells = np.append(filled[holes], polygons_of(shapely.box(*padded(self._bounds, _RIM))))
        tree, hosts = shapely.STRtree(shells), np.zeros(len(pieces), np.int64)
        piece, shell = tree.query(shapely.point_on_surface(pieces), "intersects")
        largest_first = np.argsort(-shapely.area(shells[shell]), kind="stable")
        hosts[piece[largest_first]] = shell[largest_first]  # the innermost is written last
        masses = hosts[piece_of]
        masses[holes] = np.arange(len(holes))
        counts = shapely.get_num_coordinates(shapely.remove_repeated_points(rings)) - 1
        return _Rings(shells, tree, filled[is_outer], hosts, masses.repeat(counts))
