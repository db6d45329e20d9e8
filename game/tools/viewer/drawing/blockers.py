"""The edges that cast shadows and cut cones short."""

from functools import cached_property

import numpy as np

from footfall.components.records import Array
from footfall.systems.spatial.raycast.visible_area import visible_fans

_FEW = 200  # edges, which are not worth sifting


class Blockers:
    """The ends of the edges that stop sight. They form loops, with open ground on their left."""

    def __init__(self, a: Array, b: Array) -> None:
        self.a, self.b = a, b

    def with_holes(self, a: Array, b: Array) -> "Blockers":
        """These and the outlines of some shapes, which run anticlockwise."""
        return Blockers(np.concatenate([self.a, b]), np.concatenate([self.b, a]))

    def fans(self, eyes: Array, horizons: Array) -> tuple[Array, Array]:
        """`visible_fans`, which is spared the edges that are out of every eye's reach."""
        if len(self.a) <= _FEW:
            return visible_fans(self.a, self.b, eyes, horizons)
        reaches, is_near = np.abs(horizons[:, 0]), np.ones(len(self.a), np.bool_)
        for places, (lows, highs) in zip((eyes.real, eyes.imag), self._spans, strict=True):
            is_near &= (highs >= (places - reaches).min()) & (lows <= (places + reaches).max())
        return visible_fans(self.a[is_near], self.b[is_near], eyes, horizons)

    @cached_property
    def _spans(self) -> list[tuple[Array, Array]]:
        """For x and then y, each edge's least and most."""
        ends = (self.a.real, self.b.real), (self.a.imag, self.b.imag)
        return [(np.minimum(*each), np.maximum(*each)) for each in ends]
