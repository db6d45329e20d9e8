"""Puts fields and fogs into frames, with a byte for each cell."""

import numpy as np

from footfall.components.fields import Fields, FieldState, FogCell, FogState
from footfall.components.frame_parts import TOP_LEVEL, ByteGrid


def field_grids(state: Fields) -> tuple[ByteGrid, ...] | None:
    return tuple(map(_of_field, state.fields.values())) or None


def fog_grids(state: Fields) -> tuple[ByteGrid, ...] | None:
    return tuple(map(_of_fog, state.fogs.values())) or None


def _of_field(field: FieldState) -> ByteGrid:
    low, high = float(field.values.min()), float(field.values.max())
    levels = field.values - low
    levels /= (high - low) or 1.0
    levels *= TOP_LEVEL
    cells = np.rint(levels, out=levels).astype(np.uint8)
    return ByteGrid(field.name, field.origin, field.cell, cells, low, high)


def _of_fog(fog: FogState) -> ByteGrid:
    now, words = fog.now, (~fog.ground.T).astype("<i8", order="C").view(np.uint8)
    cells = np.unpackbits(words, axis=1, count=now.values.shape[1], bitorder="little")
    cells *= np.uint8(FogCell.COVERED)
    cells |= (now.values > 0) * np.uint8(FogCell.NOW)
    cells |= (fog.ever.values > 0) * np.uint8(FogCell.EVER)
    return ByteGrid(fog.team, now.origin, now.cell, cells)
