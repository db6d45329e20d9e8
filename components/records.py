"""Shorthand for the record arrays that hold state.

A point or vector is a complex number, x + yj: it adds and scales in one operator, and an
array of them is an (n, 2) array of floats in memory.
"""

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

# Not `NDArray`, whose class cannot be read from an annotation since numpy 2.5.
Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Record: TypeAlias = Any  # one element of a record array; kernels use its fields as attributes

POINT = np.complex128
_PAGE = 4096  # bytes
NOBODY = -1  # in a field that holds a row, a node or another index

# An array that is saved, or passed to a kernel, says what it holds: `Annotated[Array, kind]`, and
# then its number of dimensions if that is not one. These are the usual ones.
Points: TypeAlias = Annotated[Array, POINT]
Floats: TypeAlias = Annotated[Array, np.float64]
Flags: TypeAlias = Annotated[Array, np.bool_]
Ints: TypeAlias = Annotated[Array, np.int64]
SmallInts: TypeAlias = Annotated[Array, np.int32]


# Makes a named tuple from all its fields, in a third of the time that calling its class takes.
new_named_tuple: Callable[[type[Any], tuple[Any, ...]], Any] = tuple.__new__


class Bounds(NamedTuple):
    """What a saved number may be. Kernels trust every index, so a file is checked against this.

    Put it in a scalar's `Annotated`, or use `bounded` for an array's type.
    """

    least: float = -math.inf
    most: float = math.inf
    indexes: str = ""  # "agents", "others", or a resource's array, such as "routes.waypoints"
    may_be_infinite: bool = False


def bounded(kind: Any, least: float = -math.inf, most: float = math.inf, **more: Any) -> Any:
    """A numpy type that carries `Bounds`, for a field or an array.

    Types that differ only in their bounds are equal, so `Annotated`, which caches, takes one each.
    """
    return np.dtype(kind, metadata={"bounds": Bounds(least, most, **more)})


AGENT_ROW = bounded(np.int32, NOBODY, indexes="agents")
OTHER_ROW = bounded(np.int32, NOBODY, indexes="others")
UNLIMITED = bounded(np.float64, may_be_infinite=True)


def record(**fields: Any) -> np.dtype[np.void]:
    """An aligned record type with the given fields."""
    return np.dtype(list(fields.items()), align=True)


def as_pairs(points: Array) -> Array:
    """A fresh (n, 2) array of coordinates from an array of points."""
    return np.array(points, dtype=POINT).view(np.float64).reshape(-1, 2)


def as_points(pairs: Array) -> Array:
    """A fresh array of points from an (n, 2) array of coordinates."""
    return np.array(pairs, dtype=np.float64, order="C").view(POINT).reshape(-1)


def touch(*arrays: Array) -> None:
    """Have the system hand over their memory now, rather than a page at a time when it is used."""
    for array in arrays:
        array.reshape(-1).view(np.uint8)[::_PAGE] += 0


def grown(array: Array, size: int) -> Array:
    """`array` if it has `size` rows, or else a zero-padded copy with room to spare."""
    if len(array) >= size:
        return array
    larger = np.zeros((max(size, 2 * len(array)), *array.shape[1:]), array.dtype)
    # As bytes, since numpy copies records a field at a time.
    larger.reshape(-1).view(np.uint8)[: array.nbytes] = array.reshape(-1).view(np.uint8)
    return larger


def joined(parts: Sequence[Array]) -> Array:
    """Tables end to end. As bytes, which numpy copies several times faster than records."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def put_records(table: Array, rows: Array, records: Array) -> None:
    """`table[rows] = records`, as bytes for the same reason."""
    table.view(f"V{table.itemsize}").put(rows, records.view(f"V{table.itemsize}"))
