"""What a picture shows: the moment between two ticks, and for a game, the camera's view of it."""

import math
from collections.abc import Callable

import numpy as np

from footfall.components.camera import CAMERA, CameraView
from footfall.components.looks import THINGS
from footfall.components.records import NOBODY, Array
from footfall.game.recording.frames import Frame
from footfall.game.tools.viewer.drawing.camera import Camera
from footfall.systems.spatial.cell_grid import Box

_FURTHEST_OFF_CENTRE = 0.98  # of the way to the picture's edge, for the one who is followed


def blend(before: Frame, now: Frame, share: float) -> Frame:
    """The moment `share` of the way from one tick to the next, unless a load lies between them."""
    is_next = round((now.time - before.time) * now.tick_rate) == 1
    return now.between(before, share) if is_next else now


def frame_near(frame_at: Callable[[int], Frame], position: float) -> Frame:
    """The moment at a position in ticks. The earlier tick is asked for first."""
    tick = math.ceil(position := round(position, 6))
    if tick == position:
        return frame_at(tick)
    return blend(frame_at(tick - 1), frame_at(tick), position - (tick - 1))


def aim(camera: Camera, frame: Frame, level: Box) -> None:
    """Look through the camera of a frame, which may lie between two ticks."""
    (view,) = frame[CAMERA][:1] or (CameraView(),)
    (earlier,) = (frame.earlier or frame)[CAMERA][:1] or (CameraView(),)
    if earlier.cuts != view.cuts:
        earlier = view
    camera.fit(level, margin=0)
    ends = earlier, view
    centres = [camera.centre if it.center is None else complex(*it.center) for it in ends]
    zooms = [camera.zoom if it.height is None else camera.height / it.height for it in ends]
    camera.zoom = zooms[1] * (zooms[0] / zooms[1]) ** (1 - frame.share)
    followed = _drawn_at(frame, view.followed) if view.followed else None
    panned = centres[1] + (centres[0] - centres[1]) * (1 - frame.share)
    camera.centre = panned if followed is None else followed
    if view.bounds:
        _keep_within(camera, view.bounds)
        if followed is not None:
            _keep_in_view(camera, followed)


def _drawn_at(frame: Frame, entity: int) -> complex | None:
    """Exactly where an agent or a thing is drawn, so that it holds still on the screen."""
    if (index := frame.agents.find(np.array([entity]))[0]) != NOBODY:
        return complex(frame.agents.at[index])
    things = frame.placed(THINGS).table
    return next(map(complex, things["at"][things["entity"] == entity]), None)


def _keep_within(camera: Camera, bounds: Box) -> None:
    """Show nothing beyond the bounds; or where they are too narrow, as much on either side."""
    low, high = np.reshape(bounds, (2, 2))
    reach = np.minimum(_half_view(camera), (high - low) / 2)
    _clamp_centre(camera, low + reach, high - reach)


def _keep_in_view(camera: Camera, point: complex) -> None:
    at, reach = np.array([point.real, point.imag]), _FURTHEST_OFF_CENTRE * _half_view(camera)
    _clamp_centre(camera, at - reach, at + reach)


def _half_view(camera: Camera) -> Array:
    return np.array([camera.width / camera.zoom / 2, camera.height / camera.zoom / 2])


def _clamp_centre(camera: Camera, low: Array, high: Array) -> None:
    camera.centre = complex(*np.clip([camera.centre.real, camera.centre.imag], low, high))
