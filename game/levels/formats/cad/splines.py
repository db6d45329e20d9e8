"""Puts closed and periodic splines into the form that ezdxf draws rightly."""

from typing import Any


def normalise(entity: Any) -> None:
    """In place, for a SPLINE or the spline edges of a hatch."""
    from ezdxf.entities.boundary_paths import SplineEdge

    if entity.dxftype() == "SPLINE":
        if entity.closed and not entity.control_point_count():
            _close(entity)
        elif _is_unclamped(entity.knots, entity.dxf.degree):
            entity.apply_construction_tool(_clamped(entity.construction_tool()))
    elif entity.dxftype() in ("HATCH", "MPOLYGON"):
        for edge in (edge for path in entity.paths for edge in getattr(path, "edges", ())):
            if isinstance(edge, SplineEdge) and _is_unclamped(edge.knot_values, edge.degree):
                curve = _clamped(edge.construction_tool())
                edge.control_points = list(curve.control_points)
                edge.knot_values, edge.weights = list(curve.knots()), list(curve.weights())


def _close(spline: Any) -> None:
    """ezdxf ends a curve at its last fit point, whatever its flags say."""
    from ezdxf.math import Vec3

    points = Vec3.list(spline.fit_points)
    if len(points) < 3 or points[0].isclose(points[-1]):
        return
    spline.fit_points = [*points, points[0]]
    if tangent := points[1] - points[-1]:
        spline.dxf.start_tangent = spline.dxf.end_tangent = tangent.normalize()


def _is_unclamped(knots: Any, degree: int) -> bool:
    return len(knots) > degree and (knots[0] != knots[degree] or knots[-1] != knots[-1 - degree])


def _clamped(curve: Any) -> Any:
    """The same curve. ezdxf would draw on past its ends, over the outermost knots."""
    from ezdxf.math import BSpline

    for _ in ("start", "end"):
        degree, knots = curve.degree, list(curve.knots())
        start = knots[degree]
        curve = curve.knot_refinement([start] * (degree - knots.count(start)))
        later = [knot for knot in curve.knots() if knot > start]
        points, weights = curve.control_points[-len(later) :], curve.weights()[-len(later) :]
        curve = BSpline(points, curve.order, [start] * curve.order + later, weights).reverse()
    return curve
