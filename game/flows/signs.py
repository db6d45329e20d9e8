"""What a picture shows of sources, sinks and counters."""

from typing import Literal, NamedTuple, TypeAlias

from footfall.components.body import bodies_of
from footfall.game.world import World
from footfall.systems.flows import flows_of
from footfall.systems.flows.sites import AREA, site_of

SignKind: TypeAlias = Literal["source", "sink", "counter"]


class Sign(NamedTuple):
    kind: SignKind
    site: str  # WKT
    people: int  # spawned, taken, across or inside
    waiting: int = 0


def signs_of(world: World) -> list[Sign]:
    books = flows_of(world).books
    signs = [Sign("source", it.site, it.spawned, it.waiting) for it in books.sources.values()]
    signs += [Sign("sink", it.site, it.count) for it in books.sinks.values()]
    for tally in books.counters.values():
        site, count = site_of(tally.site), tally.count
        if site.dimension == AREA:
            count = len(site.rows_inside(bodies_of(world.agents)))
        signs.append(Sign("counter", tally.site, count))
    return signs
