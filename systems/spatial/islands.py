"""Walls and terrain as islands: pieces of one sort that touch are one polygon.

So what ground costs follows its outline, however many pieces it was laid in. An edit reworks only
the islands that it touches. Their rounding depends on the order of edits, so they are state.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components import records
from footfall.components.records import Array, Bounds, as_pairs, as_points, record
from footfall.systems.spatial.cell_grid import Box, inside, meeting, padded
from footfall.systems.spatial.outlines import joined, outline, polygonal, polygons_of

_HAIRLINE = 1e-8  # m; a crack or a sliver this thin is rounding error
_HAIRLINE_PER_METRE = 1e-13  # from the origin, where that is more

_MOST_ALIGNED = 32  # shapes; the time that it takes goes by the square
_MOST_VERTICES = 200  # an edit cuts a larger island into parts, so that the next is quick too

_SUMMARY = record(box=(np.float64, 4), edges=np.int64, blocks=np.int64, sort=np.int64)


class IslandSort(NamedTuple):
    """What pieces must share to be merged: for a wall what it blocks, and for terrain the rest."""

    blocks: Annotated[int, Bounds(0, 255)] = 0
    cost: Annotated[float, Bounds(0, may_be_infinite=True)] = 1.0
    name: str | None = None
    speed: Annotated[float, Bounds(0)] = 1.0


@dataclass(frozen=True)
class Island:
    """One polygon of wall or terrain, or a piece that is to be merged into some."""

    shape: BaseGeometry
    sort: IslandSort

    @cached_property
    def edges(self) -> Array:
        """A wall's have the ground on their left, and terrain's have the terrain."""
        return outline(self.shape, solid=bool(self.sort.blocks))

    @cached_property
    def fence(self) -> Array:
        """Its edges as those of a wall."""
        return outline(self.shape, solid=True)


@dataclass(frozen=True, eq=False)
class Islands:
    """Some islands, with arrays about them all. It never changes."""

    members: tuple[Island, ...] = ()

    @cached_property
    def summary(self) -> Array:
        """By island: its box, its count of edges, what it blocks, and a hash of its sort."""
        rows = [
            (each.shape.bounds, len(each.edges), each.sort.blocks, hash(repr(each.sort)))
            for each in self.members
        ]
        return np.array(rows, _SUMMARY)

    @cached_property
    def edges(self) -> Array:
        """Those of each island in turn."""
        return joined([each.edges for each in self.members])

    def sorts(self) -> tuple[list[IslandSort], Array]:
        """The different sorts, in the order that they first come, and each island's place there."""
        _, firsts, which = np.unique(self.summary["sort"], return_index=True, return_inverse=True)
        sorts = [self.members[first].sort for first in sorted(firsts.tolist())]
        return sorts, firsts.argsort().argsort()[which]

    def edges_of(self, is_chosen: Array) -> Array:
        """Those of the islands in a mask."""
        return self.edges.compress(is_chosen.repeat(self.summary["edges"]))

    def near(self, box: Box) -> list[Island]:
        """Those whose bounds meet `box`."""
        return [self.members[number] for number in meeting(self.summary["box"], box)]

    def touching(self, shape: BaseGeometry) -> list[int]:
        """The numbers of those that meet `shape`, or miss it by a hairline."""
        reach = hairline_at(shape)
        near = meeting(self.summary["box"], padded(shape.bounds, reach))
        return [each for each in near if shapely.dwithin(self.members[each].shape, shape, reach)]

    def with_piece(self, piece: Island, *, covers: bool = False) -> "Islands":
        """These and one more piece. If it `covers`, other sorts give way to it."""
        left = {}  # of those that it touches, by number
        for number in self.touching(piece.shape):
            own = self.members[number]
            if own.sort == piece.sort:
                left[number] = own
            elif covers and (rest := without(own.shape, piece.shape)) is not own.shape:
                left[number] = Island(rest, own.sort)
        islands = merged([*left.values(), piece])
        return self.replaced(list(left), in_parts(islands) if left else islands)

    def carved(self, cut: BaseGeometry) -> "Islands":
        """These without an area. They are the same object if that takes nothing away."""
        touched, left = [], []
        for number in self.touching(cut):
            own = self.members[number]
            if (rest := without(own.shape, cut)) is not own.shape:
                touched.append(number)
                left += [Island(each, own.sort) for each in polygons_of(rest)]
        return self.replaced(touched, in_parts(left)) if touched else self

    def relaid(self, window: BaseGeometry, pieces: Iterable[Island]) -> "Islands":
        """These with only `pieces` within a window. Those should reach a little past it."""
        touched = self.touching(window)
        own = [self.members[number] for number in touched]
        left = [Island(each.shape.difference(window), each.sort) for each in own]
        return self.replaced(touched, in_parts(merged([*left, *pieces])))

    def replaced(self, numbers: Sequence[int], new: Iterable[Island]) -> "Islands":
        """These without the islands of some rising numbers, and with others."""
        added, members = Islands(tuple(new)), list(self.members)
        for number in reversed(numbers):
            del members[number]
        result = Islands((*members, *added.members))
        # The arrays are cut from ours, which takes no Python for each island.
        kept = list(zip([0, *(it + 1 for it in numbers)], [*numbers, None], strict=True))
        firsts = np.append(0, self.summary["edges"].cumsum())
        summaries = [self.summary[start:stop] for start, stop in kept]
        edges = [self.edges[firsts[start] : firsts[-1 if at is None else at]] for start, at in kept]
        vars(result)["summary"] = records.joined([*summaries, added.summary])
        vars(result)["edges"] = records.joined([*edges, added.edges])
        return result


NO_ISLANDS = Islands()


def merged(pieces: Iterable[Island]) -> list[Island]:
    """The islands that some pieces make. Those of different sorts do not affect each other."""
    by_sort: defaultdict[IslandSort, list[BaseGeometry]] = defaultdict(list)
    for piece in pieces:
        by_sort[piece.sort].append(piece.shape)
    return [Island(it, sort) for sort, own in by_sort.items() for it in polygons_of(united(own))]


def in_parts(islands: Iterable[Island]) -> Iterator[Island]:
    """The islands, with each that has many vertices cut in halves as often as need be."""
    for island in islands:
        if shapely.get_num_coordinates(island.shape) <= _MOST_VERTICES:
            yield island
            continue
        points, box = shapely.get_coordinates(island.shape), padded(island.shape.bounds, 1.0)
        axis = int(np.ptp(points, axis=0).argmax())
        marks = np.unique(points[:, axis])
        first = len(marks) // 3
        gaps = np.diff(marks[first : max(len(marks) - first, first + 2)])
        lower, upper = list(box), list(box)  # they meet in a wide gap between vertices
        lower[2 + axis] = upper[axis] = marks[first + gaps.argmax()] + gaps.max() / 2
        halves = shapely.intersection(island.shape, shapely.box(*np.transpose([lower, upper])))
        yield from in_parts(Island(each, island.sort) for each in polygons_of(halves))


def united(shapes: Sequence[BaseGeometry]) -> BaseGeometry:
    """The union of some areas, with no hairline cracks and no vertices along a straight side."""
    if len(shapes := [polygonal(each) for each in shapes if not each.is_empty]) == 1:
        return shapes[0]
    parts = polygons_of(_aligned(shapes) if 0 < len(shapes) <= _MOST_ALIGNED else shapes)
    return _tidied(shapely.disjoint_subset_union_all(parts), grows_first=True)


def without(shape: BaseGeometry, cut: BaseGeometry) -> BaseGeometry:
    """What is left of an area, with no hairline slivers. It is `shape` itself if all is left."""
    if shape.is_empty:
        return shape
    own, cut = _aligned([shape, polygonal(cut)])
    overlap, hairline = own.intersection(cut), hairline_at(shape)
    is_only_touched = overlap.area <= hairline * overlap.length / 2
    if is_only_touched and shapely.minimum_clearance(shape) > 2 * hairline:
        return shape
    return _tidied(own.difference(cut), grows_first=False)


def hairline_at(shape: BaseGeometry) -> float:
    """Metres that rounding cannot exceed among a shape's coordinates."""
    return max(_HAIRLINE, _HAIRLINE_PER_METRE * max(map(abs, shape.bounds)))


def _aligned(shapes: Sequence[BaseGeometry]) -> list[BaseGeometry]:
    """The shapes, with the same vertices wherever their edges all but coincide.

    GEOS can take such edges for crossing ones, and so lose a whole piece without a word.
    """
    aligned, points = list(shapes), [shapely.get_coordinates(each) for each in shapes]
    for number in (*range(1, len(shapes)), *range(len(shapes) - 1)):  # one way, and then the other
        others = as_points(np.concatenate(points[:number] + points[number + 1 :]))
        aligned[number] = _snapped_onto(aligned[number], as_points(points[number]), others)
        points[number] = shapely.get_coordinates(aligned[number])
    return aligned


def _snapped_onto(shape: BaseGeometry, own: Array, points: Array) -> BaseGeometry:
    """The shape with a vertex at each of these points that is within a hairline of its outline."""
    hairline = hairline_at(shape)
    near = set(points[inside(points, padded(shape.bounds, hairline))].tolist()) - set(own.tolist())
    if not near:
        return shape
    spots, rim = np.asarray(shapely.points(as_pairs(np.sort(list(near))))), shape.boundary
    shapely.prepare(rim)
    if not len(spots := spots[shapely.dwithin(rim, spots, hairline)]):
        return shape
    snapped = shapely.snap(shape, shapely.MultiPoint(list(spots)), hairline)
    return snapped if snapped.is_valid else shape


def _tidied(shape: BaseGeometry, grows_first: bool) -> BaseGeometry:
    """Grow and shrink it by a hairline, to close cracks; or the reverse, to be rid of slivers."""
    if shape.is_empty:
        return shape
    hairline = hairline_at(shape)
    plain = shape.simplify(hairline)
    if shapely.minimum_clearance(plain) > 2 * hairline:
        return plain
    # GEOS rounds to 12 digits when a buffer is difficult, so this is done near the origin.
    step, corner = hairline if grows_first else -hairline, np.round(plain.bounds[:2])
    tidy = shapely.transform(plain, lambda pairs: pairs - corner)
    with np.errstate(all="ignore"):
        tidy = tidy.buffer(step, join_style="mitre").buffer(-step, join_style="mitre")
    if abs(tidy.area - plain.area) > 4 * hairline * plain.length:
        return plain  # GEOS has lost a part
    tidy = shapely.transform(tidy.simplify(hairline), lambda pairs: pairs + corner)
    tidy = _with_known_vertices(tidy, plain, hairline)
    return shapely.make_valid(tidy, method="structure", keep_collapsed=False)


def _with_known_vertices(
    shape: BaseGeometry, original: BaseGeometry, hairline: float
) -> BaseGeometry:
    """Give vertices the very coordinates that they had, so that far-off edges do not change."""
    known = as_points(shapely.get_coordinates(original))
    keys, firsts = np.unique(np.round(known / hairline), return_index=True)

    def snap(pairs: Array) -> Array:
        points = as_points(pairs)
        own = np.round(points / hairline)
        places = keys.searchsorted(own).clip(max=len(keys) - 1)
        return as_pairs(np.where(keys[places] == own, known[firsts[places]], points))

    return shapely.transform(shape, snap)
