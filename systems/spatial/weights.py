"""Outlines whose weight depends on who is asking.

One hash serves every rule. A kernel that reads it through `hash_of` and `weight_of` takes either
a plain `SpatialHash` or one rule's view of a shared one.
"""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from footfall.components.records import NOBODY, Array, Record
from footfall.systems.jit.compiled import by_type
from footfall.systems.spatial.hashing import SpatialHash


class Shared(NamedTuple):
    edges: SpatialHash
    weights: Annotated[
        Array, np.float64, 2
    ]  # [rule, owner]; an edge with no owner has its own weight for everyone


class Own(NamedTuple):
    shared: Shared
    rule: int


Outlines: TypeAlias = SpatialHash | Own


def _itself(things: SpatialHash) -> SpatialHash:
    return things


def _shared_hash(things: Own) -> SpatialHash:
    return things.shared.edges


def _plain_weight(things: SpatialHash, entry: Record) -> float:
    return float(entry.weight)


def _own_weight(things: Own, entry: Record) -> float:
    if entry.owner == NOBODY:
        return float(entry.weight)
    return float(things.shared.weights[things.rule, entry.owner])


hash_of = by_type({SpatialHash: _itself, Own: _shared_hash})
weight_of = by_type({SpatialHash: _plain_weight, Own: _own_weight})
