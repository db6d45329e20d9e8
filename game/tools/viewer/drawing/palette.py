"""Colours. The hues are Okabe and Ito's, which stay distinct under colour blindness."""

from typing import TypeAlias

import numpy as np

from footfall.components.travel import Status

Colour: TypeAlias = tuple[float, float, float, float]


def _rgb(code: int) -> Colour:
    return (code >> 16) / 255, (code >> 8 & 255) / 255, (code & 255) / 255, 1.0


def faded(colour: Colour, alpha: float) -> Colour:
    return colour[0], colour[1], colour[2], alpha


SKY, ORANGE, GREEN, YELLOW = (_rgb(0x56B4E9), _rgb(0xE69F00), _rgb(0x1FBF92), _rgb(0xF0E442))
BLUE, VERMILION, PINK = _rgb(0x2F86C8), _rgb(0xF06A1E), _rgb(0xCC79A7)

BACKDROP, FLOOR = _rgb(0x0E1116), _rgb(0x1D2430)
FOG, LAMPLIGHT = _rgb(0x030407), _rgb(0xFFD79C)
WALL, WALL_EDGE = _rgb(0x4A566B), _rgb(0x8494AE)
CRATE, THING, SHOT = _rgb(0x8A6A34), _rgb(0xD9C79A), _rgb(0xFFF4C8)
TEXT, DIM_TEXT, PANEL = _rgb(0xE8ECF2), _rgb(0x9AA5B5), faded(_rgb(0x0A0C10), 0.86)
AREAS = np.array([SKY, ORANGE, GREEN, PINK, YELLOW, BLUE, VERMILION])

_BY_STATUS = {
    Status.WAITING: YELLOW,
    Status.MOVING: SKY,
    Status.ARRIVED: GREEN,
    Status.PARTIAL: PINK,
    Status.UNREACHABLE: VERMILION,
    Status.BLOCKED: VERMILION,
}
STATUSES = np.array([_BY_STATUS.get(status, DIM_TEXT) for status in Status], np.float32)
