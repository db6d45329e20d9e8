"""What an agent may cross: its keys, its own costs for terrain, and whether it flies."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Annotated, Any, NamedTuple, cast

import numpy as np

from footfall.components import errors
from footfall.components.atomic import atomic_members
from footfall.components.body import MOTION, RULE_NUMBER
from footfall.components.columns import Columns
from footfall.components.errors import FootfallError, brief, positive, read_name, require
from footfall.components.level_parts import MAX_COST
from footfall.components.records import Array, Bounds
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows, table

MAX_PROFILES = 256  # in use at once, since each needs graphs of its own
_IDLE_RULES = 16  # kept when nobody has them, so that a rule that comes back finds its graph
_Cost = Annotated[float, Bounds(may_be_infinite=True)]


class TerrainProfile(NamedTuple):
    """The part of a rule that changes what ground costs, and so the graph."""

    flies: bool = False
    costs: tuple[tuple[str, _Cost], ...] = ()  # by the name of a terrain, in order

    def check_loaded(self) -> None:
        """Refuse one from a file that no `Access` could have made."""
        require(read_rule((), dict(self.costs), self.flies).profile == self, "a rule is wrong")

    def costs_of(self, patches: Iterable[Any]) -> tuple[float, ...]:
        """What a metre costs it on each of some patches, or whatever has a `name` and a `cost`."""
        own: dict[str | None, float] = dict(self.costs)
        return tuple(1.0 if self.flies else own.get(each.name, each.cost) for each in patches)


ON_FOOT, IN_FLIGHT = TerrainProfile(), TerrainProfile(flies=True)


class Rule(NamedTuple):
    """The value of an `Access`."""

    keys: tuple[str, ...] = ()  # in order
    profile: TerrainProfile = ON_FOOT

    @property
    def graph_profile(self) -> TerrainProfile:
        """The profile whose graph serves it. All fliers share one."""
        return IN_FLIGHT if self.profile.flies else self.profile


PLAIN = Rule()
# Its place in `AccessRules`. Kernels go by the one in `MOTION`, which follows before each phase.
RULE = table("rules", number=RULE_NUMBER), "number"


@dataclass
class AccessRules(Resource, key="access_rules"):
    """Each different rule, once. The first is that of agents with no `Access`."""

    rules: tuple[Rule, ...] = (PLAIN,)

    def check_loaded_store(self, store: Store) -> None:
        rules, motion = self.rules, store.agents[MOTION]
        require(rules[:1] == (PLAIN,), "the access rules are wrong")
        for rows in (store.agents, store.others):
            require(rows.has(Access) | (rows.column(RULE) == 0), "a rule is out of range")
        flies = np.array([rule.profile.flies for rule in rules])
        require(motion["flies"] == flies[motion["rule"]], "a rule is wrong")


@atomic_members
class Access(Columns, is_role=True):
    """What an agent may cross. Each part can be assigned, and takes effect in the next tick.

    A shut door or a link with one of its `keys` lets it through. `terrain` gives its own cost
    for terrain of each name, and it never enters ground that costs `math.inf`. One that `flies`
    crosses see-through walls, crates and all terrain as plain ground.
    """

    __slots__ = ()

    def __init__(
        self,
        keys: str | Iterable[str] = (),
        terrain: Mapping[str, float] | None = None,
        flies: bool = False,
    ) -> None:
        self._rule = read_rule(keys, terrain, flies)

    @property
    def keys(self) -> frozenset[str]:
        """To give it another: `access.keys |= {"staff"}`."""
        return frozenset(self._rule.keys)

    @keys.setter
    def keys(self, value: str | Iterable[str]) -> None:
        self._rule = read_rule(value, self.terrain, self.flies)

    @property
    def terrain(self) -> Mapping[str, float]:
        """To change one cost: `access.terrain = access.terrain | {"water": 2}`."""
        return MappingProxyType(dict(self._rule.profile.costs))

    @terrain.setter
    def terrain(self, value: Mapping[str, float] | None) -> None:
        self._rule = read_rule(self.keys, value, self.flies)

    @property
    def flies(self) -> bool:
        """Solid walls and shut doors stop it all the same."""
        return self._rule.profile.flies

    @flies.setter
    def flies(self, value: bool) -> None:
        self._rule = read_rule(self.keys, self.terrain, value)

    def __repr__(self) -> str:
        keys, terrain = list(self._rule.keys), dict(self.terrain)
        return f"{type(self).__name__}({keys=}, {terrain=}, flies={self.flies})"

    @property
    def _rule(self) -> Rule:
        if (home := self._home) is None:
            return cast(Rule, self._own.get("rule", PLAIN))
        known: AccessRules = home.store.resource(AccessRules)
        return known.rules[int(home.column(RULE).item(self._row))]

    @_rule.setter
    def _rule(self, rule: Rule) -> None:
        if (home := self._home) is None:
            self._own["rule"] = rule
        else:
            home.check(RULE, rule)
            home.write(RULE, self._row, _number_for(home.store, rule))

    def _options(self) -> dict[str, Any]:
        keys, (flies, costs) = self._rule
        return {"keys": keys, "terrain": costs, "flies": flies} if self._home is None else {}

    def _set_options(self, keys: Any = (), terrain: Any = (), flies: Any = False, **_: Any) -> None:
        self._rule = read_rule(keys, dict(terrain), flies)

    def _values(self) -> dict[str, Any]:
        return super()._values() | {"rule": self._rule}

    def _attach(self, home: Rows, row: int, kind: type[Columns]) -> None:
        home.column(RULE)[row] = _number_for(home.store, self._rule)
        super()._attach(home, row, kind)

    def _detach(self) -> None:
        home = self._home
        super()._detach()
        if home is not None:
            home.column(RULE)[self._row] = 0


def read_rule(keys: Any, terrain: Any, flies: Any) -> Rule:
    """Check the arguments of an `Access`, and make a rule of them."""
    if not isinstance(keys, Iterable):
        raise FootfallError(f"keys must be a name or a list of names, not {brief(keys)}")
    names = {read_name(key, "a key") for key in ([keys] if isinstance(keys, str) else keys)}
    if not isinstance(terrain, Mapping | None):
        raise FootfallError(f"terrain must be a dict of names and costs, not {brief(terrain)}")
    costs = [
        (read_name(name, "a terrain"), _read_cost(cost, f"the cost of {name!r}"))
        for name, cost in (terrain or {}).items()
    ]
    profile = TerrainProfile(errors.any_bool(flies, "flies"), tuple(sorted(costs)))
    return Rule(tuple(sorted(names)), profile)


def rule_of(access: object) -> Rule:
    """The rule of an `access=` argument."""
    if not isinstance(access, Access | None):
        raise FootfallError(f"access must be an Access, not {brief(access)}")
    return PLAIN if access is None else access._rule


def rule_among(components: Sequence[Any]) -> Rule:
    """The rule of the last `Access` in a list."""
    return next((it._rule for it in reversed(components) if isinstance(it, Access)), PLAIN)


def check_profile_count(store: Store, rule: Rule) -> None:
    """Raise if giving out this rule would take the graphs that are needed over the limit."""
    rules = store.resource(AccessRules).rules
    if len(rules) >= MAX_PROFILES:
        held = {rules[number].graph_profile for number in np.flatnonzero(_are_held(store))}
        if len(held | {rule.graph_profile}) > MAX_PROFILES:
            raise FootfallError(
                f"agents can have {MAX_PROFILES} different Access.terrain tables at once, since "
                "each needs its own graph; round the costs, so that they share"
            )


def _read_cost(value: Any, name: str) -> float:
    is_infinite = errors.any_float(value, name) == math.inf
    return math.inf if is_infinite else positive(value, name, most=MAX_COST)


def _number_for(store: Store, rule: Rule) -> int:
    """A rule's place in `AccessRules`. A new one is added, or replaces an unused one."""
    known = store.resource(AccessRules)
    rules = known.rules
    if rule in rules:
        return rules.index(rule)
    free = np.flatnonzero(~_are_held(store))
    number = int(free[0]) if len(free) >= _IDLE_RULES else len(rules)
    known.rules = (*rules[:number], rule, *rules[number + 1 :])
    return number


def _are_held(store: Store) -> Array:
    """A mask of the rules that some entity has."""
    is_held = np.zeros(len(store.resource(AccessRules).rules), np.bool_)
    is_held[0] = is_held[store.agents.column((MOTION, "rule"))] = True
    is_held[store.agents.column(RULE)] = is_held[store.others.column(RULE)] = True
    return is_held
