"""Places: a point, a shape, a name, an agent, a thing, or the nearest of several."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol, TypeAlias, runtime_checkable
from weakref import WeakKeyDictionary

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from footfall.components.access import PLAIN, Rule
from footfall.components.building import Markers
from footfall.components.errors import FootfallError
from footfall.components.level_parts import Area
from footfall.components.records import POINT, Array, as_points
from footfall.components.things import thing_row
from footfall.systems import arguments
from footfall.systems.arguments import Point, PointLike, Shape, is_point, read_point
from footfall.systems.navigation.convex_regions import convex_region
from footfall.systems.navigation.regions import Region
from footfall.systems.navigation.search.workspace import MAX_GOALS
from footfall.systems.plugin import PluginHost
from footfall.systems.spatial.outlines import SEGMENT, joined, outline, polygons_of
from footfall.systems.spatial.space import Space

_SAMPLES_PER_SHAPE = 24
_INSET = 0.01  # m; goals lie this far inside a shape, so that arriving means being in it
_terrain_areas: WeakKeyDictionary[object, dict[str, BaseGeometry]] = WeakKeyDictionary()


@runtime_checkable
class HasPosition(Protocol):
    @property
    def position(self) -> Point: ...


@dataclass(frozen=True)
class Nearest:
    places: tuple["Place", ...]


Place: TypeAlias = PointLike | Shape | str | HasPosition | Nearest


def nearest(*places: Place) -> Nearest:
    """Whichever of the places costs least to walk to."""
    if not places:
        raise FootfallError("nearest() needs at least one place")
    return Nearest(places)


def options_of(place: Any) -> list[Any]:
    """The places that a `nearest` chooses among, or else the place itself."""
    if not isinstance(place, Nearest):
        return [place]
    return [option for each in place.places for option in options_of(each)]


def spots_of(place: Any, space: Space) -> list[complex | BaseGeometry]:
    """The points and shapes that a place stands for at this moment."""
    if isinstance(place, Nearest):
        return [spot for option in place.places for spot in spots_of(option, space)]
    if isinstance(place, str):
        place = _named(place, space)
    elif isinstance(getattr(place, "position", None), np.ndarray) and place.position.ndim > 1:
        raise FootfallError(f"a place is wanted, but a {type(place).__name__} has many; choose one")
    elif hasattr(place, "position"):
        place = place.position
    read = read_point if is_point(place) else arguments.read_geometry
    return [read(place, "a place")]


def area_of(place: Any, space: Space, name: str) -> Area:
    """The area of a place, or an error that calls it `name`."""
    marker = space.store.resource(Markers).by_name.get(place) if isinstance(place, str) else None
    if marker and isinstance(marker.place, shapely.Polygon):  # it was checked when it was added
        return marker.place
    return arguments.read_area(spots_of(place, space)[0], name)


def centre_of(place: Any, space: Space) -> complex:
    spot = spots_of(place, space)[0]
    return spot if isinstance(spot, complex) else complex(*spot.centroid.coords[0])


def spot_as_text(spot: complex | BaseGeometry) -> str:
    shape = shapely.Point(spot.real, spot.imag) if isinstance(spot, complex) else spot
    return arguments.exact_wkt(shape)


@lru_cache(4096)
def shape_from(text: str) -> BaseGeometry:
    return arguments.read_geometry(arguments.parse_wkt(text), "a place")


def place_from(options: Sequence[str | int], world: PluginHost) -> Any:
    """The nearest of some shapes in WKT, agents and things; None if none of them is left."""
    places: list[Any] = []
    for each in options:
        if isinstance(each, str):
            places.append(shape_from(each))
        elif each in world.agents.row_of:
            places.append(world.sim.agent(each))
        elif thing_row(world.store.others, each) is not None:
            places.append(world.sim.thing(each))
    return Nearest(tuple(places)) if len(places) > 1 else next(iter(places), None)


def _named(name: str, space: Space) -> Any:
    """A marker; or failing that, all the terrain of that name."""
    if name in (markers := space.store.resource(Markers).by_name):
        return markers[name].place
    areas = _terrain_areas.setdefault(space.geometry, {})
    if name not in areas:
        if not (shapes := [patch.shape for patch in space.terrain if patch.name == name]):
            names = dict.fromkeys(patch.name for patch in space.terrain if patch.name)
            raise arguments.unknown("marker", name, markers | names)
        areas[name] = shapely.union_all(shapes)
    return areas[name]


def resolve(
    place: Any, space: Space, rule: Rule | None = PLAIN, within: float = 0.0
) -> complex | Region:
    """A place as navigation takes it: one point, or a region.

    To be `within` a distance of a region is measured from all of it, walkable or not.
    """
    if type(place) in (tuple, Point) and len(place) == 2:
        return read_point(place, "a place")
    spots = spots_of(place, space)
    if len(spots) == 1 and isinstance(spots[0], complex):
        return spots[0]
    if len(spots) == 1 and isinstance(spots[0], shapely.Polygon) and within == 0.0:
        walls = space.walls_for(rule or PLAIN, fenced=rule is not None)
        if region := convex_region(spots[0], walls, _INSET, _SAMPLES_PER_SHAPE):
            return region
    if len(spots) >= MAX_GOALS:
        raise FootfallError(f"nearest() takes up to {MAX_GOALS - 1} places, not {len(spots)}")
    each = min(_SAMPLES_PER_SHAPE, (MAX_GOALS - 1) // len(spots))
    shapes = [_inner_part(spot, space, rule) for spot in spots if not isinstance(spot, complex)]
    points = np.array([spot for spot in spots if isinstance(spot, complex)], POINT)
    samples = np.concatenate([points, *(_samples(shape, each) for shape in shapes)])
    if within > 0.0:
        return Region(samples, *_whole_outline(spots))
    area = shapely.union_all(polygons_of(shapes)) if shapes else shapely.Polygon()
    hearts = shapely.get_coordinates(shapely.point_on_surface(polygons_of(area)))
    return Region(samples, outline(area), as_points(hearts))


def _whole_outline(spots: list[complex | BaseGeometry]) -> tuple[Array, Array]:
    """The edges of some points, lines and areas, and a point on each of those.

    A line's edges go there and back, and a point's has no length, so that neither has an inside.
    """
    shapes = [shapely.Point(it.real, it.imag) if isinstance(it, complex) else it for it in spots]
    parts = shapely.get_parts(shapely.union_all(shapes))
    thin = parts[shapely.get_dimensions(parts) < 2]
    coordinates, part_of = shapely.get_coordinates(thin, return_index=True)
    points = as_points(coordinates)
    following = np.where(part_of == np.append(part_of[1:], -1), np.roll(points, -1), points)
    edges = np.zeros(2 * len(points), SEGMENT)
    edges["a"], edges["b"] = np.append(points, following), np.append(following, points)
    hearts = shapely.get_coordinates(shapely.point_on_surface(parts))
    areas = outline(shapely.MultiPolygon(list(polygons_of(parts))))
    return joined([areas, edges]), as_points(hearts)


def _inner_part(shape: BaseGeometry, space: Space, rule: Rule | None) -> BaseGeometry:
    """The walkable part of a shape, a little shrunk; or all that there is to go on."""
    walkable = space.floor_within(shape, rule or PLAIN, fenced=rule is not None)
    inner = walkable.buffer(-_INSET, join_style="mitre")
    return next(part for part in (inner, walkable, shape) if not part.is_empty)


def _samples(shape: BaseGeometry, count: int) -> Array:
    """Points that stand for a shape in a search: one in each piece, and the rest round the rim."""
    pieces = shapely.get_parts(shape)
    pieces = pieces[np.argsort(-shapely.area(pieces), kind="stable")][:count]
    points = [shapely.point_on_surface(pieces)]
    rim = shape.boundary if isinstance(shape, shapely.Polygon | shapely.MultiPolygon) else shape
    if rim.geom_type.endswith(("LineString", "Ring")):
        shares = np.linspace(0, 1, count - len(pieces), endpoint=False)
        points.append(shapely.line_interpolate_point([rim], shares, normalized=True))
    return as_points(shapely.get_coordinates(np.concatenate(points)))
