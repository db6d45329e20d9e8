"""Follows one ray through a spatial hash, to the first thing that it meets.

It goes in stretches that double, so the cost follows how far it gets and not how far it might.
"""

from typing import NamedTuple

from footfall.components.records import NOBODY
from footfall.systems.jit.compiled import inline, kernel
from footfall.systems.probing.intersect import (
    SPARE,
    Meeting,
    meet_body,
    meet_edge,
    no_meeting,
    seen_from,
)
from footfall.systems.probing.scene import Layer, Scene, is_ignored, is_solid
from footfall.systems.spatial.cell_grid import columns_along, rows_along
from footfall.systems.spatial.hashing import entries_along

_FIRST_STRETCH = 4.0  # cells


class Ray(NamedTuple):
    start: complex
    way: complex  # unit vector
    radius: float
    known_clear: float  # m from the start that need not be searched


class Stop(NamedTuple):
    meeting: Meeting
    thing: int


@inline
def no_stop(limit: float) -> Stop:
    return Stop(no_meeting(limit), NOBODY)


@kernel
def sweep_layer(scene: Scene, layer: Layer, ray: Ray, best: Stop) -> Stop:
    """The first solid that comes before `best`, or else that. The ray starts clear of them all."""
    edges, margin = layer.edges, ray.radius + SPARE
    done, stretch = ray.known_clear, _FIRST_STRETCH * edges.frame.cell + margin
    while done < best.meeting.order and len(edges.entries):
        a, b = _stretch_of(ray, done, min(done + stretch, best.meeting.order))
        for row in range(*rows_along(edges.frame, a, b, margin)):
            for index in range(*entries_along(edges, row, a, b, margin)):
                edge = edges.entries[index]
                meeting = meet_edge(_seen_by(ray, edge.a), _seen_by(ray, edge.b), ray.radius)
                if meeting.order < best.meeting.order and is_solid(scene, layer, edge.owner):
                    best = Stop(meeting, layer.first + edge.owner)
        done, stretch = done + stretch, 2.0 * stretch
    return best


@kernel
def sweep_crowd(scene: Scene, ray: Ray, own_row: int, best: Stop) -> Stop:
    """The same for bodies, which the ray may start in."""
    crowd, margin = scene.crowd, ray.radius + scene.crowd.largest + SPARE
    done, stretch = ray.known_clear, _FIRST_STRETCH * crowd.frame.cell + margin
    while done <= max(best.meeting.order, 0.0):
        a, b = _stretch_of(ray, done, min(done + stretch, max(best.meeting.order, 0.0)))
        for row in range(*rows_along(crowd.frame, a, b, margin)):
            first, last = columns_along(crowd.frame, row, a, b, margin)
            base = row * crowd.frame.columns
            for index in range(crowd.starts[base + first], crowd.starts[base + last]):
                body = crowd.members[index]
                meeting = meet_body(_seen_by(ray, body.at), body.radius, ray.radius)
                is_first = meeting.order < best.meeting.order and body.row != own_row
                if is_first and not is_ignored(scene, scene.first_body + body.row):
                    best = Stop(meeting, scene.first_body + body.row)
        done, stretch = done + stretch, 2.0 * stretch
    return best


@inline
def _stretch_of(ray: Ray, near: float, far: float) -> tuple[complex, complex]:
    return ray.start + ray.way * near, ray.start + ray.way * far


@inline
def _seen_by(ray: Ray, point: complex) -> complex:
    return seen_from(ray.start, ray.way, point)
