"""Bad arguments. Some are good in some places, which is as much of a test."""

from math import inf, nan

import numpy as np
import shapely

from footfall.game import Level


class Stray:
    pass


ANYTHING = [None, "nonsense", "", b"x", (), [], {}, Stray(), Stray, 1j, [[1], [2, 3]], np.eye(3)]
NOT_COUNTS = [nan, inf, -inf, -1, -1e300]  # for where a huge number would only take for ever
NUMBERS = [
    *NOT_COUNTS,
    *(0, -0.0, 0.5, 1e-300, 1e-9, 1e4, 1e6, 1e9, 1e18, 1e308, 2**63, 10**400),
    *(True, "1", np.float32(nan), np.array(2.0), [1, 2], [nan]),
]
POINTS = [
    *((bad, 1) for bad in (nan, inf, 1e9, 1e308, 10**400, "1", None, 1j)),
    *((1, -inf), (9e7, -9e7), (-50, -50), (1e-300, 0), (1,), (1, 2, 3), 5, "12", {1: 2, 3: 4}),
    *(shapely.Point(), shapely.Point(nan, 1), shapely.Point(1, 2, 3), np.array([[1.0, 2.0]])),
]
SHAPES = [
    [(0, 0), (1, 1)],
    [(0, 0), (1, 1), (2, 2)],
    [(0, 0), (2, 2), (2, 0), (0, 2)],
    [(0, 0), (1, nan), (2, 0)],
    [(0, 0), (1, 1, 1), (2, 0)],
    (1, 2),
    shapely.Polygon(),
    shapely.GeometryCollection(),
    shapely.Point(1, 1),
    shapely.MultiPoint([(1, 1), (2, 3)]),
    shapely.LineString([(1, 1), (3, 2)]),
    shapely.box(1, 1, 1 + 1e-9, 1 + 1e-9),
    shapely.box(-90, -90, -80, -80),
    shapely.box(-9e7, 1, 9e7, 1.5),
    shapely.box(0, 0, 1e300, 1),
    shapely.box(1, 1, 2, 2) | shapely.box(3, 3, 4, 4),
    shapely.GeometryCollection([shapely.box(1, 1, 2, 2), shapely.Point(4, 4)]),
]
POINT_LISTS = [*([point] for point in POINTS), (1, 2), [(1, 1)] * 3, np.zeros((0, 2)), np.ones(4)]
NAMES = ["Door 0", "\ud800", 5, nan, ["zone"]]
COMPONENTS = [5, 0.3, Level]
INDICES = [99, -99, 2**63, 0.5, nan, [99], [0.5], [True] * 50, (0, 0), slice("a"), slice(0, 1, 0)]
ENTITIES = [0, -1, 10**6, 10**9, 10**9 + 99, 2**63, 10**400, 1.0, 1.5, nan, True]
