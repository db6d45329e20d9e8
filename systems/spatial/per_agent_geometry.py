"""Walls and terrain for all access rules at once, for kernels that go through every agent.

Searches use a `ProfileGeometry` instead. Both have the same edges, so walking agrees with planning.
"""

import math
from collections.abc import Container, Set
from typing import NamedTuple, Self

import numpy as np

from footfall.components.access import ON_FOOT, Rule
from footfall.components.records import Array
from footfall.systems.agents import BodyRow
from footfall.systems.jit.compiled import inline
from footfall.systems.spatial.door_set import Doors, DoorSet, flags_of
from footfall.systems.spatial.hashing import RuleEdges, SharedEdges, SpatialHash
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.outlines import Blocks, joined
from footfall.systems.spatial.rehashing import EdgeList
from footfall.systems.spatial.static_geometry import Geometry
from footfall.systems.spatial.thresholds import Thresholds


class CollisionWorld(NamedTuple):
    """What stops each agent at one moment, and what its steps cost."""

    walls: SharedEdges  # its last rule is for crates, which only real walls and shut doors stop
    terrain: SharedEdges
    obstacles: Obstacles
    thresholds: Thresholds


class OwnGround(NamedTuple):
    """One agent's view of a `CollisionWorld`."""

    walls: RuleEdges
    terrain: RuleEdges
    obstacles: Obstacles
    thresholds: Thresholds
    layer: int
    flies: bool


@inline
def ground_under(world: CollisionWorld, body: BodyRow) -> OwnGround:
    walls, terrain = RuleEdges(world.walls, body.rule), RuleEdges(world.terrain, body.rule)
    return OwnGround(walls, terrain, world.obstacles, world.thresholds, body.layer, body.flies)


def in_effect(rule: Rule, locks: Container[str] | None = None) -> Rule:
    """The rule, without what makes no difference: a flier's costs, and keys that fit no lock."""
    keys = rule.keys if locks is None else tuple(key for key in rule.keys if key in locks)
    return Rule(keys, rule.graph_profile)


class RuleIndex:
    """Tables about the access rules that have been given so far, by each rule's number."""

    def __init__(self, rules: tuple[Rule, ...], locks: Set[str], earlier: Self | None) -> None:
        is_alike = earlier is not None and earlier.locks == locks
        known = dict(zip(earlier.given, earlier.rules, strict=True)) if earlier and is_alike else {}
        self.given: tuple[Rule, ...] = rules
        self.locks: Set[str] = locks
        self.rules: list[Rule] = [known.get(rule) or in_effect(rule, locks) for rule in rules]
        first: dict[Rule, int] = {}
        # By rule: the first that has the same effect.
        self.canonical = np.array([first.setdefault(rule, n) for n, rule in enumerate(self.rules)])
        self.profiles = list(dict.fromkeys(rule.profile for rule in self.rules))
        numbers = {profile: number for number, profile in enumerate(self.profiles)}
        self.profile_numbers = np.array([numbers[rule.profile] for rule in self.rules])
        self.flies = np.array([rule.profile.flies for rule in self.rules])
        self._locked_out: tuple[DoorSet, Array] | None = None

    def is_locked_out(self, doors: DoorSet) -> Array:
        """Whether a rule lacks a door's key: [rule, slot], with a last row for crates."""
        if self._locked_out is None or self._locked_out[0] is not doors:
            table = np.ones((len(self.rules) + 1, len(doors.members)), np.bool_)
            for number, rule in enumerate(self.rules):
                table[number] = ~doors.opened_by(rule.keys) if rule.keys else True
            self._locked_out = doors, table
        return self._locked_out[1]


class RuleGeometry:
    """The shared hashes for one geometry and one set of rules.

    The owners of wall edges are the doors, then the walls of walkers and of fliers where those
    differ, then each sort of terrain that someone may not enter.
    """

    def __init__(self, geometry: Geometry, index: RuleIndex) -> None:
        self.geometry, self.index, sorts = geometry, index, geometry.surface.sorts
        by_profile = np.array([profile.costs_of(sorts) for profile in index.profiles])
        costs = by_profile[index.profile_numbers]  # [rule, sort]
        is_barred: Array = costs == math.inf
        self.least_cost = float(costs.min(initial=1.0))
        self.terrain = self._shared_terrain(np.where(is_barred, 0.0, costs - 1))
        self._edges = self._wall_edges(is_barred.sum(axis=0) > 0)
        stops = np.column_stack([~index.flies, index.flies, is_barred])
        self._stops = np.vstack([stops, np.arange(stops.shape[1]) == 0])

    def walls(self, doors: Doors) -> SharedEdges:
        is_shut = self.index.is_locked_out(self.geometry.door_set) & ~flags_of(doors)
        return SharedEdges(self._edges, np.hstack([is_shut, self._stops], dtype=np.float64))

    def _shared_terrain(self, weights: Array) -> SharedEdges:
        surface = self.geometry.surface
        if (weights == weights[0]).all():
            usual = surface.borders_for(ON_FOOT.costs_of(surface.sorts), ON_FOOT)
            return SharedEdges(usual.hashed, weights)
        edges = surface.edges_of(
            np.abs(weights).sum(axis=0) > 0, owner=np.arange(len(surface.sorts))
        )
        return SharedEdges(surface.hash_of(edges, "every rule"), weights)

    def _wall_edges(self, is_fenced: Array) -> SpatialHash:
        geometry, first = self.geometry, len(self.geometry.doors)
        (fixed, loose), in_flight = geometry.edges, geometry.blocking(Blocks.FLIGHT)
        if self.index.flies.any() and in_flight is not geometry:
            owners, both = [first, first + 1], (geometry, in_flight)
            fixed = joined([each.edges.fixed for each in both], owner=owners)
            walls = joined([each.island_edges for each in both], owner=owners)
            loose = joined([walls, geometry.door_set.edges])
        elif not is_fenced.any():
            return geometry.solid.all_shut
        owners_of_sorts = first + 2 + np.arange(len(is_fenced))
        fences = geometry.surface.edges_of(is_fenced, fenced=True, owner=owners_of_sorts)
        return geometry.hash_of(EdgeList(fixed, joined([loose, fences])), "every rule")
