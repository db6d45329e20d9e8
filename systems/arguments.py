"""Checks the points, shapes and functions that users pass in, and converts them."""

import cmath
import difflib
import inspect
import math
import re
from collections.abc import Iterable, Iterator, Sequence, Sized
from enum import StrEnum
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from footfall.components.body import MAX_COORDINATE
from footfall.components.errors import FootfallError, as_array, brief, is_several, number, one_each
from footfall.components.errors import read_name as read_name
from footfall.components.level_parts import Area
from footfall.components.records import POINT, Array, as_pairs, as_points
from footfall.systems.spatial.outlines import polygons_of

PointLike: TypeAlias = Iterable[float] | shapely.Point
PointsLike: TypeAlias = Sequence[PointLike] | Array
Shape: TypeAlias = PointsLike | BaseGeometry
Choice = TypeVar("Choice", bound=StrEnum)

MAX_NESTING = 100
_SHORTEST_DIRECTION = 1e-100  # so that its square is not 0
_WKT_DECIMALS = 30  # enough to be exact, which what shapely calls full precision is not


class Point(NamedTuple):
    """A position or a vector, in metres."""

    x: float
    y: float


def as_pair(point: complex) -> Point:
    return Point(float(point.real), float(point.imag))


def show(point: complex) -> str:
    """A point as text for a message, to the millimetre."""
    return f"({round(point.real, 3) + 0:.12g}, {round(point.imag, 3) + 0:.12g})"


def is_point(value: Any) -> bool:
    """Whether `value` is meant as one point, rather than as a shape or a list of points."""
    if isinstance(value, BaseGeometry):
        return isinstance(value, shapely.Point)
    try:
        return np.isscalar(next(iter(value)))
    except (TypeError, StopIteration):
        return True  # it is neither, and `read_point` has the clearest complaint


def is_plain_pair(value: Any) -> bool:
    """A quick test for the usual ways of giving one point. It may miss others."""
    if type(value) in (tuple, Point):
        return len(value) == 2
    return isinstance(value, np.ndarray) and value.shape == (2,) and value.dtype.kind != "O"


def read_point(value: Any, name: str) -> complex:
    """Check a user's point, and give it as x + yj. `name` is for the complaint."""
    try:
        if isinstance(value, np.ndarray) and value.ndim == 1:
            x, y = value.tolist()
        else:
            x, y = value.coords[0] if isinstance(value, shapely.Point) else value
        if not isinstance(value, (str, bytes)):
            point = complex(x, y)
            if abs(point.real) <= MAX_COORDINATE and abs(point.imag) <= MAX_COORDINATE:
                return point
    except (TypeError, ValueError, IndexError, OverflowError):
        raise FootfallError(f"{name} must be a pair of numbers, not {brief(value)}") from None
    raise _out_of_range(name, value)


def read_direction(value: Any, name: str) -> complex:
    """A vector that points some way, so not (0, 0)."""
    if isinstance(value, bool) or abs(vector := read_point(value, name)) < _SHORTEST_DIRECTION:
        problem = f"must be a vector that points some way, such as (1, 0), not {brief(value)}"
        raise FootfallError(f"{name} {problem}")
    return vector


def read_points(values: Any, name: str) -> Array:
    try:
        pairs = np.asarray(values if isinstance(values, np.ndarray) else list(values), np.float64)
    except (TypeError, ValueError, OverflowError):
        if not isinstance(values, Iterable) or isinstance(values, str):
            problem = f"{name} must be a sequence of points, not {brief(values)}"
            raise FootfallError(problem) from None
        return np.array([read_point(value, f"each of {name}") for value in values], POINT)
    if pairs.size and (pairs.ndim != 2 or pairs.shape[1] != 2):
        raise FootfallError(f"{name} must be a sequence of (x, y) points, not {brief(values)}")
    pairs = pairs.reshape(-1, 2)
    is_in_range = np.abs(pairs) <= MAX_COORDINATE
    if np.count_nonzero(is_in_range) < pairs.size:
        bad = is_in_range.all(axis=1).argmin()
        raise _out_of_range(f"point {bad} of {name}", tuple(pairs[bad].tolist()))
    return as_points(pairs)


def read_one_or_more_points(value: Any, name: str) -> Array:
    """One point, as an array that has no dimensions, or else several."""
    value = list(value) if isinstance(value, Iterator) else value
    is_empty = np.iterable(value) and isinstance(value, Sized) and len(value) == 0
    is_one = is_point(value) and not is_empty
    return np.array(read_point(value, name)) if is_one else read_points(value, name)


def read_facings(degrees: ArrayLike, count: int) -> Array | complex:
    """Angles as unit vectors: one for everyone, or one each."""
    if not is_several(degrees):
        return cmath.rect(1, math.radians(number(degrees, "facing")))
    angles = one_each(as_array(degrees, float, "facing"), count, "facing")
    number(np.abs(angles).max(initial=0.0).item(), "facing")
    directions: Array = np.exp(1j * np.radians(angles))
    return directions


def read_flag(value: Any, name: str) -> bool:
    """Its truth. What could never be false, such as a component, is in the wrong place."""
    if hasattr(type(value), "__bool__") or hasattr(type(value), "__len__"):
        try:
            return bool(value)
        except ValueError:  # an array
            pass
    raise FootfallError(f"{name} must be True or False, not {brief(value)}")


def read_geometry(value: Any, name: str) -> BaseGeometry:
    """Any valid, non-empty geometry. A sequence of points is a polygon."""
    if isinstance(value, BaseGeometry):
        read_points(shapely.get_coordinates(value), name)
        geometry = shapely.force_2d(value)
    else:
        points = read_points(value, name)
        if len(set(points.tolist())) < 3:
            raise FootfallError(f"{name} needs at least three different points")
        geometry = shapely.Polygon(as_pairs(points))
    if geometry.is_empty:
        raise FootfallError(f"{name} is empty")
    if not geometry.is_valid:
        if geometry.convex_hull.area == 0:
            raise FootfallError(f"{name} has no area: its points are all in a line")
        why = shapely.is_valid_reason(geometry)
        raise FootfallError(f"{name} crosses itself ({why}); list its points in order round it")
    return geometry


def read_area(value: Any, name: str) -> Area:
    """Check a user's shape, and give the part of it that has area."""
    geometry = read_geometry(value, name)
    if isinstance(geometry, shapely.Polygon | shapely.MultiPolygon):
        return geometry
    area = shapely.union_all(polygons_of(geometry))
    if not isinstance(area, shapely.Polygon | shapely.MultiPolygon):
        raise FootfallError(f"{name} is a {geometry.geom_type}, which has no area; buffer it first")
    return area


def parse_wkt(text: str) -> Any:
    """The shape that a text describes."""
    # The parser recurses, and would overflow the stack.
    brackets = np.frombuffer(re.sub(r"[^()]+", "", text).encode(), np.uint8)
    if np.cumsum(np.where(brackets == ord("("), 1, -1)).max(initial=0) > MAX_NESTING:
        raise FootfallError(f"its WKT nests more than {MAX_NESTING} deep")
    try:
        with np.errstate(all="ignore"):
            return shapely.from_wkt(text)
    except (shapely.errors.ShapelyError, NotImplementedError, UnicodeError) as error:
        raise FootfallError(f"bad WKT: {' '.join(str(error).split())}") from None


def exact_wkt(shape: BaseGeometry) -> str:
    """A shape as text that reads back bit for bit."""
    return str(shapely.to_wkt(shape, rounding_precision=_WKT_DECIMALS))


def read_choice(value: Any, choices: type[Choice], name: str) -> Choice:
    try:
        return choices(value)
    except ValueError:
        raise unknown(name, value, choices) from None


def is_plain_function(value: object) -> bool:
    """Whether calling it does its work, unlike an `async def` or a generator."""
    is_deferred = inspect.iscoroutinefunction(value) or inspect.isgeneratorfunction(value)
    return callable(value) and not is_deferred


def name_of(function: object) -> str:
    """The name of a function, or of a callable object's class."""
    return str(getattr(function, "__name__", type(function).__name__))


def call_error(function: Any, arguments: Sequence[Any], keywords: dict[str, Any]) -> str:
    """What is wrong with calling `function` this way; empty if nothing is."""
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError as error:
        return str(error)
    except ValueError:  # some built-in functions do not say what they take
        pass
    return ""


def unknown(what: str, name: object, known: Iterable[str]) -> FootfallError:
    """The error for a name that is not among the known ones."""
    names = [str(known_name) for known_name in known]
    close = difflib.get_close_matches(str(name), names, n=1)
    hint = f"did you mean {close[0]!r}? " if close else ""
    listed = ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")
    choices = f"{'Choose' if close else 'choose'} from: {listed}" if names else "there are none"
    return FootfallError(f"unknown {what} {brief(name)}; {hint}{choices}")


def _out_of_range(name: str, value: object) -> FootfallError:
    limit = f"±{MAX_COORDINATE:g}"
    return FootfallError(f"{name} must be two finite numbers within {limit}, not {brief(value)}")
