"""The graphs of one world: one for each `GraphKey`, made on demand and mended within the budget.

The charts follow from the `GraphVersions`, and may be dropped.
"""

from collections import deque
from collections.abc import Callable, Container, Sequence
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from footfall.components.access import ON_FOOT, TerrainProfile
from footfall.components.records import Array
from footfall.systems.memory import Need
from footfall.systems.navigation.graphs.grid.grids import (
    GridChart,
    default_cell,
    grid_frame,
    grid_need,
    grid_recipe,
)
from footfall.systems.navigation.graphs.model import (
    Chart,
    Graph,
    GraphKind,
    Ground,
    Grounds,
    Traveller,
)
from footfall.systems.navigation.graphs.network import node_sources
from footfall.systems.navigation.graphs.network.networks import (
    NetworkChart,
    ScriptCall,
    network_need,
)
from footfall.systems.navigation.graphs.sliced_task import Chore, finish
from footfall.systems.navigation.graphs.versions import (
    ALL_TABLES,
    GraphKey,
    GraphVersion,
    GraphVersions,
    RepairProgress,
)
from footfall.systems.spatial.obstacles import Obstacles
from footfall.systems.spatial.space import Space
from footfall.systems.spatial.static_geometry.geometry import Doors, WallPlan
from footfall.systems.spatial.static_geometry.territory import ProfileGeometry
from footfall.systems.spatial.vectors import POINT_RADIUS

_VIEWS_KEPT = 6  # beyond those that someone holds
_DRAFTS_KEPT = 64
_UPKEEP_PER_QUERY = 1000  # work units, towards the tables that speed up later queries


class ChartMaker:
    def __init__(self, space: Space, kind: GraphKind, cell: float | None, link_ends: Array) -> None:
        self.space, self.kind, self.cell, self._link_ends = space, kind, cell, link_ends

    def draw(self, radius: float, territory: ProfileGeometry, doors: Doors) -> Chart:
        if self.kind == GraphKind.GRID:
            recipe = grid_recipe(self.space, radius, self._link_ends, self.cell)
            return finish(GridChart(recipe, territory, doors).draw())
        return finish(NetworkChart(self._recipe(radius), territory, doors).draw())

    def need(self, radius: float) -> Need:
        if self.kind == GraphKind.GRID:
            return grid_need(self.space, radius, self.cell)
        return network_need(self._recipe(radius), self.space.territory(), self.kind.value)

    def _recipe(self, radius: float) -> ScriptCall:
        return ScriptCall(self.space, self._source(radius), self._link_ends)

    def _source(self, radius: float) -> node_sources.NodeSource:
        layout = self.space.layout
        if self.kind == GraphKind.QUADTREE:
            cell = self.cell or default_cell(self.space, radius)
            return node_sources.InQuadtree(radius, layout.bounds, cell)
        if self.kind == GraphKind.ROOMS:
            return node_sources.InRooms(radius, layout)
        if self.kind == GraphKind.WAYPOINTS:
            return node_sources.AtWaypoints(radius, layout.waypoints)
        return node_sources.AtCorners(radius)


class _Repair(NamedTuple):
    plans: tuple[WallPlan, WallPlan]  # from, and to
    chore: Chore[Chart]


class GraphCache:
    """The run takes its graphs from `edition`. Queries go through `view`, which leaves those be."""

    def __init__(
        self, space: Space, kind: GraphKind, cell: float | None, is_bare: bool = False
    ) -> None:
        """A bare cache knows only walls and doors."""
        self.space, self.kind, self.cell, self._is_bare = space, kind, cell, is_bare
        self.versions, self.grounds = (
            GraphVersions(),
            Grounds(space, [] if is_bare else space.layout.links),
        )
        self._maker = ChartMaker(space, kind, cell, self.grounds.link_ends)
        # The clearances that the run has, and those that bodies of these radii would add.
        self.foresee: Callable[[Array], tuple[list[float], list[float]]] = lambda _: ([], [])
        self._charts: dict[GraphKey, Chart] = {}
        self._repairs: dict[GraphKey, _Repair] = {}
        self._needs: dict[float, tuple[WallPlan, Need]] = {}
        self._views: WeakValueDictionary[GraphKey, GraphView] = WeakValueDictionary()
        self._recent: deque[GraphView] = deque(maxlen=_VIEWS_KEPT)

    def drop_caches(self) -> None:
        """Throw away the run's graphs. They are made again as they are wanted."""
        self._charts.clear()
        self._repairs.clear()
        self.grounds.forget()

    def close_accounts(self) -> None:
        """Those of gaits that have left the rulebook."""
        profiles = set(self.space.rules.profiles)
        for keyed in (self.versions.accounts, self._charts, self._repairs):
            for key in [key for key in keyed if key.profile not in profiles]:
                del keyed[key]

    def check(self, radii: Array | float) -> None:
        """Raise if bodies of these sizes would need graphs that there is no memory for."""
        known, new = self.foresee(np.atleast_1d(radii))
        if self.kind == GraphKind.GRID:
            for radius in np.unique(radii).tolist():
                grid_frame(self.space, max(radius, POINT_RADIUS), self.cell)
        if new:
            self._check_memory(
                [GraphKey(each) for each in known], [GraphKey(each) for each in new], 0.0
            )

    def check_profile(self, profile: TerrainProfile, radii: Array | float) -> None:
        """Likewise for a gait. Each is taken to need one graph, for the smallest of these."""
        profiles = self.space.rules.profiles
        if profile not in profiles and np.size(radii):
            clearance = max(float(np.min(radii)), POINT_RADIUS)
            built = {key.profile for key in self._charts}
            promised = [GraphKey(clearance, each) for each in profiles[1:] if each not in built]
            self._check_memory(promised, [GraphKey(clearance, profile)], 0.0)

    def view(self, clearance: float, profile: TerrainProfile = ON_FOOT) -> "GraphView":
        """Raises if there is no memory for its graph, and for one more search of that."""
        key = GraphKey(max(clearance, POINT_RADIUS), profile)
        known = [GraphKey(each) for each in self.foresee(np.zeros(0))[0]]
        self._check_memory(known, [key], self._need(key).search)
        if (view := self._views.get(key)) is None:
            view = self._views[key] = GraphView(self, key)
            self._recent.append(view)
        return view

    def build_ahead(self, key: GraphKey) -> None:
        """So that no tick has to."""
        if key not in self._charts and key not in self.versions.accounts:
            edition = GraphVersion(self.space.plan, self.space.doors, ALL_TABLES)
            self._chart(key, edition).with_tables(edition.tables)

    def edition(self, key: GraphKey, tick: int) -> GraphVersion:
        """Of the run's graph: the doors as they stand, and the walls it was last mended to."""
        space, account = self.space, self.versions.accounts.get(key)
        if account is None:
            account = RepairProgress(GraphVersion(space.plan, space.doors, ALL_TABLES), tick)
            self._chart(key, account.edition)
            self.versions.accounts[key] = account
        account.edition = account.edition.following(account.edition.plan, space.doors)
        return account.edition

    def graph(self, key: GraphKey, edition: GraphVersion, keys: tuple[str, ...]) -> Graph:
        """Any edition will do, but one that the run's graph has left behind is slow to make."""
        chart = self._adapted(self._chart(key, self.versions.accounts[key].edition), key, edition)
        return chart.unlocked(self.space.doors_for(keys, edition.doors), edition.tables)

    def ground_of(
        self, key: GraphKey, edition: GraphVersion, traveller: Traveller, obstacles: Obstacles
    ) -> Ground:
        """With the walls, doors and terrain that an edition's graph is true to."""
        chart = self._charts.get(key)
        is_at_hand = chart is not None and chart.territory.plan == edition.plan
        territory = chart.territory if chart and is_at_hand else self._territory(key, edition.plan)
        return self.grounds.on(territory, edition.doors, traveller, obstacles)

    def behind(self) -> dict[GraphKey, int]:
        """The keys whose graphs have old walls, and the tick that each is true to."""
        plan, accounts = self.space.plan, self.versions.accounts.items()
        return {key: it.as_of for key, it in accounts if it.edition.plan != plan}

    def needs_no_upkeep(self, plan: WallPlan) -> bool:
        for account in self.versions.accounts.values():
            edition = account.edition
            if edition.plan != plan or (edition.tables != ALL_TABLES and self._is_current(edition)):
                return False
        return True

    def mend(self, budget: int, tick: int, wanted: Container[GraphKey]) -> int:
        """Spend up to `budget` on repairs, the wanted and oldest first. Returns what was spent.

        A repair runs to its end whatever else changes meanwhile, so one always does end.
        """
        spent, behind = 0, self.behind()
        for key in sorted(behind, key=lambda each: (each not in wanted, behind[each], each)):
            account = self.versions.accounts[key]
            while spent < budget and account.edition.plan != self.space.plan:
                spent += self._pay_for_repair(key, account, budget - spent, tick)
        return spent

    def fill_tables(self, budget: int) -> int:
        """Spend up to `budget` on tables that changes have spoiled. Returns what was spent."""
        spent = 0
        for key, account in self.versions.accounts.items():
            edition = account.edition
            if edition.tables != ALL_TABLES and self._is_current(edition):
                chart = self._chart(key, edition)
                account.edition, cost = _with_upkeep(chart, edition, budget - spent)
                spent += cost
        return spent

    def _pay_for_repair(
        self, key: GraphKey, account: RepairProgress, budget: int, tick: int
    ) -> int:
        if account.target is None:
            account.target, account.target_as_of, account.paid = self.space.plan, tick, 0
        plans, repair = (account.edition.plan, account.target), self._repairs.get(key)
        if repair is None or repair.plans != plans:
            chart, territory = (
                self._chart(key, account.edition),
                self._territory(key, account.target),
            )
            chore = Chore(partial(chart.mended, territory, self.space.doors))
            repair = self._repairs[key] = _Repair(plans, chore)
        account.paid, spent = repair.chore.pay(account.paid, budget)
        if mended := repair.chore.result_for(account.paid):
            self._charts[key] = mended
            del self._repairs[key]
            account.edition = account.edition.following(account.target, self.space.doors)
            account.as_of, account.target, account.paid = account.target_as_of, None, 0
        return spent

    def _is_current(self, edition: GraphVersion) -> bool:
        return edition.plan == self.space.plan and edition.doors == self.space.doors

    def _chart(self, key: GraphKey, edition: GraphVersion) -> Chart:
        """The run's own. A query's draft is as good to start from as any other."""
        chart = self._charts.get(key) or self._draft_for(key)
        chart = self._adapted(chart, key, edition) if chart else self._build(key, edition)
        self._charts[key] = chart
        return chart

    def _draft_for(self, key: GraphKey) -> Chart | None:
        view = self._views.get(key)
        return view.draft if view else None

    def _adapted(self, chart: Chart, key: GraphKey, edition: GraphVersion) -> Chart:
        if chart.territory.plan != edition.plan:
            return finish(chart.mended(self._territory(key, edition.plan), edition.doors))
        return chart if chart.doors == edition.doors else chart.with_doors(edition.doors)

    def _build(self, key: GraphKey, edition: GraphVersion) -> Chart:
        return self._maker.draw(key.clearance, self._territory(key, edition.plan), edition.doors)

    def _territory(self, key: GraphKey, plan: WallPlan) -> ProfileGeometry:
        return self.space.territory(None if self._is_bare else key.profile, plan)

    def _is_built(self, key: GraphKey) -> bool:
        return key in self._charts or self._draft_for(key) is not None

    def _need(self, key: GraphKey) -> Need:
        """It is taken to be the same for every gait."""
        plan, known = self.space.plan, self._needs.get(key.clearance)
        if known is None or not (known[0] == plan or self._is_built(key)):
            known = self._needs[key.clearance] = plan, self._maker.need(key.clearance)
        return known[1]

    def _check_memory(
        self, known: Sequence[GraphKey], new: Sequence[GraphKey], more: float
    ) -> None:
        """Graphs that have been promised, but not yet built, count as well as the new ones."""
        needs = {each: self._need(each) for each in (*known, *new)}
        graphs = sum(need.graph for each, need in needs.items() if not self._is_built(each))
        # The run has one search for all its sizes, which it makes room in when it first needs to.
        unserved = known if more else needs
        searches = [needs[each].search for each in unserved if each not in self.versions.accounts]
        largest = max((needs[each] for each in new), key=lambda need: need.graph)
        largest.insist_on(graphs + max(searches, default=0.0) + more)


def _with_upkeep(chart: Chart, edition: GraphVersion, budget: int) -> tuple[GraphVersion, int]:
    """Pay up to `budget` towards the chart's tables, in turn. Also returns what was spent."""
    tables, spent = list(ALL_TABLES), 0
    for index, chore in enumerate(chart.tables):
        tables[index], cost = chore.pay(edition.tables[index], budget - spent)
        spent += cost
    return edition._replace(tables=tuple(tables)), spent


class GraphView:
    """A graph for queries: the run's own while that is up to date, and otherwise a draft."""

    def __init__(self, graphs: GraphCache, key: GraphKey) -> None:
        self._graphs, self._key = graphs, key
        self.draft: Chart | None = None
        self._edition: GraphVersion | None = None  # of the draft
        # That of the ledger's draft. Its tables are paid for, and count again if the doors return.
        self._noted: Chart | None = None

    def graph(self, is_query: bool = False, keys: tuple[str, ...] = ()) -> Graph:
        """Each query pays towards the tables of a draft. Merely looking at it does not."""
        chart, edition = self._present(is_query)
        return chart.unlocked(self._graphs.space.doors_for(keys, edition.doors), edition.tables)

    def trial(self, plan: WallPlan, keys: tuple[str, ...]) -> tuple[Graph, ProfileGeometry]:
        """The graph for other walls, which is not kept."""
        graphs, (chart, edition) = self._graphs, self._present(False)
        chart = graphs._adapted(chart, self._key, edition.following(plan, edition.doors))
        doors = graphs.space.doors_for(keys, edition.doors)
        return chart.unlocked(doors, (0, 0)), chart.territory

    def _present(self, is_query: bool) -> tuple[Chart, GraphVersion]:
        graphs, key = self._graphs, self._key
        plan, doors, versions = graphs.space.plan, graphs.space.doors, graphs.versions
        account, known = versions.accounts.get(key), versions.drafts.get(key)
        if account and account.edition.plan == plan and account.edition.doors == doors:
            chart = graphs._chart(key, account.edition)
            self.draft = self._edition = self._noted = None
            if known and is_query:
                del versions.drafts[key]
            return chart, account.edition
        latest = known or (account.edition if account else GraphVersion(plan, doors, ALL_TABLES))
        edition = latest.following(plan, doors)
        chart = self.draft if self.draft and edition is self._edition else self._chart(edition)
        if is_query and edition.tables != ALL_TABLES:
            edition, _ = _with_upkeep(chart, edition, _UPKEEP_PER_QUERY)
        if edition is not known and (is_query or not (known or account)):
            self._note(edition)
        if edition is versions.drafts.get(key):
            self._noted = chart
        self.draft, self._edition = chart, edition
        return chart, edition

    def _chart(self, edition: GraphVersion) -> Chart:
        graphs, key, noted = self._graphs, self._key, self._noted
        if noted and noted.territory.plan == edition.plan and noted.doors == edition.doors:
            return noted
        if self.draft is not None:
            return graphs._adapted(self.draft, key, edition)
        if account := graphs.versions.accounts.get(key):
            return graphs._adapted(graphs._chart(key, account.edition), key, edition)
        return graphs._build(key, edition)

    def _note(self, edition: GraphVersion) -> None:
        drafts = self._graphs.versions.drafts
        drafts[self._key] = edition
        if len(drafts) > _DRAFTS_KEPT:
            del drafts[next(iter(drafts))]
