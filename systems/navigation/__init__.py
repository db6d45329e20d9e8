"""The navigation plugin: from a goal to an `Intent`, and the events of moves that end."""

from collections.abc import Sequence
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from footfall.components import Access, Body
from footfall.components.access import RULE, Rule, check_profile_count, rule_among, rule_of
from footfall.components.body import bodies_of
from footfall.components.records import NOBODY, Array
from footfall.components.travel import STATUSES, Status
from footfall.systems.agents import SleepMask, WalkingModels
from footfall.systems.event_batches import NO_EVENTS, EventBatch, event_batch
from footfall.systems.events import EventKind
from footfall.systems.navigation.acoustics import Acoustics
from footfall.systems.navigation.graphs.cache import GraphCache
from footfall.systems.navigation.graphs.model import GraphKind
from footfall.systems.navigation.graphs.versions import GraphKey
from footfall.systems.navigation.save_file_checks import check_navigation
from footfall.systems.navigation.system import NavigationSystem
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase

_GRAPHS_BUILT_AHEAD = 6  # a crowd of many sizes may well not need them all
_RADII_KEPT = 16


def install(world: PluginHost) -> None:
    options, hooks = world.options, world.hooks
    graphs = world.provide(GraphCache(world.space, GraphKind(options["graph"]), options["cell"]))
    world.provide(SleepMask(world.store))
    models, system = world.provide(WalkingModels(world.agents)), NavigationSystem(world)
    moves, checks = world.provide(world.provide(system).move_table), _SizeChecks(graphs)
    world.space.acoustics = world.provide(Acoustics(world))

    def ended_moves(status: Status) -> EventBatch:
        ended, row_of = system.state.ended, world.agents.row_of
        if not len(which := np.flatnonzero(ended.statuses == status.value)):
            return NO_EVENTS
        entities = ended.entities[which]
        rows = np.fromiter(map(row_of.get, entities.tolist(), repeat(NOBODY)), np.int64)
        at = np.where(rows == NOBODY, ended.at[which], bodies_of(world.agents).at[rows])
        return event_batch(entities, at)

    def load_graphs(components: Sequence[Any]) -> None:
        if world.clock.tick == 0:  # a later crowd's are spread over ticks, like any others
            profile = rule_among(components).graph_profile
            for clearance in system.sizes.clearances[:_GRAPHS_BUILT_AHEAD]:
                graphs.load(GraphKey(clearance, profile))

    world.add_system(system.update, Phase.NAVIGATION)
    for status in (Status.ARRIVED, Status.BLOCKED, Status.UNREACHABLE):
        world.add_event(
            EventKind(status.name.lower(), partial(ended_moves, status), Phase.NAVIGATION)
        )
    world.agents.checks |= {Body.radius.column: graphs.check, RULE: checks.check_rule}
    hooks.check_components.append(checks.check_components)
    hooks.on_agent_removed.append(system.forget)
    hooks.before_substep.append(system.renew_intents)
    hooks.on_crowd_grown.append(load_graphs)
    hooks.around_restore.append(lambda _: moves.rewinding())
    hooks.on_copy.append(lambda other: moves.outcomes.follow(other.get(type(moves)).outcomes))
    hooks.before_load.append(partial(check_navigation, graphs, models))
    hooks.before_load.append(lambda loaded: moves.number_moves(loaded.agents))
    hooks.frame[STATUSES] = lambda: moves.statuses(world.agents.everyone().rows)


class _SizeChecks:
    """Refuses bodies and rules whose graphs would not fit in memory."""

    def __init__(self, graphs: GraphCache) -> None:
        self._graphs = graphs
        self._passed: set[tuple[object, ...]] = set()  # radii, each with what it was judged on

    def check_components(self, components: Sequence[Any]) -> None:
        for component in components:
            if isinstance(component, Body):
                self._check_radius(component.radius)
            elif isinstance(component, Access):
                radii = next((each.radius for each in components if isinstance(each, Body)), None)
                self.check_rule(rule_of(component), radii)

    def check_rule(self, rule: Rule, radii: Array | float | None = None) -> None:
        """Check a rule for bodies of these radii; by default, of the sizes that there are."""
        graphs = self._graphs
        check_profile_count(graphs.space.store, rule)
        sizes = np.array(graphs.sizes.clearances) if radii is None else radii
        graphs.check_profile(rule.graph_profile, sizes)

    def _check_radius(self, radius: Array | float) -> None:
        graphs = self._graphs
        if isinstance(radius, np.ndarray):
            graphs.check(radius)
        elif (case := (radius, graphs.space.plan, *graphs.sizes.clearances)) not in self._passed:
            graphs.check(radius)
            self._passed = {case} | (self._passed if len(self._passed) < _RADII_KEPT else set())
