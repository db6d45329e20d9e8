"""What a built-in plugin is given. Each has an `install(world)`; `game/plugins.py` lists them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np

from footfall.components.body import Names
from footfall.components.frame_parts import FramePart
from footfall.components.store import Resource, Store
from footfall.components.tables import Rows
from footfall.systems.events import EventKind
from footfall.systems.jit.workers import WorkerPool
from footfall.systems.schedule import Clock, Phase, System
from footfall.systems.spatial.neighbours import NeighbourIndex
from footfall.systems.spatial.space import Space

T = TypeVar("T")
R = TypeVar("R", bound=Resource)
RowHook: TypeAlias = Callable[[int, int], object]  # takes an entity and its row


class Hooks:
    """The moments outside the schedule at which a plugin can have a function called."""

    def __init__(self) -> None:
        # Components
        self.check_components: list[Callable[[Sequence[Any]], None]] = []  # before agents get them
        self.on_added: defaultdict[type, list[RowHook]] = defaultdict(list)  # to an agent
        self.on_removed: defaultdict[type, list[RowHook]] = defaultdict(list)  # from any entity
        self.on_changed: list[Callable[[Sequence[int]], None]] = []  # after those, with entities
        self.on_agent_removed: list[RowHook] = []  # while it still has its row
        self.on_crowd_grown: list[Callable[[Sequence[Any]], None]] = []  # with their components
        self.on_source_spawned: list[Callable[[int, Any], None]] = []  # its entity, and the group
        self.before_phase: list[Callable[[], None]] = []  # if users' code may have run
        self.before_substep: list[Callable[[float], None]] = []  # of movement, with its seconds
        # State
        self.around_restore: list[Callable[[list[int]], AbstractContextManager[None]]] = []
        self.after_restore: list[Callable[[], None]] = []
        # Each gives calls for a restore of that snapshot to make.
        self.on_snapshot: list[Callable[[], Iterable[Callable[[], None]]]] = []
        self.on_copy: list[Callable[[Any], None]] = []  # with the original, before the restore
        self.before_load: list[Callable[[Store], None]] = []  # with a file's store
        self.list_removed: list[Callable[[], dict[int, Any]]] = []  # components, by former entity
        # The components that a file keeps of removed entities, since an event may yet name those.
        self.removed_to_save: list[Callable[[], dict[int, list[Any]]]] = []
        self.on_removed_read: list[Callable[[int, list[Any]], None]] = []
        self.after_read: list[Callable[[], None]] = []  # of a file, into any world
        self.after_load: list[Callable[[], None]] = []  # once its components are there too
        self.on_reset: list[Callable[[], None]] = []
        # Drawing and recording
        self.frame: dict[FramePart[Any], Callable[[], Any]] = {}  # each gives its part, or None


class PluginHost(Protocol):
    """The part of `game.world.World` that plugins use. The methods are described there."""

    sim: Any  # the public `Simulation`
    options: dict[str, Any]
    store: Store
    agents: Rows
    space: Space
    clock: Clock
    names: Names
    rng: np.random.Generator
    neighbours: NeighbourIndex
    workers: WorkerPool
    hooks: Hooks

    def add_system(
        self, run: Callable[[float], object], phase: Phase, **options: Any
    ) -> System: ...
    def add_resource(self, resource: R) -> R: ...
    def resource(self, kind: type[R]) -> R: ...
    def add_event(self, kind: EventKind) -> None: ...
    def provide(self, part: T) -> T: ...
    def get(self, kind: type[T]) -> T: ...
    def components_of(self, entity: int) -> dict[type, Any]: ...
    def delete(self, entities: Sequence[int]) -> None: ...
    def refresh(self) -> None: ...
