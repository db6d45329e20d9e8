"""The graphs of one world: one for each clearance, made on demand and mended within the budget.

All that the run's history decides is in `Ledger`. The charts follow from it, and may be dropped.
"""

from collections import deque
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from footfall.components.records import Array, as_points
from footfall.components.store import State
from footfall.components.tables import Rows
from footfall.systems.navigation.graphs.chores import IN_FULL, Chore, finish
from footfall.systems.navigation.graphs.grid.grids import (
    GridChart,
    default_cell,
    grid_frame,
    grid_need,
    grid_recipe,
)
from footfall.systems.navigation.graphs.memory import Need
from footfall.systems.navigation.graphs.model import (
    LINK,
    NO_TERRAIN,
    NODE,
    Chart,
    Graph,
    Ground,
    bare_ground,
)
from footfall.systems.navigation.graphs.network import node_sources, partitions
from footfall.systems.navigation.graphs.network.networks import NetworkChart, Recipe
from footfall.systems.navigation.graphs.network.sizing import network_need
from footfall.systems.spatial.masonry.geometry import Doors, Geometry, WallPlan
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.vectors import POINT_RADIUS

_VIEWS_KEPT = 6  # beyond those that someone holds
_DRAFTS_KEPT = 64
_UPKEEP_PER_QUERY = 1000  # work units, towards the tables that speed up later queries
_ALL_TABLES, _NO_TABLES = (IN_FULL, IN_FULL), (0, 0)


class GraphKind(StrEnum):
    """The kinds of graph that a search can run on."""

    AUTO = "auto"
    GRID = "grid"
    QUADTREE = "quadtree"
    WAYPOINTS = "waypoints"
    ROOMS = "rooms"


class Edition(NamedTuple):
    """With a clearance, this settles every array of a graph."""

    plan: WallPlan
    doors: Doors
    tables: tuple[int, ...]  # work paid towards each of `Chart.tables`; IN_FULL once it is ready

    def following(self, plan: WallPlan, doors: Doors) -> "Edition":
        """For other walls or doors, without the tables that the difference spoils."""
        if plan != self.plan:
            return Edition(plan, doors, _NO_TABLES)
        return self if doors == self.doors else Edition(plan, doors, (0, *self.tables[1:]))

    def in_brief(self) -> object:
        return self.plan.serial, self.doors, self.tables


@dataclass
class Account:
    """How the run's graph for one clearance stands."""

    edition: Edition
    as_of: int  # a tick in which the edition's walls were the real ones
    target: WallPlan | None = None  # what it is being mended to
    target_as_of: int = 0
    paid: int = 0  # work, towards that


@dataclass
class Ledger(State):
    accounts: dict[float, Account] = field(default_factory=dict)  # by clearance
    # Of the graphs for queries. The run never sees these, but tables decide between equal routes.
    drafts: dict[float, Edition] = field(default_factory=dict)

    def in_use(self, agents: Rows) -> object:
        return [
            (clearance, it.edition.in_brief(), it.as_of, it.target and it.target.serial, it.paid)
            for clearance, it in self.accounts.items()
        ], [it.target_as_of for it in self.accounts.values()]


class _Repair(NamedTuple):
    plans: tuple[WallPlan, WallPlan]  # from, and to
    chore: Chore[Chart]


class GraphCache:
    """The run takes its graphs from `edition`. Queries go through `view`, which leaves those be."""

    def __init__(
        self, space: Space, kind: GraphKind, cell: float | None, is_bare: bool = False
    ) -> None:
        """A bare cache knows only walls and doors."""
        self._is_bare = is_bare
        links = [] if is_bare else space.layout.links
        self.space, self.kind, self.cell = space, kind, cell
        self.ledger = Ledger()
        # The clearances that the run has, and those that bodies of these radii would add.
        self.foresee: Callable[[Array], tuple[list[float], list[float]]] = lambda _: ([], [])
        self._charts: dict[float, Chart] = {}
        self._repairs: dict[float, _Repair] = {}
        self._needs: dict[float, tuple[WallPlan, Need]] = {}
        self._views: WeakValueDictionary[float, GraphView] = WeakValueDictionary()
        self._recent: deque[GraphView] = deque(maxlen=_VIEWS_KEPT)
        self._ground: Ground | None = None
        ways = [(link.start, link.end, link.cost) for link in links]
        ways += [(link.end, link.start, link.cost) for link in links if not link.one_way]
        self._links = np.array([(complex(*a), complex(*b), cost) for a, b, cost in ways], LINK)
        self._link_ends = as_points(np.array([way[:2] for way in ways]).reshape(-1, 2))

    def drop_caches(self) -> None:
        """Throw away the run's graphs. They are made again as they are wanted."""
        self._charts.clear()
        self._repairs.clear()
        self._ground = None

    def check(self, radii: Array | float) -> None:
        """Raise if bodies of these sizes would need graphs that there is no memory for."""
        known, new = self.foresee(np.atleast_1d(radii))
        if self.kind == GraphKind.GRID:
            for radius in np.unique(radii).tolist():
                grid_frame(self.space, max(radius, POINT_RADIUS), self.cell)
        if new:
            self._check_memory([*known, *new], new, 0.0)

    def view(self, clearance: float) -> "GraphView":
        """Raises if there is no memory for its graph, and for one more search of that."""
        clearance = max(clearance, POINT_RADIUS)
        known, _ = self.foresee(np.zeros(0))
        self._check_memory([*known, clearance], [clearance], self._need(clearance).search)
        if (view := self._views.get(clearance)) is None:
            view = self._views[clearance] = GraphView(self, clearance)
            self._recent.append(view)
        return view

    def edition(self, clearance: float, tick: int) -> Edition:
        """Of the run's graph: the doors as they stand, and the walls it was last mended to."""
        space, account = self.space, self.ledger.accounts.get(clearance)
        if account is None:
            account = Account(Edition(space.plan, space.doors, _ALL_TABLES), tick)
            self._chart(clearance, account.edition).prepare_to_mend()
            self.ledger.accounts[clearance] = account
        account.edition = account.edition.following(account.edition.plan, space.doors)
        return account.edition

    def graph(self, clearance: float, edition: Edition) -> Graph:
        """Any edition will do, but one that the run's graph has left behind is slow to make."""
        account = self.ledger.accounts[clearance]
        chart = self._adapted(self._chart(clearance, account.edition), edition)
        return chart.with_tables(edition.tables)

    def ground(self, obstacles: Obstacles | None = None) -> Ground:
        """The same object for as long as nothing changes."""
        space, known = self.space, self._ground
        if self._is_bare:
            return bare_ground(space.walls)
        walls, obstacles = space.walls, obstacles or space.obstacles.index()
        if known is None or known.walls is not walls or known.obstacles is not obstacles:
            known = self._ground = self._ground_with(space.geometry, space.doors, obstacles)
        return known

    def ground_of(self, clearance: float, edition: Edition, obstacles: Obstacles) -> Ground:
        """With the walls and doors that an edition's graph is true to."""
        chart = self._charts.get(clearance)
        is_at_hand = chart is not None and chart.geometry.plan == edition.plan
        geometry = chart.geometry if chart and is_at_hand else self.space.geometry_of(edition.plan)
        return self._ground_with(geometry, edition.doors, obstacles)

    def behind(self) -> dict[float, int]:
        """The clearances whose graphs have old walls, and the tick that each is true to."""
        plan, accounts = self.space.plan, self.ledger.accounts.items()
        return {clearance: it.as_of for clearance, it in accounts if it.edition.plan != plan}

    def mend(self, budget: int, tick: int, wanted: Container[float]) -> int:
        """Spend up to `budget` on repairs, the wanted and oldest first. Returns what was spent.

        A repair runs to its end whatever else changes meanwhile, so one always does end.
        """
        spent, behind = 0, self.behind()
        for clearance in sorted(behind, key=lambda each: (each not in wanted, behind[each], each)):
            account = self.ledger.accounts[clearance]
            while spent < budget and account.edition.plan != self.space.plan:
                spent += self._pay_for_repair(clearance, account, budget - spent, tick)
        return spent

    def fill_tables(self, budget: int) -> int:
        """Spend up to `budget` on tables that changes have spoiled. Returns what was spent."""
        spent = 0
        for clearance, account in self.ledger.accounts.items():
            edition = account.edition
            if edition.tables != _ALL_TABLES and self._is_current(edition):
                chart = self._chart(clearance, edition)
                account.edition, cost = _with_upkeep(chart, edition, budget - spent)
                spent += cost
        return spent

    def _pay_for_repair(self, clearance: float, account: Account, budget: int, tick: int) -> int:
        if account.target is None:
            account.target, account.target_as_of, account.paid = self.space.plan, tick, 0
        plans, repair = (account.edition.plan, account.target), self._repairs.get(clearance)
        if repair is None or repair.plans != plans:
            chart, geometry = self._chart(clearance, account.edition), self.space.geometry_of
            chore = Chore(partial(chart.mended, geometry(account.target), self.space.doors))
            repair = self._repairs[clearance] = _Repair(plans, chore)
        account.paid, spent = repair.chore.pay(account.paid, budget)
        if mended := repair.chore.result_for(account.paid):
            self._charts[clearance] = mended
            del self._repairs[clearance]
            account.edition = account.edition.following(account.target, self.space.doors)
            account.as_of, account.target, account.paid = account.target_as_of, None, 0
        return spent

    def _is_current(self, edition: Edition) -> bool:
        return edition.plan == self.space.plan and edition.doors == self.space.doors

    def _chart(self, clearance: float, edition: Edition) -> Chart:
        """The run's own. A query's draft is as good to start from as any other."""
        chart = self._charts.get(clearance) or self._draft_for(clearance)
        chart = self._adapted(chart, edition) if chart else self._build(clearance, edition)
        self._charts[clearance] = chart
        return chart

    def _draft_for(self, clearance: float) -> Chart | None:
        view = self._views.get(clearance)
        return view.draft if view else None

    def _adapted(self, chart: Chart, edition: Edition) -> Chart:
        if chart.geometry.plan != edition.plan:
            return finish(chart.mended(self.space.geometry_of(edition.plan), edition.doors))
        return chart if chart.doors == edition.doors else chart.with_doors(edition.doors)

    def _build(self, radius: float, edition: Edition) -> Chart:
        geometry = self.space.geometry_of(edition.plan)
        if self.kind == GraphKind.GRID:
            recipe = grid_recipe(self.space, radius, self._link_ends, self.cell)
            return finish(GridChart(recipe, geometry, edition.doors).draw())
        return finish(NetworkChart(self._recipe(radius), geometry, edition.doors).draw())

    def _recipe(self, radius: float) -> Recipe:
        space, source = self.space, self._source(radius)
        if self._is_bare:
            return Recipe(space, source, NO_TERRAIN, np.zeros(0, NODE), self._link_ends)
        borders = node_sources.along_terrain(space)
        return Recipe(space, source, space.terrain, borders, self._link_ends)

    def _source(self, radius: float) -> node_sources.NodeSource:
        layout = self.space.layout
        if self.kind == GraphKind.QUADTREE:
            cell = self.cell or default_cell(self.space, radius)
            return partitions.InQuadtree(radius, layout.bounds, cell)
        if self.kind == GraphKind.ROOMS:
            return partitions.InRooms(radius, layout)
        if self.kind == GraphKind.WAYPOINTS:
            return node_sources.AtWaypoints(radius, layout.waypoints)
        return node_sources.AtCorners(radius)

    def _ground_with(self, geometry: Geometry, doors: Doors, obstacles: Obstacles) -> Ground:
        space, walls, opaque = self.space, geometry.solid.given(doors), geometry.opaque.given(doors)
        has_glass = geometry.opaque is not geometry.solid
        return Ground(
            walls, space.terrain, obstacles, self._links, space.cheapest, opaque, has_glass
        )

    def _is_built(self, clearance: float) -> bool:
        return clearance in self._charts or self._draft_for(clearance) is not None

    def _need(self, clearance: float) -> Need:
        space, known = self.space, self._needs.get(clearance)
        if known is not None and (known[0] == space.plan or self._is_built(clearance)):
            return known[1]
        if self.kind == GraphKind.GRID:
            need = grid_need(space, clearance, self.cell)
        else:
            need = network_need(self._recipe(clearance), space.geometry, self.kind.value)
        self._needs[clearance] = space.plan, need
        return need

    def _check_memory(self, clearances: Sequence[float], new: Sequence[float], more: float) -> None:
        """Graphs that have been promised, but not yet built, count as well as the new ones."""
        needs = {each: self._need(each) for each in clearances}
        graphs = sum(need.graph for each, need in needs.items() if not self._is_built(each))
        # The run has one search for all its sizes, which it makes room in when it first needs to.
        unserved = clearances[:-1] if more else clearances
        searches = [needs[each].search for each in unserved if each not in self.ledger.accounts]
        largest = max((needs[each] for each in new), key=lambda need: need.graph)
        largest.insist_on(graphs + max(searches, default=0.0) + more)


def _with_upkeep(chart: Chart, edition: Edition, budget: int) -> tuple[Edition, int]:
    """Pay up to `budget` towards the chart's tables, in turn. Also returns what was spent."""
    tables, spent = list(_ALL_TABLES), 0
    for index, chore in enumerate(chart.tables):
        tables[index], cost = chore.pay(edition.tables[index], budget - spent)
        spent += cost
    return edition._replace(tables=tuple(tables)), spent


class GraphView:
    """A graph for queries: the run's own while that is up to date, and otherwise a draft."""

    def __init__(self, graphs: GraphCache, clearance: float) -> None:
        self._graphs, self._clearance = graphs, clearance
        self.draft: Chart | None = None
        self._edition: Edition | None = None  # of the draft
        # That of the ledger's draft. Its tables are paid for, and count again if the doors return.
        self._noted: Chart | None = None

    def graph(self, is_query: bool = False) -> Graph:
        """Each query pays towards the tables of a draft. Merely looking at it does not."""
        graphs, clearance = self._graphs, self._clearance
        plan, doors, ledger = graphs.space.plan, graphs.space.doors, graphs.ledger
        account, known = ledger.accounts.get(clearance), ledger.drafts.get(clearance)
        if account and account.edition.plan == plan and account.edition.doors == doors:
            chart = graphs._chart(clearance, account.edition)
            self.draft = self._edition = self._noted = None
            if known and is_query:
                del ledger.drafts[clearance]
            return chart.with_tables(account.edition.tables)
        latest = known or (account.edition if account else Edition(plan, doors, _ALL_TABLES))
        edition = latest.following(plan, doors)
        chart = self.draft if self.draft and edition is self._edition else self._chart(edition)
        if is_query and edition.tables != _ALL_TABLES:
            edition, _ = _with_upkeep(chart, edition, _UPKEEP_PER_QUERY)
        if edition is not known and (is_query or not (known or account)):
            self._note(edition)
        if edition is ledger.drafts.get(clearance):
            self._noted = chart
        self.draft, self._edition = chart, edition
        return chart.with_tables(edition.tables)

    def _chart(self, edition: Edition) -> Chart:
        graphs, clearance, noted = self._graphs, self._clearance, self._noted
        if noted and noted.geometry.plan == edition.plan and noted.doors == edition.doors:
            return noted
        if self.draft is not None:
            return graphs._adapted(self.draft, edition)
        if account := graphs.ledger.accounts.get(clearance):
            return graphs._adapted(graphs._chart(clearance, account.edition), edition)
        return graphs._build(clearance, edition)

    def _note(self, edition: Edition) -> None:
        drafts = self._graphs.ledger.drafts
        drafts[self._clearance] = edition
        if len(drafts) > _DRAFTS_KEPT:
            del drafts[next(iter(drafts))]
