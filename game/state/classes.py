"""Classes and script functions by name. A file can name only those that the program offers."""

from collections.abc import Iterable
from typing import Any

from footfall import components
from footfall.components.errors import FootfallError, brief
from footfall.game.engine.happenings import EventKind
from footfall.game.engine.stations import Station
from footfall.game.handles.agents import Event
from footfall.game.handles.moves import MoveStatus
from footfall.game.handles.observers import Memory
from footfall.game.handles.rays import Hit, Hits
from footfall.game.pathfinder import Path, PathStatus
from footfall.systems.navigation.graphs.model import GraphKind

_RESULTS = (
    Event,
    EventKind,
    GraphKind,
    Hit,
    Hits,
    Memory,
    MoveStatus,
    Path,
    PathStatus,
)  # which a component may keep
_BUILT_IN = {
    f"footfall.{kind.__name__}": kind
    for kind in (*(getattr(components, name) for name in components.__all__), *_RESULTS, Station)
}


class Classes:
    def __init__(self, offered: Any = (), argument: str = "components") -> None:
        self._argument, self._by_name = argument, dict(_BUILT_IN)
        self._names = {kind: name for name, kind in _BUILT_IN.items()}
        listed = (
            offered if isinstance(offered, Iterable) and not isinstance(offered, str) else [offered]
        )
        for each in listed:
            if not isinstance(getattr(each, "__name__", None), str) or not callable(each):
                raise FootfallError(f"{argument}= cannot take {brief(each)}")
            self.name_of(each)

    def name_of(self, thing: Any) -> str:
        """Its own name alone, so that it may move to another module."""
        if thing not in self._names:
            if self._by_name.setdefault(thing.__name__, thing) is not thing:
                raise FootfallError(
                    f"two different {self._argument} are named {thing.__name__}, "
                    "and a file knows them by name alone"
                )
            self._names[thing] = thing.__name__
        return self._names[thing]

    def names(self) -> list[str]:
        """Those that the program has to offer."""
        return sorted(self._by_name.keys() - _BUILT_IN.keys())

    def require(self, names: Iterable[str]) -> None:
        if missing := [brief(name) for name in names if name not in self._by_name]:
            raise FootfallError(f"it needs {', '.join(missing)} in {self._argument}=[...]")

    def named(self, name: str) -> Any:
        self.require([name])
        return self._by_name[name]
