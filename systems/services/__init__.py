"""The services plugin: agents queue for places, and hold them one at a time."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import shapely

from footfall.components.actions import ActionKind
from footfall.components.errors import require
from footfall.components.frame_parts import Wkt
from footfall.components.records import POINT, as_pairs
from footfall.components.services import SERVICE_LABELS, ServiceEntity, ServiceLabel, Services
from footfall.systems.actions.table import ActionTable
from footfall.systems.arguments import exact_wkt
from footfall.systems.plugin import PluginHost
from footfall.systems.schedule import Phase
from footfall.systems.services.system import ServiceSystem


def install(world: PluginHost) -> None:
    system, hooks = world.provide(ServiceSystem(world)), world.hooks
    services = world.resource(Services)

    def has_any() -> object:
        return services.by_entity

    world.add_system(system.update, Phase.SCRIPTS, when=has_any, needs=has_any)
    world.get(ActionTable).on_remove[ActionKind.USE] = system.note_departure
    hooks.on_removed[ServiceEntity].append(lambda entity, _: system.remove(entity))
    hooks.after_load.append(lambda: _check_loaded(world, services))
    hooks.frame[SERVICE_LABELS] = lambda: tuple(_labels(system, services)) or None


def _check_loaded(world: PluginHost, services: Services) -> None:
    held = world.store.others.select((ServiceEntity,)).entities.tolist()
    agree = list(services.by_entity) == held and not world.agents.has_any(ServiceEntity)
    require(agree, "its services disagree")


def _labels(system: ServiceSystem, services: Services) -> Iterator[ServiceLabel]:
    for entity, service in services.by_entity.items():
        places = _as_wkt(shapely.MultiPoint, service.places["at"].tobytes())
        line = _as_wkt(shapely.LineString, service.line.tobytes()) if len(service.line) else None
        taken = tuple(np.flatnonzero(service.places["user"]).tolist())
        yield ServiceLabel(places, line, taken, system.count_waiting(entity), service.served)


@lru_cache(4096)
def _as_wkt(kind: type, points: bytes) -> Wkt:
    return Wkt(exact_wkt(kind(as_pairs(np.frombuffer(points, POINT)))))
